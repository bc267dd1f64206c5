"""Templates and yield fits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from charmtag.core.arrays import concatenate
from charmtag.core.errors import FitError
from charmtag.formats.results import write_json
from charmtag.yields.fit import understates_errors
from charmtag.yields.measure import measure
from charmtag.yields.results import valid_fits
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.shapes.templates import Grid, Template, argus


def moments(grid, shape):
    mean = shape @ grid.centres
    return mean, shape @ (grid.centres - mean) ** 2


@given(st.floats(0, 0.0006), st.floats(-0.001, 0.001))
def test_a_convolution_keeps_the_mean_and_adds_the_variance(sigma, shift):
    grid = Grid(1.83, 1.8865)
    shape = np.exp(-0.5 * ((grid.centres - 1.8765) / 0.0015) ** 2)
    shape /= shape.sum()
    (mean, variance), (new_mean, new_variance) = (
        moments(grid, s) for s in (shape, grid.convolved(shape, sigma, shift))
    )

    # The endpoint, 5.6σ away at the least, reflects a few 1e-8 GeV of the mean.
    assert new_mean == pytest.approx(mean + shift, abs=1e-7)
    assert new_variance == pytest.approx(variance + sigma**2, rel=1e-4)
    np.testing.assert_allclose(grid.convolved(shape, 0.0), shape, atol=1e-15)


def test_nothing_wraps_round_the_range():
    grid = Grid(0, 1)
    smeared = grid.convolved((grid.centres > 0.99).astype(float), 0.02)

    assert smeared.sum() == pytest.approx(np.sum(grid.centres > 0.99))
    assert smeared[:500].max() < 1e-12


def test_a_template_is_as_wide_as_its_events(rng):
    grid, values = Grid(1.9, 2.03), rng.normal(1.968, 0.005, 2000)
    template = Template(grid, values, np.ones(2000))
    mean, variance = moments(grid, template.shape())

    assert template.bandwidth > 0.002
    assert mean == pytest.approx(values.mean(), abs=1e-5)
    assert np.sqrt(variance) == pytest.approx(values.std(), rel=0.02)


def table(weight=1.0, **parts):
    mass = np.concatenate(list(parts.values()))
    kinds = np.repeat(list(parts), [len(own) for own in parts.values()])
    return {"m": mass, "weight": np.full(len(mass), weight)} | {
        kind: kinds == kind for kind in parts
    }


def peak(rng, count, extra=0.0, mean=1.968):
    """A core with a low-side tail."""
    return rng.normal(mean, np.hypot(0.006, extra), count) - (
        rng.random(count) < 0.2
    ) * rng.exponential(0.008, count)


def slope(rng, count):
    return 1.9 + 0.13 * np.where(rng.random(count) < 0.6, rng.random(count), rng.beta(1, 2, count))


def fit(data, mc, window=None, **changes):
    signal = {"sample": "inclusive_mc", "keep": "true_tag"}
    given = {
        "selection": "s",
        "variable": "m",
        "range": [1.9, 2.03],
        "signal": signal,
        "polynomial": 1,
    }
    return measure(
        SpectrumSettings(**given | changes), {"data": data, "inclusive_mc": mc}, "data", [window]
    )


@pytest.mark.parametrize(("bins", "polynomial"), [(130, 2), (None, 1)])
def test_yields_have_unit_pulls(bins, polynomial, rng):
    window, pulls = (1.953, 1.983), []
    wide = peak(rng, 1_000_000, 0.003, 1.969)
    expected = 1000 * np.mean((wide > window[0]) & (wide < window[1]))
    for _ in range(150):
        data = table(
            signal=peak(rng, rng.poisson(1000), 0.003, 1.969), other=slope(rng, rng.poisson(2000))
        )
        result = fit(
            data, table(true_tag=peak(rng, 20_000)), window, bins=bins, polynomial=polynomial
        )
        pulls.append((result["yield"]["value"] - expected) / result["yield"]["stat"])

    assert np.mean(pulls) == pytest.approx(0, abs=3.5 / np.sqrt(150))
    assert np.std(pulls) == pytest.approx(1, abs=3.5 / np.sqrt(300))


def test_the_gaussian_and_the_purity_are_recovered(rng):
    data = table(signal=peak(rng, 50_000, 0.003, 1.969), other=slope(rng, 20_000))
    result = fit(data, table(true_tag=peak(rng, 200_000)), (1.95, 1.99), bins=130)
    inside = (data["m"] > 1.95) & (data["m"] < 1.99)

    assert result["smearing"] == pytest.approx(0.003, abs=0.0003)
    assert result["shift"]["value"] == pytest.approx(0.001, abs=0.00015)
    assert result["purity"]["value"] == pytest.approx(
        data["signal"][inside].mean(), abs=3 * result["purity"]["stat"]
    )


@pytest.mark.parametrize("bins", [130, None])
def test_a_weighted_yield_has_its_error(bins, rng):
    mc = table(true_tag=peak(rng, 20_000))
    result = fit(table(0.5, signal=peak(rng, 400)), mc, bins=bins)

    assert result["yield"]["value"] == pytest.approx(200, abs=1.5)
    assert result["yield"]["stat"] == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize(
    "size",
    [{"size": "floating"}, {"size": "fixed"}, {"size": "relative", "relative_to": "true_tag"}],
)
def test_a_peaking_background_is_taken_out(size, rng):
    def sample(signal_name):
        return table(
            **{signal_name: peak(rng, 20_000)},
            near=rng.normal(1.985, 0.008, 4000),
            other=slope(rng, 5000),
        )

    data, mc = sample("signal"), sample("true_tag")
    signal = fit(data, mc, bins=130, peaking={"near": {"keep": "near", **size}})["yield"]

    assert signal["value"] == pytest.approx(
        20_000, abs=3 * np.hypot(signal["stat"], signal["mc_stat"])
    )
    assert (signal["mc_stat"] > 0) == (size["size"] != "floating")
    assert fit(data, mc, bins=130)["yield"]["value"] > 21_000


def test_a_fixed_twin_of_the_signal_hands_its_error_to_the_yield(rng):
    mc = table(true_tag=peak(rng, 20_000), twin=peak(rng, 2500))
    data = table(signal=peak(rng, 12_500), other=slope(rng, 1000))
    signal = fit(data, mc, bins=130, peaking={"twin": {"keep": "twin", "size": "fixed"}})["yield"]

    assert signal["mc_stat"] == pytest.approx(np.sqrt(2500), rel=0.05)


def test_failures_are_named_and_give_no_numbers(rng, tmp_path):
    mc = table(true_tag=peak(rng, 5000))
    failures = {
        "far": fit(table(signal=peak(rng, 3000, mean=1.99), other=slope(rng, 300)), mc),
        "empty": fit(table(signal=np.array([1.0])), mc),
        "shapeless": fit(mc, table(true_tag=peak(rng, 3))),
    }
    write_json(
        tmp_path / "fits.json",
        {"data": "toy", "fits": [{"mode": name} | own for name, own in failures.items()]},
    )

    assert not [name for name, own in failures.items() if own["valid"] or "yield" in own]
    with pytest.raises(
        FitError, match=r"3 of 3 fits failed \(far: .*empty: there are no candidates"
    ):
        valid_fits(tmp_path / "fits.json")


def argus_events(rng, count, slope):
    x = rng.uniform(1.8365, 1.8865, 4 * count)
    u = 1 - (x / 1.8865) ** 2
    height = x * np.sqrt(u) * np.exp(slope * u)
    return x[rng.random(len(x)) * height.max() < height][:count]


AT_THRESHOLD = {"range": [1.8365, 1.8865], "polynomial": None, "argus_endpoint": 1.8865}


@pytest.mark.parametrize("slope", [-5, 0, 5])
def test_argus_is_normalised_for_any_slope_and_strays_are_reported(slope, rng):
    grid = Grid(1.8365, 1.8865)
    reference = stats.argus(np.sqrt(10), scale=1.8865).pdf(grid.centres)  # its χ²/2 is −slope
    data = table(
        signal=rng.normal(1.8697, 0.0015, 3000),
        other=argus_events(rng, 30_000, slope),
        stray=np.array([1.887]),
    )
    result = fit(data, table(true_tag=rng.normal(1.8697, 0.0015, 50_000)), bins=100, **AT_THRESHOLD)

    np.testing.assert_allclose(argus(grid.centres, 1.8865, -5), reference / reference.sum())
    assert result["yield"]["value"] == pytest.approx(3000, abs=3.3 * result["yield"]["stat"])
    assert sum(result["components"].values()) == pytest.approx(33_000, abs=5)
    assert result["beyond_endpoint"] == 1


def test_a_second_gaussian_takes_up_a_wider_part(rng):
    widths = np.where(rng.random(50_000) < 0.2, 0.003, 0.0015)
    data = table(signal=rng.normal(1.8697, widths), other=argus_events(rng, 20_000, -5))
    mc = table(true_tag=rng.normal(1.8697, 0.0015, 200_000))
    single, double = (fit(data, mc, bins=200, gaussians=n, **AT_THRESHOLD) for n in (1, 2))

    assert double["gaussians"] == 2
    assert double["yield"]["value"] == pytest.approx(50_000, abs=3.3 * double["yield"]["stat"])
    assert single["yield"]["value"] < 50_000 - 5 * single["yield"]["stat"]


def both_sides(rng, signal, background, in_sideband=False):
    """Pairs of M_BC: signal, and as many of each of the four backgrounds."""
    beam = rng.normal(1.8697, 0.0012, signal + background)
    x, y = beam + rng.normal(0, 0.0006, (2, len(beam)))
    ridge, across = argus_events(rng, background, 0), rng.normal(0, 0.001, background)
    wrong = [argus_events(rng, background, -5) for _ in range(4)]
    m = np.concatenate([x, wrong[0], ridge + across, wrong[1]])
    m2 = np.concatenate([y[:signal], wrong[2], y[signal:], ridge - across, wrong[3]])
    flags = {"true_tag": np.arange(len(m)) < signal, "sideband": np.full(len(m), in_sideband)}
    return {"m": m, "m2": m2, "weight": np.ones(len(m))} | flags


def fit_plane(data, mc, **changes):
    given = {
        "selection": "s",
        "variable": "m",
        "signal": {"sample": "signal_mc", "keep": "true_tag"},
    }
    second = {"variable": "m2", "range": AT_THRESHOLD["range"]}
    settings = SpectrumSettings(**given | AT_THRESHOLD | changes, second=second)
    return measure(settings, {"data": data, "signal_mc": mc}, "data", [None, None])


def test_the_2d_fit_tells_its_components_apart(rng):
    result = fit_plane(both_sides(rng, 3000, 1000), both_sides(rng, 200_000, 1))
    expected = {"signal": 3000, "BG-I": 2000, "BG-II": 1000, "BG-III": 1000}

    assert result["components"] == pytest.approx(expected, abs=100)
    assert np.sqrt(3000) < result["yield"]["stat"] < 1.2 * np.sqrt(3000)


def test_sidebands_take_out_what_peaks_in_them_and_may_be_empty(rng):
    data = concatenate(
        [both_sides(rng, 1000 + 200, 50), both_sides(rng, 400, 30, in_sideband=True)]
    )
    regions = {
        "centre": {"keep": "!sideband", "factor": 1},
        "side": {"keep": "sideband", "factor": -0.5},
        "corner": {"keep": "false", "factor": 0.25},
    }
    result = fit_plane(data, both_sides(rng, 100_000, 1), regions=regions)

    assert result["yield"]["value"] == pytest.approx(1000, abs=20)
    assert result["yield"]["stat"] == pytest.approx(np.sqrt(1200 + 400 / 4), rel=0.05)
    assert result["purity"]["value"] == pytest.approx(1000 / 1400, abs=0.02)
    assert result["regions"]["corner"]["yield"]["value"] < 0.01


def test_a_look_alike_in_two_dimensions_takes_its_share_from_mc(rng):
    mc = both_sides(rng, 100_000, 1)
    mc["look_alike"] = rng.random(len(mc["m"])) < 0.2
    peak = {
        "sample": "signal_mc",
        "keep": "look_alike",
        "size": "relative",
        "relative_to": "!look_alike",
    }
    signal = fit_plane(both_sides(rng, 1250, 10), mc, peaking={"twin": peak})["yield"]

    assert signal["value"] == pytest.approx(1000, abs=10)
    assert signal["mc_stat"] == pytest.approx(1250 * np.sqrt(0.2 * 0.8 / 100_000), rel=0.05)


def test_errors_that_the_likelihood_contradicts_are_noticed():
    def nll(x):
        return x[0] - 1000 * np.log(x[0]) + 0.5 * (x[1] / 3) ** 2

    best = np.array([1000.0, 0.0])

    assert not understates_errors(nll, best, np.diag([1000.0, 9.0]))
    assert understates_errors(nll, best, np.diag([2.0, 9.0]))


def test_condensed_events_have_the_likelihood_of_all(rng):
    grid = Grid(0, 1)
    values = np.concatenate([rng.normal(0.5, 0.02, 100_000), rng.random(20_000), [0, 1]])
    weights = np.stack([np.ones(len(values)), rng.uniform(-0.5, 2, len(values))])
    shape = np.exp(-0.5 * ((grid.centres - 0.51) / 0.015) ** 2) + 0.01
    points, shares = grid.condensed(values, weights)

    assert len(points) < len(values) / 4
    assert shares @ np.log(grid.densities(shape, points)) == pytest.approx(
        weights @ np.log(grid.densities(shape, values)), abs=1e-4
    )
