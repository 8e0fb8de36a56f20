"""The methods of --solver."""

import os
from itertools import product

import numpy as np
from numpy.testing import assert_allclose

import samples
import tap
from driver import NOT_CONVERGED, assert_identical, assert_refused, command_line, pairwise
from experiments.reference.spaces import Space
from solving import line, matrix_arguments, shares, solve, solve_matrix, space_arguments, verify

INF = np.inf
K = np.subtract.outer([0.0, 1, 3, 7, 12], [11, 0, 9, 4, 5]) ** 2
EXACT = ["badmm", "proximal"]
ENTROPIC = ["sag", "sgd", "lbfgs"]
BY_TAO = ["lbfgs", "quadratic"]
SOLVERS = [*EXACT, *ENTROPIC, "quadratic"]
TOL = {"badmm": 1e-4, "proximal": 1e-5, "sag": 1e-5, "sgd": 1e-3, "lbfgs": 1e-8, "quadratic": 1e-8}
LEAK_CHECKS = os.environ.get("LSAN_OPTIONS", "")


def options_of(solver, more=""):
    """TAO starts Open MPI, whose leaks no suppression can name."""
    os.environ["LSAN_OPTIONS"] = "detect_leaks=0" if solver in BY_TAO else LEAK_CHECKS
    return f"--solver {solver} {more}"


def solve_by(solver, cost, a=None, b=None, options="", **run):
    """The plan is feasible, and the value is its cost."""
    result = solve_matrix(cost, a, b, options_of(solver, options), **run)
    plan = result.plan
    assert (plan >= 0).all()
    assert_allclose(plan.sum(1), shares(a, len(plan)), rtol=1e-11, atol=1e-13)
    assert_allclose(plan.sum(0), shares(b, len(plan.T)), rtol=1e-11, atol=1e-13)
    assert_allclose(result.value, plan[plan > 0] @ np.asarray(cost)[plan > 0], rtol=1e-9)
    return result


def random_problem(seed, forbidden=0.0, penalty=INF):
    random = np.random.default_rng(seed)
    x, y = random.random((21, 2)), random.random((17, 2)) + 0.3
    cost = ((x[:, None] - y) ** 2).sum(2)
    cost[random.random(cost.shape) < forbidden] = penalty
    return cost, 0.2 + random.random(len(x)), 0.2 + random.random(len(y))


def glpk_optimum(cost, a, b):
    """`verify` holds the simplex's value to GLPK's."""
    value = solve_matrix(cost, a, b).value
    assert "GLPK" in verify().stdout
    return value


@tap.test_each(SOLVERS)
def a_vanishing_regulariser_gives_the_optimum_of_glpk(solver):
    for problem in (random_problem(0), random_problem(1, forbidden=0.4)):
        optimum = glpk_optimum(*problem)
        values = [solve_by(solver, *problem, f"--eps {eps}").value for eps in (10, 1e-6)]
        assert optimum * (1 - 1e-9) <= values[1] <= optimum * (1 + max(TOL[solver], 1e-6))
        assert (values[0] <= optimum * (1 + TOL[solver])) == (solver in EXACT)


# The last two are the entropic value and the exact one.
HARD = {
    "a small eps": ([[1, 2], [2, 1]], None, None, 1e-3, 1, 1),
    "zero weights": ([[0, 1, 4], [1, 0, 1], [4, 1, 0]], [1, 0, 1], [0, 1, 1], 1, 0.738406, 0.5),
    "a wide gap": ([[0, 1e3], [1e3, 0]], [0.6, 0.4], [0.4, 0.6], 0.1, 200, 200),
    "a vast gap": ([[0, 1e18], [1e18, 0]], [0.6, 0.4], [0.4, 0.6], 0.1, 2e17, 2e17),
    "a narrow way": ([[1, 1], [INF, 2]], None, None, 0.5, 1.5, 1.5),
    "a vanishing eps": (K, None, None, 1e-300, 3.6, 3.6),
    "tiny costs": (K * 1e-200, None, None, 1e-203, 3.6e-200, 3.6e-200),
    "equal costs": (np.full((3, 4), -2.0), None, None, 1, -2, -2),
}


@tap.test_each(SOLVERS)
def hard_cases_have_their_values(solver):
    for name, (cost, a, b, eps, entropic, exact) in HARD.items():
        value = solve_by(solver, cost, a, b, f"--eps {eps}").value
        expected = entropic if solver in ENTROPIC else exact
        assert_allclose(value, expected, rtol=max(5 * TOL[solver], 1e-6), err_msg=name)


@tap.test_each(SOLVERS)
def a_penalty_is_as_good_as_a_forbidden_pair(solver):
    def problems(penalty):
        yield np.where(np.outer(*[np.arange(5) == 0] * 2), penalty, K), None, None, "--eps 10"
        cost = np.where(np.eye(17), 1, random_problem(2, 0.8, penalty)[0][:17])
        for seed in range(20 if solver == "sgd" else 1):
            yield cost, None, None, f"--eps 0.05 --seed {seed}"

    for penalised, forbidden in zip(problems(1e18), problems(INF), strict=True):
        values = [solve_by(solver, *problem).value for problem in (penalised, forbidden)]
        assert_allclose(*values, rtol=max(10 * TOL[solver], 1e-6))


