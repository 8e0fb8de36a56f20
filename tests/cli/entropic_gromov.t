"""Entropic GW and FGW end on a feasible fixed point, whose value is the naive sum."""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

import samples
import tap
from driver import NOT_CONVERGED, assert_identical, assert_refused, command_line, pairwise
from experiments.reference.matrices import feature_cost, structure_matrix
from experiments.reference.spaces import Space
from solving import line, shares, solve, solve_matrix, space_arguments

ALPHAS = {"gw": 1, "fgw": 0.5}


def losses(first, second, loss="square"):
    """L(C_ik, D_jl), by i, j, k and l."""
    c = structure_matrix(first, None)[:, None, :, None]
    d = structure_matrix(second, None)[None, :, None, :]
    if loss == "square":
        return (c - d) ** 2
    return c * np.log(np.where(c > 0, c, 1) / np.where(d > 0, d, 1e-18)) - c + d


def value_and_gradient(first, second, plan, alpha=1, loss="square"):
    terms = losses(first, second, loss)
    linear = (1 - alpha) * feature_cost(first, second) if alpha < 1 else 0
    outward = alpha * np.einsum("ijkl,kl", terms, plan)
    inward = alpha * np.einsum("klij,kl->ij", terms, plan)
    return ((linear + outward) * plan).sum(), linear + outward + inward


def log_sum(exponents, axis):
    peak = exponents.max(axis, keepdims=True)
    return peak + np.log(np.exp(exponents - peak).sum(axis, keepdims=True))


def sinkhorn(cost, a, b, eps, rho=np.inf):
    a, b, power = a[:, None], b[None, :], 1 / (1 + eps / rho)
    v = np.zeros_like(b)
    while True:
        u = -power * log_sum(v + np.log(b) - cost / eps, 1)
        last, v = v, -power * log_sum(u + np.log(a) - cost / eps, 0)
        if abs(v - last).max() < 1e-11:
            return a * b * np.exp(u + v - cost / eps)


def assert_feasible(plan, a=None, b=None):
    assert (plan >= 0).all()
    assert_allclose(plan.sum(1), shares(a, len(plan)), rtol=1e-11, atol=1e-13)
    assert_allclose(plan.sum(0), shares(b, len(plan.T)), rtol=1e-11, atol=1e-13)


def random_pair(seed, asymmetric=False):
    random = np.random.default_rng(seed)

    def space(size):
        structure = random.random((size, size)) + 0.1 if asymmetric else None
        coords, features = random.random((size, 2)), random.random((size, 2))
        weights = random.uniform(0.2, 1, size) * 2 / size
        return Space(size, weights, coords=coords, features=features, structure=structure)

    return [space(size) for size in random.integers(2, 20, 2)]


def graph_pair(seed):
    """Adjacency makes the objective convex in some directions, where plain steps cycle."""
    random = np.random.default_rng(seed)
    spaces = []
    for size in random.integers(5, 16, 2):
        upper = np.triu(random.random((size, size)) < 0.4, 1)
        spaces.append(Space(size, structure=1.0 * (upper + upper.T)))
    return spaces


HARD = {
    "unequal lines": (line(0, 1, 9), line(0, 1, 2, 10), 0.1, None),
    "a small eps": (line(0, 1, 3), line(0, 1, 4), 0.01, 4 / 9),
    "a vanishing eps": (line(0, 1, 3), line(0, 1, 4), 1e-300, 4 / 9),
    "a vast eps": (line(0, 1), line(0, 3), 1e200, 3.5),
    "tiny distances": (line(0, 1e-9, 3e-9), line(0, 1e-9, 4e-9), 1e-20, 4e-18 / 9),
    "a mirror": (line(0, 1), line(0, 3), 0.01, 2),
    "one point": (line(0), line(0, 1, 2, 3, 4), 0.1, 4),
    "a zero weight": (line(0, 1, 7, 3, weights=np.array([1, 1, 0, 1])), line(0, 1, 4), 0.01, 4 / 9),
}


