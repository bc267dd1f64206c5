"""Ratios of the branching fractions of several signals, in which what they share cancels.

Sources and variations of one name are the same cause in every signal, unless a source is not
`correlated` or differs in kind or rule. So are the statistical errors of the same single tags.
"""

from collections.abc import Mapping

from charmtag.branching.settings import BranchingRatio
from charmtag.systematics.rules import Budgeted
from charmtag.systematics.shifts import Shifts


def merged(signals: Mapping[str, Budgeted]) -> Budgeted:
    """Join one source's shifts in the signals that have it."""
    first = next(iter(signals.values()))
    groups: dict[str, dict[str, Shifts]] = {}
    if all(
        own.correlated and (own.kind, own.rule) == (first.kind, first.rule)
        for own in signals.values()
    ):
        for own in signals.values():
            for key, group in own.groups.items():
                for name, shifts in group.items():
                    groups.setdefault(key, {}).setdefault(name, {}).update(shifts)
        return first._replace(groups=groups)
    for signal, own in signals.items():
        keys = sorted(
            {key for group in own.groups.values() for each in group.values() for key in each}
        )
        for number, component in enumerate(own.components(keys)):
            groups[f"{signal} {number}"] = {"": dict(zip(keys, component, strict=True))}
    kind = first.kind if all(own.kind == first.kind for own in signals.values()) else "mixed"
    return first._replace(kind=kind, rule="quadrature", groups=groups)


def ratio_values(
    values: Mapping[str, float], ratios: Mapping[str, BranchingRatio]
) -> dict[str, float]:
    return {name: values[own.numerator] / values[own.denominator] for name, own in ratios.items()}


def ratio_shifts(
    shifts: Shifts, values: Mapping[str, float], ratios: Mapping[str, BranchingRatio]
) -> Shifts:
    """Return the ratios' shifts, given the nominal branching fractions `values` by signal."""
    moved = {
        name: value + shifts.get(f"branching_fractions.{name}", 0) for name, value in values.items()
    }
    before, after = ratio_values(values, ratios), ratio_values(moved, ratios)
    return {f"ratios.{name}": after[name] - before[name] for name in ratios}


def with_ratios(
    source: Budgeted, values: Mapping[str, float], ratios: Mapping[str, BranchingRatio]
) -> Budgeted:
    groups = {
        key: {name: own | ratio_shifts(own, values, ratios) for name, own in group.items()}
        for key, group in source.groups.items()
    }
    return source._replace(groups=groups)