@tap.test_each(ENTROPIC)
def the_plan_is_sinkhorns(solver):
    problem = random_problem(3, forbidden=0.2)
    expected = solve_matrix(*problem, "--eps 0.05 --tol 1e-12")
    for tol in (TOL[solver], TOL[solver] / 100):
        result = solve_by(solver, *problem, f"--eps 0.05 --tol {tol}")
        assert tol / 1000 < result.marginal_error <= tol
        assert abs(result.plan - expected.plan).sum() < 20 * tol
        assert_allclose(result.regularised_value, expected.regularised_value, rtol=10 * tol)


@tap.test_each([*ENTROPIC, "quadratic"])
def pairs_that_no_plan_can_use_are_as_good_as_forbidden(solver):
    """The last rows fill the last columns, so the first rows cannot send there."""
    for seed in range(4):
        cost = np.random.default_rng(seed).random((12, 12))
        cost[6:, :6] = INF
        tempted = solve_by(solver, cost, options="--eps 10")
        cost[:6, 6:] = INF
        expected = solve_by(solver, cost, options="--eps 10")
        assert abs(tempted.plan - expected.plan).sum() < 20 * TOL[solver]


@tap.test_each([1e-2, 10, 1e4])
def the_quadratic_plan_is_that_of_its_potentials(eps):
    """A feasible plan of that form is optimal."""
    cost, a, b = random_problem(4, forbidden=0.2)
    result = solve_by("quadratic", cost, a, b, f"--eps {eps}")
    expected = np.maximum(result.u[:, None] + result.v - cost, 0) / eps
    assert abs(result.plan - expected).sum() < 1e-7
    square = (result.plan**2).sum()
    assert_allclose(result.regularised_value, result.value + eps / 2 * square, rtol=1e-6)


@tap.test
def light_points_do_not_stall_the_quadratic_solver():
    random = np.random.default_rng(0)
    cost = random_problem(5)[0]
    a, b = (10 ** random.uniform(-8, 0, size) for size in cost.shape)
    solve_by("quadratic", cost, a, b, "--eps 1e-3 --max-iter 50000")


@tap.test_each(EXACT)
def the_potentials_certify_the_value_with_no_eps(solver):
    cost, a, b = random_problem(6)
    for scale, tol in ((1e-9, 1e-3), (1e9, 1e-7)):
        result = solve_by(solver, scale * cost, a, b, f"--tol {tol}")
        assert (result.u[:, None] + result.v <= scale * (cost + 1e-14)).all()
        bound = shares(a, len(a)) @ result.u + shares(b, len(b)) @ result.v
        assert result.value - bound <= tol * result.value
        assert 1e-3 < result.eps / scale < 1


@tap.test_each(EXACT)
def an_optimum_of_zero_is_reached(solver):
    cloud = Space(30, coords=np.random.default_rng(0).random((30, 2)))
    assert solve(cloud, cloud, options_of(solver, "--metric w")).value < 1e-8


@tap.test_each(SOLVERS)
def a_limit_on_iterations_leaves_a_feasible_plan(solver):
    for forbidden, limit in product((0, 0.4), (1, 7)):
        options = f"--eps 1e-3 --max-iter {limit}"
        problem = random_problem(1, forbidden)
        assert solve_by(solver, *problem, options, status=NOT_CONVERGED).iterations == limit


@tap.test_each(["sag", "sgd"])
def the_seed_picks_the_order(solver):
    first, again, other = (
        solve_by(solver, *random_problem(0), f"--eps 0.05 --seed {seed}").plan.tobytes()
        for seed in (1, 1, 2)
    )
    assert first == again != other


@tap.test_each(SOLVERS)
def all_pairs_agree_with_solve_on_any_team(solver):
    spaces = samples.clouds([5, 9, 14])
    options = options_of(solver, "--metric w --eps 0.5")
    result = pairwise(spaces, f"{options} --plans --threads 1")
    assert result.attrs["solver"] == solver
    for i, j in ((0, 1), (2, 1)):
        expected = solve(spaces[i], spaces[j], options).value
        assert_allclose(result.values[i, j], expected, rtol=30 * TOL[solver])
    assert solve(spaces[2], spaces[1], options, ranks=2).value == expected
    assert_identical(result, pairwise(spaces, f"{options} --plans --threads 2", ranks=2))


@tap.test_each(SOLVERS)
def forbidden_pairs_that_leave_no_plan_are_refused(solver):
    for cost, a in (([[INF, INF], [1, 2]], None), ([[1, INF], [INF, 1]], [1 + 1e-6, 1])):
        arguments = f"{matrix_arguments(cost, a)} {options_of(solver)} --eps 1"
        assert_refused(command_line(arguments), "no feasible plan")


REFUSED = {
    "w --solver newton": "one of auto, sinkhorn, badmm",
    "w --solver sag": "--solver sag needs --eps",
    "w --solver sinkhorn": "--solver sinkhorn needs --eps",
    "gw --solver IPOT": "--solver proximal is for --metric w, not gw",
    "sinkhorn-divergence --solver sgd --eps 1": "not sinkhorn-divergence",
    "w --solver admm --mass 0.5": "cannot go with --mass",
    "w --solver l-bfgs --eps 1 --rho 1": "cannot go with --rho",
    "w --solver quadratic --eps 1 --semi-relaxed": "cannot go with --semi-relaxed",
}


@tap.test_each(REFUSED)
def what_a_method_cannot_do_is_refused(options):
    arguments = space_arguments(line(0, 1), line(0, 2))
    assert_refused(command_line(f"{arguments} --metric {options}"), REFUSED[options])


tap.run()
