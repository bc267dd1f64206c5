"""Multi-channel importance sampling of phase space.

A channel follows one decay tree: it draws each intermediate squared mass from a
Breit-Wigner or flat distribution, and each decay angle isotropically. Densities are
relative to flat phase space, so that they average to 1 over it.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.model.chains import Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.tensors import Vector, difference, dot, total, vectors
from charmtag.compute.interpreter import Program
from charmtag.compute.symbols import Real
from charmtag.compute.tracing import Trace
from charmtag.core.arrays import Array

# Share of the channel without peaks, which bounds every weight.
_SMOOTH_SHARE = 0.1


class Branch(NamedTuple):
    """A system of daughters; a width of 0 means that its squared mass is drawn flat."""

    leaves: tuple[int, ...]
    mass: float = 0.0
    width: float = 0.0
    children: tuple["Branch", ...] = ()

    def draw(self, low: float, high: Real, uniform: Real) -> Real:
        """Turn a uniform random number into a squared mass between `low` and `high`, in GeV²."""
        if not self.width:
            return low + (high - low) * uniform
        start, stop = self._angle(low), self._angle(high)
        return self.mass**2 + self.mass * self.width * np.tan(start + (stop - start) * uniform)

    def density(self, low: float, high: Real, s: Real) -> Real:
        """Return the density with which `draw` gives the squared mass `s`."""
        if not self.width:
            return 1 / (high - low)
        scale = self.mass * self.width
        span = self._angle(high) - self._angle(low)
        return scale / (((s - self.mass**2) ** 2 + scale**2) * span)

    def _angle(self, s: Real) -> Real:
        return np.arctan((s - self.mass**2) / (self.mass * self.width))


def _branch(model: Model, node: Node, is_parent: bool = False) -> Branch:
    if not node.children:
        return Branch(node.leaves)
    # The narrower daughter draws first, so that the other cannot squeeze its peak out.
    children = sorted(
        (_branch(model, child) for child in node.children),
        key=lambda child: (child.width or np.inf, child.leaves),
    )
    peak = (0.0, 0.0) if is_parent else model.resonances[node.name].peak()
    return Branch(node.leaves, *peak, tuple(children))


def _smooth_channel(count: int) -> Branch:
    last = Branch((count - 1,))
    if count == 1:
        return last
    return Branch(tuple(range(count)), children=(_smooth_channel(count - 1), last))


def _breakup(m: Real, a: Real, b: Real) -> Real:
    return np.sqrt(np.maximum((m**2 - (a + b) ** 2) * (m**2 - (a - b) ** 2), 1e-300)) / (2 * m)


@cache
def _quadrature() -> tuple[Array, Array]:
    """Gauss-Legendre on [0, 1] after x = sin²u, which smooths the square-root edges."""
    nodes, weights = np.polynomial.legendre.leggauss(32)
    u = (nodes + 1) * np.pi / 4
    return np.sin(u) ** 2, weights * np.pi / 4 * np.sin(2 * u)


def volume(parent: Array, masses: tuple[float, ...]) -> Array:
    """Return the phase-space volume ∫ Π(q/m) Π ds, without its factors of 2π.

    `parent` is an array of the parent's masses, and `masses` are the daughters', all in GeV.
    """
    if len(masses) == 2:
        return _breakup(parent, *masses) / parent
    x, weights = _quadrature()
    outer = parent[..., None]
    low, high = sum(masses[:-1]) ** 2, (outer - masses[-1]) ** 2
    inner = np.sqrt(low + (high - low) * x)
    integrand = _breakup(outer, inner, masses[-1]) / outer * volume(inner, masses[:-1])
    return np.sum((high - low) * weights * integrand, axis=-1)


def _two_body(p: Vector, m: Real, ma: Real, mb: Real, uniforms: Iterator[Real]) -> Vector:
    """Return the first daughter of `p`, of mass `m`, in an isotropic decay."""
    q, cos = _breakup(m, ma, mb), 2 * next(uniforms) - 1
    half = np.tan(np.pi * (next(uniforms) - 0.5))  # the tangent of half the azimuth
    across = q * np.sqrt(1 - cos**2) / (1 + half**2)
    x, y, z = across * (1 - half**2), across * 2 * half, q * cos
    rest_energy = np.sqrt(q**2 + ma**2)
    energy = (rest_energy * p[0] + x * p[1] + y * p[2] + z * p[3]) / m
    share = (rest_energy + energy) / (p[0] + m)
    return [energy, x + share * p[1], y + share * p[2], z + share * p[3]]


class Sampler:
    """Draws decays at rest from a mixture of sampling channels, with the given `shares`.

    One channel is smooth. If the sampler is `resonant`, there is another for each decay tree of
    the model. Events are four-momenta in GeV, with shape (events, daughters, 4).
    """

    def __init__(self, model: Model, resonant: bool = True) -> None:
        self.parent_mass = model.parent.mass
        self.masses = tuple(daughter.mass for daughter in model.daughters)
        trees = [tree for chain in model.chains for tree in chain.trees] if resonant else []
        peaked = dict.fromkeys(_branch(model, tree, is_parent=True) for tree in trees)
        self.channels = [_smooth_channel(len(self.masses)), *peaked]
        self.shares = np.ones(1)
        if peaked:
            self.set_shares(np.ones(len(self.channels)))
        self._drawing = [self._drawing_program(channel) for channel in self.channels]
        self._densities = self._density_program()

    def set_shares(self, proportions: Array) -> None:
        """Set the channels' shares. The smooth one always keeps its minimum."""
        self.shares = (1 - _SMOOTH_SHARE) * proportions / proportions.sum()
        self.shares[0] += _SMOOTH_SHARE

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Return events in random order."""
        if len(self.channels) == 1:
            return self.draw_by_channel(count, rng)
        return self.draw_by_channel(count, rng).take(rng.permutation(count), axis=0)

    def draw_by_channel(self, count: int, rng: np.random.Generator) -> Array:
        """Return the events of one channel after another, which will do for an integral."""
        drawn = [
            program(rng.random((size, program.inputs)))
            for program, size in zip(
                self._drawing, rng.multinomial(count, self.shares), strict=True
            )
        ]
        events = np.concatenate(drawn) if len(drawn) > 1 else drawn[0]
        return events.reshape(count, len(self.masses), 4)

    def channel_densities(self, events: Array) -> Array:
        """Return each channel's density at the events, with shape (channels, events)."""
        return self._densities(events.reshape(len(events), self._densities.inputs)).T

    def density(self, events: Array) -> Array:
        """Return the mixture's density relative to flat phase space. Its inverse is a weight."""
        return self.shares @ self.channel_densities(events)

    def _threshold(self, branch: Branch) -> float:
        return sum(self.masses[leaf] for leaf in branch.leaves)

    def _drawing_program(self, channel: Branch) -> Program:
        """Its inputs are uniform random numbers, and its outputs the daughters' momenta."""
        trace, daughters = Trace(), {}
        uniforms = iter(trace.inputs(3 * len(self.masses) - 4))

        def drawn_mass(branch: Branch, room: Real) -> Real:
            if not branch.children:
                return self._threshold(branch)
            return np.sqrt(branch.draw(self._threshold(branch) ** 2, room**2, next(uniforms)))

        def decay(branch: Branch, p: Vector, mass: Real) -> None:
            if not branch.children:
                daughters[branch.leaves[0]] = p
                return
            a, b = branch.children
            first = drawn_mass(a, mass - self._threshold(b))
            second = drawn_mass(b, mass - first)
            pa = _two_body(p, mass, first, second, uniforms)
            decay(a, pa, first)
            decay(b, difference(p, pa), second)

        decay(channel, [self.parent_mass, 0.0, 0.0, 0.0], self.parent_mass)
        return trace.program([x for leaf in sorted(daughters) for x in daughters[leaf]])

    def _density_program(self) -> Program:
        trace = Trace()
        daughters = vectors(trace.inputs(4 * len(self.masses)))

        @cache
        def mass(leaves: tuple[int, ...]) -> Real:
            if len(leaves) == 1:
                return self.masses[leaves[0]]
            if len(leaves) == len(self.masses):
                return self.parent_mass
            p = total([daughters[leaf] for leaf in leaves])
            return np.sqrt(dot(p, p))

        @cache
        def density(vertex: Branch) -> Real:
            a, b = vertex.children
            m, ma, mb = (mass(branch.leaves) for branch in (vertex, a, b))
            value = m / _breakup(m, ma, mb)
            for child, child_mass, room in ((a, ma, m - self._threshold(b)), (b, mb, m - ma)):
                if child.children:
                    drawn = child.density(self._threshold(child) ** 2, room**2, child_mass**2)
                    value = value * drawn * density(child)
            return value

        whole = float(volume(np.array(self.parent_mass), self.masses))
        return trace.program([whole * density(channel) for channel in self.channels])
