"""Nested cross-validation against scikit-learn, on the same splits, kernels and grid."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.svm import SVC

from experiments.reference.spaces import Reals

from ..driver import run
from ..table import Bench, Table, duration, verdict

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Search:
    """One test split of one layer, with the usual 15 gammas and 15 values of C."""

    data: str
    options: Sequence[str]
    folds: int = 10


CASES = {
    "MUTAG-svm": Search("MUTAG", ["--metric=fgw", "--wl=2"]),
    "PTC_MR-svm": Search("PTC_MR", ["--metric=fgw", "--wl=2"]),
    "BZR-svm": Search("BZR", ["--metric=fgw", "--cost=euclidean"]),
    "Cuneiform-svm": Search("Cuneiform", ["--metric=fgw", "--cost=euclidean"], folds=5),
    "ENZYMES-svm": Search("ENZYMES", ["--metric=fgw", "--cost=euclidean"], folds=5),
    "IMDB-BINARY-svm": Search("IMDB-BINARY", ["--metric=gw"], folds=5),
}


def count_right(
    kernel: Reals, classes: Integers, folds: Integers, fold: int, cs: Reals
) -> Integers:
    """For each C. The two blocks of the kernel are cut once for all of them."""
    held, training = folds == fold, (folds != fold) & (folds >= 0)
    among, across = kernel[np.ix_(training, training)], kernel[np.ix_(held, training)]
    machines = (SVC(kernel="precomputed", C=c).fit(among, classes[training]) for c in cs)
    return np.array([(each.predict(across) == classes[held]).sum() for each in machines])


def time_peer(values: Reals, result: h5py.File) -> tuple[float, float]:
    """The CPU time and the best inner accuracy. It is scikit-learn at its fastest: plain loops,
    as GridSearchCV would copy the kernel for each fit, and with its checks of the input off."""
    classes, folds = result["classes"][()], result["folds"][0]
    gammas, cs = result.attrs["gamma"] / result["scale"][0], result.attrs["c"]
    start = time.process_time()
    right = np.zeros((len(gammas), len(cs)), dtype=np.int64)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for place, gamma in enumerate(gammas):
            kernel = np.exp(-gamma * values)
            for fold in range(folds.max() + 1):
                right[place] += count_right(kernel, classes, folds, fold, cs)
        gamma, c = list(product(gammas, cs))[right.argmax()]
        count_right(np.exp(-gamma * values), classes, folds, -1, np.array([c]))
    return time.process_time() - start, right.max() / (folds >= 0).sum()


def time_classify(bench: Bench, arguments: Sequence[str], output: Path) -> float:
    """The CPU time of the whole process, which also reads, writes and runs nearest neighbours."""
    before = os.times()
    run(bench, ["classify", *arguments, "--threads=1"], output, [])
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def row(case: Search, bench: Bench) -> list[str]:
    distances, output = bench.scratch / "distances.h5", bench.scratch / "accuracy.h5"
    run(bench, ["pairwise", str(bench.data / "graphs" / case.data), *case.options], distances, [])
    with h5py.File(distances) as file:
        values = file["values"][()]
    options = ["--repeats=1", f"--folds={case.folds}", f"--seed={bench.seed}"]
    own = peer = np.inf
    for _ in range(bench.repeats):
        own = min(own, time_classify(bench, [str(distances), *options], output))
        with h5py.File(output) as result:
            seconds, peer_accuracy = time_peer(values, result)
            peer = min(peer, seconds)
            accuracies = f"{100 * peer_accuracy:.1f}, {100 * result['inner_accuracy'][0]:.1f}"
    speed_up = peer / own
    cells = [duration(peer), duration(own), f"{speed_up:.1f}x"]
    return [*cells, verdict(">= 1x", speed_up >= 1), accuracies]


TABLE = Table(
    name="classify",
    title=f"CPU time against scikit-learn {sklearn.__version__}: one test split, 15 gamma x 15 C",
    columns=("scikit-learn", "otis", "Speed-up", "Speed-up target", "Best inner accuracies"),
    rows={name: partial(row, case) for name, case in CASES.items()},
)
