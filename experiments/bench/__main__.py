"""Prints the benchmark's tables as Markdown."""

import argparse
import os
import tempfile
from pathlib import Path

# Before NumPy loads, and inherited by otis: BLAS picks its best kernel, and runs on one thread.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from . import peer
from .table import Bench
from .tables import (
    batch,
    classify,
    convergence,
    entropic_gromov,
    held_out,
    scaling,
    sinkhorn,
    solve,
    speed,
    spread,
)

TABLES = (
    speed.TABLE,
    scaling.TABLE,
    held_out.TABLE,
    *solve.TABLES,
    *batch.TABLES,
    classify.TABLE,
    sinkhorn.TABLE,
    entropic_gromov.TABLE,
    convergence.TABLE,
    spread.TABLE,
)


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {table.name}: {' '.join(table.rows)}" for table in TABLES)
    parser = argparse.ArgumentParser(
        prog="bench",
        description=__doc__,
        epilog=f"tables and their rows:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", help="tables or rows to run (default: all)")
    parser.add_argument("--otis", type=Path, required=True, help="the driver")
    parser.add_argument(
        "--data", type=Path, required=True, help="holds graphs/, neurons/, dotmark/"
    )
    parser.add_argument("--count", type=int, help="spaces per set; 0 for all (default: by row)")
    parser.add_argument("--points", type=int, help="at most so many in a problem of `solve`")
    parser.add_argument("--seed", type=int, default=0, help="picks the subset (default: 0)")
    parser.add_argument("--repeats", type=int, default=3, help="best of so many (default: 3)")
    arguments = parser.parse_args()
    known = {name for table in TABLES for name in (table.name, *table.rows)}
    if unknown := set(arguments.names) - known:
        parser.error(f"no table or row is named {', '.join(sorted(unknown))}; see --help")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.count and arguments.count < 2:
        parser.error("--count must be 0 or at least 2")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(f"{peer.VERSION}; best of {arguments.repeats}; subsets of seed {arguments.seed}")
    with tempfile.TemporaryDirectory(prefix="otis-bench-") as scratch:
        bench = Bench(
            otis=arguments.otis.resolve(),
            data=arguments.data,
            scratch=Path(scratch),
            count=arguments.count,
            points=arguments.points,
            seed=arguments.seed,
            repeats=arguments.repeats,
        )
        for table in TABLES:
            table.show(bench, arguments.names)


main()
