"""Baryons, photons and identical fermions, against TF-PWA and against known distributions."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import charmtag
from angles import at_rest, boosted_along_z, decayed, in_another_frame, random_angles, turned
from charmtag.amplitude.model.basis import term_basis
from charmtag.core.errors import InputError
from helpers import REFERENCE
from wider_models import LAMBDA_PI, coupling, model_of

MASSES = {"Lambda_c+": 2.28646, "Lambda0": 1.115683, "p+": 0.93827208816, "pi+": 0.13957039}


def tfpwa_case(name):
    model = charmtag.load_model(REFERENCE / "tfpwa" / f"{name}.yaml")
    return model, np.loadtxt(REFERENCE / "tfpwa" / f"{name}.dat").reshape(8, -1, 4)


def products(model, events):
    values = term_basis(model)(events)
    return np.einsum("esi,esj->eij", values.conj(), values)


@pytest.mark.parametrize("name", ["three_body", "five_body"])
def test_all_interference_terms_are_those_of_tfpwa(name):
    model, events = tfpwa_case(name)
    packed = np.array(json.loads((REFERENCE / "tfpwa" / f"{name}.json").read_text()))
    below = np.tril(packed, -1)
    expected = np.triu(packed) + np.triu(packed, 1).mT + 1j * (below - below.mT)
    # TF-PWA lacks the phase convention for the second daughter, which is exp(iπj) at each vertex.
    spins = [sum(one.children[1].spin for one in c.trees[0].vertices()) for c in model.chains]
    phases = np.exp(-1j * np.pi * np.array(spins))
    sizes = np.sqrt(np.einsum("eii->ei", packed))

    difference = products(model, events) * np.outer(phases.conj(), phases) - expected

    assert np.abs(difference / sizes[:, :, None] / sizes[:, None, :]).max() < 1e-6


@pytest.mark.parametrize("name", ["three_body", "five_body"])
def test_the_spins_of_all_chains_stay_aligned_in_another_frame(name):
    model, events = tfpwa_case(name)

    np.testing.assert_allclose(
        charmtag.intensity(model, in_another_frame(events)),
        charmtag.intensity(model, events),
        rtol=1e-8,
    )


def lambda_pi(rng, count=50):
    """Return events, the Λ's angles, and the proton's in the Λ's helicity frame."""
    proton, pion = at_rest(MASSES["p+"], count), at_rest(MASSES["pi+"], count)
    outer, inner = random_angles(rng, count), random_angles(rng, count)
    hyperon = decayed(MASSES["Lambda0"], proton, pion, inner)
    return decayed(MASSES["Lambda_c+"], hyperon, pion, outer), outer, inner


def relative(values):
    return values / values.mean()


def test_two_weak_decays_multiply_their_asymmetries(rng):
    model, (events, _, inner) = model_of(LAMBDA_PI), lambda_pi(rng)
    expected = 1 - 0.8 * 0.75 * np.cos(inner[:, 1])
    quoted = charmtag.fractions(model, 10_000)["decay_asymmetries"]

    np.testing.assert_allclose(
        relative(charmtag.intensity(model, events)), relative(expected), 1e-6
    )
    assert quoted["Lambda_c+ -> Lambda0 pi+"]["value"] == pytest.approx(-0.8)
    assert quoted["Lambda0 -> p+ pi-"]["value"] == pytest.approx(0.75)


def test_a_polarised_parent_follows_lee_and_yang(rng):
    """Phys. Rev. 108, 1645 (1957): α + iβ = 2 S* P and γ = |S|² − |P|², for |S|² + |P|² = 1."""
    waves = {
        "plus": coupling(0.8, 0, chain="Lambda_c+[S]{Lambda0{p+,pi-},pi+}"),
        "minus": coupling(0.6, 0.9, chain="Lambda_c+[P]{Lambda0{p+,pi-},pi+}"),
    }
    vector = {"x": 0.2, "y": -0.5, "z": 0.4}
    model = model_of(LAMBDA_PI, amplitudes=waves, polarisation=vector)
    events, outer, inner = lambda_pi(rng)
    product = -2 * 0.8 * 0.6 * np.exp(0.9j)  # the P wave's Clebsch-Gordan coefficient is negative
    alpha, beta, gamma = product.real, product.imag, 0.8**2 - 0.6**2
    turn, p = Rotation.from_euler("ZY", outer), np.array([*vector.values()])
    n, proton = turn.apply([0, 0, 1]), (turn * Rotation.from_euler("ZY", inner)).apply([0, 0, 1])
    spin = (
        (alpha + n @ p)[:, None] * n + beta * np.cross(p, n) + gamma * np.cross(n, np.cross(p, n))
    )
    expected = relative(1 + alpha * n @ p + 0.75 * np.sum(spin * proton, axis=1))
    flying = turned(boosted_along_z(events, 0.3), Rotation.from_euler("ZY", [2.0, 1.1]))

    for frame in (events, flying):
        np.testing.assert_allclose(relative(charmtag.intensity(model, frame)), expected, 1e-6)
    quoted = charmtag.fractions(model, 10_000)["decay_asymmetries"]
    assert quoted["Lambda_c+ -> Lambda0 pi+"]["value"] == pytest.approx(alpha)


