"""Spectra with their fit above and the pulls below."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.report.agreement import fit_chi2, mean_weight, poisson_interval, pulls
from charmtag.report.plots.figure_folder import Album, Grid
from charmtag.report.plots.panels import Box, Limits, Panel
from charmtag.report.plots.style import BLUE, GREY, RED, typeset, typeset_decay
from charmtag.report.tables.rounding import fixed, rounded

Plot = Mapping[str, Any]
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
    grid: Grid, index: int, plot: Plot, label: str, points: str, curve: str, is_smooth: bool
) -> Panel:
    edges, counts, variances, total = (
        np.array(plot[key], dtype=float) for key in ("edges", "counts", "variances", "total")
    )
    weight = mean_weight(counts, variances)
    box = with_pulls(grid, grid.box(index), edges, pulls(counts / weight, total / weight), label)
    top = (1.35 if is_smooth else 1.1) * np.nanmax([error_bars(counts, variances)[1], total])
    panel = Panel(grid.canvas, box, edges[[0, -1]], (0, top))
    grid.points(points)
    looks = [(total, grid.line(curve, color=BLUE, lw=1.8))]
    looks += [(own, grid.curve(k.replace("_", " "))) for k, own in plot["components"].items()]
    for heights, look in looks:
        if is_smooth:
            panel.line((edges[1:] + edges[:-1]) / 2, heights, **look)
        else:
            panel.steps(edges, heights, **look)
    draw_counts(panel, edges, counts, variances)
    if "mc_background" in plot:
        look = grid.area("background in the inclusive MC", color=GREY, alpha=0.45)
        panel.area(edges, plot["mc_background"], **look)
    if "hidden" in plot:
        panel.band(plot["hidden"], **grid.area("blind", color=GREY, alpha=0.3))
    if plot.get("window"):
        panel.marks(plot["window"], 0.55, **grid.line("window", color=GREY, lw=1))
    panel.frame(None, per_bin(edges))
    return panel


class _Projection(NamedTuple):
    heading: str
    fit: Plot
    plot: Plot | None
    label: str


def _projections(fit: Plot, heading: str, labels: Sequence[str]) -> Iterator[_Projection]:
    for region, own in fit.get("regions", {"": fit}).items():
        title = ", ".join(filter(None, [heading, region.replace("_", " ")]))
        for plot, label in zip(own.get("plots", [None]), labels, strict=False):
            yield _Projection(title, own, plot, label)


def _numbers(fit: Plot, plot: Plot | None) -> str:
    if not fit["valid"]:
        return "FAILED: " + fill(fit["problem"], 24)
    if fit.get("blinded"):
        return "blind"
    signal, purity = fit["yield"], fit["purity"]
    if "significance" in fit:
        value, upper, lower = rounded(signal["value"], signal["upper"], signal["lower"])
        lines = [f"N = {value} +{upper} {lower}", f"{fixed(fit['significance'], 1)}σ"]
    else:
        lines = ["N = " + " ± ".join(rounded(signal["value"], signal["stat"]))]
        if fit["in_window"] >= _FEWEST_FOR_A_PURITY and purity["stat"] is not None:
            lines.append(
                f"purity {' ± '.join(rounded(100 * purity['value'], 100 * purity['stat']))}%"
            )
    if plot and (chi2 := fit_chi2(plot)):
        lines.append(f"χ²/bins = {chi2[0]:.0f}/{chi2[1]}")
    return "\n".join(lines).replace("-", "−")


def plot_yield_fits(
    album: Album,
    kind: str,
    fits: Sequence[Plot],
    labels: Sequence[str],
    signal: str,
    decays: Mapping[str, str],
) -> None:
    """Make a figure for each sample, and for each group that has several modes or regions."""
    pages: dict[tuple[str, str], list[_Projection]] = {}
    for fit in fits:
        heading = typeset_decay(decays[fit["mode"]] if fit["mode"] else signal)
        has_own_page = fit["mode"] or "regions" in fit
        if fit["group"] and not has_own_page:
            heading += f", {fit['group']}"
        page = pages.setdefault((fit["sample"], (has_own_page and fit["group"]) or ""), [])
        page += _projections(fit, heading, labels)
    for (sample, group), panels in pages.items():
        points, name = album.data if sample == "data" else album.mc, f"{kind}_{sample}_{group}"
        title = ", ".join(filter(None, [f"{FIT_NAMES[kind]} to {points}", group.replace("_", " ")]))
        caption = "N is the signal in the window, or in the range if there is none."
        columns = 2 if len(labels) == 2 and len(panels) == 6 else None
        with album.figure(
            name.rstrip("_"), "yields", title, caption, len(panels), columns=columns
        ) as grid:
            for index, (heading, fit, plot, label) in enumerate(panels):
                if plot is None:
                    panel = Panel(grid.canvas, grid.box(index), (0, 1), (0, 1))
                    panel.border()
                else:
                    panel = _draw(grid, index, plot, label, points, "fit", is_smooth=True)
                panel.title(heading)
                colour = "black" if fit["valid"] else RED
                panel.note(_numbers(fit, plot), color=colour, parse_math=False)


def plot_projections(album: Album, projections: Sequence[Plot]) -> None:
    title = f"amplitude fit to {album.data}"
    caption = "Identical daughters are numbered by a mass that they form."
    caption *= any(any(plot["ranks"]) for plot in projections)
    with album.figure("projections", "amplitudes", title, caption, len(projections)) as grid:
        for index, plot in enumerate(projections):
            label = f"$M({typeset(plot['daughters'], plot['ranks'])})$ (GeV)"
            _draw(grid, index, plot, label, album.data, "fit", is_smooth=False)


def plot_reweighting(album: Album, projections: Sequence[Plot]) -> None:
    title = f"signal MC reweighted to {album.data}"
    caption = "Both MC curves include the background."
    with album.figure("dalitz_reweighting", "yields", title, caption, len(projections)) as grid:
        for index, plot in enumerate(projections):
            label = f"$M({typeset(plot['daughters'])})$ (GeV)"
            _draw(grid, index, plot, label, album.data, "reweighted MC", is_smooth=False)
