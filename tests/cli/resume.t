"""Checkpoints: whatever ends a run, the same command finishes it with the same bits."""

import contextlib
import itertools
import os
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np

import samples
import tap
from driver import (
    FAILED,
    HANG_SECONDS,
    NOT_CONVERGED,
    OUTPUT,
    STOPPED,
    assert_identical,
    assert_refused,
    command_line,
    otis,
    read,
    started,
)
from experiments.reference.spaces import write_collection

FOLDER = Path(f"{OUTPUT}.ckpt")
HEADER = struct.Struct("6q")  # job, unit, unfinished, offset, size, checksum
JOB = "pairwise in.h5 --metric fgw --alpha 0,.5,1 --starts 2 --threads 1"
ENDLESS = f"pairwise in.h5 --metric gw --starts 300 --threads 1 -o {OUTPUT}"


def write_input(seed=0):
    spaces = samples.molecules(range(10, 50), seed=seed)
    write_collection("in.h5", spaces + samples.renumbered(spaces[::9]))


def unbroken(job=JOB):
    otis(f"{job} -o unbroken.h5 --overwrite")
    return read("unbroken.h5")


def journal_bytes():
    sizes = []
    for path in FOLDER.glob("*.journal"):
        try:
            sizes.append(path.stat().st_size)
        except FileNotFoundError:
            continue
    return sum(sizes)


def records(journal):
    """The bytes of each record."""
    data, found = journal.read_bytes(), []
    while len(data) > HEADER.size:
        end = HEADER.size + HEADER.unpack_from(data)[4]
        found.append(data[HEADER.size : end])
        data = data[end:]
    return found


def wait_for_journal(process, size):
    """Until the journals hold more than `size` bytes, or the process has ended."""
    deadline = time.monotonic() + HANG_SECONDS
    while journal_bytes() <= size and process.poll() is None:
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.0005)


def interrupt(arguments, signal_number=signal.SIGKILL, size=3000, **launch):
    with started(command_line(arguments, **launch)) as process:
        wait_for_journal(process, size)
        process.send_signal(signal_number)
        stderr = process.communicate(timeout=HANG_SECONDS)[1]
    return process.returncode, stderr


def assert_resumes(expected, job=JOB, **launch):
    assert "resumed" in otis(f"{job} -o {OUTPUT}", **launch).stdout
    result = read()
    assert_identical(result, expected)
    assert result.attrs["checksum"] == expected.attrs["checksum"]
    assert 0 < result.attrs["resumed_fraction"] <= 1
    assert not FOLDER.exists()


@tap.test
def an_unbroken_run_reuses_and_leaves_nothing():
    write_input()
    assert unbroken().attrs["resumed_fraction"] == 0
    assert {path.name for path in Path().iterdir()} == {"in.h5", "unbroken.h5"}


@tap.test_each(["", "--plans"])
def thirty_kills_at_random_moments(options):
    write_input()
    expected = unbroken(f"{JOB} {options}")
    random = np.random.default_rng(len(options))
    kills = 0
    while kills < 30:
        with started(command_line(f"{JOB} {options} -o {OUTPUT}")) as process:
            wait_for_journal(process, journal_bytes() if kills % 5 else -1)
            time.sleep(random.uniform(0, expected.attrs["seconds"] / 8))
            process.kill()
            kills += process.wait() == -signal.SIGKILL
        if OUTPUT.exists():
            assert_identical(read(), expected)
            OUTPUT.unlink()
    otis(f"{JOB} {options} -o {OUTPUT}")
    assert_identical(read(), expected)
    assert {path.name for path in Path().iterdir()} == {"in.h5", "unbroken.h5", OUTPUT.name}


def children(process):
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(word) for path in lists for word in path.read_text().split()]


@tap.test
def kills_of_any_or_all_ranks():
    write_input()
    expected = unbroken()
    random = np.random.default_rng(0)
    killed = 0
    for ranks, victims in [(2, [0]), (2, [1]), (3, [0, 1, 2]), (3, [2]), (2, [0, 1]), (3, [0, 1])]:
        with started(command_line(f"{JOB} -o {OUTPUT}", ranks=ranks)) as launcher:
            wait_for_journal(launcher, journal_bytes() + random.integers(3000))
            with contextlib.suppress(IndexError, OSError):  # the job may just have ended
                for pid in np.take(children(launcher), victims):
                    os.kill(pid, signal.SIGKILL)
            launcher.communicate(timeout=HANG_SECONDS)
            killed += launcher.returncode != 0
        if OUTPUT.exists():
            assert_identical(read(), expected)
            OUTPUT.unlink()
    assert killed > 0
    if not journal_bytes():
        interrupt(f"{JOB} -o {OUTPUT}")
    assert_resumes(expected, ranks=2)


