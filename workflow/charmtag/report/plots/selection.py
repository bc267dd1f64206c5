"""The selected candidates beside the inclusive MC: N−1 plots, sidebands and configured figures."""

import re
from collections.abc import Mapping, Sequence
from textwrap import shorten

import numpy as np
from matplotlib.colors import PowerNorm

from charmtag.core.arrays import Array
from charmtag.report.agreement import mean_weight, pulls_of_two
from charmtag.report.labels import in_words
from charmtag.report.plots.figure_folder import FigureFolder, Grid, Look
from charmtag.report.plots.panels import Box, Panel
from charmtag.report.plots.spectra import draw_counts, error_bars, per_bin, with_pulls
from charmtag.report.plots.style import BLUE, GREY, ORANGE, PLUM, RED, typeset
from charmtag.report.selection_records import Axis, Distribution
from charmtag.selection.thresholds import is_in_gev

# Each region is a list of boxes, and a box is a range in x and one in y.
Regions = Mapping[str, Sequence[Sequence[Sequence[float]]]]
_COLOURS = {"MC background": ORANGE, "MC signal": BLUE, "MC": BLUE}  # from the bottom of the stack
_REGIONS = ((RED, "-"), (ORANGE, "--"), (PLUM, "-."), (GREY, ":"))
_LOGARITHMIC_ABOVE = 30  # the highest bin over the median one
_LONGEST_LABEL = 52
_SQUARE = (4.4, 3.8)


def _counts(plot: Distribution, *names: str) -> Array:
    """Return the counts and the variances of the sum of these series."""
    found = [plot.series[name] for name in names if name in plot.series]
    empty = np.zeros((2, len(plot.edges[0]) - 1))
    return sum((np.array([series.counts, series.variances]) for series in found), empty)


def _label_of_daughters(variable: str, daughters: Sequence[str]) -> str | None:
    """Typeset the mass or the momentum of some of the signal's daughters."""
    if not (
        found := re.fullmatch(r"\(?(mass|momentum)\(((?:(?:\w+_)?sig\d+(?:, *)?)+)\)\)?", variable)
    ):
        return None
    places = [int(number) for number in re.findall(r"sig(\d+)", found[2])]
    if not all(1 <= place <= len(daughters) for place in places):
        return None
    names = [daughters[place - 1] for place in places]
    ranks = [
        daughters[:place].count(name) * (daughters.count(name) > 1)
        for place, name in zip(places, names, strict=True)
    ]
    return f"${'M' if found[1] == 'mass' else 'p'}({typeset(names, ranks)})$ (GeV)"


def labelled(
    plot: Distribution,
    given: Sequence[str | None],
    of_fits: Mapping[str, str],
    daughters: Sequence[str],
) -> Distribution:
    """Give each axis the label that is `given` for it, or else that of a fit to its variable.

    Failing those, a mass or momentum of the signal's `daughters` is typeset.
    """
    axes = [
        axis.replace(
            label=label
            or of_fits.get(axis.variable)
            or _label_of_daughters(axis.variable, daughters)
        )
        for axis, label in zip(plot.axes, [*given, None, None], strict=False)
    ]
    return plot.replace(axes=axes)


def _label(axis: Axis) -> tuple[str, Look]:
    """A variable without a label is shown as it is written, and in smaller letters."""
    if axis.label:
        return axis.label, {}
    text = shorten(axis.variable, _LONGEST_LABEL, placeholder=" …")
    size = min(10, 400 / (len(text) + 6))
    return text + " (GeV)" * is_in_gev(axis.variable), {"parse_math": False, "size": size}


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
    figures: FigureFolder, grid: Grid, index: int, plot: Distribution, is_of_a_cut: bool
) -> Panel:
    (axis,), (edges,) = plot.axes, plot.edges
    panel, (label, look) = _stack(figures, grid, grid.box(index), plot, is_of_a_cut), _label(axis)
    if axis.lines:
        name = "cut" if is_of_a_cut else "edges of regions"
        panel.marks(axis.lines, 0.8, **grid.line(name, color=RED, lw=1, ls="--"))
    panel.frame(label, per_bin(edges, is_in_gev(axis.variable)), **look)
    return panel


