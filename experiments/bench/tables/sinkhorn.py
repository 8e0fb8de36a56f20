"""Sinkhorn against the fastest method of POT that reaches the same error of the marginals."""

import math
import multiprocessing
import time
import warnings
from functools import partial

import numpy as np
import ot

from experiments.reference.spaces import Reals

from .. import peer, problems
from ..driver import Timing, time_solve
from ..table import Bench, Table, duration, verdict

POINTS = 2000
TOL = 1e-8
CAP_SECONDS = 600.0
TARGETS = {1e-2: 5, 1e-3: 30, 1e-4: 100}
METHODS = ("sinkhorn", "sinkhorn_stabilized", "sinkhorn_epsilon_scaling", "sinkhorn_log")


def run_method(cost: Reals, eps: float, method: str) -> Timing | None:
    """None unless it converges. POT stops on the L2 norm, which bounds the L1 norm times this."""
    equal = np.full(len(cost), 1 / len(cost))
    threshold = TOL / math.sqrt(len(cost))
    if method == "sinkhorn_epsilon_scaling":
        threshold **= 2  # as it squares the norm
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    plan = ot.sinkhorn(equal, equal, cost, eps, method, numItermax=10**9, stopThr=threshold)
    seconds = time.perf_counter() - start
    error = abs(plan.sum(0) - equal).sum() + abs(plan.sum(1) - equal).sum()
    return Timing(seconds, float((plan * cost).sum())) if error <= TOL else None


def time_method(cost: Reals, eps: float, method: str, cap: float) -> Timing | None:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(run_method, (cost, eps, method)).get(cap + 1)
        except multiprocessing.TimeoutError:
            return None


def fastest_method(cost: Reals, eps: float, repeats: int) -> tuple[str, Timing]:
    """Each is stopped once it is behind. If none ends, the time is the cap."""
    name, best = "none", Timing(CAP_SECONDS, math.nan)
    for method in METHODS:
        for _ in range(repeats):
            timing = time_method(cost, eps, method, best.seconds)
            if timing and timing.seconds < best.seconds:
                name, best = method, timing
            if not timing or timing.seconds > 30:
                break
    return name, best


def row(shape: str, eps: float, bench: Bench) -> list[str]:
    random = np.random.default_rng(bench.seed)
    size = (2, min(POINTS, bench.points or POINTS), 2)
    x, y = random.random(size) if shape == "uniform" else random.normal(size=size)
    scale = math.sqrt(peer.squared_distances(x, y).max())
    x, y = x / scale, y / scale
    cost = peer.squared_distances(x, y)
    method, theirs = fastest_method(cost, eps, bench.repeats)
    cells = [method.removeprefix("sinkhorn_"), duration(theirs.seconds)]
    for operands in (
        [problems.saved(bench, "x", x), problems.saved(bench, "y", y), "--metric=w"],
        ["--cost-matrix", problems.saved(bench, "cost", cost)],
    ):
        runs = [time_solve(bench, [*operands, f"--eps={eps}"]) for _ in range(bench.repeats)]
        ours = min(runs, key=lambda run: run.seconds)
        ratio = theirs.seconds / ours.seconds
        met = verdict(f">= {TARGETS[eps]}x", ratio >= TARGETS[eps])
        cells += [duration(ours.seconds), f"{ratio:.1f}x", met]
    return [*cells, f"{ours.mean_value / theirs.mean_value:.7f}"]


TABLE = Table(
    name="sinkhorn",
    title=f"Sinkhorn on one thread: {POINTS} points in 2-D, costs up to 1, an L1 error of {TOL}",
    columns=(
        *("POT's method", "POT"),
        *("From points", "Speed-up", "Target"),
        *("From a matrix", "Speed-up", "Target"),
        "Value over POT's",
    ),
    rows={
        f"{shape}-{eps:.0e}": partial(row, shape, eps)
        for shape in ("uniform", "normal")
        for eps in TARGETS
    },
)
