"""Decays written as text: `D+ -> K- pi+ pi+`, and AmpGen-style chains."""

import re
from dataclasses import dataclass

from charmtag.core.errors import shortened
from charmtag.physics.particles import conjugate, species

WAVES = "SPD"
MAX_LENGTH = 1000
MAX_VERTICES = 20


@dataclass(frozen=True)
class Decay:
    """A parent and its daughters, by their EvtGen names."""

    parent: str
    daughters: tuple[str, ...]

    def conjugate(self) -> "Decay":
        return Decay(conjugate(self.parent), tuple(map(conjugate, self.daughters)))

    @property
    def is_self_conjugate(self) -> bool:
        """Whether the final state leaves the parent's flavour open, as K+ K- does."""
        return sorted(self.daughters) == sorted(map(conjugate, self.daughters))

    def same_as(self, other: "Decay") -> bool:
        """Compare two decays, whatever the order of their daughters."""
        return self.parent == other.parent and sorted(self.daughters) == sorted(other.daughters)


@dataclass(frozen=True)
class Descriptor:
    """A particle in a decay chain.

    An unstable one has two `daughters`, and `wave` is their orbital angular momentum if the chain
    states it.
    """

    name: str
    wave: int | None = None
    daughters: tuple["Descriptor", ...] = ()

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
    tokens = re.findall(r"[{},]|[^{},]+", "".join(text.split()))[::-1]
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
    head = re.fullmatch(r"([^\[\]{},]+)(?:\[(\w*)\])?", tokens.pop() if tokens else "")
    if head is None:
        raise ValueError("a particle name is missing")
    name, letter = head[1], head[2] and head[2].upper()
    if letter is not None and letter not in tuple(WAVES):
        raise ValueError(f"the wave [{letter}] is none of [S], [P] and [D]")
    if not tokens or tokens[-1] != "{":
        if letter is not None:
            raise ValueError(f"{name} has a wave but no daughters")
        return Descriptor(name)
    daughters = []
    separator = tokens.pop()
    while separator != "}":
        daughters.append(_particle(tokens))
        separator = tokens.pop() if tokens else ""
        if separator not in (",", "}"):
            raise ValueError("a brace is not closed")
    if len(daughters) != 2:
        raise ValueError(f"{name} has {len(daughters)} daughters, but every vertex has two")
    return Descriptor(name, None if letter is None else WAVES.index(letter), tuple(daughters))
