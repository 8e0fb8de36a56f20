"""jobs/run.pbs with a real mpirun, and a mock of PBS: a qsub that only notes the job."""

import json
import os
import sys
from pathlib import Path

import tap
from driver import BAD_INPUT, STOPPED, finish
from scripts import JOBS, assert_resumed, has_work, long_job

QSUB = f"""#!{sys.executable}
import json, os, pathlib, sys
pathlib.Path("queued").write_text(json.dumps([sys.argv[1], dict(os.environ)]))
"""


def submit(**variables):
    Path("qsub").write_text(QSUB)
    Path("qsub").chmod(0o755)
    Path("nodes").write_text("localhost\nlocalhost\n")
    variables |= {"PATH": f"{Path.cwd()}:{os.environ['PATH']}", "LSAN_OPTIONS": "detect_leaks=0"}
    finish(["env", *assignments(variables), "qsub", str(JOBS / "run.pbs")])


def assignments(variables):
    return [f"{name}={value}" for name, value in variables.items()]


def run_queued(status, **changes):
    """Like PBS: in another folder, and with the submitter's environment if the script asks."""
    script, environment = json.loads(Path("queued").read_text())
    Path("queued").unlink()
    assert "\n#PBS -V\n" in Path(script).read_text()
    environment |= {"PBS_O_WORKDIR": Path.cwd(), "PBS_NODEFILE": Path("nodes").resolve(), **changes}
    finish(["env", "--chdir=/", "-i", *assignments(environment), "bash", script], status)


@tap.test
def a_run_submits_itself_until_it_is_done():
    job = long_job(60)
    submit(OTIS_ARGUMENTS=f"{job} -o out.h5")
    # The limit doubles, so some work but not all is done on a machine of any speed.
    seconds = 0.01
    while not has_work("out.h5.ckpt/*.journal"):
        seconds *= 2
        run_queued(STOPPED, OTIS_SECONDS=seconds)
    run_queued(0, OTIS_SECONDS=0)
    assert not Path("queued").exists()
    assert_resumed("out.h5", job)


@tap.test
def restarts_run_out():
    submit(OTIS_ARGUMENTS=f"{long_job(10**6)} -o out.h5", OTIS_SECONDS=0.01, OTIS_RESTARTS=1)
    run_queued(STOPPED)
    run_queued(STOPPED)
    assert not Path("queued").exists()


@tap.test
def a_failure_is_not_submitted_again():
    submit(OTIS_ARGUMENTS="pairwise missing.h5 --metric gw -o out.h5")
    run_queued(BAD_INPUT)
    assert not Path("queued").exists()


tap.run()
