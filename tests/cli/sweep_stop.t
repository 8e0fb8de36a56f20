"""`sweep`: signals, kills and changes of the input in the middle of a step."""

import os
import shutil
import signal
import time

import h5py

import tap
from driver import (
    FAILED,
    HANG_SECONDS,
    STOPPED,
    assert_identical,
    command_line,
    otis,
    read,
    started,
)
from sweeping import FILE, FOLDER, column, set_up, steps_run, sweep, write_data


def set_up_long(starts):
    set_up(f"""\
grid: {{data: [a, long, b]}}
steps: [{{pairwise: $data.h5, metric: gw, starts: {starts}, threads: 1}}]
""")
    write_data("long", sizes=range(10, 50))


def wait_for_journal(process):
    deadline = time.monotonic() + HANG_SECONDS
    while not any(path.stat().st_size > 3000 for path in FOLDER.glob("*long*.ckpt/*.journal")):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.001)


@tap.test_each([(signal.SIGTERM, 0), (signal.SIGUSR1, 2), (signal.SIGKILL, 0)])
def a_stopped_sweep_resumes_inside_a_cell(case):
    signal_number, ranks = case
    set_up_long(20)
    with started(command_line(f"sweep {FILE}", ranks=ranks)) as process:
        wait_for_journal(process)
        process.send_signal(signal_number)
        process.communicate(timeout=HANG_SECONDS)
    if signal_number != signal.SIGKILL:
        assert process.returncode == STOPPED
        assert column("status") == ["done", "pending", "pending"]
    assert steps_run(sweep()) == 2
    resumed = read(FOLDER / column("result")[1])
    assert resumed.attrs["resumed_fraction"] > 0
    otis("pairwise long.h5 --metric gw --starts 20 -o unbroken.h5")
    assert_identical(resumed, read("unbroken.h5"))


@tap.test
def the_time_limit_stops_a_sweep():
    set_up_long(100000)
    assert "--time-limit" in sweep("--time-limit 0.2", status=STOPPED).stderr
    assert column("status")[1:] == ["pending"] * 2


@tap.test
def input_that_changes_during_a_step_fails_it():
    set_up_long(20)
    with started(command_line(f"sweep {FILE}")) as process:
        wait_for_journal(process)
        write_data("long")
        process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == FAILED
    assert "changed while" in column("message")[1]


@tap.test
def input_that_is_touched_during_a_step_costs_nothing():
    set_up_long(20)
    with started(command_line(f"sweep {FILE}")) as process:
        wait_for_journal(process)
        os.utime("long.h5", (1, 1))
        process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == 0
    assert steps_run(sweep()) == 0


@tap.test_each(["the same input", "other classes"])
def a_result_that_a_kill_left_unrecorded_is_kept_for(case):
    set_up_long(20)
    with started(command_line(f"sweep {FILE}")) as process:
        wait_for_journal(process)
        process.kill()
    shutil.copytree(FOLDER, "whole")
    sweep("-o whole")
    name = column("result", "whole")[1]
    shutil.copy(f"whole/{name}", FOLDER)
    placed = (FOLDER / name).read_bytes()
    if case == "other classes":
        with h5py.File("long.h5", "r+") as file:
            file.pop("classes", None)
            file["classes"] = range(40)
    sweep(ranks=2)
    assert ((FOLDER / name).read_bytes() == placed) == (case == "the same input")
    assert len(list(FOLDER.glob("*.old-*"))) == (case == "other classes")
    assert not list(FOLDER.glob("*.ckpt"))
    assert steps_run(sweep()) == 0


tap.run()
