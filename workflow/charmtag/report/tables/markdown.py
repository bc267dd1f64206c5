"""Sheets as Markdown."""

import re
from collections.abc import Sequence

from charmtag.report.tables.table_layout import Book, Sheet

_WARNINGS = re.compile(r"^Blind:|\bpartial(?=:)")


def _text(plain: str) -> str:
    return re.sub(r"\||<(?=[A-Za-z/!])|\*(?=\w)|\](?=\()", r"\\\g<0>", " ".join(plain.split()))


def _table(own: Sheet) -> str:
    lines = [own.header, ["---"] * len(own.header), *own.rows]
    body = "".join(f"| {' | '.join(map(_text, line))} |\n" for line in lines)
    return f"## {_text(own.title)}\n\n{body}"


def markdown(tables: Book, signals: Sequence[str] = ()) -> str:
    """`signals` are the folders below, which have tables of their own."""
    notes = [_WARNINGS.sub(r"**\g<0>**", _text(note)) + "\n" for note in tables.notes]
    if links := ", ".join(f"[{name}]({name}/tables.md)" for name in signals):
        notes.append(f"Each signal has its own tables: {links}.\n")
    return "\n".join([f"# {_text(tables.title)}\n", *notes, *map(_table, tables.sheets)])
