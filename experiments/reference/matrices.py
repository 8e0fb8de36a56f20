"""Weights, structure matrices and feature costs, by the rules of the driver's options."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .spaces import Integers, Reals, Space


def weights(space: Space) -> Reals:
    masses = np.ones(space.size) if space.weights is None else space.weights
    return masses / float(masses.sum())


def real_cost(first: Reals, second: Reals, cost: str) -> Reals:
    """The cost from each row of `first` to each row of `second`."""
    result: Reals
    if cost == "cosine":
        norms = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
        result = 1 - first @ second.T / norms
    elif cost == "euclidean":
        result = np.sqrt(real_cost(first, second, "sqeuclidean"))
    else:
        power = {"cityblock": 1, "sqeuclidean": 2}[cost]
        result = (np.abs(first[:, None] - second[None]) ** power).sum(axis=2)
    return result


def feature_cost(
    first: Space, second: Space, use: str | None = None, cost: str = "sqeuclidean"
) -> Reals:
    sources = ("features", "labels", "coords")
    use = use or next(name for name in sources if getattr(first, name) is not None)
    rows, columns = getattr(first, use), getattr(second, use)
    if use == "labels":
        return np.asarray((rows[:, None] != columns[None]).sum(axis=2), dtype=np.float64)
    return real_cost(rows, columns, cost)


def edge_matrix(size: int, edges: Integers, entries: Reals | float, elsewhere: float) -> Reals:
    matrix = np.full((size, size), elsewhere)
    matrix[edges[:, 0], edges[:, 1]] = entries
    matrix[edges[:, 1], edges[:, 0]] = entries
    return matrix


def shortest_paths(lengths: Reals, unreachable: float) -> Reals:
    """Floyd-Warshall on a matrix of lengths that is infinite where there is no edge."""
    distances = lengths.copy()
    np.fill_diagonal(distances, 0)
    for via in range(len(distances)):
        np.minimum(distances, distances[:, via, None] + distances[via], out=distances)
    connected = np.isfinite(distances)
    distances[~connected] = unreachable * (distances[connected].max() or 1)
    return distances


def neighbor_lengths(coords: Reals, neighbors: int) -> Reals:
    """The graph that joins two points if either is among the nearest `neighbors` of the other."""
    distances = real_cost(coords, coords, "euclidean")
    near = distances <= np.sort(distances, axis=1)[:, [min(neighbors, len(coords) - 1)]]
    return np.where(near | near.T, distances, np.inf)


def structure_matrix(
    space: Space, structure: str | None = None, unreachable: float = 2, neighbors: int = 0
) -> Reals:
    if structure is None and space.structure is not None:
        return space.structure
    if structure in (None, "shortest-path") and space.edges is not None:
        lengths = 1.0 if space.edge_weights is None else space.edge_weights
        return shortest_paths(edge_matrix(space.size, space.edges, lengths, np.inf), unreachable)
    if structure == "adjacency" and space.edges is not None:
        return edge_matrix(space.size, space.edges, 1.0, 0.0)
    if space.coords is None:
        raise ValueError(f"the space has no source for the structure {structure}")
    if structure == "inner":
        return space.coords @ space.coords.T
    if structure == "geodesic":
        return shortest_paths(neighbor_lengths(space.coords, neighbors), unreachable)
    return real_cost(space.coords, space.coords, structure or "euclidean")


def with_wl_labels(spaces: Sequence[Space], rounds: int) -> list[Space]:
    """Appends a label column per Weisfeiler-Lehman round, numbered alike in all the graphs."""
    numbers: dict[object, int] = {}

    def refined(graph: Space) -> Space:
        if graph.labels is None or graph.edges is None:
            raise ValueError("Weisfeiler-Lehman rounds need labels and edges")
        adjacency = edge_matrix(graph.size, graph.edges, 1.0, 0.0)
        own = [tuple(row) for row in graph.labels.tolist()]
        around = [tuple(sorted(own[node] for node in np.flatnonzero(row))) for row in adjacency]
        column = [numbers.setdefault(key, len(numbers)) for key in zip(own, around, strict=True)]
        return replace(graph, labels=np.column_stack([graph.labels, column]))

    for _ in range(rounds):
        spaces = [refined(graph) for graph in spaces]
    return list(spaces)
