"""Fits of few events, limits, optimised cuts, sideband factors and the Dalitz reweighting."""

import numpy as np
import pytest
from iminuit import Minuit
from scipy import integrate, optimize, stats

from charmtag.amplitude.model.schema import phase_space_model
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.branching import coherence
from charmtag.branching.dalitz import DalitzWeights, Weighted
from charmtag.branching.printed import from_printed_inputs
from charmtag.branching.settings import Dalitz
from charmtag.core.errors import FitError
from charmtag.physics import kinematics
from charmtag.results.branching_fraction import Tag
from charmtag.results.quantity import Quantity
from charmtag.selection.cuts import Selector
from charmtag.selection.optimise import optimise
from charmtag.selection.settings import Cut
from charmtag.stats.limits import upper_limit
from charmtag.toys.settings import YieldStudy
from charmtag.toys.yield_summary import FittedToys, expected_limits, summarise_yields
from charmtag.toys.yields import Injected, table_of
from charmtag.yields.measure import Measurement
from charmtag.yields.regions import Regions
from charmtag.yields.settings import SpectrumSettings

LOW, HIGH, PEAK, SIGMA = 1.88, 2.02, 1.968, 0.006


def table(masses, is_signal=False):
    masses = np.asarray(masses, dtype=float)
    return {"m": masses, "weight": np.ones(len(masses)), "real": np.full(len(masses), is_signal)}


@pytest.fixture(scope="module")
def signal_mc():
    return table(stats.norm(PEAK, SIGMA).ppf((np.arange(20_000) + 0.5) / 20_000), True)


def measurement(signal_mc, degree):
    signal = {"sample": "signal_mc", "keep": "real", "shape": "crystal_ball"}
    settings = SpectrumSettings(
        selection="s", variable="m", range=[LOW, HIGH], signal=signal, gaussians=0, chebyshev=degree
    )
    return Measurement(settings, {"signal_mc": signal_mc}, "signal_mc", [None])


@pytest.fixture(scope="module")
def linear(signal_mc):
    return measurement(signal_mc, 1)


@pytest.fixture(scope="module")
def quadratic(signal_mc):
    return measurement(signal_mc, 2)


def sloped(rng, count):
    return LOW + (HIGH - LOW) * np.where(
        rng.random(count) < 0.6, rng.random(count), rng.beta(1, 2, count)
    )


@pytest.mark.parametrize(("name", "printed"), [("pi_phi", 1.17e-5), ("rho_phi", 2.44e-5)])
def test_the_printed_inputs_give_the_printed_results(project, name, printed):
    analysis = project.signals[f"ds_rare_ee/{name}"]

    assert from_printed_inputs(name, analysis.published, analysis.branching)[
        name
    ].value == pytest.approx(printed, rel=0.01)


def test_the_crystal_ball_describes_tails_but_not_any_mc(rng):
    values = rng.normal(PEAK, SIGMA, 20_000)
    values -= (rng.random(20_000) < 0.3) * rng.exponential(0.015, 20_000)
    model, edges = measurement(table(values, True), 0).model, np.linspace(LOW, HIGH, 1001)
    shape = model.projected(model.parameters.vector({"signal.yield": 1}), 0, edges)["signal"]

    assert (
        stats.kstest(values[values > LOW], lambda x: np.interp(x, edges[1:], shape.cumsum())).pvalue
        > 0.001
    )
    with pytest.raises(FitError, match="does not describe the MC of signal"):
        measurement(table(rng.normal(rng.choice([1.9, 1.95, 2.0], 5000), 0.003), True), 0)


def test_errors_and_significance_equal_minuits_on_an_independent_likelihood(linear, rng):
    masses = np.concatenate([rng.normal(PEAK, SIGMA, 14), sloped(rng, 60)])
    x = 2 * (masses - LOW) / (HIGH - LOW) - 1

    def nll(s, b, c):
        return (
            s
            + b
            - np.log(s * stats.norm.pdf(masses, PEAK, SIGMA) + b * (1 + c * x) / (HIGH - LOW)).sum()
        )

    free, null = Minuit(nll, 10, 60, 0), Minuit(nll, 0, 70, 0)
    free.errordef = null.errordef = 0.5
    free.tol, null.fixed["s"] = 1e-4, True
    free.migrad().minos("s")
    result = linear.fit(table(masses))

    assert [result.signal.value, result.signal.lower, result.signal.upper] == pytest.approx(
        [free.values["s"], free.merrors["s"].lower, free.merrors["s"].upper], abs=0.03
    )
    assert result.significance == pytest.approx(
        np.sqrt(2 * (null.migrad().fval - free.fval)), abs=0.01
    )


