"""The operands, options and output of `solve`."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import samples
import tap
from driver import OUTPUT, assert_refused, command_line, otis, pairwise, read
from experiments.reference.spaces import Space, write_collection
from solving import (
    assert_certified,
    assert_same_bits,
    dense,
    line,
    matrix_arguments,
    solve,
    solve_matrix,
    space_arguments,
    verify,
)


def solve_arrays(first, second, options):
    np.savetxt("first.csv", first, delimiter=",")
    np.save("second.npy", second)
    otis(f"solve first.csv second.npy {options} -o {OUTPUT}")
    verify()
    return read()


ROLES = {
    "points": ([[0, 0], [1, 0]], [[0, 2], [1, 2]], "w", 4),
    "structure": ([[0, 1], [1, 0]], [[0, 3], [3, 0]], "gw", 2),
    "adjacency": ([[0, 1, 0], [1, 0, 1], [0, 1, 0]], 1 - np.eye(3), "gw", 2 / 9),
    "image": ([[1, 0], [0, 0]], [[0, 0], [0, 5]], "w", 2),
}


@tap.test_each(ROLES)
def a_bare_matrix(role):
    first, second, metric, value = ROLES[role]
    assert_allclose(solve_arrays(first, second, f"--metric {metric} --as {role}").value, value)


@tap.test
def weights_come_from_files():
    Path("a.txt").write_text("3\n1\n0\n")
    Path("b.txt").write_text("1,1\n")
    result = solve_arrays([0, 1, 9], [0, 2], "--metric w --weights-a a.txt --weights-b b.txt")
    assert_certified(result, np.subtract.outer([0, 1, 9], [0, 2]) ** 2, [3, 1, 0], [1, 1])
    assert_allclose(result.value, 1.25)


@tap.test
def the_result_says_how_it_was_made():
    result = solve(*samples.clouds([4, 6]), "--metric fgw --alpha 0.25 --seed 7")
    expected = {
        "format": "otis-solve",
        "command": "solve",
        "metric": "fgw",
        "alpha": 0.25,
        "seed": 7,
    }
    assert {name: result.attrs[name] for name in expected} == expected
    assert list(result.attrs["inputs"]) == [
        str(Path(n).resolve()) for n in ("first.h5", "second.h5")
    ]
    assert result.attrs["seconds"] > 0
    assert list(result.plan.attrs["shape"]) == [4, 6]
    assert not hasattr(result, "u")


@tap.test_each(["w", "gw --bound"])
def the_root_is_taken(options):
    spaces = samples.clouds([6, 9])
    plain, rooted = (solve(*spaces, f"--metric {options} {root}") for root in ("", "--root"))
    for name in ("value", "bound", "start_values"):
        if hasattr(plain, name):
            assert_array_equal(getattr(rooted, name), np.sqrt(getattr(plain, name)))
    verify()
    assert pairwise(spaces, f"--metric {options.split()[0]} --root").values[0, 1] == rooted.value


@tap.test
def the_map_carries_all_that_the_second_space_holds():
    x, y = samples.with_random(
        samples.molecules([6, 19]),
        coords=samples.gaussian,
        features=samples.gaussian,
        weights=samples.uneven_weights,
    )
    result = solve(x, y, "--metric fgw --map")
    plan, sends = dense(result), x.weights > 0
    assert not sends.all()
    means = plan[sends] / plan[sends].sum(1, keepdims=True)
    assert_allclose(result.mapped.coords[sends], means @ y.coords)
    assert_allclose(result.mapped.features[sends], means @ y.features)
    assert np.isnan(result.mapped.coords[~sends]).all()
    modes = (plan @ (y.labels == np.arange(3))).argmax(1)
    assert_array_equal(result.mapped.labels[:, 0], np.where(sends, modes, -1))


@tap.test
def the_gaussian_map_recovers_a_stretch():
    x = samples.clouds([50])[0]
    matrix, shift = np.array([[2, 0.5, 0], [0.5, 1, 0], [0, 0, 3]]), np.array([1, -2, 5])
    y = Space(50, coords=x.coords @ matrix + shift)
    result = solve(x, y, "--metric gaussian --map")
    assert_allclose(result.map.matrix, matrix, atol=1e-12)
    assert_allclose(result.map.shift, shift)
    assert_allclose(result.mapped.coords, y.coords)
    assert_allclose(result.value, ((x.coords - y.coords) ** 2).sum(1).mean())
    assert not hasattr(result, "plan")
    verify()


@tap.test_each([("--threads 2", 0), ("--threads 1", 2)])
def a_linear_problem_has_the_same_bits_on_any_team(team):
    threads, ranks = team
    spaces = samples.with_random(samples.clouds([700, 600]), weights=samples.uneven_weights)
    alone = solve(*spaces, "--metric w --threads 1")
    assert_same_bits(alone, solve(*spaces, f"--metric w {threads}", ranks=ranks))
    cost = np.random.default_rng(1).random((700, 600))
    alone = solve_matrix(cost, spaces[0].weights, options="--threads 1")
    assert_same_bits(alone, solve_matrix(cost, spaces[0].weights, options=threads, ranks=ranks))


@tap.test
def one_of_several_spaces_must_be_picked():
    write_collection("all.h5", samples.clouds([3, 4, 5]))
    assert_refused(command_line(f"solve all.h5 all.h5@1 --metric w -o {OUTPUT}"), "3 spaces", "@k")
    otis(f"solve all.h5@2 all.h5@1 --metric w -o {OUTPUT}")
    assert list(read().plan.attrs["shape"]) == [5, 4]
    verify()


@tap.test_each(
    [
        ("", "--metric"),
        ("--metric w --alpha 0.5", "--alpha"),
        ("--metric fgw --alpha 2", "--alpha"),
        ("--metric w --bound", "--bound"),
        ("--metric gw --mass 0.5 --bound", "--bound"),
        ("--metric w --mass 2", "mass"),
        ("--metric w --cost-matrix first.h5", "either"),
        ("--metric gw --init absent.h5", "absent.h5"),
    ]
)
def an_option_is_refused_for_spaces(case):
    arguments = space_arguments(line(0, 1), line(0, 1, 3))
    assert_refused(command_line(f"{arguments} {case[0]}"), case[1])


@tap.test_each(
    [
        ("--metric gw", "--metric w"),
        ("--map", "--map"),
        ("--root", "square root"),
        ("-o cost.npy", "also an input"),
    ]
)
def an_option_is_refused_for_a_matrix(case):
    assert_refused(command_line(f"{matrix_arguments([[-1]])} {case[0]}"), case[1])


@tap.test_each([0, 2])
def what_cannot_fit_is_refused_at_once(ranks):
    large = line(*range(500_000))
    arguments = f"{space_arguments(large, large)} --metric gw"
    assert_refused(command_line(arguments, ranks), "500000 points", "GB of memory")


@tap.test
def a_large_mean_changes_no_gaussian_map():
    random = np.random.default_rng(1)
    offset = np.array([1.7e12, 0])
    clouds = [random.normal(size=(50, 2)) * [1e3, spread] + offset for spread in (0.01, 0.02)]
    far, near = (
        solve(*(Space(50, coords=x - shift) for x in clouds), "--metric gaussian")
        for shift in (0, offset)
    )
    assert_allclose(far.value, near.value, rtol=1e-10)
    assert_allclose(far.map.matrix, near.map.matrix, rtol=1e-6)


tap.run()
