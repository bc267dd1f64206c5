"""Tables in text files, with any usual separator, header, title and comments."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, shortened
from charmtag.core.text_files import open_text

_MOST_TITLES = 100
_COMMENTS = ("#", "//", "%")
_UNIT = re.compile(r"\s*[(\[]\s*[GM]eV[^)\]]*[)\]]", re.IGNORECASE)
_WITH_DECIMAL_COMMAS = re.compile(r"[-+\deE]+(,[-+\deE]+)?(\s+[-+\deE]+(,[-+\deE]+)?)+")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|VALUE!|NUM!|REF!|NULL!|NAME\?)")  # no comment
_NOT_GIVEN = ("", "na", "n/a", "null")
_SAMPLED_LINES = 200
_UNIT_ALONE = re.compile(
    r"[(\[]?\s*(-*|1|%|none|a\.?u\.?|rad|deg|[cm]?m|[np]?s|\(?[kMG]eV[\w/^*²() ]*)\s*[)\]]?",
    re.IGNORECASE,
)
_PLAIN = str.maketrans("dD−", "ee-")  # Fortran's exponents, and a typeset minus


def _separator(line: str) -> str | None:
    """Guess the separator of a line. None stands for any white space."""
    line = re.sub(r'"[^"]*"', '""', line) if '"' in line else line
    if separator := next((mark for mark in ";|" if mark in line), None):
        return separator
    return "," if "," in line and not _WITH_DECIMAL_COMMAS.fullmatch(line.strip()) else None


def _cells(line: str, separator: str | None) -> list[str]:
    cells = line.split(separator)
    if '"' in line:  # a text in quotes may hold the separator
        spaced = line if separator else line.replace("\t", " ")
        cells = next(csv.reader([spaced], delimiter=separator or " ", skipinitialspace=True))
    return [cell.strip().strip("\"'") for cell in cells]


def _number(cell: str) -> float | None:
    if cell.lower() in _NOT_GIVEN:
        return np.nan
    with suppress(ValueError):
        return float(cell.replace(",", ".").translate(_PLAIN))
    return None


def _is_data(line: str) -> bool:
    """Whether most of a line's cells are numbers.

    A line with one typo must still count as data, so that it is refused rather than skipped as a
    title.
    """
    cells = list(filter(None, _cells(line, _separator(line))))
    return 2 * sum(_number(cell) is not None for cell in cells) > len(cells)


def _texts(line: str, separator: str | None) -> tuple[bool, ...]:
    """Tell for each cell whether it is text. A cell without a letter is a mistyped number."""
    cells = _cells(line, separator)
    return tuple(_number(cell) is None and any(map(str.isalpha, cell)) for cell in cells)


def _has_a_number(line: str, separator: str | None) -> bool:
    return any(_number(cell) is not None for cell in _cells(line, separator) if cell)


def _are_units(line: str) -> bool:
    cells = _cells(line, _separator(line))
    units = [cell for cell in cells if _UNIT_ALONE.fullmatch(cell)]
    has_numbers = any(_number(cell) is not None for cell in cells if cell not in units)
    return 3 * len(units) > 2 * len(cells) and None in map(_number, units) and not has_numbers


class TextTable:
    """A table in a text file. `header` has a name for each column, or is empty.

    To find the columns that hold text, we look at the first lines that contain numbers, and take
    the commonest pattern of text and numbers among them.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.header, self.width = path, list[str](), 0
        self._first, self._header_lines = 0, set[str]()
        self._separator: str | None = None
        above: list[tuple[str, str]] = []
        sample = [line for _, line, _ in islice(self._lines(), _SAMPLED_LINES) if line]
        split = [(line, _separator(line)) for line in reversed(sample)]
        kinds = Counter(
            (mark, _texts(line, mark)) for line, mark in split if _has_a_number(line, mark)
        )
        separator, usual = kinds.most_common(1)[0][0] if kinds else (None, ())
        self._text_columns = {position for position, is_text in enumerate(usual) if is_text}
        for number, line, comment in self._lines():
            if line and above and _are_units(line):
                self._header_lines.add(line)
                continue
            is_usual = _texts(line, separator) == usual and any(usual)
            is_usual = is_usual and _has_a_number(line, separator)
            if line and (is_usual or _is_data(line)):
                self._separator = separator if is_usual else _separator(line)
                self._start_at(number, line, above)
                return
            above = [*above[-_MOST_TITLES:], (line, comment)]
            if sum(bool(title) for title, _ in above) > _MOST_TITLES:
                raise InputError(f"{path}: no numbers in its first {number} lines; check the file")

    def _lines(self) -> Iterator[tuple[int, str, str]]:
        """Yield the number, content and comment of each line that is not blank."""
        with open_text(self.path, lenient=True) as file:
            for number, whole in enumerate(file, 1):
                whole = _SPREADSHEET_ERROR.sub("nan", whole) if "#" in whole else whole
                line, _, comment = whole.strip().partition("#")
                if line.startswith(_COMMENTS):
                    line, comment = "", line.lstrip("/%")
                line = line if line.strip(',;|"\t \x1a') else ""
                if line or comment:
                    yield number, line, comment

    def _start_at(self, number: int, line: str, above: list[tuple[str, str]]) -> None:
        self._first = number
        cells = _cells(line, self._separator)
        filled = max(position for position, cell in enumerate(cells, 1) if cell)
        self.width = filled
        # A header is the last line of words; NumPy writes it as a comment.
        titles = [title for title, _ in above if title] or [comment for _, comment in above]
        for title in titles[-1:]:
            names = _cells(_UNIT.sub("", title), _separator(title))
            while len(names) > filled and not names[-1]:
                names.pop()
            if filled <= len(names) <= len(cells):
                self.header, self.width = names, len(names)
                self._header_lines.add(title)

    def data_lines(self) -> Iterator[tuple[int, str]]:
        """Yield each data line with its number, skipping the headers that joined files repeat."""
        for number, line, _ in self._lines() if self.width else ():
            if number >= self._first and line and line not in self._header_lines:
                yield number, line

    def blocks(self, size: int, used: Collection[int]) -> Iterator[tuple[int, dict[int, Array]]]:
        """Yield `size` rows at a time: their number, and the `used` columns by their positions."""
        lines, numeric = self.data_lines(), {*used} - self._text_columns
        while batch := list(islice(lines, size)):
            block = self._block(batch, numeric)
            columns = {position: block[:, position] for position in numeric}
            for position in self._text_columns.intersection(used):
                columns[position] = np.array(
                    [_cells(line, self._separator)[position] for _, line in batch]
                )
            yield len(batch), columns

    def _block(self, batch: list[tuple[int, str]], used: Collection[int]) -> Array:
        with suppress(ValueError):  # NumPy reads a clean file much faster
            block = np.loadtxt([line for _, line in batch], delimiter=self._separator, ndmin=2)
            if block.shape[1] == self.width:
                return block
        return np.array([self._row(number, line, used) for number, line in batch])

    def _row(self, number: int, line: str, used: Collection[int]) -> list[float | None]:
        cells = _cells(line, self._separator)
        while len(cells) > self.width and not cells[-1]:
            cells.pop()
        values = [
            _number(cell) if position in used else np.nan for position, cell in enumerate(cells)
        ]
        if None in values:
            fault = f"'{shortened(cells[values.index(None)], 40)}' is no number; mend it"
        elif len(cells) != self.width:
            fault = f"{len(cells)} columns, but line {self._first} has {self.width}; mend one"
        else:
            return values
        raise InputError(f"{self.path}:{number}: {fault}, or start the line with #")
