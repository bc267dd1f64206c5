import numpy as np
import pytest
from scipy import optimize, stats

from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.physics import kinematics
from charmtag.physics.kinematic_fit import MassConstraint, kinematic_fit
from helpers import reference_model


@pytest.fixture(scope="module")
def decays():
    """True and measured Ds decays in flight, with their errors and masses."""
    rng, model = np.random.default_rng(3), reference_model("ds_kkpipi0")
    true = kinematics.to_rest_frame(
        DecayGenerator(model, None).draw(4000, rng), np.array([2.0, 0.5, 0, 0.8])
    )
    p, masses = kinematics.momentum(true)[..., None], np.array([d.mass for d in model.daughters])
    errors, axis = p * [0.005, 0.002], true[..., 1:] / p
    noise = rng.standard_normal(axis.shape)
    along = axis * np.sum(noise * axis, axis=-1, keepdims=True)
    p3 = true[..., 1:] + errors[..., :1] * along + errors[..., 1:] * (noise - along)
    return true, kinematics.on_shell(p3, masses), errors, masses


def test_a_mass_fit_meets_its_constraint_with_one_degree_of_freedom(decays):
    true, measured, errors, masses = decays
    mass = kinematics.mass(true[0].sum(axis=0))
    fitted, chi2 = kinematic_fit(measured, errors, masses, [MassConstraint((0, 1, 2, 3), mass)])

    assert np.abs(kinematics.mass(fitted.sum(axis=1)) - mass).max() < 1e-6
    assert np.abs(kinematics.mass(fitted) - masses).max() < 1e-9
    assert stats.kstest(chi2, stats.chi2(1).cdf).pvalue > 0.001


def test_a_four_momentum_fit_has_four_and_sharpens_the_momenta(decays):
    true, measured, errors, masses = decays
    fitted, chi2 = kinematic_fit(measured, errors, masses, [], true.sum(axis=1))

    assert np.abs((fitted - true).sum(axis=1)).max() < 1e-6
    assert stats.kstest(chi2, stats.chi2(4).cdf).pvalue > 0.001
    assert np.std(fitted - true) < 0.8 * np.std(measured - true)


def test_the_minimum_is_that_of_a_general_optimiser():
    photons = np.array([[[0.3, 0.3, 0, 0], [0.1, 0.08, 0.06, 0]]])
    errors = np.array([[[0.012, 0.004], [0.007, 0.002]]])
    frames = [
        np.array([n, np.cross(n, [0, 0, 1]), [0, 0, 1]])
        for n in photons[0, :, 1:] / photons[0, :, :1]
    ]

    def mass(pulls):
        shifts = [
            (pull * error[[0, 1, 1]]) @ frame
            for pull, error, frame in zip(pulls.reshape(2, 3), errors[0], frames, strict=True)
        ]
        return kinematics.mass(kinematics.on_shell(photons[0, :, 1:] + shifts, 0).sum(axis=0))

    best = optimize.minimize(
        lambda x: x @ x,
        np.zeros(6),
        constraints={"type": "eq", "fun": lambda x: 100 * (mass(x) - 0.135)},
        tol=1e-10,
    )

    assert kinematic_fit(photons, errors, [0, 0], [MassConstraint((0, 1), 0.135)])[1][
        0
    ] == pytest.approx(best.fun, abs=2e-3)


def test_an_impossible_fit_says_so(decays):
    _, measured, errors, masses = decays
    fitted, chi2 = kinematic_fit(measured[:5], errors[:5], masses, [MassConstraint((0, 1), 0.5)])

    assert np.isinf(chi2).all()
    assert np.isnan(fitted).all()


def test_a_row_is_fitted_alike_among_any_others(decays):
    true, measured, errors, masses = decays
    measured = measured.copy()
    measured[::7, 0] = np.nan  # so that lanes also follow failed fits

    def fit(rows):
        total = true[rows].sum(axis=1)
        pair = MassConstraint((0, 1), 1.2)
        return kinematic_fit(measured[rows], errors[rows], masses, [pair], total, hopeless=5000)

    fitted, chi2 = fit(slice(None))

    assert 0.05 < np.isfinite(chi2).mean() < 6 / 7
    for rows in (slice(None, None, -1), slice(5, 8), slice(0)):
        np.testing.assert_equal(fit(rows), (fitted[rows], chi2[rows]))
