"""Tables as plain text, from which Markdown, HTML and LaTeX are all made."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from pydantic import Field

from charmtag.results.quantity import Topic
from charmtag.results.records import Origin, Record


class TextTable(NamedTuple):
    """One table. Its `key` is an identifier, which is unique in its file."""

    key: str
    topic: Topic
    title: str
    header: list[str]
    rows: list[list[str]]

    def as_json(self) -> dict[str, object]:
        return self._asdict()


class TableSet(Record):
    """tables.json: the tables of one folder, with `notes` that apply to all of them."""

    data: Origin
    blinded: bool
    title: str
    notes: list[str]
    tables: list[TextTable] = Field(alias="sheets")


def text_table(
    key: str, topic: Topic, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> TextTable:
    """Return a table without its empty columns."""
    body = [["" if cell is None else str(cell) for cell in row] for row in rows]
    kept = [k for k in range(len(header)) if any(row[k] for row in body)]
    cells = [[row[k] for k in kept] for row in body]
    return TextTable(key, topic, title, [header[k] for k in kept], cells)


def arranged(tables: Iterable[TextTable]) -> list[TextTable]:
    """Leave out the empty tables, order the rest by topic, and make their keys distinct."""
    found: dict[str, TextTable] = {}
    for table in sorted(tables, key=lambda table: get_args(Topic).index(table.topic)):
        key = re.sub(r"\W", "_", table.key, flags=re.ASCII)
        while key in found:
            key += "_"
        if table.header:
            found[key] = table._replace(key=key)
    return list(found.values())
