"""From TF-PWA's configuration to a model. Each of its chains is one amplitude."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from charmtag.amplitude.exchange.draft import TINY_MASS, Converted, Draft, particle_name
from charmtag.amplitude.exchange.formulas import blatt_weisskopf
from charmtag.amplitude.exchange.sources import at, unsupported
from charmtag.amplitude.exchange.tfpwa.config import Config, Vertex, origin_of, section
from charmtag.amplitude.exchange.tfpwa.lineshapes import lineshape, require_known_model
from charmtag.amplitude.exchange.tfpwa.samples import Data
from charmtag.amplitude.exchange.tfpwa.variables import (
    Constraints,
    Variables,
    coupling_of,
    total_of,
    variable,
)
from charmtag.amplitude.exchange.unknowns import Pair
from charmtag.amplitude.lineshapes.barriers import breakup_squared, damping
from charmtag.amplitude.spin.waves import QuantumNumbers, TwoBodyDecay, projections
from charmtag.core.errors import InputError
from charmtag.physics.descriptors import Descriptor, WaveLabel
from charmtag.settings.documents import Tree

_MOST_DAUGHTERS, _RADIUS = 6, 3.0


class _Branch(NamedTuple):
    """A particle with one choice of the waves below it, and the factors that those bring."""

    descriptor: Descriptor
    factor: complex = 1.0
    couplings: tuple[tuple[str, Pair], ...] = ()
    barrier: str | None = None


def read_tfpwa(path: Path, tree: Tree, parameters: Path | None) -> Converted:
    """`tree` is the content of the file, and `parameters` its final_params.json."""
    for key in (key for key in tree if key == "decay_chain" and tree[key]):
        with at(origin_of(key, path)):
            raise unsupported("the section decay_chain", "remove it")
    config, data = Config(path, tree), section(Data, tree, "data", path)
    constraints, chains = section(Constraints, tree, "constrains", path), config.chains()
    for name in dict.fromkeys(vertex.mother for chain in chains for vertex in chain.vertices()):
        with at(config.origins.get(name, path)):
            require_known_model(name, config.particle(name))
    variables = Variables(config, chains, constraints, parameters)
    with at(f"{path}: constrains.decay.decay_d"):
        radii = _radii(constraints, chains)
    importer = _Importer(config, data, variables, radii)
    for chain in chains:
        with at(chain.origin):
            importer.add(chain)
    with at(f"{path}: data"):
        layouts, notes = data.layouts(path.parent)
    for note in variables.notes + notes:
        importer.draft.note(note)
    return importer.draft.finished()._replace(layouts=layouts)


def _radii(constraints: Constraints, chains: Sequence[Vertex]) -> dict[str, float]:
    """Return those that are stated, in GeV⁻¹, by the decaying particle."""
    stated, radii = constraints.decay.decay_d, dict[str, float]()
    values = [stated] * _MOST_DAUGHTERS if isinstance(stated, float) else stated
    for chain in chains:
        # Even a mapping reaches only as many vertices of a chain as it has entries.
        for n, vertex in enumerate([*chain.vertices()][: len(values)]):
            radius = values.get(vertex.mother, _RADIUS) if isinstance(values, dict) else values[n]
            if radii.setdefault(vertex.mother, radius) != radius:
                raise unsupported(f"a second radius for {vertex.mother}", "give them by name")
    return radii


class _Importer:
    def __init__(
        self, config: Config, data: Data, variables: Variables, radii: dict[str, float]
    ) -> None:
        self._config, self._radii = config, radii
        order = data.dat_order or config.finals
        if sorted(order) != sorted(config.finals) or len(order) > _MOST_DAUGHTERS:
            raise InputError(
                f"{config.path}: data.dat_order: list each of $finals once, and at most "
                f"{_MOST_DAUGHTERS}"
            )
        same = {listed: group[0] for group in data.identical_particles or [] for listed in group}
        self._names = {
            name: particle_name(same.get(name, name)) for name in (config.parent, *order)
        }
        parent, *daughters = self._names.values()
        if len({*self._names.values()}) != len({same.get(name, name) for name in self._names}):
            raise InputError(f"{config.path}: two particles' names are too alike; rename one")
        head: Tree = {
            "decay": f"{parent} -> {' '.join(daughters)}",
            "particles": {new: self._outer(old, data) for old, new in self._names.items()},
            "formalism": "helicity",
            "barrier": {
                "parent_radius": radii.get(config.parent, _RADIUS),
                "radius": _RADIUS,
                "normalised_at": "z=0",
                "daughter_masses": "nominal",
            },
        }
        self.draft = Draft(config.path, variables.unknowns, head)
        top = config.particle(config.parent)
        if top.spins is not None and sorted(top.spins) != sorted(projections(top.spin)):
            populations = [top.spins.count(m) for m in projections(top.spin)]
            head["polarisation"] = {"populations": populations}
            if data.center_mass or not data.random_z:
                self.draft.note("the parent's axis is z only if the events are in its rest frame")

    def _outer(self, name: str, data: Data) -> Tree:
        """Return the keys of the parent or of a daughter."""
        particle, is_parent = self._config.particle(name), name == self._config.parent
        mass, states = particle.mass, sorted(particle.spins or projections(particle.spin))
        with at(f"{self._config.origins.get(name, self._config.path)}: {name}"):
            if mass is None:
                raise ValueError("TF-PWA would take its mass from the data; state it")
            has_all = states == sorted(projections(particle.spin))
            if not (
                is_parent or has_all or (not mass and states == [-particle.spin, particle.spin])
            ):
                raise unsupported("this choice of spins", "remove it")
            if particle.spin and not (is_parent or data.r_boost):
                raise unsupported("its spin with r_boost: False", "remove that option")
        return {"mass": mass or TINY_MASS * (has_all and particle.spin > 0.5), "jp": particle.jp}

    def add(self, chain: Vertex) -> None:
        resonances = [vertex.mother for vertex in chain.vertices()][1:]
        if len({*resonances}) < len(resonances):
            raise unsupported("a chain with one resonance twice", "give it two names")
        for branch in self._decays(chain, self._names[chain.mother]):
            label = " ".join(resonances or chain.daughters)
            name = self.draft.amplitude(label, total_of(chain), chain.origin, branch.barrier)
            self.draft.add_chain(name, str(branch.descriptor), branch.factor, branch.couplings)

    def _decays(self, vertex: Vertex, name: str) -> Iterator[_Branch]:
        """Yield a branch for each choice of waves. Those that vanish are left out."""
        pairs = zip(vertex.daughters, vertex.below, strict=True)
        firsts, seconds = (
            [*self._resonance(subdecay)] if subdecay else [self._leaf(n)] for n, subdecay in pairs
        )
        spins = [self._config.particle(n).spin for n in (vertex.mother, *vertex.daughters)]
        particles = self.draft.head["particles"]
        masses = [1, *(particles.get(self._names.get(n), {}).get("mass") for n in vertex.daughters)]
        mother, *outs = (
            QuantumNumbers(j, None, m == 0) for j, m in zip(spins, masses, strict=True)
        )
        for (number, (orbital, spin)), a, b in product(enumerate(vertex.waves), firsts, seconds):
            wave = WaveLabel(orbital, spin if all(spins[1:]) else None)
            if _is_allowed(
                TwoBodyDecay(mother, outs[0], outs[1], a.descriptor == b.descriptor), wave
            ):
                size, barrier = self._barrier(vertex, orbital)
                # TF-PWA leaves out Jacob and Wick's phase for the second daughter.
                factor = size * a.factor * b.factor * (-1j) ** round(2 * spins[2])
                label = f"{vertex.mother} {' '.join(vertex.daughters)} {wave}"
                couplings = ((label, coupling_of(vertex, number)), *a.couplings, *b.couplings)
                shown = wave if any(spins[1:]) else None
                decay = Descriptor(name, shown, (a.descriptor, b.descriptor))
                yield _Branch(decay, factor, couplings, barrier)

    def _leaf(self, name: str) -> _Branch:
        return _Branch(Descriptor(self._names[name]))

    def _resonance(self, vertex: Vertex) -> Iterator[_Branch]:
        name, config = vertex.mother, self._config
        particle, origin = config.particle(name), config.origins.get(name, vertex.origin)
        radius = self._radii.get(name, _RADIUS)
        with at(origin):
            if particle.spins and sorted(particle.spins) != sorted(projections(particle.spin)):
                raise unsupported(f"the spins of the resonance {name}", "remove them")
            # Its width runs in the lowest wave of its first decay.
            waves = next(decay.waves for decay in config.decays_of(name) if decay.waves)
            wave = min(waves)[0] if particle.bw_l is None else particle.bw_l
            is_open = particle.width is None or self._mass(name) > sum(
                map(self._mass, vertex.daughters)
            )
            keys, factor = lineshape(name, particle, self.draft, wave, radius, is_open)
        if all(ls[0] == keys.get("width_wave") for ls in vertex.waves):
            del keys["width_wave"]
        is_weak = vertex.options.p_break or vertex.options.ls_list is not None
        keys |= {"weak": True} if is_weak else {}
        keys |= {"radius": radius} if radius != _RADIUS else {}
        for branch in self._decays(vertex, name):
            resonance = {
                "jp": particle.jp,
                **keys,
                **({"barrier": branch.barrier} if branch.barrier else {}),
            }
            decay = branch.descriptor
            decay = Descriptor(
                self.draft.resonance(name, resonance, origin), decay.wave, decay.daughters
            )
            yield branch._replace(descriptor=decay, factor=factor * branch.factor)

    def _mass(self, name: str) -> float:
        mass = self.draft.unknowns.values.get(
            variable(name, "mass"), self._config.particle(name).mass
        )
        if mass is None:
            raise ValueError(f"TF-PWA would take the mass of {name} from the data; state it")
        return mass

    def _barrier(self, vertex: Vertex, wave: int) -> tuple[float, str | None]:
        """Return a constant, and a formula unless the model's own barrier will do."""
        options, radius = vertex.options, self._radii.get(vertex.mother, _RADIUS)
        power = f"q^{wave}" if options.has_ql and options.has_barrier_factor else "1"
        if not wave:
            return 1.0, None
        if not (options.has_barrier_factor and options.has_bprime):
            return 1.0, power
        q2 = breakup_squared(
            *(self._mass(particle) ** 2 for particle in (vertex.mother, *vertex.daughters))
        )
        size = abs(q2) ** (-wave / 2) if options.barrier_factor_norm else 1.0
        ratio = damping(q2 * radius**2, wave) / damping(0.0, wave)
        if ratio <= 0:  # far below threshold, TF-PWA drops the damping
            return size, power
        damped = f"sqrt({blatt_weisskopf('q^2 * radius^2', wave, has_power=False)})"
        return size * math.sqrt(ratio), None if options.has_ql else damped


def _is_allowed(decay: TwoBodyDecay, wave: WaveLabel) -> bool:
    try:
        decay.wave(wave)
    except ValueError:
        return False
    return True
