"""The fit of a model of components, against RooFit, iminuit, Poisson's law and toys."""

import json
from pathlib import Path

import numpy as np
import pytest
from iminuit import Minuit
from scipy import stats

from charmtag.core.errors import FitError, InputError
from charmtag.yields.inference.parameter_table import parameter_table
from charmtag.yields.inference.toys import toy_fits
from charmtag.yields.model.components import Events
from charmtag.yields.model.fit import fit_spectra
from spectra import RANGE, component, falling, fitted, fixed, quantiles, spectrum

MEAN, SIGMA = 1.968, 0.005
GAUSSIAN, TAILED = stats.norm(MEAN, SIGMA), stats.crystalball(1.2, 3, MEAN, SIGMA)
KNOWN_PEAK = fixed("gaussian", mean=MEAN, sigma=SIGMA)
ROOFIT = Path(__file__).parents[2] / "reference/roofit_yields.json"


def events_for_roofit():
    return {
        "tailed": np.append(quantiles(TAILED, 2000), falling(4000)),
        "a": np.append(quantiles(GAUSSIAN, 300), falling(600)),
        "b": np.append(quantiles(stats.norm(MEAN, 0.008), 100), falling(400, 3)),
    }


def save_events(path):
    np.savez(path, **events_for_roofit())


def two_tags():
    events = events_for_roofit()
    peak = fixed("gaussian", mean={"shared": "mass"})
    return fit_spectra(
        {
            tag: spectrum(
                events[tag],
                signal=component(peak, shared="branching", factor=factor),
                background="chebyshev:1",
            )
            for tag, factor in (("a", 30_000), ("b", {"value": 8000, "error": 400}))
        }
    )


def assert_agrees_with_roofit(fit, key):
    for name, (value, error, *minos) in json.loads(ROOFIT.read_text())[key].items():
        ours = parameter_table(fit)[name]
        assert ours.value == pytest.approx(value, abs=0.02 * error), name
        assert ours.error == pytest.approx(error, rel=0.02), name
        if ours.status != "derived":
            assert fit.interval(name) == pytest.approx(minos, rel=0.01), name


def test_a_crystal_ball_over_an_exponential_is_roofits_with_its_minos_errors():
    signal = fixed("crystal_ball", n=3)
    fit = fitted(events_for_roofit()["tailed"], signal=signal, background="exponential")

    assert_agrees_with_roofit(fit, "crystal_ball")


def test_a_shared_branching_fraction_is_roosimultaneouss():
    fit = two_tags()

    assert_agrees_with_roofit(fit, "simultaneous")
    assert fit.yields["a.signal"].value == pytest.approx(30_000 * fit.values["branching"])


@pytest.mark.parametrize("peak", [KNOWN_PEAK, "gaussian"], ids=["convex", "newton"])
@pytest.mark.parametrize(
    ("shape", "held"),
    [("bernstein:2", {"c1": 0, "c2": 1}), ("bernstein:1", {"c1": 1}), ("chebyshev:1", {"c1": 1})],
)
def test_a_coefficient_that_keeps_its_polynomial_positive_is_at_its_bound(peak, shape, held):
    def rows(background):
        masses = np.append(quantiles(GAUSSIAN, 300), background)
        return parameter_table(fitted(masses, signal=peak, background=shape))

    # It rises as the fourth power, so these polynomials would like to be negative at first.
    steep = rows(quantiles(stats.powerlaw(5, RANGE[0], np.ptp(RANGE)), 400))
    for name, value in held.items():
        assert steep[f"background.{name}"] == (pytest.approx(value, abs=2e-3), 0, "at_bound")
        assert rows(falling(400))[f"background.{name}"].status == "derived"
    assert steep["background.yield"].error > 15


def assert_unit_pulls(fit, names, count, rng):
    toys = [toy for toy in toy_fits(fit, count, rng) if toy.is_valid]

    assert len(toys) > 0.97 * count
    for name in names:
        pulls = [(t.values[name] - fit.values[name]) / t.measured(name).error for t in toys]
        assert np.mean(pulls) == pytest.approx(0, abs=3.5 / np.sqrt(count)), name
        assert np.std(pulls) == pytest.approx(1, abs=3.5 / np.sqrt(2 * count)), name
    return toys


