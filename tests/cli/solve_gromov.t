"""`solve` on GW and FGW: hard cases, starts, initial plans and the bound."""

import h5py
import numpy as np
from numpy.testing import assert_allclose

import samples
import tap
from driver import NOT_CONVERGED, OUTPUT, assert_refused, command_line, otis, pairwise, read
from experiments.reference.spaces import Space
from objective import ALPHAS, assert_feasible, objective
from solving import assert_same_bits, dense, entries, line, solve, space_arguments, verify


def path(size):
    return samples.grid(1, size)


def distances(*places, scale=1):
    return Space(len(places), structure=abs(np.subtract.outer(places, places)) * scale)


def and_renumbered(space):
    return space, *samples.renumbered([space])


DIRECTED = np.array([[0, 1, 5], [2, 0, 1], [7, 3, 0]])
TWO_EDGES = samples.graph(4, [(0, 1), (2, 3)])
KNOWN = {
    "P5": (*and_renumbered(path(5)), 0),
    "C5": (*and_renumbered(samples.cycle(5)), 0),
    "C8": (*and_renumbered(samples.cycle(8)), 0),
    "P5 and C5": (path(5), samples.cycle(5), 0.88),
    "C5 and P5": (samples.cycle(5), path(5), 0.88),
    "large and equal": (*and_renumbered(distances(0, 1e5, 3e5)), 0),
    "directed": (*and_renumbered(Space(3, structure=DIRECTED)), 0),
    "directed and tiny": (*and_renumbered(Space(3, structure=DIRECTED * 1e-12)), 0),
    "two edges": (TWO_EDGES, TWO_EDGES, 0),
    "one node": (samples.graph(1, []), path(5), 4),
    "two points": (distances(0, 1), distances(0, 3), 2),
    **{
        f"lines times {scale}": (
            distances(0, 1, 3, 7, 12, scale=scale),
            distances(0, 4, 5, 9, 11, scale=scale),
            3.68 * scale**2,
        )
        for scale in (1, 1e-9, 1e-150, 1e149)
    },
}

X, Y = samples.with_random(samples.clouds([14, 11]), weights=samples.uneven_weights)
GRAPHS = samples.molecules([12, 17])


@tap.test_each(KNOWN)
def a_known_value(name):
    first, second, value = KNOWN[name]
    assert_allclose(solve(first, second, "--metric gw").value, value, rtol=1e-12)
    verify()


@tap.test
def integers_give_the_identity():
    assert_allclose(dense(solve(*[distances(0, 1, 3)] * 2, "--metric gw")), np.eye(3) / 3)


@tap.test
def neither_sorted_matching_is_best():
    x, y = line(0, 48, 49, 50, 51, 52, 100), line(0, 1, 51, 52, 53, 54, 55)
    assert_allclose(solve(x, y, "--metric gw --structure sqeuclidean").value, 202161304 / 49)


@tap.test
def features_stay_with_their_nodes():
    features = np.arange(4.0).reshape(4, 1)
    x = Space(4, features=features, edges=np.array([(3, 1), (1, 2)]))
    y = Space(4, features=features, edges=np.array([(1, 2), (1, 3)]))
    assert_allclose(dense(solve(x, y, "--metric fgw")), np.eye(4) / 4)


@tap.test_each([*ALPHAS, "fgw --alpha 0.2 --starts 9 --seed 4", "gw --starts 20", "tlb"])
def the_value_and_plan_are_those_of_pairwise(options):
    for x, y in ((X, Y), (Y, X), samples.clouds([5, 7])):
        pairs = pairwise([x], f"--metric {options} --plans", [y])
        result = solve(x, y, f"--metric {options}")
        assert result.value == pairs.values[0, 0]
        for name in ("row", "col", "mass"):
            assert getattr(result.plan, name).tobytes() == getattr(pairs.plans, name).tobytes()
        verify()


@tap.test_each([("--threads 3", 0), ("--threads 1", 2), ("--threads 2", 3)])
def starts_give_the_same_bits_on_any_team(team):
    np.save("product.npy", np.full((12, 17), 1 / (12 * 17)))
    options = "--metric fgw --starts 12 --bound --init product.npy"
    alone = solve(*GRAPHS, f"{options} --threads 1")
    assert len(alone.start_values) == 12
    assert_allclose(alone.value, alone.start_values.min(), rtol=1e-11)
    assert_same_bits(alone, solve(*GRAPHS, f"{options} {team[0]}", ranks=team[1]))


@tap.test
def more_starts_extend_the_list():
    few, many = (solve(*GRAPHS, f"--metric gw --starts {count}") for count in (3, 8))
    assert list(few.start_values) == list(many.start_values[:3])


