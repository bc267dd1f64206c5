"""Floating lineshapes, backgrounds, intervals and model building, through the public interface."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy import stats

import charmtag
from charmtag.amplitude.building.builder import significance
from charmtag.amplitude.fitting.channel import AmplitudeChannel, mc_covariance
from charmtag.amplitude.fitting.fit import fit_from
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.coefficients import to_complex
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.samples.background import density_between
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import sample_overlaps
from charmtag.pipeline.rules import settings_file
from charmtag.results.collection import Results
from charmtag.results.kinds import FRACTIONS
from charmtag.results.quantity import Quantity
from charmtag.results.studies import Pull
from charmtag.settings.documents import load_yaml, overlay
from charmtag.stats.likelihood import Likelihood
from charmtag.stats.minimiser import jacobian
from charmtag.toys.resampled import Population
from charmtag.toys.summary import correct_biases, summarise_pulls
from helpers import (
    REFERENCE,
    ROOT,
    TWO_PEAKS,
    amplitudes,
    reference_events,
    reference_model,
    toy_fitter,
    two_peaks,
)

DALITZ = load_yaml(REFERENCE / "dp_kskspi.yaml")


def dalitz(**k_star):
    return charmtag.load_model(overlay(DALITZ, {"resonances": {"K*+": k_star}}))


@pytest.fixture(scope="module")
def events():
    return charmtag.generate(dalitz(), 5000, seed=1), charmtag.generate(
        dalitz(), 200_000, flat=True
    )


@pytest.fixture(scope="module")
def floated(events):
    return charmtag.fit(
        dalitz(mass=0.885, width=0.06, floating=["mass", "width"]), *events, starts=5
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ds_kkpipi0", {"K1(1270).mass": 1.25, "rho+.width": 0.16, "a0.coupling2": 0.2}),
        ("ds_kskpipi", {"K*+.mass": 0.9, "Kpi_S.scattering_length": 0.2}),
    ],
)
def test_an_expansion_of_the_lineshapes_is_right_to_second_order(name, values):
    model, points = reference_model(name).with_floating(values), reference_events(name)
    expanded = amplitude_model(model).at(values).expanded()

    def error(size):
        shifted = {
            key: value + size * direction * expanded.parameters[key].step
            for (key, value), direction in zip(values.items(), [1, -2, 3], strict=False)
        }
        exact = amplitudes(model.with_parameters(shifted), points) @ stated_couplings(model)
        total = expanded.basis(points)[:, 0] @ expanded.coefficients.at(shifted)
        return np.abs(total / exact - 1).max()

    assert error(0) < 1e-12
    assert error(0.004) / error(0.002) == pytest.approx(8, rel=0.1)


def test_the_derivatives_in_lineshape_parameters_are_those_of_the_exact_likelihood(events, rng):
    model = dalitz(floating=["width"], constrained={"mass": 0.002})
    sample = Sample.pure(events[0], rng.uniform(-0.2, 2, 5000), events[1][:20_000], np.ones(20_000))
    likelihood = Likelihood([AmplitudeChannel(amplitude_model(model), sample)])
    centre = likelihood.parameters.vector({"K*+.width": 0.055, "K*+.mass": 0.89})
    rows = likelihood.parameters.positions(["re(KpiS)", "im(KpiS)", "K*+.width", "K*+.mass"])
    moves = np.eye(6)[:, rows] * [1, 1, 0.01, 0.1]
    origin, steps = np.zeros(4), np.full(4, 1e-4)

    def exact(x):
        z, (width, mass) = np.split(centre + moves @ x, [4])
        channel = AmplitudeChannel(
            amplitude_model(dalitz(mass=mass, width=width), to_complex(z)), sample
        )
        return channel.value(z) + 0.5 * ((mass - 0.89167) / 0.002) ** 2

    value, gradient, hessian = likelihood.derivatives(centre)
    curvatures = jacobian(lambda x: jacobian(exact, x, steps), origin, steps)

    assert [value, likelihood.value(centre)] == pytest.approx([exact(origin)] * 2, abs=1e-7)
    np.testing.assert_allclose(gradient @ moves, jacobian(exact, origin, steps), rtol=1e-5)
    np.testing.assert_allclose(moves.T @ hessian @ moves, curvatures, rtol=1e-3, atol=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(("mass", "width"), [(0.83, 0.02), (0.97, 0.15)])
def test_a_far_start_ends_at_the_same_lineshape(events, floated, mass, width):
    far = charmtag.fit(
        dalitz(mass=mass, width=width, floating=["mass", "width"]), *events, starts=5
    )

    assert far.summary["nll"] == pytest.approx(floated.summary["nll"], abs=1e-3)
    for name, best in floated.summary["parameters"].items():
        assert far.summary["parameters"][name] == pytest.approx(best, abs=0.01 * best["stat"])


@pytest.mark.slow
def test_the_likelihood_is_smooth_in_the_mass_of_a_cascade():
    model = reference_model("ds_kkpipi0")
    data, masses = charmtag.generate(model, 3000), np.linspace(1.268, 1.276, 21)
    sums = [
        np.log(charmtag.intensity(model.with_parameters({"K1(1270).mass": m}), data)).sum()
        for m in masses
    ]
    residuals = sums - np.polynomial.Polynomial.fit(masses, sums, 3)(masses)

    # With q0 following the mass, they are a hundred times larger.
    assert np.abs(residuals).max() < 0.002


def test_floated_k_star_parameters_are_recovered(floated):
    mass, width = (floated.summary["parameters"][f"K*+.{key}"] for key in ("mass", "width"))

    assert abs(mass["value"] - 0.89167) < 3.3 * mass["stat"]
    assert abs(width["value"] - 0.0514) < 3.3 * width["stat"]
    # A Cauchy peak of N events has σ(mass) = Γ/√(2N), and twice that for its width.
    assert [mass["stat"], width["stat"]] == pytest.approx([0.0514 / 100, 0.0514 / 50], rel=0.35)
    assert 0 < mass["mc_stat"] < 0.6 * mass["stat"]
    assert floated.model.parameters["K*+.mass"] == mass["value"]


@pytest.mark.slow
def test_a_constraint_acts_as_one_more_measurement(events, floated):
    free = floated.summary["parameters"]["K*+.mass"]
    centre = free["value"] + 2 * free["stat"]
    held = charmtag.fit(
        dalitz(mass=centre, floating=["width"], constrained={"mass": free["stat"]}),
        *events,
        starts=0,
    )
    mass = held.summary["parameters"]["K*+.mass"]

    assert mass["value"] == pytest.approx(free["value"] + free["stat"], abs=0.05 * free["stat"])
    assert mass["stat"] == pytest.approx(free["stat"] / np.sqrt(2), rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["phases.KpiS", "parameters.K*+.width"])
def test_minos_and_the_scan_agree_with_each_other_and_the_curvature(floated, name):
    kind, member = name.split(".", 1)
    best, interval, scan = floated.summary[kind][member], floated.interval(name), floated.scan(name)
    ends = best["value"] + np.array([interval["lower"], interval["upper"]])

    assert [-interval["lower"], interval["upper"]] == pytest.approx([best["stat"]] * 2, rel=0.1)
    assert np.interp(ends, scan["values"], scan["delta_nll"]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.slow
def test_intervals_ignore_the_scale_of_weights(events):
    data, flat = events
    plain, doubled = (
        charmtag.fit(dalitz(), charmtag.Events(data, weight), flat, starts=0) for weight in (1, 2)
    )

    assert doubled.interval("phases.KpiS") == pytest.approx(plain.interval("phases.KpiS"), rel=0.1)
    assert doubled.significances()["KpiS"] == pytest.approx(plain.significances()["KpiS"], rel=1e-3)


def test_the_matrices(floated):
    interference, correlations = floated.interference["matrix"], floated.correlations["matrix"]

    assert interference.sum() == pytest.approx(1)
    assert interference[1, 1] == pytest.approx(floated.summary["fractions"]["KpiS"]["value"])
    assert floated.correlations["names"][1:3] == ["phases.KpiS", "parameters.K*+.mass"]
    assert correlations.diagonal() == pytest.approx(1)
    assert np.linalg.eigvalsh(correlations).min() > 0


def test_a_saved_fit_is_the_same_model(floated, events, tmp_path):
    charmtag.save_model(floated.model, tmp_path / "fitted.yaml")
    again = charmtag.load_model(tmp_path / "fitted.yaml")

    np.testing.assert_allclose(
        charmtag.intensity(again, events[0]), charmtag.intensity(floated.model, events[0])
    )


CUSTOM_SHAPE = (
    "def pole(s, sa, sb, wave, mass, damping):\n    return 1 / (mass**2 - s - 1j * damping)\n"
)


def custom_model(folder, source=CUSTOM_SHAPE, function="shapes.py:pole"):
    shape = {
        "shape": "custom",
        "function": function,
        "width": None,
        "parameters": {"damping": 0.24},
    }
    (folder / "shapes.py").write_text(source)
    (folder / "custom.yaml").write_text(
        yaml.safe_dump(overlay(TWO_PEAKS, {"resonances": {"R": shape}}))
    )
    return charmtag.load_model(folder / "custom.yaml")


@pytest.mark.slow
def test_a_users_lineshape_evaluates_and_floats(tmp_path):
    model = custom_model(tmp_path)
    data, flat = charmtag.generate(two_peaks(), 3000), charmtag.generate(model, 50_000, flat=True)
    damping = charmtag.fit(model, data, flat, floating=["R.damping"], starts=0).summary[
        "parameters"
    ]["R.damping"]

    np.testing.assert_allclose(
        charmtag.intensity(model, data), charmtag.intensity(two_peaks(), data)
    )
    assert abs(damping["value"] - 1.2 * 0.2) < 3.3 * damping["stat"] < 0.1


def test_editing_a_users_lineshape_changes_the_steps_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = custom_model(tmp_path)
    before = settings_file({"model": model})
    (tmp_path / "shapes.py").write_text(CUSTOM_SHAPE.replace("1 /", "2 /"))

    assert settings_file({"model": model}) != before


@pytest.mark.parametrize(
    ("source", "function", "message"),
    [
        (CUSTOM_SHAPE, "shapes.py:pol", "did you mean 'pole'"),
        (CUSTOM_SHAPE, "other.py:pole", "is in no file"),
        (
            "def pole(s): return s",
            "shapes.py:pole",
            r"arguments \(s, sa, sb, wave, mass, damping\)",
        ),
        ("import nothing_like_it", "shapes.py:pole", "fails to load"),
        ("def pole(s, *a, **k): return s * float('nan')", "shapes.py:pole", "not finite at s ="),
    ],
)
def test_a_broken_lineshape_is_named(tmp_path, source, function, message):
    with pytest.raises(charmtag.InputError, match=message):
        charmtag.generate(custom_model(tmp_path, source, function), 1)


@pytest.mark.parametrize("delta", [0.5, 8.0, 40.0])
def test_significance_has_two_degrees_of_freedom(delta):
    assert significance(delta) == pytest.approx(stats.norm.isf(stats.chi2(2).sf(2 * delta) / 2))


@pytest.mark.slow
def test_stepwise_selection_finds_the_generated_amplitudes_and_rejects_decoys():
    truth = charmtag.load_model(REFERENCE / "ds_kkpipi0.yaml")
    data, flat = (
        charmtag.generate(truth, 8000, seed=1),
        charmtag.generate(truth, 400_000, flat=True),
    )
    listed = load_yaml(ROOT / "config/models/ds_kkpipi0_candidates.yaml")
    decoys = {name: listed["amplitudes"][name] for name in ("f1285_a0pi", "K1400_Krho_S", "phi_S")}
    twin = {"twin": {"chain": truth.amplitudes["a0_rho"].chain}}
    result = charmtag.fit(truth, data, flat, starts=0)
    candidates = {"resonances": listed["resonances"], "amplitudes": decoys}
    selected, steps = result.stepwise(candidates, start=["phi_rho_S", "Kst_Kst_S", "f1285_a0pi"])
    tried = result.try_candidates(candidates | {"amplitudes": decoys | twin})

    assert list(selected.amplitudes) == list(truth.amplitudes)
    assert "f1285_a0pi" in [step.get("removed") for step in steps]
    assert min(gain["significance"] for gain in result.significances().values()) > 4
    assert tried.pop("twin") == {"redundant": True}
    assert max(gain["significance"] for gain in tried.values()) < 4


def background_events(model, count, rng):
    """Phase space that falls with the last daughter's energy."""
    trials = DecayGenerator(model, None).draw(5 * count, rng)
    return trials[rng.random(len(trials)) < np.exp(-1.5 * (trials[:, 2, 0] - 0.4))][:count]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["density", "weights"])
