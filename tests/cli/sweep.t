"""`sweep`: what it runs, skips and writes. sweep_file.t is about reading the file, and sweep_stop.t
about what happens during a step."""

import csv
import fcntl
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import h5py
import numpy as np

import samples
import tap
from driver import (
    BAD_INPUT,
    FAILED,
    HANG_SECONDS,
    NOT_CONVERGED,
    assert_identical,
    assert_refused,
    command_line,
    finish,
    otis,
    read,
    started,
)
from sweeping import FILE, FOLDER, GRID, column, set_up, steps_run, sweep, table, write_data


def results():
    return {path.name: path.read_bytes() for path in FOLDER.glob("*.h5")}


@tap.test_each([0, 3])
def cells_equal_the_commands_run_alone(ranks):
    set_up()
    assert steps_run(sweep(ranks=ranks)) == 8
    rows = table()
    assert [row["data"] + row["wl"] for row in rows] == ["a0", "a2", "b0", "b2"]
    for row in rows:
        options = f"--metric fgw --alpha 0,.5 --wl {row['wl']} --tol 1e-3 --plans"
        otis(f"pairwise {row['data']}.h5 {options} -o alone.h5 --overwrite")
        result = read(FOLDER / row["result"])
        assert_identical(result, read("alone.h5"))
        assert result.attrs["ranks"] == max(ranks, 1)
        assert row["status"] == "done"
        assert float(row["seconds"]) > 0
        assert np.isclose(float(row["values_mean"]), result.values.mean(), rtol=1e-13, atol=0)


@tap.test_each([0, 2])
def a_chain_shares_its_first_steps(ranks):
    set_up("""\
grid: {pick: [1, 2]}
steps:
  - {generate: sbm, count: 3, size: 8}
  - {solve: [$result@0, $result@$pick], metric: gw}
  - {solve: [$generate@0, $generate@$pick], metric: gw, root: yes}
  - verify
""")
    run = sweep(ranks=ranks)
    assert steps_run(run) == 7
    assert "does not exist" not in run.stderr
    for row in table():
        assert np.isclose(float(row["value_2"]), read(FOLDER / row["result"]).value)
        assert np.isclose(float(row["value_2"]) ** 2, float(row["value"]))


@tap.test
def the_table_has_the_accuracy_of_classify():
    set_up("""\
grid: {repeats: [4, 5]}
steps:
  - {generate: sbm, count: 30, size: 8, p-in: 0.5, p-out: 0.4}
  - {pairwise: $result, metric: gw}
  - {classify: $result, repeats: $repeats, folds: 3, c: [1, 10], gamma: 1, k: 1}
""")
    assert steps_run(sweep(ranks=2)) == 4
    for row in table():
        accuracy = read(FOLDER / row["result"]).accuracy
        assert len(accuracy) == int(row["repeats"])
        assert accuracy.std() > 0
        assert np.isclose(float(row["accuracy_mean"]), accuracy.mean())
        assert np.isclose(float(row["accuracy_std"]), accuracy.std())


@tap.test_each(["TOY", "gw"])
def the_folder_of_results_is_no_input(folder):
    set_up("steps: [{pairwise: TOY, metric: gw}]")
    samples.write_tu("TOY", samples.molecules([3, 4]))
    assert [steps_run(sweep(f"-o {folder}")) for _ in range(2)] == [1, 0]


@tap.test
def notes_in_a_data_set_are_no_input():
    set_up("steps: [{pairwise: TOY, metric: gw}]")
    samples.write_tu("TOY", samples.molecules([3, 4]))
    sweep()
    for name in ("README.txt", "TOY_notes.txt", "._TOY_A.txt"):
        Path("TOY", name).write_text("a note")
    assert steps_run(sweep()) == 0


@tap.test
def a_run_on_part_of_the_grid_leaves_the_whole_table():
    set_up()
    sweep()
    rows = table()
    assert "table-data-b-wl-2.csv" in sweep("data=b wl=2").stdout
    assert table() == rows


@tap.test_each(["no.h5", "a.h5"])
def a_full_disk_gives_exit_2(data):
    set_up(f"steps: [info: {data}]")
    run = finish(["prlimit", "--fsize=500", *command_line(f"sweep {FILE}")], BAD_INPUT)
    assert ".failed" in run.stderr


