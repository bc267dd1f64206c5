"""From a model with three daughters to the format. It has a chain for each LS wave of ours."""

import json
from collections.abc import Iterator
from itertools import product
from math import sqrt
from pathlib import Path

import numpy as np

from charmtag.amplitude.exchange.draft import TINY_MASS
from charmtag.amplitude.exchange.serialization import checks
from charmtag.amplitude.exchange.serialization.dynamics import (
    DISTRIBUTION,
    VARIABLE,
    WrittenDynamics,
)
from charmtag.amplitude.exchange.serialization.functions import Functions
from charmtag.amplitude.exchange.serialization.schema import CYCLIC, Function, topology_sign
from charmtag.amplitude.exchange.sources import unsupported
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.chains import Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.waves import QuantumNumbers, TwoBodyDecay, Wave
from charmtag.physics.descriptors import WaveLabel, spin_text
from charmtag.settings.documents import Tree

_VARIABLES: list[Tree] = [
    {"node": [2, 3], "mass_phi_costheta": ["m_23", "phi_23", "cos_theta_23"]},
    {"node": [[2, 3], 1], "mass_phi_costheta": ["m_23_1", "phi_23_1", "cos_theta_23_1"]},
]


def serialization_text(model: Model, path: Path) -> str:
    """Return the file's text. It is read back first, which verifies its check values."""
    if model.form_factors:
        raise unsupported("a semileptonic model", "write its events with charmtag generate")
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
        self._model, self._dynamics = model, WrittenDynamics(model)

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
            {"index": n, "name": particle.name, "spin": spin_text(particle.spin)}
            | {"mass": particle.mass * (particle.mass != TINY_MASS)}
            for n, particle in enumerate([model.parent, *model.daughters])
        ]
        description = {
            "kinematics": {"initial_state": states[0], "final_state": states[1:]},
            "reference_topology": [[2, 3], 1],
            "chains": chains,
        }
        distribution: Tree = {"name": DISTRIBUTION, "type": "HadronicUnpolarizedIntensity"}
        distribution |= {"variables": _VARIABLES, "decay_description": description}
        points, values = zip(*self._check_values(path), strict=True)
        return {
            "distributions": [distribution],
            "functions": [
                {"name": name, **keys} for name, keys in self._dynamics.functions.items()
            ],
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
        names = [str(name) for variable in _VARIABLES for name in variable["mass_phi_costheta"]]
        for number, ((mass, cosine), value) in enumerate(zip(points, values, strict=True), 1):
            name, numbers = f"point{number}", (mass, 0.0, cosine, self._model.parent.mass, 0.0, 0.0)
            check = {"distribution": DISTRIBUTION, "point": name, "value": value}
            yield _point(name, dict(zip(names, numbers, strict=True))), check
        listed = [Function(name=name, **keys) for name, keys in self._dynamics.functions.items()]
        functions = Functions(path, listed, has_mass_factor=True)
        for name, s in self._dynamics.lineshapes.items():
            text = _number(complex(functions.values(name, np.array([s]))[0]))
            check = {"distribution": name, "point": f"point_of_{name}", "value": text}
            yield _point(f"point_of_{name}", {VARIABLE: s}), check

    def _chains(self, name: str, tree: Node, coupling: complex) -> Iterator[Tree]:
        bachelor, resonance = sorted(tree.children, key=lambda child: len(child.leaves))
        k = bachelor.leaves[0] + 1
        i, j = CYCLIC[k]
        a, b = sorted(resonance.children, key=lambda child: child.leaves[0] + 1 != i)
        (upper, lower), lineshape, size = self._dynamics.of(tree, resonance, k)
        spins = [daughter.spin for daughter in self._model.daughters]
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
            QuantumNumbers(daughter.spin, None)
            if daughter.children
            else self._model.daughter_numbers[daughter.leaves[0]]
            for daughter in (a, b)
        ]
        if not any(daughter.is_massless for daughter in numbers):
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
