"""One regularised problem, spread by rows over ranks, has the answer that one process finds."""

import os
import signal
import time
from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import tap
from driver import (
    FAILED,
    HANG_SECONDS,
    MPIRUN,
    OTIS,
    OUTPUT,
    STOPPED,
    assert_refused,
    command_line,
    finish,
    otis,
    read,
    started,
)
from experiments.reference.spaces import Space
from solving import matrix_arguments, space_arguments, verify


def cloud(size, seed, weightless=0.0):
    random = np.random.default_rng(seed)
    weights = random.uniform(0.5, 1.5, size) * (random.random(size) >= weightless) / size
    return Space(size, weights, coords=random.random((size, 2)))


def random_cost(rows=23, cols=17):
    return np.random.default_rng(0).random((rows, cols))


def assert_agree(first, second):
    assert vars(first).keys() == vars(second).keys()
    assert_array_equal(first.attrs["input_checksums"], second.attrs["input_checksums"])
    assert_allclose(second.value, first.value, rtol=1e-9)
    assert_allclose(second.regularised_value, first.regularised_value, rtol=1e-9)
    if isinstance(getattr(first, "plan", None), np.ndarray):
        assert abs(second.plan - first.plan).sum() < 1e-7
    if hasattr(first, "u"):
        levels = [result.u[:200, None] + result.v[:200] for result in (first, second)]
        assert_allclose(*levels, atol=1e-6)
    if hasattr(first, "mapped"):
        for name in vars(first.mapped).keys() - {"attrs"}:
            assert_allclose(getattr(second.mapped, name), getattr(first.mapped, name), atol=1e-6)


def compare(arguments, counts=(2, 3)):
    """Runs with no launcher and then on ranks, and returns the first and the last result."""
    otis(arguments)
    alone = read()
    for ranks in counts:
        otis(arguments, ranks=ranks)
        assert read().attrs["ranks"] == ranks
        assert_agree(alone, read())
    return alone, read()


VARIANTS = ["", "--mass 0.5", "--rho 0.3", "--semi-relaxed"]


@tap.test_each([*(f"w {variant}" for variant in VARIANTS), "sinkhorn-divergence"])
def clouds_with_weightless_points(metric):
    arguments = space_arguments(cloud(101, 0, 0.2), cloud(77, 1, 0.2))
    compare(f"{arguments} --metric {metric} --eps 0.01 --map")


@tap.test_each(VARIANTS)
def a_matrix_with_forbidden_pairs(variant):
    cost = np.where(random_cost() > 0.8, np.inf, random_cost())
    weights = (np.arange(23) % 4) / 20
    compare(f"{matrix_arguments(cost, weights)} --eps 0.02 {variant}")


@tap.test
def one_rank_is_as_no_launcher():
    alone, launched = compare(f"{matrix_arguments(random_cost())} --eps 0.02", [1])
    assert alone.plan.tobytes() == launched.plan.tobytes()


@tap.test_each(["1e-3", "1e-5"])
def a_small_eps(eps):
    """After hundreds of passes, the paths have parted, and only the tolerance binds them."""
    compare(f"{space_arguments(cloud(400, 0), cloud(300, 1))} --metric w --eps {eps}")


@tap.test_each([[1], [1, 2], [0, 0, 0, 0, 1, 2]])
def ranks_with_no_rows(weights):
    size = len(weights)
    first = Space(size, np.array(weights, dtype=float), coords=random_cost(size, 2))
    second = Space(5, coords=random_cost(5, 2), labels=np.arange(5).reshape(-1, 1))
    compare(f"{space_arguments(first, second)} --metric w --use coords --eps 0.1 --map", [3])
    compare(f"{matrix_arguments(random_cost(size), weights)} --eps 0.1", [3])


def save_hdf5(matrix, matlab=False):
    with h5py.File("c.h5", "w", userblock_size=512) as file:
        file.create_dataset("c", data=matrix.T if matlab else matrix, compression="gzip")
    with Path("c.h5").open("r+b") as file:
        file.write(b"MATLAB 7.3" if matlab else b"")


FORMATS = {
    "text": ("c.csv", lambda cost: np.savetxt("c.csv", cost, delimiter=",")),
    "single precision": ("c.npy", lambda cost: np.save("c.npy", cost.astype(">f4"))),
    "column-major": ("c.npy", lambda cost: np.save("c.npy", np.asfortranarray(cost))),
    "a slice": ("c.npy@1", lambda cost: np.save("c.npy", [1 - cost, cost, cost**2])),
    "HDF5": ("c.h5:c@1", lambda cost: save_hdf5(np.array([1 - cost, cost]))),
    "MATLAB": ("c.h5", lambda cost: save_hdf5(cost, matlab=True)),
}


