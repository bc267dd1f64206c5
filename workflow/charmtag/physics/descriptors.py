"""Decays written as text: `D+ -> K- pi+ pi+`, and AmpGen-style chains."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from charmtag.core.errors import shortened
from charmtag.physics.particles import conjugate, species

WAVES = "SPDFGHIKLMNOQ"
MAX_LENGTH = 1000
MAX_VERTICES = 20
_SPIN = r"1?\d(?:/2)?"


@dataclass(frozen=True)
class Decay:
    """A parent and its daughters, by their EvtGen names."""

    parent: str
    daughters: tuple[str, ...]

    @property
    def text(self) -> str:
        """It as `parse_decay` reads it."""
        return " ".join([self.parent, "->", *self.daughters])

    def conjugate(self) -> "Decay":
        return Decay(conjugate(self.parent), tuple(map(conjugate, self.daughters)))

    @property
    def is_self_conjugate(self) -> bool:
        """Whether the final state leaves the parent's flavour open, as K+ K- does."""
        return sorted(self.daughters) == sorted(map(conjugate, self.daughters))

    @property
    def charm(self) -> int:
        """+1 if the parent holds a charm quark, and −1 if it holds an antiquark."""
        return 1 if species(self.parent).pdg_id > 0 else -1

    def same_as(self, other: "Decay") -> bool:
        """Compare two decays, whatever the order of their daughters."""
        return self.parent == other.parent and sorted(self.daughters) == sorted(other.daughters)


class WaveLabel(NamedTuple):
    """What a chain says of a vertex, in square brackets.

    That is the daughters' `orbital` angular momentum, and perhaps their total `spin`. Or else it is
    their `helicities`, of which that of a spinless daughter may be left out.
    """

    orbital: int | None = None
    spin: float | None = None
    helicities: tuple[float, ...] = ()

    def __str__(self) -> str:
        if self.orbital is None:
            signs = ("+" * (h > 0) + "-" * (h < 0) for h in self.helicities)
            return ",".join(map(str.__add__, signs, map(spin_text, self.helicities)))
        return WAVES[self.orbital] + ("" if self.spin is None else f",{spin_text(self.spin)}")


def spin_value(text: str) -> float:
    """Read a spin or a helicity such as 1 or -3/2."""
    return int(text.removesuffix("/2")) / (2 if text.endswith("/2") else 1)


def spin_text(spin: float) -> str:
    """Write the size of a spin or of a helicity."""
    return f"{abs(2 * spin):g}/2" if spin % 1 else f"{abs(spin):g}"


def jp_text(spin: float, parity: int | None) -> str:
    """Write a spin and a parity, such as 3/2-. An unknown parity counts as +."""
    return spin_text(spin) + ("-" if parity == -1 else "+")


def parse_wave(text: str) -> WaveLabel:
    """Read what stands between the square brackets.

    >>> parse_wave("D,3/2")[:2], parse_wave("-1/2,0").helicities
    ((2, 1.5), (-0.5, 0.0))
    """
    words = "".join(text.upper().replace("−", "-").split())
    if match := re.fullmatch(rf"([{WAVES}])(?:,({_SPIN}))?", words):
        return WaveLabel(WAVES.index(match[1]), spin_value(match[2]) if match[2] else None)
    if re.fullmatch(rf"[+-]?{_SPIN}(,[+-]?{_SPIN})?", words):
        return WaveLabel(helicities=tuple(map(spin_value, words.split(","))))
    is_modifier = re.search(r"[A-Z]{2}|;|[A-Z]\d", words)
    raise ValueError(
        f"[{shortened(text, 20)}] is no wave like [S], [P] or [D,3/2], and no helicities like "
        "[+1/2,0]" + " (for AmpGen's modifiers, use charmtag convert)" * bool(is_modifier)
    )


@dataclass(frozen=True)
class Descriptor:
    """A particle in a decay chain. An unstable one has `daughters`, and perhaps their `wave`."""

    name: str
    wave: WaveLabel | None = None
    daughters: tuple["Descriptor", ...] = ()

    def __str__(self) -> str:
        wave = "" if self.wave is None else f"[{self.wave}]"
        daughters = ",".join(map(str, self.daughters))
        return f"{self.name}{wave}{{{daughters}}}" if daughters else self.name

    def resonances(self) -> list["Descriptor"]:
        """Return the unstable particles below this one."""
        unstable = (daughter for daughter in self.daughters if daughter.daughters)
        return [
            resonance for daughter in unstable for resonance in (daughter, *daughter.resonances())
        ]

    def final_state(self) -> list[str]:
        if not self.daughters:
            return [self.name]
        return [name for daughter in self.daughters for name in daughter.final_state()]


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise ValueError(
            f"'{shortened(text, 40)}' is longer than {MAX_LENGTH} characters; write one decay"
        )


def parse_decay(text: str) -> Decay:
    """Split a decay into its parent and daughters.

    >>> parse_decay("D0 -> K- pi+")
    Decay(parent='D0', daughters=('K-', 'pi+'))
    """
    _check_length(text)
    words = text.replace("→", "->").replace("->", " -> ").split()
    if len(words) < 4 or words[1] != "->" or words.count("->") > 1:
        raise ValueError(f"'{shortened(text)}' is not a decay; write it like 'D0 -> K- pi+'")
    return Decay(words[0], tuple(words[2:]))


def check_conservation(decay: Decay) -> None:
    """Refuse a decay of known particles that breaks charge or energy conservation."""
    parent, daughters = species(decay.parent), [species(name) for name in decay.daughters]
    if parent.charge != sum(daughter.charge or 0 for daughter in daughters):
        raise ValueError("charge is not conserved; check the daughters' signs")
    if parent.mass <= sum(daughter.mass for daughter in daughters):
        raise ValueError(f"the daughters outweigh the {parent.name}; check their names")


def parse_chain(text: str) -> Descriptor:
    """Read a chain such as `D+{K*+[P]{K_S0,pi+},K_S0}`."""
    _check_length(text)
    tokens = re.findall(r"[{},]|(?:\[[^\]{}]*\]|[^{},])+", "".join(text.split()))[::-1]
    try:
        if tokens.count("{") > MAX_VERTICES:
            raise ValueError(f"it has more than {MAX_VERTICES} vertices")
        chain = _particle(tokens)
        if tokens or not chain.daughters:
            raise ValueError("it must be one parent with its daughters in braces")
    except ValueError as error:
        raise ValueError(
            f"cannot read the chain '{shortened(text)}': {error}; "
            "write it like 'D+{K*+{K_S0,pi+},K_S0}'"
        ) from None
    return chain


def _particle(tokens: list[str]) -> Descriptor:
    head = re.fullmatch(r"([^\[\]{},]+)(?:\[(.*)\])?", tokens.pop() if tokens else "")
    if head is None:
        raise ValueError("a particle name is missing")
    name, wave = head[1], None if head[2] is None else parse_wave(head[2])
    if not tokens or tokens[-1] != "{":
        if wave is not None:
            raise ValueError(f"{name} has a wave but no daughters")
        return Descriptor(name)
    daughters = []
    separator = tokens.pop()
    while separator != "}":
        daughters.append(_particle(tokens))
        separator = tokens.pop() if tokens else ""
        if separator not in (",", "}"):
            raise ValueError("a brace is not closed")
    if len(daughters) < 2:
        raise ValueError(f"{name} has one daughter, but a vertex has two or more")
    return Descriptor(name, wave, tuple(daughters))
