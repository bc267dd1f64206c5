"""Tables as Markdown."""

import re
from collections.abc import Iterable

from charmtag.report.tables.table_layout import TableSet, TextTable

_WARNINGS = re.compile(r"^Blind:|\bpartial(?=:)")


def _text(plain: str) -> str:
    return re.sub(r"\||<(?=[A-Za-z/!])|\*(?=\w)|\](?=\()", r"\\\g<0>", " ".join(plain.split()))


def _table(table: TextTable) -> str:
    lines = [table.header, ["---"] * len(table.header), *table.rows]
    body = "".join(f"| {' | '.join(map(_text, line))} |\n" for line in lines)
    return f"## {_text(table.title)}\n\n{body}"


def markdown(tables: TableSet, signals: Iterable[str] = ()) -> str:
    """Return the text of tables.md, with links to the tables of any `signals` below its folder."""
    notes = [_WARNINGS.sub(r"**\g<0>**", _text(note)) + "\n" for note in tables.notes]
    if links := ", ".join(f"[{name}]({name}/tables.md)" for name in signals):
        notes.append(f"Each signal has its own tables: {links}.\n")
    return "\n".join([f"# {_text(tables.title)}\n", *notes, *map(_table, tables.tables)])