@pytest.mark.slow
def test_a_floating_crystal_ball_has_unit_pulls_and_a_flat_chi2_probability(rng):
    masses = np.append(quantiles(TAILED, 40_000), falling(10_000))
    fit = fitted(masses, bins=[130], signal="crystal_ball", background="exponential")
    toys = assert_unit_pulls(fit, ["signal.yield", "signal.mean", "signal.sigma"], 80, rng)

    assert stats.kstest([toy.chi2().probability for toy in toys], "uniform").pvalue > 0.001
    assert fit.chi2().ndof == 130 - 7
    assert fitted(masses, signal="gaussian", background="exponential").chi2().probability < 1e-9


@pytest.mark.slow
def test_a_shared_branching_fraction_has_unit_pulls(rng):
    assert_unit_pulls(two_tags(), ["branching", "mass", "b.signal.factor"], 80, rng)


@pytest.mark.parametrize(
    ("mean", "sigma", "signal", "slope"),
    [
        (1.968, 0.0003, 150, 10),
        (1.915, 0.004, 800, 40),
        (2.015, 0.003, 150, 30),
        (1.96, 0.02, 9000, 5),
    ],
)
def test_a_peak_is_found_without_starts(mean, sigma, signal, slope):
    masses = np.append(quantiles(stats.norm(mean, sigma), signal), falling(10_000, slope))
    fit = fitted(masses, signal="gaussian", background="exponential")

    for name, truth in (("yield", signal), ("mean", mean), ("sigma", sigma)):
        value, error = fit.measured(f"signal.{name}")
        assert value == pytest.approx(truth, abs=3.5 * error)


def test_two_peaks_are_found_and_may_share_a_width():
    peaks = [quantiles(stats.norm(mean, 0.004), n) for mean, n in ((1.99, 2000), (1.93, 500))]
    shape = fixed("gaussian", sigma={"shared": "resolution"})
    fit = fitted(
        np.concatenate([*peaks, falling(3000)]), signal=shape, other=shape, rest="exponential"
    )

    assert fit.values["other.mean"] == pytest.approx(1.93, abs=0.001)
    assert fit.values["resolution"] == pytest.approx(0.004, rel=0.06)


def test_parameters_come_from_mc_unless_they_are_stated():
    mc = quantiles(TAILED, 20_000)
    masses = np.append(quantiles(stats.crystalball(1.2, 3, 1.97, SIGMA), 2000), falling(500))
    shape = fixed("crystal_ball", mean="floating", sigma={"mc": "constrained"}, n=3)
    table = parameter_table(fitted(masses, signal=component(shape, mc), background="exponential"))
    in_mc = parameter_table(fitted(mc, signal=fixed("crystal_ball", n=3)))

    assert table["signal.alpha"] == (pytest.approx(in_mc["signal.alpha"].value, 2e-3), 0, "fixed")
    assert table["signal.mean"].value == pytest.approx(1.97, abs=3 * table["signal.mean"].error)
    assert table["signal.sigma"].status == "constrained"
    assert 0.9 < table["signal.sigma"].error / in_mc["signal.sigma"].error < 1


def test_weights_leave_the_errors_of_shapes_alone():
    masses = np.append(quantiles(GAUSSIAN, 400), falling(400))
    plain, *others = (
        fitted(masses, weights=np.full(800, weight), signal="gaussian", background="chebyshev:1")
        for weight in (1, 2, 1e-6)
    )

    for fit, weight in zip(others, (2, 1e-6), strict=True):
        assert fit.measured("signal.sigma") == pytest.approx(plain.measured("signal.sigma"), 1e-3)
        assert np.divide(fit.yields["signal"], weight) == pytest.approx(
            plain.yields["signal"], 1e-3
        )
        assert fit.significance() == pytest.approx(plain.significance(), 1e-3)