@tap.test_each(HARD)
def a_known_value(name):
    first, second, eps, expected = HARD[name]
    result = solve(first, second, f"--metric gw --eps {eps}")
    assert_feasible(result.plan, first.weights)
    assert_allclose(result.value, value_and_gradient(first, second, result.plan)[0], rtol=1e-9)
    assert expected is None or np.isclose(result.value, expected, rtol=1e-6, atol=0)


@tap.test_each([1e-3, 0.05])
def a_value_near_zero_keeps_its_digits(eps):
    for space in (line(0, 1e5, 3e5), line(0, 1, 3, 7, 12), samples.cycle(8)):
        (copy,) = samples.renumbered([space])
        result = solve(space, copy, f"--metric gw --eps {eps}")
        expected = value_and_gradient(space, copy, result.plan)[0]
        assert expected < 1e-6
        assert_allclose(result.value, expected, rtol=1e-6, atol=0)


@tap.test_each(["cycle", "grid"])
def symmetry_does_not_trap_a_large_problem(kind):
    space = samples.cycle(270) if kind == "cycle" else samples.grid(17, 17)
    energy = (structure_matrix(space, None) ** 2).mean()
    result = solve(space, *samples.renumbered([space]), f"--metric gw --eps {energy * 1e-3}")
    assert_feasible(result.plan)
    assert result.value < 0.01 * energy


@tap.test_each([(300, 1), (50, 6), (60, 1)])
def blocks_are_matched_though_the_product_plan_is_a_local_minimum(shape):
    """The product plan has a value near 2 / count, and is stable from an eps of 4 / count^2."""
    count, size = shape
    space = Space(count * size, structure=np.kron(np.eye(count), np.ones((size, size))))
    assert solve(space, space, f"--metric gw --eps {5 / count**2}").value < 0.01 / count


@tap.test_each(["gw", "fgw", "gw asymmetric", "fgw asymmetric kl", "gw adjacency"])
def the_plan_is_a_fixed_point(case):
    metric, loss = case.split()[0], "kl" if "kl" in case else "square"
    for seed in range(6):
        pair = graph_pair(seed) if "adjacency" in case else random_pair(seed, "asymmetric" in case)
        eps = (0.1, 0.02)[seed % 2]
        result = solve(*pair, f"--metric {metric} --eps {eps} --loss {loss}")
        a, b = (shares(space.weights, space.size) for space in pair)
        value, gradient = value_and_gradient(*pair, result.plan, ALPHAS[metric], loss)
        assert_feasible(result.plan, a, b)
        assert_allclose(result.value, value, rtol=1e-10)
        assert_exponential_form(result.plan, gradient, eps, a, b)
        entropy = (result.plan * np.log(np.maximum(result.plan, 1e-300) / np.outer(a, b))).sum()
        assert_allclose(result.regularised_value, value + eps * entropy, rtol=1e-6)


def assert_exponential_form(plan, gradient, eps, a, b):
    """The plan is a_i b_j exp((u_i + v_j - gradient_ij) / eps), for the u and v that fit best."""
    levels = np.log(np.maximum(plan, 1e-300) / np.outer(a, b)) + gradient / eps
    rows, cols = np.nonzero(plan > 1e-7)
    sums = np.hstack([np.eye(len(a))[rows], np.eye(len(b))[cols]])
    roots = plan[rows, cols]
    fit = np.linalg.lstsq(sums * roots[:, None], levels[rows, cols] * roots, rcond=None)[0]
    assert roots @ abs(sums @ fit - levels[rows, cols]) < 1e-5


@tap.test_each(ALPHAS)
def the_naive_iteration_from_a_given_plan_ends_alike(metric):
    pair = random_pair(7)
    a, b = (shares(space.weights, space.size) for space in pair)
    plans = [np.outer(a, b)]
    for _ in range(200):
        plans += [sinkhorn(value_and_gradient(*pair, plans[-1], ALPHAS[metric])[1], a, b, 0.05)]
    np.save("init.npy", plans[5])
    result = solve(*pair, f"--metric {metric} --eps 0.05 --init init.npy")
    assert abs(result.plan - plans[-1]).sum() < 1e-5 < abs(plans[5] - plans[-1]).sum()


