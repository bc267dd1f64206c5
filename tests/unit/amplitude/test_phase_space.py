"""The sampler and the decay generator, on their distributions."""

import numpy as np
import pytest
from scipy import stats

from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.samples.variables import all_combinations, masses
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.phase_space import Sampler, volume
from charmtag.physics import kinematics
from helpers import reference_model, two_peaks


def test_volumes_of_massless_particles():
    # Φn ∝ s^(n−2)/((n−1)!(n−2)!), and each vertex's q/m is 1/2 at most.
    assert volume(np.array(2.0), (0.0,) * 3) == pytest.approx(4 / 4 / 2, rel=1e-8)
    assert volume(np.array(2.0), (0.0,) * 4) == pytest.approx(16 / 8 / 12, rel=1e-8)


@pytest.mark.parametrize("name", ["ds_kkpipi0", "ds_kskpipi", "dp_kskspi"])
def test_events_are_on_shell_and_their_density_is_normalised(name, rng):
    model = reference_model(name)
    sampler = Sampler(model)
    events = sampler.draw(200_000, rng)
    weights = 1 / sampler.density(events)

    assert np.abs(events.sum(axis=1) - [model.parent.mass, 0, 0, 0]).max() < 1e-12
    assert np.abs(kinematics.mass(events) - [d.mass for d in model.daughters]).max() < 1e-9
    assert weights.mean() == pytest.approx(1, abs=4 * stats.sem(weights))


def test_flat_three_body_events_follow_the_dalitz_boundary(rng):
    events = DecayGenerator(two_peaks(), None).draw(50_000, rng)
    s = np.linspace(0.5**2, 2.6**2, 2001)
    kallen = lambda x, a, b: np.maximum((x - (a + b) ** 2) * (x - (a - b) ** 2), 0)  # noqa: E731
    height = np.sqrt(kallen(s, 0.2, 0.3) * kallen(9.0, np.sqrt(s), 0.4)) / s
    cumulative = np.cumsum(height) / height.sum()

    test = stats.kstest(masses(events, [(0, 1)])[:, 0] ** 2, lambda x: np.interp(x, s, cumulative))
    assert test.pvalue > 0.001


@pytest.mark.slow
def test_generated_events_equal_reweighted_flat_ones(rng):
    model = reference_model("ds_kkpipi0")
    amplitudes, combinations = amplitude_model(model), all_combinations(4)
    generated = masses(DecayGenerator(model, amplitudes).draw(20_000, rng), combinations)
    smooth = Sampler(model, resonant=False)
    flat = smooth.draw(1_000_000, rng)
    weights = amplitudes.intensity(flat) / smooth.density(flat)
    expected = np.average(masses(flat, combinations), axis=0, weights=weights)
    error = generated.std(axis=0) * np.sqrt(1 / 20_000 + np.sum(weights**2) / weights.sum() ** 2)

    assert np.abs((generated.mean(axis=0) - expected) / error).max() < 4


def test_an_exceeded_envelope_is_mended(rng):
    model = reference_model("ds_kkpipi0")
    sound, broken = (DecayGenerator(model, amplitude_model(model)) for _ in range(2))
    broken.envelope /= 1000
    broken.acceptance = 1.0
    a, b = (sound.target(generator.draw(10_000, rng)) for generator in (sound, broken))

    assert stats.ks_2samp(a, b).pvalue > 0.001
