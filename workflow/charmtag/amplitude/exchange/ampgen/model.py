"""From an option file to a model."""

import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from charmtag.amplitude.exchange.ampgen.decays import Decay, DecayLines
from charmtag.amplitude.exchange.ampgen.lineshapes import STABLE_WIDTH, Lineshapes, Shape
from charmtag.amplitude.exchange.ampgen.options import Options
from charmtag.amplitude.exchange.ampgen.particles import Listed, ParticleTable
from charmtag.amplitude.exchange.ampgen.vertices import barrier_formula, pieces
from charmtag.amplitude.exchange.draft import Converted, Draft, keyed
from charmtag.amplitude.exchange.sources import at, unsupported
from charmtag.amplitude.exchange.unknowns import Pair
from charmtag.core.errors import InputError
from charmtag.physics.descriptors import Descriptor
from charmtag.settings.documents import Tree

_MOST_DAUGHTERS, _RADIUS = 6, 1.5
_READ = ("Particle::SpinFormalism", "Particle::DefaultModifier", "Particle::SpinBasis")
_CHANGE_THE_MODEL = ("Particle::", "ParticleProperties", "helicityAmplitude::")


class _Branch(NamedTuple):
    """A particle with all below it, and the constant and the labelled couplings that they bring."""

    descriptor: Descriptor
    factor: complex = 1.0
    couplings: tuple[tuple[str, Pair], ...] = ()


def read_ampgen(path: Path) -> Converted:
    options = Options(path)
    if "EventType" not in options.lines:
        raise InputError(f"{path}: it has no EventType; add one, like EventType D0 K- pi+ pi0")
    _refuse_other_models(options)
    words, origin = options.lines["EventType"]
    with at(origin):
        if not 2 < len(words) <= _MOST_DAUGHTERS + 1:
            raise ValueError(f"EventType: give a parent and 2 to {_MOST_DAUGHTERS} daughters")
        table = ParticleTable()
        listed = [table[name] for name in words]
        chains = DecayLines(options, table).chains(words[0], words[1:])
        if not chains:
            raise ValueError("no decay line leads to this EventType; check its daughters")
    importer = _Importer(options, table, listed)
    for chain in chains:
        importer.add(chain)
    return importer.draft.finished()


def _refuse_other_models(options: Options) -> None:
    options.choice("Type", "CoherentSum", "PolarisedSum")
    options.choice("AddCPConjugate", "false", "0")
    for key, line in options.lines.items():
        if key.startswith(_CHANGE_THE_MODEL) and key not in _READ:
            with at(line.origin):
                raise unsupported(f"the option {key}", "remove it")


