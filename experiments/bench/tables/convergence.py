"""How Sinkhorn, Bregman ADMM and the proximal method near the exact optimum. Nothing is timed."""

import subprocess
from functools import partial

import h5py
import numpy as np

from ..driver import EXIT_NOT_CONVERGED
from ..table import Bench, Table

POINTS = 100
ITERATIONS = (10, 30, 100, 300, 1000, 3000)
METHODS = (
    ("sinkhorn", 1e-2),
    ("sinkhorn", 1e-3),
    ("sinkhorn", 1e-4),
    ("badmm", 1e-1),
    ("badmm", 1e-2),
    ("proximal", 1e-1),
    ("proximal", 1e-2),
)


def write_problem(bench: Bench) -> list[str]:
    """Squared distances in a square, scaled to a maximum of 1, between randomly weighted points."""
    random = np.random.default_rng(bench.seed)
    x, y = random.random((2, POINTS, 2))
    a, b = random.random((2, POINTS))
    cost = ((x[:, None] - y) ** 2).sum(2)
    arrays = {"cost-matrix": cost / cost.max(), "weights-a": a, "weights-b": b}
    for name, array in arrays.items():
        np.save(bench.scratch / f"{name}.npy", array)
    return [f"--{name}={bench.scratch / name}.npy" for name in arrays]


def solve(bench: Bench, options: list[str]) -> h5py.File:
    output = bench.scratch / "convergence.h5"
    command = [str(bench.otis), "solve", *options, f"--output={output}", "--overwrite", "--quiet"]
    if subprocess.run(command, check=False).returncode not in (0, EXIT_NOT_CONVERGED):
        raise SystemExit(f"{' '.join(command)} failed")
    return h5py.File(output)


def row(solver: str, eps: float, bench: Bench) -> list[str]:
    problem = write_problem(bench)
    with solve(bench, problem) as result:
        optimum = result["value"][()]
    cells = []
    for limit in ITERATIONS:
        options = [f"--solver={solver}", f"--eps={eps}", "--tol=0", f"--max-iter={limit}"]
        with solve(bench, problem + options) as result:
            excess = result["value"][()] / optimum - 1
            cells.append(f"{excess:.0e} ({result['marginal_error'][()]:.0e})")
    return cells


TABLE = Table(
    name="convergence",
    title="Relative error against the exact optimum by iteration (error of the marginals)",
    columns=[str(limit) for limit in ITERATIONS],
    rows={f"{solver}-{eps:g}": partial(row, solver, eps) for solver, eps in METHODS},
)
