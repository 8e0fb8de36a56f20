"""`verify` passes what `solve` wrote, at any size, and nothing else."""

from pathlib import Path

import h5py
import numpy as np

import samples
import tap
from driver import FAILED, NOT_CONVERGED, OUTPUT, assert_refused, command_line, otis
from experiments.reference.spaces import Space
from solving import solve, solve_matrix, verify

# Beyond GLPK, so that the certificate stands alone.
ROWS, COLS = 520, 500


def solve_large(kind, options="", **run):
    random = np.random.default_rng(1)
    if kind in ("matrix", "huge entries", "mostly huge entries"):
        cost = random.random((ROWS, COLS))
        share = 0.9 if kind.startswith("mostly") else 0.1
        cost[random.random(cost.shape) < share] = np.inf if kind == "matrix" else 1e18
        return solve_matrix(cost, options=options, **run)
    dim = 1 if kind == "line" else 3
    spaces = [Space(size, coords=random.normal(size=(size, dim))) for size in (ROWS, COLS)]
    return solve(*spaces, f"--metric w {options}", **run)


def change(name, index, new_from_old):
    with h5py.File(OUTPUT, "r+") as file:
        file[name][index] = new_from_old(file[name][index])


def shift_potentials():
    change("u", ..., lambda u: u + 1e15)
    change("v", ..., lambda v: v - 1e15)


def drop_potentials():
    with h5py.File(OUTPUT, "r+") as file:
        del file["u"], file["v"]


def trade_potentials():
    """The dual value stays as it is."""
    change("u", slice(2), lambda u: u + np.array([1e-6, -1e-6]))


TAMPERINGS = {
    "the value": (lambda: change("value", (), lambda value: value * 1.001), "checksum"),
    "a mass": (lambda: change("plan/mass", 3, lambda mass: mass * 1.001), "sums to"),
    "an index": (lambda: change("plan/col", 3, lambda _: 10**12), "an entry at"),
    "a raised potential": (lambda: change("v", 7, lambda v: v + 1e-7), "above their cost"),
    "a lowered potential": (lambda: change("u", 7, lambda u: u - 1e-4), "dual value"),
    "traded potentials": (trade_potentials, "above their cost"),
    "a potential that is no number": (lambda: change("u", 7, lambda _: np.nan), "u[7]"),
    "potentials that prove nothing": (shift_potentials, "only to within"),
    "no potentials": (drop_potentials, "/u"),
    "the status": (lambda: change("status", (), lambda _: 1), "/status"),
}


@tap.test_each(["matrix", "huge entries", "mostly huge entries", "cloud", "line"])
def the_certificate_passes_only_what_was_written(kind):
    solve_large(kind)
    said = verify().stdout
    assert "dual certificate" in said
    assert "too large for GLPK" in said
    original = OUTPUT.read_bytes()
    for name, (tamper, word) in TAMPERINGS.items():
        OUTPUT.write_bytes(original)
        tamper()
        message = verify(status=FAILED).stderr
        assert word in message, f"{name}: {message}"


@tap.test_each(["matrix", "cloud"])
def a_plan_that_only_claims_to_be_optimal_fails(kind):
    solve_large(kind, "--max-iter 1", status=NOT_CONVERGED)
    verify()
    change("status", (), lambda _: 0)
    verify(status=FAILED)


@tap.test
def a_partial_certificate_needs_its_signs_and_multiplier():
    solve_large("cloud", "--mass 0.6")
    assert "dual certificate" in verify().stdout
    original = OUTPUT.read_bytes()
    change("multiplier", (), lambda multiplier: multiplier * 1.001)
    verify(status=FAILED)
    OUTPUT.write_bytes(original)
    change("u", ..., lambda u: u + 1)
    change("v", ..., lambda v: v - 1)
    assert "does not allow" in verify(status=FAILED).stderr


@tap.test_each(["matrix", "cloud", "line"])
def ranks_reach_the_same_verdict(kind):
    np.save("weights.npy", np.arange(ROWS))
    solve_large(kind, "--weights-a weights.npy")
    assert verify(ranks=2).stdout == verify().stdout
    change("u", ROWS - 1, lambda u: u + 1e-7)
    assert verify(ranks=2, status=FAILED).stderr == verify(status=FAILED).stderr


@tap.test_each([(20, "Frank-Wolfe gap"), (510, "no gap was checked")])
def a_gw_plan_must_have_its_value(case):
    size, words = case
    solve(*samples.clouds([size, size]), "--metric gw")
    assert words in verify().stdout
    change("plan/col", slice(2), lambda col: col[::-1])
    assert "objective" in verify(status=FAILED).stderr


@tap.test
def a_gw_plan_that_only_claims_to_be_stationary_fails():
    solve(*samples.clouds([40, 33]), "--metric gw --max-iter 1", status=NOT_CONVERGED)
    change("status", (), lambda _: 0)
    assert "gap" in verify(status=FAILED).stderr


@tap.test_each([("cost", "data"), ("cost", "cost-matrix"), ("a", "weights-a"), ("b", "weights-b")])
def an_input_may_move_but_not_change(case):
    name, option = case
    solve_matrix([[1, 2], [3, 5]], [1, 2], [2, 3])
    Path(f"{name}.npy").rename("moved.npy")
    assert_refused(command_line(f"verify {OUTPUT}"), f"{name}.npy", "moved")
    otis(f"verify {OUTPUT} --{option} moved.npy")
    np.save(f"{name}.npy", np.load("moved.npy") + 1)
    assert_refused(command_line(f"verify {OUTPUT}"), f"{name}.npy", "differs")


tap.run()
