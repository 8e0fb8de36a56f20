"""Seeded spaces, and the real graphs."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from experiments.reference.spaces import POINT_ARRAYS, Space
from tap import SkipError

# Around the sizes at which vectors are padded and the solvers change method.
SIZES = (1, 2, 5, 7, 7, 8, 9, 16, 17, 33)
LARGE_SIZES = (31, 32, 63, 64, 65, 130)


def graph(size, edges):
    return Space(size, edges=np.array(edges, dtype=np.int64).reshape(-1, 2))


def cycle(size):
    return graph(size, [(node, (node + 1) % size) for node in range(size)])


def grid(rows, columns):
    size = rows * columns
    across = [(node, node + 1) for node in range(size) if (node + 1) % columns]
    return graph(size, across + [(node, node + columns) for node in range(size - columns)])


def full_tree(size, children):
    return graph(size, [((node - 1) // children, node) for node in range(1, size)])


def random_tree(random, size):
    return graph(size, [(random.integers(node), node) for node in range(1, size)])


def molecules(sizes=SIZES, seed=1):
    """Trees with a few more edges and three kinds of node: full of ties, like real molecules."""
    random = np.random.default_rng(seed)

    def molecule(size):
        extra = [np.sort(random.choice(size, 2, replace=False)) for _ in range(size // 5)]
        edges = np.unique(np.vstack([random_tree(random, size).edges, *extra]), axis=0)
        return Space(size, edges=edges, labels=random.integers(3, size=(size, 1)))

    return [molecule(size) for size in sizes]


def with_random(spaces, seed=2, **draws):
    """Adds arrays: each keyword maps a generator and a space to the array of that name."""
    random = np.random.default_rng(seed)
    return [
        replace(space, **{name: draw(random, space) for name, draw in draws.items()})
        for space in spaces
    ]


def gaussian(random, space):
    return random.normal(size=(space.size, 3))


def uneven_weights(random, space):
    """About a quarter are zero, and they do not sum to 1."""
    weights = random.uniform(1, 9, space.size) * (random.random(space.size) > 0.25)
    weights[random.integers(space.size)] = 5
    return weights


def asymmetric(random, space):
    return random.uniform(0, 4, (space.size, space.size))


def clouds(sizes=SIZES, seed=3):
    return with_random(map(Space, sizes), seed, coords=gaussian)


def renumbered(spaces, seed=4):
    """The same spaces with their nodes, their edges and the ends of each edge in another order."""
    random = np.random.default_rng(seed)

    def renumber(space):
        order = random.permutation(space.size)  # new node k was node order[k]
        arrays = {name: getattr(space, name) for name in POINT_ARRAYS}
        changes = {name: array[order] for name, array in arrays.items() if array is not None}
        if space.structure is not None:
            changes["structure"] = space.structure[np.ix_(order, order)]
        if space.edges is not None:
            edge_order = random.permutation(len(space.edges))
            changes["edges"] = np.argsort(order)[space.edges[edge_order]]
            if space.edge_weights is not None:
                changes["edge_weights"] = space.edge_weights[edge_order]
        return replace(space, **changes)

    return [renumber(space) for space in spaces]


def write_tu(name, graphs):
    """Writes labelled graphs as a TU folder, in which graph k is of class k % 2."""
    firsts = np.cumsum([1] + [space.size for space in graphs])
    edges = np.vstack([space.edges + firsts[k] for k, space in enumerate(graphs)])
    tables = {
        "A": np.vstack([edges, edges[:, ::-1]]),
        "graph_indicator": np.repeat(np.arange(len(graphs)) + 1, np.diff(firsts)),
        "graph_labels": np.arange(len(graphs)) % 2,
        "node_labels": np.vstack([space.labels for space in graphs]),
    }
    Path(name).mkdir()
    for suffix, table in tables.items():
        np.savetxt(f"{name}/{name}_{suffix}.txt", table, fmt="%d", delimiter=", ")


def real_graphs(name):
    """The TU folder of that name under $DATA."""
    if not os.environ.get("DATA"):
        raise SkipError("DATA does not name the real data")
    return Path(os.environ["DATA"], "graphs", name)
