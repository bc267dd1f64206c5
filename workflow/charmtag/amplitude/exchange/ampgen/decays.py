"""AmpGen's decay lines: reading them, joining them into whole chains, and sorting those."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import product

from charmtag.amplitude.exchange.ampgen.options import Options
from charmtag.amplitude.exchange.ampgen.particles import Listed, ParticleTable, flavour
from charmtag.amplitude.exchange.sources import MOST_CHAINS, at, unsupported
from charmtag.amplitude.exchange.unknowns import Pair
from charmtag.amplitude.spin.waves import couple
from charmtag.core.errors import shortened
from charmtag.physics.descriptors import MAX_LENGTH, MAX_VERTICES, WAVES

_TERM = re.compile(r"(kMatrix\.(pole|prod)(?P<row>KK)?\.\d|FOCUS\.\w+)")


@dataclass(frozen=True)
class Decay:
    """A particle in a chain. One that starts a line has that line's `coupling`.

    `variant` is the digit after its wave. It sums the lineshapes `terms`, with their couplings.
    """

    particle: Listed
    origin: str
    daughters: tuple["Decay", ...] = ()
    orbital: int | None = None
    variant: int = 0
    lineshape: str = ""
    coupling: Pair | None = None
    terms: tuple[tuple[str, Pair], ...] = ()

    def final_state(self) -> list[str]:
        below = [name for daughter in self.daughters for name in daughter.final_state()]
        return below or [self.particle.name]

    @property
    def label(self) -> str:
        """Words for the name of its coupling."""
        wave = "" if self.orbital is None else WAVES[self.orbital] + str(self.variant or "")
        shape = self.lineshape if self.lineshape.startswith(("LASS", "kMatrix", "FOCUS")) else ""
        return " ".join([*(daughter.particle.name for daughter in self.daughters), wave, shape])

    @property
    def wave(self) -> int:
        """By default the lowest. Parity counts only where the quarks are conserved."""
        if self.orbital is not None or len(self.daughters) != 2:
            return self.orbital or 0
        mother, (a, b) = self.particle, (daughter.particle for daughter in self.daughters)
        spins = [
            mother.spin - a.spin - b.spin,
            *(mother.spin + s * (a.spin - b.spin) for s in (1, -1)),
        ]
        lowest = int(min(map(abs, spins)))
        produced = {
            flavour(x + y) for x, y in product(*(daughter._quarks for daughter in self.daughters))
        }
        is_strong = produced & {*map(flavour, self._quarks)}
        parity = a.parity * b.parity * (-1) ** lowest
        return lowest + bool(is_strong and mother.parity != parity)

    @property
    def total_spin(self) -> float:
        """In the canonical formalism the variant is twice that, and by default it is the lowest."""
        allowed = (
            spin
            for spin in couple(*(daughter.particle.spin for daughter in self.daughters))
            if self.particle.spin in couple(spin, self.wave)
        )
        return self.variant / 2 or next(allowed, 0.0)

    @property
    def _quarks(self) -> tuple[str, ...]:
        if "NonRes" in self.particle.name and self.daughters:
            return tuple(map("".join, product(*(daughter._quarks for daughter in self.daughters))))
        return self.particle.quarks or ("",)

    def sorted(self) -> "Decay":
        """Order the daughters as AmpGen does. Under an antiparticle it compares the conjugates."""
        sign = -1 if self.particle.pdg_id < 0 else 1

        def rank(daughter: Decay) -> tuple[float, ...]:
            listed = daughter.particle
            is_pair = len({abs(other.particle.pdg_id) for other in self.daughters}) == 1
            numbers = sign * listed.charge * (not is_pair), sign * listed.pdg_id
            return listed.spin, bool(daughter.daughters), listed.mass, *numbers

        daughters = sorted(
            (daughter.sorted() for daughter in self.daughters), key=rank, reverse=True
        )
        return replace(self, daughters=tuple(daughters))


def parse_decay(text: str, particles: ParticleTable, origin: str) -> Decay:
    if len(text) > MAX_LENGTH or text.count("{") > MAX_VERTICES:
        raise ValueError(f"a decay has at most {MAX_LENGTH} characters and {MAX_VERTICES} vertices")
    tokens = ["", *re.findall(r"[{},]|[^{},]+", text)[::-1]]
    unreadable = ValueError(f"cannot read '{shortened(text, 80)}'; check its braces and commas")

    def particle() -> Decay:
        if not (head := re.fullmatch(r"([^\[\]{},]+)(?:\[(.*)\])?", tokens.pop())):
            raise unreadable
        daughters: list[Decay] = []
        while tokens[-1] == ("," if daughters else "{"):
            tokens.pop()
            daughters.append(particle())
        if daughters and (len(tokens) == 1 or tokens.pop() != "}"):
            raise unreadable
        return _modified(Decay(particles[head[1]], origin, tuple(daughters)), head[2] or "")

    decay = particle()
    if tokens != [""]:
        raise unreadable
    return decay


def _modified(decay: Decay, modifiers: str) -> Decay:
    for modifier in filter(None, modifiers.split(";")):
        if "=" in modifier or modifier in ("NoSym", "Inco", "BgSpin0") or not decay.daughters:
            raise unsupported(f"{decay.particle.name}[{modifier}]", "remove that modifier")
        if wave := re.fullmatch(r"([SPDFGHI])([0-9]?)", modifier):
            decay = replace(decay, orbital=WAVES.index(wave[1]), variant=int(wave[2] or 0))
        else:
            decay = replace(decay, lineshape=modifier)
    return decay


class DecayLines:
    """All lines of the `options`. A daughter with lines of its own is replaced by each of them."""

    def __init__(self, options: Options, particles: ParticleTable) -> None:
        is_polar = options.choice("CouplingConstant::Coordinates", "cartesian", "polar") == "polar"
        is_degrees = options.choice("CouplingConstant::AngularUnits", "rad", "deg") == "deg"
        radians = (math.radians(1) if is_degrees else 1.0) if is_polar else None
        table, by_head = options.unknowns.table, defaultdict(list)
        for text in dict.fromkeys(name[:-3] for name in table if name.endswith(("}_Re", "}_Im"))):
            pair = Pair(f"{text}_Re", f"{text}_Im", radians)
            origin = next(table[name].origin for name in pair[:2] if name in table)
            with at(origin):
                if not table.keys() >= {*pair[:2]}:
                    raise ValueError(f"{shortened(text, 80)} needs both its _Re and its _Im")
                decay = replace(parse_decay(text, particles, origin), coupling=pair)
            by_head[decay.particle.name].append(decay)
        self._lines = {head: _with_terms_summed(lines) for head, lines in by_head.items()}
        self._expanded: dict[str, list[Decay]] = {}

    def chains(self, parent: str, daughters: list[str]) -> list[Decay]:
        """Return the sorted chains with this final state."""
        expanded = self._decays_of(parent, ())
        return [
            chain.sorted()
            for chain in expanded
            if Counter(chain.final_state()) == Counter(daughters)
        ]

    def _decays_of(self, name: str, above: tuple[str, ...]) -> list[Decay]:
        if name in above or len(above) > MAX_VERTICES // 2:
            raise ValueError(f"{name} decays into itself, or too deep a cascade; check its lines")
        if name not in self._expanded:
            expanded = []
            for line in self._lines.get(name, []):
                with at(line.origin):
                    expanded += _limited(self._completed(line, (*above, name)))
                    _limited(expanded)
            self._expanded[name] = expanded
        return self._expanded[name]

    def _completed(self, decay: Decay, above: tuple[str, ...]) -> list[Decay]:
        if not decay.daughters:
            return self._decays_of(decay.particle.name, above) or [decay]
        choices = [self._completed(daughter, above) for daughter in decay.daughters]
        if math.prod(map(len, choices)) > MOST_CHAINS:
            raise ValueError(f"it gives more than {MOST_CHAINS} chains; use fewer")
        return [replace(decay, daughters=daughters) for daughters in product(*choices)]


def _limited(chains: list[Decay]) -> list[Decay]:
    if len(chains) > MOST_CHAINS or any(
        len(chain.final_state()) > MAX_VERTICES for chain in chains[-1:]
    ):
        raise ValueError(
            f"there are over {MOST_CHAINS} chains or {MAX_VERTICES} daughters; use fewer"
        )
    return chains


def _with_terms_summed(lines: list[Decay]) -> list[Decay]:
    """Merge the lines that are terms of one K-matrix, so that it is stated and evaluated once."""
    groups: dict[object, list[Decay]] = defaultdict(list)
    for number, line in enumerate(lines):
        term = _TERM.fullmatch(line.lineshape)
        is_term = term and not any(daughter.daughters for daughter in line.daughters)
        alike = (line.lineshape[0], term["row"], line.wave, *line.final_state()) if term else None
        groups[alike if is_term else number].append(line)
    return [
        first
        if isinstance(key, int) or len({line.lineshape for line in others} | {first.lineshape}) == 1
        else _summed([first, *others])
        for key, (first, *others) in groups.items()
    ]


def _summed(lines: list[Decay]) -> Decay:
    terms = {line.lineshape: line.coupling for line in lines if line.coupling}
    if len(terms) < len(lines):
        with at(lines[-1].origin):
            raise ValueError("another line has the same decay and lineshape; remove one")
    return replace(lines[0], coupling=None, terms=tuple(terms.items()))
