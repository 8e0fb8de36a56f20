"""`verify` passes regularised results, and not once they are changed."""

import h5py
import numpy as np

import samples
import tap
from driver import FAILED, NOT_CONVERGED, OUTPUT, otis, pairwise
from solving import solve, solve_matrix, verify

VARIANTS = ["", "--mass 0.6", "--rho 0.5", "--semi-relaxed"]


def change(name, new_from_old):
    with h5py.File(OUTPUT, "r+") as file:
        file[name][...] = new_from_old(file[name][()])


def trade_mass(plan):
    """The marginals stay as they are."""
    (i, j), (k, n) = np.argwhere(plan > plan.max() / 10)[[0, -1]]
    plan[[i, k, i, k], [j, n, n, j]] += plan.max() / 20 * np.array([-1, -1, 1, 1])
    return plan


@tap.test_each([(variant, eps) for variant in VARIANTS for eps in (1, 1e-3)])
def the_potentials_prove_the_optimum(case):
    variant, eps = case
    random = np.random.default_rng(0)
    cost = np.where(random.random((30, 40)) < 0.2, np.inf, random.random((30, 40)))
    solve_matrix(cost, np.arange(30) / 400, options=f"--eps {eps} {variant}")
    assert "potentials are optimal" in verify().stdout
    original = OUTPUT.read_bytes()
    for name, tamper in (
        ("u", lambda u: u + 1e-5 * eps),
        ("plan", trade_mass),
        ("eps", lambda e: 2 * e),
    ):
        OUTPUT.write_bytes(original)
        change(name, tamper)
        verify(status=FAILED)


@tap.test
def a_false_claim_of_convergence_fails():
    solve(*samples.clouds([20, 25]), "--metric w --eps 0.01 --max-iter 3", status=NOT_CONVERGED)
    verify()
    change("status", lambda _: 0)
    verify(status=FAILED)


@tap.test
def potentials_alone_are_checked_on_ranks():
    solve(*samples.clouds([20, 25]), "--metric w --eps 0.05")
    with h5py.File(OUTPUT, "r+") as file:
        del file["plan"]
    verify(ranks=2)
    change("v", lambda v: v + 1e-6)
    verify(status=FAILED, ranks=2)


@tap.test_each([(variant, size) for variant in VARIANTS for size in (8, 70)])
def a_gw_plan_must_have_its_value(case):
    variant, size = case
    solve(*samples.clouds([size, size + 2]), f"--metric fgw --eps 0.1 --starts 1 {variant}")
    verify()
    change("plan", trade_mass)
    verify(status=FAILED)


@tap.test_each(["w", "w --rho 1", "fgw", "w --solver lbfgs", "sinkhorn-divergence"])
def all_pairs_pass_on_ranks(metric):
    pairwise(samples.clouds([5, 6, 9]), f"--metric {metric} --eps 0.1")
    otis(f"verify {OUTPUT}", ranks=2)
    pairwise(samples.clouds([5, 6, 9]), f"--metric {metric} --eps 0.1 --plans")
    otis(f"verify {OUTPUT}")
    change("plans/mass", lambda mass: mass * 1.001)
    otis(f"verify {OUTPUT}", FAILED)


tap.run()
