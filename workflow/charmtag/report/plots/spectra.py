"""Spectra with their fit above and the pulls below."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.report.agreement import fit_chi2, mean_weight, poisson_interval, pulls
from charmtag.report.plots.figure_folder import FigureFolder, Grid
from charmtag.report.plots.panels import Box, Limits, Panel
from charmtag.report.plots.style import BLUE, GREY, RED, typeset, typeset_decay
from charmtag.report.settings import AxisLabel
from charmtag.report.tables.rounding import fixed, rounded
from charmtag.results.records import Projection
from charmtag.yields.results import YieldFit

FIT_NAMES = {
    "single_tags": "single-tag fits",
    "double_tags": "double-tag fit",
    "purity": "purity fits",
    "untagged": "signal fit",
}
_PULL_HEIGHT, _PULL_GAP = 0.55, 0.07  # inches
_FEWEST_FOR_A_PURITY = 10


def with_pulls(grid: Grid, box: Box, edges: Array, values: Array, label: str, **look: Any) -> Box:
    """Draw pulls at the foot of `box`, and return the room that is left above them."""
    left, bottom, width, height = box
    panel = Panel(grid.canvas, (left, bottom, width, _PULL_HEIGHT), edges[[0, -1]], (-4.9, 4.9))
    panel.area(edges, np.nan_to_num(values), color=GREY)
    panel.frame(label, "Pull", (-3, 0, 3), **look)
    taken = _PULL_HEIGHT + _PULL_GAP
    return left, bottom + taken, width, height - taken


def error_bars(counts: Array, variances: Array) -> tuple[Array, Array]:
    weight = mean_weight(counts, variances)
    low, high = poisson_interval(counts / weight)
    return weight * low, weight * high


def draw_counts(panel: Panel, edges: Array, counts: Array, variances: Array) -> None:
    seen, (low, high) = counts > 0, error_bars(counts, variances)
    panel.points(((edges[1:] + edges[:-1]) / 2)[seen], counts[seen], low[seen], high[seen])


def per_bin(edges: Limits, is_in_gev: bool = True) -> str:
    width = edges[1] - edges[0]
    return f"Candidates / {1000 * width:.3g} MeV" if is_in_gev else f"Candidates / {width:.3g}"


def _draw(
    grid: Grid,
    index: int,
    plot: Projection,
    label: AxisLabel,
    points: str,
    curve: str,
    is_smooth: bool,
    mc_background: Array | None = None,
) -> Panel:
    edges, counts, variances, total = plot.edges, plot.counts, plot.variances, plot.total
    weight = mean_weight(counts, variances)
    box = with_pulls(
        grid, grid.box(index), edges, pulls(counts / weight, total / weight), label.text
    )
    top = (1.35 if is_smooth else 1.1) * np.nanmax([error_bars(counts, variances)[1], total])
    panel = Panel(grid.canvas, box, edges[[0, -1]], (0, top))
    grid.points(points)
    looks = [(total, grid.line(curve, color=BLUE, lw=1.8))]
    looks += [(part, grid.curve(k.replace("_", " "))) for k, part in plot.components.items()]
    for heights, look in looks:
        if is_smooth:
            panel.line((edges[1:] + edges[:-1]) / 2, heights, **look)
        else:
            panel.steps(edges, heights, **look)
    draw_counts(panel, edges, counts, variances)
    if mc_background is not None:
        look = grid.area("background in the inclusive MC", color=GREY, alpha=0.45)
        panel.area(edges, mc_background, **look)
    if plot.hidden:
        panel.band(plot.hidden, **grid.area("blind", color=GREY, alpha=0.3))
    if plot.window:
        panel.marks(plot.window, 0.55, **grid.line("window", color=GREY, lw=1))
    panel.frame(None, per_bin(edges, label.is_in_gev))
    return panel


class _FitPanel(NamedTuple):
    heading: str
    fit: YieldFit
    plot: Projection | None
    label: AxisLabel


def _panels(fit: YieldFit, heading: str, labels: Sequence[AxisLabel]) -> Iterator[_FitPanel]:
    for region, part in (fit.regions or {"": fit}).items():
        title = ", ".join(filter(None, [heading, region.replace("_", " ")]))
        plots: list[Projection | None] = [*part.plots] or [None]
        for plot, label in zip(plots, labels, strict=False):
            yield _FitPanel(title, part, plot, label)


def _numbers(fit: YieldFit, plot: Projection | None) -> str:
    if not fit.valid:
        return "FAILED: " + fill(str(fit.problem), 24)
    if fit.blinded:
        return "blind"
    signal, purity = fit.signal, fit.purity
    if fit.significance is not None:
        value, upper, lower = rounded(signal.value, signal.upper, signal.lower)
        lines = [f"N = {value} +{upper} {lower}", f"{fixed(fit.significance, 1)}σ"]
    else:
        lines = ["N = " + " ± ".join(rounded(signal.value, signal.stat))]
        if purity and (fit.in_window or 0) >= _FEWEST_FOR_A_PURITY and np.isfinite(purity.error()):
            lines.append(f"purity {' ± '.join(rounded(100 * purity.value, 100 * purity.error()))}%")
    if plot and (chi2 := fit_chi2(plot)):
        lines.append(f"χ²/bins = {chi2[0]:.0f}/{chi2[1]}")
    return "\n".join(lines).replace("-", "−")


def plot_yield_fits(
    figures: FigureFolder,
    kind: str,
    fits: Sequence[YieldFit],
    labels: Sequence[AxisLabel],
    signal: str,
    decays: Mapping[str, str],
    mc_background: Callable[[YieldFit, Array], Array] | None = None,
) -> None:
    """Make a figure for each sample, and for each group that has several modes or regions.

    Args:
        kind: the name of the fits' file, such as single_tags.
        labels: of the fitted variables.
        signal, decays: the decay of the signal, and that of each tag mode.
        mc_background: given a fit to the data and bin edges, the inclusive MC's background.
    """
    pages: dict[tuple[str, str], list[_FitPanel]] = {}
    for fit in fits:
        heading = typeset_decay(decays[fit.mode] if fit.mode else signal)
        fills_a_page = fit.mode or fit.regions
        if fit.group and not fills_a_page:
            heading += f", {fit.group}"
        page = pages.setdefault((str(fit.sample), (fit.group or "") if fills_a_page else ""), [])
        page += _panels(fit, heading, labels)
    for (sample, group), panels in pages.items():
        points, name = figures.data if sample == "data" else figures.mc, f"{kind}_{sample}_{group}"
        title = ", ".join(
            filter(
                None, [f"{FIT_NAMES.get(kind, 'fit ' + kind)} to {points}", group.replace("_", " ")]
            )
        )
        caption = "N is the signal in the window, or in the range if there is none."
        columns = 2 if len(labels) == 2 and len(panels) == 6 else None
        with figures.figure(
            name.rstrip("_"), "yields", title, caption, len(panels), columns=columns
        ) as grid:
            for index, (heading, fit, plot, label) in enumerate(panels):
                if plot is None:
                    panel = Panel(grid.canvas, grid.box(index), (0, 1), (0, 1))
                    panel.border()
                else:
                    is_first = fit.sample == "data" and plot is fit.plots[0]
                    shaded = mc_background(fit, plot.edges) if mc_background and is_first else None
                    panel = _draw(grid, index, plot, label, points, "fit", True, shaded)
                panel.title(heading)
                colour = "black" if fit.valid else RED
                panel.note(_numbers(fit, plot), color=colour, parse_math=False)


def plot_projections(figures: FigureFolder, projections: Sequence[Projection]) -> None:
    title = f"amplitude fit to {figures.data}"
    caption = "Identical daughters are numbered by a mass that they form."
    caption *= any(any(plot.ranks) for plot in projections)
    with figures.figure("projections", "amplitudes", title, caption, len(projections)) as grid:
        for index, plot in enumerate(projections):
            label = AxisLabel(f"$M({typeset(plot.daughters, plot.ranks)})$ (GeV)", is_in_gev=True)
            label = AxisLabel(plot.label, is_in_gev=False) if plot.label else label
            _draw(grid, index, plot, label, figures.data, "fit", is_smooth=False)


def plot_reweighting(figures: FigureFolder, projections: Sequence[Projection]) -> None:
    title = f"signal MC reweighted to {figures.data}"
    caption = "Both MC curves include the background."
    with figures.figure("dalitz_reweighting", "yields", title, caption, len(projections)) as grid:
        for index, plot in enumerate(projections):
            label = AxisLabel(f"$M({typeset(plot.daughters)})$ (GeV)", is_in_gev=True)
            _draw(grid, index, plot, label, figures.data, "reweighted MC", is_smooth=False)
