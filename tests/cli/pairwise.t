"""The operands and options of `pairwise`, and the layout of its result."""

import os
import pty
import select
from pathlib import Path

import h5py
import numpy as np

import samples
import tap
from driver import (
    HANG_SECONDS,
    NOT_CONVERGED,
    OUTPUT,
    assert_identical,
    assert_refused,
    command_line,
    otis,
    pairwise,
    read,
    started,
)
from experiments.reference.spaces import collection_arrays, write_collection
from objective import ALPHAS, assert_values_of_plans

GRAPHS = samples.molecules()
COUNT = len(GRAPHS)


@tap.test
def layout_of_a_result():
    samples.write_tu("TOY", GRAPHS)
    otis(f"pairwise TOY --metric fgw --alpha 0.25 --threads 3 -o {OUTPUT}")
    result = read()
    assert result.values.shape == result.status.shape == (COUNT, COUNT)
    assert (result.values.dtype, result.status.dtype) == (np.float64, np.uint8)
    assert len(set(result.names)) == COUNT
    np.testing.assert_array_equal(result.classes, np.arange(COUNT) % 2)
    assert not hasattr(result, "plans")
    expected = {"format": "otis-pairwise", "version": 1, "metric": "fgw", "alpha": 0.25}
    expected |= {"tol": 1e-6, "unreachable": 2, "ranks": 1, "threads": 3}
    assert {name: result.attrs[name] for name in expected} == expected
    assert {"command", "instruction_set", "seconds", "seed", "starts"} <= set(result.attrs)


@tap.test
def a_tu_folder_gives_the_same_as_a_collection():
    samples.write_tu("TOY", GRAPHS)
    otis("pairwise TOY --metric fgw --plans -o tu.h5")
    assert_identical(read("tu.h5"), pairwise(GRAPHS, "--metric fgw --plans"))


@tap.test
def any_numeric_type_is_read():
    with h5py.File("narrow.h5", "w") as file:
        file.update({key: data.astype(">i2") for key, data in collection_arrays(GRAPHS).items()})
    otis("pairwise narrow.h5 --metric fgw -o narrow-out.h5")
    assert_identical(read("narrow-out.h5"), pairwise(GRAPHS, "--metric fgw"))


@tap.test
def slices_pick_spaces():
    whole = pairwise(GRAPHS, "--metric fgw").values
    otis("pairwise first.h5@7 first.h5@2:9 --metric fgw -o part.h5")
    np.testing.assert_array_equal(read("part.h5").values, whole[7:8, 2:9])


@tap.test
def a_single_space():
    result = pairwise(GRAPHS[-1:], "--metric fgw --plans")
    assert result.values.tolist() == [[0]]
    assert len(result.plans.pairs) == 0


@tap.test_each(ALPHAS)
def a_second_collection(metric):
    other = samples.molecules([6, 12, 20], seed=7)
    result = pairwise(GRAPHS, f"--metric {metric} --plans", other)
    assert result.values.shape == result.status.shape == (COUNT, len(other))
    assert_values_of_plans(result, GRAPHS, ALPHAS[metric], other)


@tap.test_each(["one collection", "two collections"])
def an_alpha_list_equals_separate_runs(case):
    other = None if case == "one collection" else samples.molecules([6, 12, 20], seed=7)
    result = pairwise(GRAPHS, "--metric fgw --alpha 1,0,.3 --plans", other)
    assert result.values.shape == result.status.shape == (3, COUNT, len(other or GRAPHS))
    np.testing.assert_array_equal(result.alpha, [1, 0, 0.3])
    assert_values_of_plans(result, GRAPHS, result.alpha, other)
    for alpha, layer in zip(result.alpha, result.values, strict=True):
        alone = pairwise(GRAPHS, f"--metric fgw --alpha {alpha}", other)
        np.testing.assert_array_equal(layer, alone.values)


@tap.test
def fgw_at_alpha_0_is_w():
    fused = pairwise(GRAPHS, "--metric fgw --alpha 0").values
    np.testing.assert_allclose(fused, pairwise(GRAPHS, "--metric w").values, rtol=1e-12)


@tap.test
def keeping_the_plans_changes_no_value():
    assert_identical(pairwise(GRAPHS, "--metric fgw"), pairwise(GRAPHS, "--metric fgw --plans"))


@tap.test_each(["gw", "fgw"])
def more_starts_are_never_worse(metric):
    graphs = samples.molecules(range(8, 24))
    one, four, many = (
        pairwise(graphs, f"--metric {metric} --starts {starts} --plans") for starts in (1, 4, 16)
    )
    assert (four.values <= one.values).all()
    assert (many.values <= four.values).all()
    assert many.values.mean() < four.values.mean() < one.values.mean()
    assert_values_of_plans(many, graphs, ALPHAS[metric])


@tap.test
def the_seed_decides_the_random_starts():
    first, again, other = (
        pairwise(GRAPHS, f"--metric gw --starts 8 --seed {seed}") for seed in (5, 5, 6)
    )
    assert_identical(first, again)
    assert (first.values != other.values).any()


@tap.test_each(ALPHAS)
def an_iteration_limit_gives_feasible_plans_and_exit_3(metric):
    spaces = samples.molecules([1, 30, 45, 60])
    capped = pairwise(spaces, f"--metric {metric} --max-iter 1 --plans", status=NOT_CONVERGED)
    assert capped.status[1:, 1:].any()
    assert not capped.status[0].any(), "a single point has only one plan"
    np.testing.assert_array_equal(capped.status, capped.status.T)
    assert_values_of_plans(capped, spaces, ALPHAS[metric])


@tap.test
def an_output_is_replaced_only_with_overwrite():
    write_collection("in.h5", GRAPHS)
    OUTPUT.write_text("precious")
    assert_refused(command_line(f"pairwise in.h5 --metric w -o {OUTPUT}"), "--overwrite")
    assert_refused(command_line(f"pairwise absent.h5 --metric w -o {OUTPUT} --overwrite"))
    assert OUTPUT.read_text() == "precious"
    otis(f"pairwise in.h5 --metric w -o {OUTPUT} --overwrite")
    assert read().values.shape == (COUNT, COUNT)
    assert {path.name for path in Path().iterdir()} == {"in.h5", OUTPUT.name}


@tap.test
def a_summary_is_printed_unless_quiet():
    write_collection("in.h5", GRAPHS)
    assert otis("pairwise in.h5 --metric w -o loud.h5").stdout
    quiet = otis("pairwise in.h5 --metric w -o quiet.h5 --quiet")
    assert quiet.stdout + quiet.stderr == ""


@tap.test
def a_terminal_is_shown_the_time_left():
    write_collection("in.h5", samples.clouds([40] * 100))
    screen, terminal = pty.openpty()
    command = command_line(f"pairwise in.h5 --metric gw --starts 500 --threads 1 -o {OUTPUT}")
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as stream, started(command, stderr=terminal):
        os.close(terminal)
        while b"left" not in shown:
            assert select.select([stream], [], [], HANG_SECONDS)[0], shown
            shown += stream.read(4096)


tap.run()
