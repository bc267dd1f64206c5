"""The results as CSV, with every digit."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from charmtag.exports.results import Folder
from charmtag.formats.results import plain, write_text
from charmtag.results.quantity import STATISTICAL

_ORIGIN = ("analysis", "signal", "data", "blinded", "partial_systematics")
_NUMBERS = (
    "value",
    "lower",
    "upper",
    *STATISTICAL,
    "syst",
    "confidence",
    "uncorrected",
    "generated",
)
_STARTS_A_FORMULA = ("=", "+", "-", "@")


def _cell(content: object) -> object:
    """An apostrophe makes a spreadsheet take text as text."""
    if isinstance(content, bool):
        return str(content).lower()
    if isinstance(content, str) and content.lstrip().startswith(_STARTS_A_FORMULA):
        return f"'{content}"
    return content


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    # All text is quoted, or a spreadsheet that splits at semicolons would find a new cell in it.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(content) for content in row] for row in (header, *rows))
    write_text(path, text.getvalue())


def write_csv_files(target: Path, folders: Sequence[Folder]) -> None:
    """Write results.csv, systematics.csv and matrices.csv into the folder `target`."""
    results, systematics, matrices = [], [], []
    for folder in folders:
        summary, exported = folder.summary, folder.results.by_key()
        about = (summary.data, summary.blinded, summary.systematics.partial)
        origin = (folder.analysis, folder.signal, *about)
        for quantity in folder.results:
            numbers = plain(quantity)
            other = quantity.other_error()
            total = math.hypot(quantity.error("stat"), other, quantity.error("syst"))
            cells = (*map(numbers.get, _NUMBERS), other or None, total if total > 0 else None)
            results.append((*origin, quantity.kind.key, quantity.name, *cells))
        for name, source in summary.systematics.sources.items():
            for key in (key for key in source.errors if key in exported):
                systematics.append(
                    (*origin, *key.split(".", 1), name, source.kind, source.errors[key])
                )
        matrices += [(*origin, m.key, *cell) for m in folder.matrices() for cell in m.cells]
    header = [*_ORIGIN, "quantity", "name", *_NUMBERS, "other_stat", "total_error"]
    write_csv(target / "results.csv", header, results)
    header = [*_ORIGIN, "quantity", "name", "source", "kind", "error"]
    write_csv(target / "systematics.csv", header, systematics)
    write_csv(target / "matrices.csv", [*_ORIGIN, "matrix", "row", "column", "value"], matrices)