@tap.test
def a_limit_on_steps_leaves_a_feasible_plan():
    x, y = samples.clouds([40, 33])
    result = solve(x, y, "--metric gw --max-iter 1", status=NOT_CONVERGED)
    assert_feasible(x, y, *entries(result))
    assert_allclose(result.value, objective(x, y, *entries(result), 1))


def write_plan(form, plan):
    """Returns the operand."""
    row, col = np.nonzero(plan)
    sparse = {"row": row[::-1], "col": col[::-1], "mass": plan[row, col][::-1]}
    if form == "text":
        np.savetxt("plan.csv", plan, delimiter=",", fmt="%.6g")
        return "plan.csv"
    with h5py.File("plan.h5", "w") as file:
        file["other"] = [1]
        if form in ("dense", "single precision"):
            file["plan"] = plan.astype("f8" if form == "dense" else "f4")
        elif form == "sparse":
            file.create_group("plan").update(sparse)
            file["plan"].attrs["shape"] = plan.shape
        elif form == "sparse at the root":
            file.update(sparse)
        else:
            halves = {name: np.tile(array, 2) for name, array in sparse.items()}
            file.create_group("mine").update(halves | {"mass": halves["mass"] / 2})
            return "plan.h5:mine"
    return "plan.h5"


@tap.test_each(["dense", "single precision", "text", "sparse", "sparse at the root", "repeated"])
def a_good_plan_is_kept(form):
    best = solve(X, Y, "--metric gw --starts 40")
    assert best.value < 0.999 * best.start_values[0]
    result = solve(X, Y, f"--metric gw --init {write_plan(form, dense(best))}")
    assert_allclose(result.value, best.value, rtol=1e-4)
    assert_feasible(X, Y, *entries(result))
    verify()


@tap.test
def a_result_is_refined_in_place():
    x, y = samples.clouds([40, 33])
    rough = solve(x, y, "--metric gw --max-iter 1", status=NOT_CONVERGED)
    assert solve(x, y, f"--metric gw --init {OUTPUT}").value < rough.value
    verify()


BAD_PLANS = {
    "shape": (np.eye(3) / 3, "3 x 3", "2 x 3"),
    "marginals": ([[0.5, 0, 0], [0, 0.25, 0.25]], "column 0", "0.5"),
    "mass": (np.ones((2, 3)), "row 0"),
    "sign": ([[0.5, -1 / 6, 1 / 6], [-1 / 6, 0.5, 1 / 6]], "plan[0, 1]"),
}


@tap.test_each(BAD_PLANS)
def a_bad_plan_is_refused(name):
    plan, *words = BAD_PLANS[name]
    np.save("plan.npy", plan)
    arguments = space_arguments(line(0, 1), line(0, 1, 3))
    assert_refused(command_line(f"{arguments} --metric gw --init plan.npy"), "--init", *words)


@tap.test_each(["gw", "fgw --alpha 0.3"])
def the_bound_is_tlb(metric):
    run = otis(f"{space_arguments(X, Y)} --metric {metric} --bound")
    result = read()
    assert 0 < result.bound <= result.value
    assert f"{100 * (1 - result.bound / result.value):.3g}%" in run.stdout
    verify()
    assert result.bound == solve(X, Y, f"--metric tlb --alpha {result.attrs['alpha']}").value


@tap.test_each(
    [
        "w --mass 3",
        "w --semi-relaxed",
        "gw --mass 3",
        "fgw --semi-relaxed",
        "gw --loss kl",
        "fgw --loss absolute",
    ]
)
def a_variant_is_solved_resumed_and_verified(options):
    result = solve(X, Y, f"--metric {options}")
    verify()
    assert solve(X, Y, f"--metric {options} --init {OUTPUT}").value <= result.value * (1 + 1e-9)
    verify()
    assert result.value == pairwise([X], f"--metric {options}", [Y]).values[0, 0]


@tap.test
def far_outliers_are_matched():
    random = np.random.default_rng(0)
    clouds = [Space(141, coords=np.r_[random.normal(size=(140, 2)), [[1e8, 0]]]) for _ in "ab"]
    result = solve(*clouds, "--metric gw")
    assert result.status == 0
    assert dense(result)[-1, -1] == 1 / 141
    assert result.value < 1


@tap.test
def an_optimum_that_is_spread_over_all_pairs():
    """E(P) is a constant plus 2 |P|^2, which is least at the product plan."""
    first, second = np.eye(150), 1 - np.eye(153)
    result = solve(Space(150, structure=first), Space(153, structure=second), "--metric gw")
    expected = first.mean() + second.mean() - 2 * first.mean() * second.mean()
    assert_allclose(result.value, expected, rtol=1e-9)
    assert_allclose(dense(result), 1 / (150 * 153))


tap.run()
