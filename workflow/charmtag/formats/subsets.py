"""Parts of a table of selected candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, take
from charmtag.expressions import parse


def subset(table: Table, energies: Sequence[float], mode: int | None = None) -> Table:
    rows = np.isin(table["energy"], energies)
    return take(table, rows if mode is None else rows & (table["mode"] == mode))


def passing(table: Table, cut: str) -> Table:
    return take(table, parse(cut).passes(table))


def inside(table: Table, variable: str, window: tuple[float, float]) -> Table:
    values = parse(variable)(table)
    return take(table, (values >= window[0]) & (values <= window[1]))


class Counted(NamedTuple):
    """What a fitted yield counts: candidates that pass `keep`, inside `windows`, as (variable,
    edges), in each of the `regions`. The first region is the signal region."""

    selection: str
    windows: list[tuple[str, tuple[float, float]]]
    regions: list[str]
    signal: str
    keep: str

    def in_windows(self, table: Table) -> Table:
        for variable, window in self.windows:
            table = inside(table, variable, window)
        return table

    def in_signal_region(self, table: Table) -> Table:
        return passing(self.in_windows(table), self.regions[0])

    def membership(self, table: Table) -> Array:
        """Return (regions, rows), true where a row lies in a region."""
        return np.array([parse(cut).passes(table) for cut in self.regions])