@tap.test_each([(0, 3), (2, 0), (3, 2)])
def another_number_of_ranks_resumes(ranks):
    write_input()
    expected = unbroken()
    assert interrupt(f"{JOB} -o {OUTPUT}", signal.SIGTERM, ranks=ranks[0])[0] != 0
    assert_resumes(expected, ranks=ranks[1])


@tap.test_each([(signal.SIGTERM, 0), (signal.SIGUSR1, 0), (signal.SIGUSR1, 2)])
def a_signal_gives_exit_75(case):
    write_input()
    status, stderr = interrupt(ENDLESS, case[0], size=0, ranks=case[1])
    assert status == STOPPED, stderr
    assert not OUTPUT.exists()
    assert journal_bytes() > 0


@tap.test_each([0, 2])
def the_time_limit_gives_exit_75(ranks):
    write_input()
    stderr = otis(f"{ENDLESS} --starts 100000 --time-limit 0.1", STOPPED, ranks=ranks).stderr
    assert "--time-limit" in stderr
    assert not OUTPUT.exists()


DAMAGE = {
    "cut short": lambda data: data[:-7],
    "zeros at the end": lambda data: data[:-20] + bytes(4096),
    "a changed byte": lambda data: data[:-600] + bytes([data[-600] ^ 1]) + data[-599:],
}


@tap.test_each(DAMAGE)
def a_damaged_journal_loses_only_its_end(name):
    write_input()
    expected = unbroken()
    interrupt(f"{JOB} -o {OUTPUT}", size=9000)
    (journal,) = FOLDER.glob("*.journal")
    journal.write_bytes(DAMAGE[name](journal.read_bytes()))
    assert_resumes(expected)