def test_signed_weights_give_unit_pulls(rng):
    """A sideband with the weight −1/2 takes away a peaking background."""
    pulls = []
    for _ in range(100):
        counts = rng.poisson([900, 600, 3000])
        masses = np.append(
            rng.normal(MEAN, SIGMA, counts[:2].sum()), rng.uniform(*RANGE, counts[2])
        )
        weights = np.repeat([1, -0.5, 1], counts)
        fit = fitted(masses, weights=weights, bins=[65], signal=KNOWN_PEAK, rest="chebyshev:0")
        pulls.append((fit.values["signal.yield"] - 600) / fit.measured("signal.yield").error)

    assert np.mean(pulls) == pytest.approx(0, abs=0.35)
    assert np.std(pulls) == pytest.approx(1, abs=0.25)
    assert np.ptp(fit.interval("signal.yield")) / 2 == pytest.approx(
        fit.yields["signal"].error, 0.02
    )


@pytest.mark.parametrize(
    "background", ["chebyshev:2", "bernstein:1", fixed("exponential", slope=-9)]
)
@pytest.mark.parametrize("bins", [None, [26]])
def test_no_events_give_2_303(background, bins):
    fit = fitted([], bins=bins, signal=KNOWN_PEAK, background=background)

    assert fit.yields["signal"] == pytest.approx((0, 0.5), abs=1e-3)
    assert fit.upper_limit() == pytest.approx(2.303, abs=0.002)


@pytest.mark.parametrize("count", [3, 30, 5000, 300_000])
def test_the_limit_without_background_is_poissons_at_any_size(count):
    fit = fitted(quantiles(GAUSSIAN, count), bins=[20], signal=KNOWN_PEAK)

    assert fit.upper_limit() == pytest.approx(
        stats.gamma(count + 1).ppf(0.9), abs=0.02 * count**0.5
    )


def test_a_limit_on_a_shared_fraction_adds_the_categories_up():
    spectra = {
        str(factor): spectrum([], signal=component(KNOWN_PEAK, shared="bf", factor=factor))
        for factor in (1e5, 3e5)
    }

    assert fit_spectra(spectra).upper_limit("bf") == pytest.approx(2.303 / 4e5, rel=1e-3)


def test_an_empty_component_leaves_its_shape_open_and_the_fit_valid():
    fit = fitted(quantiles(GAUSSIAN, 50), signal="gaussian", background="exponential")

    assert fit.yields["signal"] == pytest.approx((50, np.sqrt(50)), rel=0.01)
    assert parameter_table(fit)["background.slope"].status == "undetermined"


def test_a_templates_own_statistics_give_the_scatter_among_mc_samples(rng):
    """The data stay the same, so all of the scatter is the template's."""
    masses = np.append(quantiles(stats.norm(MEAN, 0.012), 20_000), np.linspace(*RANGE, 20_000))

    def measured(**keys):
        signal = component(keys, rng.normal(MEAN, 0.012, 2000))
        return fitted(masses, bins=[65], signal=signal, background="chebyshev:1").yields["signal"]

    values, errors = np.transpose([measured() for _ in range(60)])
    added = np.sqrt(measured(mc_statistics=True).error ** 2 - errors.mean() ** 2)

    assert added == pytest.approx(values.std(), rel=0.3)


U_MISS, Q2 = (-0.2, 0.2), (0.0, 2.0)


def semileptonic(rng, signal, background):
    u_miss = np.append(rng.normal(0, 0.02, signal), rng.uniform(*U_MISS, background))
    q2 = np.append(2 * rng.beta(2, 2, signal), rng.exponential(0.7, background))
    return np.stack([u_miss, q2], axis=1)[q2 < 2]


