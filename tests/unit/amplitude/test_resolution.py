"""The resolution of a narrow mass, against SciPy's Voigt profile."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from charmtag.amplitude.fitting.channel import channels_of
from charmtag.amplitude.fitting.floating import fit_floating
from charmtag.amplitude.fitting.stored import read_samples, write_samples
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.energy_groups import EnergyGroups
from charmtag.amplitude.samples.preparation import Decays
from charmtag.amplitude.samples.resolution import MassResolution, with_mass
from charmtag.amplitude.samples.variables import masses
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.amplitude.settings import AmplitudeSettings, Resolution, Zoom
from charmtag.amplitude.summary.projections import Comparison
from charmtag.core.errors import InputError
from charmtag.physics.kinematics import mass, on_shell, to_rest_frame
from charmtag.settings.documents import validate
from helpers import TWO_PEAKS, reference_model

POLE, WIDTH, SIGMA, BIAS = 1.2, 0.004, 0.003, 0.001
WINDOW = (POLE - 0.02, POLE + 0.02)
NARROW = Model.model_validate(
    TWO_PEAKS
    | {
        "resonances": {"R": {"jp": "0+", "shape": "constant_width", "mass": POLE, "width": WIDTH}},
        "amplitudes": {"r": TWO_PEAKS["amplitudes"]["r"]},
    }
)


def decays(pair_masses):
    """X → (A B) C, where the pair flies along z and decays along x."""

    def breakup(m, a, b):
        return np.sqrt((m**2 - (a + b) ** 2) * (m**2 - (a - b) ** 2)) / (2 * m)

    q, p = breakup(pair_masses, 0.2, 0.3), breakup(3.0, pair_masses, 0.4)
    along = p / pair_masses
    a = np.column_stack([q, 0 * q, along * np.hypot(q, 0.2)])
    b = np.column_stack([-q, 0 * q, along * np.hypot(q, 0.3)])
    return np.stack([on_shell(a, 0.2), on_shell(b, 0.3), on_shell(-a - b, 0.4)], axis=1)


def voigt(seen):
    return special.voigt_profile(seen - POLE - BIAS, SIGMA, WIDTH / 2)


@pytest.fixture(scope="module")
def sample():
    """Data that follow the Voigt profile exactly, and flat MC from a biased, Gaussian detector."""
    grid = np.linspace(*WINDOW, 401)[1::2]
    data = Decays(
        decays(grid), 1e4 * voigt(grid) / voigt(grid).sum(), np.zeros(len(grid)), np.ones(len(grid))
    )
    uniform = stats.qmc.Sobol(2, seed=1).random(4096).T
    seen = WINDOW[0] + np.ptp(WINDOW) * uniform[0]
    true = seen - BIAS - SIGMA * special.ndtri(uniform[1])
    mc = Decays(
        decays(seen), np.ones(4096), np.zeros(4096), np.ones(4096), true_momenta=decays(true)
    )
    groups = EnergyGroups({"all": [0.0]}, data, mc)
    groups.include_resolution(Resolution(mass=[1, 2]))
    return groups.pure_samples["all"]


def test_the_fitted_mass_and_width_are_the_generated_ones(sample):
    model = amplitude_model(NARROW.with_floating(["R.mass", "R.width"]))
    start = {"R.mass": POLE + 0.002, "R.width": 1.5 * WIDTH}
    resolved, ignored = (
        fit_floating(channels_of(model, [fitted]), start).named_values
        for fitted in (sample, replace(sample, resolution=None))
    )

    assert resolved["R.width"] == pytest.approx(WIDTH, rel=0.01)
    assert resolved["R.mass"] == pytest.approx(POLE, abs=0.05 * BIAS)
    assert ignored["R.width"] > 1.5 * WIDTH
    assert ignored["R.mass"] == pytest.approx(POLE + BIAS, abs=0.1 * BIAS)


def test_the_projection_of_a_stored_sample_is_the_voigt_profile(sample, tmp_path):
    write_samples(tmp_path / "samples.npz", {"all": sample})
    comparison = Comparison(NARROW, amplitude_model(NARROW), read_samples(tmp_path / "samples.npz"))
    zoom = comparison.projections([Zoom(mass=[1, 2], range=WINDOW)])[-1]

    # The relativistic Breit-Wigner function differs from Cauchy's by 2% at the window's ends.
    np.testing.assert_allclose(zoom.total, zoom.counts, rtol=0.04)


def test_the_points_follow_a_resolution_that_has_a_tail_and_grows_with_the_mass(rng):
    seen = rng.uniform(1, 2, 60_000)
    true = seen + rng.exponential(0.002 * seen)
    found = MassResolution.from_mc(decays(seen), decays(true), np.ones(len(seen)), (0, 1), 8)
    scaled = found.offsets / (0.002 * found.centres[:, None])
    moments = [np.sum(found.shares * scaled**power, axis=1).mean() for power in range(4)]

    assert moments == pytest.approx([1, 1, 2, 6], rel=0.05)
    assert found.offsets.min() > 0


@pytest.mark.parametrize("daughters", [(0, 1), (1, 3), (0, 2, 3)])
def test_moving_a_mass_keeps_the_decay_physical_and_can_be_undone(rng, daughters):
    events = Sampler(reference_model("ds_kkpipi0"), resonant=False).draw(200, rng)
    flying = to_rest_frame(events, np.array([2.0, 0.3, -0.5, 0.8]))
    before = masses(events, [daughters])[:, 0]
    wanted = np.array([before + 0.2 * (before.mean() - before), 0 * before, before + 9])
    moved = with_mass(flying, daughters, wanted)
    undone = with_mass(moved[0], daughters, before[None])[0]
    pairs = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3)]
    is_inside = np.abs(masses(moved[0], [daughters])[:, 0] - wanted[0]) < 1e-9

    assert is_inside.mean() > 0.95  # the rest would leave no energy for the other daughters
    np.testing.assert_allclose(masses(undone, pairs), masses(events, pairs), atol=1e-6)
    for point in moved:
        np.testing.assert_allclose(point.sum(axis=1), events.sum(axis=1), atol=1e-8)
        np.testing.assert_allclose(mass(point), mass(events), atol=1e-8)


@pytest.mark.parametrize(
    ("daughters", "message"), [([1, 3], "identical K_S0"), ([1, 4], "daughters 1 to 3")]
)
def test_a_mass_that_cannot_be_resolved_is_refused(daughters, message):
    settings = {
        "model": reference_model("dp_kskspi"),
        "momenta": "sig",
        "sample": {"selection": "all"},
        "goodness": {"masses": [[1, 2]]},
        "resolution": {"mass": daughters},
    }

    with pytest.raises(InputError, match=f"resolution.mass.*{message}"):
        validate(AmplitudeSettings, settings, "analysis.yaml")


def test_missing_true_momenta_are_refused():
    seen = decays(np.linspace(1, 2, 50))

    with pytest.raises(InputError, match="true1"):
        MassResolution.from_mc(seen, 0 * seen, np.ones(50), (0, 1), 4)
