"""The single problems that are timed: each writes its files and can time POT."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from experiments.reference.matrices import weights
from experiments.reference.spaces import Reals, Space

from . import peer
from .driver import Timing
from .table import Bench

DOTMARK_SIDES = (32, 64, 128)


@dataclass(frozen=True)
class Problem:
    arguments: Sequence[str]  # of `otis solve`
    time_peer: Callable[[], Timing]


Maker = Callable[[Bench, int], Problem]  # from a seed


def saved(bench: Bench, name: str, array: Reals) -> str:
    path = bench.scratch / f"{name}.npy"
    np.save(path, array)
    return str(path)


def gaussian_clouds(bench: Bench, seed: int, size: int, dims: tuple[int, int]) -> list[Reals]:
    random = np.random.default_rng(seed)
    return [random.normal(size=(min(size, bench.points or size), dim)) for dim in dims]


def stored(size: int, dim: int, uniform: bool, bench: Bench, seed: int) -> Problem:
    cost = peer.squared_distances(*gaussian_clouds(bench, seed, size, (dim, dim)))
    arguments = ["--cost-matrix", saved(bench, "cost", cost)]
    a = b = weights(Space(len(cost)))
    if not uniform:
        drawn = np.random.default_rng([seed, 1]).random((2, len(cost)))
        a, b = drawn / drawn.sum(axis=1, keepdims=True)
        arguments += ["--weights-a", saved(bench, "a", a), "--weights-b", saved(bench, "b", b)]
    return Problem(arguments, lambda: peer.time_linear(cost, a, b))


def points(size: int, bench: Bench, seed: int) -> Problem:
    x, y = gaussian_clouds(bench, seed, size, (2, 2))
    equal = weights(Space(len(x)))
    return Problem(
        [saved(bench, "x", x), saved(bench, "y", y), "--metric=w"],
        lambda: peer.time_linear(peer.squared_distances(x, y), equal, equal),
    )


def dotmark(kind: str, side: int, bench: Bench, seed: int) -> Problem:
    """Two consecutive images of a class. POT gets only the pixels that have mass."""
    fitting = [s for s in DOTMARK_SIDES if s <= side and s * s <= (bench.points or s * s)]
    side = max(fitting, default=DOTMARK_SIDES[0])
    folder = bench.data / "dotmark" / kind
    paths = [folder / f"data{side}_{1001 + (seed + k) % 10}.csv" for k in range(2)]

    def time_peer() -> Timing:
        images = [np.loadtxt(path, delimiter=",") for path in paths]
        cost = peer.squared_distances(*(np.argwhere(image).astype(float) for image in images))
        return peer.time_linear(cost, *(image[image > 0] / image.sum() for image in images))

    return Problem([*map(str, paths), "--as=image", "--metric=w"], time_peer)


def gromov(size: int, bench: Bench, seed: int) -> Problem:
    x, y = gaussian_clouds(bench, seed, size, (2, 3))
    return Problem(
        [saved(bench, "x", x), saved(bench, "y", y), "--metric=gw"],
        lambda: peer.time_gromov(Space(len(x), coords=x), Space(len(y), coords=y)),
    )
