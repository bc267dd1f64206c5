"""From a model with three daughters to the format. It has a chain for each LS wave of ours."""

import json
from collections.abc import Iterator
from itertools import product
from math import comb, factorial, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from charmtag.amplitude.exchange.draft import TINY_MASS, unique
from charmtag.amplitude.exchange.serialization import checks
from charmtag.amplitude.exchange.serialization.expressions import Written, text_of
from charmtag.amplitude.exchange.serialization.functions import Functions
from charmtag.amplitude.exchange.serialization.schema import CYCLIC, Function, topology_sign
from charmtag.amplitude.exchange.sources import unsupported
from charmtag.amplitude.lineshapes.barriers import breakup, penetration
from charmtag.amplitude.lineshapes.dynamics import Dynamics
from charmtag.amplitude.lineshapes.flatte import Flatte
from charmtag.amplitude.lineshapes.shapes import BreitWigner
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.chains import PAIR, Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.formulas import Formulas
from charmtag.amplitude.spin.helicity import Helicity
from charmtag.amplitude.spin.waves import QuantumNumbers, TwoBodyDecay, Wave
from charmtag.physics.descriptors import WaveLabel, spin_text
from charmtag.settings.documents import Tree

_NAME, _VARIABLE = "default_model", "σ"
_VARIABLES = [
    {"node": [2, 3], "mass_phi_costheta": ["m_23", "phi_23", "cos_theta_23"]},
    {"node": [[2, 3], 1], "mass_phi_costheta": ["m_23_1", "phi_23_1", "cos_theta_23_1"]},
]


def serialization_text(model: Model, path: Path) -> str:
    """Return the file's text. It is read back first, which verifies its check values."""
    if len(model.daughters) != 3:
        raise unsupported("a decay without three daughters", "the format has no others")
    for feature, is_present in {
        "a polarised parent": model.polarisation,
        "CP violation": len(model.charges) > 1,
        "a narrow particle": model.narrow_masses,
        "projector: pole": model.projector == "pole",
    }.items():
        if is_present:
            raise unsupported(feature, "the format has none, so remove it")
    text = json.dumps(_Writer(model).content(path), indent=1, ensure_ascii=False) + "\n"
    checks.from_content(path, json.loads(text))
    return text


def _number(value: complex) -> str:
    return f"{value.real!r} {'+-'[value.imag < 0]} {abs(value.imag)!r}i"


def _point(name: str, values: dict[str, float]) -> Tree:
    return {"name": name, "parameters": [{"name": k, "value": x} for k, x in values.items()]}


