"""Entropic transport is right at any eps."""

import numpy as np
from numpy.testing import assert_allclose

import samples
import tap
from driver import NOT_CONVERGED, assert_identical, assert_refused, command_line, pairwise
from experiments.reference.spaces import Space
from solving import line, matrix_arguments, shares, solve, solve_matrix

INF = np.inf
K = np.subtract.outer([0.0, 1, 3, 7, 12], [11, 0, 9, 4, 5]) ** 2
SQUARES = np.subtract.outer(range(3), range(3)) ** 2


def assert_feasible(result, a=None, b=None):
    plan = result.plan
    assert (plan >= 0).all()
    assert_allclose(plan.sum(1), shares(a, len(plan)), rtol=1e-12, atol=1e-13)
    assert_allclose(plan.sum(0), shares(b, len(plan.T)), rtol=1e-12, atol=1e-13)


KNOWN = {
    "a small eps": ([[1, 2], [2, 1]], None, None, "--eps 1e-3", 1),
    "zero weights": (SQUARES, [0.5, 0, 0.5], [0, 0.5, 0.5], "--eps 1", 0.738406),
    "a wide gap": ([[0, 1e3], [1e3, 0]], [0.6, 0.4], [0.4, 0.6], "--eps 0.1", 200),
    "a vast gap": ([[0, 1e18], [1e18, 0]], [0.6, 0.4], [0.4, 0.6], "--eps 0.1", 2e17),
    "a narrow way": ([[1, 1], [INF, 2]], None, None, "--eps 0.5", 1.5),
    "a vanishing eps": (K, None, None, "--eps 1e-300", 3.6),
    "a vast eps": (K, None, None, "--eps 1e200", K.mean()),
    "tiny costs": (K * 1e-200, None, None, "--eps 1e-203", 3.6e-200),
    "one entry": ([[-2]], None, None, "--eps 1", -2),
}


@tap.test_each(KNOWN)
def a_known_value(name):
    cost, a, b, options, expected = KNOWN[name]
    result = solve_matrix(cost, a, b, options)
    assert_allclose(result.value, expected, rtol=1e-6)
    assert_feasible(result, a, b)


@tap.test
def a_penalty_is_as_good_as_a_forbidden_pair():
    penalised, forbidden = (
        solve_matrix(np.where(np.outer(*[np.arange(5) == 0] * 2), entry, K), options="--eps 10")
        for entry in (1e18, INF)
    )
    assert penalised.plan[0, 0] == forbidden.plan[0, 0] == 0
    assert_allclose(penalised.value, forbidden.value, rtol=1e-7)
    assert_feasible(penalised)


@tap.test_each([(size, penalty) for size in (17, 40) for penalty in (1e9, 1e18)])
def most_pairs_may_be_penalised(case):
    size, penalty = case
    random = np.random.default_rng(size)
    allowed = (random.random((size, size)) < 0.15) | np.eye(size, dtype=bool)
    cost = random.random((size, size))
    penalised, forbidden = (
        solve_matrix(np.where(allowed, cost, entry), options="--eps 0.01")
        for entry in (penalty, INF)
    )
    assert_allclose(penalised.plan, forbidden.plan, atol=1e-7)
    assert_allclose(penalised.value, forbidden.value, rtol=1e-6)


@tap.test
def half_the_mass_at_a_small_eps():
    result = solve_matrix([[1, 2], [2, 1]], options="--eps 1e-3 --mass 0.5")
    assert_allclose(result.value, 0.5, rtol=1e-7)


def random_problem(seed):
    random = np.random.default_rng(seed)
    rows, cols = random.integers(1, 60, 2)
    x, y = random.normal(size=(rows, 2)), random.normal(size=(cols, 2))
    cost = [
        ((x[:, None] - y) ** 2).sum(2),
        random.integers(0, 3, (rows, cols)).astype(float),
        random.normal(size=(rows, cols)) + 100 * random.normal(size=cols),
    ][seed % 3]
    a, b = (10 ** random.uniform(-2 * (seed % 5), 0, size) for size in (rows, cols))
    return cost, a / a.sum(), 1.3 * b / b.sum(), 10 ** random.uniform(-5, 1)


def plan_of_potentials(result, cost, a, b):
    level = result.u[:, None] + result.v + getattr(result, "multiplier", 0)
    return np.outer(a, b) * np.exp((level - cost) / result.eps)


@tap.test_each(["", "--mass 0.6", "--mass 1", "--rho 0.5", "--rho 1000", "--semi-relaxed"])
def the_conditions_of_optimality_hold(variant):
    """A plan of the form that the potentials give is optimal if its marginals agree with them."""
    for seed in range(30):
        cost, a, b, eps = random_problem(seed)
        if "rho" in variant:
            cost = cost - cost.min()
        result = solve_matrix(cost, a, b, f"--eps {eps} {variant}")
        b = b if "mass" in variant or "rho" in variant else b / b.sum()
        plan = result.plan
        assert abs(plan_of_potentials(result, cost, a, b) - plan).sum() < 1e-6 * plan.sum(), seed
        expected = (plan * cost).sum()
        for sums, weights, potentials in ((plan.sum(1), a, result.u), (plan.sum(0), b, result.v)):
            if "mass" in variant:
                assert (sums <= weights * (1 + 1e-12)).all(), seed
                assert (potentials <= 1e-9).all(), seed
                assert (weights - sums)[potentials < -1e-9].sum() < 1e-7, seed
                assert_allclose(sums.sum(), float(variant.split()[1]), rtol=1e-12)
            elif "rho" in variant:
                rho = float(variant.split()[1])
                wanted = weights * np.exp(-potentials / rho)
                assert abs(sums - wanted).sum() < 1e-7 * sums.sum(), seed
                logs = np.log(np.maximum(sums, 1e-300) / weights)
                expected += rho * (sums * logs - sums + weights).sum()
            elif variant and weights is b:
                assert not potentials.any()
            else:
                assert_allclose(sums, weights, rtol=1e-11, atol=1e-13, err_msg=str(seed))
        assert_allclose(result.value, expected, rtol=1e-9, atol=1e-11, err_msg=str(seed))


