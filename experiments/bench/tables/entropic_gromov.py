"""Entropic GW against the faster of POT's two solvers, at their default settings."""

import signal
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from types import FrameType

import numpy as np
import ot

from experiments.reference.spaces import Reals

from ..driver import Timing, time_solve
from ..peer import squared_distances
from ..problems import saved
from ..table import Bench, Table, verdict
from .solve import GW_VALUE_RATIO, speed_cells

POINTS, EPS, SEEDS, TARGET = 1000, 5e-3, 3, 10

Cloud = Callable[[np.random.Generator, int, int], Reals]  # of a size and a dimension


def gaussian(random: np.random.Generator, size: int, dim: int) -> Reals:
    return random.normal(size=(size, dim))


def uniform(random: np.random.Generator, size: int, dim: int) -> Reals:
    return random.random((size, dim))


def stretched(random: np.random.Generator, size: int, dim: int) -> Reals:
    return gaussian(random, size, dim) * random.uniform(0.5, 2, dim)


def clustered(random: np.random.Generator, size: int, dim: int) -> Reals:
    centres = 2 * gaussian(random, 5, dim)
    return centres[random.integers(0, 5, size)] + 0.6 * gaussian(random, size, dim)


def distances(points: Reals) -> Reals:
    return np.sqrt(squared_distances(points, points))


def run_out(_signal: int, _frame: FrameType | None) -> None:
    raise TimeoutError


def time_peer(clouds: Sequence[Reals], solver: str, limit: float = 0) -> Timing:
    """Raises TimeoutError after `limit` seconds of computing, unless that is 0."""
    matrices = [distances(cloud) for cloud in clouds]
    signal.signal(signal.SIGPROF, run_out)
    signal.setitimer(signal.ITIMER_PROF, limit)
    start = time.process_time()
    try:
        with warnings.catch_warnings(action="ignore"):
            _, log = ot.gromov.entropic_gromov_wasserstein(
                *matrices, epsilon=EPS, solver=solver, symmetric=True, log=True
            )
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return Timing(time.process_time() - start, float(log["gw_dist"]))


def faster_solver(clouds: Sequence[Reals]) -> tuple[str, Timing]:
    """PPA is given as long as PGD takes."""
    projected = time_peer(clouds, "PGD")
    try:
        return "PPA", time_peer(clouds, "PPA", projected.seconds)
    except TimeoutError:
        return "PGD", projected


def make_clouds(cloud: Cloud, dims: Sequence[int], size: int, seed: int) -> list[Reals]:
    random = np.random.default_rng(seed)
    clouds = [cloud(random, size, dim) for dim in dims]
    return [points / distances(points).max() for points in clouds]


def time_otis(clouds: Sequence[Reals], bench: Bench) -> Timing:
    files = [saved(bench, name, points) for name, points in zip("xy", clouds, strict=True)]
    runs = [
        time_solve(bench, [*files, "--metric=gw", f"--eps={EPS}"]) for _ in range(bench.repeats)
    ]
    return min(runs, key=lambda run: run.seconds)


def row(cloud: Cloud, dims: Sequence[int], bench: Bench) -> list[str]:
    """Means over seeds, of which the first chooses POT's solver."""
    size = min(POINTS, bench.points or POINTS)
    pairs = [make_clouds(cloud, dims, size, bench.seed + k) for k in range(SEEDS)]
    solver, first = faster_solver(pairs[0])
    theirs = [first, *(time_peer(pair, solver) for pair in pairs[1:])]
    ours = [time_otis(pair, bench) for pair in pairs]
    ratio = fmean(run.mean_value for run in ours) / fmean(run.mean_value for run in theirs)
    seconds = fmean(run.seconds for run in theirs), fmean(run.seconds for run in ours)
    met = verdict(f"<= {GW_VALUE_RATIO}", ratio <= GW_VALUE_RATIO)
    return [solver, *speed_cells(*seconds, TARGET), f"{ratio:.4f}", met]


TABLE = Table(
    name="entropic-gw",
    title=f"Entropic GW of {POINTS} points on one thread, at eps {EPS} and a largest distance of 1",
    columns=(
        "POT's solver",
        "POT",
        "otis",
        "Speed-up",
        "Speed-up target",
        "Value over POT's",
        "Target for value",
    ),
    rows={
        "egw-gaussian-2d-3d": partial(row, gaussian, (2, 3)),
        "egw-uniform-2d-3d": partial(row, uniform, (2, 3)),
        "egw-stretched-3d-3d": partial(row, stretched, (3, 3)),
        "egw-clustered-2d-3d": partial(row, clustered, (2, 3)),
        "egw-gaussian-10d-20d": partial(row, gaussian, (10, 20)),
    },
)
