"""What a table is, what it is given, and how it is printed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bench:
    """The settings of one run of the benchmark."""

    otis: Path
    data: Path
    scratch: Path
    count: int | None  # spaces per set: 0 for all, None for the row's own choice
    points: int | None  # a cap on the size of single problems, for a quick trial
    seed: int
    repeats: int


@dataclass(frozen=True)
class Table:
    """Each row measures something and returns a cell per column."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Mapping[str, Callable[[Bench], Sequence[str]]]

    def show(self, bench: Bench, names: Sequence[str]) -> None:
        """Prints the rows named, as they finish: all of them if the table is named or none is."""
        chosen = [row for row in self.rows if not names or self.name in names or row in names]
        if not chosen:
            return
        widths = [max(map(len, self.rows)), *(max(len(column), 9) for column in self.columns)]

        def line(*cells: str) -> None:
            padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
            print("|", " | ".join(padded), "|", flush=True)

        print(f"\n{self.title}\n")
        line("Input", *self.columns)
        line(*("-" * width for width in widths))
        for row in chosen:
            line(row, *self.rows[row](bench))


def duration(seconds: float) -> str:
    for unit, scale in (("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"


def verdict(target: str, met: bool) -> str:
    return f"{target} {'met' if met else 'MISSED'}"
