"""Semileptonic amplitudes: the hadronic current times the V − A current of the leptons.

The form factors are defined as by Richman and Burchat, Rev. Mod. Phys. 67, 893 (1995). All masses
in the currents are those of the event. Components are symbols or arrays.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from charmtag.amplitude.model.semileptonic import FormFactors, Roles
from charmtag.amplitude.spin.momenta import Momenta
from charmtag.amplitude.spin.rotations import length, rest_mass
from charmtag.amplitude.spin.tensors import METRIC, Vector, dot, total
from charmtag.compute.symbols import Complex, Real
from charmtag.physics.particles import Species

Spinor = tuple[Complex, Complex]
_DOWN_TYPE = (3, 5)  # the PDG's codes of the s and b quarks


def on_mass_shell(p: Vector, mass: float, parent: Vector) -> Vector:
    """Return `p` with this `mass`, and the same three-momentum in the rest frame of `parent`.

    A neutrino that is taken from the missing four-momentum has no exact mass otherwise.
    """
    inverse = 1 / rest_mass(parent)
    energy = dot(p, parent) * inverse
    added = np.sqrt(np.maximum(energy**2 - dot(p, p), 0.0) + mass**2) - energy
    return [x + added * inverse * along for x, along in zip(p, parent, strict=True)]


class Currents:
    """The amplitudes of the decay of `parent` into `daughters`, which have these `momenta`."""

    def __init__(self, momenta: Momenta, parent: Species, daughters: Sequence[Species]) -> None:
        self._momenta, self._daughters, self._roles = momenta, daughters, Roles.of(daughters)
        self._charge = daughters[self._roles.lepton].charge or 0
        # A positive lepton comes from a c quark, but from a b or s antiquark. For an antiquark,
        # the vector current has the other sign relative to the axial one.
        is_down_type = abs(parent.pdg_id) // 100 % 10 in _DOWN_TYPE
        self._quark = -self._charge if is_down_type else self._charge

    def states(self, term: str, polarisation: Vector, poles: FormFactors) -> list[Complex]:
        """Return one `term` of the amplitude, for each of the charged lepton's two spins.

        The term's form factor is 1 at q² = 0. `polarisation` is the vector that a P-wave's decay
        gives, and an S-wave ignores it.
        """
        hadronic = self._hadronic(term, polarisation, poles)
        phase = -1j * self._quark if term == "V" else 1.0
        return [dot(leptonic, hadronic) * phase for leptonic in self._leptonic]

    @cached_property
    def _leptons(self) -> list[Vector]:
        parent = self._momenta.of(tuple(range(len(self._daughters))))
        return [
            on_mass_shell(self._momenta.of((position,)), self._daughters[position].mass, parent)
            for position in (self._roles.lepton, self._roles.neutrino)
        ]

    @cached_property
    def _leptonic(self) -> list[list[Complex]]:
        """ū(ν) γ^μ (1 − γ5) v(l+)/2, which is ξ(ν)† σ̄^μ ξ(l) in two-component spinors."""
        lepton, neutrino = self._leptons
        up, down = (z.real - 1j * z.imag for z in _left_handed(neutrino, 0.0)[0])
        currents = [
            [up * a + down * b, -(up * b + down * a), (up * b - down * a) * 1j, down * b - up * a]
            for a, b in _left_handed(lepton, self._daughters[self._roles.lepton].mass)
        ]
        return [[z.real + 1j * self._charge * z.imag for z in current] for current in currents]

    def _hadronic(self, term: str, e: Vector, poles: FormFactors) -> Vector:
        """The part along q is fixed by A0(0) = A3(0) and f0(0) = f+(0), which cancel its 1/q²."""
        p, q = self._momenta.of(self._roles.hadrons), total(self._leptons)
        parent, q2 = total([p, q]), dot(q, q)
        heavy, light, both = rest_mass(parent), rest_mass(p), total([parent, p])
        vector, axial, scalar = (1 / (1 - q2 / m**2) for m in (poles.m_V, poles.m_A, poles.m_P))
        timelike = axial * scalar * (poles.m_P**-2 - poles.m_A**-2)  # (scalar − axial)/q²
        if term == "f+":
            return _sum((axial, both), ((heavy**2 - light**2) * timelike, q))
        if term == "V":
            return _sum((2 * vector / (heavy + light), _dual(e, p, q)))
        if term == "A1":
            return _sum(((heavy + light) * axial, e), ((heavy + light) * timelike * dot(e, q), q))
        along = -dot(e, q)
        return _sum(
            (along * axial / (heavy + light), both), (along * (heavy - light) * timelike, q)
        )


def _sum(*terms: tuple[Real, Vector]) -> Vector:
    return total([[factor * x for x in vector] for factor, vector in terms])


def _dual(a: Vector, b: Vector, c: Vector) -> Vector:
    """Return the vector whose product with any v is the determinant of the rows v, a, b and c."""
    components = []
    for mu, sign in enumerate(METRIC):
        i, j, k = (index for index in range(4) if index != mu)
        cyclic = ((i, j, k), (j, k, i), (k, i, j))
        minor = sum(a[x] * (b[y] * c[z] - b[z] * c[y]) for x, y, z in cyclic)
        components.append(minor * (sign * (-1) ** mu))
    return components


def _left_handed(p: Vector, mass: float) -> tuple[Spinor, Spinor]:
    """Return two spinors with Σ ξ ξ† = E − p·σ. Without a mass, the second is zero."""
    energy, x, y, z = np.sqrt(length(p[1:]) ** 2 + mass**2), *p[1:]
    larger = energy + abs(z)
    scale = 1 / np.sqrt(larger)

    def chosen(forward: Complex, backward: Complex) -> Complex:
        return np.where(z > 0, forward + 0j, backward + 0j) * scale

    first = chosen(1j * y - x, larger), chosen(larger, -x - 1j * y)
    return first, (chosen(mass, 0.0), chosen(0.0, mass))
