"""sWeights, and the errors of what is made from them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import charmtag
from charmtag.amplitude.fitting.fit import fit_from
from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.samples.sample import FLOOR_EVENTS, Sample
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps, phase_space_overlaps
from helpers import two_peaks
from spectra import RANGE, falling, fixed, quantiles

MEAN, SIGMA = 1.968, 0.012
KNOWN = {
    "signal": fixed("gaussian", mean=MEAN, sigma=SIGMA),
    "background": fixed("exponential", slope=-10),
}
REFERENCE = Path(__file__).parents[2] / "reference/other_programs.json"


def masses_for_the_sweights_package():
    return np.append(quantiles(stats.norm(MEAN, SIGMA), 400), falling(900))


def test_they_are_those_of_the_sweights_package():
    result = charmtag.fit_yields(masses_for_the_sweights_package(), RANGE, **KNOWN)
    theirs = json.loads(REFERENCE.read_text())["sweights"]

    for component in ("signal", "background"):
        weights = result.sweights(component).weights
        assert weights[::50] == pytest.approx(theirs[component], abs=1e-3)
        assert weights.sum() == pytest.approx(result.yields[component]["value"], rel=1e-5)


@pytest.mark.parametrize("weight", [1.0, 0.3])
@pytest.mark.parametrize("model", [KNOWN, {"background": "exponential"}], ids=["fixed", "floating"])
def test_their_sum_has_the_error_of_the_yield(model, weight):
    """With floating shapes, Σw² alone would give too little."""
    masses = np.append(quantiles(stats.norm(MEAN, SIGMA), 4000), falling(20_000))
    result = charmtag.fit_yields(masses, RANGE, weights=np.full(len(masses), weight), **model)
    sweights, error = result.sweights(), result.yields["signal"]["stat"]
    (_,), ((variance,),) = sweights.histogram(np.zeros(len(masses)), [-1, 1])

    assert np.sqrt(variance) == pytest.approx(error, rel=0.02)
    assert (np.linalg.norm(sweights.weights) < 0.9 * error) == (model is not KNOWN)


def test_events_outside_the_range_get_none_and_equal_shapes_are_refused():
    masses = np.append([1.0, np.nan], masses_for_the_sweights_package())
    sweights = charmtag.fit_yields(masses, RANGE, **KNOWN).sweights()
    twin = KNOWN["signal"] | {"size": 50}

    assert len(sweights) == len(masses)
    assert [weight == 0 for weight in np.asarray(sweights)[:3]] == [True, True, False]
    with pytest.raises(
        charmtag.FitError, match="signal, background, twin cannot all be told apart"
    ):
        charmtag.fit_yields(masses, RANGE, **KNOWN, twin=twin).sweights()


def sweighted_pulls(toys, rng, signal=10_000, background=20_000):
    """Return the pulls of the free coupling, over a flat background whose shape in mass floats."""
    model = two_peaks()
    truth = amplitude_model(model)
    overlaps = amplitude_overlaps(model, phase_space_overlaps(model))
    counts = rng.poisson([signal, background], (toys, 2))
    pools = [
        np.split(charmtag.generate(model, sizes.sum(), seed, flat=seed == 2), np.cumsum(sizes)[:-1])
        for seed, sizes in enumerate(counts.T, 1)
    ]
    free, pulls = truth.parameters.free, []
    for true, false in zip(*pools, strict=True):
        masses = np.append(rng.normal(MEAN, SIGMA, len(true)), rng.uniform(*RANGE, len(false)))
        sweights = charmtag.fit_yields(masses, RANGE, bins=130).sweights()
        flat = charmtag.generate(model, FLOOR_EVENTS, seed=3 + len(pulls), flat=True)
        sample = Sample.pure(np.vstack([true, false]), sweights.weights, flat, np.ones(len(flat)))
        sample = replace(sample, weight_modes=sweights.modes)
        events, *rest = sample.fitted_events()
        fit = fit_from([EvaluatedChannel(truth.coefficients, truth.basis(events), overlaps, *rest)])
        pulls.append(
            [(fit.named_values[n] - truth.parameters[n].value) / fit.named_errors[n] for n in free]
        )
    return np.array(pulls)


@pytest.mark.slow
def test_an_amplitude_fit_with_sweights_has_unit_pulls(rng):
    toys = 50
    pulls = sweighted_pulls(toys, rng)

    assert pulls.mean(axis=0) == pytest.approx(0, abs=3.5 / np.sqrt(toys))
    assert pulls.std(axis=0) == pytest.approx(1, abs=3.5 / np.sqrt(2 * toys))