class _Writer:
    def __init__(self, model: Model) -> None:
        self._model, self._dynamics = model, Dynamics(model)
        self._functions: dict[str, Tree] = {}
        self._lineshapes: dict[str, float] = {}  # each with a squared mass in its range

    def content(self, path: Path) -> Tree:
        model, couplings = self._model, amplitude_model(self._model).couplings.tolist()
        chains = [
            written
            for coupling, members in zip(couplings, model.terms.values(), strict=True)
            for chain in members
            for tree, sign in zip(chain.trees, chain.signs, strict=True)
            for written in self._chains(chain.amplitude, tree, coupling * chain.coefficient * sign)
        ]
        states = [
            {"index": n, "name": one.name, "spin": spin_text(one.spin)}
            | {"mass": one.mass * (one.mass != TINY_MASS)}
            for n, one in enumerate([model.parent, *model.daughters])
        ]
        description = {
            "kinematics": {"initial_state": states[0], "final_state": states[1:]},
            "reference_topology": [[2, 3], 1],
            "chains": chains,
        }
        distribution = {"name": _NAME, "type": "HadronicUnpolarizedIntensity"}
        distribution |= {"variables": _VARIABLES, "decay_description": description}  # type: ignore[arg-type]
        points, values = zip(*self._check_values(path), strict=True)
        return {
            "distributions": [distribution],
            "functions": [{"name": name, **keys} for name, keys in self._functions.items()],
            "domains": [{"name": "default", "type": "product_domain", "axes": self._axes()}],
            "parameter_points": points,
            "misc": {"amplitude_model_checksums": values},
        }

    def _axes(self) -> list[Tree]:
        parent = self._model.parent.mass
        pair = (self._model.threshold((1, 2)), parent - self._model.daughters[0].mass)
        return [
            {"name": name, "min": low, "max": high}
            for variable, masses in zip(_VARIABLES, (pair, (parent, parent)), strict=True)
            for name, (low, high) in zip(
                variable["mass_phi_costheta"], (masses, (-np.pi, np.pi), (-1, 1)), strict=True
            )
        ]

    def _check_values(self, path: Path) -> Iterator[tuple[Tree, Tree]]:
        points = checks.some_points(self._model)
        values = checks.intensities(self._model, points).tolist()
        names = [str(name) for one in _VARIABLES for name in one["mass_phi_costheta"]]
        for number, ((mass, cosine), value) in enumerate(zip(points, values, strict=True), 1):
            name, numbers = f"point{number}", (mass, 0.0, cosine, self._model.parent.mass, 0.0, 0.0)
            check = {"distribution": _NAME, "point": name, "value": value}
            yield _point(name, dict(zip(names, numbers, strict=True))), check
        listed = [Function(name=name, **keys) for name, keys in self._functions.items()]
        functions = Functions(path, listed, has_mass_factor=True)
        for name, s in self._lineshapes.items():
            text = _number(complex(functions.values(name, np.array([s]))[0]))
            check = {"distribution": name, "point": f"point_of_{name}", "value": text}
            yield _point(f"point_of_{name}", {_VARIABLE: s}), check

    def _function(self, name: str, keys: Tree) -> str:
        known = next((one for one, stated in self._functions.items() if stated == keys), None)
        name = known or unique(name, [_NAME, *self._functions])
        self._functions[name] = keys
        return name

    def _chains(self, name: str, tree: Node, coupling: complex) -> Iterator[Tree]:
        bachelor, resonance = sorted(tree.children, key=lambda child: len(child.leaves))
        k = bachelor.leaves[0] + 1
        i, j = CYCLIC[k]
        a, b = sorted(resonance.children, key=lambda child: child.leaves[0] + 1 != i)
        (upper, lower), lineshape, size = self._dynamics_of(tree, resonance, k)
        spins = [one.spin for one in self._model.daughters]
        weight = coupling * size * topology_sign(k, spins) / sqrt(2 * resonance.spin + 1)
        propagator = {
            "spin": spin_text(resonance.spin),
            "node": [i, j],
            "parametrization": lineshape,
        }
        tops, lows = self._vertices(tree, resonance, bachelor), self._vertices(resonance, a, b)
        for (top, x), (low, y) in product(tops, lows):
            yield {
                "name": name,
                "topology": [[i, j], k],
                "weight": _number(complex(weight * x * y)),
                "propagators": [propagator],
                "vertices": [
                    top | {"node": [[i, j], k], "formfactor": upper},
                    low | {"node": [i, j], "formfactor": lower},
                ],
            }

    def _vertices(self, node: Node, a: Node, b: Node) -> list[tuple[Tree, float]]:
        """Return the vertex with its daughters in this order, as a sum of the format's."""
        swap = -1 if node.children[0] != a else 1
        states = tuple(
            (orbital, spin, weight * swap ** round(orbital + a.spin + b.spin - spin))
            for orbital, spin, weight in node.wave.states
        )
        numbers = [
            QuantumNumbers(one.spin, None)
            if one.children
            else self._model.daughter_numbers[one.leaves[0]]
            for one in (a, b)
        ]
        if not any(one.is_massless for one in numbers):
            return [({"type": "ls", "l": str(n), "s": spin_text(s)}, x) for n, s, x in states]
        # The format sums over all helicities, so a photon's two must be singled out.
        decay = TwoBodyDecay(QuantumNumbers(node.spin, None), numbers[0], numbers[1])
        pairs = zip(decay.helicities, decay.helicity_amplitudes(Wave(0, states)), strict=True)
        return [
            (
                {
                    "type": "helicity",
                    "helicities": str(WaveLabel(helicities=pair)).replace("+", "").split(","),
                },
                x,
            )
            for pair, x in pairs
            if abs(x) > 1e-12
        ]

    def _dynamics_of(self, tree: Node, resonance: Node, k: int) -> tuple[list[str], str, complex]:
        """Return the two form factors, the lineshape, and a constant.

        What the format's form factors and helicity amplitudes lack goes into the lineshape.
        """
        model, (low, high) = self._model, self._model.mass_range(resonance)
        s = Written(_VARIABLE, np.linspace(low, high, 1001)[1:-1] ** 2)
        parent, others = model.parent.mass**2, [one.mass**2 for one in model.daughters]
        squares = [
            [
                s if node is resonance else parent if node is tree else others[node.leaves[0]]
                for node in (one, *one.children)
            ]
            for one in (tree, resonance)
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
        self._lineshapes.setdefault(name, ((low + high) / 2) ** 2)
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

    def _spin_factor(self, tree: Node, resonance: Node, k: int, s: Written) -> tuple[float, Any]:
        """Return a tensor's ratio to the helicity amplitude and q^L p^L, as a constant and the rest."""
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
        masses = [one.mass for one in model.daughters]
        helicity = Helicity(formulas.momenta, model.daughter_numbers, masses, False).states(tree)[0]
        momenta = np.prod(
            [breakup(*formulas.momenta.masses_squared(one)) for one in (tree, resonance)]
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
            return {"type": "Polynomial", "x": _VARIABLE, "coefficients": [1.0]}
        return {"type": "generic_function", "expression": text_of(value)}

    def _built_in(self, shape: Any, vertex: Any) -> Tree | None:
        pole = {"x": _VARIABLE, "mass": getattr(shape, "mass", None)}
        if type(shape) is BreitWigner and not (shape.width_table or shape.q0_mass):
            a, b = sorted(map(sqrt, vertex[1:3]))
            is_usual = self._model.barrier.below_threshold != "effective" and a + b < shape.mass
            keys = {"width": shape.width, "ma": a, "mb": b, "l": vertex.wave, "d": vertex.radius}
            return {"type": "BreitWigner", **pole, **keys} if is_usual else None
        if type(shape) is Flatte and not any(one.wave for one in shape.channels):
            channels = [
                dict(zip(("ma", "mb"), map(self._model.mass_of, one.daughters), strict=True))
                | {"gsq": one.coupling / shape.mass, "l": 0, "d": 0}
                for one in shape.channels
            ]
            return {"type": "MultichannelBreitWigner", **pole, "channels": channels}
        return None
