"""Multi-channel importance sampling of phase space.

A channel follows one decay tree: it draws each intermediate squared mass from a
Breit-Wigner or flat distribution, and each decay angle isotropically. Densities are
relative to flat phase space, so that they average to 1 over it.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.chains import Node
from charmtag.amplitude.model import Model, Resonance
from charmtag.amplitude.tensors import dot
from charmtag.arrays import Array
from charmtag.jit import kernel

# Share of the channel without peaks, which bounds every weight.
_SMOOTH_SHARE = 0.1


class Branch(NamedTuple):
    """A system of daughters; a width of 0 means that its squared mass is drawn flat."""

    leaves: tuple[int, ...]
    mass: float = 0.0
    width: float = 0.0
    children: tuple["Branch", ...] = ()

    def draw(self, low: float, high: Array, uniform: Array) -> Array:
        if not self.width:
            return low + (high - low) * uniform
        start, stop = self._angle(low), self._angle(high)
        return self.mass**2 + self.mass * self.width * np.tan(start + (stop - start) * uniform)

    def density(self, low: float, high: Array, s: Array) -> Array:
        if not self.width:
            return 1 / (high - low)
        scale = self.mass * self.width
        span = self._angle(high) - self._angle(low)
        return scale / (((s - self.mass**2) ** 2 + scale**2) * span)

    def _angle(self, s: Array | float) -> Array:
        return np.arctan((s - self.mass**2) / (self.mass * self.width))


def _peak(shape: Resonance | None) -> tuple[float, float]:
    if shape is None or shape.mass is None or shape.shape == "lass":
        return 0.0, 0.0
    if shape.channels:  # a Flatté peak is about this wide where its phase-space factors are 1/3
        return shape.mass, sum(channel.coupling for channel in shape.channels) / (3 * shape.mass)
    return shape.mass, shape.width or 0.0


def _branch(model: Model, node: Node, is_parent: bool = False) -> Branch:
    if not node.children:
        return Branch(node.leaves)
    # The narrower daughter draws first, so that the other cannot squeeze its peak out.
    children = sorted(
        (_branch(model, child) for child in node.children),
        key=lambda child: (child.width or np.inf, child.leaves),
    )
    peak = _peak(None if is_parent else model.resonances[node.name])
    return Branch(node.leaves, *peak, tuple(children))


def _smooth_channel(count: int) -> Branch:
    last = Branch((count - 1,))
    if count == 1:
        return last
    return Branch(tuple(range(count)), children=(_smooth_channel(count - 1), last))


def _breakup(m: Array, a: Array | float, b: Array | float) -> Array:
    return np.sqrt(np.maximum((m**2 - (a + b) ** 2) * (m**2 - (a - b) ** 2), 1e-300)) / (2 * m)


@cache
def _quadrature() -> tuple[Array, Array]:
    """Gauss-Legendre on [0, 1] after x = sin²u, which smooths the square-root edges."""
    nodes, weights = np.polynomial.legendre.leggauss(32)
    u = (nodes + 1) * np.pi / 4
    return np.sin(u) ** 2, weights * np.pi / 4 * np.sin(2 * u)


def volume(parent: Array, masses: tuple[float, ...]) -> Array:
    """Return ∫ Π(q/m) Π ds: the phase-space volume, without its factors of 2π."""
    if len(masses) == 2:
        return _breakup(parent, *masses) / parent
    x, weights = _quadrature()
    outer = parent[..., None]
    low, high = sum(masses[:-1]) ** 2, (outer - masses[-1]) ** 2
    inner = np.sqrt(low + (high - low) * x)
    integrand = _breakup(outer, inner, masses[-1]) / outer * volume(inner, masses[:-1])
    return np.sum((high - low) * weights * integrand, axis=-1)


@kernel
def _two_body(p: Array, m: Array, ma: Array, q: Array, cos: Array, u: Array, v: Array) -> Array:
    """Return the first daughter of `p`; (u, v) is any vector along its azimuth."""
    out = np.empty_like(p)
    for i in range(len(m)):
        across = q[i] * np.sqrt((1 - cos[i] ** 2) / (u[i] ** 2 + v[i] ** 2))
        x, y, z = across * u[i], across * v[i], q[i] * cos[i]
        rest_energy = np.sqrt(q[i] ** 2 + ma[i] ** 2)
        energy = (rest_energy * p[0, i] + x * p[1, i] + y * p[2, i] + z * p[3, i]) / m[i]
        share = (rest_energy + energy) / (p[0, i] + m[i])
        out[0, i], out[1, i] = energy, x + share * p[1, i]
        out[2, i], out[3, i] = y + share * p[2, i], z + share * p[3, i]
    return out


class Sampler:
    """Draws decays at rest from a mixture of channels: one a resonant tree, and a smooth one."""

    def __init__(self, model: Model, resonant: bool = True) -> None:
        self.parent_mass = model.parent.mass
        self.masses = tuple(daughter.mass for daughter in model.daughters)
        trees = [tree for chain in model.chains for tree in chain.trees] if resonant else []
        peaked = dict.fromkeys(_branch(model, tree, is_parent=True) for tree in trees)
        self.channels = [_smooth_channel(len(self.masses)), *peaked]
        self.shares = np.ones(1)
        if peaked:
            self.set_shares(np.ones(len(self.channels)))

    def set_shares(self, wishes: Array) -> None:
        self.shares = (1 - _SMOOTH_SHARE) * wishes / wishes.sum()
        self.shares[0] += _SMOOTH_SHARE

    @cached_property
    def volume(self) -> float:
        return float(volume(np.array(self.parent_mass), self.masses))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Return (events, daughters, 4) in random order."""
        events = np.empty((len(self.masses), 4, count))
        start = 0
        for channel, size in zip(self.channels, rng.multinomial(count, self.shares), strict=True):
            parent = np.zeros((4, size))
            parent[0] = self.parent_mass
            self._decay(channel, parent, parent[0].copy(), events[:, :, start : start + size], rng)
            start += size
        return np.take(events, rng.permutation(count), axis=2).transpose(2, 0, 1)

    def _threshold(self, branch: Branch) -> float:
        return sum(self.masses[leaf] for leaf in branch.leaves)

    def _decay(
        self, branch: Branch, p: Array, mass: Array, out: Array, rng: np.random.Generator
    ) -> None:
        if not branch.children:
            out[branch.leaves[0]] = p
            return
        a, b = branch.children
        first = self._draw_mass(a, mass - self._threshold(b), rng)
        second = self._draw_mass(b, mass - first, rng)
        cos = rng.uniform(-1, 1, len(mass))
        u, v = rng.standard_normal((2, len(mass)))
        pa = _two_body(p, mass, first, _breakup(mass, first, second), cos, u, v)
        self._decay(a, pa, first, out, rng)
        self._decay(b, p - pa, second, out, rng)

    def _draw_mass(self, branch: Branch, room: Array, rng: np.random.Generator) -> Array:
        if not branch.children:
            return np.full(len(room), self._threshold(branch))
        return np.sqrt(branch.draw(self._threshold(branch) ** 2, room**2, rng.random(len(room))))

    def channel_densities(self, events: Array) -> Array:
        """Return (channels, events)."""
        daughters = np.ascontiguousarray(events.transpose(1, 2, 0))

        @cache
        def mass(leaves: tuple[int, ...]) -> Array | float:
            if len(leaves) == 1:
                return self.masses[leaves[0]]
            if len(leaves) == len(self.masses):
                return self.parent_mass
            p = daughters[list(leaves)].sum(axis=0)
            return np.sqrt(dot(p, p))

        @cache
        def density(vertex: Branch) -> Array:
            a, b = vertex.children
            m, ma, mb = (np.asarray(mass(each.leaves)) for each in (vertex, a, b))
            value = m / _breakup(m, ma, mb)
            for child, own, room in ((a, ma, m - self._threshold(b)), (b, mb, m - ma)):
                if child.children:
                    drawn = child.density(self._threshold(child) ** 2, room**2, own**2)
                    value = value * drawn * density(child)
            return value

        return self.volume * np.stack([density(channel) for channel in self.channels])

    def density(self, events: Array) -> Array:
        return self.shares @ self.channel_densities(events)
