"""What the tests of `sweep` share."""

import csv
from pathlib import Path

import samples
from driver import otis
from experiments.reference.spaces import write_collection

FILE = Path("grid.yaml")
FOLDER = Path("grid-results")

GRID = """\
grid:
  data: [a, b]
  wl: [0, 2]
steps:
  - pairwise: $data.h5
    metric: fgw
    alpha: [0, 0.5]
    wl: $wl
    tol: 0.001
    plans: true
  - verify
"""


def write_data(name, seed=0, sizes=range(4, 9)):
    write_collection(f"{name}.h5", samples.molecules(sizes, seed=seed))


def set_up(text=GRID):
    write_data("a")
    write_data("b", seed=1)
    FILE.write_bytes(text if isinstance(text, bytes) else text.encode())


def sweep(arguments="", **run):
    return otis(f"sweep {FILE} {arguments}", **run)


def table(folder=FOLDER, file_name="table.csv"):
    with Path(folder, file_name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(name, *place):
    return [row[name] for row in table(*place)]


def steps_run(run):
    return sum(line.startswith("== cell") for line in run.stdout.splitlines())
