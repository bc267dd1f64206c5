"""Several states, nonlinear coefficients and shared parameters, against independent values."""

from dataclasses import replace

import numpy as np
import pytest
from iminuit import Minuit
from scipy import optimize, stats

from charmtag.amplitude.fitting.channel import AmplitudeChannel, mc_covariance
from charmtag.amplitude.fitting.fit import fit_couplings, fit_from
from charmtag.amplitude.fitting.floating import fit_floating
from charmtag.amplitude.model.amplitude_model import AmplitudeModel, amplitude_model
from charmtag.amplitude.model.basis import term_basis
from charmtag.amplitude.model.coefficients import Coefficients, Couplings, Linear, Products, Stacked
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import integrated
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.physics import kinematics
from charmtag.stats.likelihood import Likelihood
from charmtag.stats.minimiser import jacobian
from charmtag.stats.parameters import Parameter, Parameters
from helpers import maximise, two_peaks

ALPHA = -0.6
DECAY = two_peaks()  # it lends its masses, and the names r and v, to the models made here


def cosines(events):
    """Of the first daughter's polar angle. They are uniform in phase space."""
    return events[:, 0, 3] / kinematics.momentum(events[:, 0])


def helicity_basis(events):
    """Each of two helicities is a state with one term: cos(θ/2) or sin(θ/2)."""
    halves = np.sqrt((1 + np.outer(cosines(events), [1, -1])) / 2)
    return halves[:, :, None] * np.eye(2, dtype=complex)


class Asymmetry(Coefficients):
    """c = √(1 ± α), with which the helicity basis gives 1 + α cos θ."""

    SIGNS = np.array([1, -1])

    def __init__(self, alpha, bounds=(-0.99, 0.99)):
        self.parameters = Parameters([Parameter("alpha", alpha, bounds=bounds)])

    def __call__(self, values):
        return np.sqrt(1 + self.SIGNS * values[0] + 0j)

    def jacobian(self, values):
        return (self.SIGNS / (2 * self(values)))[:, None]

    def curvature(self, values, slopes):
        return np.array([[np.vdot(slopes, -0.25 / self(values) ** 3).real]])


def generated(model, count, rng):
    return DecayGenerator(DECAY, model).draw(count, rng)


def channel_of(model, data, flat):
    return AmplitudeChannel(model, Sample.pure(data, np.ones(len(data)), flat, np.ones(len(flat))))


def fitted(*channels):
    fit = fit_from([channel.with_fixed_lineshapes() for channel in channels], confirm=True)
    assert fit.problem is None
    return fit


def minuit_fit(nll, start):
    minuit = Minuit(nll, start)
    minuit.errordef, minuit.errors, minuit.tol = Minuit.LIKELIHOOD, 0.01, 1e-4
    assert minuit.migrad().hesse().valid
    return np.array(minuit.values), np.array(minuit.errors)


@pytest.fixture(scope="module")
def flat():
    """Each event comes with its mirror image, so that the mean of cos θ is exactly 0."""
    events = generated(None, 5000, np.random.default_rng(5))
    return np.concatenate([events, events * [1, -1, -1, -1]])


@pytest.fixture(scope="module")
def polarised():
    truth = AmplitudeModel(helicity_basis, Asymmetry(ALPHA))
    return generated(truth, 5000, np.random.default_rng(6))


def test_two_states_are_generated_without_interference(polarised):
    def cumulative(x):
        return (x + 1) / 2 + ALPHA * (x**2 - 1) / 4

    assert stats.kstest(cosines(polarised), cumulative).pvalue > 0.001


def test_overlaps_are_summed_over_the_states():
    # Added coherently, the two terms would have an overlap of π/8.
    overlaps = integrated(helicity_basis, Sampler(DECAY, resonant=False), 50_000, 1)

    np.testing.assert_allclose(overlaps, np.eye(2) / 2, atol=0.005)