def test_no_events_on_no_background_give_2_303(quadratic):
    result = quadratic.fit(table([]))

    assert result.valid
    assert upper_limit(result.likelihood.as_json(), 0.9) == pytest.approx(2.303, abs=0.001)


def test_events_without_background_give_poissons_limit(signal_mc):
    result = measurement(signal_mc, 0).fit(table([PEAK] * 12))

    assert upper_limit(result.likelihood.as_json(), 0.9) == pytest.approx(
        stats.gamma(13).ppf(0.9), rel=0.003
    )


def test_a_gap_under_the_peak_gives_a_bounded_fit_and_a_finite_limit(quadratic):
    result = quadratic.fit(table([1.89, 1.90, 1.915, 2.005, 2.01]))

    assert -3 < result.signal.value < 0.01
    assert result.plots[0].total.min() > -0.01
    assert result.significance < 0.01
    assert 2 < upper_limit(result.likelihood.as_json(), 0.9) < 3


def test_a_systematic_uncertainty_raises_the_limit_as_the_integral_says():
    def share_below(limit, sigma=0.18):
        def integral(upper):
            def integrand(k):
                return stats.norm.pdf(k, 1, sigma) * (1 - np.exp(-k * upper)) / k

            return integrate.quad(integrand, 1 - 4 * sigma, 1 + 4 * sigma)[0]

        return integral(limit) / integral(np.inf)

    expected = optimize.brentq(lambda n: share_below(n) - 0.9, 1, 9)

    assert expected > 2.45
    assert upper_limit({"yields": [0, 20], "delta_nll": [0, 20]}, 0.9, 0.18) == pytest.approx(
        expected, rel=0.002
    )


@pytest.mark.slow
def test_toys_have_unit_pulls_true_significances_and_a_covering_limit(quadratic, signal_mc, rng):
    study = YieldStudy(fit="untagged", toys=2, injected=[0, 4])
    # All toys would share the fluctuations of a small pool.
    mc = {"signal_mc": signal_mc, "inclusive_mc": table(sloped(rng, 40_000))}
    data_fit = quadratic.fit(table(sloped(rng, 400)))
    source = Injected(quadratic, study, mc, data_fit)
    rows = [toy for _ in range(400) for toy in source.toys(rng)]
    toys = table_of(rows, with_scans=True)
    summary = summarise_yields(FittedToys("untagged", toys, {}), 0.9, 2.0)
    error = np.median(toys["upper"][toys["truth"] == 0])

    for level in summary.levels:
        assert level.failed == 0
        assert level.mean == pytest.approx(0, abs=0.25)
        assert level.width == pytest.approx(1, abs=0.15)
    assert stats.binomtest(round(400 * summary.levels[1].coverage), 400, 0.9).pvalue > 0.001
    assert stats.binomtest(summary.background_only.above_1_sigma, 400, 0.1587).pvalue > 0.001
    assert expected_limits(toys, 0.9, 0)["median"] == pytest.approx(1.645 * error, rel=0.12)


@pytest.mark.parametrize("figure", ["significance", "punzi"])
@pytest.mark.parametrize("form", [{"keep": "abs(x) < edge"}, {"reject": "abs(x) >= edge"}])
def test_a_gaussian_on_much_background_is_cut_at_1_4_sigma(figure, form):
    given = {"signal": "1", "background": "1", "branching_fraction": 1, "steps": 41}
    cut = Cut(**form, optimise={"parameters": {"edge": [0.2, 4.2]}, "figure": figure, **given})
    signal = {"x": stats.norm.ppf((np.arange(5000) + 0.5) / 5000), "weight": np.full(5000, 0.01)}
    background = {"x": np.linspace(-5, 5, 50_000), "weight": np.ones(50_000)}
    optimum = optimise(cut, signal, background)
    rows = {key: np.zeros(2) for key in ("file", "run", "mode")} | {"event": np.arange(2)}
    rows |= {"x": np.array([1.3, 1.5]), "energy": np.full(2, 4.0), "weight": np.ones(2)}
    selector = Selector({"c": cut}, {"m": 0}, [4.0], {"c": [optimum | {"for": {"energy": 4.0}}]})

    assert optimum["values"]["edge"] == pytest.approx(1.4)
    assert selector.select(rows, ["c"], {})[0]["x"].tolist() == [1.3]
    assert optimise(cut, signal, {"x": np.zeros(0), "weight": np.zeros(0)})["signal"] > 49.9


