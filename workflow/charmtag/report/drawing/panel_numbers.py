"""The numbers that panels show, as a CSV file. It holds nothing that is not drawn."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from charmtag.core.atomic import atomic_path
from charmtag.report.drawing.legends import Key
from charmtag.report.drawing.panels import Panel, Series

_COLUMNS = ("x", "x_low", "x_high", "y", "y_low", "y_high", "z")


def label_of(series: Series, keys: Mapping[str, Key]) -> str:
    """Return the name under which the legend shows that look, if it does."""
    return next((label for label, key in keys.items() if key.look == series.look), "")


def _rows(panel: Panel, keys: Mapping[str, Key]) -> Iterator[list[str]]:
    for series in panel.series:
        given = np.broadcast_arrays(*(series.numbers.get(name, np.nan) for name in _COLUMNS))
        names = [*panel.labels, label_of(series, keys)]
        for row in np.column_stack([np.ravel(column) for column in given]).tolist():
            yield [*names, *("" if np.isnan(number) else f"{number:.8g}" for number in row)]


def write_numbers(path: Path, panels: Sequence[Panel], keys: Mapping[str, Key], stamp: str) -> None:
    """Write a row for each point or bin. The `stamp` says whose data they are, or that of a toy."""
    across = next((panel.labels[0] for panel in panels if panel.labels[0]), "")
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["origin", "x_axis", "y_axis", "series", *_COLUMNS])
        for panel in panels:
            writer.writerows([stamp, x or across, *rest] for x, *rest in _rows(panel, keys))
