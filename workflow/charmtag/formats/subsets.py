"""Parts of a table of selected candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, take
from charmtag.expressions import parse


def subset(table: Table, energies: Sequence[float], mode: int | None = None) -> Table:
    """Return the rows at these collision `energies` (GeV), and of the tag `mode` if given."""
    rows = np.isin(table["energy"], energies)
    return take(table, rows if mode is None else rows & (table["mode"] == mode))


def passing(table: Table, cut: str) -> Table:
    """Return the rows that pass the expression `cut`."""
    return take(table, parse(cut).passes(table))


def inside(table: Table, variable: str, window: tuple[float, float]) -> Table:
    """Return the rows in which the expression `variable` lies in `window`, edges included."""
    values = parse(variable)(table)
    return take(table, (values >= window[0]) & (values <= window[1]))


class CountedCandidates(NamedTuple):
    """The definition of the candidates that a fitted yield counts.

    They belong to `selection`, pass the cut `keep`, and lie inside all `windows`, each of which is
    a variable and its edges. `regions` holds a cut for each region that is counted, with the signal
    region first. `signal` is the cut that marks true signal in MC.
    """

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
        """Return a mask of shape (regions, rows), which is true where a row lies in a region."""
        return np.array([parse(cut).passes(table) for cut in self.regions])
