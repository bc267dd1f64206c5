"""Dividing the selected candidates among the categories of a named fit."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.yields.named.settings import NamedFit

Window = tuple[float, float] | None


class CategoryRows(NamedTuple):
    """One category: the candidates of some `energies` and `modes` that pass `keep`.

    `mode` is its tag mode if it has just one, and `windows` has an entry for each axis.
    """

    energies: list[float]
    modes: list[int]
    keep: str
    mode: str | None
    windows: list[Window]


@dataclass(frozen=True)
class FitSetup:
    """The fit `name`, with its `parts` by their names. Without categories, that name is ""."""

    name: str
    fit: NamedFit
    parts: dict[str, CategoryRows]
    energy_groups: dict[str, list[float]]
    mode_ids: dict[str, int]

    def rows(self, table: Table, part: CategoryRows) -> Array:
        """Mark the candidates of one category that lie in the fit's range."""
        rows = np.isin(table["energy"], part.energies) & np.isin(table["mode"], part.modes)
        for axis in self.fit.axes:
            values = parse(axis.variable)(table)
            rows &= (values >= axis.range[0]) & (values <= axis.range[1])
        return rows & parse(part.keep).passes(table)

    def data_rows(self, data: Table) -> dict[str, Array]:
        """Mark the fitted candidates of each category, or refuse categories that overlap."""
        is_kept = parse(self.fit.keep).passes(data)
        rows = {name: self.rows(data, part) & is_kept for name, part in self.parts.items()}
        for first, second in combinations(rows, 2):
            if shared := int(np.sum(rows[first] & rows[second])):
                raise InputError(
                    f"the categories {first} and {second} share {shared} candidates; "
                    "make their cuts exclude each other"
                )
        return rows
