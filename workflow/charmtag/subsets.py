"""Parts of a table of selected candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.arrays import Array, Table, take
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
    """What a fitted yield counts: candidates inside `windows`, as (variable, edges), with the
    factors of `regions`, as (cut, factor). The first region is the signal region."""

    selection: str
    windows: list[tuple[str, tuple[float, float]]]
    regions: list[tuple[str, float]]
    signal: str

    def in_windows(self, table: Table) -> Table:
        for variable, window in self.windows:
            table = inside(table, variable, window)
        return table

    def in_signal_region(self, table: Table) -> Table:
        return passing(self.in_windows(table), self.regions[0][0])

    def factors(self, table: Table) -> Array:
        return np.sum([factor * parse(cut).passes(table) for cut, factor in self.regions], axis=0)
