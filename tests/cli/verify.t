"""`verify` passes what `pairwise` wrote, and nothing else."""

import contextlib
import shutil
from pathlib import Path

import h5py

import samples
import tap
from driver import (
    FAILED,
    NOT_CONVERGED,
    OUTPUT,
    STOPPED,
    assert_refused,
    command_line,
    otis,
    pairwise,
)
from objective import ALPHAS

SIZES = (1, 4, 7, 9, 12, 15)
GRAPHS = samples.with_random(samples.molecules(SIZES), features=samples.gaussian)
OTHER = samples.with_random(samples.molecules([5, 10], seed=7), features=samples.gaussian)


def change(path, dataset, index, new_from_old):
    with h5py.File(path, "r+") as file:
        file[dataset][index] = new_from_old(file[dataset][index])


@tap.test_each(
    [
        *ALPHAS,
        "w --plans --cost cosine",
        "gw --plans --structure adjacency",
        "fgw --plans --alpha 0,.4,1",
        "fgw --use labels --wl 2",
        "fgw --starts 5 --seed 3",
        "fgw --tol 0.01",
        "fgw --root",
    ]
)
def a_result_passes(options):
    pairwise(GRAPHS, f"--metric {options}")
    otis(f"verify {OUTPUT} --all")


@tap.test
def weights_with_zeros_and_asymmetric_structure_pass():
    spaces = samples.with_random(
        GRAPHS, weights=samples.uneven_weights, structure=samples.asymmetric
    )
    pairwise(spaces, "--metric fgw --alpha 0,.5,1")
    otis(f"verify {OUTPUT} --all")


@tap.test_each(ALPHAS)
def a_result_that_admits_to_not_converging_passes(metric):
    pairwise(GRAPHS, f"--metric {metric} --max-iter 1", status=NOT_CONVERGED)
    otis(f"verify {OUTPUT} --all")


@tap.test_each([("", 100), ("--sample 7", 7), ("--sample 5000", 190), ("--all", 190)])
def the_number_of_pairs_checked(case):
    options, count = case
    pairwise(samples.clouds([4] * 20), "--metric w")
    assert str(count) in otis(f"verify {OUTPUT} {options}").stdout.split()


@tap.test
def ranks_share_the_work():
    pairwise(GRAPHS, "--metric fgw --plans", OTHER)
    otis(f"verify {OUTPUT} --all", ranks=3)


@tap.test
def inputs_are_found_from_another_folder():
    pairwise(GRAPHS, "--metric fgw")
    otis("pairwise first.h5@1:4 first.h5@5 --metric fgw -o part.h5")
    Path("elsewhere").mkdir()
    with contextlib.chdir("elsewhere"):
        otis("verify ../part.h5")


@tap.test
def inputs_that_moved_are_named_by_options():
    pairwise(GRAPHS, "--metric fgw", OTHER)
    Path("first.h5").rename("a.h5")
    Path("second.h5").rename("b.h5")
    assert_refused(command_line(f"verify {OUTPUT}"), "first.h5")
    assert_refused(command_line(f"verify {OUTPUT} --data a.h5"), "second.h5")
    otis(f"verify {OUTPUT} --data a.h5 --other b.h5")


@tap.test_each([0, 2])
def a_changed_value_fails_even_outside_the_sample(ranks):
    pairwise(GRAPHS, "--metric fgw")
    change(OUTPUT, "values", (4, 2), lambda value: value * (1 + 1e-15))
    assert "checksum" in otis(f"verify {OUTPUT} --sample 1", FAILED, ranks=ranks).stderr


PLAN_CHANGES = {
    "a mass": ("plans/mass", -1, lambda mass: mass / 2),
    "a mass made NaN": ("plans/mass", -1, lambda _: float("nan")),
    "a column out of range": ("plans/col", -1, lambda _: 10**6),
    "another feasible plan": ("plans/col", slice(None), lambda col: (col + 1) % 10),
}


@tap.test_each([(metric, name) for metric in ("w", "fgw") for name in PLAN_CHANGES])
def a_changed_plan_fails(case):
    metric, name = case
    pairwise(GRAPHS, f"--metric {metric} --plans", OTHER[1:])
    change(OUTPUT, *PLAN_CHANGES[name])
    otis(f"verify {OUTPUT} --all", FAILED)


@tap.test_each([[9, 1], [0, -1], None])
def a_plan_of_the_wrong_pair_is_refused(pair):
    pairwise([GRAPHS[0]] * 2, "--metric fgw --plans", OTHER[:1])
    change(OUTPUT, "plans/pairs", slice(None), lambda pairs: [pairs[0], pair or pairs[0]])
    assert_refused(command_line(f"verify {OUTPUT} --all"), "/plans/pairs")


@tap.test_each(ALPHAS)
def a_false_claim_of_convergence_fails(metric):
    pairwise(samples.clouds([20, 25, 30]), f"--metric {metric} --max-iter 1", status=NOT_CONVERGED)
    change(OUTPUT, "status", ..., lambda _: 0)
    otis(f"verify {OUTPUT} --all", FAILED)


@tap.test_each(["first.h5", "second.h5"])
def a_changed_input_is_refused(path):
    pairwise(GRAPHS, "--metric fgw", OTHER)
    change(path, "features", (3, 0), lambda feature: feature + 1e-9)
    assert_refused(command_line(f"verify {OUTPUT}"), path)


@tap.test
def what_is_not_a_result_is_refused():
    pairwise(GRAPHS, "--metric w")
    assert_refused(command_line("verify first.h5"), "first.h5")
    OUTPUT.write_bytes(OUTPUT.read_bytes()[:1000])
    assert_refused(command_line(f"verify {OUTPUT}"), OUTPUT.name)


def stop_with_work(job):
    """Returns the checkpoint. The limit doubles, to suit a machine of any speed."""
    seconds = 0.001
    while not any(path.stat().st_size for path in Path().glob("*.ckpt/*.journal")):
        otis(f"{job} --threads 1 --time-limit {seconds}", STOPPED)
        seconds *= 2
    (folder,) = Path().glob("*.ckpt")
    return folder


@tap.test_each(["passes", "fails", "has changed", "has no room for a checkpoint"])
def a_stopped_check_ends_as_an_unbroken_one_if_the_result(case):
    pairwise(samples.molecules(range(10, 35)), "--metric gw --plans")
    job, status = f"verify {OUTPUT} --all", 0
    if case == "fails":
        change(OUTPUT, "plans/mass", 0, lambda mass: mass / 2)
    folder = stop_with_work(job)
    if case == "has changed":
        change(OUTPUT, "plans/mass", 0, lambda mass: mass / 2)
    if case == "has no room for a checkpoint":
        shutil.rmtree(folder)
        folder.touch()
    elif case != "passes":
        status = FAILED
    resumed, unbroken = otis(job, status, ranks=2), otis(job, status)
    assert resumed.stdout.startswith(unbroken.stdout)
    assert resumed.stderr == unbroken.stderr
    assert ("resumed" in resumed.stdout) == (case == "passes")
    assert folder.is_dir() == (case == "has changed")


@tap.test
def a_unit_of_several_pairs_counts_each():
    pairwise(samples.clouds([1] * 200), "--metric w --plans")
    change(OUTPUT, "plans/mass", slice(17000, 17003), lambda mass: mass / 2)
    assert "3 of 19900 pairs fail" in otis(f"verify {OUTPUT} --all", FAILED).stderr


tap.run()
