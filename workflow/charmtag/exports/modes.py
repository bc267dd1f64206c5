"""The table of all modes as CSV: one row for each signal that has a branching fraction."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from charmtag.exports.csv_files import write_csv
from charmtag.exports.results import Folder
from charmtag.report.tables.results import results_of_a_mode

_COLUMNS = ("yield", "efficiency", "branching_fraction", "asymmetry")
_NUMBERS = ("", "_stat", "_other_stat", "_syst")


def _numbers(folder: Folder) -> Iterator[float | None]:
    for quantity in results_of_a_mode(folder.summary):
        if quantity is None:
            yield from [None] * len(_NUMBERS)
        else:
            yield from (
                quantity.value,
                quantity.stat,
                quantity.other_error() or None,
                quantity.syst,
            )


def write_modes(path: Path, folders: Sequence[Folder]) -> None:
    header = ["analysis", "signal", "data", "blinded", "partial_systematics", "decay"]
    header += [column + number for column in _COLUMNS for number in _NUMBERS]
    rows = []
    for folder in (folder for folder in folders if folder.summary.sensitivity is not None):
        summary = folder.summary
        about = (summary.data, summary.blinded, summary.systematics.partial)
        rows.append([folder.analysis, folder.signal, *about, *folder.decays, *_numbers(folder)])
    write_csv(path, header, rows)
