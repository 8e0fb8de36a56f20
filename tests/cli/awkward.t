"""Inputs that strain rounding, symmetry or convergence. Each result must also pass `verify`."""

import itertools
from dataclasses import replace

import numpy as np

import samples
import tap
from driver import OUTPUT, otis, pairwise
from experiments.reference.spaces import Space


def verified(spaces, options):
    values = pairwise(spaces, options).values
    otis(f"verify {OUTPUT} --all")
    return values


def distances(points):
    return np.linalg.norm(points[:, None] - points, axis=-1)


@tap.test_each(["w", "gw", "fgw"])
def weights_that_differ_by_little(metric):
    random = np.random.default_rng(0)
    coords, weights = random.normal(size=(20, 2)), random.uniform(size=20)
    variants = [weights, 3 * weights, weights / weights.sum()]
    variants += [weights * (1 + size * random.normal(size=20)) for size in (1e-13, 1e-8)]
    values = verified([Space(20, coords=coords, weights=w) for w in variants], f"--metric {metric}")
    assert values.max() < 1e-6
    assert values[:3, :3].max() < 1e-13


@tap.test_each(["w", "gw", "fgw"])
def weights_of_very_mixed_size(metric):
    grid = np.array(list(np.ndindex(6, 6)), dtype=float)
    centers = np.random.default_rng(0).uniform(0, 5, size=(6, 2))
    blobs = [np.exp(-((grid - center) ** 2).sum(axis=1) / 0.03) for center in centers]
    verified([Space(36, coords=grid, weights=blob) for blob in blobs], f"--metric {metric}")


@tap.test
def a_convex_problem_converges_in_few_steps():
    random = np.random.default_rng(0)
    apart = distances(random.normal(size=(20, 2)))
    alike = np.exp(-(distances(random.normal(size=(21, 2))) ** 2))
    spaces = [Space(20, structure=apart), Space(21, structure=alike)]
    verified(spaces, "--metric gw --max-iter 3000")


@tap.test_each([(5, 5), (3, 3, 3), (3, 3, 6), (4, 7)])
def jittered_and_turned_copies_of_a_lattice_are_close(shape):
    random = np.random.default_rng(0)
    lattice = np.array(list(np.ndindex(shape)), dtype=float)
    spaces = []
    for _ in range(8):
        turn = np.linalg.qr(random.normal(size=(len(shape), len(shape))))[0]
        coords = lattice @ turn + 1e-7 * random.normal(size=lattice.shape)
        spaces.append(Space(len(lattice), coords=random.permutation(coords)))
    assert verified(spaces, "--metric gw").max() < 1e-12


@tap.test
def an_offset_to_every_structure_changes_little():
    spaces = [Space(s.size, structure=distances(s.coords)) for s in samples.clouds(range(10, 20))]
    raised = [replace(space, structure=space.structure + 1e7) for space in spaces]
    means = [verified(each, "--metric gw").mean() for each in (spaces, raised)]
    np.testing.assert_allclose(*means, rtol=0.05)


@tap.test
def a_far_outlier_does_not_end_the_descent():
    clouds = np.random.default_rng(0).uniform(size=(6, 12, 2))
    verified([Space(13, coords=np.vstack([cloud, [1e8, 0]])) for cloud in clouds], "--metric gw")


@tap.test
def regular_graphs_are_at_0_from_their_copies_by_adjacency():
    random = np.random.default_rng(0)
    ring = samples.cycle(600).edges
    cubic = samples.graph(600, np.vstack([ring, random.permutation(600).reshape(-1, 2)]))
    sizes = [3, 4, 5, 6, 7] * 3
    firsts = itertools.accumulate(sizes, initial=0)
    edges = [samples.cycle(size).edges + first for size, first in zip(sizes, firsts, strict=False)]
    for graph in (cubic, samples.graph(sum(sizes), np.vstack(edges))):
        copies = [graph, *samples.renumbered([graph])]
        assert not pairwise(copies, "--metric gw --structure adjacency").values.any()


tap.run()
