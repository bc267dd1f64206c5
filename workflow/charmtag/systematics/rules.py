"""Turning a source's shifts into uncertainties.

Each rule gives independent components. A component is a signed shift of every result, so that
results stay correlated.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np

from charmtag.core.arrays import Array
from charmtag.results.records import Number, Record, correlation_matrix
from charmtag.results.uncertainties import NOISE_SIGMAS, SourceErrors, Systematics
from charmtag.systematics.shifts import Shifts


class SourceShifts(Record):
    """A source's shifts by group, variation and result. A parameter's up and down are one group.

    Attributes:
        shift_errors: by variation and result, the statistical uncertainties that are known.
        holds: the statistical error that it counts as systematic, such as mc_stat.
        tag_shares: for a source of the tags, each tag's share of it, by the tag's decay.
    """

    kind: str
    rule: str
    correlated: bool
    groups: dict[str, dict[str, dict[str, Number]]]
    shift_errors: dict[str, dict[str, float]] = {}
    holds: str | None = None
    tag_shares: dict[str, float] = {}

    def moved_keys(self) -> list[str]:
        return sorted({key for group in self.groups.values() for s in group.values() for key in s})

    def components(self, keys: Sequence[str]) -> Array:
        """Return the independent shifts of the results `keys`, as (components, keys)."""
        groups = [
            np.array([[shifts.get(key, 0.0) for key in keys] for shifts in group.values()])
            for group in self.groups.values()
        ]
        if self.rule == "largest_limit" or not groups:
            return np.empty((0, len(keys)))
        if self.rule == "quadrature":
            return np.array([_largest(group) for group in groups])
        shifts = np.vstack(groups)
        if self.rule == "spread":
            return (shifts - shifts.mean(axis=0)) / np.sqrt(max(len(shifts) - 1, 1))
        return _largest(shifts)[None]

    def propagated(self, slopes: Mapping[str, Shifts], keeps_inputs: bool = True) -> Self:
        """Add the shifts of functions of the results, to first order.

        Each variation is carried through first, and the source's rule applies afterwards.

        Args:
            slopes: by each function's key, its derivatives by the results that it uses.
            keeps_inputs: whether the shifts of the present results stay beside the new ones.
        """

        def carried(shifts: Shifts) -> Shifts:
            added = {
                key: sum(slope * shifts.get(used, 0.0) for used, slope in by_input.items())
                for key, by_input in slopes.items()
            }
            return (shifts if keeps_inputs else {}) | {key: n for key, n in added.items() if n}

        groups = {
            key: {name: carried(shifts) for name, shifts in group.items()}
            for key, group in self.groups.items()
        }
        return self.replace(groups=groups)


def covariance(sources: Iterable[SourceShifts], keys: Sequence[str]) -> Array:
    """Return the covariance of the results `keys` from independent sources, as (keys, keys)."""
    components = np.vstack([np.empty((0, len(keys))), *(s.components(keys) for s in sources)])
    return components.T @ components


def _largest(shifts: Array) -> Array:
    """Return each result's largest shift.

    Its sign is that of the first variation, or for a pair that of the first minus the second.
    """
    direction = shifts[0] - (shifts[1] if len(shifts) == 2 else 0)
    return np.copysign(np.abs(shifts).max(axis=0), direction)


def _with_noise(errors: SourceErrors, source: SourceShifts) -> SourceErrors:
    variations = [item for group in source.groups.values() for item in group.items()]
    shift_errors, only_noise = {}, []
    for key in errors.errors:
        pairs = [
            (abs(shifts[key]), source.shift_errors.get(name, {}).get(key, 0.0))
            for name, shifts in variations
            if shifts.get(key)
        ]
        if error := max(pairs)[1]:
            shift_errors[key] = error
        if all(shift < NOISE_SIGMAS * error for shift, error in pairs):
            only_noise.append(key)
    if not shift_errors:
        return errors
    return errors.replace(shift_errors=shift_errors, only_noise=only_noise)


def totals(
    sources: Mapping[str, SourceShifts], keys: Sequence[str], left_out: Sequence[str] = ()
) -> Systematics:
    """Return each source's uncertainties of the results `keys`, with totals and correlations.

    `left_out` names the sources that are configured, but that this run did not evaluate.
    """
    components = {name: source.components(keys) for name, source in sources.items()}
    total = covariance(sources.values(), keys)
    errors = np.sqrt(total.diagonal())
    moved = np.flatnonzero(errors).tolist()

    def named(values: Array) -> dict[str, float]:
        return {key: float(value) for key, value in zip(keys, values, strict=True) if value}

    return Systematics(
        partial=bool(left_out),
        left_out=list(left_out),
        sources={
            name: _with_noise(
                SourceErrors(
                    kind=source.kind, errors=named(np.linalg.norm(components[name], axis=0))
                ),
                source,
            )
            for name, source in sources.items()
        },
        total=named(errors),
        correlations=correlation_matrix([keys[k] for k in moved], total[np.ix_(moved, moved)]),
    )