def test_toys_with_thirty_percent_background_have_unit_pulls(method, rng):
    # Signal, background and control events are all generated afresh; none comes from the density.
    model, toys = two_peaks(), 200
    truth, names = amplitude_model(model), model.daughter_names
    generator = DecayGenerator(model, truth)
    mc = generator.sampler.draw(300_000, rng)
    flat = (mc, 1 / generator.sampler.density(mc))
    background = background_events(model, toys * 1500, rng).reshape(toys, 1500, 3, 4)
    density = density_between(
        (background_events(model, 3000, rng), np.ones(3000)), flat, [(0, 1), (0, 2)], names, 0.7
    )
    mean = np.average(density(mc[:20_000]), weights=flat[1][:20_000])
    overlaps = sample_overlaps(truth.basis, *flat)
    fitter = toy_fitter(model, truth, 100_000)
    pulls = []
    for pool in background:
        count = rng.binomial(1000, 0.3)
        data = np.concatenate([generator.draw(1000 - count, rng), pool[:count]])
        sample = replace(
            Sample.pure(data, np.ones(1000), mc[:20_000], flat[1][:20_000]), purity=0.7
        )
        if method == "weights":
            sample = replace(sample, control=pool[-900:], control_weights=np.ones(900))
        else:
            sample = replace(sample, data_background=density(data) / mean)
        channel = AmplitudeChannel(truth, sample).with_fixed_lineshapes()
        pulls.append(fitter.fit([replace(channel, overlaps=overlaps)], 0, rng).pulls)

    for pull in summarise_pulls(fitter.names, np.array(pulls)).values():
        assert pull.failed == 0
        assert abs(pull.mean) < 0.25
        assert 0.85 < pull.width < 1.15


