"""Drawing an amplitude fit into plain matplotlib axes, in whatever style the user has set."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from charmtag.api.drawing import draw_pulls
from charmtag.results.amplitude_plots import (
    BACKGROUND,
    LARGEST_PULL,
    MOST_STEPPED_CURVES,
    DalitzPlot,
    EfficiencyMap,
    FitProjection,
)
from charmtag.stats.counts import error_bars

_DASHES = ("-", "--", ":", "-.")
_PANEL = 3.9, 3.5  # inches
_LEGEND_COLUMN, _LEGEND_ROW = 2.6, 0.27


def draw_projection(
    plot: FitProjection, labels: Mapping[str, str], axes: Axes, pull_axes: Axes | None
) -> None:
    """`labels` are those of the amplitudes and groups, by their names."""
    edges, counts, seen = plot.edges, plot.counts, plot.variances > 0
    errors = np.tile(np.sqrt(plot.variances), (2, 1))
    if not plot.is_signed:
        errors = np.abs(np.array(error_bars(counts, plot.variances)) - counts)
    centres = (edges[1:] + edges[:-1]) / 2
    points = centres[seen], counts[seen], errors[:, seen]
    axes.errorbar(*points, fmt="o", color="black", ms=3, lw=1, label="data")
    axes.stairs(plot.total, edges, baseline=None, color="C0", lw=1.8, label="fit", zorder=1.5)
    curves = dict(plot.components)
    if (background := curves.pop(BACKGROUND, None)) is not None:
        axes.stairs(background, edges, fill=True, color="grey", alpha=0.4, label=BACKGROUND)
    colours = max(len(mpl.rcParams["axes.prop_cycle"]) - 1, 1)  # the first is the fit's
    for number, (name, heights) in enumerate(curves.items()):
        lap, colour = divmod(number, colours)
        look: dict[str, Any] = {
            "color": f"C{colour + 1}",
            "ls": _DASHES[lap % len(_DASHES)],
            "lw": 1,
        }
        label = labels.get(name, name).lstrip("_")
        if len(curves) <= MOST_STEPPED_CURVES:
            axes.stairs(heights, edges, baseline=None, label=label, **look)
        else:
            axes.plot(centres, heights, label=label, zorder=1, **look)
    axes.set(xlim=edges[[0, -1]], ylabel=plot.height_label)
    if axes.get_yscale() == "linear":
        low, high = axes.get_ylim()
        low = low if plot.is_signed else 0
        axes.set_ylim(low, high + 0.11 * len(plot.remarks) * (high - low))
    remarks, place = "\n".join(plot.remarks), axes.transAxes
    axes.text(0.04, 0.96, remarks, transform=place, va="top", size="small", parse_math=False)
    (pull_axes or axes).set_xlabel(plot.label)
    if pull_axes is not None and plot.pulls is not None:
        draw_pulls(pull_axes, edges, np.nan_to_num(plot.pulls))


def draw_projections(plots: Sequence[FitProjection], labels: Mapping[str, str]) -> Figure:
    """Return a figure with a panel for each plot, below one legend."""
    columns = min(3 if len(plots) in (5, 6, 9) else 4, len(plots))
    rows, width = -(-len(plots) // columns), max(columns * _PANEL[0], 5.4)
    keys, across = 2 + len(plots[0].components), int(width // _LEGEND_COLUMN)
    height = rows * _PANEL[1] + _LEGEND_ROW * -(-keys // across)
    figure = Figure(figsize=(width, height), layout="constrained")
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=(4, 1) * rows)
    for index, plot in enumerate(plots):
        row, column = divmod(index, columns)
        axes = figure.add_subplot(grid[2 * row, column])
        draw_projection(
            plot, labels, axes, figure.add_subplot(grid[2 * row + 1, column], sharex=axes)
        )
        axes.tick_params(labelbottom=False)
    handles, names = figure.axes[0].get_legend_handles_labels()
    order = sorted(range(len(names)), key=lambda k: names[k] != "data")
    handles, names = [handles[k] for k in order], [names[k] for k in order]
    figure.legend(handles, names, loc="outside upper left", ncols=across, frameon=False)
    return figure


def draw_dalitz(plot: DalitzPlot, show: str, axes: Axes) -> ScalarMappable:
    """`show` is "data", "fit" or "pulls"."""
    drawn: ScalarMappable
    if show == "pulls":
        cells = PolyCollection(plot.cell_outlines(), array=plot.pulls, cmap="RdBu_r", lw=0)
        cells.set(clim=(-LARGEST_PULL, LARGEST_PULL), antialiased=False)
        axes.add_collection(drawn := cells)
    else:
        counts, top = getattr(plot, show), max(plot.data.max(), plot.fit.max())
        shown = np.ma.masked_less_equal(counts.T, 0)
        drawn = axes.pcolormesh(*plot.edges, shown, cmap="viridis_r", vmin=0, vmax=top)
    axes.use_sticky_edges = False
    axes.plot(*plot.boundary(), color="black", lw=1)
    across, upright = plot.cell_labels if show == "pulls" else plot.labels
    axes.set(xlabel=across, ylabel=upright)
    return drawn


def draw_efficiency(plot: EfficiencyMap, axes: Axes) -> ScalarMappable:
    axes.set(xlabel=plot.labels[0], ylabel=plot.labels[1])
    low, high = plot.colour_range()
    return axes.pcolormesh(plot.x_edges, plot.y_edges, plot.efficiency.T, vmin=low, vmax=high)