def test_an_asymmetry_and_its_errors_have_their_closed_forms(polarised, flat):
    model = AmplitudeModel(helicity_basis, Asymmetry(0.0))
    channel, x, count = channel_of(model, polarised, flat), cosines(polarised), len(polarised)
    fit = fitted(channel)
    (found,), (stat,) = fit.values, fit.named_errors.values()

    alpha = optimize.brentq(lambda a: np.sum(x / (1 + a * x)), -0.9, 0.9)
    error = np.sum((x / (1 + alpha * x)) ** 2) ** -0.5
    expected_error = np.sqrt(alpha**3 / (count * (np.arctanh(alpha) - alpha)))
    # The NLL's slope holds count × the MC's mean of cos θ, whose variance is 1/(3 × MC events).
    mc_error = error**2 * count / np.sqrt(3 * len(flat))

    assert [found, stat] == pytest.approx([alpha, error], rel=1e-4)
    assert stat == pytest.approx(expected_error, rel=0.03)
    assert np.sqrt(mc_covariance([channel], fit).item()) == pytest.approx(mc_error, rel=0.02)


def test_a_parameter_stops_at_its_bound(polarised, flat):
    model = AmplitudeModel(helicity_basis, Asymmetry(0.0, bounds=(-0.3, 0.9)))
    fit = fitted(channel_of(model, polarised, flat))

    assert (fit.named_values, fit.named_errors) == ({"alpha": pytest.approx(-0.3)}, {"alpha": 0})


def test_two_channels_with_different_bases_share_a_parameter(polarised, flat, rng):
    def legendre_basis(events):
        return np.vander(cosines(events), 3, increasing=True)[:, None].astype(complex)

    # The second channel has one state, with the amplitude 1 + α x + iβ x².
    parameters = Parameters([Parameter("beta", 0.8), Parameter("alpha", ALPHA)])
    coefficients = Linear(parameters, np.array([[0, 0], [0, 1], [1j, 0]]), np.array([1, 0, 0]))
    second = AmplitudeModel(legendre_basis, coefficients)
    data = generated(second, 2000, rng)
    first = AmplitudeModel(helicity_basis, Asymmetry(0.0))
    fit = fitted(channel_of(first, polarised, flat), channel_of(second, data, flat))

    x, y, mc = map(cosines, (polarised, data, flat))

    def nll(values):
        alpha, beta = values
        at_data, at_mc = ((1 + alpha * c) ** 2 + beta**2 * c**4 for c in (y, mc))
        return -np.log(1 + alpha * x).sum() - np.log(at_data / at_mc.mean()).sum()

    values, errors = minuit_fit(nll, [ALPHA, 0.8])

    assert list(fit.parameters) == ["alpha", "beta"]
    found = [fit.named_values["alpha"], abs(fit.named_values["beta"])]  # the NLL is even in β
    assert np.abs((found - values) / errors).max() < 0.01
    assert [*fit.named_errors.values()] == pytest.approx(errors, rel=0.01)


def cascade_basis(events):
    """Two states with four terms, all of which interfere."""
    x, s = cosines(events), kinematics.mass(events[:, 0] + events[:, 1]) ** 2
    peak, one = 0.5 / (2.5 - s - 0.8j), np.ones(len(events))
    states = [[one, x * one, peak, x * peak], [0.5j * x, 0.3 * one, x**2 * peak, -0.7j * peak]]
    return np.ascontiguousarray(np.transpose(states, (2, 0, 1)))


def cascade(production, decay):
    """Two resonances decay in the same two waves: c = (1, d, p, p d)."""
    produced = Couplings({"first": 1, "second": production}, reference="first")
    waves = Couplings({"S": 1, "D": decay}, reference="S")
    product = Products(Stacked([produced, waves]), [(0, 2), (0, 3), (1, 2), (1, 3)])
    return AmplitudeModel(cascade_basis, product), produced


