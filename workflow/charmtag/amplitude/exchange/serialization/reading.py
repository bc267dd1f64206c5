"""From one distribution of the format to a model. Each of its chains is one amplitude."""

import math
from collections import defaultdict
from pathlib import Path

from charmtag.amplitude.exchange.draft import (
    TINY_MASS,
    Converted,
    Draft,
    identifier,
    particle_name,
    unique,
)
from charmtag.amplitude.exchange.formulas import damping_text
from charmtag.amplitude.exchange.serialization import schema
from charmtag.amplitude.exchange.serialization.functions import Functions
from charmtag.amplitude.exchange.serialization.schema import CYCLIC, topology_sign
from charmtag.amplitude.exchange.sources import at, unsupported
from charmtag.amplitude.exchange.unknowns import Pair, Unknown, Unknowns
from charmtag.amplitude.lineshapes.barriers import damping
from charmtag.amplitude.spin.waves import QuantumNumbers, TwoBodyDecay
from charmtag.physics.descriptors import Descriptor, WaveLabel, jp_text
from charmtag.settings.documents import Tree


class Reader:
    """The format lists the chains of identical daughters one by one. If `is_symmetrised`, the model
    has the first of those alone. Otherwise it tells the daughters apart.
    """

    def __init__(
        self, path: Path, source: schema.Distribution, functions: Functions, is_symmetrised: bool
    ) -> None:
        self._functions, self._chains = functions, source.decay_description.chains
        self._origin = f"{path}: {source.name[:80]}"
        kinematics = source.decay_description.kinematics
        finals = sorted(kinematics.final_state, key=lambda state: state.index)
        with at(self._origin):
            if [state.index for state in finals] != [1, 2, 3]:
                raise unsupported("a final state other than 1, 2 and 3", "give three daughters")
        self._states, self._names = [kinematics.initial_state, *finals], list[str]()
        for state in self._states:
            taken = self._names[:1] if is_symmetrised else self._names
            self._names.append(unique(particle_name(state.name), taken))
        # The format has no parities. Those of a proton, a pion and a photon are as good as any.
        self._numbers = [
            QuantumNumbers(state.spin, 1 if state.spin % 1 else -1) for state in self._states
        ]
        particles = {
            # Its photon has three helicities.
            name: {"mass": state.mass or TINY_MASS * (state.spin > 0.5), "jp": _jp(numbers)}
            for name, state, numbers in zip(self._names, self._states, self._numbers, strict=True)
        }
        head = {
            "decay": f"{self._names[0]} -> {' '.join(self._names[1:])}",
            "particles": particles,
            "formalism": "helicity",
            "barrier": {"normalised_at": "z=0"},
        }
        table = {
            f"{part}{number}": Unknown(self._origin, value, is_free=True)
            for number, chain in enumerate(self._chains)
            for part, value in (("re", chain.weight.real), ("im", chain.weight.imag))
        }
        self._draft = Draft(self._origin, Unknowns(table, path), head)

    def converted(self) -> Converted:
        groups = defaultdict(list)
        for number, chain in enumerate(self._chains):
            origin = f"{self._origin}: chains.{number}"
            with at(origin):
                pair, spectator = chain.topology
                if CYCLIC.get(spectator) != pair:
                    raise ValueError("the topology must be [[2,3],1], [[3,1],2] or [[1,2],3]")
                if self._names.index(self._names[spectator]) == spectator:
                    groups[chain.name].append(self._add(number, chain, origin))
        names = [name for members in groups.values() for name in members]
        for label, members in groups.items():
            if label and len(members) > 1:
                self._draft.groups[identifier(label, [*names, *self._draft.groups])] = members
        return self._draft.finished()

    def _add(self, number: int, chain: schema.Chain, origin: str) -> str:
        (i, j), k = chain.topology
        top, low = sorted(chain.vertices, key=lambda vertex: isinstance(vertex.node[0], int))
        if (top.node, low.node) != (chain.topology, (i, j)):
            raise ValueError("the nodes of its vertices are not those of its topology")
        a, b, spin = self._numbers[i], self._numbers[j], chain.propagators[0].spin
        resonance = QuantumNumbers(spin, _parity(low, spin, a, b))
        factor = math.sqrt(2 * spin + 1) * topology_sign(
            k, [state.spin for state in self._states[1:]]
        )
        factor /= 1 + (self._names[i] == self._names[j])
        keys = {"jp": _jp(resonance), **self._lineshape(chain)}
        keys |= {} if resonance.parity else {"weak": True}
        orbital = TwoBodyDecay(resonance, a, b).wave(_label(low, a, b)).orbital
        size, barrier = self._barrier(low, orbital, keys, "radius")
        keys |= {"barrier": barrier} if barrier else {}
        if keys.get("width_wave") == orbital:
            del keys["width_wave"]
        name = self._draft.resonance(chain.propagators[0].parametrization, keys, origin)
        leaves = [Descriptor(self._names[n]) for n in (i, j, k)]
        shown = _label(low, a, b) if a.spin or b.spin else None
        daughters = (Descriptor(name, shown, (leaves[0], leaves[1])), leaves[2])
        parent, bachelor = self._numbers[0]._replace(parity=None), self._numbers[k]
        wave = _label(top, resonance, bachelor)
        orbital = TwoBodyDecay(parent, resonance, bachelor).wave(wave).orbital
        upper, barrier = self._barrier(top, orbital, self._draft.head["barrier"], "parent_radius")
        pair = Pair(f"re{number}", f"im{number}")
        amplitude = self._draft.amplitude(f"{chain.name or name} {wave}", pair, origin, barrier)
        waves = {wave: 1}
        if top.type == "parity" and any(top.helicities):
            waves[WaveLabel(helicities=tuple(-h for h in top.helicities))] = _sign(top)
        for label, sign in waves.items():
            text = str(Descriptor(self._names[0], label, daughters))
            self._draft.add_chain(amplitude, text, factor * size * upper * sign)
        return amplitude

    def _lineshape(self, chain: schema.Chain) -> Tree:
        (i, j), k = chain.topology
        masses, name = [state.mass for state in self._states], chain.propagators[0].parametrization
        keys = self._functions.lineshape(name, (masses[i], masses[j]))
        if "formula" in keys and "width" not in keys:
            return self._functions.peak(name, masses[i] + masses[j], masses[0] - masses[k]) | keys
        return keys

    def _barrier(
        self, vertex: schema.Vertex, orbital: int, keys: Tree, key: str
    ) -> tuple[float, str | None]:
        """Return a constant, and a formula unless the usual barrier will do.

        That has the radius under `key`, which the first vertex to need one sets.
        """
        form = self._functions.form_factor(vertex.formfactor)
        wave, radius = form.orbital, form.radius
        if form.type == "MomentumPower" or not wave:
            return 1.0, f"q^{wave}" if wave or orbital else None
        if wave == orbital and keys.setdefault(key, radius) == radius:
            return radius**wave / math.sqrt(damping(0.0, wave)), None
        return radius**wave, f"q^{wave} / sqrt({damping_text(f'q^2 * {radius}^2', wave)})"


def _jp(numbers: QuantumNumbers) -> str:
    return jp_text(numbers.spin, numbers.parity)


def _sign(vertex: schema.Vertex) -> int:
    return int(f"{vertex.parity_factor}1")


def _label(vertex: schema.Vertex, a: QuantumNumbers, b: QuantumNumbers) -> WaveLabel:
    if vertex.type != "ls":
        return WaveLabel(helicities=vertex.helicities)
    return WaveLabel(vertex.orbital, vertex.spin if a.spin and b.spin else None)


def _parity(vertex: schema.Vertex, spin: float, a: QuantumNumbers, b: QuantumNumbers) -> int | None:
    """Return that of the resonance which decays by this vertex, if the vertex conserves any."""
    daughters = (a.parity or 1) * (b.parity or 1)
    if vertex.type == "ls":
        return int(daughters * (-1) ** vertex.orbital)
    if vertex.type == "helicity" and any(vertex.helicities):
        return None
    sign = _sign(vertex) if any(vertex.helicities) else 1
    return int(daughters * sign * (-1) ** round(abs(spin - a.spin - b.spin)))