@pytest.mark.slow
@pytest.mark.parametrize("subtract", [False, True])
def test_the_interface_takes_background_events(subtract, rng):
    model = two_peaks()
    data = np.concatenate([charmtag.generate(model, 7000), background_events(model, 3000, rng)])
    flat = charmtag.generate(model, 100_000, flat=True)
    result = charmtag.fit(
        model,
        data,
        flat,
        background=background_events(model, 3000, rng),
        purity=0.7,
        subtract=subtract,
        starts=5,
    )

    for kind, truth in (("magnitudes", 3.0), ("phases", 1.0)):
        found = Quantity.from_json(result.summary[kind]["v"])
        assert abs(found.value - truth) < 3.3 * found.statistical_error() < 0.3


@pytest.mark.slow
def test_resampled_toys_subtract_their_own_control_events(rng):
    model = two_peaks()
    truth = amplitude_model(model)
    generator = DecayGenerator(model, truth)
    mc, control = generator.sampler.draw(50_000, rng), DecayGenerator(model, None).draw(2500, rng)
    data = np.concatenate([generator.draw(3500, rng), control[:1500]])
    sample = Sample.pure(data, np.ones(5000), mc, 1 / generator.sampler.density(mc))
    sample = replace(sample, purity=0.7, control=control[1500:], control_weights=np.ones(1000))
    channel = AmplitudeChannel(truth, sample)
    extra = mc_covariance([channel], fit_from([channel.with_fixed_lineshapes()]))
    fitter = toy_fitter(model, truth, 50_000, extra)
    population = Population(truth, sample)
    pulls = np.array([fitter.fit([population.draw(1.0, rng)], 0, rng).pulls for _ in range(300)])

    assert (population.draw(1.0, rng).weights < 0).sum() == 1000
    for pull in summarise_pulls(fitter.names, pulls).values():
        assert abs(pull.mean) < 0.25
        assert 0.85 < pull.width < 1.15


def test_only_significant_biases_are_corrected():
    quoted = Results({FRACTIONS: dict.fromkeys(["a.1", "b"], Quantity(0.2, 0.04, mc_stat=0.03))})
    study = {"width": 1.0, "toys": 401, "failed": 1}
    corrected = correct_biases(
        quoted,
        {"fractions.a.1": Pull(mean=0.2, **study), "fractions.b": Pull(mean=0.1, **study)},
        3,
    )

    assert [fraction.value for fraction in corrected] == pytest.approx([0.19, 0.2])
    assert [fraction.uncorrected for fraction in corrected] == [0.2, None]