def test_sideband_factors_come_from_mc_with_their_errors():
    settings = SpectrumSettings(
        selection="s",
        variable="m",
        range=[0, 1],
        signal={"sample": "signal_mc", "keep": "1"},
        polynomial=1,
        factors={
            "f1": {"keep": "1", "numerator": "m < 100", "denominator": "m >= 200"},
            "f2": {
                "keep": "m < 250",
                "numerator": "m < 150",
                "denominator": "m >= 150",
                "shift": 1,
            },
        },
        regions={
            name: {"keep": "1", "factor": f}
            for name, f in zip("sabc", (1, "-f1", "-f2", "f1 * f2"), strict=True)
        },
    )
    regions = Regions(settings, {"inclusive_mc": table(np.arange(400))})
    f2 = 1.5 * (1 + np.sqrt(1 / 150 + 1 / 100))

    assert regions.factors == pytest.approx([1, -0.5, -f2, 0.5 * f2])
    assert regions.measured["f1"].mc_stat == pytest.approx(0.5 * np.sqrt(1 / 100 + 1 / 200))
    with pytest.raises(FitError, match="no candidates for the factor f1"):
        Regions(settings, {"inclusive_mc": table([1])})


def test_dalitz_weights_give_the_efficiency_of_a_resonant_decay(rng):
    decay = "D0 -> K- pi+ omega"
    generator = DecayGenerator(phase_space_model(decay), None)

    def sample(count, resonant):
        p4 = generator.draw(count, rng)
        x, y = (kinematics.mass(p4[:, pair].sum(axis=1)) for pair in ([0, 1], [1, 2]))
        made = rng.random(count) < (0.1 + 0.9 / (1 + ((x - 0.895) / 0.025) ** 2) if resonant else 1)
        seen = made & (rng.random(count) < 1.5 * (x - 0.55))
        events = {"x": x + rng.normal(0, 0.01, count), "y": y}
        for k in range(3):
            events |= kinematics.as_columns(f"true{k + 1}", p4[:, k])
        return {key: column[seen] for key, column in events.items()}, made.sum()

    (signal, made), (flat, generated) = sample(200_000, True), sample(300_000, False)
    noise = {"x": rng.uniform(0.65, 0.75, 3000), "y": rng.uniform(1.15, 1.2, 3000)}
    data = {key: np.concatenate([signal[key], noise[key]]) for key in noise}
    weighted = (Weighted(events, np.ones(len(events["x"]))) for events in (data, noise, flat))
    weights = DalitzWeights(Dalitz(decay=decay, masses=["x", "y"], bins=[16, 4]), *weighted)
    truth = len(signal["x"]) / made

    assert weights(flat).sum() / generated == pytest.approx(truth, rel=0.01)
    assert len(flat["x"]) / generated != pytest.approx(truth, rel=0.03)


def test_cp_tags_measure_the_fraction_that_gives_the_papers_factor():
    def tag(mode, count):
        efficiencies = {
            "single_tag_efficiency": Quantity(0.5),
            "double_tag_efficiency": Quantity(0.05),
        }
        return Tag(group="", mode=mode, count=Quantity(count), **efficiencies)

    # The tags' shares are those of BESIII's neutral single tags; F is 0.2.
    flavour = [tag("k_pi", 530), tag("k_pi_pi0", 1100), tag("k_pi_pi_pi", 720)]
    yields = {
        "cp_even": Quantity(1.6 * 100, stat=12.6),
        "cp_odd": Quantity(0.4 * 200, stat=8.9),
    }
    fraction = coherence.cp_even_fraction(
        yields, {"cp_even": [tag("e", 1e4)], "cp_odd": [tag("o", 2e4)]}
    )
    factor = coherence.correction(
        flavour, {"k_pi": -0.11, "k_pi_pi0": -0.07, "k_pi_pi_pi": -0.03}, fraction
    )

    assert fraction.value == pytest.approx(0.2)
    assert fraction.stat == pytest.approx(0.2 * 0.8 * np.hypot(12.6 / 160, 8.9 / 80))
    assert factor.value == pytest.approx(0.961, abs=0.002)
