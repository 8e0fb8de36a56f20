"""Ranks, threads and instruction sets."""

import os
import signal
import time
from pathlib import Path

import samples
import tap
from driver import (
    BAD_INPUT,
    HANG_SECONDS,
    MPIRUN,
    NOT_CONVERGED,
    OUTPUT,
    assert_identical,
    assert_refused,
    command_line,
    otis,
    pairwise,
    started,
)
from experiments.reference.spaces import write_collection
from objective import assert_values_of_plans

GRAPHS = samples.molecules([*samples.SIZES, *range(6, 36), 70])
OPTIONS = "--metric fgw --alpha 0,.5,1 --starts 2 --plans"


@tap.test_each([(0, 2), (0, 7), (1, 1), (2, 1), (2, 2), (3, 1), (5, 3)])
def the_same_bits_on_ranks_and_threads(team):
    ranks, threads = team
    spaces = GRAPHS + samples.renumbered(GRAPHS[::5])
    result = pairwise(spaces, f"{OPTIONS} --threads {threads}", ranks=ranks)
    assert (result.attrs["ranks"], result.attrs["threads"]) == (max(ranks, 1), threads)
    assert_identical(result, pairwise(spaces, f"{OPTIONS} --threads 1"))


@tap.test
def the_same_bits_on_ranks_for_two_collections():
    first = samples.with_random(samples.clouds(), weights=samples.uneven_weights)
    second = samples.clouds(range(5, 30), seed=8)
    assert_identical(pairwise(first, OPTIONS, second, ranks=3), pairwise(first, OPTIONS, second))


@tap.test_each([1, 2])
def more_ranks_than_tiles(count):
    spaces = GRAPHS[-count:]
    assert_identical(pairwise(spaces, OPTIONS, ranks=5), pairwise(spaces, OPTIONS))


@tap.test
def ranks_print_one_summary_and_pass_on_exit_3():
    write_collection("in.h5", GRAPHS)
    arguments = f"pairwise in.h5 --metric gw --max-iter 1 -o {OUTPUT} --overwrite"
    alone, together = (otis(arguments, NOT_CONVERGED, ranks=ranks).stdout for ranks in (0, 3))
    assert len(together.splitlines()) == len(alone.splitlines())


@tap.test_each(["baseline", "avx2", "avx512"])
def instruction_set(isa):
    write_collection("in.h5", GRAPHS[:2])
    probe = otis("pairwise in.h5 --metric w -o probe.h5", status=None, isa=isa)
    if probe.returncode == BAD_INPUT and isa != "baseline":
        raise tap.SkipError(probe.stderr.strip())
    spaces = samples.molecules(samples.SIZES + samples.LARGE_SIZES)
    result = pairwise(spaces, OPTIONS, isa=isa)
    assert result.attrs["instruction_set"] == isa
    assert_values_of_plans(result, spaces, [0, 0.5, 1])
    otis(f"verify {OUTPUT} --sample 30", isa=isa)


def two_ranks(arguments, second_isa):
    """A command line on which only rank 1 has OTIS_ISA set."""
    second = command_line(arguments, isa=second_isa)
    return [*command_line(arguments, ranks=1), ":", "-n", "1", *second]


@tap.test
def a_failure_on_one_rank_ends_all():
    write_collection("in.h5", GRAPHS)
    assert_refused(two_ranks(f"pairwise in.h5 --metric gw -o {OUTPUT}", "abacus"), "abacus")


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def process_fields(pid):
    """/proc/PID/stat from its third field, the state, which is X once the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return ["X"]


def user_seconds(pid):
    return int(process_fields(pid)[11]) / os.sysconf("SC_CLK_TCK")


@tap.test_each([0, 1])
def killing_a_rank_ends_all_and_leaves_no_result(victim):
    write_collection("in.h5", samples.clouds([40] * 100))
    Path("results").mkdir()
    long_job = command_line("pairwise in.h5 --metric gw --starts 500 --threads 1 -o results/a.h5")
    note_pid = 'echo $$ > "$OMPI_COMM_WORLD_RANK.pid"; exec "$@"'
    with started([*MPIRUN, "-n", "2", "sh", "-c", note_pid, "sh", *long_job]) as launcher:
        notes = [Path(f"{rank}.pid") for rank in range(2)]
        wait_until(lambda: all(note.exists() and note.read_text() for note in notes))
        pids = [int(note.read_text()) for note in notes]
        wait_until(lambda: user_seconds(pids[victim]) > 1)
        os.kill(pids[victim], signal.SIGKILL)
        launcher.communicate(timeout=HANG_SECONDS)
    assert launcher.returncode not in (0, NOT_CONVERGED)
    wait_until(lambda: all(process_fields(pid)[0] in "XZ" for pid in pids))
    assert [path.name for path in Path("results").iterdir()] == ["a.h5.ckpt"]


tap.run()
