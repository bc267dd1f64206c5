import numpy as np
import pytest

from charmtag.binned.unfolding import Migrations, Unfolding
from charmtag.core.errors import FitError

EDGES, PARENTS, GENERATED = np.array([0.25, 0.5, 0.75]), 20_000, 3000


def detected(true, rng):
    """Return the measured and the true bins, with much migration and a falling efficiency."""
    true = true[rng.random(len(true)) < 0.9 - 0.4 * true]
    return np.digitize(true + rng.normal(0, 0.08, len(true)), EDGES), np.digitize(true, EDGES)


def unfolding_of(measured, true):
    mc = Migrations(measured, true, np.full(len(true), PARENTS / GENERATED), 0 * true)
    return Unfolding(mc, np.full(4, 0.25), np.array([GENERATED]))


def test_the_errors_of_data_and_mc_cover_the_scatter():
    rng, pulls, chi2 = np.random.default_rng(1), [], []
    for _ in range(600):
        unfolding = unfolding_of(*detected(rng.random(GENERATED), rng))
        yields = np.bincount(detected(rng.random(rng.poisson(0.2 * PARENTS)), rng)[0])
        fractions, slopes = unfolding.fractions(yields), unfolding.slopes(np.sqrt(yields))
        covariance, miss = slopes.T @ slopes + unfolding.mc_covariance(fractions), fractions - 0.05
        pulls.append([*miss / np.sqrt(covariance.diagonal()), miss.sum() / covariance.sum() ** 0.5])
        chi2.append(miss @ np.linalg.solve(covariance, miss))

    assert np.mean(pulls, axis=0) == pytest.approx(0, abs=0.15)
    assert np.std(pulls, axis=0) == pytest.approx(1, abs=0.1)
    assert np.mean(chi2) == pytest.approx(4, abs=0.4)


@pytest.mark.parametrize(
    ("measured", "true", "message"),
    [
        ([0, 1, 2, 3], [0, 1, 1, 3], "no decay in bin 3"),
        ([0, 1, 1, 3], [0, 1, 2, 3], "cannot be told apart"),
    ],
)
def test_bins_that_the_mc_cannot_unfold_are_refused(measured, true, message):
    with pytest.raises(FitError, match=message):
        unfolding_of(np.array(measured), np.array(true))
