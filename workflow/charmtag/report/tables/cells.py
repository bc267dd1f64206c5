"""Results as the cells of a table: in their unit, rounded, and beside what they compare with."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from charmtag.report.tables.rounding import as_printed, fixed, rounded, significant
from charmtag.report.tables.table_layout import Sheet, Topic, sheet
from charmtag.results.quantity import STATISTICAL

Summary = Mapping[str, Any]


def label_of(summary: Summary) -> str:
    """Return the word that heads our numbers."""
    words = ["blind"] * summary["blinded"] + ["toy"] * (summary["data"] == "toy")
    return " ".join(words) or "result"


def unit_for(values: Iterable[float | None]) -> tuple[float, str]:
    """Return the factor and the unit in which to show branching fractions."""
    return (100, "%") if max((abs(own or 0) for own in values), default=1) > 1e-3 else (1e5, "10⁻⁵")


def times(scale: float, number: float | None) -> float | None:
    return None if number is None else scale * number


def pair(value: float | None, error: float | None, scale: float = 1) -> str:
    if value is None:
        return ""
    return " ± ".join(filter(None, rounded(scale * value, times(scale, error))))


def estimate(given: Summary | None, scale: float = 1) -> str:
    own = given or {}
    return pair(own.get("value"), own.get("stat", own.get("mc_stat")), scale)


def uncertainty(error: float | None, scale: float = 1) -> str:
    """Round an error that stands alone."""
    return rounded(None, times(scale, error))[1]


def printed(numbers: Sequence[float | None] | None, scale: float = 1, decimals: int = 0) -> str:
    given = [scale * number for number in numbers or () if number is not None]
    return " ± ".join(as_printed(*given, decimals=decimals))


def signed(text: str) -> str:
    return f"+{text}" if text[:1].isdigit() else text


def other_statistics(own: Summary) -> float | None:
    """Return the sum in quadrature of the statistical errors beside the data's own."""
    others = [own[key] for key in STATISTICAL[1:] if own.get(key) is not None]
    return math.hypot(*others) if others else None


def rounded_result(own: Summary, scale: float = 1) -> dict[str, str]:
    """Round a result's value, errors and comparisons to one last digit. What it lacks is ""."""
    errors = {key: times(scale, own.get(key)) for key in ("stat", "lower", "upper", "syst")}
    errors["other"] = times(scale, other_statistics(own))
    texts = rounded(times(scale, own["value"]), *errors.values())
    found = dict(zip(("value", *errors), texts, strict=True))
    for key in ("uncorrected", "generated"):
        found[key] = rounded(times(scale, own.get(key)), *errors.values())[0]
    return found


def triangle(
    key: str, topic: Topic, title: str, given: Summary, scale: float, decimals: int
) -> Sheet:
    """Return the upper half of a `matrix`, with its `names` numbered."""
    rows = [
        [
            f"{i + 1} {name}",
            *(fixed(times(scale, term), decimals) if j >= i else "" for j, term in enumerate(line)),
        ]
        for i, (name, line) in enumerate(zip(given["names"], given["matrix"], strict=True))
    ]
    header = ["", *(str(k + 1) for k in range(len(rows)))]
    return sheet(key, topic, title, header, rows if len(rows) > 1 else [])


def compared(
    key: str,
    topic: Topic,
    title: str,
    ours: Summary,
    label: str,
    published: Mapping[str, str],
    scale: float = 1,
    theirs: str = "published",
) -> Sheet:
    def row(name: str, own: Summary) -> list[str]:
        shown = rounded_result(own, scale)
        return [
            name,
            " ± ".join(filter(None, (shown["value"], shown["stat"]))),
            f"{signed(shown['lower'])} {signed(shown['upper'])}".strip(),
            *(shown[column] for column in ("other", "syst", "uncorrected", "generated")),
            significant(times(scale, own.get("predicted"))),
            published.get(name, ""),
        ]

    header = ["", f"{label} ± stat", "profile interval", "MC and other statistics", "syst"]
    header += ["before the bias correction", "generated", "predicted", theirs]
    return sheet(key, topic, title, header, [row(*each) for each in ours.items()])
