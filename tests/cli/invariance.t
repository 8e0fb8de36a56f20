"""A value depends neither on the order of its two spaces nor on the numbers of their nodes."""

import itertools
from dataclasses import replace

import numpy as np

import samples
import tap
from driver import pairwise
from experiments.reference.spaces import Space
from objective import assert_values_of_plans


def strongly_regular_pair():
    """The 4 x 4 rook's graph and Shrikhande's, which colour refinement cannot tell apart."""
    rook = {(0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (3, 0)}
    shrikhande = {(0, 1), (0, 3), (1, 0), (3, 0), (1, 1), (3, 3)}
    pairs = list(itertools.combinations(range(16), 2))
    return [
        samples.graph(16, [(a, b) for a, b in pairs if ((a // 4 - b // 4) % 4, (a - b) % 4) in s])
        for s in (rook, shrikhande)
    ]


def disjoint_cycles(*sizes):
    firsts = np.cumsum([0, *sizes])
    edges = [samples.cycle(size).edges + firsts[k] for k, size in enumerate(sizes)]
    return samples.graph(sum(sizes), np.vstack(edges))


def random_trees():
    random = np.random.default_rng(5)
    return [samples.random_tree(random, size) for size in range(2, 70, 6)]


def lattice(*shape):
    coords = np.array(list(np.ndindex(shape)), dtype=float)
    return Space(len(coords), coords=coords)


def weighted_cycles():
    return [
        replace(samples.cycle(size), weights=np.resize([0.1, 0.2, 0.7, 0], size))
        for size in (4, 9, 12, 20)
    ]


GRAPHS = samples.molecules()

# The spaces, and the alpha at which they are compared.
FAMILIES = {
    "cycles": ([samples.cycle(size) for size in (3, 5, 8, 13, 32, 67)], 1),
    "unions of cycles": ([disjoint_cycles(3, 3, 6), disjoint_cycles(4, 4, 4, 5, 5, 10)], 1),
    "grids": ([samples.grid(*shape) for shape in ((1, 9), (2, 2), (3, 3), (4, 7), (9, 9))], 1),
    "full trees": ([samples.full_tree(*tree) for tree in ((15, 2), (63, 2), (40, 3), (30, 29))], 1),
    "random trees": (random_trees(), 1),
    "strongly regular graphs": (strongly_regular_pair(), 1),
    "lattices of points": ([lattice(3, 3, 3), lattice(2, 4, 5), lattice(1, 6, 6)], 1),
    "weighted cycles": (weighted_cycles(), 1),
    "labelled graphs": (GRAPHS, 0.5),
    "point clouds": (samples.clouds(), 0.5),
    "weighted graphs": (samples.with_random(GRAPHS, weights=samples.uneven_weights), 0.5),
    "asymmetric matrices": (samples.with_random(GRAPHS, structure=samples.asymmetric), 1),
}


@tap.test_each(FAMILIES)
def renumbered_copies_are_at_0_and_change_no_other_value(family):
    spaces, alpha = FAMILIES[family]
    options = "--metric gw" if alpha == 1 else "--metric fgw"
    copies = samples.renumbered(spaces)
    across = pairwise(spaces, f"{options} --plans", copies)
    assert (np.abs(across.values.diagonal()) < 1e-12).all(), across.values.diagonal()
    assert_values_of_plans(across, spaces, alpha, copies)
    within = pairwise(spaces, options)
    np.testing.assert_allclose(across.values, within.values, rtol=1e-9, atol=1e-12)


@tap.test
def graphs_that_only_look_alike_are_not_duplicates():
    spaces = [*strongly_regular_pair(), disjoint_cycles(8, 8), disjoint_cycles(7, 9)]
    values = pairwise(spaces, "--metric gw --structure adjacency").values
    assert (values[np.triu_indices(len(spaces), 1)] > 1e-3).all(), values


@tap.test
def duplicates_get_plans_in_their_own_node_numbers():
    spaces = GRAPHS + samples.renumbered(GRAPHS) + GRAPHS[-2:]
    assert_values_of_plans(pairwise(spaces, "--metric fgw --plans"), spaces, 0.5)


@tap.test_each(["w", "gw", "fgw", "fgw --starts 4", "fgw --wl 2", "gw --structure adjacency"])
def symmetry_is_exact_in_one_file_and_across_two(options):
    first = samples.molecules([*samples.SIZES, 12, 12])
    second = samples.molecules([4, 7, 9, 12, 12, 17, 40], seed=6)
    together = pairwise(first + second, f"--metric {options}").values
    np.testing.assert_array_equal(together, together.T)
    assert not together.diagonal().any()
    forward = pairwise(first, f"--metric {options}", second).values
    backward = pairwise(second, f"--metric {options}", first).values
    np.testing.assert_array_equal(forward, backward.T)
    np.testing.assert_array_equal(forward, together[: len(first), len(first) :])


tap.run()
