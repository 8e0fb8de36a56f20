"""Sweep files as people type them: the same result as a clean one, or the line and the cause."""

import re
from pathlib import Path

import tap
from driver import assert_refused, command_line
from sweeping import FILE, GRID, column, set_up, steps_run, sweep

SAME = {
    "BOM and CRLF": "\ufeff" + GRID.replace("\n", "\r\n"),
    "UTF-16": GRID.encode("utf-16"),
    "document marks": f"# a grid\n---\n{GRID}---\n",
    "an exponent": GRID.replace("0.001", "1e-3"),
    "Yes": GRID.replace("true", "Yes"),
    "quotes": GRID.replace("0.001", "'0.001'").replace("$data.h5", '"${data}.h5"'),
    "a list with commas": GRID.replace("[0, 0.5]", "0, .5"),
    "a list in lines": GRID.replace(" [a, b]", "\n  - a\n  - b"),
    "dashes": GRID.replace("tol:", "--tol:"),
    "defaults spelled out": GRID.replace("tol:", "max_iter: 0\n    root: no\n    tol:"),
    "threads": GRID.replace("tol:", "threads: 1\n    tol:"),
    "a colon after a command": GRID.replace("verify", "verify:"),
    "a merge": GRID.replace("metric: fgw", "<<: [&m {metric: fgw, tol: 0.5}, *m]"),
}


@tap.test_each(SAME)
def nothing_is_left_to_do_with(case):
    set_up()
    sweep()
    names = column("result")
    text = SAME[case]
    FILE.write_bytes(text if isinstance(text, bytes) else text.encode())
    assert steps_run(sweep()) == 0
    assert column("result") == names


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60))
TEN = str(list(range(10)))

# What to replace, by what, and the line and a word of the message.
REFUSED = {
    "an unknown key": ("grid:", "grids:", 1, "'grids'"),
    "an unknown command": ("verify", "verfy", 11, "'verfy'"),
    "an unknown option": ("plans", "plams", 10, "'plams'"),
    "an unknown option that is off": ("plans: true", "plams: no", 10, "'plams'"),
    "an unknown metric": ("fgw", "fwg", 6, "'fwg'"),
    "no metric": ("    metric: fgw\n", "", 5, "--metric is needed"),
    "no metric for solve": ("verify", "solve: [a.h5@0, a.h5@1]", 11, "--metric is needed"),
    "options as operands": ("verify", "verify: {sample: 5}", 11, "line up under the command"),
    "options further in": ("verify", "verify:\n      sample: 5", 11, "line up under the command"),
    "options further in than an operand": ("    metric", "      metric", 6, "line up"),
    "an unknown variable": ("$data", "$data$more", 5, "$more"),
    "a variable that is not used": ("$wl", "1", 3, "$wl"),
    "a default that is not used": ("grid:", "defaults: {seed: 1}\ngrid:", 1, "$seed"),
    "a reserved name": ("wl: [", "status: [", 3, "'status'"),
    "a name with a dash": ("wl: [", "max-iter: [", 3, "'max-iter'"),
    "a bad value in the last cell": ("[0, 2]", "[0, 2.5]", 8, "'2.5'"),
    "a word for a number": ("0.001", "yes", 9, "'yes'"),
    "a number for a flag": ("true", "2", 10, "yes or no"),
    "a list for one number": ("0.001", "[0.1, 0.2]", 9, "'0.1,0.2'"),
    "no value": (" true", "", 10, "no value"),
    "no value within a path": ("[a, b]", "[a, ~]", 5, "$data has no value"),
    "an empty axis": ("[a, b]", "[]", 2, "no values"),
    "braces for a variable": ("0.001", "{wl}", 9, "$name"),
    "a lone dollar": ("$data.h5", "$data$", 5, "$$"),
    "a duplicate key": ("plans: true", "tol: 1", 10, "line 9"),
    "an option in two spellings": ("plans: true", "--tol: 1", 10, "twice"),
    "an output in a step": ("plans: true", "o: x.h5", 10, "--output"),
    "a sweep in a sweep": ("verify", "sweep: grid.yaml", 11, "sweep"),
    "too many operands": ("verify", "verify: [a, b]", 11, "one too many"),
    "a tab": ("  wl: [", "\twl: [", 3, "tabs"),
    "a no-break space": ("tol: ", "tol:\u00a0", 9, "no-break"),
    "a fence": ("grid:", "```yaml\ngrid:", 1, "```yaml"),
    "an open bracket": ("[0, 2]", "[0, 2", 4, "line 3"),
    "a tag": ("fgw", "!!python/name:os.system", 6, "tags"),
    "a NUL": ("fgw", r'"fgw\0"', 6, "NUL"),
    "a second document": ("steps:", "---\nsteps:", 5, "second document"),
    "an alias of itself": ("[a, b]", "&x [*x]", 2, "*x"),
    "an empty file": (GRID, "", 1, "empty"),
    "no steps": (GRID, "grid: {}", 1, "'steps'"),
    "steps with no dash": (GRID, "steps:\n  info: a.h5", 1, "list"),
    "an alias bomb": (GRID, BOMB, 15, "100000"),
    "aliases of long text": (GRID, f"- &x {'x' * 60000}\n" + "- *x\n" * 200, 107, "100000"),
    "long text in many cells": (
        GRID,
        f"labels: [p, q]\nsteps: [info: a]\ngrid: {{p: {'x' * 60000}, q: {list(range(9000))}}}",
        2,
        "256 MB",
    ),
    "deep nesting": (GRID, "[" * 5000, 1, "20 levels"),
    "a huge grid": (
        "grid:",
        f"labels: [p, q, r, s]\ngrid:\n  p: &ten {TEN}\n  q: *ten\n  r: *ten\n  s: *ten",
        2,
        "10000 cells",
    ),
}


@tap.test_each(REFUSED)
def refused_before_any_work(case):
    old, new, line, word = REFUSED[case]
    set_up(GRID.replace(old, new))
    assert_refused(command_line(f"sweep {FILE}"), f"{FILE}: line {line}:", word)


@tap.test
def ranks_refuse_together():
    set_up(GRID.replace("plans", "plams"))
    assert_refused(command_line(f"sweep {FILE}", ranks=2), "line 10")


@tap.test
def what_is_no_sweep_file_is_refused():
    set_up(GRID.replace("fgw", "fgw # café").encode("latin-1"))
    assert_refused(command_line(f"sweep {FILE}"), "line 6", "UTF-8")
    assert_refused(command_line("sweep a.h5"), "a.h5", "UTF-8")
    assert_refused(command_line("sweep missing.yaml"), "missing.yaml")
    assert_refused(command_line("sweep ."), "directory")
    FILE.write_text(GRID + "#" * 2**20)
    assert_refused(command_line(f"sweep {FILE}"), "limit")


@tap.test
def the_examples_of_the_docs_are_accepted():
    page = (Path(__file__).parents[2] / "docs/sweep.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        FILE.write_text(example)
        assert "cell 0" in sweep("--dry-run").stdout


tap.run()
