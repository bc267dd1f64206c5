"""A table as LaTeX tables that fit the page: long ones break, and wide ones are split."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache

from charmtag.exports.latex_text import escaped, typeset
from charmtag.report.math_text import as_latex, as_plain
from charmtag.report.tables.table_layout import TextTable

# In points, for \footnotesize in a 10 pt document with a line of 17 cm.
_LINE, _PADDING, _WIDEST_HEADING = 482, 8, 80
_WIDEST_TEXT, _NARROWEST_TEXT = 300, 110
_WIDEST_LABEL = 150  # in a table that is split
_LETTERS = dict.fromkeys(" .,:;()[]il", 2.9) | dict.fromkeys("mw%&+-<>=#@", 6.9)
_SMALL_LETTER, _CAPITAL = 4.4, 6.9
_PIECE = re.compile(r"\(?[^ _,{(/]{1,24}(?:[ _,{/]|(?<! )\()*|[ _,{(/]+")
_NUMBER = re.compile(r"(?:[<>] )?[-+]?\d[-+\d.% ±to/*]*( \([a-z ]+\))?")
_ASYMMETRIC = re.compile(r"(?<![^ ])(-?[\d.]+) \+([\d.]+) -([\d.]+)(?![^ ])")
_UNBROKEN_ROWS = 30  # A table with no more than these stays on one page.
_FIRST_ROWS = 5  # A longer one starts with at least these.


def _with_math(text: str) -> str:
    """Stack an asymmetric error, as in 3.4 +0.7 -0.6."""
    return text if "$" in text else _ASYMMETRIC.sub(r"$\1^{+\2}_{-\3}$", text)


@cache
def _width(text: str) -> int:
    if "$" in text:
        text = as_plain(text)
    others = (
        _CAPITAL if letter.isupper() or not letter.isascii() else _SMALL_LETTER for letter in text
    )
    return 1 + math.ceil(sum(map(_LETTERS.get, text, others)))


@cache
def _breakable(text: str) -> str:
    """Let names and formulas break, which have no spaces to break at."""

    def in_pieces(plain: str) -> str:
        words = (_PIECE.findall(word) for word in plain.replace(" -> ", " → ").split())
        return " ".join(r"\allowbreak{}".join(map(escaped, pieces)) for pieces in words)

    return as_latex(_with_math(text), in_pieces)


@cache
def _math_width(text: str) -> int:
    """Return that of the widest stretch of math, which breaks only at an arrow or a comma."""
    formulas = (as_plain(math) for math in re.findall(r"\$[^$]*\$", text))
    pieces = (piece for math in formulas for piece in re.findall("[^→,]+.?", math))
    return min(max(map(_width, pieces), default=0), _WIDEST_TEXT)


def _unbroken_width(cell: str) -> int:
    return _width(cell) if _NUMBER.fullmatch(cell) else _math_width(cell)


def _heading_width(heading: str) -> int:
    words = _PIECE.findall(re.sub(r"\$[^$]*\$", " ", heading))
    return max([_math_width(heading), *map(_width, words)])


def _fits(widths: Sequence[int]) -> bool:
    return sum(widths) + _PADDING * len(widths) <= _LINE


def _widths(table: TextTable) -> list[int]:
    """Headings wrap first, and then long text."""
    needed = [
        max([_heading_width(title), *(_width(row[k]) for row in table.rows)])
        for k, title in enumerate(table.header)
    ]
    least = [
        max(map(_unbroken_width, cells)) for cells in zip(table.header, *table.rows, strict=True)
    ]
    headings = (min(_width(title), _WIDEST_HEADING) for title in table.header)
    choices = [list(map(max, needed, headings))]
    # The more text a column holds, the more room it keeps.
    amounts = [
        sum(map(_width, cells)) ** 0.5 for cells in zip(table.header, *table.rows, strict=True)
    ]
    for widest in range(_WIDEST_TEXT, _NARROWEST_TEXT - 1, -10):
        room = (max(int(widest * amount / max(amounts)), _WIDEST_HEADING) for amount in amounts)
        choices.append([*map(max, least, map(min, needed, room))])
    in_parts = [
        max(floor, min(width, _WIDEST_LABEL)) for floor, width in zip(least, needed, strict=True)
    ]
    return next(filter(_fits, choices), in_parts)


def _blocks(table: TextTable, widths: list[int]) -> Iterator[list[int]]:
    """Yield the columns of each part. All parts repeat those that tell the rows apart."""
    labels = [0] if len({row[0] for row in table.rows}) == len(table.rows) else [0, 1]
    block: list[int] = []
    for k in range(len(widths)):
        if block[len(labels) :] and not _fits([widths[n] for n in (*block, k)]):
            yield block
            block = list(labels)
        block.append(k)
    yield block


def latex_table(table: TextTable, caption: str, label: str) -> str:
    if len(table.rows) == 1 and not _fits(_widths(table)):
        top, *turned = map(list, zip(table.header, *table.rows, strict=True))
        table = table._replace(header=top, rows=turned)
    widths = _widths(table)
    is_low = all(
        _width(cell) < 2 * n for row in table.rows for cell, n in zip(row, widths, strict=True)
    )

    def column(k: int) -> str:
        is_numeric = all(_NUMBER.fullmatch(row[k]) for row in table.rows if row[k])
        side = "raggedleft" if k and is_numeric else "raggedright"
        return rf">{{\{side}\arraybackslash}}p{{{widths[k]}pt}}"

    lines = [r"\begingroup\footnotesize", rf"\setlength{{\tabcolsep}}{{{_PADDING / 2:g}pt}}"]
    lines.append(r"\setlength{\LTcapwidth}{\linewidth}\setlength{\extrarowheight}{2.5pt}")
    for part, block in enumerate(_blocks(table, widths)):
        filled = [row for row in table.rows if any(row[k] for k in block[1:])]
        header, *rows = (
            " & ".join(_breakable(row[k]) for k in block) + r" \\"
            for row in (table.header, *(filled or table.rows))
        )
        joined = len(rows) - 1 if len(rows) <= _UNBROKEN_ROWS and is_low else _FIRST_ROWS
        rows[:-1] = [row + "*" * (k < joined) for k, row in enumerate(rows[:-1])]
        continued = rf"\caption[]{{{typeset(caption.partition('. ')[0])}, continued.}} \\"
        first = continued if part else rf"\caption{{{typeset(caption)}.}}\label{{{label}}} \\"
        head = [r"\hline\hline", header, r"\hline"]
        lines += [r"\addtocounter{table}{-1}"] * bool(part)
        lines += [rf"\begin{{longtable}}{{{''.join(map(column, block))}}}"]
        lines += [first, *head, r"\endfirsthead", continued, *head, r"\endhead"]
        lines += [r"\hline\hline", r"\endfoot", *rows, r"\end{longtable}"]
    return "\n".join([*lines, r"\endgroup", ""])