@tap.test
def a_record_that_a_kill_left_provisional_is_completed():
    set_up()
    sweep()
    rows = table()
    record = FOLDER / ".records" / rows[0]["result"].replace(".h5", ".done")
    with h5py.File(record, "r+") as file:
        file.attrs["content"] = 0
        del file["names"], file["values"]
    assert steps_run(sweep()) == 0
    assert table() == rows


@tap.test
def grids_have_their_own_options_and_steps():
    set_up("""\
defaults: {wl: ~, alpha: [0, 1]}
labels: note
grid:
  - {data: a, wl: [1, 2], note: first}
  - {data: b, alpha: [[0.25, 0.5, 0.75]]}
  - steps: [{pairwise: b.h5, metric: gw}]
steps:
  - {pairwise: $data.h5, metric: fgw, alpha: $alpha, wl: $wl}
""")
    sweep()
    made = [read(FOLDER / name).attrs for name in column("result")]
    assert [attrs["wl"] for attrs in made] == [1, 2, 0, 0]
    assert [np.size(attrs["alpha"]) for attrs in made] == [2, 2, 3, 1]
    assert column("note") == ["first", "first", "", ""]
    assert column("alpha")[1:3] == ["0,1", "0.25,0.5,0.75"]


@tap.test
def the_command_line_sets_variables_and_the_folder():
    set_up()
    sweep()
    sweep("data=b -o deep/er/")
    assert column("result", "deep/er", "table-data-b.csv") == column("result")[2:]
    assert_refused(command_line(f"sweep {FILE} date=b"), "date")
    assert_refused(command_line(f"sweep {FILE} {FILE}"), "NAME=VALUE")
    assert_refused(command_line(f"sweep {FILE} -o a.h5"), "a.h5", "cannot write")


@tap.test
def a_dry_run_writes_nothing():
    set_up()
    assert sweep("--dry-run").stdout.count("pending") == 4
    assert not FOLDER.exists()
    sweep("--shard 1/4")
    assert "cell 1 data=a wl=2: done" in sweep("--dry-run").stdout


@tap.test
def what_is_done_is_skipped_even_if_touched():
    set_up()
    sweep()
    before, rows = results(), table()
    assert steps_run(sweep()) == 0
    os.utime("a.h5", (1, 1))
    FOLDER.rename("moved")
    shutil.copytree("moved", FOLDER)
    assert steps_run(sweep()) == 0
    assert (results(), table()) == (before, rows)


@tap.test
def other_options_give_other_files():
    set_up()
    sweep()
    before = results()
    FILE.write_text(GRID.replace("0.001", "0.002"))
    assert steps_run(sweep()) == 8
    assert before.items() < results().items()
    assert read(FOLDER / column("result")[0]).attrs["tol"] == 0.002


@tap.test
def a_result_of_changed_input_is_kept_and_computed_again():
    set_up()
    sweep()
    before, rows = results(), table()
    write_data("a", seed=5)
    sweep("--shard 3/4")
    assert column("status") == ["pending", "pending", "done", "done"]
    run = sweep()
    assert steps_run(run) == 4
    assert column("values_mean")[0] != rows[0]["values_mean"]
    kept = rows[0]["result"].replace(".h5", ".old-1.h5")
    assert kept in run.stderr
    assert results()[kept] == before[rows[0]["result"]]


@tap.test
def a_change_of_the_same_size_and_date_is_seen_in_a_folder_and_an_option():
    set_up("steps: [{solve: [TOY@0, TOY@1], metric: fgw, weights-a: w.csv}]")
    samples.write_tu("TOY", samples.molecules([3, 4]))
    Path("w.csv").write_text("1\n2\n3\n")
    sweep()
    for path in (Path("w.csv"), Path("TOY/TOY_node_labels.txt")):
        status = path.stat()
        path.write_text("7" + path.read_text()[1:])
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert steps_run(sweep()) == 1


@tap.test
def a_check_is_run_again_when_the_data_behind_it_change():
    set_up("steps: [{verify: old.h5}]")
    otis("pairwise a.h5 --metric gw -o old.h5")
    sweep()
    write_data("a", seed=5)
    assert "differs" in sweep(status=FAILED).stderr


