"""otis against POT on the same pairs, one thread each."""

import math
from dataclasses import dataclass

from experiments.reference.matrices import with_wl_labels

from . import driver, inputs, peer
from .table import Bench, duration

COLUMNS = ("Pairs", "POT per pair", "otis per pair", "Speed-up", "Value over POT's")


@dataclass(frozen=True)
class Case:
    source: inputs.Source
    metric: str
    count: int = 100  # spaces, so that POT takes a few seconds
    structure: str | None = None
    wl: int = 0
    starts: int = 0  # of otis; POT always has its one

    def options(self) -> list[str]:
        named = {name: getattr(self, name) for name in ("metric", "structure", "wl", "starts")}
        return [f"--{name}={value}" for name, value in named.items() if value]


@dataclass(frozen=True)
class Comparison:
    pairs: int
    peer_seconds: float
    otis_seconds: float
    value_ratio: float  # of the mean values: below 1, otis found better plans

    @property
    def speed_up(self) -> float:
        return self.peer_seconds / self.otis_seconds

    def cells(self) -> list[str]:
        return [
            str(self.pairs),
            duration(self.peer_seconds / self.pairs),
            duration(self.otis_seconds / self.pairs),
            f"{self.speed_up:.1f}x",
            f"{self.value_ratio:.4f}",
        ]


def compare(bench: Bench, case: Case) -> Comparison:
    """The two sides take turns, so that a busy spell of the machine slows both."""
    spaces = inputs.subset(bench, case.source, case.count)
    time_peer = peer.pairwise_timer(with_wl_labels(spaces, case.wl), case.metric, case.structure)
    theirs, ours = [], []
    for _ in range(bench.repeats):
        ours.append(driver.time_pairwise(bench, spaces, case.options()))
        theirs.append(time_peer())
    return Comparison(
        pairs=math.comb(len(spaces), 2),
        peer_seconds=min(timing.seconds for timing in theirs),
        otis_seconds=min(timing.seconds for timing in ours),
        value_ratio=ours[0].mean_value / theirs[0].mean_value,
    )
