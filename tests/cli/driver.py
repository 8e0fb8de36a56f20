"""Runs the driver that $OTIS names, and reads what it writes."""

import contextlib
import os
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np

from experiments.reference.spaces import write_collection

OTIS = os.environ["OTIS"]
# Quiet, so that all that is printed comes from otis; and with no pause after a rank fails.
MPIRUN = ["mpirun", "--quiet", "--mca", "odls_base_sigkill_timeout", "0"]
# Open MPI leaks from plugins that it unloads, which no suppression can name.
MPIRUN = ["env", "LSAN_OPTIONS=detect_leaks=0", *MPIRUN]
HANG_SECONDS = 120
OUTPUT = Path("out.h5")

FAILED, BAD_INPUT, NOT_CONVERGED, STOPPED = 1, 2, 3, 75


@contextlib.contextmanager
def started(command, stderr=subprocess.PIPE):
    """A process that does not outlive the block. SIGTERM lets mpirun end its ranks."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": stderr}
    with subprocess.Popen(command, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


def command_line(arguments, ranks=0, isa=None):
    """With no launcher for 0 ranks."""
    launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
    environment = ["env", f"OTIS_ISA={isa}"] if isa else []
    return [*launcher, *environment, OTIS, *shlex.split(arguments)]


def finish(command, status=0):
    """Runs a command, which must exit with `status` unless that is None."""
    with started(command) as process:
        stdout, stderr = process.communicate(timeout=HANG_SECONDS)
    assert status in (None, process.returncode), (
        f"exit {process.returncode}, not {status}, from {shlex.join(command)}\n{stdout}{stderr}"
    )
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def otis(arguments, status=0, **launch):
    return finish(command_line(arguments, **launch), status)


def assert_refused(command, *words):
    """Exit 2 and one line that holds each of `words`, with no file made or removed."""
    before = set(Path().iterdir())
    run = finish(command, BAD_INPUT)
    assert len(run.stderr.splitlines()) == 1, run.stderr
    assert all(word in run.stderr for word in words), f"{words} are not all in: {run.stderr}"
    assert not run.stdout, run.stdout
    assert set(Path().iterdir()) == before


def read(path=OUTPUT):
    """A file's datasets as fields, its groups likewise, and its attributes as `attrs`."""

    def load(item):
        if isinstance(item, h5py.Dataset):
            return item.asstr()[()] if h5py.check_string_dtype(item.dtype) else item[()]
        attrs = {
            name: value.decode() if isinstance(value, bytes) else value
            for name, value in item.attrs.items()
        }
        return SimpleNamespace(attrs=attrs, **{name: load(item[name]) for name in item})

    with h5py.File(path) as file:
        return load(file)


def pairwise(spaces, options, other=None, **run):
    """Compares lists of spaces, by way of first.h5 and second.h5, and returns the result."""
    write_collection("first.h5", spaces)
    operands = "first.h5"
    if other is not None:
        write_collection("second.h5", other)
        operands += " second.h5"
    otis(f"pairwise {operands} {options} -o {OUTPUT} --overwrite", **run)
    return read()


def assert_identical(first, second):
    """Two results hold the same bits in their values, statuses and any plans."""
    assert first.values.tobytes() == second.values.tobytes()
    np.testing.assert_array_equal(first.status, second.status)
    if hasattr(first, "plans"):
        for name in ("pairs", "offsets", "row", "col", "mass"):
            assert getattr(first.plans, name).tobytes() == getattr(second.plans, name).tobytes()
