"""The waves in which a particle can decay into two others, and the rules that forbid the rest."""

from collections.abc import Callable, Iterable
from functools import cache
from math import factorial, prod, sqrt
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.physics.descriptors import WAVES, WaveLabel, spin_text, spin_value

_Pair = tuple[int, float]  # the orbital angular momentum L, and the total spin S


class QuantumNumbers(NamedTuple):
    """Without a `parity`, the particle's vertices need not conserve one."""

    spin: float
    parity: int | None
    is_massless: bool = False

    @property
    def helicities(self) -> list[float]:
        """From the highest down. A massless particle has only the two extreme ones."""
        return [h for h in projections(self.spin) if abs(h) == self.spin or not self.is_massless]


class Wave(NamedTuple):
    """A state of two daughters, as a sum of LS states. Each of the `states` is (L, S, weight).

    Barriers take the `orbital` angular momentum. For given helicities that is the lowest allowed.
    """

    orbital: int = 0
    states: tuple[tuple[int, float, float], ...] = ((0, 0.0, 1.0),)


def quantum_numbers(jp: str) -> QuantumNumbers:
    """Return the spin and parity of a text such as 3/2-."""
    return QuantumNumbers(spin_value(jp[:-1]), int(f"{jp[-1]}1"))


def projections(spin: float) -> list[float]:
    """Return those of a spin on an axis, from the highest down."""
    return [spin - step for step in range(round(2 * spin) + 1)]


def couple(first: float, second: float) -> list[float]:
    """Return the totals that two angular momenta can have, from the lowest up."""
    return [abs(first - second) + step for step in range(round(2 * min(first, second)) + 1)]


@cache
def clebsch_gordan(j1: float, m1: float, j2: float, m2: float, j: float) -> float:
    """Return ⟨j1 m1; j2 m2 | j, m1 + m2⟩ with the signs of Condon and Shortley, by Racah's sum."""
    m = m1 + m2
    if j not in couple(j1, j2) or abs(m) > j or abs(m1) > j1 or abs(m2) > j2:
        return 0.0

    def factorials(*numbers: float) -> int:
        return prod(factorial(round(number)) for number in numbers)

    falling, rising = (j1 + j2 - j, j1 - m1, j2 + m2), (j - j2 + m1, j - j1 - m2)
    total = sum(
        (-1) ** k / factorials(k, *(n - k for n in falling), *(n + k for n in rising))
        for k in range(round(max(0, -min(rising))), round(min(falling)) + 1)
    )
    size = factorials(j + j1 - j2, j - j1 + j2, j1 + j2 - j, j + m, j - m)
    size *= factorials(j1 + m1, j1 - m1, j2 + m2, j2 - m2)
    value = total * sqrt((2 * j + 1) * size / factorials(j1 + j2 + j + 1))
    return value if abs(value) > 1e-12 else 0.0


