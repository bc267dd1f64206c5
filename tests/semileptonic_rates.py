"""The rate of a meson's decay into two hadrons and two leptons, without any of charmtag's code.

It comes in two ways: from helicity amplitudes for a massless lepton, and from Dirac traces.
Four-vectors are (E, px, py, pz) in GeV. Events hold the two hadrons, the lepton and its neutrino.
"""

from typing import NamedTuple

import numpy as np

from dirac_spinors import EPSILON, GAMMA, GAMMA5, METRIC


class Point(NamedTuple):
    mass: np.ndarray
    q2: np.ndarray
    cos_theta_V: np.ndarray
    cos_theta_l: np.ndarray
    chi: np.ndarray


def breakup(m, a, b):
    return np.sqrt((m**2 - (a + b) ** 2) * (m**2 - (a - b) ** 2)) / (2 * m)


def events_at(point, parent, masses):
    """The hadrons fly along −z, and the first of them has the azimuth 0."""
    m, q = point.mass, np.sqrt(point.q2)
    p = breakup(parent, m, q)

    def pair(mass, flight, a, b, cos, azimuth):
        size = breakup(mass, a, b)
        energy, across, total = np.hypot(size, a), size * np.sqrt(1 - cos**2), np.hypot(mass, p)
        x, y, z = across * np.cos(azimuth), across * np.sin(azimuth), size * cos
        first = np.array(
            [(total * energy + flight * z) / mass, x, y, (total * z + flight * energy) / mass]
        )
        return first, np.array([total, 0 * p, 0 * p, flight]) - first

    hadrons = pair(m, -p, *masses[:2], -point.cos_theta_V, 0.0)
    return np.array([*hadrons, *pair(q, p, *masses[2:], point.cos_theta_l, point.chi)]).transpose(
        2, 0, 1
    )


def helicity_amplitudes(point, parent, form):
    """Return H+, H− and H0, as in Richman and Burchat, Rev. Mod. Phys. 67, 893, for A1(0) = 1."""
    m, q2 = point.mass, point.q2
    p = breakup(parent, m, np.sqrt(q2))
    a1, v = 1 / (1 - q2 / form["m_A"] ** 2), form["r_V"] / (1 - q2 / form["m_V"] ** 2)
    axial, vector = (parent + m) * a1, 2 * parent * p * v / (parent + m)
    zero = (parent**2 - m**2 - q2) * axial - 4 * (parent * p) ** 2 * form["r_2"] * a1 / (parent + m)
    return axial - vector, axial + vector, zero / (2 * m * np.sqrt(q2))


def vector_rate(point, parent, form, eta):
    """Their five-fold formula, over phase space. `eta` is −1 for charm, and 1 for a b quark."""
    plus, minus, zero = helicity_amplitudes(point, parent, form)
    cos_v, cos_l, chi = point[2:]
    sin_v, sin_l = np.sqrt(1 - cos_v**2), np.sqrt(1 - cos_l**2)
    mixed = 4 * sin_l * sin_v * cos_v * np.cos(chi) * zero
    return point.q2 * (
        ((1 - eta * cos_l) * sin_v * plus) ** 2
        + ((1 + eta * cos_l) * sin_v * minus) ** 2
        + (2 * sin_l * cos_v * zero) ** 2
        + mixed * ((1 - eta * cos_l) * plus * -eta + (1 + eta * cos_l) * minus * eta)
        - 2 * (sin_l * sin_v) ** 2 * np.cos(2 * chi) * plus * minus
    )


def rate_with_s_wave(point, parent, form, s_wave, p_wave):
    """The nine angular terms for a charm quark, in the conventions of EvtGen's DToKpienu.

    `s_wave` and `p_wave` are the complex amplitudes of the hadrons at each point's mass.
    """
    plus, minus, zero = helicity_amplitudes(point, parent, form)
    q, (cos_v, cos_l, chi) = np.sqrt(point.q2), point[2:]
    sin_v, sin_l = np.sqrt(1 - cos_v**2), np.sqrt(1 - cos_l**2)
    scalar = 2 * parent * breakup(parent, point.mass, q) / (1 - point.q2 / form["m_A"] ** 2)
    f1 = s_wave * scalar + p_wave * q * zero * cos_v
    f2, f3 = (p_wave * q * sin_v * (plus + sign * minus) / 2 for sign in (1, -1))
    size1, size2, size3 = abs(f1) ** 2, abs(f2) ** 2, abs(f3) ** 2
    return (
        (size1 + 1.5 * (size2 + size3)) / 4
        - (size1 - 0.5 * (size2 + size3)) / 4 * (2 * cos_l**2 - 1)
        - (size2 - size3) / 4 * sin_l**2 * np.cos(2 * chi)
        + (f1.conj() * f2).real * sin_l * cos_l * np.cos(chi)
        + (f1.conj() * f3).real * sin_l * np.cos(chi)
        + (f2.conj() * f3).real * cos_l
        + (f2.conj() * f1).imag * sin_l * np.sin(chi)
        + (f3.conj() * f1).imag * sin_l * cos_l * np.sin(chi)
        - (f3.conj() * f2).imag / 2 * sin_l**2 * np.sin(2 * chi)
    )


def traced_rate(event, form, s_wave, p_wave):
    """Return Tr[ν̸ H̸ (1 − γ5)(l̸ − m) H̸* (1 − γ5)] for a charm quark and a positive lepton."""

    def dot(a, b):
        return a @ METRIC @ b

    def slashed(vector):
        return np.tensordot(METRIC @ vector, GAMMA, 1)

    first, second, lepton, neutrino = event
    p, q = first + second, lepton + neutrino
    heavy, m, q2 = np.sqrt(dot(p + q, p + q)), np.sqrt(dot(p, p)), dot(q, q)
    e = first - second - p * dot(p, first - second) / m**2
    e /= np.sqrt(-dot(e, e))
    vector, axial, scalar = (1 / (1 - q2 / form[key] ** 2) for key in ("m_V", "m_A", "m_P"))
    a3 = ((heavy + m) - (heavy - m) * form["r_2"]) / (2 * m)  # at q² = 0, where A0 equals it
    crossed = METRIC @ np.einsum("abcd,b,c,d", EPSILON, e, p, p + q)
    of_vector = (
        (heavy + m) * axial * e
        - form["r_2"] * axial * dot(e, q) / (heavy + m) * (2 * p + q)
        - 2 * m * a3 * (axial - scalar) * dot(e, q) / q2 * q
        - 2j * form["r_V"] * vector / (heavy + m) * crossed
    )
    along = (heavy**2 - m**2) / q2 * q
    current = p_wave * of_vector + s_wave * (axial * (2 * p + q - along) + scalar * along)
    left, spins = np.eye(4) - GAMMA5, slashed(lepton) - np.sqrt(dot(lepton, lepton)) * np.eye(4)
    product = slashed(neutrino) @ slashed(current) @ left @ spins @ slashed(current.conj()) @ left
    return np.trace(product).real
