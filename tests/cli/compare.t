"""`compare`: differences beyond a tolerance, and where the worst one is."""

from pathlib import Path

import h5py
import numpy as np

import samples
import tap
from driver import FAILED, assert_refused, command_line, finish, otis
from experiments.reference.spaces import write_collection

NAN, INF = np.nan, np.inf


def write(path, **datasets):
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file[name] = values


def compare(first, second, options="", status=0):
    write("a.h5", values=first)
    write("b.h5", values=second)
    otis(f"compare b.h5 a.h5 {options}", status)
    return otis(f"compare a.h5 b.h5 {options}", status)


@tap.test_each(["pairwise in.h5 --plans", "solve in.h5@0 in.h5@1 --map"])
def results_agree_whatever_the_ranks_and_differ_with_the_settings(job):
    write_collection("in.h5", samples.molecules([7, 9, 11]))
    otis(f"{job} --metric fgw -o a.h5")
    otis(f"{job} --metric fgw -o b.h5", ranks=2)
    otis(f"{job} --metric fgw --alpha 0.4 -o c.h5")
    assert len(otis("compare a.h5 b.h5 --tol 0", ranks=2).stdout.splitlines()) == 1
    run = otis("compare a.h5 c.h5", FAILED)
    assert "note: attribute alpha is 0.5 against 0.4" in run.stdout
    assert "\n/value" in run.stdout


@tap.test
def collections_are_compared():
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        otis(f"generate clouds --count 4 --seed {seed} -o {name}.h5")
    otis("compare a.h5 b.h5")
    assert "/coords" in otis("compare a.h5 c.h5", FAILED).stdout


@tap.test_each(
    [
        (1.0, 1 + 5e-10, ""),
        (1e-30, 1.05e-30, "--tol 0.1"),
        (0.0, 1e-17, "--atol 1e-16"),
        (0.0, -0.0, "--tol 0"),
        ([NAN, INF, -INF], [NAN, INF, -INF], "--tol 0"),
        (np.uint8([1, 2]), np.float32([1, 2]), "--tol 0"),
        (["a", "b"], np.array([b"a", b"b"]), ""),
        (np.zeros(0), np.zeros(0), ""),
    ]
)
def agree(case):
    assert "agree" in compare(*case).stdout


@tap.test_each(
    [
        (1.0, 1 + 2e-9, "", "is 1 against 1.000000002"),
        (1e-30, 2e-30, "", "e-30"),
        (1.0, np.nextafter(1, 2), "--tol 0", "1.0000000000000002"),
        ([5.0, NAN], [1.0, 1.0], "", "[1] is nan against 1; 2 of 2"),
        (INF, 1e308, "--tol 1 --atol 1e300", "inf against"),
        (INF, -INF, "--tol 1", "inf against -inf"),
        (NAN, INF, "--tol 1", "nan against inf"),
        (2**62, 2**62 + 1, "--tol 0.1", str(2**62 + 1)),
        (["a", "b"], ["a", "c"], "", "[1] is 'b' against 'c'"),
        (np.zeros((2, 3)), np.zeros((3, 2)), "", "2 x 3 against 3 x 2"),
        (["1"], [1], "", "text"),
    ]
)
def differ(case):
    assert case[3] in compare(*case[:3], status=FAILED).stderr


@tap.test_each([(0, 0, 0), (0, 436, 544), (0, 436, 545), (2, 299, 499), (2, 499, 599)])
def the_worst_entry_is_found_in_any_block(place):
    first = np.random.default_rng(0).random((3, 500, 600))
    second = first.copy()
    second[1, 7, 7:9] += 0.5
    second[place] += 2
    message = compare(first, second, status=FAILED).stderr
    assert f"/values{list(place)} is" in message
    assert "3 of 900000" in message


@tap.test
def memory_does_not_grow_with_the_result():
    def peak_kilobytes(rows):
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("values", (rows, 4096), "f8", chunks=(64, 4096))[0] = 1
        quarantine = "ASAN_OPTIONS=quarantine_size_mb=1"
        timed = ["env", quarantine, "time", "-f", "%M", *command_line("compare a.h5 a.h5")]
        return int(finish(timed).stderr)

    assert peak_kilobytes(16384) < peak_kilobytes(256) + 50_000


@tap.test
def datasets_can_be_picked():
    write("a.h5", value=1.0, values=[1.0], **{"plan/mass": [1.0]})
    write("b.h5", value=1.0, values=[2.0])
    assert "/plan/mass is missing from b.h5" in otis("compare b.h5 a.h5", FAILED).stderr
    otis("compare a.h5 b.h5 --only value")
    otis("compare a.h5 b.h5 --only values --only value", FAILED)
    otis("compare a.h5 b.h5 --ignore plan --ignore values")
    otis("compare a.h5 b.h5 --ignore /plan,values")
    otis("compare a.h5 b.h5 --ignore plan,value", FAILED)
    assert_refused(command_line("compare a.h5 b.h5 --only value,valus"), "'valus'")
    assert_refused(command_line("compare a.h5 b.h5 --ignore value,values,plan"), "no dataset")


@tap.test
def the_shape_of_a_sparse_plan_counts():
    for name, shape in (("a", (2, 2)), ("b", (2, 3))):
        with h5py.File(f"{name}.h5", "w") as file:
            file["plan/mass"] = [1.0]
            file["plan"].attrs["shape"] = shape
    assert "plan/shape[1] is 2 against 3" in otis("compare a.h5 b.h5", FAILED).stderr


@tap.test
def what_cannot_be_read_is_no_difference():
    write("a.h5", values=np.ones(1000))
    Path("text.h5").write_text("not HDF5")
    Path("cut.h5").write_bytes(Path("a.h5").read_bytes()[:-100])
    for name in ("missing.h5", "text.h5", "cut.h5"):
        assert_refused(command_line(f"compare a.h5 {name}"), name)


tap.run()
