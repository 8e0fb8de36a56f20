"""Times POT, at its default tolerances and with nothing but its solver on the clock.

The calls are its fastest: the `...2` functions would add gradients to the value, and without the
flags below it would test the inputs for symmetry and equal mass on every call.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import ot

from experiments.reference.matrices import feature_cost, structure_matrix, weights
from experiments.reference.spaces import Reals, Space

from .driver import Timing

VERSION = f"POT {ot.__version__}"

SOLVERS = {
    "w": (partial(ot.emd, center_dual=False, check_marginals=False), "cost"),
    "gw": (partial(ot.gromov.gromov_wasserstein, symmetric=True), "gw_dist"),
    "fgw": (partial(ot.gromov.fused_gromov_wasserstein, symmetric=True, alpha=0.5), "fgw_dist"),
}


# POT stops after 100,000 pivots unless told otherwise, and then returns a wrong value.
NO_CAP = 2**31 - 1


def time_linear(cost: Reals, a: Reals, b: Reals) -> Timing:
    solve, value_key = SOLVERS["w"]
    start = time.perf_counter()
    log = solve(a, b, cost, numItermax=NO_CAP, log=True)[1]
    seconds = time.perf_counter() - start
    if log["warning"]:
        raise SystemExit(f"POT: {log['warning']}")
    return Timing(seconds, float(log[value_key]))


def time_gromov(first: Space, second: Space) -> Timing:
    solve, value_key = SOLVERS["gw"]
    matrices = [structure_matrix(space, None) for space in (first, second)]
    start = time.perf_counter()
    log = solve(*matrices, weights(first), weights(second), numItermaxEmd=NO_CAP, log=True)[1]
    return Timing(time.perf_counter() - start, float(log[value_key]))


def squared_distances(first: Reals, second: Reals) -> Reals:
    """With no array of n x m x d."""
    return np.asarray(ot.dist(first, second), dtype=np.float64)


def pairwise_timer(
    spaces: Sequence[Space], metric: str, structure: str | None
) -> Callable[[], Timing]:
    """Returns a function that times one pass over all pairs."""
    solve, value_key = SOLVERS[metric]
    masses = [weights(space) for space in spaces]
    matrices = [] if metric == "w" else [structure_matrix(space, structure) for space in spaces]

    def arguments(i: int, j: int) -> tuple[Any, ...]:
        cost = () if metric == "gw" else (feature_cost(spaces[i], spaces[j]),)
        if metric == "w":
            return (masses[i], masses[j], *cost)
        return (*cost, matrices[i], matrices[j], masses[i], masses[j])

    def time_pass() -> Timing:
        seconds = 0.0
        values = []
        # A row at a time, since the cost matrices of a whole set need not fit in memory.
        for i in range(len(spaces)):
            row = [arguments(i, j) for j in range(i + 1, len(spaces))]
            start = time.perf_counter()
            values += [solve(*pair, log=True)[1][value_key] for pair in row]
            seconds += time.perf_counter() - start
        return Timing(seconds, float(sum(values)) / len(values))

    return time_pass