@tap.test_each(FORMATS)
def a_matrix_in_any_format(name):
    operand, save = FORMATS[name]
    save(random_cost())
    compare(f"solve --cost-matrix {operand} --eps 0.05 -o {OUTPUT} --overwrite", [3])


@tap.test
def a_matrix_of_many_pieces_passes_verify():
    compare(f"{matrix_arguments(random_cost(700, 600))} --eps 0.05", [2])
    verify()


@tap.test
def images_cut_within_a_line_of_pixels():
    random = np.random.default_rng(0)
    for name in "ab":
        np.save(f"{name}.npy", random.random((41, 37)) * (random.random((41, 37)) > 0.1))
    compare(f"solve a.npy b.npy --as image --metric w --eps 20 -o {OUTPUT} --overwrite")


@tap.test_each([(np.nan, "[20, 3] is NaN"), (-np.inf, "[20, 3] is -inf")])
def a_bad_entry_of_the_last_rank_is_named(case):
    cost = random_cost()
    cost[20, 3] = case[0]
    assert_refused(command_line(f"{matrix_arguments(cost)} --eps 1", 3), "cost.npy", case[1])


@tap.test
def a_stack_needs_a_slice():
    arguments = matrix_arguments([random_cost()] * 2)
    assert_refused(command_line(f"{arguments} --eps 1", 2), "stack of 2")


@tap.test_each(["", "--mass 0.99", "--semi-relaxed"])
def a_row_with_no_way_out_is_refused(variant):
    cost = random_cost()
    cost[20] = np.inf
    arguments = matrix_arguments(cost)
    assert_refused(command_line(f"{arguments} --eps 1 {variant}", 3), "no feasible plan")


def mostly_weightless(weighty):
    """Over 1e8 pairs, of which few count."""
    return space_arguments(*(cloud(10001, seed, 1 - weighty / 10001) for seed in (0, 1)))


@tap.test
def a_sparse_plan():
    alone, spread = compare(f"{mostly_weightless(300)} --metric w --eps 1e-3 --map", [3])
    assert (np.diff(spread.plan.row * 10001 + spread.plan.col) > 0).all()
    assert_array_equal(spread.plan.attrs["shape"], [10001, 10001])
    for result in (alone, spread):
        result.plan.row, result.plan.col = result.plan.row % 997, result.plan.col % 991
    sums = [np.bincount(r.plan.row * 991 + r.plan.col, r.plan.mass, 10**6) for r in (alone, spread)]
    assert abs(sums[0] - sums[1]).sum() < 1e-7


@tap.test
def a_plan_that_is_left_out():
    _, spread = compare(f"{mostly_weightless(3400)} --metric w --eps 0.5", [3])
    assert not hasattr(spread, "plan")
    assert spread.mapped.coords.shape == (10001, 2)


def blob(size, seed):
    """Lopsided, so that one alignment is clearly the best."""
    random = np.random.default_rng(seed)
    coords = random.exponential([0.2, 0.1], (size, 2))
    weights = random.uniform(0.5, 1.5, size) * (random.random(size) > 0.05) / size
    return Space(size, weights, coords=coords, features=coords[:, :1])


def compare_gromov(arguments, counts=(2, 3)):
    """One rank is the reference. With no launcher, the points are put in another order."""
    otis(arguments)
    alone = read()
    otis(arguments, ranks=1)
    first = read()
    assert_array_equal(first.attrs["input_checksums"], alone.attrs["input_checksums"])
    assert_allclose(first.regularised_value, alone.regularised_value, rtol=1e-6)
    assert abs(first.plan - alone.plan).sum() < 1e-3
    for ranks in counts:
        run = finish(["env", "PETSC_OPTIONS=-log_view", *command_line(arguments, ranks)])
        assert "GW product" in run.stdout and "MatMatTrnMultNum" in run.stdout
        assert_agree(first, read())


@tap.test_each(
    [
        *(f"gw {variant}" for variant in VARIANTS),
        "fgw --map --starts 2",
        "gw --structure inner",
        "gw --structure geodesic",
    ]
)
def gromov_between_clouds(metric):
    compare_gromov(f"{space_arguments(blob(290, 0), blob(301, 1))} --metric {metric} --eps 0.01")


def lopsided_matrix(size, seed):
    coords = blob(size, seed).coords
    return np.linalg.norm(coords[:, None] - 0.8 * coords, axis=2)


