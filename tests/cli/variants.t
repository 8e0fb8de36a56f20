"""`pairwise` and `verify` with free marginals, the other losses and the other metrics."""

import numpy as np

import samples
import tap
from driver import OUTPUT, assert_identical, otis, pairwise
from experiments.reference.spaces import Space

GRAPHS = samples.with_random(samples.molecules((1, 4, 7, 9, 12)), features=samples.gaussian)
SYMMETRIC = ["w --mass .6", "fgw --mass .6", "gw --loss absolute", "tlb", "gaussian"]
ORDERED = ["w --semi-relaxed", "fgw --semi-relaxed", "gw --loss kl", "tlb --loss kl"]


@tap.test_each([*SYMMETRIC, *ORDERED, "fgw --semi-relaxed --loss kl --alpha 0,.5,1"])
def a_result_passes_with_or_without_its_plans(options):
    for plans in ("", "--plans"):
        pairwise([*GRAPHS, GRAPHS[2]], f"--metric {options} {plans}")
        otis(f"verify {OUTPUT} --all")


@tap.test_each([*SYMMETRIC, *ORDERED])
def one_list_is_as_that_list_against_itself(options):
    values = pairwise(GRAPHS, f"--metric {options}").values
    np.testing.assert_array_equal(values, pairwise(GRAPHS, f"--metric {options}", GRAPHS).values)
    assert not values.diagonal().any()
    assert np.array_equal(values, values.T) == (options in SYMMETRIC)


@tap.test_each(["fgw --semi-relaxed", "gw --mass .5", "gaussian"])
def ranks_and_threads_change_nothing(options):
    alone = pairwise(GRAPHS, f"--metric {options} --plans --threads 1")
    assert_identical(alone, pairwise(GRAPHS, f"--metric {options} --plans --threads 2", ranks=2))


@tap.test
def tlb_is_of_the_structure_alone_unless_alpha_is_given():
    values = pairwise(GRAPHS, "--metric tlb --alpha 0,1").values
    np.testing.assert_array_equal(values[1], pairwise(GRAPHS, "--metric tlb").values)
    np.testing.assert_allclose(values[0], pairwise(GRAPHS, "--metric w").values, rtol=1e-12)


@tap.test
def a_partial_problem_tells_total_masses_apart():
    points = np.array([[0.0], [1.0]])
    weights = ([1.0, 1.0], [4.0, 4.0], [0.5, 4.0])
    spaces = [
        Space(2, weights=np.array(given), coords=points + shift)
        for given, shift in zip(weights, (0, 0, 3), strict=True)
    ]
    values = pairwise(spaces, "--metric w --mass 2").values
    np.testing.assert_allclose(values[:2, 2], [0.5 * 9 + 0.5 * 16 + 9, 0.5 * 4 + 1.5 * 9])


tap.run()
