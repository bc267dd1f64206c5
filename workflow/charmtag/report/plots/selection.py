"""The selected candidates beside the inclusive MC: N−1 plots, sidebands and configured figures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import PowerNorm

from charmtag.core.arrays import Array
from charmtag.report.agreement import pulls_of_two
from charmtag.report.drawing.figure_folder import CELL, FigureFolder, Grid
from charmtag.report.drawing.panels import Box, Panel
from charmtag.report.drawing.style import BLUE, GREY, ORANGE, PLUM, RED
from charmtag.report.labels import in_words
from charmtag.report.plots.spectra import draw_counts, with_pulls
from charmtag.report.selection_records import Distribution
from charmtag.report.variable_labels import Term, explained
from charmtag.stats.counts import error_bars, mean_weight

# Each region is a list of boxes, and a box is a range in x and one in y.
Regions = Mapping[str, Sequence[Sequence[Sequence[float]]]]
_COLOURS = {"MC background": ORANGE, "MC signal": BLUE, "MC": BLUE}  # from the bottom of the stack
_REGIONS = ((RED, "-"), (ORANGE, "--"), (PLUM, "-."), (GREY, ":"))
_LOGARITHMIC_ABOVE = 30  # the highest bin over the median one
_SQUARE, _LOW = (4.4, 3.7), (CELL[0], 2.5)  # inches


class Labelled(NamedTuple):
    """A distribution with the label of each of its axes."""

    plot: Distribution
    labels: list[Term]


def _counts(plot: Distribution, *names: str) -> Array:
    """Return the counts and the variances of the sum of these series."""
    found = [plot.series[name] for name in names if name in plot.series]
    empty = np.zeros((2, len(plot.edges[0]) - 1))
    return sum((np.array([series.counts, series.variances]) for series in found), empty)


def _stack(
    figures: FigureFolder, grid: Grid, box: Box, plot: Distribution, may_be_log: bool = False
) -> Panel:
    edges, data = np.array(plot.edges[0]), _counts(plot, "data")
    tops = np.maximum(error_bars(*data)[1], _counts(plot, *_COLOURS)[0])
    is_log = may_be_log and tops.max() > _LOGARITHMIC_ABOVE * np.median(tops)
    floor = np.clip(0.5, tops.max() / 1e5, tops.max() / _LOGARITHMIC_ABOVE)
    limits = (floor, 3 * tops.max()) if is_log else (0, 1.1 * tops.max())
    panel = Panel(grid.canvas, box, edges[[0, -1]], limits, is_log)
    if "data" in plot.series:
        grid.points(figures.data)
    names = [name for name in _COLOURS if name in plot.series]
    for count, name in reversed(list(enumerate(names, 1))):
        look = grid.area(figures.named(name), color=_COLOURS[name])
        panel.area(edges, _counts(plot, *names[:count])[0], **look)
    draw_counts(panel, edges, *data)
    return panel


def _spectrum(
    figures: FigureFolder, grid: Grid, index: int, shown: Labelled, is_of_a_cut: bool
) -> Panel:
    plot, (label,) = shown
    panel = _stack(figures, grid, grid.box(index), plot, is_of_a_cut)
    if lines := plot.axes[0].lines:
        name = "cut" if is_of_a_cut else "edges of regions"
        panel.marks(lines, 0.8, **grid.line(name, color=RED, lw=1, ls="--"))
    panel.frame(label.with_unit, label.per_bin(np.diff(plot.edges[0])[0]))
    return panel


def _plane(grid: Grid, index: int, shown: Labelled, regions: Regions) -> Panel:
    x, y = map(np.array, shown.plot.edges)
    panel = Panel(grid.canvas, grid.box(index, right=0.72), x[[0, -1]], y[[0, -1]])
    counts = np.array(shown.plot.series["data"].counts)
    norm = PowerNorm(0.5, 0, max(counts.max(), 1))
    panel.cells(x, y, np.where(counts > 0, counts, np.nan), norm, "viridis_r")
    panel.colour_scale(norm, "viridis_r", "Entries")
    for number, (name, boxes) in enumerate(regions.items()):
        colour, dashes = _REGIONS[number % len(_REGIONS)]
        for (left, right), (low, high) in boxes:
            look = grid.line(name, color=colour, ls=dashes, lw=1.2)
            panel.line([left, right, right, left, left], [low, low, high, high, low], **look)
    panel.frame(shown.labels[0].with_unit, shown.labels[1].with_unit)
    return panel


def _sample(figures: FigureFolder, plots: Sequence[Labelled]) -> str:
    has_data = any("data" in shown.plot.series for shown in plots)
    return figures.data if has_data else figures.mc


def _symbols(plots: Sequence[Labelled]) -> str:
    return explained(label.text for shown in plots for label in shown.labels)


def plot_cuts(figures: FigureFolder, cuts: Sequence[Labelled], titles: Mapping[str, str]) -> None:
    for name in dict.fromkeys(shown.plot.selection for shown in cuts):
        plots = [shown for shown in cuts if shown.plot.selection == name]
        title = f"N−1 plots of the selection “{in_words(name)}”, {_sample(figures, plots)}"
        caption = "Each panel holds the candidates that pass all other cuts, before the best one "
        caption += "is chosen. The MC is not scaled to the data."
        if any(len(shown.plot.axes[0].lines) > 2 for shown in plots):
            caption += " A cut that depends on the mode or the energy has all its values marked."
        if plots[0] is not cuts[0]:
            caption += " A cut that several selections have is shown only once."
        with figures.figure(
            f"cuts_{name}", "selection", title, caption + _symbols(plots), len(plots), _LOW
        ) as grid:
            for index, shown in enumerate(plots):
                panel = _spectrum(figures, grid, index, shown, is_of_a_cut=True)
                panel.title(titles.get(shown.plot.title, shown.plot.title))


def plot_distributions(
    figures: FigureFolder, plots: Sequence[Labelled], regions: Mapping[str, Regions]
) -> None:
    title = f"distributions in {_sample(figures, plots)}"
    with figures.figure(
        "distributions", "selection", title, _symbols(plots), len(plots), _SQUARE
    ) as grid:
        for index, shown in enumerate(plots):
            if len(shown.labels) == 2:
                panel = _plane(grid, index, shown, regions[shown.plot.title])
            else:
                panel = _spectrum(figures, grid, index, shown, is_of_a_cut=False)
            panel.title(in_words(shown.plot.title))


def plot_planes(figures: FigureFolder, plots: Sequence[Labelled]) -> None:
    title = f"candidates of the two-dimensional fit, {figures.data}"
    with figures.figure("planes", "yields", title, "", len(plots), _SQUARE) as grid:
        for index, shown in enumerate(plots):
            box = [axis.lines or axis.range or () for axis in shown.plot.axes]
            has_window = any(axis.lines for axis in shown.plot.axes)
            panel = _plane(grid, index, shown, {"window": [box]} if has_window else {})
            panel.title(in_words(shown.plot.title))


def plot_sidebands(figures: FigureFolder, plots: Sequence[Labelled]) -> None:
    name = in_words(plots[0].plot.selection)
    title = f"sidebands of the selection “{name}”, {figures.data} against the inclusive MC"
    caption = "The MC has its own weights, and is not scaled to the data. Pulls count both errors."
    with figures.figure(
        "sidebands", "selection", title, caption + _symbols(plots), len(plots)
    ) as grid:
        for index, (plot, (label,)) in enumerate(plots):
            edges = np.array(plot.edges[0])
            data, mc = _counts(plot, "data"), _counts(plot, *_COLOURS)
            pulls = pulls_of_two(data[0], mean_weight(*data), mc[0], mean_weight(*mc))
            box = with_pulls(grid, grid.box(index), edges, pulls, label.with_unit)
            _stack(figures, grid, box, plot).frame(None, label.per_bin(edges[1] - edges[0]))