def test_the_asymmetry_takes_the_phase_of_a_complex_coefficient():
    waves = {
        "plus": coupling(0.8, 0, chain="Lambda_c+[S]{Lambda0{p+,pi-},pi+}"),
        "minus": coupling(0.6, 0.9, chain=None, chains={"Lambda_c+[P]{Lambda0{p+,pi-},pi+}": "i"}),
    }
    model = model_of(LAMBDA_PI, amplitudes=waves)

    quoted = charmtag.fractions(model, 10_000)["decay_asymmetries"]["Lambda_c+ -> Lambda0 pi+"]

    assert quoted["value"] == pytest.approx(-2 * 0.8 * 0.6 * np.cos(0.9 + np.pi / 2))


@pytest.mark.slow
def test_a_fit_of_the_asymmetry_has_the_error_of_a_straight_line(rng):
    events, _, inner = lambda_pi(rng, 40_000)
    cosines = np.cos(inner[:, 1])
    kept = rng.uniform(0, 1.6, len(events)) < 1 - 0.6 * cosines
    model = model_of(LAMBDA_PI)

    result = charmtag.fit(model, events[kept], charmtag.generate(model, 10**6, flat=True), starts=3)

    alpha = result.summary["decay_asymmetries"]["Lambda_c+ -> Lambda0 pi+"]
    scores = cosines[kept] / (1 + 0.75 * alpha["value"] * cosines[kept])
    error = 1 / np.sqrt(np.sum(scores**2))
    assert 0.75 * alpha["stat"] == pytest.approx(error, rel=0.02)
    assert abs(scores.sum() * error) < 0.5  # so this is the maximum for 1 + a cos θ as well
    assert 0.75 * alpha["value"] == pytest.approx(-0.6, abs=3 * error)


def one_chain(decay, chain, **keys):
    amplitudes = {"one": coupling(1, 0, chain=chain)}
    whole = {"decay": decay, "formalism": "helicity", "reference": "one", "amplitudes": amplitudes}
    return charmtag.load_model(whole | keys)


def three_bodies(model, resonance_mass, rng):
    """Return events of a resonance in the first two daughters, and cos θ of its decay."""
    a, b, c = (at_rest(daughter.mass, 50) for daughter in model.daughters)
    angles = random_angles(rng, 50)
    resonance = decayed(resonance_mass, a, b, angles)
    return decayed(model.parent.mass, resonance, c, random_angles(rng, 50)), np.cos(angles[:, 1])


@pytest.mark.parametrize(
    ("decay", "chain", "mass", "distribution"),
    [
        ("D0 -> K- pi+ gamma", "D0[S]{K*(892)~0{K-,pi+},gamma}", 0.9, lambda c: 1 - c**2),
        ("D0 -> pi0 gamma K_S0", "D0{omega(782){pi0,gamma},K_S0}", 0.78, lambda c: 1 - c**2),
        (
            "Lambda_c+ -> p+ pi+ K-",
            "Lambda_c+[P]{Delta(1232)++{p+,pi+},K-}",
            1.23,
            lambda c: 1 + 3 * c**2,
        ),
    ],
)
def test_textbook_distributions(decay, chain, mass, distribution, rng):
    model = one_chain(decay, chain)
    events, cosines = three_bodies(model, mass, rng)

    np.testing.assert_allclose(
        relative(charmtag.intensity(model, events)), relative(distribution(cosines)), 1e-5
    )