def large_pair(asymmetric=False):
    random = np.random.default_rng(0)

    def space(size, dim):
        points = random.random((size, dim)) * [1, 0.6, 0.3][:dim]
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        slope = 0.3 * asymmetric * np.subtract.outer(points[:, 1], points[:, 1])
        weights = random.uniform(0.5, 1, size)
        return Space(size, weights, features=points[:, :1], structure=distances + slope)

    return space(301, 2), space(270, 3)


@tap.test_each(["gw", "fgw asymmetric"])
def a_large_plan_is_a_fixed_point(case):
    first, second = large_pair("asymmetric" in case)
    metric = case.split()[0]
    options = f"--metric {metric} --eps 0.01"
    result = solve(first, second, f"{options} --threads 1")
    alpha, plan, c, d = ALPHAS[metric], result.plan, first.structure, second.structure
    a, b = shares(first.weights, first.size), shares(second.weights, second.size)
    linear = (1 - alpha) * feature_cost(first, second)
    crossed = alpha * (c @ plan @ d.T + c.T @ plan @ d)
    value = alpha * (a @ c**2 @ a + b @ d**2 @ b) + ((linear - crossed) * plan).sum()
    assert_feasible(plan, a, b)
    assert_allclose(result.value, value, rtol=1e-10)
    assert abs(sinkhorn(linear - 2 * crossed, a, b, 0.01) - plan).sum() < 1e-6
    assert solve(second, first, f"{options} --threads 3").plan.T.tobytes() == plan.tobytes()
    np.save("init.npy", 0.9 * plan + 0.1 * np.outer(a, b))
    assert abs(solve(first, second, f"{options} --init init.npy").plan - plan).sum() < 1e-5


@tap.test_each(ALPHAS)
def a_semi_relaxed_plan_is_a_softmin_of_its_gradient(metric):
    for seed in range(4):
        pair = random_pair(seed, asymmetric=seed == 3)
        result = solve(*pair, f"--metric {metric} --eps 0.01 --semi-relaxed")
        a, b = (shares(space.weights, space.size) for space in pair)
        value, gradient = value_and_gradient(*pair, result.plan, ALPHAS[metric])
        exponents = np.log(b) - gradient / 0.01
        expected = a[:, None] * np.exp(exponents - log_sum(exponents, 1))
        assert abs(result.plan - expected).sum() < 1e-5
        assert_allclose(result.value, value, rtol=1e-10)


@tap.test
def blocks_fall_on_their_quotient_but_not_on_a_point_of_no_weight():
    blocks = Space(4, structure=np.kron(np.eye(2), np.ones((2, 2))))
    quotient = Space(3, np.array([1.0, 0, 1]), structure=np.eye(3))
    result = solve(blocks, quotient, "--metric gw --eps 0.01 --semi-relaxed")
    assert 0 <= result.value < 1e-30
    assert_allclose(result.plan.sum(0), [0.5, 0, 0.5])


@tap.test_each(ALPHAS)
def a_partial_plan_is_a_fixed_point(metric):
    for seed in range(4):
        pair = random_pair(seed)
        result = solve(*pair, f"--metric {metric} --eps 0.01 --mass 0.6")
        value, gradient = value_and_gradient(*pair, result.plan, ALPHAS[metric])
        step = solve_matrix(gradient, pair[0].weights, pair[1].weights, "--eps 0.01 --mass 0.6")
        assert abs(result.plan - step.plan).sum() < 1e-5
        assert_allclose(result.plan.sum(), 0.6, rtol=1e-12)
        assert_allclose(result.value, value, rtol=1e-10)


def log_ratio_sum(x, y):
    return (x * np.log(np.maximum(x, 1e-300) / y)).sum()


def product_divergence(x, y):
    x, y = np.outer(x, x), np.outer(y, y)
    return log_ratio_sum(x, y) - x.sum() + y.sum()


