"""Multi-channel importance sampling of phase space.

A channel follows one decay tree: it draws each intermediate squared mass from a
Breit-Wigner or flat distribution, and each decay angle isotropically. Densities are
relative to flat phase space, so that they average to 1 over it.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, reduce
from math import prod
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.model.chains import PAIR, Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.tensors import Vector, difference, dot, total, vectors
from charmtag.compute.program import Program
from charmtag.compute.symbols import Real
from charmtag.compute.tracing import Trace
from charmtag.core.arrays import Array, offsets

# Share of the channel without peaks, which bounds every weight.
_SMOOTH_SHARE = 0.1


class Branch(NamedTuple):
    """A system of daughters; a width of 0 means that its squared mass is drawn flat.

    One that `is_narrow` always has its `mass`, as a single daughter does.
    """

    leaves: tuple[int, ...]
    mass: float = 0.0
    width: float = 0.0
    children: tuple["Branch", ...] = ()
    is_narrow: bool = False

    @property
    def threshold(self) -> float:
        return self.mass if self.is_narrow else sum(child.threshold for child in self.children)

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


def _branch(model: Model, node: Node, is_root: bool = False) -> Branch:
    if not node.children:
        return Branch(node.leaves, model.daughters[node.leaves[0]].mass, is_narrow=True)
    # The narrower daughter draws first, so that the other cannot squeeze its peak out.
    children = sorted(
        (_branch(model, child) for child in node.children),
        key=lambda child: (child.width or np.inf, child.leaves),
    )
    if is_root or node.name == PAIR:
        return Branch(node.leaves, children=tuple(children))
    if mass := model.narrow_masses.get(node.leaves):
        return Branch(node.leaves, mass, 0.0, tuple(children), is_narrow=True)
    return Branch(node.leaves, *model.resonances[node.name].peak(node.term), tuple(children))


def _stable_parts(model: Model, leaves: tuple[int, ...]) -> list[Branch]:
    """Return the daughters and the outermost narrow particles that make up some `leaves`."""
    parts, loose = [], set(leaves)
    for inside, mass in model.narrow_masses.items():
        if loose.issuperset(inside) and inside != leaves:
            parts.append(_smooth_channel(model, inside)._replace(mass=mass, is_narrow=True))
            loose.difference_update(inside)
    parts += [Branch((leaf,), model.daughters[leaf].mass, is_narrow=True) for leaf in loose]
    return sorted(parts)


def _smooth_channel(model: Model, leaves: tuple[int, ...]) -> Branch:
    return reduce(
        lambda a, b: Branch(tuple(sorted(a.leaves + b.leaves)), children=(a, b)),
        _stable_parts(model, leaves),
    )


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
    the model. Events are four-momenta in GeV, with shape (events, daughters, 4). Given the `trees`
    of one resonance and a `mass` for it, the sampler draws that decay instead of the parent's.
    """

    def __init__(
        self, model: Model, resonant: bool = True, trees: Sequence[Node] = (), mass: float = 0.0
    ) -> None:
        self.parent_mass = mass or model.parent.mass
        self.leaves = trees[0].leaves if trees else tuple(range(len(model.daughters)))
        self.masses = tuple(model.daughters[leaf].mass for leaf in self.leaves)
        self._narrow = {k: m for k, m in model.narrow_masses.items() if {*k} < {*self.leaves}}
        self.volume = prod(
            float(volume(np.array(mother), tuple(one.mass for one in _stable_parts(model, leaves))))
            for leaves, mother in (self._narrow | {self.leaves: self.parent_mass}).items()
        )
        trees = trees or [tree for chain in model.chains for tree in chain.trees if resonant]
        peaked = dict.fromkeys(_branch(model, tree, is_root=True) for tree in trees)
        self.channels = [_smooth_channel(model, self.leaves), *peaked]
        self.shares = np.ones(1)
        if peaked:
            self.set_shares(np.ones(len(self.channels)))

    def set_shares(self, proportions: Array) -> None:
        """Set the channels' shares. The smooth one always keeps its minimum."""
        self.shares = (1 - _SMOOTH_SHARE) * proportions / proportions.sum()
        self.shares[0] += _SMOOTH_SHARE

    def expect(self, count: int) -> None:
        """Say how many events are to come, as in `Program.expect`."""
        self._densities.expect(count)
        for program, share in zip(self._drawing, self.shares, strict=True):
            program.expect(int(share * count))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Return events in random order."""
        if len(self.channels) == 1:
            return self.draw_by_channel(count, rng)
        return self.draw_by_channel(count, rng).take(rng.permutation(count), axis=0)

    def draw_by_channel(self, count: int, rng: np.random.Generator) -> Array:
        """Return the events of one channel after another, which will do for an integral."""
        events, ends = (
            np.empty((count, 4 * len(self.masses))),
            offsets(rng.multinomial(count, self.shares)),
        )
        for program, start, stop in zip(self._drawing, ends, ends[1:], strict=False):
            program(rng.random((stop - start, program.inputs)), out=events[start:stop])
        return events.reshape(count, len(self.masses), 4)

    def channel_densities(self, events: Array) -> Array:
        """Return each channel's density at the events, with shape (channels, events)."""
        return self._densities(events.reshape(len(events), self._densities.inputs)).T

    def density(self, events: Array) -> Array:
        """Return the mixture's density relative to flat phase space. Its inverse is a weight."""
        inputs = events.reshape(len(events), self._densities.inputs)
        return self._densities(inputs, self.shares[:, None])[:, 0]

    @cached_property
    def _drawing(self) -> list[Program]:
        return [self._drawing_program(channel) for channel in self.channels]

    def _drawing_program(self, channel: Branch) -> Program:
        """Its inputs are uniform random numbers, and its outputs the daughters' momenta."""
        trace, daughters = Trace(), {}
        uniforms = iter(trace.inputs(3 * len(self.masses) - 4 - len(self._narrow)))

        def drawn_mass(branch: Branch, room: Real) -> Real:
            if branch.is_narrow:
                return branch.mass
            return np.sqrt(branch.draw(branch.threshold**2, room**2, next(uniforms)))

        def decay(branch: Branch, p: Vector, mass: Real) -> None:
            if not branch.children:
                daughters[branch.leaves[0]] = p
                return
            a, b = branch.children
            first = drawn_mass(a, mass - b.threshold)
            second = drawn_mass(b, mass - first)
            pa = _two_body(p, mass, first, second, uniforms)
            decay(a, pa, first)
            decay(b, difference(p, pa), second)

        decay(channel, [self.parent_mass, 0.0, 0.0, 0.0], self.parent_mass)
        return trace.program([x for leaf in sorted(daughters) for x in daughters[leaf]])

    @cached_property
    def _densities(self) -> Program:
        trace = Trace()
        daughters = dict(zip(self.leaves, vectors(trace.inputs(4 * len(self.leaves))), strict=True))

        @cache
        def mass(branch: Branch) -> Real:
            if branch.is_narrow:
                return branch.mass
            if branch.leaves == self.leaves:
                return self.parent_mass
            p = total([daughters[leaf] for leaf in branch.leaves])
            return np.sqrt(dot(p, p))

        @cache
        def density(vertex: Branch) -> Real:
            a, b = vertex.children
            m, ma, mb = map(mass, (vertex, a, b))
            value = m / _breakup(m, ma, mb)
            for child, child_mass, room in ((a, ma, m - b.threshold), (b, mb, m - ma)):
                if not child.is_narrow:
                    value = value * child.density(child.threshold**2, room**2, child_mass**2)
                if child.children:
                    value = value * density(child)
            return value

        return trace.program([self.volume * density(channel) for channel in self.channels])
