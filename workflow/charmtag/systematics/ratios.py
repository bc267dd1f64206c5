"""Ratios of the branching fractions of several signals, in which what they share cancels.

Sources and variations of one name are the same cause in every signal, unless a source is not
`correlated` or differs in kind or rule. So are the statistical errors of the same single tags.
"""

from collections.abc import Mapping

from charmtag.branching.settings import BranchingRatio
from charmtag.results.collection import Results
from charmtag.results.kinds import BRANCHING_FRACTIONS, RATIOS
from charmtag.results.quantity import Quantity
from charmtag.systematics.rules import SourceShifts
from charmtag.systematics.shifts import Shifts, shifts_between


def merged(signals: Mapping[str, SourceShifts]) -> SourceShifts:
    """Join one source's shifts in the signals that have it."""
    first = next(iter(signals.values()))
    groups: dict[str, dict[str, Shifts]] = {}
    if all(
        source.correlated and (source.kind, source.rule) == (first.kind, first.rule)
        for source in signals.values()
    ):
        for source in signals.values():
            for key, group in source.groups.items():
                for name, shifts in group.items():
                    groups.setdefault(key, {}).setdefault(name, {}).update(shifts)
        return first.replace(groups=groups)
    for signal, source in signals.items():
        variations = (shifts for group in source.groups.values() for shifts in group.values())
        keys = sorted({key for shifts in variations for key in shifts})
        for number, component in enumerate(source.components(keys)):
            groups[f"{signal} {number}"] = {"": dict(zip(keys, component, strict=True))}
    kind = first.kind if all(source.kind == first.kind for source in signals.values()) else "mixed"
    return first.replace(kind=kind, rule="quadrature", groups=groups)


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
