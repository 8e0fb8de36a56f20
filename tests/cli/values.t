"""A value is the objective of its plan, for every feature cost, structure and kind of weight."""

import itertools
from dataclasses import replace

import numpy as np

import samples
import tap
from driver import pairwise
from experiments.reference.matrices import weights, with_wl_labels
from experiments.reference.spaces import Space
from objective import ALPHAS, assert_values_of_plans, objective


def check(spaces, metric, **rules):
    """Each rule is both an option of otis and an argument of the reference."""
    options = " ".join(f"--{name} {value}" for name, value in rules.items())
    result = pairwise(spaces, f"--metric {metric} --plans {options}")
    assert_values_of_plans(result, spaces, ALPHAS[metric], **rules)
    assert not result.status.any()
    return result


def with_everything():
    return samples.with_random(
        samples.molecules(), features=samples.gaussian, coords=samples.gaussian
    )


@tap.test_each(ALPHAS)
def labelled_graphs(metric):
    check(samples.molecules(), metric)


@tap.test_each(ALPHAS)
def larger_graphs(metric):
    check(samples.molecules(samples.LARGE_SIZES), metric)


@tap.test_each(ALPHAS)
def point_clouds(metric):
    check(samples.clouds(), metric)


@tap.test_each(ALPHAS)
def weights_with_zeros(metric):
    check(samples.with_random(samples.molecules(), weights=samples.uneven_weights), metric)


@tap.test_each(["sqeuclidean", "euclidean", "cityblock", "cosine"])
def feature_cost(cost):
    check(with_everything(), "fgw", cost=cost)


@tap.test_each(["features", "labels", "coords"])
def source_of_the_feature_cost(use):
    check(with_everything(), "fgw", use=use)


@tap.test
def features_come_before_labels_and_labels_before_coordinates():
    check(with_everything(), "w")
    check([replace(space, features=None) for space in with_everything()], "w")


@tap.test
def labels_cost_the_number_of_columns_that_differ():
    def three_columns(random, space):
        return random.integers(-1, 2, size=(space.size, 3)) * 2**40

    check(samples.with_random(samples.molecules(), labels=three_columns), "fgw")


@tap.test_each([1, 3])
def weisfeiler_lehman_rounds(rounds):
    first, second = samples.molecules(), samples.molecules(seed=9)
    result = pairwise(first, f"--metric fgw --wl {rounds} --plans", second)
    both = with_wl_labels(first + second, rounds)
    assert_values_of_plans(result, both[: len(first)], 0.5, both[len(first) :])


@tap.test_each(["shortest-path", "adjacency"])
def structure_from_edges(structure):
    check(with_everything(), "fgw", structure=structure)


@tap.test_each(["euclidean", "sqeuclidean", "inner"])
def structure_from_coordinates(structure):
    check(samples.clouds(), "gw", structure=structure)


@tap.test
def geodesic_structure():
    check(samples.clouds(), "gw", structure="geodesic", neighbors=2)


@tap.test
def edge_weights_are_lengths():
    def lengths(random, space):
        return random.uniform(0.1, 3, len(space.edges))

    check(samples.with_random(samples.molecules(), edge_weights=lengths), "gw")


@tap.test_each(["gw", "fgw"])
def an_asymmetric_matrix_comes_before_edges(metric):
    check(samples.with_random(samples.molecules(), structure=samples.asymmetric), metric)


@tap.test
def asymmetric_against_symmetric():
    first = samples.with_random(map(Space, samples.SIZES), structure=samples.asymmetric)
    second = [replace(space, structure=space.structure + space.structure.T) for space in first]
    assert_values_of_plans(pairwise(first, "--metric gw --plans", second), first, 1, second)


@tap.test_each([{}, {"unreachable": 3.5}])
def disconnected_graphs(rules):
    graphs = [replace(space, edges=space.edges[::2]) for space in samples.molecules()]
    check([*graphs, replace(graphs[3], edges=graphs[3].edges[:0])], "fgw", **rules)


@tap.test
def points_of_weight_zero_change_nothing():
    spaces = samples.with_random(samples.clouds(), weights=samples.uneven_weights)
    kept = [(space, space.weights > 0) for space in spaces]
    without = [Space(k.sum(), weights=s.weights[k], coords=s.coords[k]) for s, k in kept]
    values = [pairwise(each, "--metric w").values for each in (spaces, without)]
    np.testing.assert_allclose(*values, rtol=1e-12)


@tap.test
def w_on_a_line_is_the_distance_between_distribution_functions():
    spaces = samples.with_random(
        map(Space, samples.SIZES + samples.LARGE_SIZES),
        coords=lambda random, space: random.normal(size=(space.size, 1)),
        weights=samples.uneven_weights,
    )

    def area_between(first, second):
        places = np.concatenate([first.coords, second.coords])[:, 0]
        order = np.argsort(places)
        surplus = np.concatenate([weights(first), -weights(second)])[order].cumsum()
        return np.abs(surplus[:-1]) @ np.diff(places[order])

    expected = [[area_between(first, second) for second in spaces] for first in spaces]
    values = pairwise(spaces, "--metric w --cost cityblock").values
    np.testing.assert_allclose(values, expected, rtol=1e-9, atol=1e-13)


@tap.test_each(ALPHAS)
def tiny_spaces_do_as_well_as_the_best_permutation(metric):
    size = 5
    spaces = samples.clouds([size] * 6)
    values = pairwise(spaces, f"--metric {metric}").values
    row, mass = np.arange(size), np.full(size, 1 / size)
    for i, j in itertools.combinations(range(len(spaces)), 2):
        best = min(
            objective(spaces[i], spaces[j], row, np.array(col), mass, ALPHAS[metric])
            for col in itertools.permutations(row)
        )
        assert values[i, j] <= best * (1 + 1e-9), (i, j, values[i, j], best)


tap.run()