@tap.test_each(["removed", "damaged", "unrecorded"])
def a_result_is_computed_again_if(case):
    set_up()
    sweep()
    path = FOLDER / column("result")[1]
    expected = read(path)
    if case == "removed":
        path.unlink()
    elif case == "damaged":
        path.write_bytes(path.read_bytes()[:-8])
    else:
        (FOLDER / ".records" / f"{path.stem}.done").write_text("torn")
    assert steps_run(sweep()) == 2
    assert_identical(read(path), expected)


@tap.test_each([0, 2])
def a_failed_cell_stops_no_other_and_loses_nothing(ranks):
    set_up()
    sweep("--shard 0/4")
    Path("a.h5").rename("away.h5")
    run = sweep(status=FAILED, ranks=ranks)
    assert run.stderr.count("pairwise failed") == 2
    assert run.stderr.startswith("otis: 'a.h5' does not exist")
    assert column("status") == ["failed", "failed", "done", "done"]
    assert "a.h5" in column("message")[0]
    assert column("result")[0] == column("values_mean")[0] == ""
    Path("away.h5").rename("a.h5")
    assert steps_run(sweep()) == 2
    assert column("status") == ["done"] * 4


@tap.test
def a_shared_step_fails_once():
    set_up("grid: {n: [1, 2]}\nsteps: [{pairwise: no.h5, metric: gw}, {verify: ~, sample: $n}]")
    assert steps_run(sweep(status=FAILED)) == 1
    assert column("status") == ["failed"] * 2


@tap.test
def what_did_not_converge_stays_so():
    set_up("steps: [{pairwise: a.h5, metric: gw, max-iter: 1, tol: 0}]")
    write_data("a", sizes=range(20, 26))
    assert [steps_run(sweep(status=NOT_CONVERGED)) for _ in range(2)] == [1, 0]
    assert column("status") == ["not converged"]


@tap.test_each([["0/3", "1/3", "2/3"], ["0/1"] * 3])
def jobs_at_once_run_each_step_once_and_leave_a_whole_table(shards):
    set_up("""\
grid: {data: [a, b], seed: [1, 2, 3, 4, 5, 6]}
steps: [{pairwise: $data.h5, metric: gw}, {verify: $result, seed: $seed}]
""")
    with ExitStack() as stack:
        commands = (command_line(f"sweep {FILE} --shard {shard}") for shard in shards)
        jobs = [stack.enter_context(started(command)) for command in commands]
        printed = "".join(job.communicate(timeout=HANG_SECONDS)[0] for job in jobs)
    assert [job.returncode for job in jobs] == [0] * 3
    assert printed.count("== cell") == 2 + 12
    assert column("status") == ["done"] * 12


@tap.test
def a_step_that_another_job_holds_is_put_off():
    set_up()
    sweep("--shard 0/4")
    path = FOLDER / column("result")[0]
    path.unlink()
    with (FOLDER / ".records" / f"{path.stem}.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with started(command_line(f"sweep {FILE}")) as process:
            assert any("waiting for another job" in line for line in process.stdout)
            assert len(results()) == 3
            lock.close()
            assert process.wait(HANG_SECONDS) == 0
    assert column("status") == ["done"] * 4


@tap.test_each(["4/4", "-1/4", "1", "0/0", "a/b", "/"])
def a_bad_shard_is_refused(shard):
    set_up()
    assert_refused(command_line(f"sweep {FILE} --shard={shard}"), "--shard", shard)


@tap.test
def text_stays_text():
    set_up(r"""
grid:
  data: ["=1+1", "@SUM(A1)", "+x", "-x", " =2", "-1.5", "a,\"b\"\nc", "x;=3", "`touch h`; é"]
steps: [{info: $data}]
""")
    sweep(status=FAILED)
    marked = ["'=1+1", "'@SUM(A1)", "'+x", "'-x", "' =2"]
    assert column("data") == [*marked, "-1.5", 'a,"b"\nc', "x;'=3", "`touch h`; é"]
    assert all("No such file" in message for message in column("message"))
    with (FOLDER / "table.csv").open(newline="", encoding="utf-8") as file:
        assert not any(
            field.startswith("=") for row in csv.reader(file, delimiter=";") for field in row
        )
    assert not Path("h").exists()


tap.run()