@tap.test_each(["the journal", "the output"])
def a_full_disk_loses_nothing(where):
    write_input()
    expected = unbroken()
    limit = 9000 if where == "the journal" else Path("unbroken.h5").stat().st_size - 1000
    run = subprocess.run(
        command_line(f"{JOB} -o {OUTPUT}"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        check=False,
    )
    assert run.returncode == FAILED, run.stderr
    assert (b".journal" in run.stderr) == (where == "the journal"), run.stderr
    assert not OUTPUT.exists()
    assert_resumes(expected)


@tap.test_each(["input", "--seed 1", "--alpha 0,.5,.9999999999999999", "--plans", "--root"])
def work_on_something_else_is_neither_used_nor_removed(change):
    write_input()
    expected = unbroken()
    interrupt(f"{JOB} -o {OUTPUT}")
    before = journal_bytes()
    if change == "input":
        write_input(seed=1)
    other = otis(f"{JOB} {change.removeprefix('input')} -o {OUTPUT}")
    assert FOLDER.name in other.stderr
    assert read().attrs["resumed_fraction"] == 0
    assert journal_bytes() == before
    OUTPUT.unlink()
    write_input()
    assert_resumes(expected)


@tap.test_each([signal.SIGKILL, signal.SIGTERM])
def a_long_tile_is_kept_in_part(signal_number):
    """The estimate of a tile's cost leaves out the number of features, so this job is one tile."""
    random = np.random.default_rng(0)
    spaces = [samples.Space(6, features=random.random((6, 8000))) for _ in range(30)]
    write_collection("in.h5", spaces)
    job = "pairwise in.h5 --metric w --cost cityblock --plans --threads 1 --checkpoint-every 0.01"
    expected = unbroken(job)
    interrupt(f"{job} -o {OUTPUT}", signal_number, size=HEADER.size)
    (journal,) = FOLDER.glob("*.journal")
    first = records(journal)[-1]
    interrupt(f"{job} -o {OUTPUT}", signal_number, size=journal_bytes() + HEADER.size)
    (journal,) = set(FOLDER.glob("*.journal")) - {journal}
    assert records(journal)[0].startswith(first)
    assert len(records(journal)[0]) > len(first)
    otis(f"{job} -o {OUTPUT}", ranks=2)
    assert_identical(read(), expected)


@tap.test
def a_run_resumes_in_the_instruction_set_that_it_began_in():
    write_input()
    otis(f"{JOB} -o unbroken.h5", isa="baseline")
    interrupt(f"{JOB} -o {OUTPUT}", isa="baseline")
    assert_resumes(read("unbroken.h5"))
    assert read().attrs["instruction_set"] == "baseline"


@tap.test
def a_second_job_on_one_output_is_refused():
    write_input()
    with started(command_line(ENDLESS)) as first:
        wait_for_journal(first, 0)
        os.kill(first.pid, signal.SIGSTOP)
        try:
            assert_refused(command_line(f"{JOB} -o {OUTPUT} --overwrite"), "another job")
        finally:
            os.kill(first.pid, signal.SIGCONT)
        assert journal_bytes() > 0


@tap.test
def the_starts_of_solve_resume():
    write_collection("in.h5", samples.clouds([60, 70]))
    job = "solve in.h5@0 in.h5@1 --metric gw --starts 1500 --threads 1"
    expected = unbroken(job)
    interrupt(f"{job} -o {OUTPUT}")
    otis(f"{job} -o {OUTPUT}", ranks=2)
    result = read()
    assert result.attrs["resumed_fraction"] > 0
    assert result.attrs["checksum"] == expected.attrs["checksum"]
    assert result.start_values.tobytes() == expected.start_values.tobytes()


@tap.test
def a_file_that_an_option_names_may_move():
    write_collection("in.h5", samples.clouds([60, 70]))
    np.savetxt("here.csv", np.arange(1, 61))
    job = f"solve in.h5@0 in.h5@1 --metric gw --starts 1500 --threads 1 -o {OUTPUT}"
    interrupt(f"{job} --weights-a here.csv")
    Path("here.csv").rename("there.csv")
    assert "resumed" in otis(f"{job} --weights-a there.csv").stdout


@tap.test
def checkpoints_cannot_be_incessant():
    assert_refused(command_line(f"{JOB} -o {OUTPUT} --checkpoint-every 0.009"), "0.01")


PLACED = {
    "pairwise": (JOB, 0),
    "pairwise, not converged": (f"{JOB} --max-iter 1 --tol 0", NOT_CONVERGED),
    "solve": ("solve in.h5@30 in.h5@31 --metric w", 0),
    "solve, not converged": ("solve in.h5@30 in.h5@31 --metric gw --max-iter 1", NOT_CONVERGED),
}


@tap.test_each(PLACED)
def a_run_that_was_killed_with_its_result_in_place_ends(case):
    write_input()
    job, status = PLACED[case]
    job += f" -o {OUTPUT}"
    otis(job, status)
    placed = OUTPUT.read_bytes()
    FOLDER.mkdir()
    (FOLDER / f"{int(read().attrs['fingerprint']) % 2**64:016x}.begun").touch()
    assert_refused(command_line(f"{job} --root"), "already exists")
    assert "in place" in otis(job, status, ranks=2).stdout
    assert OUTPUT.read_bytes() == placed
    assert not FOLDER.exists()
    assert_refused(command_line(job), "already exists")


@tap.test
def the_journals_of_such_a_run_go():
    write_input()
    unbroken()
    interrupt(f"{JOB} -o {OUTPUT}")
    Path("unbroken.h5").rename(OUTPUT)
    assert "in place" in otis(f"{JOB} -o {OUTPUT}").stdout
    assert not FOLDER.exists()


@tap.test
def a_result_of_several_windows_is_whole():
    places = np.random.default_rng(0).integers(0, 2000, size=2500).astype(float)
    write_collection("in.h5", [samples.Space(1, coords=np.array([[x]])) for x in places])
    otis(f"pairwise in.h5 --metric w -o {OUTPUT}", ranks=3)
    np.testing.assert_array_equal(read().values, np.subtract.outer(places, places) ** 2)
    otis(f"verify {OUTPUT} --sample 3")


@tap.test
def plans_of_many_copies_are_whole():
    """They are one tile, which takes several writes."""
    places = np.random.default_rng(0).permuted(np.tile(np.arange(12.0), (400, 1)), axis=1)
    write_collection("in.h5", [samples.Space(12, coords=x[:, None]) for x in places])
    otis(f"pairwise in.h5 --metric w --plans -o {OUTPUT}", ranks=2)
    plans = read().plans
    assert sorted(map(tuple, plans.pairs)) == list(itertools.combinations(range(400), 2))
    np.testing.assert_array_equal(plans.offsets, 12 * np.arange(len(plans.pairs) + 1))
    first, second = plans.pairs.repeat(12, axis=0).T
    np.testing.assert_array_equal(places[first, plans.row], places[second, plans.col])
    np.testing.assert_allclose(plans.mass, 1 / 12)


tap.run()
