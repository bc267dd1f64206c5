"""Each vertex J → ja jb, inside the decay X → R E, R → U V, U → A B, V → C D.

EVERY_VERTEX=1 tests all integer spins up to 4, which takes some minutes.
"""

import os
from itertools import product

import numpy as np
import pytest
from scipy.special import eval_legendre

import charmtag
from angles import at_rest, decayed, in_another_frame, random_angles, wigner
from charmtag.amplitude.spin.waves import clebsch_gordan
from helpers import amplitudes

SPINS = [(j, a, b) for j, a, b in product(range(5), repeat=3) if a >= b]
if not os.environ.get("EVERY_VERTEX"):
    SPINS = [spins for spins in SPINS if sum(spins) <= 4] + [(3, 2, 0), (1, 1, 3), (4, 4, 0)]
LETTERS, EVENTS = "SPDFGHIKLMNOQ", 12


def waves_of(j, a, b):
    spins = range(abs(a - b), a + b + 1)
    return [(n, s) for s in spins for n in range(abs(j - s), j + s + 1)]


def cascade(spins, formalism, light, rng):
    """Return the model with each wave, and events whose daughters have the mass `light`."""
    masses = {"U": 2 * light + 0.3, "V": 2 * light + 0.2, "R": 4 * light + 0.9}
    masses["X"], angles = 5 * light + 1.4, random_angles(rng, 3 * EVENTS).reshape(3, EVENTS, 2)
    model = charmtag.load_model(
        {
            "decay": "X -> A B C D E",
            "formalism": formalism,
            "particles": {"X": {"mass": masses["X"]}} | {k: {"mass": light} for k in "ABCDE"},
            "resonances": {
                name: {"jp": f"{spin}+", "shape": "flat", "weak": True}
                for name, spin in zip("RUV", spins, strict=True)
            },
            "reference": "0",
            "amplitudes": {
                str(number): {
                    "chain": f"X{{R[{LETTERS[orbital]},{spin}]{{U{{A,B}},V{{C,D}}}},E}}",
                    "magnitude": 1,
                    "phase": 0,
                }
                for number, (orbital, spin) in enumerate(waves_of(*spins))
            },
        }
    )
    stable = at_rest(light, EVENTS)
    u, v = (decayed(masses[k], stable, stable, x) for k, x in zip("UV", angles[1:], strict=True))
    r = decayed(masses["R"], u, v, angles[0])
    return model, decayed(masses["X"], r, stable, np.zeros((EVENTS, 2))), angles


def by_jacob_and_wick(spins, orbital, spin, angles):
    """R has the helicity 0. The projections of V's spin are those on U's flight."""
    (j, a, b), (of_r, of_u, of_v) = spins, map(wigner, spins, angles)
    return sum(
        clebsch_gordan(a, ma, b, mb, spin)
        * clebsch_gordan(orbital, 0, spin, ma + mb, j)
        * of_r[:, j, j + ma + mb]
        * of_u[:, a + ma, a]
        * of_v[:, b + mb, b]
        for ma, mb in product(range(-a, a + 1), range(-b, b + 1))
        if abs(ma + mb) <= j
    )


def misfit(found, expected):
    """What is left of `found` after taking out a multiple of `expected`, as a share."""
    rest = found - expected * np.vdot(expected, found) / np.vdot(expected, expected)
    return np.linalg.norm(rest) / np.linalg.norm(found)


@pytest.mark.parametrize("formalism", ["covariant", "helicity"])
@pytest.mark.parametrize("spins", SPINS, ids=str)
def test_a_vertex_is_invariant_and_has_its_parity_and_its_angles(spins, formalism, rng):
    model, events, angles = cascade(spins, formalism, 0.14, rng)
    found, waves = amplitudes(model, events), waves_of(*spins)
    signs = [(-1) ** (orbital + sum(spins)) for orbital, _ in waves]
    scale = np.abs(found).max(axis=0)

    assert np.abs((amplitudes(model, in_another_frame(events)) - found) / scale).max() < 1e-7
    assert (
        np.abs((amplitudes(model, events * [1, -1, -1, -1]) - signs * found) / scale).max() < 1e-9
    )
    if formalism == "covariant":  # tensors have factors E/m, which go to 1 for slow daughters
        model, events, angles = cascade(spins, formalism, 3000.0, rng)
        found = amplitudes(model, events)
    for column, wave in zip(found.T, waves, strict=True):
        limit = 1e-3 if formalism == "covariant" else 1e-10
        assert misfit(column, by_jacob_and_wick(spins, *wave, angles)) < limit, wave


@pytest.mark.parametrize("spin", range(5))
@pytest.mark.parametrize(
    "keys",
    [
        {"contraction": "relative"},
        {"contraction": "recoil"},
        {"formalism": "zemach"},
        {"formalism": "helicity"},
    ],
    ids=str,
)
def test_three_bodies_follow_a_legendre_polynomial(spin, keys, rng):
    masses = {"X": 2.0, "A": 0.5, "B": 0.14, "C": 0.3}
    model = charmtag.load_model(
        {
            "decay": "X -> A B C",
            "particles": {name: {"mass": mass} for name, mass in masses.items()},
            "resonances": {"R": {"jp": f"{spin}+", "mass": 1.0, "width": 0.1}},
            "reference": "r",
            "amplitudes": {"r": {"chain": "X{R{A,B},C}", "magnitude": 1, "phase": 0}},
            **keys,
        }
    )
    a, b, c = (at_rest(masses[name], EVENTS) for name in "ABC")
    angles = random_angles(rng, EVENTS)
    events = decayed(2.0, decayed(1.1, a, b, angles), c, random_angles(rng, EVENTS))

    assert (
        misfit(amplitudes(model, events)[:, 0], eval_legendre(spin, np.cos(angles[:, 1]))) < 1e-10
    )


def test_clebsch_gordan_coefficients_have_the_signs_of_the_pdg_table():
    assert clebsch_gordan(1, 0, 0.5, 0.5, 0.5) == pytest.approx(-np.sqrt(1 / 3))
    assert clebsch_gordan(1, -1, 1, 1, 1) == pytest.approx(-np.sqrt(1 / 2))
    assert clebsch_gordan(2, 0, 1, 0, 1) == pytest.approx(-np.sqrt(2 / 5))
    assert clebsch_gordan(2, 1, 1.5, -0.5, 2.5) == pytest.approx(np.sqrt(5 / 14))
