"""The graph benchmarks. Skipped unless DATA names their folder."""

import numpy as np

import samples
import tap
from driver import OUTPUT, otis, pairwise, read
from experiments.reference.spaces import read_tu
from objective import ALPHAS, assert_values_of_plans

METRICS = {
    "BZR": "fgw",
    "COX2": "fgw",
    "Cuneiform": "fgw",
    "ENZYMES": "fgw",
    "IMDB-BINARY": "gw",
    "IMDB-MULTI": "gw",
    "MUTAG": "fgw",
    "NCI1": "fgw",
    "PROTEINS_full": "fgw",
    "PTC_MR": "fgw",
    "SYNTHETIC": "fgw",
}


@tap.test
def mutag_on_two_ranks_is_verified():
    folder = samples.real_graphs("MUTAG")
    otis(f"pairwise '{folder}' --metric fgw --alpha 0.5 -o {OUTPUT}", ranks=2)
    assert read().values.shape == (188, 188)
    otis(f"verify {OUTPUT}")


@tap.test_each(METRICS)
def values_are_objectives_of_plans(name):
    folder = samples.real_graphs(name)
    otis(f"pairwise '{folder}@30:42' --metric {METRICS[name]} --plans -o {OUTPUT}")
    assert_values_of_plans(read(), read_tu(folder)[30:42], ALPHAS[METRICS[name]])


@tap.test_each(METRICS)
def every_graph_is_at_0_from_a_renumbered_copy(name):
    # A run solves all pairs of its slice, so slices are short: here start-up costs about as much.
    length = 16
    graphs = read_tu(samples.real_graphs(name))
    copies = samples.renumbered(graphs)
    for first in range(0, len(graphs), length):
        part = slice(first, first + length)
        options = f"--metric {METRICS[name]} --threads 1"
        values = pairwise(graphs[part] + copies[part], options).values
        to_copy = values.diagonal(len(graphs[part]))
        assert (np.abs(to_copy) < 1e-12).all(), (first, to_copy)


@tap.test_each(["MUTAG", "PTC_MR", "COX2", "IMDB-BINARY"])
def renumbering_changes_under_1_percent_of_the_matrix(name):
    graphs = read_tu(samples.real_graphs(name))[:200]
    before = pairwise(graphs, f"--metric {METRICS[name]}").values
    after = pairwise(samples.renumbered(graphs), f"--metric {METRICS[name]}").values
    changed = ~np.isclose(before, after, rtol=1e-9, atol=1e-12)
    assert changed.mean() < 0.01, changed.mean()


@tap.test
def a_gradient_that_changes_off_the_basis_is_noticed():
    folder = samples.real_graphs("PROTEINS_full")
    options = "--metric fgw --cost euclidean --alpha 0.9"
    otis(f"solve '{folder}@90' '{folder}@760' {options} -o {OUTPUT}")
    otis(f"verify {OUTPUT}")


tap.run()
