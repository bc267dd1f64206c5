"""Templates and yield fits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from charmtag.core.arrays import concatenate
from charmtag.core.errors import FitError, InputError
from charmtag.formats.results import write_json
from charmtag.settings.documents import validate
from charmtag.stats.limits import upper_limit
from charmtag.yields.measure import measure
from charmtag.yields.model.components import Events
from charmtag.yields.model.grid import Grid
from charmtag.yields.model.spaces import Points
from charmtag.yields.model.templates import unfolded
from charmtag.yields.results import valid_fits
from charmtag.yields.settings import SpectrumSettings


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
    centres, bandwidth = unfolded(grid, Events(values))
    mean, variance = moments(grid, grid.convolved(centres, bandwidth))

    assert bandwidth > 0.002
    assert mean == pytest.approx(values.mean(), abs=1e-5)
    assert np.sqrt(variance) == pytest.approx(values.std(), rel=0.02)


@pytest.mark.parametrize("weight", [1.0, 0.01])
def test_a_template_follows_a_narrow_peak_on_a_broad_base(rng, weight):
    grid, peak = Grid(1.9, 2.03), stats.norm(1.968, 0.002)
    values = np.append(rng.uniform(1.9, 2.03, 45_000), peak.rvs(5000, rng))
    shape = grid.convolved(*unfolded(grid, Events(values, np.full(len(values), weight))))
    (found,) = grid.integrals(shape, np.array(peak.interval(0.683)))

    assert found == pytest.approx(0.1 * 0.683 + 0.9 * 0.004 / 0.13, rel=0.05)


def table(weight=1.0, **parts):
    mass = np.concatenate(list(parts.values()))
    kinds = np.repeat(list(parts), [len(part) for part in parts.values()])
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


@pytest.mark.slow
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
        pulls.append((result.signal.value - expected) / result.signal.stat)

    assert np.mean(pulls) == pytest.approx(0, abs=3.5 / np.sqrt(150))
    assert np.std(pulls) == pytest.approx(1, abs=3.5 / np.sqrt(300))


def test_the_gaussian_and_the_purity_are_recovered(rng):
    data = table(signal=peak(rng, 50_000, 0.003, 1.969), other=slope(rng, 20_000))
    result = fit(data, table(true_tag=peak(rng, 200_000)), (1.95, 1.99), bins=130)
    inside = (data["m"] > 1.95) & (data["m"] < 1.99)

    assert result.smearing == pytest.approx(0.003, abs=0.0003)
    assert result.shift.value == pytest.approx(0.001, abs=0.00015)
    assert result.purity.value == pytest.approx(
        data["signal"][inside].mean(), abs=3 * result.purity.stat
    )


@pytest.mark.parametrize("bins", [130, None])
def test_a_weighted_yield_has_its_error(bins, rng):
    mc = table(true_tag=peak(rng, 20_000))
    result = fit(table(0.5, signal=peak(rng, 400)), mc, bins=bins)

    assert result.signal.value == pytest.approx(200, abs=1.5)
    assert result.signal.stat == pytest.approx(10, abs=0.3)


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
    signal = fit(data, mc, bins=130, peaking={"near": {"keep": "near", **size}}).signal

    assert signal.value == pytest.approx(20_000, abs=3 * np.hypot(signal.stat, signal.mc_stat))
    assert (signal.mc_stat > 0) == (size["size"] != "floating")
    assert fit(data, mc, bins=130).signal.value > 21_000


def test_a_fixed_twin_of_the_signal_hands_its_error_to_the_yield(rng):
    mc = table(true_tag=peak(rng, 20_000), twin=peak(rng, 2500))
    data = table(signal=peak(rng, 12_500), other=slope(rng, 1000))
    signal = fit(data, mc, bins=130, peaking={"twin": {"keep": "twin", "size": "fixed"}}).signal

    assert signal.mc_stat == pytest.approx(np.sqrt(2500), rel=0.05)


def test_failures_are_named_and_give_no_numbers(rng, tmp_path):
    mc = table(true_tag=peak(rng, 5000))
    failures = {
        "far": fit(table(signal=peak(rng, 3000, mean=1.99), other=slope(rng, 300)), mc),
        "empty": fit(table(signal=np.array([1.0])), mc),
        "shapeless": fit(mc, table(true_tag=peak(rng, 3))),
    }
    write_json(
        tmp_path / "fits.json",
        {"data": "toy", "fits": [fit.replace(mode=name) for name, fit in failures.items()]},
    )

    assert not [name for name, fit in failures.items() if fit.valid or fit.signal_yield]
    with pytest.raises(
        FitError,
        match=r"3 of 3 fits failed \(far: signal.shift is at .*empty: there are no candidates",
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
    data = table(
        signal=rng.normal(1.8697, 0.0015, 3000),
        other=argus_events(rng, 30_000, slope),
        stray=np.array([1.887]),
    )
    result = fit(data, table(true_tag=rng.normal(1.8697, 0.0015, 50_000)), bins=100, **AT_THRESHOLD)

    assert result.signal.value == pytest.approx(3000, abs=3.3 * result.signal.stat)
    assert sum(result.components.values()) == pytest.approx(33_000, abs=5)
    assert result.beyond_endpoint == 1


def test_a_second_gaussian_takes_up_a_wider_part(rng):
    widths = np.where(rng.random(50_000) < 0.2, 0.003, 0.0015)
    data = table(signal=rng.normal(1.8697, widths), other=argus_events(rng, 20_000, -5))
    mc = table(true_tag=rng.normal(1.8697, 0.0015, 200_000))
    single, double = (fit(data, mc, bins=200, gaussians=n, **AT_THRESHOLD) for n in (1, 2))

    assert double.gaussians == 2
    assert double.signal.value == pytest.approx(50_000, abs=3.3 * double.signal.stat)
    assert single.signal.value < 50_000 - 5 * single.signal.stat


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
    settings = SpectrumSettings(**given | AT_THRESHOLD | {"second": second} | changes)
    return measure(settings, {"data": data, "signal_mc": mc}, "data", [None, None])


def test_the_2d_fit_tells_its_components_apart(rng):
    result = fit_plane(both_sides(rng, 3000, 1000), both_sides(rng, 200_000, 1))
    expected = {"signal": 3000, "BG-I": 2000, "BG-II": 1000, "BG-III": 1000}

    assert result.components == pytest.approx(expected, abs=100)
    assert np.sqrt(3000) < result.signal.stat < 1.2 * np.sqrt(3000)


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

    assert result.signal.value == pytest.approx(1000, abs=20)
    assert result.signal.stat == pytest.approx(np.sqrt(1200 + 400 / 4), rel=0.05)
    assert result.purity.value == pytest.approx(1000 / 1400, abs=0.02)
    assert result.regions["corner"].signal.value < 0.01


def test_a_look_alike_in_two_dimensions_takes_its_share_from_mc(rng):
    mc = both_sides(rng, 100_000, 1)
    mc["look_alike"] = rng.random(len(mc["m"])) < 0.2
    peak = {
        "sample": "signal_mc",
        "keep": "look_alike",
        "size": "relative",
        "relative_to": "!look_alike",
    }
    result = fit_plane(both_sides(rng, 1250, 10), mc, peaking={"twin": peak})
    signal = result.signal

    assert signal.value == pytest.approx(1000, abs=10)
    assert result.look_alikes["twin"].value == pytest.approx(250, abs=10)
    assert signal.mc_stat == pytest.approx(1250 * np.sqrt(0.2 * 0.8 / 100_000), rel=0.05)


def test_condensed_events_have_the_likelihood_of_all(rng):
    grid = Grid(0, 1)
    values = np.concatenate([rng.normal(0.5, 0.02, 100_000), rng.random(20_000), [0, 1]])
    weights = np.stack([np.ones(len(values)), rng.uniform(-0.5, 2, len(values))])
    shape = np.exp(-0.5 * ((grid.centres - 0.51) / 0.015) ** 2) + 0.01
    points, shares = grid.condensed(values, weights)

    assert len(points) < len(values) / 4
    assert shares @ np.log(Points(grid, points).of(shape[None])[0]) == pytest.approx(
        weights @ np.log(Points(grid, values).of(shape[None])[0]), abs=1e-4
    )


def gaussian_fit(data, mc, window=None, **changes):
    """Fit with shapes that are fixed, unless `changes` say otherwise."""
    keys = {"polynomial": None, "chebyshev": 0, "gaussians": 0} | changes
    return fit(
        table(signal=data), mc if isinstance(mc, dict) else table(true_tag=mc), window, **keys
    )


def test_a_template_may_have_negative_weights(rng):
    data = np.append(rng.normal(1.968, 0.005, 10_000), rng.uniform(1.9, 2.03, 20_000))
    mc = table(true_tag=np.append(rng.normal(1.968, 0.005, 20_000), rng.uniform(1.9, 2.03, 80_000)))
    mc["weight"][60_000:] = -1
    signal = {"sample": "inclusive_mc", "keep": "true_tag", "mc_statistics": True}
    plain, full = (fit(table(signal=data), mc, **keys).signal for keys in ({}, {"signal": signal}))

    assert full.stat > 1.2 * plain.stat
    assert plain.value == pytest.approx(10_000, abs=3 * full.stat)


def test_a_narrow_peak_in_a_wide_range_is_resolved(rng):
    data = np.append(rng.normal(1, 0.0015, 5000), rng.uniform(0.4, 2, 320_000))
    mc = rng.normal(1, 0.0015, 50_000)
    wide, narrow = (gaussian_fit(data, mc, range=r, profile=False) for r in ([0.4, 2], [0.9, 1.1]))

    assert wide.signal.value == pytest.approx(5000, abs=3 * wide.signal.stat)
    assert wide.signal.value == pytest.approx(narrow.signal.value, abs=0.2 * wide.signal.stat)


def test_the_purity_of_fixed_shapes_has_the_error_of_its_scatter(rng):
    mc = rng.normal(1.968, 0.005, 20_000)

    def purity():
        signal, background = rng.poisson([1000, 250])
        data = np.append(rng.normal(1.968, 0.005, signal), rng.uniform(1.9, 2.03, background))
        return gaussian_fit(data, mc, (1.955, 1.981), profile=False).purity

    purities = [purity() for _ in range(40)]

    assert purities[0].stat == pytest.approx(0.0037, rel=0.15)
    assert np.std([p.value for p in purities]) == pytest.approx(purities[0].stat, rel=0.35)


@pytest.mark.parametrize("count", [30, 5000, 8000])
def test_the_stored_scan_gives_poissons_limit_on_a_large_yield(count, rng):
    scan = gaussian_fit(rng.normal(1.968, 0.002, count), rng.normal(1.968, 0.002, 5000)).likelihood

    assert upper_limit(scan.as_json(), 0.9) == pytest.approx(
        stats.gamma(count + 1).ppf(0.9), abs=0.05 * np.sqrt(count)
    )


def test_peaks_need_no_mc(rng):
    data = table(
        signal=rng.normal(1.968, 0.005, 1000),
        near=rng.normal(1.93, 0.005, 300),
        other=rng.uniform(1.9, 2.03, 2000),
    )
    width = {"shape": "gaussian", "parameters": {"sigma": {"shared": "resolution"}}}
    settings = SpectrumSettings(
        selection="s",
        variable="m",
        range=[1.9, 2.03],
        signal=width,
        background="exponential",
        peaking={"near": width | {"size": {"value": 300, "error": 10}}},
        intervals=["resolution"],
    )
    result = measure(settings, {"data": data}, "data", [None])
    resolution = result.parameters["resolution"]

    assert settings.shape_samples == set()
    assert SpectrumSettings(**settings.model_dump(mode="json")) == settings
    assert result.signal.value == pytest.approx(1000, abs=3 * result.signal.stat)
    assert result.signal.stat == pytest.approx(40, rel=0.1)
    assert result.parameters["near.yield"].status == "constrained"
    assert [-resolution.lower, resolution.upper] == pytest.approx([resolution.stat] * 2, rel=0.1)
    assert stats.chi2.sf(result.goodness.chi2, result.goodness.ndof) > 0.001


@pytest.mark.parametrize(
    "changes",
    [
        {"signal": {"shape": "crystal_ball"}},
        {"signal": {"shape": "crystal_ball", "tail": "low"}, "bins": 65},
        {"signal": {"shape": "johnson_su"}, "polynomial": None, "chebyshev": 2},
        {"signal": {"shape": "crystal_ball", "sample": None}},
        {"signal": {"smearing": 0.003}, "profile": True},
    ],
    ids=str,
)
def test_other_shapes_replace_the_mc_shape(changes, rng):
    data = table(signal=peak(rng, 5000, 0.003, 1.969), other=slope(rng, 5000))
    mc = table(true_tag=peak(rng, 20_000))
    signal = {"sample": "inclusive_mc", "keep": "true_tag"} | changes["signal"]
    result = fit(data, mc, **changes | {"signal": signal})

    assert result.signal.value == pytest.approx(5000, abs=3 * result.signal.stat)
    assert (result.significance is not None) == ("profile" in changes)
    if signal["sample"]:
        assert result.smearing == pytest.approx(0.003, abs=0.0006)


def test_a_fixed_peak_has_its_own_size_in_each_region(rng):
    def sample(signal_name):
        central = table(
            **{signal_name: peak(rng, 5000)}, twin=peak(rng, 2000), other=slope(rng, 900)
        )
        beside = table(**{signal_name: peak(rng, 0)}, twin=peak(rng, 500), other=slope(rng, 900))
        return concatenate([central, beside]) | {"beside": np.arange(9300) >= 7900}

    regions = {"signal": {"keep": "!beside", "factor": 1}, "side": {"keep": "beside", "factor": -1}}
    peaking = {"twin": {"keep": "twin", "size": "fixed"}}
    result = fit(
        sample("signal"), sample("true_tag"), gaussians=0, regions=regions, peaking=peaking
    )

    assert [fit.components["twin"] for fit in result.regions.values()] == pytest.approx(
        [2000, 500], abs=1
    )
    assert result.signal.value == pytest.approx(5000, abs=3 * result.signal.stat)
    assert result.signal.mc_stat == pytest.approx(np.sqrt(2500), rel=0.05)


def test_two_mbc_take_other_shapes_ranges_and_bins(rng):
    data, mc = both_sides(rng, 2000, 500), both_sides(rng, 50_000, 1)
    second = {"variable": "m2", "range": [1.85, 1.8865], "bins": 30}
    nominal = fit_plane(data, mc).signal
    formula = {"sample": "signal_mc", "keep": "true_tag", "shape": "gaussian"}

    assert fit_plane(data, mc, second=second, bins=50).signal.value == pytest.approx(
        nominal.value, abs=0.5 * nominal.stat
    )
    # A product of two shapes lacks the beam energy's correlation, and loses some to the diagonal.
    assert fit_plane(data, mc, signal=formula).signal.value == pytest.approx(nominal.value, rel=0.1)


def test_any_two_variables_take_a_floating_peak_and_give_a_significance(rng):
    def sample(signal, leptonic, flat):
        u_miss = np.append(rng.normal(0, 0.02, signal), rng.normal(0.03, 0.03, leptonic))
        q2 = np.append(2 * rng.beta(2, 4, signal), 2 * rng.beta(5, 2, leptonic))
        kinds = np.repeat([0, 1, 2], [signal, leptonic, flat])
        u_miss, q2 = (
            np.append(u_miss, rng.uniform(-0.2, 0.2, flat)),
            np.append(q2, rng.uniform(0, 2, flat)),
        )
        return {"u": u_miss, "q2": q2, "kind": kinds, "weight": np.ones(len(kinds))}

    settings = SpectrumSettings(
        selection="s",
        variable="u",
        range=[-0.2, 0.2],
        second={"variable": "q2", "range": [0, 2]},
        signal={"sample": "inclusive_mc", "keep": "kind == 0"},
        gaussians=0,
        chebyshev=1,
        peaking={"leptonic": {"keep": "kind == 1", "size": "floating"}},
        profile=True,
    )
    samples = {"data": sample(100, 300, 500), "inclusive_mc": sample(30_000, 30_000, 0)}
    result = measure(settings, samples, "data", [(-0.06, 0.06), None])

    assert result.signal.value == pytest.approx(100, abs=3 * result.signal.stat)
    assert result.components["leptonic"] == pytest.approx(300, abs=60)
    assert result.significance > 5
    assert [plot.edges[-1] for plot in result.plots] == [0.2, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"signal": {}}, r"signal\.sample: this shape needs MC"),
        (
            {"signal": {"shape": "gaussian", "sample": "signal_mc"}},
            r"signal\.keep: this is required",
        ),
        ({"background": "exponential"}, "give one of background, polynomial"),
        ({"signal": "diagonal"}, "signal: this shape is for two variables"),
        (
            {"peaking": {"p": {"shape": "gaussian", "size": "fixed"}}},
            r"peaking\.p\.keep: this shape",
        ),
        ({"peaking": {"p": {"keep": "1", "size": "fix"}}}, r"p\.size: unknown size 'fix'"),
        ({"peaking": {"p": {"keep": "1", "size": {"error": 1}}}}, r"p\.size\.error: a constraint"),
        ({"signal": {"shape": "gaussian", "gaussians": 0}, "gaussians": 0}, "states this too"),
    ],
)
def test_refused_settings_name_their_key(changes, message):
    given = {
        "selection": "s",
        "variable": "m",
        "range": [1, 2],
        "polynomial": 1,
        "signal": "gaussian",
    }

    with pytest.raises(InputError, match=message):
        validate(SpectrumSettings, given | changes, "")


def test_the_net_yield_of_regions_has_the_profile_of_an_on_off_count(rng):
    """Nothing but peaks: 30 events in the signal region, and 40 in a sideband twice as large."""
    data = table(signal=rng.normal(1.968, 0.003, 70)) | {"beside": np.arange(70) >= 30}
    mc = table(true_tag=rng.normal(1.968, 0.003, 5000)) | {"beside": np.zeros(5000, dtype=bool)}
    regions = {"on": {"keep": "!beside", "factor": 1}, "off": {"keep": "beside", "factor": -0.5}}
    result = fit(data, mc, polynomial=0, gaussians=0, regions=regions, profile=True)
    backgrounds = np.linspace(0.1, 60, 6000)

    def nll(signal):
        on, off = stats.poisson(signal + backgrounds), stats.poisson(2 * backgrounds)
        return np.min(-on.logpmf(30) - off.logpmf(40))

    scan = result.likelihood
    # Li and Ma, Astrophys. J. 272, 317 (1983), Eq. 17.
    li_ma = np.sqrt(2 * (30 * np.log(3 * 30 / 70) + 40 * np.log(1.5 * 40 / 70)))

    assert result.significance == pytest.approx(li_ma, abs=0.01)
    assert nll(10 + result.signal.upper) - nll(10) == pytest.approx(0.5, abs=0.01)
    assert scan.delta_nll == pytest.approx(
        [nll(n) - nll(10) for n in scan.yields], rel=0.02, abs=0.01
    )
