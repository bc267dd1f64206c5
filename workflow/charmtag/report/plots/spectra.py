"""Spectra with their fit above and the pulls below."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.report.agreement import fit_chi2
from charmtag.report.plots.figure_folder import FigureFolder, Grid
from charmtag.report.plots.panels import Box, Limits, Panel
from charmtag.report.plots.style import BLUE, GREY, typeset
from charmtag.report.settings import AxisLabel
from charmtag.report.tables.rounding import fixed, rounded
from charmtag.results.quantity import Quantity
from charmtag.results.records import Projection
from charmtag.stats.counts import error_bars as error_bars
from charmtag.stats.counts import mean_weight, pulls
from charmtag.yields.results import FitPlot, YieldFit

FIT_NAMES = {
    "single_tags": "single-tag fits",
    "double_tags": "double-tag fit",
    "purity": "purity fits",
    "untagged": "signal fit",
}
_PULL_HEIGHT, _PULL_GAP = 0.55, 0.07  # inches
_FEWEST_FOR_A_PURITY = 10
_IN_A_SIDEBAND = {"signal": "peaking background"}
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


def per_bin(edges: Limits, is_in_gev: bool = True) -> str:
    width = edges[1] - edges[0]
    return f"Candidates / {1000 * width:.3g} MeV" if is_in_gev else f"Candidates / {width:.3g}"


def _hidden_bins(plot: Projection) -> Array:
    centres, (low, high) = (plot.edges[1:] + plot.edges[:-1]) / 2, plot.hidden or (0, 0)
    return (centres > low) & (centres < high)


def _frame(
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


def _draw_data(grid: Grid, panel: Panel, plot: Projection, label: AxisLabel) -> None:
    blank = np.where(_hidden_bins(plot), np.nan, 0)
    low, high = error_bars(plot.counts, plot.variances)
    panel.counts(plot.edges, plot.counts + blank, low + blank, high + blank)
    if plot.hidden:
        panel.band(plot.hidden, **grid.area("blind", color=GREY, alpha=0.3))
    if plot.window:
        panel.marks(plot.window, 0.55, **grid.line("window", color=GREY, lw=1))
    panel.frame(None, per_bin(plot.edges, label.is_in_gev))


def _draw_steps(
    grid: Grid, index: int, plot: Projection, label: AxisLabel, points: str, curve: str
) -> None:
    panel = _frame(grid, index, plot, label.text, plot.total.max(), 1.1, is_log=False)
    grid.points(points)
    panel.steps(plot.edges, plot.total, **grid.line(curve, color=BLUE, lw=1.8))
    for name, heights in plot.components.items():
        panel.steps(plot.edges, heights, **grid.curve(name.replace("_", " ")))
    _draw_data(grid, panel, plot, label)


class _FitPanel(NamedTuple):
    """`purity` is that which the analysis uses, so any sidebands are subtracted."""

    heading: str
    fit: YieldFit
    plot: FitPlot | None
    label: AxisLabel
    is_sideband: bool
    purity: Quantity | None


def _curves(plot: FitPlot) -> tuple[Array, Array, Mapping[str, Array]]:
    """Return the points, the total and the components. Without smooth ones, the bins serve."""
    if smooth := plot.smooth:
        return smooth.x, np.sum([*smooth.components.values()], axis=0), smooth.components
    return (plot.edges[1:] + plot.edges[:-1]) / 2, plot.total, plot.components


def _draw_fit(grid: Grid, index: int, shown: _FitPanel, in_mc: Array | None, is_log: bool) -> None:
    if (plot := shown.plot) is None:
        panel = Panel(grid.canvas, grid.box(index), (0, 1), (0, 1))
        panel.border()
    else:
        x, total, components = _curves(plot)
        peak = np.nanmax(total, initial=0)
        panel = _frame(grid, index, plot, shown.label.text, peak, 1.35, is_log)
        panel.line(x, total, **grid.line("fit", color=BLUE, lw=1.8))
        for name, heights in components.items():
            label = _IN_A_SIDEBAND.get(name, name) if shown.is_sideband else name
            panel.line(x, heights, **grid.curve(label.replace("_", " ")))
        if in_mc is not None:
            look = grid.area("background in the inclusive MC", color=GREY, alpha=0.45)
            panel.area(plot.edges, in_mc, **look)
        _draw_data(grid, panel, plot, shown.label)
    panel.title(shown.heading)
    panel.note(_numbers(shown), color="black" if shown.fit.valid else "red", parse_math=False)


def _panels(fit: YieldFit, heading: str, labels: Sequence[AxisLabel]) -> Iterator[_FitPanel]:
    """The first region is that of the signal, and the others are its sidebands."""
    for number, (region, part) in enumerate((fit.regions or {"": fit}).items()):
        title = ", ".join(filter(None, [heading, region.replace("_", " ")]))
        plots: list[FitPlot | None] = [*part.plots] or [None]
        has_a_purity = not number and any(plot.window for plot in part.plots)
        for plot, label in zip(plots, labels, strict=False):
            yield _FitPanel(
                title, part, plot, label, number > 0, fit.purity if has_a_purity else None
            )


def _numbers(shown: _FitPanel) -> str:
    fit, purity = shown.fit, shown.purity
    if not fit.valid:
        return "FAILED: " + fill(str(fit.problem), 24)
    if fit.blinded:
        return "blind"
    signal, name = fit.signal, "N(peak)" if shown.is_sideband else "N"
    if fit.significance is not None:
        value, upper, lower = rounded(signal.value, signal.upper, signal.lower)
        lines = [f"{name} = {value} +{upper} {lower}"]
        lines += [] if shown.is_sideband else [f"{fixed(fit.significance, 1)}σ"]
    else:
        lines = [f"{name} = " + " ± ".join(rounded(signal.value, signal.stat))]
        if purity and (fit.in_window or 0) >= _FEWEST_FOR_A_PURITY and np.isfinite(purity.error()):
            lines.append(f"purity {' ± '.join(rounded(100 * purity.value, 100 * purity.error()))}%")
    if shown.plot and (chi2 := fit_chi2(shown.plot)):
        lines.append(f"χ²/bins = {chi2[0]:.0f}/{chi2[1]}")
    return "\n".join(lines).replace("-", "−")


def _caption(panels: Sequence[_FitPanel]) -> str:
    has_window = any(shown.plot and shown.plot.window for shown in panels)
    caption = f"N is the signal in the {'window' if has_window else 'whole range'}."
    if any(shown.is_sideband for shown in panels):
        caption += " It still holds the peaking background, which N(peak) counts in the sidebands."
        caption += " The purity has that subtracted." * any(shown.purity for shown in panels)
    return caption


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
        signal, decays: the label of the signal's decay, and that of each tag mode.
        mc_background: given a fit to the data and bin edges, the inclusive MC's background.
    """
    pages: dict[tuple[str, str], list[_FitPanel]] = {}
    for fit in fits:
        heading = decays[fit.mode] if fit.mode else signal
        fills_a_page = fit.mode or fit.regions
        if fit.group and not fills_a_page:
            heading += f", {fit.group}"
        page = pages.setdefault((str(fit.sample), (fit.group or "") if fills_a_page else ""), [])
        page += _panels(fit, heading, labels)
    for (sample, group), panels in pages.items():
        points = figures.data if sample == "data" else figures.mc
        name = f"{kind}_{sample}_{group}".rstrip("_")
        title = ", ".join(
            filter(
                None, [f"{FIT_NAMES.get(kind, 'fit ' + kind)} to {points}", group.replace("_", " ")]
            )
        )
        columns = 2 if len(labels) == 2 and len(panels) == 6 else None
        in_mc = [
            mc_background(fit, plot.edges)
            if mc_background and plot and fit.sample == "data" and plot is fit.plots[0]
            else None
            for _, fit, plot, *_ in panels
        ]
        for is_log in (False, True) if figures.style.logarithmic else (False,):
            names = name + "_log" * is_log, "yields", title + ", logarithmic" * is_log
            with figures.figure(*names, _caption(panels), len(panels), columns=columns) as grid:
                grid.points(points)
                for index, shown in enumerate(panels):
                    _draw_fit(grid, index, shown, in_mc[index], is_log)


def plot_reweighting(figures: FigureFolder, projections: Sequence[Projection]) -> None:
    title = f"signal MC reweighted to {figures.data}"
    caption = "Both MC curves include the background."
    with figures.figure("dalitz_reweighting", "yields", title, caption, len(projections)) as grid:
        for index, plot in enumerate(projections):
            label = AxisLabel(f"$M({typeset(plot.daughters)})$ (GeV)", is_in_gev=True)
            _draw_steps(grid, index, plot, label, figures.data, "reweighted MC")
