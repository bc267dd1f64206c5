"""The results as CSV, with every digit."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from charmtag.exports.results import Folder
from charmtag.formats.results import write_text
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
    results, systematics, matrices = [], [], []
    for own in folders:
        about = (own.summary["data"], own.summary["blinded"], own.summary["systematics"]["partial"])
        origin = (own.analysis, own.signal, *about)
        for kind in own.kinds():
            for name, result in kind.results.items():
                results.append((*origin, kind.key, name, *map(result.get, _NUMBERS)))
        for source, each in own.summary["systematics"]["sources"].items():
            for key, error in each["errors"].items():
                if "signals" not in own.summary or key.startswith("ratios."):
                    systematics.append((*origin, *key.split(".", 1), source, each["kind"], error))
        matrices += [(*origin, each.key, *cell) for each in own.matrices() for cell in each.cells]
    write_csv(target / "results.csv", [*_ORIGIN, "quantity", "name", *_NUMBERS], results)
    header = [*_ORIGIN, "quantity", "name", "source", "kind", "error"]
    write_csv(target / "systematics.csv", header, systematics)
    write_csv(target / "matrices.csv", [*_ORIGIN, "matrix", "row", "column", "value"], matrices)
