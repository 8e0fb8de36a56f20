"""`solve` finds the exact optimum of linear problems, however hard their numbers."""

import numpy as np
from numpy.testing import assert_allclose

import samples
import tap
from driver import NOT_CONVERGED, assert_refused, command_line
from experiments.reference.matrices import feature_cost
from experiments.reference.spaces import Space
from solving import (
    assert_certified,
    assert_marginals,
    best_assignment,
    dense,
    line,
    matrix_arguments,
    shares,
    solve,
    solve_matrix,
    space_arguments,
    verify,
)

INF = np.inf
K = np.subtract.outer([0.0, 1, 3, 7, 12], [11, 0, 9, 4, 5]) ** 2


def with_entry(matrix, row, col, value):
    changed = np.array(matrix, dtype=float)
    changed[row, col] = value
    return changed


def assert_optimal(cost, a=None, b=None):
    """By the potentials here, and by GLPK in `verify`."""
    result = solve_matrix(cost, a, b)
    assert_certified(result, cost, a, b)
    assert "by GLPK" in verify().stdout
    return result


KNOWN = {
    "a huge entry": (with_entry(K, 0, 0, 1e18), 3.6),
    "the largest entry": (with_entry(K, 0, 0, 1e300), 3.6),
    "a forbidden pair": (with_entry(K, 0, 0, INF), 3.6),
    "only the diagonal": ([[1, INF], [INF, 1]], 1),
    "negative costs": (K - 1000, -996.4),
    "products": (np.outer(range(20), range(20)), 57),
    "one entry": ([[-2]], -2),
    "one row": ([[1, 2, 6]], 3),
    "zeros": (np.zeros((3, 4)), 0),
    **{f"times {scale}": (K * scale, 3.6 * scale) for scale in (1e-300, 1e-18, 1e18, 1e298)},
}


@tap.test_each(KNOWN)
def a_known_value(name):
    cost, value = KNOWN[name]
    assert_allclose(assert_optimal(cost).value, value, rtol=1e-12)


def sprinkled(random, shape, value, share=0.3):
    """The diagonal is spared, so that a square matrix keeps a plan."""
    hit = (random.random(shape) < share) & ~np.eye(*shape, dtype=bool)
    return np.where(hit, value, random.random(shape))


KINDS = {
    "signed": lambda random, shape: random.normal(size=shape),
    "tied": lambda random, shape: random.integers(3, size=shape).astype(float),
    "huge entries": lambda random, shape: sprinkled(random, shape, 1e18),
    "mostly huge": lambda random, shape: sprinkled(random, shape, 1e300, 0.8),
    "forbidden": lambda random, shape: sprinkled(random, shape, INF),
    "tiny and forbidden": lambda random, shape: sprinkled(random, shape, INF) * 1e-300,
    "huge and forbidden": lambda random, shape: sprinkled(random, shape, INF) * 1e300,
    "of all sizes": lambda random, shape: 10 ** random.uniform(-300, 300, shape),
    "of all sizes and signs": lambda random, shape: (
        10 ** random.uniform(-30, 30, shape) * random.choice([-1, 1], shape)
    ),
}


@tap.test_each(KINDS)
def small_costs_meet_brute_force(kind):
    random = np.random.default_rng(1)
    for size in (2, 4, 6, 7, 7):
        cost = KINDS[kind](random, (size, size))
        assert_allclose(assert_optimal(cost).value, best_assignment(cost), rtol=1e-9)


@tap.test_each(KINDS)
def larger_costs_meet_glpk(kind):
    random = np.random.default_rng(2)
    large = KINDS[kind](random, (140, 140))
    assert_certified(solve_matrix(large), large)
    verify()
    assert_optimal(KINDS[kind](random, (50, 50)))
    a, b = (samples.uneven_weights(random, Space(size)) for size in (23, 40))
    assert_optimal(KINDS[kind](random, (23, 40)), a, b)


@tap.test_each([1e-300, 1e10, 1e308])
def the_total_mass_does_not_matter(total):
    cost = np.random.default_rng(3).random((3, 7))
    a, b = np.array([1, 2, 5]) / 8, np.arange(1, 8) / 28
    value = solve_matrix(cost, a, b).value
    assert_allclose(assert_optimal(cost, a * total, b * total).value, value, rtol=1e-12)
    assert_allclose(assert_optimal(cost, a * total, b).value, value, rtol=1e-12)


@tap.test
def a_point_of_no_weight_may_be_forbidden_everywhere():
    cost = [[INF, INF, INF], [1, INF, 2], [3, INF, 5]]
    assert_allclose(assert_optimal(cost, [0, 1, 1], [1, 0, 1]).value, 2.5)


@tap.test
def blocks_that_may_not_meet_balance_despite_rounding():
    cost = np.full((3, 4), INF)
    cost[:2, :1], cost[2:, 1:] = 1, 2
    assert_allclose(assert_optimal(cost, [0.1, 0.2, 0.7], [0.3, 0.1, 0.2, 0.4]).value, 1.7)


