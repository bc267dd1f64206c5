"""The figures of yield fits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from textwrap import fill
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.report.agreement import fit_chi2
from charmtag.report.drawing.figure_folder import CELL, FigureFolder, Grid
from charmtag.report.drawing.panels import Panel
from charmtag.report.drawing.style import BLUE, GREY
from charmtag.report.labels import Labels, in_words
from charmtag.report.plots.spectra import above_pulls, draw_data
from charmtag.report.tables.rounding import fixed, rounded
from charmtag.report.variable_labels import Term
from charmtag.results.binned import bin_names
from charmtag.results.quantity import Quantity
from charmtag.yields.results import FitPlot, YieldFit

_FIT_NAMES = {
    "single_tags": "single-tag fits",
    "double_tags": "double-tag fit",
    "purity": "purity fits",
    "untagged": "signal fit",
}
_FEWEST_FOR_A_PURITY = 10
_IN_A_SIDEBAND = {"signal": "peaking background"}


class _FitPanel(NamedTuple):
    """`purity` is that which the analysis uses, so any sidebands are subtracted."""

    heading: str
    fit: YieldFit
    plot: FitPlot | None
    label: Term
    is_sideband: bool
    purity: Quantity | None
    components: Mapping[str, str]  # the labels of some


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
        panel = above_pulls(grid, index, plot, shown.label.with_unit, peak, 1.5, is_log)
        panel.line(x, total, **grid.line("fit", color=BLUE, lw=1.8))
        for name, heights in components.items():
            label = _IN_A_SIDEBAND.get(name, name) if shown.is_sideband else name
            panel.line(x, heights, **grid.curve(shown.components.get(label) or in_words(label)))
        if in_mc is not None:
            look = grid.area("background in the inclusive MC", color=GREY, alpha=0.45)
            panel.area(plot.edges, in_mc, **look)
        draw_data(grid, panel, plot, shown.label)
    panel.title(shown.heading)
    panel.note(_numbers(shown), parse_math=False, color=None if shown.fit.valid else "red")


def _panels(
    fit: YieldFit, heading: str, axes: Sequence[Term], labels: Labels
) -> Iterator[_FitPanel]:
    """The first region is that of the signal, and the others are its sidebands."""
    for number, (region, part) in enumerate((fit.regions or {"": fit}).items()):
        title = ", ".join(filter(None, [heading, in_words(region)]))
        plots: list[FitPlot | None] = [*part.plots] or [None]
        has_a_purity = not number and any(plot.window for plot in part.plots)
        for plot, label in zip(plots, axes, strict=False):
            purity = fit.purity if has_a_purity else None
            yield _FitPanel(title, part, plot, label, number > 0, purity, labels.components)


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
    axes: Sequence[Term],
    labels: Labels,
    mc_background: Callable[[YieldFit, Array], Array] | None = None,
) -> None:
    """Make a figure for each sample, and for each group that has several modes or regions.

    Args:
        kind: the name of the fits' file, such as single_tags.
        axes: the labels of the fitted variables.
        mc_background: given a fit to the data and bin edges, the inclusive MC's background.
    """
    pages: dict[tuple[str, str], list[_FitPanel]] = {}
    for fit in fits:
        heading = labels.tags[fit.mode] if fit.mode else labels.signal
        fills_a_page = fit.mode or fit.regions
        if fit.group and not fills_a_page:
            heading += f", {fit.group}"
        page = pages.setdefault((str(fit.sample), (fit.group or "") if fills_a_page else ""), [])
        page += _panels(fit, heading, axes, labels)
    for (sample, group), panels in pages.items():
        points = figures.data if sample == "data" else figures.mc
        name = f"{kind}_{sample}_{group}".rstrip("_")
        title = f"{_FIT_NAMES.get(kind, f'fit “{in_words(kind)}”')} to {points}"
        title += f", energy group {group.replace('_', ', ')}" * bool(group)
        in_mc = [
            mc_background(fit, plot.edges)
            if mc_background and plot and fit.sample == "data" and plot is fit.plots[0]
            else None
            for _, fit, plot, *_ in panels
        ]
        _plot_page(figures, name, title, points, panels, in_mc)


def plot_fits_in_bins(
    figures: FigureFolder, name: str, fits: Sequence[YieldFit], axes: Sequence[Term], labels: Labels
) -> None:
    """Draw the `fits` in the bins of the binning `name`."""
    in_bins = zip(fits, bin_names(name, len(fits)), strict=True)
    panels = [
        panel for fit, key in in_bins for panel in _panels(fit, labels.bins[key], axes, labels)
    ]
    title = f"fits to {figures.data} in bins of {labels.bins[name]}"
    _plot_page(figures, f"{name}_bins_data", title, figures.data, panels, [None] * len(panels))


def _plot_page(
    figures: FigureFolder,
    name: str,
    title: str,
    points: str,
    panels: Sequence[_FitPanel],
    in_mc: Sequence[Array | None],
) -> None:
    # The two projections of a fit in two variables stand side by side.
    has_pairs = any(len(shown.fit.plots) == 2 for shown in panels)
    cell = (4.2, CELL[1]) if has_pairs or len(panels) in (2, 4) else CELL
    for is_log in (False, True) if figures.style.logarithmic else (False,):
        names = name + "_log" * is_log, "yields", title + ", logarithmic" * is_log
        with figures.figure(*names, _caption(panels), len(panels), cell) as grid:
            grid.points(points)
            for index, shown in enumerate(panels):
                _draw_fit(grid, index, shown, in_mc[index], is_log)
