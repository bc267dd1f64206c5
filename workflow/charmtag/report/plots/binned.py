"""Partial rates, with the form factors that were fitted to them."""

from collections.abc import Mapping

import numpy as np

from charmtag.core.arrays import Array
from charmtag.report.drawing.figure_folder import FigureFolder, Grid
from charmtag.report.drawing.panels import Panel
from charmtag.report.drawing.style import GREY
from charmtag.results.binned import BinnedRates, RateCurve
from charmtag.results.quantity import Quantity

_CELL = (4.7, 3.6)  # inches


def _panel(grid: Grid, index: int, edges: Array, values: Array, errors: Array, low: float) -> Panel:
    high = (values + errors).max()
    panel = Panel(grid.canvas, grid.box(index), edges[[0, -1]], (low, high + 0.15 * (high - low)))
    panel.points((edges[1:] + edges[:-1]) / 2, values, values - errors, values + errors)
    panel.across(edges[:-1], edges[1:], values, color="black", lw=0.7)
    return panel


def plot_rates(
    figures: FigureFolder,
    binned: BinnedRates,
    rates: Mapping[str, Quantity],
    curves: Mapping[str, RateCurve],
    variable: str,
) -> None:
    """Draw the `rates`, by name, against the `variable` with that label.

    With fitted `curves`, which are given by their labels, a second panel shows the form factor.
    """
    values = np.array([rates[name].value for name in binned.names])
    errors, edges = np.sqrt(np.sum([*binned.covariances.values()], axis=0).diagonal()), binned.edges
    first = next(iter(curves.values()), None)
    if first:  # An outer edge may lie beyond the decay's reach.
        edges = np.clip(edges, first.q2[0], first.q2[-1])
    widths, label = np.diff(edges), variable + f" ({binned.unit})" * bool(binned.unit)
    title = f"partial rates in bins of {variable}, {figures.data}"
    caption = "The bars hold all errors."
    if first:
        caption += f" The curves are the {' and the '.join(curves)}. On the right, each bin's rate"
        caption += " is turned into a form factor" + " with the first of them" * (len(curves) > 1)
        caption += "."
    with figures.figure(
        f"rates_{binned.name}", "results", title, caption, 1 + bool(first), _CELL
    ) as grid:
        grid.points(figures.data)
        lowest = min(((values - errors) / widths).min(), 0)
        panel = _panel(grid, 0, edges, values / widths, errors / widths, lowest)
        generated = np.array([rates[name].generated for name in binned.names], dtype=float)
        if np.isfinite(generated).all():
            panel.steps(edges, generated / widths, **grid.line("generated", color=GREY, lw=1))
        for name, curve in curves.items():
            panel.line(curve.q2, curve.rate, **grid.curve(name))
        panel.frame(
            label,
            "Rate (ns$^{-1}$" + f" / {binned.unit})"
            if binned.unit
            else "Rate (ns$^{-1}$) / bin width",
        )
        if first:
            fitted = np.interp((edges[1:] + edges[:-1]) / 2, first.q2, first.f_plus)
            f_plus = fitted * np.sqrt(np.maximum(values, 0) / first.in_bins)
            f_errors = fitted * errors / (2 * first.in_bins)
            panel = _panel(grid, 1, edges, f_plus, f_errors, 0.8 * (f_plus - f_errors).min())
            for name, curve in curves.items():
                panel.line(curve.q2, curve.f_plus, **grid.curve(name))
            panel.frame(label, "$f_+(q^2)\\,|V_{cq}|$")
