"""Times `otis pairwise` and `otis solve`."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from experiments.reference.spaces import Space, write_collection

from .table import Bench

EXIT_NOT_CONVERGED = 3

# A child's peak memory counts that of its parent at the fork, so a small process is put between.
MEASURE_USAGE = """
import resource, subprocess, sys, time
start = time.monotonic()
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - start, usage.ru_stime, usage.ru_maxrss * 1024)
sys.exit(status)
"""


@dataclass(frozen=True)
class Timing:
    """One pass over all pairs i < j, or one problem."""

    seconds: float
    mean_value: float


def run(bench: Bench, arguments: Sequence[str], output: Path, launcher: Sequence[str]) -> str:
    """Returns what the launcher printed."""
    command = [str(bench.otis), *arguments, "-o", str(output), "--overwrite", "--quiet"]
    ended = subprocess.run([*launcher, *command], check=False, stdout=subprocess.PIPE, text=True)
    if ended.returncode == EXIT_NOT_CONVERGED:
        print("warning: some of the next row did not converge")
    elif ended.returncode != 0:
        raise SystemExit(f"exit status {ended.returncode} from {' '.join(command)}")
    return ended.stdout


def mpirun(ranks: int) -> list[str]:
    return ["mpirun", "-n", str(ranks)] if ranks > 1 else []


def time_pairwise(
    bench: Bench, spaces: Sequence[Space], options: Sequence[str], ranks: int = 1, threads: int = 1
) -> Timing:
    """The time is the result's `seconds`: all computing, with the preparation of the spaces."""
    collection, output = bench.scratch / "spaces.h5", bench.scratch / "result.h5"
    write_collection(collection, spaces)
    launcher = mpirun(ranks)
    run(bench, ["pairwise", str(collection), *options, f"--threads={threads}"], output, launcher)
    with h5py.File(output) as result:
        values = result["values"][()][np.triu_indices(len(spaces), 1)]
        return Timing(float(result.attrs["seconds"]), float(values.mean()))


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    system_seconds: float
    peak_bytes: float  # of the largest process


def measure(bench: Bench, arguments: Sequence[str], output: Path, ranks: int = 1) -> Usage:
    launcher = [sys.executable, "-I", "-S", "-c", MEASURE_USAGE, *mpirun(ranks)]
    return Usage(*map(float, run(bench, arguments, output, launcher).split()))


@dataclass(frozen=True)
class Solved(Timing):
    peak_bytes: float
    output: Path


def time_solve(bench: Bench, arguments: Sequence[str], threads: int = 1) -> Solved:
    """The time is the result's `seconds`, and the memory that of the whole process."""
    output = bench.scratch / "solution.h5"
    peak = measure(bench, ["solve", *arguments, f"--threads={threads}"], output).peak_bytes
    with h5py.File(output) as result:
        return Solved(float(result.attrs["seconds"]), float(result["value"][()]), peak, output)


def is_verified(bench: Bench, output: Path) -> bool:
    command = [str(bench.otis), "verify", str(output), "--quiet"]
    return subprocess.run(command, check=False).returncode == 0