def bare_structures(first, second):
    np.save("c.npy", first)
    np.savetxt("d.csv", second)
    return f"solve c.npy d.csv --as structure --metric gw --eps 0.01 -o {OUTPUT} --overwrite"


@tap.test
def gromov_between_asymmetric_matrices():
    matrices = lopsided_matrix(270, 0), lopsided_matrix(40, 1)
    np.save("a.npy", np.arange(270) % 50)
    compare_gromov(f"{bare_structures(*matrices)} --weights-a a.npy", [3])
    verify()
    spaces = (Space(len(matrix), structure=matrix) for matrix in matrices)
    compare_gromov(f"{space_arguments(*spaces)} --metric gw --eps 0.01 --loss kl", [2])


@tap.test_each([(2, 300), (300, 2)])
def gromov_on_ranks_with_no_rows(sizes):
    compare_gromov(bare_structures(*(lopsided_matrix(size, 0) for size in sizes)), [3])


@tap.test
def small_gromov_is_as_with_no_launcher():
    alone, launched = compare(bare_structures(lopsided_matrix(20, 0), lopsided_matrix(30, 1)), [2])
    assert alone.plan.tobytes() == launched.plan.tobytes()


@tap.test_each([(np.inf, ""), (-1, "--loss kl")])
def a_bad_entry_of_a_structure_is_named(case):
    matrix = lopsided_matrix(270, 0)
    matrix[260, 3] = case[0]
    arguments = bare_structures(matrix, lopsided_matrix(5, 1))
    assert_refused(command_line(f"{arguments} {case[1]}", 3), "c.npy", "[260, 3]")


def with_last_rank(prefix, arguments):
    """Two ranks, of which the second starts after these commands of the shell."""
    last = ["sh", "-c", f'{prefix}; exec "$0" "$@"', OTIS, *arguments.split()]
    return [*MPIRUN, "-n", "1", OTIS, *arguments.split(), ":", "-n", "1", *last]


@tap.test
def a_rank_that_cannot_see_the_input():
    Path("elsewhere").mkdir()
    arguments = f"{matrix_arguments(random_cost())} --eps 1"
    assert_refused(with_last_rank("cd elsewhere", arguments), "cost.npy", "No such file")
    np.save("elsewhere/cost.npy", random_cost(5))
    assert_refused(with_last_rank("cd elsewhere", arguments), "5 x 17 for rank 1")


@tap.test_each(["ulimit -f 20000", "cd elsewhere"])
def a_rank_that_cannot_write_leaves_the_old_output(prefix):
    Path("elsewhere").mkdir()
    arguments = f"{space_arguments(cloud(1500, 0), cloud(1500, 1))} --metric w --eps 1"
    OUTPUT.write_text("old")
    before = set(Path().rglob("*"))
    run = finish(with_last_rank(prefix, arguments), FAILED)
    assert run.stderr.count("otis: out.h5: cannot write") == 1, run.stderr
    assert OUTPUT.read_text() == "old"
    assert set(Path().rglob("*")) == before


def long_problem():
    return f"{space_arguments(cloud(60000, 0), cloud(60000, 1))} --metric w --eps 0.01"


@tap.test_each([0, 2])
def a_time_limit_stops_a_streamed_problem(ranks):
    run = otis(f"{long_problem()} --time-limit 0.5", STOPPED, ranks=ranks)
    assert run.stderr.count("stopped at --time-limit") == 1, run.stderr
    assert not OUTPUT.exists()


@tap.test
def a_time_limit_stops_gromov():
    arguments = space_arguments(cloud(3000, 0), cloud(3000, 1))
    otis(f"{arguments} --metric gw --eps 1e-4 --starts 100 --time-limit 1", STOPPED, ranks=2)
    assert not OUTPUT.exists()


@tap.test
def a_signal_to_one_rank_stops_all():
    with started(with_last_rank("echo $$ >pid", long_problem())) as process:
        deadline = time.monotonic() + HANG_SECONDS
        while not Path(f"{OUTPUT}.ckpt").exists():
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        os.kill(int(Path("pid").read_text()), signal.SIGUSR1)
        _, stderr = process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == STOPPED, stderr
    assert not OUTPUT.exists()


@tap.test_each([0, 2])
def petsc_logs_our_stages(ranks):
    command = command_line(f"{matrix_arguments(random_cost())} --eps 0.1", ranks)
    run = finish(["env", "PETSC_OPTIONS=-log_view", *command])
    for number, stage in enumerate(["Read", "Solve", "Write"], 1):
        assert f"Event Stage {number}: {stage}" in run.stdout


tap.run()