def test_a_photon_keeps_its_two_states_in_all_chains_and_frames():
    amplitudes = {
        "one": coupling(1, 0, chain="D0{omega(782){pi0,gamma},K_S0}"),
        "other": coupling(1, 1, chain="D0[+1,+1]{K*(892)0{K_S0,pi0},gamma}"),
    }
    model = one_chain("D0 -> pi0 gamma K_S0", "", amplitudes=amplitudes)
    events = charmtag.generate(model, 50)

    assert term_basis(model)(events).shape == (50, 2, 2)
    np.testing.assert_allclose(
        charmtag.intensity(model, in_another_frame(events)), charmtag.intensity(model, events), 1e-6
    )


@pytest.mark.parametrize(("jp", "sign"), [("1/2+", -1), ("1+", 1)])
def test_identical_fermions_cancel_where_bosons_add(jp, sign, rng):
    """With equal momenta, no spin state of two fermions can be symmetric."""
    particles = {"X": {"mass": 3.0}, "F": {"mass": 0.5, "jp": jp}, "C": {"mass": 0.2}}
    resonances = {"R": {"jp": jp, "shape": "flat"}}
    model = one_chain("X -> F F C", "X[P]{R[P]{F,C},F}", particles=particles, resonances=resonances)
    pair = decayed(1 + 1e-12, at_rest(0.5, 5), at_rest(0.5, 5), random_angles(rng, 5))
    events = decayed(3.0, pair, at_rest(0.2, 5), random_angles(rng, 5))
    values = term_basis(model)(events)
    by_spins = values.reshape(5, *[round(values.shape[1] ** 0.5)] * 2)

    assert np.abs(by_spins).max() > 0.01
    np.testing.assert_allclose(by_spins, sign * by_spins.mT, atol=1e-4)


@pytest.mark.parametrize("formalism", ["covariant", "helicity"])
def test_an_omega_decays_with_its_spin(formalism):
    """Its amplitude is the normal of the three pions' plane, along the recoil in its rest frame."""
    model = one_chain("D_s+ -> pi+ pi- pi0 K+", "D_s+{omega(782){pi+,pi-,pi0},K+}")
    model = model_of(model.model_dump(exclude_defaults=True), formalism=formalism)
    rng, pions = np.random.default_rng(2), [at_rest(one.mass, 50) for one in model.daughters]
    inner, outer = random_angles(rng, 50), random_angles(rng, 50)
    omega = decayed(0.78, decayed(0.5, *pions[:2], inner), pions[2], outer)
    events = decayed(model.parent.mass, omega, pions[3], random_angles(rng, 50))
    expected = np.cross(omega[:, 0, 1:], omega[:, 1, 1:])[:, 2] ** 2

    np.testing.assert_allclose(
        relative(charmtag.intensity(model, events)), relative(expected), 1e-6
    )


@pytest.mark.parametrize(
    ("decay", "chain", "message"),
    [
        ("Lambda_c+ -> p+ K- pi+", "Lambda_c+[S]{Lambda(1520){p+,K-},pi+}", "use [P] or [D]"),
        ("Lambda_c+ -> p+ K- pi+", "Lambda_c+[P]{Lambda(1520)[P]{p+,K-},pi+}", "p+ K-: parity"),
        ("Lambda_c+ -> p+ K- pi+", "Lambda_c+[P]{K*(892)~0{K-,pi+},p+}", "[P,1/2] or [P,3/2]"),
        ("Lambda_c+ -> p+ K- pi+", "Lambda_c+[P]{K*(892)~0{p+,K-},pi+}", "forbids the spins"),
        ("Lambda_c+ -> p+ K- pi+", "Lambda_c+[+3/2]{Lambda(1520){p+,K-},pi+}", "those helicities"),
        ("D0 -> K- pi+ gamma", "D0{K0*(1430)~0{K-,pi+},gamma}", "massless"),
        ("D0 -> pi0 pi0 K_S0", "D0{rho(770)0{pi0,pi0},K_S0}", "pi0 pi0: Bose symmetry"),
        ("D0 -> p+ K- pi0", "D0{Lambda(1520){p+,K-},pi0}", "odd number of fermions"),
    ],
)
def test_an_impossible_chain_is_refused_with_its_rule(decay, chain, message):
    with pytest.raises(InputError) as refusal:
        one_chain(decay, chain)

    assert message in str(refusal.value)


def test_a_baryon_asks_for_helicity_amplitudes():
    with pytest.raises(InputError, match="has spin; use formalism: helicity"):
        model_of(LAMBDA_PI, formalism="covariant")
