"""The barriers and breakup momenta of a model's vertices, by the conventions of its file."""

from math import tanh

import numpy as np

from charmtag.amplitude.lineshapes.barriers import breakup_squared, damping, formula_variables
from charmtag.amplitude.lineshapes.base import Lineshape, Vertex
from charmtag.amplitude.lineshapes.shapes import Narrow
from charmtag.amplitude.model.chains import PAIR, Node
from charmtag.amplitude.model.schema import Model
from charmtag.compute.symbols import Real
from charmtag.expressions.algebra import parse_algebra
from charmtag.physics.descriptors import parse_wave

Moved = tuple[tuple[str, float], ...]  # lineshape parameters with other values than the stated ones
_NEARLY_ZERO = 1e-16  # GeV², as in BESIII's generators


def resonance_of(parameter: str) -> str:
    return parameter.rpartition(".")[0]


def moved_of(node: Node, moved: Moved) -> Moved:
    """Keep those parameters on which a vertex can depend: its mother's and its daughters'."""
    names = [particle.name for particle in (node, *node.children)]
    return tuple(pair for pair in moved if resonance_of(pair[0]) in names)


class Dynamics:
    """`s`, `sa` and `sb` are the squared masses at a vertex in GeV², as symbols or arrays."""

    def __init__(self, model: Model, moved: Moved = ()) -> None:
        self._model, self._moved, self._keys = model, dict(moved), model.barrier

    def shape(self, node: Node) -> Lineshape:
        return self._model.lineshape(node.name, self._moved)

    def vertex(self, node: Node, s: Real, sa: Real, sb: Real) -> Vertex:
        """Return a resonance's decay, as its lineshape needs it."""
        shape, orbital = self.shape(node), node.wave.orbital
        # One resonance has one width, so the waves that it lists all take the lowest.
        listed = {parse_wave(label).orbital for label in shape.waves} - {None}
        wave = min(other or 0 for other in listed) if orbital in listed else orbital
        is_nominal = self._keys.daughter_masses == "nominal"
        daughters = self._nominal_squares(node)[1:] if is_nominal else (sa, sb)
        return Vertex(
            *(s, sa, sb),
            wave if shape.width_wave is None else shape.width_wave,
            self.radius(node),
            self._model.mass_of,
            lambda mass: self._pole_q2(
                self._in_reach(node, shape.q0_mass or mass) ** 2, *daughters
            ),
        )

    def barrier(self, node: Node, s: Real, sa: Real, sb: Real) -> Real:
        """Return the Blatt-Weisskopf factor, with the q^L that helicity amplitudes lack."""
        wave, keys = node.wave.orbital, self._keys
        if formula := self.barrier_formula(node):
            variables = formula_variables(s, sa, sb, wave) | {"radius": self.radius(node)}
            return parse_algebra(formula)(variables)
        if not wave or node.is_point_like:
            return 1.0
        if self._is_resonance(node) and isinstance(self.shape(node), Narrow):
            s = self.nominal_mass(node) ** 2
        q2, r2 = np.maximum(breakup_squared(s, sa, sb), 0.0), self.radius(node) ** 2
        has_power = keys.form == "threshold" or self._model.formalism == "helicity"
        if self._model.normalised_at == "pole":
            pole_q2 = self._pole_q2(*self._nominal_squares(node))
            top, unit = damping(pole_q2 * r2, wave), 1 / pole_q2
        else:
            top = damping(1.0 if self._model.normalised_at == "z=1" else 0.0, wave)
            unit = r2 if keys.form == "threshold" else 1.0
        return np.sqrt(top * ((q2 * unit) ** wave if has_power else 1) / damping(q2 * r2, wave))

    def barrier_formula(self, node: Node) -> str | None:
        """Return the vertex's own barrier, if its amplitude or its resonance gives one."""
        return self.shape(node).barrier if self._is_resonance(node) else node.barrier

    def nominal_barrier(self, node: Node) -> float:
        return float(self.barrier(node, *self._nominal_squares(node)))

    def nominal_mass(self, node: Node) -> float:
        """Return a particle's mass in GeV. A shape without one takes the middle of its range."""
        if not node.children:
            return self._model.daughters[node.leaves[0]].mass
        if node.name == self._model.parent.name:
            return self._model.parent.mass
        shape = self.shape(node) if node.name != PAIR else None
        mass = shape and (shape.q0_mass or getattr(shape, "mass", None))
        return self._in_reach(node, mass) if mass else sum(self._model.mass_range(node)) / 2

    def _is_resonance(self, node: Node) -> bool:
        return node.name not in (PAIR, self._model.parent.name)

    def radius(self, node: Node) -> float:
        if not self._is_resonance(node):
            return self._keys.parent_radius
        radius = self.shape(node).radius
        return self._keys.radius if radius is None else radius

    def _nominal_squares(self, node: Node) -> list[float]:
        return [self.nominal_mass(particle) ** 2 for particle in (node, *node.children)]

    def _in_reach(self, node: Node, mass: float) -> float:
        """Return the effective mass of Phys. Rev. D 90, 072003 (2014), if that is asked for."""
        low, high = self._model.mass_range(node)
        if self._keys.below_threshold != "effective" or low <= mass <= high:
            return mass
        return low + (high - low) * (1 + tanh((mass - (low + high) / 2) / (high - low))) / 2

    def _pole_q2(self, s: float, sa: Real, sb: Real) -> Real:
        q2 = breakup_squared(s, sa, sb)
        if self._keys.below_threshold == "zero":
            return np.maximum(q2, _NEARLY_ZERO)
        return np.maximum(np.abs(q2), 1e-30)
