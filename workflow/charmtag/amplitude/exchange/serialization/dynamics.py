"""Writing the lineshapes and barriers of a model as the format's functions."""

from math import comb, factorial, sqrt
from typing import Any

import numpy as np

from charmtag.amplitude.exchange.draft import unique
from charmtag.amplitude.exchange.serialization import checks
from charmtag.amplitude.exchange.serialization.expressions import Written, text_of
from charmtag.amplitude.exchange.sources import unsupported
from charmtag.amplitude.lineshapes.barriers import breakup, penetration
from charmtag.amplitude.lineshapes.dynamics import Dynamics
from charmtag.amplitude.lineshapes.flatte import Flatte
from charmtag.amplitude.lineshapes.shapes import BreitWigner
from charmtag.amplitude.model.chains import PAIR, Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.formulas import Formulas
from charmtag.amplitude.spin.helicity import Helicity
from charmtag.settings.documents import Tree

DISTRIBUTION, VARIABLE = "default_model", "σ"


class WrittenDynamics:
    """It collects the `functions`, and for the `lineshapes` a squared mass in their range."""

    def __init__(self, model: Model) -> None:
        self._model, self._dynamics = model, Dynamics(model)
        self.functions: dict[str, Tree] = {}
        self.lineshapes: dict[str, float] = {}

    def _function(self, name: str, keys: Tree) -> str:
        known = next((other for other, stated in self.functions.items() if stated == keys), None)
        name = known or unique(name, [DISTRIBUTION, *self.functions])
        self.functions[name] = keys
        return name

    def of(self, tree: Node, resonance: Node, k: int) -> tuple[list[str], str, complex]:
        """Return the two form factors, the lineshape, and a constant.

        What the format's form factors and helicity amplitudes lack goes into the lineshape.
        """
        model, (low, high) = self._model, self._model.mass_range(resonance)
        s = Written(VARIABLE, np.linspace(low, high, 1001)[1:-1] ** 2)
        parent, others = model.parent.mass**2, [daughter.mass**2 for daughter in model.daughters]
        squares = [
            [
                s if node is resonance else parent if node is tree else others[node.leaves[0]]
                for node in (mother, *mother.children)
            ]
            for mother in (tree, resonance)
        ]
        size, extra = self._spin_factor(tree, resonance, k, s)
        names = []
        for node, masses in zip((tree, resonance), squares, strict=True):
            name, form = self._form_factor(node, masses)
            power = breakup(*masses) ** node.wave.orbital if model.formalism != "helicity" else 1.0
            ratio = self._dynamics.barrier(node, *masses) * power / form
            values = np.atleast_1d(getattr(ratio, "values", ratio))
            is_constant = np.allclose(values, values[0], rtol=1e-9, atol=0)
            size, extra = (
                (size * values[len(values) // 2], extra) if is_constant else (size, extra * ratio)
            )
            names.append(name)
        name = self._function(
            resonance.name or "constant", self._lineshape(resonance, squares[1], extra)
        )
        self.lineshapes.setdefault(name, ((low + high) / 2) ** 2)
        return names, name, size

    def _form_factor(self, node: Node, masses: list[Any]) -> tuple[str, Any]:
        wave, radius = node.wave.orbital, self._dynamics.radius(node)
        if not wave:
            return "", 1.0
        q = breakup(*masses)
        if radius and not node.is_point_like:
            keys = {"type": "BlattWeisskopf", "l": wave, "radius": radius}
            return self._function(f"barrier_l{wave}", keys), np.sqrt(
                penetration(q**2, wave, radius)
            )
        return self._function(f"power_l{wave}", {"type": "MomentumPower", "l": wave}), q**wave

    def _spin_factor(self, tree: Node, resonance: Node, k: int, s: Any) -> tuple[float, Any]:
        """Return a tensor over the helicity amplitude and (qp)^L, as a constant and the rest."""
        model, spin = self._model, round(resonance.spin)
        if model.formalism == "helicity" or not spin:
            return 1.0, 1.0
        parent, bachelor = model.parent.mass**2, model.daughters[k - 1].mass ** 2
        if model.formalism == "zemach" or model.contraction == "recoil":
            extra = (1 / np.sqrt(s)) ** spin  # it has the bachelor's momentum in the pair's frame
        else:  # the overlap of the two tensors of helicity 0, whose frames differ by γ
            gamma = (parent + s - bachelor) / (2 * np.sqrt(parent * s))
            extra = sum(
                gamma ** (spin - 2 * n)
                * (comb(spin, 2 * n) * factorial(2 * n) / factorial(n) ** 2 / 4**n)
                for n in range(spin // 2 + 1)
            )
        middle = len(s.values) // 2
        formulas = Formulas(
            model, checks.dalitz_event(model, k, sqrt(s.values[middle]), 0.9).tolist()
        )
        masses = [daughter.mass for daughter in model.daughters]
        helicity = Helicity(formulas.momenta, model.daughter_numbers, masses, False).states(tree)[0]
        momenta = np.prod(
            [breakup(*formulas.momenta.masses_squared(node)) for node in (tree, resonance)]
        )
        ratio = formulas.spin_factors(tree)[0] / (helicity * momenta**spin * extra.values[middle])
        return float(np.real(ratio)), extra

    def _lineshape(self, node: Node, masses: list[Any], extra: Any) -> Tree:
        value = extra
        if node.name != PAIR:
            shape, vertex = self._dynamics.shape(node), self._dynamics.vertex(node, *masses)
            if not isinstance(extra, Written) and (keys := self._built_in(shape, vertex)):
                return keys
            try:
                if not shape.IS_TRACED:
                    raise ValueError("it is Python code")
                value = shape.amplitudes(vertex)[node.term] * extra
            except ValueError as error:
                raise unsupported(f"the {shape.NAME} of {node.name}", str(error)) from None
        if not isinstance(value, Written) and value == 1:
            return {"type": "Polynomial", "x": VARIABLE, "coefficients": [1.0]}
        return {"type": "generic_function", "expression": text_of(value)}

    def _built_in(self, shape: Any, vertex: Any) -> Tree | None:
        pole = {"x": VARIABLE, "mass": getattr(shape, "mass", None)}
        if type(shape) is BreitWigner and not (shape.width_table or shape.q0_mass):
            a, b = sorted(map(sqrt, vertex[1:3]))
            is_usual = self._model.barrier.below_threshold != "effective" and a + b < shape.mass
            keys = {"width": shape.width, "ma": a, "mb": b, "l": vertex.wave, "d": vertex.radius}
            return {"type": "BreitWigner", **pole, **keys} if is_usual else None
        if type(shape) is Flatte and not any(channel.wave for channel in shape.channels):
            channels = [
                dict(zip(("ma", "mb"), map(self._model.mass_of, channel.daughters), strict=True))
                | {"gsq": channel.coupling / shape.mass, "l": 0, "d": 0}
                for channel in shape.channels
            ]
            return {"type": "MultichannelBreitWigner", **pole, "channels": channels}
        return None
