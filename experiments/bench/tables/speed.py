"""The headline: the inputs that otis was tuned on, against their targets."""

from functools import partial

from ..comparison import COLUMNS, Case, compare
from ..inputs import graphs, neurons
from ..table import Bench, Table, verdict

# The case, the least speed-up and the largest mean value over POT's. Where that value
# varies much from pair to pair, the whole set is taken.
TARGETS = {
    "MUTAG": (Case(graphs("MUTAG"), "fgw", count=0), 50, 0.94),
    "PTC_MR": (Case(graphs("PTC_MR"), "fgw", count=0), 40, 0.98),
    "BZR": (Case(graphs("BZR"), "fgw"), 20, 1.001),
    "COX2": (Case(graphs("COX2"), "fgw"), 20, 1.001),
    "ENZYMES": (Case(graphs("ENZYMES"), "fgw"), 20, 1.001),
    "neurons": (Case(neurons, "gw"), 15, 1.001),
    "SYNTHETIC": (Case(graphs("SYNTHETIC"), "fgw", count=90), 12, 1.001),
    "MUTAG-8-starts": (Case(graphs("MUTAG"), "fgw", count=0, starts=8), 6, 0.91),
}


def row(case: Case, speed_up: float, value_ratio: float, bench: Bench) -> list[str]:
    result = compare(bench, case)
    *cells, value_cell = result.cells()
    return [
        *cells,
        verdict(f">= {speed_up}x", result.speed_up >= speed_up),
        value_cell,
        verdict(f"<= {value_ratio}", result.value_ratio <= value_ratio),
    ]


TABLE = Table(
    name="speed",
    title="One thread against POT: FGW at alpha 0.5, and GW for the neurons",
    columns=(*COLUMNS[:-1], "Speed-up target", COLUMNS[-1], "Target for value"),
    rows={name: partial(row, *target) for name, target in TARGETS.items()},
)
