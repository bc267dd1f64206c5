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


@pytest.mark.parametrize(("with_mass", "freedom"), [(False, 1), (True, 2)])
def test_an_unmeasured_particle_takes_three_degrees_of_freedom(decays, with_mass, freedom):
    true, measured, errors, masses = decays
    # The first two particles are replaced by a boosted pair, so that it has a mass to constrain.
    true, measured, errors = true.copy(), measured.copy(), errors.copy()
    pair = kinematics.on_shell(np.array([[0.3, 0.0, 0.4], [-0.3, 0.0, -0.4]]), masses[:2])
    true[:, :2] = kinematics.to_rest_frame(pair[None], true[:, :2].sum(axis=1)[:, None])
    errors[:, 1] = 0.003
    noise = 0.003 * np.random.default_rng(4).standard_normal((len(true), 3))
    measured[:, 1] = kinematics.on_shell(true[:, 1, 1:] + noise, masses[1])
    measured[:, 0] = errors[:, 0] = np.nan
    constraints = [MassConstraint((0, 1), pair[:, 0].sum())] * with_mass
    total = true.sum(axis=1)
    fitted, chi2 = kinematic_fit(measured, errors, masses, constraints, total, unmeasured=0)

    assert np.abs(fitted.sum(axis=1) - total).max() < 1e-6
    assert np.abs(kinematics.mass(fitted) - masses).max() < 1e-9
    assert stats.kstest(chi2, stats.chi2(freedom).cdf).pvalue > 0.001


def test_with_an_unmeasured_particle_the_minimum_is_that_of_a_general_optimiser(rng):
    masses, sigma = np.array([0.494, 0.106, 0.14, 0.0]), 0.004
    true = kinematics.on_shell(rng.normal(0, 0.4, (4, 3)), masses)
    p3 = true[:3, 1:] + 2 * sigma * rng.standard_normal((3, 3))
    total, parent = (
        true.sum(axis=0),
        MassConstraint((0, 1, 3), kinematics.mass(true[[0, 1, 3]].sum(0))),
    )

    def vectors(x):  # nine pulls, then the neutrino's momentum, which costs no χ²
        return kinematics.on_shell(
            np.vstack([p3 + sigma * x[:9].reshape(3, 3), x[9:] / 100]), masses
        )

    def violations(x):
        p4 = vectors(x)
        mass = kinematics.mass(p4[list(parent.particles)].sum(axis=0))
        return 100 * np.append(p4.sum(axis=0) - total, mass - parent.mass)

    best = optimize.minimize(
        lambda x: x[:9] @ x[:9],
        np.append(np.zeros(9), 100 * true[3, 1:]),
        constraints={"type": "eq", "fun": violations},
        tol=1e-10,
    )
    measured, errors = vectors(np.zeros(12))[None], np.full((1, 4, 2), sigma)
    fitted, chi2 = kinematic_fit(measured, errors, masses, [parent], total[None], unmeasured=3)

    assert best.success and best.fun > 0.1
    assert chi2[0] == pytest.approx(best.fun, abs=2e-3)
    assert fitted[0] == pytest.approx(vectors(best.x), abs=2e-5)
    with pytest.raises(ValueError, match="only the total four-momentum"):
        kinematic_fit(measured, errors, masses, [parent], unmeasured=3)
