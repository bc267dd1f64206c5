"""Parts of a table of selected candidates."""

from collections.abc import Sequence

import numpy as np

from charmtag.arrays import Table, take
from charmtag.expressions import parse


def subset(table: Table, energies: Sequence[float], mode: int | None = None) -> Table:
    rows = np.isin(table["energy"], energies)
    return take(table, rows if mode is None else rows & (table["mode"] == mode))


def passing(table: Table, cut: str) -> Table:
    return take(table, parse(cut).passes(table))


def inside(table: Table, variable: str, window: tuple[float, float]) -> Table:
    values = parse(variable)(table)
    return take(table, (values >= window[0]) & (values <= window[1]))
