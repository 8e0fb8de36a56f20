"""Large all-pairs runs: their memory, the cost of checkpoints, and a model of many ranks."""

import json
import math
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py

from ..driver import is_verified, measure, mpirun, run
from ..table import Bench, Table, duration, verdict

MOST_MEGABYTES = 300
MOST_OVERHEAD = 0.02


def generate(bench: Bench, options: str) -> Path:
    path = bench.scratch / "generated.h5"
    run(bench, ["generate", *options.split()], path, [])
    return path


def large_row(name: str, bench: Bench) -> list[str]:
    if name == "tiny":
        data = generate(bench, f"clouds --count={bench.count or 40000} --size=2 --spread=0 --dim=1")
    else:
        data = bench.data / "graphs" / name
    output = bench.scratch / "large.h5"
    metric = "w" if name == "tiny" else "fgw"
    usage = measure(bench, ["pairwise", str(data), f"--metric={metric}"], output, ranks=2)
    with h5py.File(output) as result:
        pairs, computing = math.comb(len(result["names"]), 2), result.attrs["seconds"]
    cells = [
        f"{pairs:,}",
        duration(computing),
        duration(usage.wall_seconds),
        f"{output.stat().st_size / 1e9:.2f} GB",
        f"{usage.peak_bytes / 1e6:.0f} MB",
        verdict(f"< {MOST_MEGABYTES} MB", usage.peak_bytes < MOST_MEGABYTES * 1e6),
        "yes" if is_verified(bench, output) else "NO",
    ]
    output.unlink()
    return cells


def overhead_row(name: str, bench: Bench) -> list[str]:
    """A bound: all time in the kernel or outside the computing is put down to checkpoints."""
    output = bench.scratch / "result.h5"
    arguments = ["pairwise", str(bench.data / "graphs" / name), "--metric=fgw", "--threads=1"]
    usage = measure(bench, arguments, output)
    with h5py.File(output) as result:
        lost = usage.wall_seconds - result.attrs["seconds"] + usage.system_seconds
    share = lost / usage.wall_seconds
    met = verdict(f"< {MOST_OVERHEAD:.0%}", share < MOST_OVERHEAD)
    return [duration(usage.wall_seconds), f"{share:.2%}", met]


# What the model assumes of a cluster, and of a pair.
RANKS_PER_NODE = 100
NETWORK_SECONDS = 10e-6  # more for each tile
FILE_BYTES_PER_SECOND = 20e9
FILE_OPENS_PER_SECOND = 50e3
START_SECONDS = 20e-6
RANKS = (100, 1000, 10_000)

WINDOW_BYTES = 256 << 20


@dataclass(frozen=True)
class Costs:
    """What dispatch.c measures, in seconds."""

    read: float
    prepare: float
    cut: float
    tiles: int
    band: int  # the most rows of a tile
    largest: float  # tile, as a share of the work
    serve: float  # these three for each tile
    trade: float
    index: float

    def serial(self) -> float:
        return self.read + self.prepare / RANKS_PER_NODE + 2 * self.cut + self.tiles * self.index


def modelled_seconds(costs: Costs, spaces: int, work: float, ranks: int) -> float:
    """The formula of docs/batch.md."""
    solving = (work + costs.tiles * (costs.trade + NETWORK_SECONDS)) / ranks
    # The job ends on narrow tiles if those, which are 19% of it, outlast the largest.
    last_tile = work * costs.largest / (4 if costs.largest * ranks < 0.19 else 1)
    reads = 2 * math.ceil(9 * spaces * costs.band / WINDOW_BYTES)
    writing = math.comb(spaces, 2) * (16 * reads + 18) / FILE_BYTES_PER_SECOND
    opening = (reads * costs.tiles + 3 * ranks) / FILE_OPENS_PER_SECOND
    return costs.serial() + max(solving, costs.tiles * costs.serve) + last_tile + writing + opening


def model_row(spaces: int, starts: int, bench: Bench) -> list[str]:
    program = bench.otis.with_name("dispatch")
    data = generate(bench, f"sbm --count={spaces}")
    arguments = [str(data), str(starts), str(bench.scratch / "tiles")]
    costs = Costs(**json.loads(subprocess.check_output([*mpirun(2), program, *arguments])))
    work = math.comb(spaces, 2) * starts * START_SECONDS
    times = [modelled_seconds(costs, spaces, work, ranks) for ranks in RANKS]
    return [
        f"{costs.tiles:,}",
        *map(duration, (costs.serve, costs.trade, costs.serial())),
        f"{costs.serial() / work:.1e}",
        *(f"{work / ranks / seconds:.0%}" for ranks, seconds in zip(RANKS, times, strict=True)),
        duration(times[-1]),
    ]


LARGE = Table(
    name="batch",
    title="Large runs on two ranks: W of 40,000 clouds of two points, and FGW",
    columns=("Pairs", "Computing", "In all", "Result", "Peak of a rank", "Target", "Verified"),
    rows={f"{name}-batch": partial(large_row, name) for name in ("tiny", "NCI1")},
)

OVERHEAD = Table(
    name="overhead",
    title="FGW on one thread: checkpoints, reading and writing, as a share of the run",
    columns=("Run", "At most", "Target"),
    rows={f"{name}-overhead": partial(overhead_row, name) for name in ("BZR", "PROTEINS_full")},
)

MODEL = Table(
    name="model",
    title="Measured costs of scheduling, and the efficiency that a MODEL gives from them",
    columns=(
        *("Tiles", "Serving a tile", "Trading a tile", "Serial", "Serial share"),
        *(f"On {ranks:,}" for ranks in RANKS),
        f"Time on {RANKS[-1]:,}",
    ),
    rows={
        f"{spaces}-at-{starts * START_SECONDS * 1e3:g}ms": partial(model_row, spaces, starts)
        for spaces, starts in ((10_000, 50), (10_000, 2500), (100_000, 1), (100_000, 50))
    },
)

TABLES = (LARGE, OVERHEAD, MODEL)
