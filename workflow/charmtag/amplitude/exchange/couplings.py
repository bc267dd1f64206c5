"""Another program's pairs of real unknowns, as the couplings of a model file."""

import cmath
import math
import re
from collections.abc import Callable, Mapping

from charmtag.amplitude.exchange.unknowns import Pair, Unknowns
from charmtag.expressions.spelling import MAX_LENGTH
from charmtag.settings.documents import Tree

_DIGITS = 12


def number_text(number: complex) -> str:
    """Write a number for a formula.

    >>> [number_text(z) for z in (0.5, -2j, 1 - 1j, cmath.exp(1j * math.pi))]
    ['0.5', '-2 * i', '(1 - 1 * i)', '-1']
    """
    real, imaginary = (x * (abs(x) > 1e-13 * abs(number)) for x in (number.real, number.imag))
    if not imaginary:
        return f"{real:.{_DIGITS}g}"
    if not real:
        return f"{imaginary:.{_DIGITS}g} * i"
    return f"({real:.{_DIGITS}g} {'+-'[imaginary < 0]} {abs(imaginary):.{_DIGITS}g} * i)"


def product_text(number: complex, names: list[str]) -> str:
    spelled = [name if name.isidentifier() else f"`{name}`" for name in names]
    factors = [number_text(number), *spelled]
    return " * ".join(factors[factors[0] == "1" and bool(names) :])


def polar_keys(number: complex) -> Tree:
    magnitude, phase = (float(f"{x:.{_DIGITS + 2}g}") for x in cmath.polar(number))
    return {"magnitude": magnitude, "phase": phase}


class CouplingWriter:
    """`names` are those of the pairs in the model file.

    `declare` adds a real coupling for an unknown that no pair can stand for, and returns its name.
    `note` records what a fit will treat differently.
    """

    def __init__(
        self,
        unknowns: Unknowns,
        names: Mapping[Pair, str],
        declare: Callable[[str, Tree], str],
        note: Callable[[str, str], None],
    ) -> None:
        self._unknowns, self._declare, self._note = unknowns, declare, note
        self._names, self._reals = names, dict[str, str]()
        self.plain = {pair: keys for pair in names if (keys := self._untied(pair)) is not None}

    def keys(self, pair: Pair) -> Tree:
        if pair in self.plain:
            return self.plain[pair]
        return {"equals": self._proportional(pair) or self._formula(pair)}

    def _untied(self, pair: Pair) -> Tree | None:
        """Return the keys of a coupling that needs no formula."""
        unknowns, parts = self._unknowns, pair[:2]
        if not unknowns.moves(*parts) <= {*parts} or any(
            unknowns.table[name].tie and unknowns.moves(name) for name in parts
        ):
            return None
        (a, b), floats = map(unknowns.values.__getitem__, parts), [*map(unknowns.moves, parts)]
        keys = polar_keys(pair.value(unknowns.values))
        if not any(floats):
            return keys | {"fixed": True}
        if pair.radians is not None:
            if not floats[1]:
                keys = {"magnitude": a, "phase": b * pair.radians, "fixed": "phase"}
            elif not floats[0]:
                keys["fixed"] = "magnitude"
        elif not all(floats):
            if (b if floats[0] else a) != 0:
                return None
            keys = {"magnitude": a + b, "phase": 0 if floats[0] else math.pi / 2, "fixed": "phase"}
        return self._bounded(pair, keys)

    def _bounded(self, pair: Pair, keys: Tree) -> Tree:
        values = self._unknowns.values
        for name, part, unit in zip(pair[:2], keys, (1, pair.radians or 1), strict=False):
            unknown = self._unknowns.table[name]
            if unknown.is_free and unknown.sigma:
                self._note(name, "it has no constraint here")
            if not (unknown.is_free and unknown.bounds):
                continue
            is_kept = pair.radians and keys["magnitude"] * values[pair.first] >= 0
            if is_kept and math.isfinite(sum(unknown.bounds)):
                bounds = keys.get("bounds", {}) | {part: [edge * unit for edge in unknown.bounds]}
                keys = keys | {part: unknown.value * unit, "bounds": bounds}
            else:
                self._note(name, "it has no bounds here")
        return keys

    def _proportional(self, pair: Pair) -> str | None:
        """Recognise a fixed multiple of another coupling, by moving that."""
        unknowns = self._unknowns
        moves = unknowns.moves(*pair[:2])
        for other in (other for other in self.plain if unknowns.moves(*other[:2]) == moves):
            ratios = []
            for step in (0.0123, 0.0456):
                moved = {n: unknowns.values[n] + step * k for k, n in enumerate(sorted(moves), 1)}
                values = unknowns.values_with(moved)
                ratios.append(pair.value(values) / (other.value(values) or math.nan))
            if cmath.isclose(*ratios, rel_tol=1e-12):
                return product_text(ratios[0], [self._names[other]])
        return None

    def _formula(self, pair: Pair) -> str:
        first, second = map(self._expression, pair[:2])
        if pair.radians is None:
            return f"{first} + i * {second}"
        return f"{first} * exp({number_text(1j * pair.radians)} * {second})"

    def _expression(self, name: str, depth: int = 0) -> str:
        unknown, value = self._unknowns.table[name], self._unknowns.values[name]
        if not self._unknowns.moves(name):
            return f"({number_text(value)})"
        if unknown.tie:
            if depth > 10:
                raise ValueError(f"the ties of {name} nest too deeply; write them out")
            text = re.sub(
                "`(.*?)`", lambda match: self._expression(match[1], depth + 1), unknown.tie
            )
            if len(text) > MAX_LENGTH:
                raise ValueError(f"the tie of {name} is too long; simplify it")
            return f"({text})"
        for pair in (pair for pair in self.plain if name in pair[:2]):
            return self._part_of(pair, name == pair.first)
        if name not in self._reals:
            keys = {"magnitude": value, "phase": 0, "fixed": "phase"}
            self._reals[name] = self._declare(name, keys)
        return f"re(`{self._reals[name]}`)"

    def _part_of(self, pair: Pair, is_first: bool) -> str:
        """Turn a polar coupling back by its start, which keeps the phase from its branch cut."""
        coupling, (size, angle) = f"`{self._names[pair]}`", map(self._unknowns.values.get, pair[:2])
        if pair.radians is None:
            return f"{'re' if is_first else 'im'}({coupling})"
        assert size is not None and angle is not None
        sign = math.copysign(1, size)
        turned = f"{coupling} * {number_text(sign * cmath.exp(-1j * angle * pair.radians))}"
        if not is_first:
            return f"({number_text(angle)} + arg({turned}) / {number_text(pair.radians)})"
        has_sign = self.plain[pair].get("fixed") == "phase"
        return f"({sign:g} * {f're({turned})' if has_sign else f'abs({coupling})'})"