def test_a_fit_of_two_different_variables_is_minuits(rng):
    events = semileptonic(rng, 1000, 2000)
    u_miss, q2 = events.T

    def nll(signal, background, sigma, slope):
        peak = stats.norm.pdf(u_miss, 0, sigma) * 0.75 * q2 * (2 - q2)
        rest = slope * np.exp(slope * q2) / np.expm1(2 * slope) / 0.4
        return signal + background - np.log(signal * peak + background * rest).sum()

    minuit = Minuit(nll, 1000, 2000, 0.02, -1.4)
    minuit.errordef = 0.5
    minuit.migrad().hesse()
    shapes = {
        "signal": fixed("gaussian", mean=0) | {"second": fixed("bernstein:2", c1=1, c2=0)},
        "background": {"shape": "chebyshev:0", "second": "exponential"},
    }
    fit, binned = (fitted(events, [U_MISS, Q2], bins=b, **shapes) for b in (None, [40, 12]))
    names = ["signal.yield", "background.yield", "signal.sigma", "background.second.slope"]

    for name, value, error in zip(names, minuit.values, minuit.errors, strict=True):
        assert fit.measured(name) == pytest.approx((value, error), abs=0.1 * error)
        assert binned.values[name] == pytest.approx(value, abs=0.7 * error)
    assert fit.curves(10, axis=1).total.sum() == pytest.approx(len(events), abs=0.1)
    assert fit.chi2().probability > 0.001


def test_a_joint_template_is_smeared_to_the_data(rng):
    mc = semileptonic(rng, 50_000, 0) * [0.8, 1] + [0.004, 0]
    background = {"shape": "chebyshev:1", "second": "exponential"}
    signal = component({"gaussians": 1}, mc)
    fit = fitted(semileptonic(rng, 3000, 2000), [U_MISS, Q2], signal=signal, background=background)

    for name, truth in (("yield", 3000), ("shift", -0.004)):
        value, error = fit.measured(f"signal.{name}")
        assert value == pytest.approx(truth, abs=3 * error)
    # The template's own smoothing makes up a small part of the 12 MeV.
    assert fit.values["signal.smearing"] == pytest.approx(0.012, rel=0.2)


def test_the_densities_add_up_to_the_extended_likelihoods_minimum():
    masses = np.append(quantiles(GAUSSIAN, 300), falling(600))
    fit = fitted(masses, signal=component("gaussian", windows=[(1.96, 1.97)]), rest="bernstein:2")
    densities, counts = fit.densities(Events(masses)), fit.counts()
    total = sum(counts[name].value * density for name, density in densities.items())
    inside = np.ptp(
        stats.norm(fit.values["signal.mean"], fit.values["signal.sigma"]).cdf([1.96, 1.97])
    )

    assert [np.sum(density / total) for density in densities.values()] == pytest.approx(
        [1, 1], 1e-4
    )
    assert fit.yields["signal"].value == pytest.approx(inside * counts["signal"].value, rel=1e-3)


@pytest.mark.parametrize(
    ("components", "message"),
    [
        (
            {"signal": KNOWN_PEAK, "twin": KNOWN_PEAK, "rest": "chebyshev:1"},
            r"(signal|twin)\.yield and (signal|twin)\.yield cannot be told apart",
        ),
        (
            {
                "signal": "gaussian",
                "flat": fixed("exponential", slope=0),
                "twin": "chebyshev:0",
            },
            r"(flat|twin)\.yield and (flat|twin)\.yield cannot be told apart",
        ),
        (
            {"signal": fixed("gaussian", sigma={"bounds": [0.01, 0.1]}), "rest": "exponential"},
            r"signal\.sigma is at its bound, 0\.01",
        ),
        ({"signal": KNOWN_PEAK}, r"\d+ candidates lie where no component is"),
    ],
)
def test_a_failed_fit_names_its_parameter_and_gives_only_curves(components, message):
    fit = fitted(np.append(quantiles(GAUSSIAN, 300), falling(600)), **components)

    assert fit.curves().counts.sum() == 900
    with pytest.raises(FitError, match=message):
        _ = fit.yields


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        (component("template"), "signal: a template needs MC"),
        (component(fixed("gaussian", mean="mc")), r"signal\.mean: there is no MC"),
        (
            component({"shape": "gaussian", "gaussians": 1}),
            r"smearing does the same as signal\.sigma",
        ),
        (component("diagonal"), "signal: this shape is for two variables"),
        (component("same_as:other"), "signal: no earlier component is called 'other'"),
        (component("gaussian", windows=[(1, 2)]), r"signal: the window \[1, 2\] is not inside"),
    ],
)
def test_a_refused_component_is_named(signal, message):
    with pytest.raises(InputError, match=message):
        fitted([MEAN], signal=signal)
