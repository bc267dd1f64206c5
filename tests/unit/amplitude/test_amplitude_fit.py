"""The likelihood, its minimisation and its errors."""

from dataclasses import replace

import numpy as np
import pytest

from charmtag.amplitude.fitting.channel import channels_of, mc_covariance
from charmtag.amplitude.fitting.fit import fit_couplings, fit_from
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.coefficients import to_complex, to_real
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.samples.background import BackgroundDensity
from charmtag.amplitude.samples.gaussians import kernel_sum
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.samples.variables import masses
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.amplitude.settings import Goodness
from charmtag.amplitude.summary.projections import Comparison
from charmtag.results.chi2 import closure
from charmtag.results.studies import Pull
from charmtag.stats.likelihood import Likelihood
from charmtag.stats.minimiser import jacobian
from charmtag.toys.resampled import Population
from charmtag.toys.summary import summarise_pulls
from helpers import reference_model, toy_fitter, two_peaks


def ideal_sample(model, events, mc_events, rng):
    data = DecayGenerator(model, amplitude_model(model)).draw(events, rng)
    sampler = Sampler(model)
    mc = sampler.draw(mc_events, rng)
    return Sample.pure(data, np.ones(events), mc, 1 / sampler.density(mc))


def evaluated(amplitudes, *samples):
    return [channel.with_fixed_lineshapes() for channel in channels_of(amplitudes, samples)]


def fitted(model, *samples):
    return fit_from(evaluated(amplitude_model(model), *samples), confirm=True)


def from_mc(model, samples, fit):
    return mc_covariance(channels_of(amplitude_model(model), samples), fit)


def closure_of(model, samples, fit):
    covariance = fit.covariance + from_mc(model, samples, fit)
    free = covariance.diagonal() > 0
    return closure((fit.values - to_real(stated_couplings(model)))[free], covariance[free][:, free])


@pytest.fixture(scope="module")
def four_body():
    model = reference_model("ds_kkpipi0")
    return model, ideal_sample(model, 3088, 100_000, np.random.default_rng(2))


def test_gradient_and_hessian_equal_finite_differences(four_body, rng):
    model, sample = four_body
    mixed = replace(
        sample,
        purity=0.8,
        data_weights=rng.uniform(-0.5, 2, 3088),
        data_background=rng.uniform(0.1, 3, 3088),
    )
    likelihood = Likelihood(channels_of(amplitude_model(model), [sample, mixed]))
    z, steps = rng.standard_normal(28), np.full(28, 1e-6)
    value, gradient, hessian = likelihood.derivatives(z)

    assert value == pytest.approx(likelihood.value(z))
    np.testing.assert_allclose(gradient, jacobian(likelihood.value, z, steps), rtol=1e-5, atol=1e-4)
    np.testing.assert_allclose(
        hessian, jacobian(lambda x: likelihood.derivatives(x)[1], z, steps), rtol=1e-4, atol=1e-2
    )


def test_the_observables_jacobian_equals_finite_differences(four_body):
    model = four_body[0]
    observables, couplings = (
        Observables(model, phase_space_overlaps(model, 10_000)),
        stated_couplings(model),
    )
    numerical = jacobian(
        lambda z: observables.values(to_complex(z)), to_real(couplings), np.full(28, 1e-6)
    )

    np.testing.assert_allclose(observables.jacobian(couplings), numerical, atol=1e-7)


@pytest.mark.slow
def test_random_starts_find_the_truth_among_other_minima(four_body, rng):
    model, sample = four_body
    wrong_start = amplitude_model(model, np.ones(14))
    fit = fit_couplings(evaluated(wrong_start, sample), [wrong_start.coefficients], 40, rng)

    assert fit.problem is None
    assert len(fit.minima) > 1
    assert sum(minimum.starts for minimum in fit.minima) == 41
    assert closure_of(model, [sample], fit).passed


def test_errors_are_of_the_published_size(four_body, project):
    model, sample = four_body
    fit, paper = fitted(model, sample), project.analyses["ds_kkpipi0"].published
    observables = Observables(model, phase_space_overlaps(model, 100_000))
    errors = observables.errors(to_complex(fit.values), fit.covariance)
    ratios = [
        errors[observables.names.index(f"{kind}.{name}")] / error
        for kind in ("fractions", "phases")
        for name, (_, error, *_) in getattr(paper, kind).items()
        if "." not in name  # a part of an amplitude
    ]

    assert np.median(ratios) == pytest.approx(1, abs=0.2)


def test_goodness_of_fit_tells_a_wrong_model(four_body):
    model, sample = four_body
    settings = Goodness(masses=[[1, 3], [3, 4], [1, 2], [1, 3, 4], [1, 2, 4]])
    couplings = to_complex(fitted(model, sample).values)
    without_k_star = couplings * [not name.startswith("Kst") for name in model.amplitudes]

    assert (
        Comparison(model, amplitude_model(model, couplings), [sample])
        .goodness(settings)
        .probability
        > 0.001
    )
    assert (
        Comparison(model, amplitude_model(model, without_k_star), [sample])
        .goodness(settings)
        .probability
        < 1e-9
    )


