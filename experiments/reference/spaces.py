"""A space, and the files that hold lists of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]

POINT_ARRAYS = ("weights", "features", "labels", "coords")


@dataclass(frozen=True)
class Space:
    """`size` points. Each array is the dataset of that name in a collection, or None."""

    size: int
    weights: Reals | None = None
    features: Reals | None = None
    labels: Integers | None = None
    coords: Reals | None = None
    edges: Integers | None = None
    edge_weights: Reals | None = None
    structure: Reals | None = None


def offsets_of(counts: Sequence[int]) -> Integers:
    return np.cumsum([0, *counts])


def collection_arrays(spaces: Sequence[Space]) -> dict[str, NDArray[Any]]:
    """The datasets of a collection, by name. The first space decides which there are."""
    arrays = {"offsets": offsets_of([space.size for space in spaces])}
    for name in (*POINT_ARRAYS, "edges", "edge_weights", "structure"):
        parts = [getattr(space, name) for space in spaces]
        if parts[0] is None:
            continue
        arrays[name] = np.concatenate(parts, axis=None if name == "structure" else 0)
        if name == "edges":
            arrays["edge_offsets"] = offsets_of([len(part) for part in parts])
    return arrays


def write_collection(path: Path, spaces: Sequence[Space]) -> None:
    with h5py.File(path, "w") as file:
        file.update(collection_arrays(spaces))


def read_tu(folder: Path) -> list[Space]:
    """The graphs of a TU folder whose nodes are listed graph by graph."""

    def table(name: str, dtype: type) -> Any:
        path = folder / f"{folder.name}_{name}.txt"
        return np.loadtxt(path, delimiter=",", dtype=dtype, ndmin=2) if path.exists() else None

    owners = table("graph_indicator", np.int64)[:, 0] - 1
    offsets = offsets_of(np.bincount(owners).tolist())
    edges = np.unique(np.sort(table("A", np.int64) - 1, axis=1), axis=0)
    edge_offsets = np.searchsorted(edges[:, 0], offsets)
    features = table("node_attributes", np.float64)
    labels = table("node_labels", np.int64)

    def graph(index: int) -> Space:
        first, end = offsets[index : index + 2]
        return Space(
            size=int(end - first),
            features=None if features is None else features[first:end],
            labels=None if labels is None else labels[first:end],
            edges=edges[edge_offsets[index] : edge_offsets[index + 1]] - first,
        )

    return [graph(index) for index in range(len(offsets) - 1)]