def test_a_search_finds_couplings_that_are_multiplied(flat, rng):
    data = generated(cascade(1 + 2j, 0.6 - 0.5j)[0], 3000, rng)
    wrong_start, produced = cascade(-1, 0.1)
    channel = channel_of(wrong_start, data, flat).with_fixed_lineshapes()
    fit = fit_couplings([channel], [produced], 5, rng)

    bases = cascade_basis(data), cascade_basis(flat)

    def nll(values):
        p, d = values[::2] + 1j * values[1::2]
        at_data, at_mc = (np.sum(np.abs(a @ [1, d, p, p * d]) ** 2, axis=1) for a in bases)
        return -np.log(at_data / at_mc.mean()).sum()

    values, errors = minuit_fit(nll, [1, 2, 0.6, -0.5])
    names = ["re(second)", "im(second)", "re(D)", "im(D)"]

    assert fit.parameters.free == names
    assert fit.nll == pytest.approx(nll(values), abs=1e-4)
    assert np.abs(([fit.named_values[name] for name in names] - values) / errors).max() < 0.01
    assert [fit.named_errors[name] for name in names] == pytest.approx(errors, rel=0.01)


def test_derivatives_of_nested_products_in_two_states_equal_finite_differences(flat, rng):
    product = cascade(1 + 2j, 0.6 - 0.5j)[0].coefficients
    squared = Products(
        Stacked([product, Asymmetry(0.3)]), [(0, 0, 4), (1, 1, 5), (2, 2, 5), (3, 4)]
    )
    model, count = AmplitudeModel(cascade_basis, squared), 40
    weights, background = rng.uniform(-0.5, 2, count), rng.uniform(0.1, 3, count)
    sample = Sample(
        flat[:count], weights, flat, np.ones(len(flat)), 0.8, background, np.ones(len(flat))
    )
    channel = AmplitudeChannel(model, sample)
    values, steps = model.parameters.start, np.full(9, 1e-6)

    def log_densities(values):
        couplings = squared(values)
        intensity = np.sum(np.abs(cascade_basis(flat) @ couplings) ** 2, axis=1)
        return np.log(0.8 * intensity[:count] / intensity.mean() + 0.2 * background)

    value, gradient, hessian = channel.derivatives(values)
    weighted_scores = weights[:, None] * jacobian(log_densities, values, steps)

    assert [value, channel.value(values)] == pytest.approx([-weights @ log_densities(values)] * 2)
    np.testing.assert_allclose(gradient, -weighted_scores.sum(axis=0), atol=1e-6)
    np.testing.assert_allclose(
        hessian, jacobian(lambda x: channel.derivatives(x)[1], values, steps), atol=1e-6
    )
    np.testing.assert_allclose(
        channel.gradient_variance(values), weighted_scores.T @ weighted_scores, atol=1e-6
    )


def test_a_mass_is_shared_by_two_decays(flat, rng):
    first = two_peaks().with_floating(["R.mass"])
    # The second decay has the same resonance in another pair, and a coupling of its own.
    second = two_peaks(amplitudes={"r": {"chain": "X{R{B,C},A}"}}).with_floating(["R.mass"])
    models = [
        amplitude_model(first),
        AmplitudeModel(term_basis(second), Couplings({"r2": 1, "v2": -2j}, reference="r2")),
    ]
    channels = [channel_of(model, generated(model, 1000, rng), flat) for model in models]
    fit = fit_floating(channels, {"R.mass": 1.23})
    alone = [maximise(Likelihood([channel])) for channel in channels]
    masses = [optimum.named_values["R.mass"] for optimum in alone]
    precisions = np.array([optimum.named_errors["R.mass"] for optimum in alone]) ** -2
    error = precisions.sum() ** -0.5

    assert fit.parameters.free == ["re(v)", "im(v)", "R.mass", "re(v2)", "im(v2)"]
    assert fit.named_values["R.mass"] == pytest.approx(
        np.average(masses, weights=precisions), abs=0.05 * error
    )
    assert fit.named_errors["R.mass"] == pytest.approx(error, rel=0.03)


def test_a_channel_without_events_adds_nothing(polarised, flat):
    channel = channel_of(AmplitudeModel(helicity_basis, Asymmetry(0.0)), polarised, flat)
    full = channel.with_fixed_lineshapes()
    empty = replace(full, basis_values=full.basis_values[:0], weights=np.empty(0), background=1.0)

    assert fit_from([empty, full]).values == pytest.approx(fit_from([full]).values)