def test_the_scale_of_weights_changes_neither_result_nor_errors(rng):
    model = two_peaks()
    sample = ideal_sample(model, 20_000, 50_000, rng)
    plain = fitted(model, sample)
    scaled_mc = fitted(model, replace(sample, mc_weights=7 * sample.mc_weights))
    doubled = fitted(model, replace(sample, data_weights=2 * sample.data_weights))

    np.testing.assert_allclose(scaled_mc.values, plain.values, rtol=1e-6)
    np.testing.assert_allclose(doubled.values, plain.values, rtol=1e-5)
    np.testing.assert_allclose(doubled.covariance.diagonal(), plain.covariance.diagonal(), rtol=0.1)


def test_model_generated_mc_normalises_like_flat_mc(rng):
    model = two_peaks()
    sample = ideal_sample(model, 2000, 200_000, rng)
    generator = DecayGenerator(model, amplitude_model(model))
    mc = generator.draw(200_000, rng)
    second_pass = Sample.pure(sample.data, sample.data_weights, mc, 1 / generator.target(mc))
    fits = [fitted(model, normalised) for normalised in (sample, second_pass)]
    covariance = sum(
        from_mc(model, [s], f) for s, f in zip((sample, second_pass), fits, strict=True)
    )

    assert closure((fits[0].values - fits[1].values)[1::2], covariance[1::2, 1::2]).passed


def test_two_equal_amplitudes_make_the_fit_invalid(rng):
    model = two_peaks(amplitudes={"twin": {"chain": "X{V{A,C},B}", "magnitude": 1, "phase": 0}})

    assert "not positive definite" in fitted(model, ideal_sample(model, 1000, 20_000, rng)).problem


@pytest.mark.parametrize("spread", [1, 5])
def test_kernel_sums_equal_the_plain_formula_also_far_from_all_kernels(rng, spread):
    points, centres = spread * rng.standard_normal((700, 5)), rng.standard_normal((30, 5))
    widths, weights = rng.uniform(0.3, 1, (2, 30))
    squares = np.sum((points[:, None] - centres) ** 2, axis=2)
    gaussians = np.exp(-squares / (2 * widths**2)) / (2 * np.pi * widths**2) ** 2.5

    # The terms have single precision.
    np.testing.assert_allclose(
        kernel_sum(points, centres, widths, weights), gaussians @ weights / weights.sum(), rtol=1e-4
    )


FIVE_MASSES = [(0, 1), (2, 3), (0, 3), (0, 2), (0, 1, 3)]


def test_a_flat_background_has_a_flat_density(four_body, rng):
    model, sample = four_body
    background = masses(DecayGenerator(model, None).draw(3000, rng), FIVE_MASSES)
    density = BackgroundDensity(
        background, np.ones(3000), masses(sample.mc, FIVE_MASSES), sample.mc_weights, 1.0
    )
    points = masses(DecayGenerator(model, None).draw(5000, rng), FIVE_MASSES)
    values = density(points)

    # Each fifth of each mass rests on 600 background events, so it scatters by 4%.
    for variable in points.T:
        assert values[np.argsort(variable)].reshape(5, -1).mean(axis=1) == pytest.approx(
            1, abs=0.15
        )


@pytest.mark.slow
def test_a_fit_with_thirty_percent_background_recovers_the_signal(four_body, rng):
    model, sample = four_body

    def background(count):
        events = DecayGenerator(model, None).draw(4 * count, rng)
        return events[rng.random(4 * count) < np.exp(-3 * events[:, 3, 0] + 0.4)][:count]

    density = BackgroundDensity(
        masses(background(3000), FIVE_MASSES),
        np.ones(3000),
        masses(sample.mc, FIVE_MASSES),
        sample.mc_weights,
        1.0,
    )
    data = np.concatenate([sample.data, background(1323)])
    at_data, at_mc = (density(masses(events, FIVE_MASSES)) for events in (data, sample.mc))
    mixed = Sample(data, np.ones(4411), sample.mc, sample.mc_weights, 0.7, at_data, at_mc)
    ignored = replace(mixed, purity=1.0)

    assert closure_of(model, [mixed], fitted(model, mixed)).passed
    assert not closure_of(model, [ignored], fitted(model, ignored)).passed


@pytest.mark.slow
def test_toy_pulls_need_the_error_of_their_own_normalisation(rng):
    # A phase next to π, background, and a normalisation sample no larger than the data.
    model = two_peaks(amplitudes={"v": {"phase": 3.13}})
    sample = replace(ideal_sample(model, 5000, 5000, rng), purity=0.9)
    truth = amplitude_model(model)
    population = Population(truth, sample)
    expected = replace(
        sample, data=sample.mc, data_weights=population.expected, data_background=np.ones(5000)
    )
    extra = from_mc(model, [sample], fit_from(evaluated(truth, expected)))
    toys = [population.draw(1.0, rng) for _ in range(400)]

    def study(covariance):
        fitter = toy_fitter(model, truth, 50_000, covariance)
        return summarise_pulls(
            fitter.names, np.array([fitter.fit([toy], 0, rng).pulls for toy in toys])
        )

    for pull in study(extra).values():
        assert (pull.toys, pull.failed) == (400, 0)
        assert abs(pull.mean) < 0.25
        assert 0.85 < pull.width < 1.15
    assert study(None)["magnitudes.v"].width > 1.15


def test_failed_toys_are_counted_and_left_out():
    pulls = summarise_pulls(["a"], np.array([[1.0], [np.nan], [-1.0]]))

    assert pulls == {"a": Pull(mean=0.0, width=np.sqrt(2), toys=3, failed=1)}