class _Importer:
    def __init__(self, options: Options, table: ParticleTable, listed: list[Listed]) -> None:
        self._formalism = options.choice("Particle::SpinFormalism", "Covariant", "Canonical")
        if self._formalism == "Covariant" and any(particle.spin for particle in listed):
            self._formalism = "Dirac"
        default = options.choice("Particle::DefaultModifier", "", "BL")
        # The barrier that needs no formula. Helicity amplitudes have a q^L that AmpGen's may lack.
        self._usual = "threshold" if default else "plain"
        if self._formalism == ("Dirac" if default else "Canonical"):
            self._usual = ""
        names = [particle.evtgen_name for particle in listed]
        origin = options.lines["EventType"].origin
        head: Tree = {
            keyed("decay", origin): f"{names[0]} -> {' '.join(names[1:])}",
            "particles": {
                name: {"mass": particle.mass, "charge": particle.charge, "jp": particle.jp}
                for name, particle in zip(names, listed, strict=True)
            },
        }
        is_covariant = self._formalism == "Covariant"
        head |= {"contraction": "relative"} if is_covariant else {"formalism": "helicity"}
        form = ("threshold", "z=1") if self._usual == "threshold" else ("plain", "z=0")
        head["barrier"] = {"form": form[0], "normalised_at": form[1], "radius": _RADIUS}
        self.draft = Draft(options.path, options.unknowns, head)
        self._shapes = Lineshapes(options, table, self.draft, default)
        # AmpGen divides the sum over the permutations by the root of their number.
        self._norm = math.prod(map(math.factorial, Counter(names[1:]).values())) ** -0.5
        for axis in ("Px", "Py", "Pz"):
            if options.unknowns.values.get(axis) or options.unknowns.moves(axis):
                self.draft.note(
                    f"{options.lines[axis].origin}: {axis}: the parent is unpolarised here; give "
                    "it a polarisation in this file's own axes"
                )

    def add(self, chain: Decay) -> None:
        with at(chain.origin):
            if len(chain.daughters) == 1 or chain.coupling is None:
                raise unsupported("this decay of the parent", "give it two daughters, and no shape")
            shape, branches = self._shapes.of(chain, True), [*map(self._branch, chain.daughters)]
            radius = self.draft.constant(shape.radius) if shape.radius else 0.0
            self.draft.head["barrier"]["parent_radius"] = radius
            factor = self._norm * math.prod(branch.factor for branch in branches)
            couplings = [coupling for branch in branches for coupling in branch.couplings]
            daughters = tuple(branch.descriptor for branch in branches)
            for piece in pieces(chain, self._formalism):
                barrier = self._barrier(chain, shape, "radius", piece.formula)
                name = self.draft.amplitude(chain.label, chain.coupling, chain.origin, barrier)
                text = str(Descriptor(chain.particle.evtgen_name, piece.wave, daughters))
                self.draft.add_chain(name, text, factor * piece.factor, couplings)

    def _branch(self, decay: Decay) -> _Branch:
        listed = decay.particle
        if not decay.daughters:
            return _Branch(Descriptor(listed.evtgen_name))
        branches = [*map(self._branch, decay.daughters)]
        couplings = tuple(coupling for branch in branches for coupling in branch.couplings)
        if decay.coupling:
            couplings = ((f"{listed.name} {decay.label}", decay.coupling), *couplings)
        with at(decay.origin):
            if len(branches) == 1:  # it only groups the lines of its daughters
                if decay.lineshape or listed.spin != decay.daughters[0].particle.spin:
                    raise unsupported(f"this decay of {listed.name}", "give it two daughters")
                return branches[0]._replace(couplings=couplings)
            if len(branches) > 2 or (0 <= listed.width < STABLE_WIDTH and not decay.lineshape):
                raise unsupported(
                    f"the decay of {listed.name}, which is long-lived or has three daughters,"
                )
            (piece, *others), shape = pieces(decay, self._formalism), self._shapes.of(decay)
            if others:
                raise unsupported(f"the covariant decay of the fermion {listed.name}")
            name = self.draft.resonance(listed.name, self._keys(decay, shape), decay.origin)
        factor = shape.factor * piece.factor * math.prod(branch.factor for branch in branches)
        wave = piece.wave if any(daughter.particle.spin for daughter in decay.daughters) else None
        return _Branch(
            Descriptor(name, wave, tuple(b.descriptor for b in branches)), factor, couplings
        )

    def _keys(self, decay: Decay, shape: Shape) -> Tree:
        keys, radius = {"jp": decay.particle.jp, **shape.keys}, "radius"
        if shape.radius and "radius" in keys:  # its width has another than its barrier
            radius = str(self.draft.constant(shape.radius))
        elif shape.radius and (
            shape.radius.name in self.draft.unknowns.table or shape.radius.default != _RADIUS
        ):
            keys["radius"] = shape.radius
        if barrier := self._barrier(decay, shape, radius):
            keys["barrier"] = barrier
        # A particle of unknown parity has +, as in its jp.
        signs = (node.particle.parity or 1 for node in (decay, *decay.daughters))
        return keys | ({} if math.prod(signs) == (-1) ** decay.wave else {"weak": True})

    def _barrier(self, decay: Decay, shape: Shape, radius: str, factor: str = "") -> str | None:
        """Return the vertex's barrier times a `factor`, unless the model's own barrier is that."""
        is_usual = shape.barrier == self._usual and radius == "radius"
        is_one = not decay.wave and shape.barrier != "gaussian"
        if len(decay.daughters) > 2 or (not factor and (is_usual or is_one)):
            return None
        if self._formalism == "Dirac" and not factor:
            factor = f"q^{decay.wave}"
        formula = barrier_formula(shape.barrier, decay.wave, radius)
        return " * ".join(filter(None, [factor, formula])).removesuffix(" * 1")
