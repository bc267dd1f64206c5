"""Choosing a cut's parameters by a figure of merit, on MC alone.

The figure is S/√(S+B), or S/(a/2 + √B) for a search at a standard deviations (Punzi, eConf C030908,
MODT002 (2003)). We move one parameter at a time to its best grid point, in the order in which the
cut names them, and repeat until none moves. This is tried from the middle and both ends of the
grids.
"""

import re
from functools import cache
from typing import TypedDict

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.expressions import parse
from charmtag.selection.settings import Cut


class Optimum(TypedDict):
    """The best `values` of the parameters, with the figure of merit and the expected events there.

    `scans` holds each parameter's grid and the figures along it, with the others at their best.
    """

    values: dict[str, float]
    figure: float
    signal: float
    background: float
    scans: dict[str, tuple[Array, list[float]]]


def optimise(cut: Cut, signal: Table, background: Table) -> Optimum:
    """Find a cut's best parameters. The tables' weights must add up to the expected events."""
    settings, formula = cut.optimise, parse(str(cut.formula))
    assert settings is not None
    grids = {
        name: np.linspace(*interval, settings.steps)
        for name, interval in settings.parameters.items()
    }
    order = [word for word in dict.fromkeys(re.findall(r"\w+", formula.text)) if word in grids]

    @cache  # the climbs and the final scans visit many points again
    def expected(*values: float) -> tuple[float, float]:
        numbers = {name: np.array(value) for name, value in zip(grids, values, strict=True)}
        s, b = (
            table["weight"] @ (formula.passes(table | numbers) != (cut.reject is not None))
            for table in (signal, background)
        )
        return float(s), settings.background_scale * max(float(b), 0.0)

    def figure(values: dict[str, float]) -> float:
        s, b = expected(*values.values())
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
    s, b = expected(*best.values())
    return {
        "values": best,
        "figure": figure(best),
        "signal": s,
        "background": b,
        "scans": {name: (grid, scan(best, name)) for name, grid in grids.items()},
    }