def _plane(grid: Grid, index: int, plot: Distribution, regions: Regions) -> Panel:
    x, y = map(np.array, plot.edges)
    panel = Panel(grid.canvas, grid.box(index, right=0.72), x[[0, -1]], y[[0, -1]])
    counts = np.array(plot.series["data"].counts)
    norm = PowerNorm(0.5, 0, max(counts.max(), 1))
    panel.cells(x, y, np.where(counts > 0, counts, np.nan), norm, "viridis_r")
    panel.colour_scale(norm, "viridis_r", "Entries")
    for number, (name, boxes) in enumerate(regions.items()):
        colour, dashes = _REGIONS[number % len(_REGIONS)]
        for (left, right), (low, high) in boxes:
            look = grid.line(name, color=colour, ls=dashes, lw=1.2)
            panel.line([left, right, right, left, left], [low, low, high, high, low], **look)
    (label, look), (upright, _) = map(_label, plot.axes)
    panel.frame(label, upright, **look)
    return panel


def _shown(figures: FigureFolder, plots: Sequence[Distribution]) -> str:
    has_data = any("data" in plot.series for plot in plots)
    return figures.data if has_data else figures.mc


def _order(plots: Sequence[Distribution]) -> str:
    """Explain the numbers of identical daughters, if a label that we made has any."""
    labels = (axis.label or "" for plot in plots for axis in plot.axes)
    is_numbered = any(re.search(r"^\$[Mp]\(.*\(\d\).*\)\$ \(GeV\)$", label) for label in labels)
    return (
        " Identical daughters are numbered in the order of the decay in the config." * is_numbered
    )


def plot_cuts(
    figures: FigureFolder, cuts: Sequence[Distribution], labels: Mapping[str, str]
) -> None:
    caption = (
        "Each panel holds the candidates that pass the selection's other cuts, before the best "
        "one is chosen. Several lines are those of different modes or energies. A cut that an "
        "earlier selection has is not shown again."
    )
    for name in dict.fromkeys(plot.selection for plot in cuts):
        plots = [plot for plot in cuts if plot.selection == name]
        title = f"N−1 plots of the selection {in_words(name)}, {_shown(figures, plots)}"
        with figures.figure(
            f"cuts_{name}", "selection", title, caption + _order(plots), len(plots), (3.9, 2.8)
        ) as grid:
            for index, plot in enumerate(plots):
                panel = _spectrum(figures, grid, index, plot, is_of_a_cut=True)
                panel.title(labels.get(plot.title, plot.title))


def plot_distributions(
    figures: FigureFolder, plots: Sequence[Distribution], regions: Mapping[str, Regions]
) -> None:
    title = f"distributions in {_shown(figures, plots)}"
    columns = 2 if len(plots) == 4 else None
    with figures.figure(
        "distributions", "selection", title, _order(plots), len(plots), _SQUARE, columns
    ) as grid:
        for index, plot in enumerate(plots):
            if len(plot.axes) == 2:
                panel = _plane(grid, index, plot, regions[plot.title])
            else:
                panel = _spectrum(figures, grid, index, plot, is_of_a_cut=False)
            panel.title(plot.title.replace("_", " "), parse_math=False)


def plot_planes(figures: FigureFolder, plots: Sequence[Distribution]) -> None:
    title = f"candidates of the two-dimensional fit, {figures.data}"
    columns = 2 if len(plots) == 4 else None
    with figures.figure("planes", "yields", title, "", len(plots), _SQUARE, columns) as grid:
        for index, plot in enumerate(plots):
            box = [axis.lines or axis.range or () for axis in plot.axes]
            has_window = any(axis.lines for axis in plot.axes)
            panel = _plane(grid, index, plot, {"window": [box]} if has_window else {})
            panel.title(plot.title.replace("_", " "), parse_math=False)


def plot_sidebands(figures: FigureFolder, plots: Sequence[Distribution]) -> None:
    name = in_words(plots[0].selection)
    title = f"sidebands of the selection {name}, {figures.data} against the inclusive MC"
    caption = "The MC has its own weights, and is not scaled to the data. Pulls count both errors."
    with figures.figure(
        "sidebands", "selection", title, caption + _order(plots), len(plots)
    ) as grid:
        for index, plot in enumerate(plots):
            edges, (label, look) = np.array(plot.edges[0]), _label(plot.axes[0])
            data, mc = _counts(plot, "data"), _counts(plot, *_COLOURS)
            pulls = pulls_of_two(data[0], mean_weight(*data), mc[0], mean_weight(*mc))
            box = with_pulls(grid, grid.box(index), edges, pulls, label, **look)
            _stack(figures, grid, box, plot).frame(
                None, per_bin(edges, is_in_gev(plot.axes[0].variable))
            )
