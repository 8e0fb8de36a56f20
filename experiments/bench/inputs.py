"""The sets of spaces that are timed."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from experiments.reference.spaces import Space, read_tu

from .table import Bench

Source = Callable[[Bench], list[Space]]


def graphs(name: str) -> Source:
    return lambda bench: read_tu(bench.data / "graphs" / name)


def neurons(bench: Bench) -> list[Space]:
    """Each line of the CSV is a name, then the upper triangle of a distance matrix."""
    spaces = []
    for line in (bench.data / "neurons" / "icdm_euclidean.csv").read_text().splitlines()[1:]:
        triangle = np.array(line.split(",")[1:], dtype=np.float64)
        size = math.isqrt(2 * len(triangle)) + 1
        upper = np.zeros((size, size))
        upper[np.triu_indices(size, 1)] = triangle
        spaces.append(Space(size, structure=upper + upper.T))
    return spaces


def clouds(bench: Bench) -> list[Space]:
    """Gaussian clouds of 300 points in three dimensions, each with axes of its own lengths."""
    random = np.random.default_rng(bench.seed)
    return [
        Space(300, coords=random.normal(size=(300, 3)) * random.uniform(0.5, 2, size=3))
        for _ in range(100)
    ]


def randomly_weighted(source: Source) -> Source:
    def load(bench: Bench) -> list[Space]:
        random = np.random.default_rng(bench.seed)
        return [
            replace(space, weights=random.uniform(0.1, 1, space.size)) for space in source(bench)
        ]

    return load


def subset(bench: Bench, source: Source, default_count: int) -> list[Space]:
    """A random subset, since sets are often sorted by class. A count of 0 takes every space."""
    spaces = source(bench)
    count = default_count if bench.count is None else bench.count
    chosen = np.random.default_rng(bench.seed).permutation(len(spaces))[: count or None]
    return [spaces[index] for index in sorted(chosen)]