@tap.test_each(["gw 0.1", "gw 5", "fgw 0.3", "fgw 5"])
def an_unbalanced_plan_is_a_fixed_point_of_sejournes_step(case):
    metric, rho, eps = case.split()[0], float(case.split()[1]), 0.02
    for seed in range(3):
        pair = random_pair(seed, asymmetric=seed == 2)
        result = solve(*pair, f"--metric {metric} --eps {eps} --rho {rho}")
        plan, a, b = result.plan, pair[0].weights, pair[1].weights
        value, gradient = value_and_gradient(*pair, plan, ALPHAS[metric])
        margins = (plan.sum(1), a), (plan.sum(0), b)
        value += rho * sum(product_divergence(*margin) for margin in margins)
        level = rho * sum(log_ratio_sum(*margin) for margin in margins)
        level += eps * log_ratio_sum(plan, np.outer(a, b))
        assert_allclose(result.value, value, rtol=1e-9)
        entropy = product_divergence(plan, np.outer(a, b))
        assert_allclose(result.regularised_value, value + eps * entropy, rtol=1e-6)
        step = sinkhorn((gradient / 2 + level) / plan.sum(), a, b, eps, rho)
        assert abs(step - plan).sum() < 1e-5 * plan.sum()


@tap.test
def a_large_rho_is_the_balanced_problem_at_twice_the_eps():
    pair = [replace(space, weights=None) for space in random_pair(1)]
    soft = solve(*pair, "--metric fgw --eps 0.02 --rho 1e6")
    assert abs(soft.plan - solve(*pair, "--metric fgw --eps 0.04").plan).sum() < 1e-4


@tap.test
def features_that_cost_more_than_the_penalty_leave_an_empty_plan():
    result = solve(line(0, 1, 3), line(100, 101), "--metric fgw --eps 0.1 --rho 0.5")
    assert not result.plan.any()
    assert_allclose(result.value, 1)


@tap.test
def the_plan_is_that_of_the_best_start():
    pair = graph_pair(1)
    options = "--metric gw --eps 0.003 --starts 6"
    result = solve(*pair, f"{options} --bound", ranks=2)
    assert result.bound <= result.value == result.start_values.min() < result.start_values.max()
    assert_allclose(result.value, value_and_gradient(*pair, result.plan)[0], rtol=1e-10)
    assert pairwise(pair, options).values[0, 1] == result.value


@tap.test_each(["", "--mass 0.5", "--semi-relaxed"])
def a_limit_on_steps_leaves_a_feasible_plan(variant):
    pair = random_pair(0)
    options = f"--metric gw --eps 0.02 --max-iter 1 {variant}"
    result = solve(*pair, options, status=NOT_CONVERGED)
    assert_allclose(result.plan.sum(), 0.5 if "mass" in variant else 1, rtol=1e-12)
    assert_allclose(result.value, value_and_gradient(*pair, result.plan)[0], rtol=1e-10)


@tap.test_each(["gw", "fgw --rho 2", "fgw --mass 0.5", "gw --semi-relaxed", "gw --loss kl"])
def all_pairs_agree_with_solve(metric):
    spaces = samples.clouds([5, 14, 9])
    options = f"--metric {metric} --eps 0.05"
    result = pairwise(spaces, f"{options} --plans")
    assert result.values.tolist() == [[solve(x, y, options).value for y in spaces] for x in spaces]
    assert_identical(result, pairwise(spaces, f"{options} --plans", ranks=2))


@tap.test
def a_workspace_carries_nothing_from_one_large_pair_to_the_next():
    random = np.random.default_rng(0)
    spaces = [Space(size, coords=random.random((size, 2)) * [1, 0.5]) for size in (270, 301, 259)]
    options = "--metric gw --eps 0.02 --loss kl"
    values = pairwise(spaces[:2], f"{options} --threads 1", other=spaces[2:]).values
    assert values[:, 0].tolist() == [solve(x, spaces[2], options).value for x in spaces[:2]]


REFUSED = {
    "--loss absolute": "cannot go with --eps",
    "--rho 1 --bound": "cannot go with --rho",
    "--rho 1 --init init.npy": "cannot go with --rho",
}


@tap.test_each(REFUSED)
def what_is_not_supported_is_refused(options):
    np.save("init.npy", np.eye(2) / 2)
    arguments = space_arguments(line(0, 1), line(0, 3))
    assert_refused(command_line(f"{arguments} --metric gw --eps 1 {options}"), REFUSED[options])


tap.run()
