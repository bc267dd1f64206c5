"""Published models, against the values of BESIII's generators and of EvtGen."""

import numpy as np
import pytest

import charmtag
from charmtag.amplitude.model.couplings import stated_couplings
from helpers import REFERENCE, amplitudes


def ratios(name):
    model = charmtag.load_model(REFERENCE / "generators" / f"{name}.yaml")
    rows = np.loadtxt(REFERENCE / "generators" / f"{name}.dat")
    return charmtag.intensity(model, rows[:, 1:].reshape(len(rows), -1, 4)) / rows[:, 0]


@pytest.mark.parametrize("name", ["ds_kpipi", "d0_pipieta", "dp_kspipipi"])
def test_besiii_models_agree_event_by_event(name):
    np.testing.assert_allclose(ratios(name), 1, rtol=1e-5)


@pytest.mark.parametrize("name", ["ds_kkpi", "dp_kpipi"])
def test_zemach_models_are_proportional_to_evtgens(name):
    np.testing.assert_allclose(ratios(name), ratios(name).mean(), rtol=1e-5)


@pytest.mark.slow
def test_the_fractions_are_those_of_the_generators_formulas():
    """Those come from flat events, whose noise is estimated here for 600,000 of them."""
    model = charmtag.load_model(REFERENCE / "generators" / "ds_kpipi.yaml")
    terms = amplitudes(model, charmtag.generate(model, 600_000, flat=True)) * stated_couplings(
        model
    )
    own, total = np.abs(terms) ** 2, np.abs(terms.sum(axis=1, keepdims=True)) ** 2
    noise = 100 * np.std(own - total * own.mean(axis=0) / total.mean(), axis=0) / total.mean()
    errors = np.hypot(noise / np.sqrt(len(own)), 0.1 / np.sqrt(12))

    found = [100 * one["value"] for one in charmtag.fractions(model)["fractions"].values()]

    assert (
        np.abs((np.array(found) - [32.9, 11.9, 4.4, 17.7, 6.5, 29.7, 5.1, 19.1]) / errors).max() < 3
    )
