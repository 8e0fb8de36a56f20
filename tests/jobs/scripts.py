"""What the tests of the job scripts share."""

import os
import time
from pathlib import Path

import samples
from driver import HANG_SECONDS, assert_identical, otis, read
from experiments.reference.spaces import write_collection

JOBS = Path(__file__).resolve().parents[2] / "jobs"
os.environ["OTIS_JOBS"] = str(JOBS)


def long_job(starts):
    write_collection("in.h5", samples.molecules(range(10, 50)))
    return f"pairwise in.h5 --metric gw --starts {starts}"


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def has_work(pattern):
    """Whether the journals of both ranks hold some."""
    return sum(path.stat().st_size > 1000 for path in Path().glob(pattern)) >= 2


def assert_resumed(path, job):
    """The result took work from a checkpoint, and has the bits of an unbroken run."""
    result = read(path)
    assert result.attrs["resumed_fraction"] > 0
    assert result.attrs["ranks"] == 2
    otis(f"{job} -o unbroken.h5 --overwrite")
    assert_identical(result, read("unbroken.h5"))
