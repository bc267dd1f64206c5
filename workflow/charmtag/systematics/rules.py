"""Turning a source's shifts into uncertainties.

Each rule gives independent components. A component is a signed shift of every result, so that
results stay correlated.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.systematics.shifts import Shifts


class Budgeted(NamedTuple):
    """A source's shifts by group and variation. A parameter's up and down make one group."""

    kind: str
    rule: str
    correlated: bool
    groups: dict[str, dict[str, Shifts]]

    def components(self, quantities: Sequence[str]) -> Array:
        """Return (components, quantities)."""
        groups = [
            np.array([[own.get(key, 0.0) for key in quantities] for own in group.values()])
            for group in self.groups.values()
        ]
        if self.rule == "largest_limit" or not groups:
            return np.empty((0, len(quantities)))
        if self.rule == "quadrature":
            return np.array([_largest(group) for group in groups])
        shifts = np.vstack(groups)
        if self.rule == "spread":
            return (shifts - shifts.mean(axis=0)) / np.sqrt(max(len(shifts) - 1, 1))
        return _largest(shifts)[None]


def _largest(shifts: Array) -> Array:
    """Return the largest sizes, with the signs of the first variation against the others."""
    direction = shifts[0] - (shifts[1] if len(shifts) == 2 else 0)
    return np.copysign(np.abs(shifts).max(axis=0), direction)


def totals(sources: Mapping[str, Budgeted], quantities: Sequence[str]) -> dict[str, Any]:
    """Return each source's uncertainties, their totals, and the totals' correlations."""
    components = {name: own.components(quantities) for name, own in sources.items()}
    stacked = np.vstack([np.empty((0, len(quantities))), *components.values()])
    covariance = stacked.T @ stacked
    errors = np.sqrt(covariance.diagonal())
    moved = np.flatnonzero(errors).tolist()

    def named(values: Array) -> dict[str, float]:
        return {key: float(value) for key, value in zip(quantities, values, strict=True) if value}

    return {
        "sources": {
            name: {"kind": own.kind, "errors": named(np.linalg.norm(components[name], axis=0))}
            for name, own in sources.items()
        },
        "total": named(errors),
        "correlations": {
            "names": [quantities[k] for k in moved],
            "matrix": covariance[np.ix_(moved, moved)] / np.outer(errors[moved], errors[moved]),
        },
    }
