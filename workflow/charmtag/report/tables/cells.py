"""Results as the cells of a table: in their unit, rounded, and beside what they compare with."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from charmtag.report.tables.rounding import as_printed, fixed, rounded, rounded_limit, significant
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.results.quantity import RATE, Kind, Quantity, Topic
from charmtag.results.records import Matrix
from charmtag.results.summary import Summary


class Unit(NamedTuple):
    """The unit in which people see a number. Stored numbers are multiplied by `scale`."""

    scale: float
    name: str


class Rounded(NamedTuple):
    """A quantity's numbers, rounded to the same last digit. What it lacks is "".

    `other` holds the statistical errors that are in neither `stat` nor `syst`.
    """

    value: str
    stat: str
    lower: str
    upper: str
    syst: str
    other: str
    uncorrected: str
    generated: str

    @property
    def is_asymmetric(self) -> bool:
        return self.lower.lstrip("-") != self.upper

    @property
    def symmetric(self) -> str:
        """The data's statistical error, unless it `is_asymmetric`."""
        return self.upper or self.stat

    @property
    def with_stat(self) -> str:
        """An interval takes the place of `stat`, since both stand for the data's statistics."""
        if self.is_asymmetric:
            return f"{self.value} +{self.upper} -{self.lower.lstrip('-')}"
        return " ± ".join(filter(None, (self.value, self.symmetric)))


def label_of(summary: Summary) -> str:
    """Return the word that heads a column of our numbers."""
    return " ".join(summary.marks) or "result"


def yield_heading(summary: Summary) -> str:
    return " ".join([*summary.marks, "yield"])


def rate_unit(values: Iterable[float | None]) -> Unit:
    """Return the unit in which to show these branching fractions."""
    largest = max((abs(value or 0) for value in values), default=1)
    return Unit(100, "%") if largest > 1e-3 else Unit(1e5, "10⁻⁵")


def unit_of(kind: Kind, quantities: Mapping[str, Quantity]) -> Unit:
    """Return the unit in which to show these quantities of one kind."""
    if kind.unit == RATE:
        return rate_unit(quantity.value for quantity in quantities.values())
    return Unit(100 if kind.unit == "%" else 1, kind.unit)


def times(scale: float, number: float | None) -> float | None:
    return None if number is None else scale * number


def pair(value: float, error: float | None) -> str:
    return " ± ".join(filter(None, rounded(value, error)))


def estimate(quantity: Quantity | None, scale: float = 1) -> str:
    """Return the value with all its errors, for a single cell."""
    if quantity is None:
        return ""
    shown = rounded_result(quantity, scale)
    others = {" (other stat)" * bool(shown.stat): shown.other, " (syst)": shown.syst}
    return shown.with_stat + "".join(f" ± {n}{label}" for label, n in others.items() if n)


def uncertainty(error: float | None, scale: float = 1) -> str:
    """Round an error that stands alone."""
    return rounded(None, times(scale, error))[1]


def printed(numbers: Sequence[float | None] | None, scale: float = 1, decimals: int = 0) -> str:
    """Return a paper's value and errors with the digits that it prints."""
    given = [scale * number for number in numbers or () if number is not None]
    texts = as_printed(*given, decimals=decimals)
    if len(given) > 2 and given[1] < 0:
        texts[:3] = [f"{texts[0]} +{texts[2]} {texts[1]}"]
    return " ± ".join(texts)


def signed(text: str) -> str:
    return f"+{text}" if text[:1].isdigit() else text


def rounded_result(quantity: Quantity, scale: float = 1) -> Rounded:
    shown = quantity.scaled(scale)
    errors = (shown.stat, shown.lower, shown.upper, shown.syst, shown.other_error() or None)
    others = (rounded(value, *errors)[0] for value in (shown.uncorrected, shown.generated))
    return Rounded(*rounded(shown.value, *errors), *others)


def triangle(
    key: str, topic: Topic, title: str, given: Matrix, scale: float, decimals: int
) -> TextTable:
    """Return the upper half of a matrix, with its names numbered."""

    def cell(row: int, column: int) -> str:
        number = given.matrix[row, column]
        return "" if column < row or math.isnan(number) else fixed(scale * number, decimals)

    size = len(given.names)
    rows = [[f"{i + 1}: {given.names[i]}", *(cell(i, j) for j in range(size))] for i in range(size)]
    header = ["", *(str(k + 1) for k in range(size))]
    return text_table(key, topic, title, header, rows if size > 1 else [])


def result_table(
    kind: Kind,
    ours: Mapping[str, Quantity],
    label: str,
    published: Mapping[str, str],
    *,
    title: str | None = None,
    published_heading: str = "published",
) -> TextTable:
    """Return quantities of one kind with all their errors, beside the `published` texts by name.

    `label` heads our values. The `title` is by default the kind's label with its unit.
    """
    scale, unit = unit_of(kind, ours)

    def row(name: str, quantity: Quantity) -> list[str]:
        shown = rounded_result(quantity, scale)
        if quantity.confidence is not None:
            limit = (
                f"< {rounded_limit(scale * quantity.value)} at {100 * quantity.confidence:g}% CL"
            )
            shown = shown._replace(value=limit)
        return [
            name,
            shown.with_stat,
            *(shown.other, shown.syst, shown.uncorrected, shown.generated),
            significant(times(scale, quantity.predicted)),
            published.get(name, ""),
        ]

    has_errors = any(quantity.stat is not None for quantity in ours.values())
    header = [
        "",
        f"{label} ± stat" if has_errors else label,
        "other stat",
        "syst",
    ]
    header += ["before the bias correction", "generated", "predicted", published_heading]
    title = title or kind.label + f" ({unit})" * bool(unit)
    return text_table(kind.key, kind.topic, title, header, [row(*item) for item in ours.items()])
