"""Choosing a cut's parameters by a figure of merit, on MC alone.

The figures are S/√(S+B), and S/(a/2 + √B) for a search at a sigmas: Punzi, eConf C030908,
MODT002 (2003). One parameter after another, in the order in which the cut names them, moves to its
best grid point, until none does.
"""

import re
from typing import Any

import numpy as np

from charmtag.core.arrays import Table
from charmtag.expressions import parse
from charmtag.selection.settings import Cut


def optimise(cut: Cut, signal: Table, background: Table) -> dict[str, Any]:
    """Return the best values and a scan of each. The tables' weights are expected events."""
    settings, formula = cut.optimise, parse(str(cut.formula))
    assert settings is not None
    grids = {name: np.linspace(*own, settings.steps) for name, own in settings.parameters.items()}
    order = [word for word in dict.fromkeys(re.findall(r"\w+", formula.text)) if word in grids]

    def expected(values: dict[str, float]) -> tuple[float, float]:
        numbers = {name: np.array(value) for name, value in values.items()}
        s, b = (
            table["weight"] @ (formula.passes(table | numbers) != (cut.reject is not None))
            for table in (signal, background)
        )
        return float(s), settings.background_scale * max(float(b), 0.0)

    def figure(values: dict[str, float]) -> float:
        s, b = expected(values)
        if s <= 0:
            return 0.0
        return s / (settings.sigmas / 2 + b**0.5 if settings.figure == "punzi" else (s + b) ** 0.5)

    def scan(values: dict[str, float], name: str) -> list[float]:
        return [figure(values | {name: value}) for value in grids[name]]

    def climbed(position: int) -> dict[str, float]:
        values = {name: float(grid[position]) for name, grid in grids.items()}
        height, before = figure(values), -1.0
        while height > before:
            before = height
            for name in order:
                figures = scan(values, name)
                if max(figures) > height:
                    values[name], height = float(grids[name][np.argmax(figures)]), max(figures)
        return values

    best = max(map(climbed, (settings.steps // 2, 0, -1)), key=figure)
    s, b = expected(best)
    return {
        "values": best,
        "figure": figure(best),
        "signal": s,
        "background": b,
        "scans": {name: [grid, scan(best, name)] for name, grid in grids.items()},
    }
