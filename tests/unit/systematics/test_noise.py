"""The statistical errors of shifts and of a method's bias, and the variations that data reject."""

from pathlib import Path

import numpy as np
import pytest

from charmtag.core.arrays import take
from charmtag.formats.subsets import CountedCandidates
from charmtag.systematics.goodness import compared_fit
from charmtag.systematics.influence import influences, variance_of_difference
from charmtag.systematics.repeated_fits import SignalFit
from charmtag.systematics.rules import SourceShifts, totals
from charmtag.toys.settings import YieldStudy
from charmtag.toys.yields import Resampled
from charmtag.yields.measure import Measurement, measure
from charmtag.yields.results import Goodness, YieldFit
from charmtag.yields.settings import SpectrumSettings

GAUSSIAN = {"shape": "gaussian", "parameters": {"mean": {"value": 0}, "sigma": {"value": 1}}}


def sample(rng, signal, peaking=0, flat=0, width=1):
    """The signal lies at small y, and the backgrounds are flat in y."""
    counts = rng.poisson([signal, peaking, flat])
    origin, size = np.repeat([0, 1, 2], counts), counts.sum()
    x = np.choose(origin, [*rng.normal(0, [[1], [width]], (2, size)), rng.uniform(-8, 8, size)])
    y = np.where(origin == 0, np.abs(rng.normal(0, 0.15, size)), rng.random(size))
    keys = {key: np.zeros(size, int) for key in ("file", "run", "mode")}
    return keys | {
        "event": np.arange(size),
        "weight": np.ones(size),
        "x": x,
        "y": y,
        "origin": origin,
    }


def spectrum(**changes):
    signal = {"sample": "signal_mc", "keep": "origin == 0"} | GAUSSIAN
    keys = {"selection": "all", "variable": "x", "range": [-8, 8], "signal": signal}
    return SpectrumSettings.model_validate(
        keys | {"gaussians": 0, "polynomial": 0, "bins": 64} | changes
    )


def with_sideband(edge):
    cuts = {"numerator": "y < 0.4", "denominator": f"{edge} < y < {edge + 0.2}"}
    regions = {
        "signal_region": {"keep": cuts["numerator"], "factor": 1},
        "sideband": {"keep": cuts["denominator"], "factor": "-f"},
    }
    return spectrum(regions=regions, factors={"f": cuts | {"keep": "origin == 1"}})


CHANGES = {
    "a cut": (spectrum(), spectrum(keep="y < 0.25")),
    "a shape": (spectrum(), spectrum(polynomial=2)),
    "a sideband": (with_sideband(0.6), with_sideband(0.7)),
}


def rate_and_influences(settings, samples, with_influences):
    """The rate is the yield over the efficiency, for a fixed number of generated decays."""
    fit = measure(settings, samples, "data", [None])
    regions = [region.keep for region in settings.regions.values()] or ["true"]
    counted = CountedCandidates("all", [], regions, "origin == 0", settings.keep)
    mc = samples["signal_mc"]
    mc = take(mc, counted._replace(regions=[settings.keep]).membership(mc)[0])
    rate = fit.signal.value / (fit.region_factors() @ counted.membership(mc)).sum()
    signal = SignalFit(settings, [None], counted, [], {}, Path())
    return rate, influences(signal, samples, fit) if with_influences else []


def shift_and_error(rng, change, with_error=True):
    peaking = 2000 * (change == "a sideband")
    samples = {"data": sample(rng, 2000, peaking, 3000), "signal_mc": sample(rng, 4000)}
    samples["inclusive_mc"] = sample(rng, 0, peaking)
    (nominal, before), (varied, after) = (
        rate_and_influences(settings, samples, with_error) for settings in CHANGES[change]
    )
    variances = (
        variance_of_difference(
            *([p for p in parts if p.sample == key] for parts in (before, after))
        )
        for key in samples
    )
    return varied / nominal - 1, np.sqrt(sum(variances))


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES)
def test_the_error_of_a_shift_is_its_scatter_among_independent_samples(rng, change):
    shifts = [shift_and_error(rng, change, with_error=False)[0] for _ in range(40)]

    # 40 samples give the scatter to 11%.
    assert shift_and_error(rng, change)[1] == pytest.approx(np.std(shifts, ddof=1), rel=0.3)


def test_the_error_of_a_bias_holds_the_pool_and_the_mc_of_a_tied_peak(rng):
    # With the signal's shape and no background, the fit finds (S + P)/(1 + r), where r is P/S in
    # the signal MC. Over S, that scatters by r/(1 + r) times the relative errors of four counts.
    tied = {"sample": "signal_mc", "keep": "origin == 1", "size": "relative"} | GAUSSIAN
    settings = spectrum(peaking={"tied": tied | {"relative_to": "origin == 0"}})
    mc = {"inclusive_mc": sample(rng, 2000, 1000), "signal_mc": sample(rng, 2000, 1000)}
    measurement = Measurement(settings, mc, "inclusive_mc", [None])
    toys = Resampled(measurement, YieldStudy(fit="untagged", toys=2), mc, YieldFit(valid=True))

    assert toys.pool_error(rng.spawn(60)) / toys.true_count == pytest.approx(
        np.sqrt(2 / 2000 + 2 / 1000) / 3, rel=0.22
    )


def test_a_fixed_peak_grows_with_the_toys(rng):
    fixed = {"keep": "origin == 1", "size": "fixed"} | GAUSSIAN
    mc = {"inclusive_mc": sample(rng, 200, 100), "signal_mc": sample(rng, 200)}
    measurement = Measurement(spectrum(peaking={"peak": fixed}), mc, "inclusive_mc", [None])
    study = YieldStudy(fit="untagged", toys=2, scale=10)
    ((truth, fit),) = Resampled(measurement, study, mc, YieldFit(valid=True)).toys(rng)

    assert fit.signal.value == pytest.approx(truth, abs=3.3 * np.sqrt(3000))  # or else 900 more


def test_a_source_is_only_noise_if_each_of_its_shifts_is():
    shifts = {"up": {"a": 1.0, "b": 3.0, "c": 1.0}, "down": {"a": -1.5, "b": -0.1, "c": 0.1}}
    errors = {"up": {"a": 0.6, "b": 1.0, "c": 1.0}, "down": {"a": 0.8, "b": 0.9}}
    source = SourceShifts(
        kind="varied", rule="largest", correlated=True, groups={"": shifts}, shift_errors=errors
    )
    found = totals({"source": source}, ["a", "b", "c"])

    assert found.sources["source"].only_noise == ["a"]
    assert found.sources["source"].shift_errors == {"a": 0.8, "b": 1.0, "c": 1.0}
    assert found.total["a"] == 1.5


@pytest.mark.parametrize(
    ("varied", "nominal", "delta_nll", "is_rejected"),
    [
        (582, 164, None, True),
        (170, 120, None, False),
        (400, 346, None, False),
        (125, 120, 20, True),
    ],
)
def test_only_a_much_worse_fit_is_rejected(varied, nominal, delta_nll, is_rejected):
    tests = (Goodness(chi2=chi2, ndof=126) for chi2 in (varied, nominal))

    assert compared_fit(*tests, delta_nll).rejected == is_rejected
