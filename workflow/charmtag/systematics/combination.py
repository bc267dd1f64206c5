"""Combining the uncertainties of several signals, so that what they share cancels in a ratio.

Sources and variations of one name are the same cause in every signal, unless a source is not
`correlated` or differs in kind or rule. So are the statistical errors of the same single tags.
A source of the tags is common to two signals as far as they share tags.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from charmtag.branching.settings import BranchingRatio
from charmtag.results.collection import Results
from charmtag.results.kinds import BRANCHING_FRACTIONS, RATIOS
from charmtag.results.quantity import Quantity
from charmtag.systematics.rules import SourceShifts
from charmtag.systematics.shifts import Shifts


def components_of(source: SourceShifts) -> list[Shifts]:
    """Return a source's independent shifts, after its rule."""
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


def by_name(signals: Iterable[Mapping[str, SourceShifts]]) -> dict[str, list[SourceShifts]]:
    """Collect the sources of one name from all signals."""
    parts: dict[str, list[SourceShifts]] = {}
    for sources in signals:
        for name, source in sources.items():
            parts.setdefault(name, []).append(source)
    return parts


def merged(sources: Sequence[SourceShifts]) -> SourceShifts:
    """Join one source's shifts in the signals that have it."""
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


def ratios_of(values: Mapping[str, float], ratios: Mapping[str, BranchingRatio]) -> Results:
    """Return the `ratios` of the branching fractions `values`, which are by signal."""
    quotients = {name: values[r.numerator] / values[r.denominator] for name, r in ratios.items()}
    return Results({RATIOS: {name: Quantity(value) for name, value in quotients.items()}})


def ratio_slopes(
    values: Mapping[str, float], ratios: Mapping[str, BranchingRatio]
) -> dict[str, Shifts]:
    """Return the ratios' derivatives by the branching fractions, for `SourceShifts.propagated`."""
    slopes: dict[str, Shifts] = {}
    for name, ratio in ratios.items():
        top, bottom = values[ratio.numerator], values[ratio.denominator]
        by_input = slopes[f"{RATIOS.key}.{name}"] = defaultdict(float)
        by_input[f"{BRANCHING_FRACTIONS.key}.{ratio.numerator}"] += 1 / bottom
        by_input[f"{BRANCHING_FRACTIONS.key}.{ratio.denominator}"] -= top / bottom**2
    return slopes