@tap.test_each(range(3))
def a_vanishing_eps_gives_the_exact_value(seed):
    cost, a, b, _ = random_problem(seed)
    exact = solve_matrix(cost, a, b).value
    assert_allclose(solve_matrix(cost, a, b, "--eps 1e-9").value, exact, rtol=1e-6, atol=1e-7)


@tap.test_each(["", "--rho 5"])
def a_very_wide_problem_takes_few_passes(variant):
    cost = np.random.default_rng(0).random((3, 900))
    result = solve_matrix(cost, options=f"--eps 1e-8 --max-iter 5000 {variant}")
    assert np.count_nonzero(result.plan > 1e-9) <= 903


@tap.test_each([0, 0.5])
def a_limit_on_iterations_leaves_a_feasible_plan(forbidden):
    random = np.random.default_rng(0)
    cost = np.where(random.random((40, 30)) < forbidden, INF, random.random((40, 30)))
    result = solve_matrix(cost, options="--eps 1e-4 --max-iter 2", status=NOT_CONVERGED)
    assert_feasible(result)
    assert not result.plan[cost == INF].any()


@tap.test_each(["", "--mass 0.9", "--semi-relaxed"])
def forbidden_pairs_that_leave_no_plan_are_refused(variant):
    arguments = matrix_arguments([[INF, INF], [1, 2]])
    assert_refused(command_line(f"{arguments} --eps 1 {variant}"), "cost.npy", "no feasible plan")


@tap.test_each([1e-1, 1e-6])
def too_little_room_is_refused(excess):
    arguments = matrix_arguments([[1, INF], [INF, 1]], [1 + excess, 1])
    assert_refused(command_line(f"{arguments} --eps 1"), "no feasible plan")


@tap.test
def the_divergence_of_a_shift_is_its_square():
    places = np.random.default_rng(0).normal(size=50)
    for shift in (0, 0.3):
        result = solve(
            line(*places), line(*places + shift), "--metric sinkhorn-divergence --eps .1"
        )
        assert_allclose(result.value, shift**2, atol=1e-7)


@tap.test_each(["w", "w --rho 2", "w --mass 0.5", "w --semi-relaxed", "sinkhorn-divergence"])
def all_pairs_agree_with_solve(metric):
    spaces = samples.clouds([5, 9, 14])
    options = f"--metric {metric} --eps 0.05"
    result = pairwise(spaces, f"{options} --plans")
    expected = [[solve(x, y, options).value for y in spaces] for x in spaces]
    assert_allclose(result.values, expected, rtol=1e-6, atol=1e-7)
    assert_identical(result, pairwise(spaces, f"{options} --plans", ranks=2))


def on_grid(random, *sizes):
    """With uneven ticks, some cells empty, and the points in no order."""
    ticks = [np.sort(random.random(size)) for size in sizes]
    coords = np.stack(np.meshgrid(*ticks), -1).reshape(-1, len(sizes))
    weights = random.random(len(coords)) * (random.random(len(coords)) < 0.9)
    return Space(len(coords), weights, coords=random.permutation(coords))


GRIDS = {
    "images": ((20, 24), (26, 18), "--eps 0.02"),
    "a small eps": ((20, 24), (26, 18), "--eps 1e-4"),
    "volumes": ((7, 8, 9), (9, 6, 8), "--eps 0.05 --cost cityblock"),
    "unbalanced": ((20, 24), (26, 18), "--eps 0.02 --rho 0.1"),
    "partial": ((20, 24), (26, 18), "--eps 0.02 --mass 100"),
}


@tap.test_each(GRIDS)
def grids_agree_with_their_stored_costs(name):
    random = np.random.default_rng(0)
    *shapes, options = GRIDS[name]
    x, y = (on_grid(random, *shape) for shape in shapes)
    cost = (abs(x.coords[:, None] - y.coords) ** (1 if "cityblock" in options else 2)).sum(2)
    expected = solve_matrix(cost, x.weights, y.weights, options)
    for ranks in (0, 2) if name == "images" else (0,):
        result = solve(x, y, f"--metric w {options}", ranks=ranks)
        assert abs(result.plan - expected.plan).sum() < 1e-6 * expected.plan.sum()
        assert_allclose(result.value, expected.value, rtol=1e-6)


@tap.test
def threads_change_no_bit():
    random = np.random.default_rng(0)
    clouds = [Space(size, coords=random.random((size, 2))) for size in (1300, 1200)]
    one, three = (solve(*clouds, f"--metric w --eps 3e-3 --threads {count}") for count in (1, 3))
    assert one.plan.tobytes() == three.plan.tobytes()
    assert_feasible(one)
    cost = ((clouds[0].coords[:, None] - clouds[1].coords) ** 2).sum(2)
    expected = plan_of_potentials(one, cost, shares(None, 1300), shares(None, 1200))
    assert abs(one.plan - expected).sum() < 1e-7


tap.run()