REFUSED = {
    "a forbidden row": ([[INF, INF], [1, 1]], None, None, "no feasible plan", "cost[0, "),
    "too little room": ([[1, INF], [INF, 1]], [2, 1], None, "no feasible plan", "cost[0, 1]"),
    "NaN": (with_entry(K, 1, 2, np.nan), None, None, "cost.npy", "NaN"),
    "minus infinity": (with_entry(K, 1, 2, -INF), None, None, "cost.npy", "cost[1, 2]"),
    "a negative weight": (K, [1, 1, -1, 1, 1], None, "a.npy", "weights[2]"),
    "an infinite weight": (K, None, [1, INF, 1, 1, 1], "b.npy", "weights[1]"),
    "no weight": (K, None, [0] * 5, "b.npy", "all 0"),
    "a slight row, forbidden": (
        [[1, 1], [INF, INF]],
        [1, 1e-20],
        None,
        "no feasible plan",
        "row 1",
    ),
    "a slight column, forbidden": ([[1, INF], [1, INF]], None, [1, 1e-20], "column 1"),
    "too few weights": (K, [1, 2], None, "a.npy", "5 rows"),
}


@tap.test_each(REFUSED)
def a_problem_is_refused(name):
    cost, a, b, *words = REFUSED[name]
    assert_refused(command_line(matrix_arguments(cost, a, b)), *words)


@tap.test_each(["plain", "forbidden"])
def a_limit_on_pivots_leaves_a_feasible_plan(kind):
    cost = np.outer(range(20), range(20)).astype(float)
    if kind == "forbidden":
        cost[0, 0] = INF
    result = solve_matrix(cost, options="--max-iter 1", status=NOT_CONVERGED)
    assert result.status == 1
    assert_marginals(result)
    assert 57 < result.value < INF
    assert "--max-iter" in verify().stdout


@tap.test_each(["sqeuclidean", "euclidean", "cityblock", "cosine"])
def points_of_any_weight_get_potentials(cost):
    for dim in (1, 3):
        spaces = samples.with_random(
            map(Space, (30, 17)),
            coords=lambda random, space, dim=dim: random.normal(size=(space.size, dim)),
            weights=samples.uneven_weights,
        )
        for x, y in (spaces, spaces[::-1], (spaces[0], *samples.renumbered(spaces[:1]))):
            result = solve(x, y, f"--metric w --cost {cost}")
            matrix = feature_cost(x, y, None, cost) + 1e-15  # NumPy's own rounding of the cosine
            assert (result.u[:, None] + result.v <= matrix + 1e-12).all()
            assert_allclose(result.value, (dense(result) * matrix).sum(), atol=1e-12)
            verify()


@tap.test_each([1, 2])
def clusters_far_apart_keep_their_precision(dim):
    random = np.random.default_rng(4)
    near = [random.integers(100, size=(2, 40, dim)).astype(float) for _ in range(2)]
    apart = [solve(*(Space(40, coords=c) for c in part), "--metric w").value for part in near]
    joined = np.concatenate([near[0], near[1] + 1e12], axis=1)
    result = solve(*(Space(80, coords=coords) for coords in joined), "--metric w")
    assert_allclose(result.value, np.mean(apart), rtol=1e-9)
    verify()


@tap.test_each(["sqeuclidean", "cityblock"])
def an_outlier_on_a_line_leaves_small_potentials(cost):
    x, y = np.random.default_rng(6).random((2, 900))
    result = solve(line(-1e12, *x, 1e12), line(-1e12, *y, 1e12), f"--metric w --cost {cost}")
    assert abs(result.u).max() < 2
    assert "too large for GLPK" in verify().stdout


@tap.test_each(["uniform", "with zeros"])
def half_a_million_points_on_a_line(kind):
    places = np.arange(500_000.0)
    weights = None if kind == "uniform" else places % 2
    result = solve(
        line(*places, weights=weights), line(*places + 0.5, weights=weights), "--metric w"
    )
    assert_allclose(result.value, 0.25, rtol=1e-12)
    assert "dual certificate" in verify().stdout


@tap.test_each([0.3, 1])
def a_partial_problem_with_a_matrix(mass):
    random = np.random.default_rng(5)
    a, b = (samples.uneven_weights(random, Space(size)) for size in (9, 12))
    mass *= min(a.sum(), b.sum())
    cost = sprinkled(random, (9, 12), INF, 0.1) - 0.3
    result = solve_matrix(cost, a, b, f"--mass {mass:.17g}")
    assert_allclose(result.plan.mass.sum(), mass)
    assert_allclose(a @ result.u + b @ result.v + mass * result.multiplier, result.value)
    assert "by GLPK" in verify().stdout


@tap.test
def all_the_mass_of_a_path_stays_in_place():
    assert solve_matrix(abs(np.subtract.outer(range(7), range(7))), options="--mass 1").value == 0
    verify()


