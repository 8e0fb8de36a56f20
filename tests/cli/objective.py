"""Checks a result against the objective, summed term by term over its plans."""

import itertools

import numpy as np

from experiments.reference.matrices import feature_cost, structure_matrix, weights

ALPHAS = {"w": 0, "gw": 1, "fgw": 0.5}


def objective(first, second, row, col, mass, alpha, use=None, cost="sqeuclidean", **structure):
    """(1 - alpha) <M, P> + alpha sum_ijkl (C_ik - D_jl)^2 P_ij P_kl, over the entries of P."""
    value = 0
    if alpha < 1:
        value += (1 - alpha) * feature_cost(first, second, use, cost)[row, col] @ mass
    if alpha > 0:
        here = structure_matrix(first, **structure)[np.ix_(row, row)]
        there = structure_matrix(second, **structure)[np.ix_(col, col)]
        value += alpha * mass @ (here - there) ** 2 @ mass
    return value


def assert_feasible(first, second, row, col, mass):
    assert (mass > 0).all()
    for space, index in ((first, row), (second, col)):
        marginal = np.bincount(index, mass, space.size)
        np.testing.assert_allclose(marginal, weights(space), rtol=1e-9, atol=0)


def assert_values_of_plans(result, spaces, alphas, other=None, **rules):
    """Each pair has one plan per alpha, which is feasible and has the stored value."""
    alphas = np.atleast_1d(alphas)
    if other is None:
        pairs, other = itertools.combinations(range(len(spaces)), 2), spaces
    else:
        pairs = itertools.product(range(len(spaces)), range(len(other)))
    plans = result.plans
    layers = plans.alpha_index if len(alphas) > 1 else [0] * len(plans.pairs)
    keys = [(layer, tuple(pair)) for layer, pair in zip(layers, plans.pairs, strict=True)]
    assert sorted(keys) == list(itertools.product(range(len(alphas)), pairs))

    values = result.values.reshape(len(alphas), len(spaces), len(other))
    for (layer, (i, j)), span in zip(keys, itertools.pairwise(plans.offsets), strict=True):
        plan = [array[slice(*span)] for array in (plans.row, plans.col, plans.mass)]
        assert_feasible(spaces[i], other[j], *plan)
        expected = objective(spaces[i], other[j], *plan, alphas[layer], **rules)
        np.testing.assert_allclose(
            values[layer, i, j], expected, rtol=1e-9, atol=1e-13, err_msg=f"pair {i}, {j}"
        )
