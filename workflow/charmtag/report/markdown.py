"""Markdown tables of numbers with errors."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.estimates import STATISTICAL

Summary = Mapping[str, Any]


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Return a titled table without its empty columns."""
    body = [["" if cell is None else str(cell).replace("|", r"\|") for cell in row] for row in rows]
    if not body:
        return ""
    kept = [k for k in range(len(header)) if any(row[k] for row in body)]
    lines = [header, ["---"] * len(header), *body]
    return f"## {title}\n\n" + "".join(
        f"| {' | '.join(line[k] for k in kept)} |\n" for line in lines
    )


def pair(given: Sequence[Any] | None, scale: float = 1, digits: int = 2) -> str:
    numbers = [number for number in given or () if number is not None]
    return " ± ".join(f"{scale * number:.{digits}f}" for number in numbers)


def estimate(given: Mapping[str, float] | None, scale: float = 1, digits: int = 2) -> str:
    own = given or {}
    return pair([own.get("value"), own.get("stat", own.get("mc_stat"))], scale, digits)


def unit_for(values: Iterable[float | None]) -> tuple[float, str]:
    """Return the factor and the unit in which to show branching fractions."""
    return (100, "%") if max((abs(own or 0) for own in values), default=1) > 1e-3 else (1e5, "10⁻⁵")


def compared(
    title: str,
    ours: Summary,
    label: str,
    printed: Mapping[str, Any],
    scale: float = 1,
    digits: int = 2,
) -> str:
    def row(name: str, own: Summary) -> list[str]:
        others = [own[key] for key in STATISTICAL[1:] if key in own]
        numbers = [float(np.linalg.norm(others)) if others else None]
        numbers += [own.get(key) for key in ("syst", "uncorrected", "generated", "predicted")]
        interval = [
            f"{scale * own[key]:+.{digits + 1}f}" for key in ("lower", "upper") if key in own
        ]
        cells = [pair([number], scale, digits) for number in numbers]
        return [
            name,
            estimate(own, scale, digits),
            " ".join(interval),
            *cells,
            pair(printed.get(name), scale, digits),
        ]

    header = ["", f"{label} ± stat", "profile interval", "MC and other statistics", "syst"]
    header += ["before the bias correction", "generated", "predicted", "published"]
    return table(title, header, [row(*each) for each in ours.items()])
