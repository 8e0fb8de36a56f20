"""Times `otis pairwise`."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

import h5py
import numpy as np

from experiments.reference.spaces import Space, write_collection

from .table import Bench

EXIT_NOT_CONVERGED = 3


@dataclass(frozen=True)
class Timing:
    """One pass over all pairs i < j."""

    seconds: float
    mean_value: float


def time_pairwise(
    bench: Bench, spaces: Sequence[Space], options: Sequence[str], ranks: int = 1, threads: int = 1
) -> Timing:
    """The time is the result's `seconds`: all computing, with the preparation of the spaces."""
    collection, output = bench.scratch / "spaces.h5", bench.scratch / "result.h5"
    write_collection(collection, spaces)
    command = [str(bench.otis), "pairwise", str(collection), *options, f"--threads={threads}"]
    command += ["-o", str(output), "--overwrite", "--quiet"]
    if ranks > 1:
        command = ["mpirun", "-n", str(ranks), *command]
    status = subprocess.run(command, check=False).returncode
    if status == EXIT_NOT_CONVERGED:
        print("warning: some pairs of the next row did not converge")
    elif status != 0:
        raise SystemExit(f"exit status {status} from {' '.join(command)}")
    with h5py.File(output) as result:
        values = result["values"][()][np.triu_indices(len(spaces), 1)]
        return Timing(float(result.attrs["seconds"]), float(values.mean()))
