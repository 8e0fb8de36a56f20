"""The scripts of jobs/ under a real Slurm. `make test-slurm` runs this in with-slurm.sh."""

import contextlib
import json
import os
import re
import shlex
import signal
from pathlib import Path

import h5py

import tap
from driver import BAD_INPUT, FAILED, STOPPED, finish
from scripts import JOBS, assert_resumed, has_work, long_job, wait_until
from sweeping import FILE, FOLDER, column, write_data

# These tests must never reach a site's own Slurm.
assert "otis-slurm-" in os.environ["SLURM_CONF"]

SMALL = "--nodes=1 --ntasks=2 --ntasks-per-node=2 --cpus-per-task=1"


def slurm(command):
    return finish(shlex.split(command)).stdout.strip()


def submit(script, arguments, options=""):
    return slurm(
        f"sbatch --parsable {SMALL} {options} {shlex.quote(str(JOBS / script))} {arguments}"
    )


def field(job, name):
    """For an array, of each of its tasks."""
    return re.findall(rf"\b{name}=(\S+)", slurm(f"scontrol show job {job}"))


def logs():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


def assert_ends(job, *statuses):
    wait_until(lambda: not slurm("squeue --noheader"))
    assert field(job, "ExitCode") == [f"{status}:0" for status in statuses], logs()


def ranks_at_work(pattern):
    """Waits for some work in a checkpoint, and returns the processes that write to it."""
    wait_until(lambda: has_work(pattern))
    journals = {path.resolve() for path in Path().glob(pattern)}
    ranks = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if any(link.readlink() in journals for link in (process / "fd").iterdir()):
                ranks.add(int(process.name))
    assert len(ranks) == 2
    return ranks


def run_out_of_time(job, ranks):
    """Has Slurm send the script's own --signal. It looks only twice a minute, so the ranks are held
    until then; the SIGCONT that it sends first wakes them."""
    for rank in ranks:
        os.kill(rank, signal.SIGSTOP)
    slurm(f"scontrol update JobId={job} TimeLimit=5")
    wait_until(lambda: not any(Path(f"/proc/{rank}").exists() for rank in ranks))
    slurm(f"scontrol update JobId={job} TimeLimit=60")


@tap.test
def slurm_listens_where_there_is_only_loopback():
    wait_until(lambda: finish(["sinfo", "--noheader", "--format=%T"], None).stdout == "idle\n")
    listeners = slurm("ss --listening --tcp --processes")
    assert "slurmctld" in listeners
    assert "slurmd" in listeners
    assert [link["ifname"] for link in json.loads(slurm("ip -json link show up"))] == ["lo"]


@tap.test
def a_run_requeues_itself_twice_and_ends_as_an_unbroken_one():
    command = long_job(100)
    job = submit("run.slurm", f"{command} -o out.h5")
    for run in range(2):
        run_out_of_time(job, ranks_at_work(f"out.h5.ckpt/*-{run}-*.journal"))
    assert_ends(job, 0)
    assert field(job, "Restarts") == ["2"]
    assert logs().count("stopped on a signal") == 2
    assert_resumed("out.h5", command)


@tap.test
def a_cancelled_run_keeps_its_checkpoint_and_stays_cancelled():
    job = submit("run.slurm", f"{long_job(1000)} -o out.h5")
    ranks_at_work("out.h5.ckpt/*.journal")
    slurm(f"scancel {job}")
    wait_until(lambda: not slurm("squeue --noheader"))
    assert (field(job, "JobState"), field(job, "Restarts")) == (["CANCELLED"], ["0"])
    assert list(Path("out.h5.ckpt").glob("*.journal"))


@tap.test
def a_failure_or_the_last_restart_is_not_requeued():
    assert_ends(submit("run.slurm", "pairwise missing.h5 --metric gw -o out.h5"), BAD_INPUT)
    command = f"{long_job(10**6)} -o out.h5 --time-limit 0.01"
    assert_ends(submit("run.slurm", command, "--export=ALL,OTIS_RESTARTS=0"), STOPPED)


@tap.test
def an_array_requeues_one_task_and_ends_with_a_whole_table():
    command = long_job(100)
    write_data("a")
    write_data("b", seed=1)
    FILE.write_text("""\
grid: {data: [a, b, in]}
steps: [{pairwise: $data.h5, metric: gw, starts: 100}]
""")
    job = submit("sweep.slurm", FILE, "--array=1-3")
    run_out_of_time(f"{job}_3", ranks_at_work(f"{FOLDER}/pairwise-in*.ckpt/*.journal"))
    assert_ends(job, 0, 0, 0)
    assert sorted(field(job, "Restarts")) == ["0", "0", "1"]
    assert column("status") == ["done"] * 3
    assert_resumed(FOLDER / column("result")[2], command)


@tap.test
def an_array_with_gaps_is_refused():
    assert_ends(submit("sweep.slurm", FILE, "--array=0,2"), BAD_INPUT, BAD_INPUT)
    assert "one range" in logs()


@tap.test
def the_regression_run_notices_a_change():
    def regress(folders, status):
        file = shlex.quote(str(JOBS / "regression.yaml"))
        assert_ends(submit("regression.slurm", f"{file} {folders}"), status)

    regress("first", 0)
    assert logs().count("GLPK") == len(column("status", "first"))
    regress("second first", 0)
    assert logs().count(" agree ") == len(list(Path("first").glob("*.h5"))) > 0
    regress("second first", BAD_INPUT)
    with h5py.File(Path("first", column("result", "first")[0]), "r+") as file:
        file["values"][1, 2] *= 1 + 1e-6
    regress("third first", FAILED)
    assert "/values[1, 2]" in logs()


tap.run()
