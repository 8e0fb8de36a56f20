"""Runs `solve`, and checks what it wrote with NumPy alone."""

import itertools

import numpy as np

from driver import OUTPUT, otis, read
from experiments.reference.spaces import Space, write_collection


def line(*places, weights=None):
    return Space(len(places), weights, coords=np.array(places, dtype=float).reshape(-1, 1))


def matrix_arguments(cost, a=None, b=None):
    """Writes cost.npy, and any a.npy and b.npy."""
    arguments = "solve"
    arrays = {"cost": ("cost-matrix", cost), "a": ("weights-a", a), "b": ("weights-b", b)}
    for name, (option, array) in arrays.items():
        if array is not None:
            np.save(f"{name}.npy", np.asarray(array, dtype=float))
            arguments += f" --{option} {name}.npy"
    return f"{arguments} -o {OUTPUT} --overwrite"


def solve_matrix(cost, a=None, b=None, options="", **run):
    otis(f"{matrix_arguments(cost, a, b)} {options}", **run)
    return read()


def space_arguments(first, second):
    """Writes first.h5 and second.h5."""
    write_collection("first.h5", [first])
    write_collection("second.h5", [second])
    return f"solve first.h5 second.h5 -o {OUTPUT} --overwrite"


def solve(first, second, options, **run):
    otis(f"{space_arguments(first, second)} {options}", **run)
    return read()


def verify(**run):
    return otis(f"verify {OUTPUT}", **run)


def entries(result):
    return result.plan.row, result.plan.col, result.plan.mass


def dense(result):
    plan = np.zeros(result.plan.attrs["shape"])
    plan[result.plan.row, result.plan.col] = result.plan.mass
    return plan


def shares(weights, size):
    weights = np.ones(size) if weights is None else np.asarray(weights, dtype=float)
    return weights / weights.sum()


def assert_marginals(result, a=None, b=None):
    plan = dense(result)
    np.testing.assert_allclose(plan.sum(1), shares(a, plan.shape[0]), rtol=1e-9)
    np.testing.assert_allclose(plan.sum(0), shares(b, plan.shape[1]), rtol=1e-9)


def assert_certified(result, cost, a=None, b=None):
    """The plan is feasible, the potentials are too, and both have the value."""
    cost = np.asarray(cost, dtype=float)
    row, col, mass = entries(result)
    assert result.status == 0
    assert (mass > 0).all()
    assert_marginals(result, a, b)
    u, v = result.u[:, None], result.v[None, :]
    a, b = shares(a, len(cost)), shares(b, len(cost.T))
    tolerance = 1e-9 * mass @ abs(cost[row, col]) + 1e-13 * (a @ abs(result.u) + b @ abs(result.v))
    tolerance = max(tolerance, np.finfo(float).tiny * 1e-9)
    assert (u + v - 1e-13 * (abs(u) + abs(v)) - tolerance <= cost).all()
    assert abs(result.value - mass @ cost[row, col]) <= tolerance
    assert abs(result.value - a @ result.u - b @ result.v) <= tolerance


def best_assignment(cost):
    """The optimum for uniform weights on a square matrix, over all permutations."""
    size = len(cost)
    orders = np.array(list(itertools.permutations(range(size))))
    return (cost[np.arange(size), orders] / size).sum(1).min()


def assert_same_bits(first, second):
    for name in ("value", "status", "u", "v", "start_values", "bound"):
        if hasattr(first, name):
            assert getattr(first, name).tobytes() == getattr(second, name).tobytes(), name
    for ours, theirs in zip(entries(first), entries(second), strict=True):
        assert ours.tobytes() == theirs.tobytes()
