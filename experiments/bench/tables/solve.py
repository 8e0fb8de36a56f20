"""One problem at a time: against POT with its cap on pivots lifted, at large sizes, on threads."""

import math
from functools import partial
from statistics import fmean

from .. import problems
from ..driver import Timing, is_verified, time_solve
from ..problems import Maker
from ..table import Bench, Table, duration, verdict

DOTMARK_CLASSES = ("CauchyDensity", "ClassicImages", "GRFmoderate", "Shapes", "WhiteNoise")
VALUE_TOLERANCE = 1e-9
GW_VALUE_RATIO = 1.001
GW_SEEDS = {300: 10, 1000: 5, 2000: 3}
LARGE_POINTS, PEER_POINTS, LARGE_TIME_RATIO = 100_000, 10_000, 5
TIMING_NOISE = 0.97  # a speed-up of 1, as far as two runs can tell


def take_turns(problem: problems.Problem, bench: Bench, repeats: int) -> list[Timing]:
    """The fastest run of POT, and that of otis."""
    turns = [(problem.time_peer(), time_solve(bench, problem.arguments)) for _ in range(repeats)]
    return [min(side, key=lambda timing: timing.seconds) for side in zip(*turns, strict=True)]


def speed_cells(theirs: float, ours: float, target: float) -> list[str]:
    met = verdict(f">= {target}x", theirs / ours >= target)
    return [duration(theirs), duration(ours), f"{theirs / ours:.1f}x", met]


def linear_row(make: Maker, target: float, bench: Bench) -> list[str]:
    theirs, ours = take_turns(make(bench, bench.seed), bench, bench.repeats)
    equal = math.isclose(ours.mean_value, theirs.mean_value, rel_tol=VALUE_TOLERANCE)
    return [
        *speed_cells(theirs.seconds, ours.seconds, target),
        f"{ours.mean_value / theirs.mean_value:.10f}",
        verdict(f"1 +- {VALUE_TOLERANCE}", equal),
    ]


def gromov_row(size: int, target: float, bench: Bench) -> list[str]:
    """Means over seeds. Those of the larger sizes take long enough to be run only once."""
    theirs: list[Timing] = []
    ours: list[Timing] = []
    for seed in range(bench.seed, bench.seed + GW_SEEDS[size]):
        problem = problems.gromov(size, bench, seed)
        repeats = bench.repeats if size == min(GW_SEEDS) else 1
        for side, timing in zip((theirs, ours), take_turns(problem, bench, repeats), strict=True):
            side.append(timing)
    ratio = fmean(run.mean_value for run in ours) / fmean(run.mean_value for run in theirs)
    seconds = fmean(run.seconds for run in theirs), fmean(run.seconds for run in ours)
    met = verdict(f"<= {GW_VALUE_RATIO}", ratio <= GW_VALUE_RATIO)
    return [*speed_cells(*seconds, target), f"{ratio:.4f}", met]


def large_row(make: Maker, megabytes: int, yardstick: Maker | None, bench: Bench) -> list[str]:
    """`yardstick` is a smaller problem, whose time in POT sets the target."""
    solved = time_solve(bench, make(bench, bench.seed).arguments)
    cells = [
        f"{solved.peak_bytes / 1e6:.0f} MB",
        verdict(f"< {megabytes} MB", solved.peak_bytes < megabytes * 1e6),
        "yes" if is_verified(bench, solved.output) else "NO",
        duration(solved.seconds),
    ]
    if yardstick is None:
        return [*cells, ""]
    theirs = yardstick(bench, bench.seed).time_peer().seconds
    target = f"<= {LARGE_TIME_RATIO} x {duration(theirs)}"
    return [*cells, verdict(target, solved.seconds <= LARGE_TIME_RATIO * theirs)]


def threads_row(make: Maker, bench: Bench) -> list[str]:
    arguments = make(bench, bench.seed).arguments
    turns = [
        [time_solve(bench, arguments, threads).seconds for threads in (1, 2)]
        for _ in range(bench.repeats)
    ]
    one, two = map(min, zip(*turns, strict=True))
    met = verdict("not slower", one / two >= TIMING_NOISE)
    return [duration(one), duration(two), f"{one / two:.2f}x", met]


STORED = {
    f"stored-{size}-{dim}d-{kind}": partial(problems.stored, size, dim, kind == "uniform")
    for size in (1000, 4000)
    for dim in (2, 50)
    for kind in ("uniform", "random")
}

SPEED = Table(
    name="solve",
    title="One problem on one thread against POT: W, and GW of 2-D against 3-D clouds",
    columns=("POT", "otis", "Speed-up", "Speed-up target", "Value over POT's", "Target for value"),
    rows={
        **{name: partial(linear_row, make, 5) for name, make in STORED.items()},
        **{
            f"{kind}-64": partial(linear_row, partial(problems.dotmark, kind, 64), 20)
            for kind in DOTMARK_CLASSES
        },
        **{f"gw-{size}": partial(gromov_row, size, 15) for size in GW_SEEDS},
    },
)

LARGE = Table(
    name="solve-large",
    title=f"Large problems on one thread; the time allowed is from POT's for {PEER_POINTS} points",
    columns=("Peak memory", "Target for memory", "Certified", "Time", "Target for time"),
    rows={
        **{
            f"{kind}-128": partial(large_row, partial(problems.dotmark, kind, 128), 200, None)
            for kind in DOTMARK_CLASSES
        },
        f"points-{LARGE_POINTS}": partial(
            large_row,
            partial(problems.points, LARGE_POINTS),
            1000,
            partial(problems.points, PEER_POINTS),
        ),
    },
)

THREADED: dict[str, Maker] = {
    **{name: STORED[name] for name in ("stored-1000-2d-uniform", "stored-4000-50d-random")},
    "ClassicImages-64": partial(problems.dotmark, "ClassicImages", 64),
    "points-100": partial(problems.points, 100),
    "points-20000": partial(problems.points, 20_000),
    "gw-300": partial(problems.gromov, 300),
    "gw-1000": partial(problems.gromov, 1000),
}

THREADS = Table(
    name="solve-threads",
    title="One problem on two threads against one",
    columns=("One thread", "Two threads", "Speed-up", "Speed-up target"),
    rows={f"{name}-threads": partial(threads_row, make) for name, make in THREADED.items()},
)

TABLES = (SPEED, LARGE, THREADS)
