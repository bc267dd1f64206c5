"""Spectra with their curves above and the pulls below."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from charmtag.core.arrays import Array
from charmtag.physics.notation import final_state_math
from charmtag.report.drawing.figure_folder import FigureFolder, Grid
from charmtag.report.drawing.panels import Box, Panel
from charmtag.report.drawing.style import BLUE, GREY
from charmtag.report.labels import in_words
from charmtag.report.variable_labels import GEV, Term
from charmtag.results.records import Projection
from charmtag.stats.counts import error_bars, mean_weight, pulls

_PULL_HEIGHT, _PULL_GAP = 0.5, 0.07  # inches
_DECADES = 5  # the most that a logarithmic scale shows


def with_pulls(grid: Grid, box: Box, edges: Array, values: Array, label: str, **look: Any) -> Box:
    """Draw pulls at the foot of `box`, and return the room that is left above them."""
    left, bottom, width, height = box
    panel = Panel(grid.canvas, (left, bottom, width, _PULL_HEIGHT), edges[[0, -1]], (-4.9, 4.9))
    panel.area(edges, values, color=GREY)
    panel.frame(label, "Pull", (-3, 0, 3), **look)
    taken = _PULL_HEIGHT + _PULL_GAP
    return left, bottom + taken, width, height - taken


def draw_counts(panel: Panel, edges: Array, counts: Array, variances: Array) -> None:
    panel.counts(edges, counts, *error_bars(counts, variances))


def _hidden_bins(plot: Projection) -> Array:
    centres, (low, high) = (plot.edges[1:] + plot.edges[:-1]) / 2, plot.hidden or (0, 0)
    return (centres > low) & (centres < high)


def above_pulls(
    grid: Grid, index: int, plot: Projection, label: str, peak: float, room: float, is_log: bool
) -> Panel:
    """Draw the pulls, and return the panel above, which is `room` times as high as its content."""
    edges, counts, weight = plot.edges, plot.counts, mean_weight(plot.counts, plot.variances)
    box = with_pulls(
        grid, grid.box(index), edges, pulls(counts / weight, plot.total / weight), label
    )
    top = np.nanmax([*error_bars(counts, plot.variances)[1], peak])
    if not is_log:
        return Panel(grid.canvas, box, edges[[0, -1]], (0, room * top))
    floor = max(min(0.2 * np.min(counts[counts > 0], initial=top), top / 30), top / 10**_DECADES)
    return Panel(grid.canvas, box, edges[[0, -1]], (floor, floor * (top / floor) ** room), log=True)


def draw_data(grid: Grid, panel: Panel, plot: Projection, label: Term) -> None:
    blank = np.where(_hidden_bins(plot), np.nan, 0)
    low, high = error_bars(plot.counts, plot.variances)
    panel.counts(plot.edges, plot.counts + blank, low + blank, high + blank)
    if plot.hidden:
        panel.band(plot.hidden, **grid.area("blind", color=GREY, alpha=0.3))
    if plot.window:
        panel.marks(plot.window, 0.55, **grid.line("window", color=GREY, lw=1))
    panel.frame(None, label.per_bin(plot.edges[1] - plot.edges[0]))


def _draw_steps(
    grid: Grid, index: int, plot: Projection, label: Term, points: str, curve: str
) -> None:
    panel = above_pulls(grid, index, plot, label.with_unit, plot.total.max(), 1.1, is_log=False)
    grid.points(points)
    panel.steps(plot.edges, plot.total, **grid.line(curve, color=BLUE, lw=1.8))
    for name, heights in plot.components.items():
        panel.steps(plot.edges, heights, **grid.curve(in_words(name)))
    draw_data(grid, panel, plot, label)


def plot_reweighting(figures: FigureFolder, projections: Sequence[Projection]) -> None:
    title = f"signal MC reweighted to {figures.data}"
    caption = "Both MC curves include the background."
    with figures.figure("dalitz_reweighting", "yields", title, caption, len(projections)) as grid:
        for index, plot in enumerate(projections):
            label = Term(f"$M({final_state_math(plot.daughters)})$", GEV)
            _draw_steps(grid, index, plot, label, figures.data, "reweighted MC")
