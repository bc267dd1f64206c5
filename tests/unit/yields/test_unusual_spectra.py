"""Spectra that are unlike the examples': in their weights, their ranges or their arrays."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import charmtag
from charmtag.core.errors import InputError
from charmtag.yields.model.grid import Grid
from charmtag.yields.shapes.peaked import CrystalBall, Gaussian
from spectra import RANGE, falling, fixed, quantiles

MEAN, SIGMA = 1.968, 0.005
PEAK = stats.norm(MEAN, SIGMA)
KNOWN_PEAK = fixed("gaussian", mean=MEAN, sigma=SIGMA)
MASSES = np.append(quantiles(PEAK, 1000), falling(3000, 3))


def gaussian_limit(result):
    """For a Gaussian likelihood, CLs gives this limit at 90% confidence."""
    value, error = (result.yields["signal"][key] for key in ("value", "stat"))
    return value + error * stats.norm.isf(0.1 * stats.norm.cdf(value / error))


def test_cls_counts_the_noise_of_weights_that_cancel():
    masses = np.append(falling(30_000, 1), quantiles(PEAK, 20_000))
    weights = np.append(np.ones(30_000), np.resize([1, -1], 20_000))
    result = charmtag.fit_yields(masses, RANGE, weights=weights, signal=KNOWN_PEAK)

    assert result.upper_limit(method="cls") == pytest.approx(gaussian_limit(result), rel=0.03)


def test_cls_does_not_let_a_floating_peak_hide_in_the_asimov_data():
    result = charmtag.fit_yields(MASSES, RANGE, background="exponential")

    assert result.upper_limit(method="cls") == pytest.approx(gaussian_limit(result), abs=3)


@pytest.mark.parametrize("weight", [1e-8, 1e7])
def test_a_common_weight_only_scales_the_yields(weight):
    plain, halved, scaled = (
        charmtag.fit_yields(MASSES, RANGE, weights=np.full(len(MASSES), w))
        for w in (1, 0.5, weight)
    )

    assert scaled.parameters["background.c1"] == pytest.approx(plain.parameters["background.c1"])
    assert scaled.summary["goodness"] == pytest.approx(halved.summary["goodness"])
    assert scaled.pulls(3)["pulls"]["signal.yield"] == pytest.approx(
        plain.pulls(3)["pulls"]["signal.yield"], abs=0.01
    )


def test_masked_events_and_weights_of_zero_are_left_out():
    is_out = np.arange(len(MASSES)) % 3 == 0
    kept = charmtag.fit_yields(MASSES[~is_out], RANGE)

    for result in (
        charmtag.fit_yields(np.ma.masked_array(MASSES, is_out), RANGE),
        charmtag.fit_yields(MASSES, RANGE, weights=~is_out),
    ):
        assert result.yields["signal"] == pytest.approx(kept.yields["signal"], rel=1e-4)
        assert result.summary["goodness"] == pytest.approx(kept.summary["goodness"], rel=1e-3)


@pytest.mark.parametrize("shape", [Gaussian(), CrystalBall()])
def test_a_peak_far_from_the_range_is_a_steep_tail_in_it(shape):
    values = {"mean": -40.0, "sigma": 1.0, "alpha": 1.0, "n": 3.0}
    grid = Grid(0, 1, 8)
    (density,) = shape.density(grid, {key: np.array([[v]]) for key, v in values.items()})

    assert np.diff(np.log(density)) == pytest.approx(np.diff(stats.norm(-40).logpdf(grid.centres)))


def test_an_empty_category_may_come_first_and_has_no_sweights():
    shared = fixed("gaussian", mean={"shared": "mean"}, sigma={"shared": "sigma"})
    both = {
        name: charmtag.spectrum(masses, RANGE, signal=shared, background="exponential")
        for name, masses in {"empty": [], "full": MASSES}.items()
    }
    result = charmtag.fit_simultaneously(both)
    alone = charmtag.fit_yields(MASSES, RANGE, background="exponential")

    assert result.yields["full.signal"] == pytest.approx(alone.yields["signal"], rel=1e-3)
    assert len(result.sweights(category="empty")) == 0


def test_sweights_fill_a_histogram_of_matplotlib():
    result = charmtag.fit_yields(MASSES, RANGE)
    sweights = result.sweights()
    heights = Figure().subplots().hist(MASSES, 4, weights=sweights)[0]

    assert heights.sum() == pytest.approx(result.yields["signal"]["value"], rel=1e-4)
    assert sweights.histogram(MASSES, 4)[0] == pytest.approx(heights)
    with pytest.raises(InputError, match="give one for each of the 4000 events"):
        sweights.histogram(MASSES[:10], 4)
