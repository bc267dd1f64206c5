"""Single-tag yields and efficiencies from another analysis, and their table as a text file."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveFloat

from charmtag.core.errors import InputError, shortened
from charmtag.core.text_files import open_text
from charmtag.settings.documents import Settings

COLUMNS = ("group", "mode", "count", "count_error", "efficiency", "efficiency_error")
_OTHER_NAMES = {"yield": "count", "tag": "mode", "energy_group": "group", "eff": "efficiency"}
_SEPARATORS = ";\t|,"


class GivenTag(Settings):
    """Each is a value and its error."""

    count: tuple[PositiveFloat, NonNegativeFloat]
    efficiency: tuple[Annotated[float, Field(gt=0, le=1)], NonNegativeFloat]


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _column(title: str) -> str:
    name = re.sub(r"[\W_]+", "_", title.lower()).strip("_")
    stem = re.sub("_err(or)?$", "", name)
    return _OTHER_NAMES.get(stem, stem) + "_error" * (stem != name)


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the place and the cells of each line below the header; `%` moves into the cells."""
    header: list[str] = []
    with open_text(path, lenient=True) as file:
        for number, whole in enumerate(file, 1):
            line = whole.partition("#")[0].rstrip()
            if not line.strip(_SEPARATORS + ' "-:'):
                continue
            if not header:
                separator = next((sign for sign in _SEPARATORS if sign in line), None)
                titles = _cells(line, separator)
                header = titles if {*COLUMNS} <= {*map(_column, titles)} else []
            elif (cells := _cells(line, separator)) != header:
                if any(cells[len(header) :]):
                    raise ValueError(f"{path}:{number}: more cells than the header has; mend it")
                pairs = zip(header, cells, strict=False)
                yield f"{path}:{number}", {_column(t): c + "%" * ("%" in t) for t, c in pairs}
    if not header:
        raise ValueError(f"{path}: has no header; name the columns {', '.join(COLUMNS)}")


def _number(place: str, column: str, cell: str) -> float:
    try:
        value = float(cell.rstrip("% ").replace(",", "."))
    except ValueError:
        raise ValueError(f"{place}: {column}: '{shortened(cell, 40)}' is no number") from None
    if column.startswith("count") and re.fullmatch(r"\d{1,3},\d{3}", cell):
        raise ValueError(f"{place}: {column}: '{cell}' is ambiguous; write it without the comma")
    return value / 100 if cell.endswith("%") else value


def _tag(place: str, row: dict[str, str]) -> dict[str, Any]:
    count, count_error, share, share_error = (
        _number(place, column, row.get(column, "")) for column in COLUMNS[2:]
    )
    for column in ("count", "count_error") if "," in row["efficiency"] else ():
        if "." in row[column]:
            raise ValueError(
                f"{place}: {column}: '{row[column]}' is ambiguous beside decimal commas; "
                "write it without the point"
            )
    if not (0 < share <= 1 and 0 <= share_error < share):
        raise ValueError(
            f"{place}: an efficiency lies between 0 and 1, and exceeds its error; "
            "for percent, put % in the header of both columns"
        )
    return {"count": (count, count_error), "efficiency": (share, share_error)}


def read_tag_table(path: Path) -> dict[str, dict[str, Any]]:
    """Return the tags by energy group and mode, or raise ValueError."""
    table: dict[str, dict[str, Any]] = {}
    try:
        for place, row in _rows(path):
            tag, modes = _tag(place, row), table.setdefault(row.get("group", ""), {})
            if modes.setdefault(row.get("mode", ""), tag) is not tag:
                raise ValueError(f"{place}: this group and mode appear twice; remove one")
    except (InputError, csv.Error) as error:
        raise ValueError(str(error)) from None
    if not table:
        raise ValueError(f"{path}: has no rows; add one for each energy group and tag mode")
    return table
