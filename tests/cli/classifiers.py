"""Naive classifiers and nested cross-validation, with no shortcut and no libsvm."""

from collections import Counter
from itertools import combinations, product

import numpy as np


def solve_dual(kernel, sides, c):
    """The weights and the offset, by steps along the pair that is farthest from optimal."""
    low, high = np.minimum(0, c * sides), np.maximum(0, c * sides)
    weights = np.zeros(len(sides))
    while True:
        slack = sides - kernel @ weights
        i = np.where(weights < high - 1e-12 * c, slack, -np.inf).argmax()
        j = np.where(weights > low + 1e-12 * c, slack, np.inf).argmin()
        if slack[i] - slack[j] < 1e-5:
            return weights, (slack[i] + slack[j]) / 2
        free_step = (slack[i] - slack[j]) / (kernel[i, i] + kernel[j, j] - 2 * kernel[i, j])
        step = min(free_step, high[i] - weights[i], weights[j] - low[j])
        weights[i] += step
        weights[j] -= step


def svm(among, across, classes, gamma, c):
    """`among` holds the distances of the training spaces, and `across` those of others to them."""
    numbers = np.unique(classes)
    votes = np.zeros((len(across), len(numbers)), dtype=int)
    for first, second in combinations(range(len(numbers)), 2):
        pair = np.isin(classes, numbers[[first, second]])
        sides = np.where(classes[pair] == numbers[first], 1.0, -1.0)
        weights, offset = solve_dual(np.exp(-gamma * among[np.ix_(pair, pair)]), sides, c)
        decisions = np.exp(-gamma * across[:, pair]) @ weights + offset
        votes[:, first] += decisions > 0
        votes[:, second] += decisions <= 0
    return numbers[votes.argmax(axis=1)]


def knn(_among, across, classes, k):
    def predict(row):
        votes = Counter(classes[row <= np.sort(row)[min(k, len(row)) - 1]])
        return min(votes, key=lambda each: (-votes[each], row[classes == each].min(), each))

    return np.array([predict(row) for row in across])


def medians(layers, training):
    """Of each layer, the lower median of the positive distances between training spaces."""
    among = (layer[np.ix_(training, training)] for layer in layers)
    return np.array([np.quantile(each[each > 0], 0.5, method="lower") for each in among])


def predict(classifier, matrix, classes, training, targets, settings):
    among, across = matrix[np.ix_(training, training)], matrix[np.ix_(targets, training)]
    return classifier(among, across, classes[training], *settings)


def choose(classifier, layers, classes, folds, *grids):
    """The inner accuracy, the layer and the settings of the first point with the fewest errors."""

    def right(point):
        layer, *settings = point
        count = 0
        for fold in range(folds.max() + 1):
            training, held = (folds >= 0) & (folds != fold), folds == fold
            found = predict(classifier, layers[layer], classes, training, held, settings)
            count += (found == classes[held]).sum()
        return count

    best = max(product(range(len(layers)), *grids), key=right)
    return (right(best) / (folds >= 0).sum(), *best)
