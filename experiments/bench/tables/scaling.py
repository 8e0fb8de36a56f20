"""Two threads, and two ranks, against one. Whole sets, since POT need not solve them."""

from functools import partial

from .. import inputs
from ..driver import time_pairwise
from ..table import Bench, Table, duration, verdict

TARGET = 1.85
TEAMS = ((1, 1), (1, 2), (2, 1))  # ranks and threads


def row(name: str, bench: Bench) -> list[str]:
    spaces = inputs.subset(bench, inputs.graphs(name), 0)
    passes = [
        [time_pairwise(bench, spaces, ["--metric=fgw"], *team).seconds for team in TEAMS]
        for _ in range(bench.repeats)
    ]
    alone, *together = map(min, zip(*passes, strict=True))
    cells = [duration(alone)]
    for seconds in together:
        cells += [f"{alone / seconds:.2f}x", verdict(f">= {TARGET}x", alone / seconds >= TARGET)]
    return cells


TABLE = Table(
    name="scaling",
    title="Two cores against one: FGW at alpha 0.5",
    columns=("One thread", "Two threads", "Target for threads", "Two ranks", "Target for ranks"),
    rows={f"{name}-scaling": partial(row, name) for name in ("MUTAG", "BZR")},
)
