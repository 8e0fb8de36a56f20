"""One regularised problem, spread by rows over ranks."""

from collections.abc import Sequence
from dataclasses import dataclass

import h5py
import numpy as np

from ..driver import measure
from ..problems import saved
from ..table import Bench, Table, duration, verdict

LEAST_SPEED_UP = 1.7
MOST_GIGABYTES = 1


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: float
    iterations: int
    converged: bool


def clouds(bench: Bench, size: int, share: float) -> list[str]:
    """Uniform in the unit square, with eps at a share of the largest cost, which is nearly 2."""
    points = np.random.default_rng(bench.seed).random((2, min(size, bench.points or size), 2))
    return [saved(bench, "x", points[0]), saved(bench, "y", points[1]), f"--eps={2 * share}"]


def run(bench: Bench, arguments: Sequence[str], ranks: int) -> Run:
    output = bench.scratch / "spread.h5"
    peak = measure(bench, ["solve", *arguments, "--threads=1"], output, ranks).peak_bytes
    with h5py.File(output) as result:
        seconds, iterations = float(result.attrs["seconds"]), int(result["iterations"][()])
        return Run(seconds, peak, iterations, converged=not result["status"][()])


def cells(one: Run | None, two: Run) -> list[str]:
    return [
        str(two.iterations),
        duration(one.seconds) if one else "",
        duration(two.seconds),
        f"{one.seconds / two.seconds:.2f}x" if one else "",
        f"{one.peak_bytes / 1e6:.0f} MB" if one else "",
        f"{two.peak_bytes / 1e6:.0f} MB",
    ]


def best_runs(bench: Bench, arguments: Sequence[str]) -> list[Run]:
    """One rank and two take turns, so that a busy spell of the machine slows both."""
    rounds = [[run(bench, arguments, ranks) for ranks in (1, 2)] for _ in range(bench.repeats)]
    return [min(runs, key=lambda one: one.seconds) for runs in zip(*rounds, strict=True)]


def streamed_row(bench: Bench) -> list[str]:
    """Half of the kernel is still far too large to be stored."""
    one, two = best_runs(bench, [*clouds(bench, 40_000, 0.1), "--metric=w", "--tol=1e-6"])
    met = one.seconds >= LEAST_SPEED_UP * two.seconds
    return [*cells(one, two), verdict(f">= {LEAST_SPEED_UP}x", met)]


def large_row(bench: Bench) -> list[str]:
    """Run once. The target is for both ranks together."""
    two = run(bench, [*clouds(bench, 100_000, 0.01), "--metric=w", "--tol=1e-6"], 2)
    met = two.converged and 2 * two.peak_bytes < MOST_GIGABYTES * 1e9
    return [*cells(None, two), verdict(f"< {MOST_GIGABYTES} GB", met)]


def gromov_row(bench: Bench) -> list[str]:
    return [*cells(*best_runs(bench, [*clouds(bench, 2000, 0.01), "--metric=gw"])), ""]


TABLE = Table(
    name="spread",
    title="One entropic problem in 2-D on one rank and on two, with a thread each",
    columns=("Iterations", "One rank", "Two ranks", "Speed-up", "Peak of one", "Of two", "Target"),
    rows={"streamed-40000": streamed_row, "streamed-100000": large_row, "gw-2000": gromov_row},
)
