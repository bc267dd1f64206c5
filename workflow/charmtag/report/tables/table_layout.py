"""Tables as plain text, from which Markdown, HTML and LaTeX are all made."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from charmtag.formats.results import read_json, write_json

Topic = Literal["results", "amplitudes", "yields", "selection", "systematics", "toys", "checks"]
TOPICS: tuple[str, ...] = get_args(Topic)


class Sheet(NamedTuple):
    """One table. `key` is an identifier, unique in its file, and `topic` one of TOPICS."""

    key: str
    topic: str
    title: str
    header: list[str]
    rows: list[list[str]]


class Book(NamedTuple):
    """The tables of one folder, with what a reader must know of all of them."""

    title: str
    notes: list[str]
    sheets: list[Sheet]


def sheet(
    key: str, topic: Topic, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> Sheet:
    """Return a sheet without its empty columns."""
    body = [["" if cell is None else str(cell) for cell in row] for row in rows]
    kept = [k for k in range(len(header)) if any(row[k] for row in body)]
    cells = [[row[k] for k in kept] for row in body]
    return Sheet(key, topic, title, [header[k] for k in kept], cells)


def book(title: str, notes: Iterable[str], sheets: Iterable[Sheet]) -> Book:
    """Leave out the empty sheets, order the rest by topic, and make their keys distinct."""
    found: dict[str, Sheet] = {}
    for own in sorted(sheets, key=lambda own: TOPICS.index(own.topic)):
        key = re.sub(r"\W", "_", own.key, flags=re.ASCII)
        while key in found:
            key += "_"
        if own.header:
            found[key] = own._replace(key=key)
    return Book(title, list(notes), list(found.values()))


def write_book(path: Path, tables: Book, **about: object) -> None:
    sheets = [own._asdict() for own in tables.sheets]
    write_json(path, about | tables._asdict() | {"sheets": sheets})


def read_book(path: Path) -> Book:
    stored = read_json(path)
    return Book(stored["title"], stored["notes"], [Sheet(**own) for own in stored["sheets"]])


def read_sheets(path: Path) -> list[Sheet]:
    return read_book(path).sheets
