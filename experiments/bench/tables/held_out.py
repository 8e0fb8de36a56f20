"""Inputs that nothing was tuned on, to show what carries over. They have no targets."""

from functools import partial

from ..comparison import COLUMNS, Case, compare
from ..inputs import clouds, graphs, randomly_weighted
from ..table import Bench, Table

CASES = {
    "ENZYMES-w": Case(graphs("ENZYMES"), "w"),
    "MUTAG-adjacency": Case(graphs("MUTAG"), "fgw", structure="adjacency"),
    "MUTAG-wl-2": Case(graphs("MUTAG"), "fgw", wl=2),
    "IMDB-BINARY-gw": Case(graphs("IMDB-BINARY"), "gw"),
    "PROTEINS_full": Case(graphs("PROTEINS_full"), "fgw"),
    "NCI1": Case(graphs("NCI1"), "fgw"),
    "BZR-random-weights": Case(randomly_weighted(graphs("BZR")), "fgw"),
    "clouds-300-w": Case(clouds, "w", count=30),
    "clouds-300-gw": Case(clouds, "gw", count=8),
}


def row(case: Case, bench: Bench) -> list[str]:
    return compare(bench, case).cells()


TABLE = Table(
    name="held-out",
    title="One thread against POT on other inputs: FGW at alpha 0.5 unless named",
    columns=COLUMNS,
    rows={name: partial(row, case) for name, case in CASES.items()},
)
