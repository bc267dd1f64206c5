"""The projections of an amplitude fit, with its components above and the pulls below."""

import re
from collections.abc import Sequence

import numpy as np

from charmtag.physics.notation import final_state_math
from charmtag.report.drawing.figure_folder import FigureFolder, Grid
from charmtag.report.drawing.panels import Panel
from charmtag.report.drawing.style import BLUE, GREY
from charmtag.report.labels import Labels
from charmtag.report.plots.spectra import draw_counts, with_pulls
from charmtag.results.amplitude_fit import AmplitudeResults
from charmtag.results.amplitude_plots import BACKGROUND, MOST_STEPPED_CURVES, FitProjection
from charmtag.stats.counts import error_bars, mean_weight, pulls

_LOWEST_ON_A_LOG_SCALE = 0.1  # candidates
_MANY_COLOURS = (
    "#e42536",
    "#f89c20",
    "#7a21dd",
    "#009e73",
    "#8c564b",
    "#e377c2",
    "#17becf",
    "black",
)
_DASHES = ("-", "--", ":", "-.")
_ANGLE = (
    "θ is the angle of the first daughter in the rest frame of the pair, from the pair's direction "
    "of flight."
)
_MOMENTS = (
    "Each candidate is weighted by a Legendre polynomial. The efficiency and the background are "
    "in both the data and the fit."
)


def plot_projections(
    figures: FigureFolder, results: AmplitudeResults, labels: Labels, is_log: bool
) -> None:
    """Draw the masses and all further projections."""
    for name, plots in {"projections": results.projections, **results.further_projections}.items():
        if not plots:
            continue
        title, sentences = _title_and_caption(name, plots, figures.data)
        if any("{low}" in plot.label or "{high}" in plot.label for plot in plots):
            sentences.append(results.ordering)
        if (orders := max(plot.orders for plot in plots)) > 1:
            sentences.append(
                f"Where identical daughters are not told apart, each candidate is shared among "
                f"their {orders} orders."
            )
        if plots[0].components.keys() - {BACKGROUND}:
            sentences.append("The components interfere, so they do not add up to the fit.")
        with figures.figure(name, "amplitudes", title, " ".join(sentences), len(plots)) as grid:
            grid.points(figures.data)
            for index, plot in enumerate(plots):
                _draw(grid, index, plot, labels, is_log and not plot.is_signed)


def _title_and_caption(
    name: str, plots: Sequence[FitProjection], data: str
) -> tuple[str, list[str]]:
    if plots[0].moment is not None:
        return f"Legendre moments of {data} and of the amplitude fit", [_MOMENTS, _ANGLE]
    if name == "angles":
        return f"helicity angles of {data} and of the amplitude fit", [_ANGLE]
    return "further projections of the " * (name != "projections") + f"amplitude fit to {data}", []


def _typeset(remark: str, daughters: Sequence[str]) -> str:
    """Write the masses in a cut as on the axes. Those of identical daughters keep their numbers."""

    def mass(found: re.Match[str]) -> str:
        symbols = [daughters[int(digit) - 1] for digit in found[2]]
        symbol = "M" if found[1] == "m" else "M^2"
        is_clear = all(daughters.count(one) == 1 for one in symbols)
        return f"${symbol}({' '.join(symbols)})$" if is_clear else f"${symbol}_{{{found[2]}}}$"

    text = re.sub(rf"\b([ms])([1-{len(daughters)}]{{2,}})\b", mass, remark) if daughters else remark
    return text.replace("&&", "and").replace("||", "or")


def _limits(plot: FitProjection, is_log: bool) -> tuple[float, float]:
    """Leave room at the top for the remarks."""
    errors = np.sqrt(plot.variances)
    bars = [plot.counts - errors, plot.counts + errors]
    heights = [*(bars if plot.is_signed else error_bars(plot.counts, plot.variances)), plot.total]
    heights += plot.components.values()
    low, high = min(np.min(heights), 0), max(np.max(heights), 1)
    room = 0.1 + 0.14 * len(plot.remarks)
    if is_log:
        return _LOWEST_ON_A_LOG_SCALE, high * (high / _LOWEST_ON_A_LOG_SCALE) ** room
    return low - 0.05 * (high - low) * (low < 0), high + room * (high - low)


def _draw(grid: Grid, index: int, plot: FitProjection, labels: Labels, is_log: bool) -> None:
    edges, label = plot.edges, plot.label or f"$M({final_state_math(plot.daughters)})$ (GeV)"
    if (residuals := plot.pulls) is None:  # older releases stored none
        weight = mean_weight(plot.counts, plot.variances)
        residuals = pulls(plot.counts / weight, plot.total / weight)
    box = with_pulls(grid, grid.box(index), edges, residuals, label)
    panel = Panel(grid.canvas, box, edges[[0, -1]], _limits(plot, is_log), log=is_log)
    fit = grid.line("fit", color=BLUE, lw=1.8)
    curves, centres = dict(plot.components), (edges[1:] + edges[:-1]) / 2
    if (background := curves.pop(BACKGROUND, None)) is not None:
        panel.area(edges, background, **grid.area(BACKGROUND, color=GREY, alpha=0.35))
    for number, (name, heights) in enumerate(curves.items()):
        if len(curves) <= MOST_STEPPED_CURVES:
            panel.steps(edges, heights, **grid.curve(labels.amplitudes.get(name, name)))
        else:
            lap, colour = divmod(number, len(_MANY_COLOURS))
            look = {"color": _MANY_COLOURS[colour], "ls": _DASHES[lap % len(_DASHES)], "lw": 1.0}
            panel.line(centres, heights, **grid.line(labels.amplitudes.get(name, name), **look))
    panel.steps(edges, plot.total, **fit)
    if plot.is_signed:
        seen, errors = plot.variances > 0, np.sqrt(plot.variances)
        points = centres, plot.counts, plot.counts - errors, plot.counts + errors
        panel.line(panel.x, [0, 0], color="black", lw=0.5)
        panel.points(*(values[seen] for values in points))
    else:
        draw_counts(panel, edges, plot.counts, plot.variances)
    panel.frame(None, plot.height_label)
    panel.note("\n".join(_typeset(remark, labels.daughters) for remark in plot.remarks))