@tap.test
def a_semi_relaxed_matrix_sends_each_row_to_its_cheapest_column():
    a = [1, 0, 2, 3, 2]
    result = solve_matrix(K, a, [1, 0, 1, 1, 1], "--semi-relaxed")
    assert_allclose(result.value, K.min(1) @ a / 8)
    verify()


@tap.test
def semi_relaxed_points_on_a_line_go_to_their_nearest():
    random = np.random.default_rng(0)
    x, y = random.normal(size=300_000), np.sort(random.normal(size=200_000).round(4))
    result = solve(line(*x), line(*y), "--metric w --semi-relaxed")
    right = np.searchsorted(y, x).clip(1, len(y) - 1)
    assert_allclose(result.value, np.minimum((x - y[right]) ** 2, (x - y[right - 1]) ** 2).mean())


def bell(places, centre, width):
    return np.exp(-(((places - centre) / width) ** 2) / 2)


def cost_on_line(places, a, b):
    """Between the quantiles of two histograms."""
    ends = [np.cumsum(weights / weights.sum()) for weights in (a, b)]
    cuts = np.sort(np.concatenate([[0], *ends]))
    middles = (cuts[1:] + cuts[:-1]) / 2
    x, y = (places[np.searchsorted(end, middles).clip(max=len(places) - 1)] for end in ends)
    return np.diff(cuts) @ (x - y) ** 2


@tap.test_each([40, 200_000])
def histograms_with_long_tails(bins):
    places = np.linspace(-20, 20, bins)
    a, b = bell(places, 0, 1), bell(places, 1, 1)
    result = solve(line(*places, weights=a), line(*places, weights=b), "--metric w")
    assert_allclose(result.value, cost_on_line(places, a, b), rtol=1e-10)
    assert_allclose(result.plan.mass.sum(), 1, rtol=1e-14)
    verify()


@tap.test
def images_with_long_tails():
    """A product of two histograms moves along each axis as that histogram does."""
    places = np.arange(64.0)
    a, b = bell(places, 25, 2), bell(places, 40, 3)
    grid = np.indices((64, 64)).reshape(2, -1).T.astype(float)
    images = [Space(64 * 64, np.outer(side, side).ravel(), coords=grid) for side in (a, b)]
    result = solve(*images, "--metric w")
    assert_allclose(result.value, 2 * cost_on_line(places, a, b), rtol=1e-12)
    verify()


@tap.test_each([(size, weight) for size in (5, 300) for weight in (1e-12, 1e-14, 1e-18)])
def slight_weights_behind_a_penalty_add_nothing(case):
    size, weight = case
    random = np.random.default_rng(1)
    cost = np.full((size + 3, size + 3), 1e18)
    cost[:size, :size], cost[size:, size:] = random.random((size, size)), random.random((3, 3))
    heavy, slight = random.random(size), weight * random.random(3)
    expected = solve_matrix(cost[:size, :size], heavy, heavy[::-1]).value
    result = solve_matrix(cost, [*heavy, *slight], [*heavy[::-1], *slight[::-1]])
    assert_allclose(result.value, expected, rtol=1e-9)


@tap.test_each(range(4))
def rounding_takes_no_slight_point_across_a_penalty(seed):
    """Two blocks balance exactly in whole numbers, but not once those are divided by their sum."""
    random = np.random.default_rng(seed)
    size = 20 * 3**seed
    cost = np.full((2 * size, 2 * size), INF)
    a, b = [], []
    for block in (slice(size), slice(size, None)):
        cost[block, block] = random.random((size, size))
        slight = 10 ** random.uniform(-25, -15, size // 2)
        for side in (a, b):
            side += [*(1.0 + random.multinomial(1000, shares(None, size // 2))), *slight]
    expected = solve_matrix(cost, a, b).value
    assert_allclose(solve_matrix(np.minimum(cost, 1e18), a, b).value, expected, rtol=1e-9)


@tap.test
def a_slight_point_pays_the_penalty_that_it_cannot_avoid():
    assert_allclose(solve_matrix([[1, 1], [1e20, 2e20]], [1, 1e-20]).value, 2, rtol=1e-9)


@tap.test
def a_slight_difference_of_weights_is_verified():
    result = solve_matrix([[0, 1], [1, 0]], [1, 1e-10], [1, 3e-10])
    assert_allclose(result.value, 2e-10, rtol=1e-9)
    verify()


@tap.test
def values_beyond_the_range_of_numbers_are_refused():
    heavy = [1e20] * 2
    far = space_arguments(line(0, 1e149, weights=heavy), line(-1e149, -2e149, weights=heavy))
    assert_refused(command_line(f"{far} --metric w --mass 2e20"), "overflows")
    negative = matrix_arguments(np.full((2, 2), -1e300), heavy, heavy)
    assert_refused(command_line(f"{negative} --mass 2e20"), "overflows")
    near = space_arguments(line(0, 1e-200), line(0, 2e-200))
    assert_refused(command_line(f"{near} --metric w --cost euclidean"), "rescale")


tap.run()
