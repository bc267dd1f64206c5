"""Ratios of the branching fractions of several signals, in which what they share cancels.

Sources and variations of one name are the same cause in every signal, unless a source is not
`correlated` or differs in kind or rule. So are the statistical errors of the same single tags.
A source of the tags is common to two signals as far as they share tags.
"""

import math
from collections.abc import Iterable, Iterator, Mapping

from charmtag.branching.settings import BranchingRatio
from charmtag.results.collection import Results
from charmtag.results.kinds import BRANCHING_FRACTIONS, RATIOS
from charmtag.results.quantity import Quantity
from charmtag.systematics.rules import SourceShifts
from charmtag.systematics.shifts import Shifts, shifts_between


def components_of(source: SourceShifts) -> list[Shifts]:
    keys = source.moved_keys()
    return [dict(zip(keys, component, strict=True)) for component in source.components(keys)]


def independent(kinds: Iterable[str], components: Iterable[Shifts]) -> SourceShifts:
    """Return the source that is made of independent `components`, from sources of these `kinds`."""
    kind, *others = set(kinds)
    groups = {str(number): {"": shifts} for number, shifts in enumerate(components)}
    return SourceShifts(
        kind="mixed" if others else kind, rule="quadrature", correlated=True, groups=groups
    )


def _by_tag(joined: SourceShifts, signals: Iterable[SourceShifts]) -> Iterator[Shifts]:
    """Give each tag an independent part of a source, with its share of the variance.

    Each signal keeps its uncertainty. Two signals are correlated by Σ √(s₁ s₂) over the tags'
    shares, which is 1 for the same tags in the same proportions, and 0 without a common tag.
    """
    shares = {key: source.tag_shares for source in signals for key in source.moved_keys()}
    for component in components_of(joined):
        for tag in dict.fromkeys(tag for by_tag in shares.values() for tag in by_tag):
            yield {key: n * math.sqrt(shares[key].get(tag, 0)) for key, n in component.items()}


def merged(signals: Mapping[str, SourceShifts]) -> SourceShifts:
    """Join one source's shifts in the signals that have it."""
    sources = list(signals.values())
    natures = {(source.kind, source.rule, bool(source.tag_shares)) for source in sources}
    if len(natures) > 1 or not all(source.correlated for source in sources):
        components = (shifts for source in sources for shifts in components_of(source))
        return independent((source.kind for source in sources), components)
    groups: dict[str, dict[str, Shifts]] = {}
    errors: dict[str, Shifts] = {}
    for source in sources:
        for key, group in source.groups.items():
            for name, shifts in group.items():
                groups.setdefault(key, {}).setdefault(name, {}).update(shifts)
                errors.setdefault(name, {}).update(source.shift_errors.get(name, {}))
    joined = sources[0].replace(groups=groups, shift_errors=errors)
    return independent([joined.kind], _by_tag(joined, sources)) if joined.tag_shares else joined


def ratios_of(
    values: Mapping[str, float], ratios: Mapping[str, BranchingRatio], shifts: Shifts | None = None
) -> Results:
    """Return the ratios of the branching fractions `values`, by signal, after any `shifts`."""
    moved = {
        name: value + (shifts or {}).get(f"{BRANCHING_FRACTIONS.key}.{name}", 0)
        for name, value in values.items()
    }
    found = {
        name: Quantity(moved[r.numerator] / moved[r.denominator]) for name, r in ratios.items()
    }
    return Results({RATIOS: found})


def with_ratios(
    source: SourceShifts, values: Mapping[str, float], ratios: Mapping[str, BranchingRatio]
) -> SourceShifts:
    """Add the ratios' shifts to a source, given the nominal branching fractions by signal."""
    nominal = ratios_of(values, ratios)
    groups = {
        key: {
            name: shifts | shifts_between(nominal, ratios_of(values, ratios, shifts))
            for name, shifts in group.items()
        }
        for key, group in source.groups.items()
    }
    return source.replace(groups=groups)