class TwoBodyDecay(NamedTuple):
    """A vertex `mother` → `a` `b`. Its methods raise ValueError with the rule that is broken."""

    mother: QuantumNumbers
    a: QuantumNumbers
    b: QuantumNumbers
    are_identical: bool = False

    @property
    def helicities(self) -> list[tuple[float, float]]:
        """Those of the two daughters which the mother's spin allows."""
        pairs = ((a, b) for a in self.a.helicities for b in self.b.helicities)
        return [(a, b) for a, b in pairs if abs(a - b) <= self.mother.spin]

    def helicity_amplitudes(self, wave: Wave) -> Array:
        """Return a wave's amplitude for each of the `helicities`."""
        return sum((weight * self._recoupled(*pair) for *pair, weight in wave.states), np.zeros(1))

    def wave(self, label: WaveLabel | None) -> Wave:
        """Return the wave that a chain names, or without a `label` the only one."""
        if label is None:
            first, *others = self.independent_waves()
            if others:
                raise ValueError(f"write the wave after its name: {_listed([first, *others])}")
            return self.wave(first)
        allowed = self._allowed(label)
        if label.helicities:
            return self._of_helicities(label.helicities, allowed)
        first_pair, *more = (pair for pair in allowed if _matches(label, pair))
        if more:
            spins = _listed(WaveLabel(*pair) for pair in (first_pair, *more))
            raise ValueError(f"that wave has several total spins; write {spins}")
        return Wave(first_pair[0], ((*first_pair, 1.0),))

    def independent_waves(self) -> list[WaveLabel]:
        """Return the allowed waves. With a photon, those that repeat lower ones are left out."""
        allowed, kept = self._allowed(None), list[_Pair]()
        for pair in allowed:
            vectors = [self._recoupled(*other) for other in (*kept, pair)]
            kept += [pair] * int(np.linalg.matrix_rank(vectors, 1e-9) == len(vectors))
        return [_shortest(pair, allowed) for pair in kept]

    def _recoupled(self, orbital: float, spin: float) -> Array:
        j, ja, jb = self.mother.spin, self.a.spin, self.b.spin
        return sqrt((2 * orbital + 1) / (2 * j + 1)) * np.array(
            [
                clebsch_gordan(ja, a, jb, -b, spin) * clebsch_gordan(orbital, 0, spin, a - b, j)
                for a, b in self.helicities
            ]
        )

    def _allowed(self, label: WaveLabel | None) -> list[_Pair]:
        """Apply one rule after another, and name the first that leaves nothing for the `label`."""
        mother, a, b = self[:3]
        pairs = sorted(
            (round(orbital), spin)
            for spin in couple(a.spin, b.spin)
            for orbital in couple(mother.spin, spin)
            if not orbital % 1 and orbital < len(WAVES)
        )
        if not pairs:
            spins = "{} -> {} {}".format(*(spin_text(one.spin) for one in (mother, a, b)))
            raise ValueError(f"angular momentum forbids the spins {spins}; check jp")
        parities = (mother.parity or 0) * (a.parity or 0) * (b.parity or 0)
        rules: dict[str, Callable[[int, float], object]] = {
            "angular momentum forbids that wave": lambda _orbital, _spin: True,
            "parity is not conserved": lambda orbital, _: parities in (0, (-1) ** orbital),
            f"{'Fermi' if a.spin % 1 else 'Bose'} symmetry cancels an odd L + S of identical "
            "particles": lambda orbital, spin: not (self.are_identical and (orbital + spin) % 2),
            "a massless particle has no such helicity": lambda orbital, spin: any(
                self._recoupled(orbital, spin)
            ),
        }
        allowed = [pair for pair in pairs if all(holds(*pair) for holds in rules.values())]
        for rule, holds in rules.items():
            pairs = [pair for pair in pairs if holds(*pair) and _matches(label, pair)]
            if not pairs:
                others = _listed(_shortest(pair, allowed) for pair in allowed)
                raise ValueError(f"{rule}; {f'use {others}' if allowed else 'check jp'}")
        return allowed

    def _of_helicities(self, given: tuple[float, ...], allowed: list[_Pair]) -> Wave:
        """Where parity is conserved, the opposite helicities come along, with their sign."""
        if len(given) == 1 and not (self.a.spin and self.b.spin):
            given = (given[0], 0.0) if self.a.spin else (0.0, given[0])
        if given not in self.helicities:
            possible = _listed(WaveLabel(helicities=pair) for pair in self.helicities)
            raise ValueError(f"angular momentum forbids those helicities; use {possible}")
        row = self.helicities.index((given[0], given[1]))
        weights = {pair: float(self._recoupled(*pair)[row]) for pair in allowed}
        if not (size := sum(weight**2 for weight in weights.values())):
            raise ValueError("parity or the daughters' symmetry forbids those helicities")
        states = tuple((*pair, weight / size) for pair, weight in weights.items() if weight)
        return Wave(allowed[0][0], states)


def _matches(label: WaveLabel | None, pair: _Pair) -> bool:
    return label is None or (label.orbital in (None, pair[0]) and label.spin in (None, pair[1]))


def _shortest(pair: _Pair, allowed: list[_Pair]) -> WaveLabel:
    is_alone = [orbital for orbital, _ in allowed].count(pair[0]) == 1
    return WaveLabel(pair[0], None if is_alone else pair[1])


def _listed(labels: Iterable[WaveLabel]) -> str:
    return " or ".join(f"[{label}]" for label in labels)
