"""Helicity amplitudes for any spins: Jacob and Wick, Ann. Phys. 7, 404 (1959).

A vertex is Σ H(λa, λb) D*(φ, θ, 0), with their phase convention for the second daughter. It is
computed in the equivalent canonical form, with Clebsch-Gordan coefficients and spherical harmonics,
in frames that pure boosts reach along the chain. Wigner rotations then align each final-state spin
with the axes that one pure boost from the parent gives it. Those are the same in all chains.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import product
from math import sqrt

import numpy as np

from charmtag.amplitude.model.chains import Node
from charmtag.amplitude.spin.momenta import Leaves, Momenta
from charmtag.amplitude.spin.rotations import (
    Matrix,
    Rotation,
    in_rest_frame,
    length,
    spherical_harmonics,
    towards,
    wigner_rotation,
)
from charmtag.amplitude.spin.tensors import Vector
from charmtag.amplitude.spin.waves import QuantumNumbers, clebsch_gordan, projections
from charmtag.compute.symbols import Complex, Real

_AT_REST = 1e-4  # GeV; a smaller momentum is the rounding of a file, and defines no axis
_PAULI = {"x": [[0, 1], [1, 0]], "y": [[0, -1j], [1j, 0]], "z": [[1, 0], [0, -1]]}
Path = tuple[Leaves, ...]  # from the root down; it names the rest frame of its last particle
FinalState = tuple[tuple[int, float], ...]  # each daughter's position and spin projection
Amplitudes = dict[float, dict[FinalState, Complex]]  # by the decaying particle's projection


class Helicity:
    """The angular amplitudes of decays into `daughters`, which have these `masses` in GeV.

    If the parent `is_polarised`, its spin is quantised along its flight, with y along z × flight. A
    parent at rest keeps the axes of the events.
    """

    def __init__(
        self,
        momenta: Momenta,
        daughters: Sequence[QuantumNumbers],
        masses: Sequence[float],
        is_polarised: bool,
    ) -> None:
        self._momenta, self._daughters, self._masses = momenta, daughters, masses
        self._is_polarised = is_polarised
        for name in ("_seen", "_harmonics", "_amplitudes"):
            setattr(self, name, cache(getattr(self, name)))

    def states(
        self, tree: Node, pauli: str = "", populations: Sequence[float] | None = None
    ) -> list[Complex]:
        """Return the amplitude for each spin of the root and of the final state.

        The Pauli matrix x, y or z acts on the root's spin first. `populations` weight its
        projections, from the highest down.
        """
        by_projection = self._amplitudes(tree, ())
        finals = list(
            product(*([(k, h) for h in self._daughters[k].helicities] for k in tree.leaves))
        )
        size = len(projections(tree.spin))
        weights = np.ones(size) if populations is None else np.array(populations)
        mixing = np.array(_PAULI[pauli]) if pauli else np.diag(np.sqrt(weights / weights.mean()))
        return [
            sum(
                by_projection[m].get(final, 0.0) * factor
                for m, factor in zip(projections(tree.spin), column, strict=True)
                if factor
            )
            for column in mixing.T.tolist()
            if any(column)
            for final in finals
        ]

    def _seen(self, leaves: Leaves, frame: Path) -> Vector:
        """Return the momentum of some daughters in a frame."""
        if not frame:
            return self._momenta.of(leaves)
        *above, last = frame
        moving = self._seen(last, tuple(above))
        p = in_rest_frame(self._seen(leaves, tuple(above)), moving)
        return _along_flight(p, moving) if self._is_polarised and not above else p

    def _harmonics(self, leaves: Leaves, frame: Path, orbital: int) -> dict[float, Complex]:
        momentum = self._seen(leaves, frame)[1:]
        inverse = 1 / length(momentum)
        return spherical_harmonics([x * inverse for x in momentum], orbital)

    def _alignment(self, leaf: Node, frame: Path) -> Matrix:
        """Return the matrix from a daughter's spin in its chain to that in the parent's frame."""
        rotation, (position,) = Rotation(), leaf.leaves
        for depth in range(len(frame), 1, -1):
            moving = self._seen(frame[depth - 1], frame[: depth - 1])
            p = self._seen(leaf.leaves, frame[:depth])
            rotation = wigner_rotation(moving, p, self._masses[position]).after(rotation)
        if self._daughters[position].is_massless:  # only helicity tells which states it has
            rotation = towards(self._seen(leaf.leaves, frame[:1])).inverse().after(rotation)
        return rotation.matrix(leaf.spin)

    def _of_leaf(self, leaf: Node, frame: Path) -> Amplitudes:
        (position,), spins = leaf.leaves, projections(leaf.spin)
        matrix = self._alignment(leaf, frame) if leaf.spin else [[1.0]]
        return {
            m: {
                ((position, final),): matrix[spins.index(final)][column]
                for final in self._daughters[position].helicities
            }
            for column, m in enumerate(spins)
        }

    def _amplitudes(self, node: Node, above: Path) -> Amplitudes:
        if not node.children:
            return self._of_leaf(node, above)
        frame, amplitudes = (*above, node.leaves), Amplitudes()
        first, second = (self._amplitudes(child, frame) for child in node.children)
        for m in projections(node.spin):
            amplitudes[m] = defaultdict(float)
            for ma, finals_a in first.items():
                with_b: dict[FinalState, Complex] = defaultdict(float)
                for mb, finals_b in second.items():
                    vertex = self._vertex(node, frame, m, ma, mb)
                    for final, amplitude in finals_b.items():
                        with_b[final] = with_b[final] + vertex * amplitude
                for (of_a, x), (of_b, y) in product(finals_a.items(), with_b.items()):
                    final = tuple(sorted(of_a + of_b))
                    amplitudes[m][final] = amplitudes[m][final] + x * y
        return amplitudes

    def _vertex(self, node: Node, frame: Path, m: float, ma: float, mb: float) -> Complex:
        (a, b), value = node.children, 0.0
        for orbital, spin, weight in node.wave.states:
            factor = weight * sqrt((2 * orbital + 1) / (2 * node.spin + 1))
            factor *= clebsch_gordan(a.spin, ma, b.spin, mb, spin)
            factor *= clebsch_gordan(orbital, m - ma - mb, spin, ma + mb, node.spin)
            if factor:
                value = value + self._harmonics(a.leaves, frame, orbital)[m - ma - mb] * factor
        return value


def _along_flight(p: Vector, parent: Vector) -> Vector:
    """Turn a momentum by the inverse of the rotation (φ, θ, 0) of the parent's flight."""

    def turned(along: Real, across: Real, u: Real, v: Real) -> tuple[Real, Real, Real]:
        size = length([along, across, 0.0])
        cos, sin = (np.where(size > _AT_REST, x / size, y) for x, y in ((along, 1), (across, 0)))
        return cos * u + sin * v, cos * v - sin * u, size

    x, y, transverse = turned(parent[1], parent[2], p[1], p[2])
    z, x, _ = turned(parent[3], transverse, p[3], x)
    return [p[0], x, y, z]
