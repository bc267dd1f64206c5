"""Spectra with their fit above and the pulls below."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import gammaincinv, xlogy

from charmtag.arrays import Array
from charmtag.report.style import (
    BLUE,
    GREY,
    ORANGE,
    PLUM,
    RED,
    VIOLET,
    figure,
    typeset,
    typeset_decay,
)

_PANEL_WIDTH, _PANEL_HEIGHT, _HEADING = 4.4, 4.0, 0.35  # inches
_ONE_SIGMA_TAIL = 0.158655
_FEWEST_FOR_A_PURITY = 10
Plot = Mapping[str, Any]


def _grid(count: int) -> tuple[int, int]:
    columns = 3 if count in (5, 6, 9) else min(count, 4)
    return -(-count // columns), columns


def _size(count: int) -> tuple[float, float]:
    rows, columns = _grid(count)
    return max(columns * _PANEL_WIDTH, 6.5), rows * _PANEL_HEIGHT + _HEADING


def _panel(canvas: Figure, index: int, count: int) -> tuple[Axes, Axes]:
    rows, columns = _grid(count)
    width, height = 1 / columns, (1 - _HEADING / canvas.get_figheight()) / rows
    left, bottom = (index % columns + 0.16) * width, (rows - 1 - index // columns + 0.13) * height
    main = canvas.add_axes((left, bottom + 0.19 * height, 0.8 * width, 0.59 * height))
    main.tick_params(labelbottom=False)
    return main, canvas.add_axes((left, bottom, 0.8 * width, 0.17 * height), sharex=main)


def pulls(counts: Array, expected: Array) -> Array:
    """Return the signed root of the Poisson deviance, which suits empty bins too."""
    counts, expected = np.maximum(counts, 0), np.maximum(expected, 1e-9)
    deviance = 2 * (expected - counts + xlogy(counts, counts / expected))
    return np.sign(counts - expected) * np.sqrt(np.maximum(deviance, 0))


def _draw(
    main: Axes,
    below: Axes,
    plot: Plot,
    label: str,
    points: str,
    smooth: bool,
    curve_name: str = "fit",
) -> None:
    edges, counts, total = (
        np.array(plot[key], dtype=float) for key in ("edges", "counts", "total")
    )
    centres = (edges[1:] + edges[:-1]) / 2
    weight = sum(plot["variances"]) / counts.sum() if counts.sum() > 0 else 1.0
    events = np.maximum(counts, 0) / weight
    low = np.nan_to_num(gammaincinv(events, _ONE_SIGMA_TAIL))
    high = gammaincinv(events + 1, 1 - _ONE_SIGMA_TAIL)
    errors = weight * np.stack([events - low, high - events])
    seen = counts != 0
    main.errorbar(
        centres[seen],
        counts[seen],
        errors[:, seen],
        fmt="o",
        color="black",
        ms=2,
        lw=0.7,
        label=points,
    )

    def curve(values: Any, **look: Any) -> None:
        heights = np.array(values, dtype=float)
        main.plot(centres, heights, drawstyle="default" if smooth else "steps-mid", **look)

    curve(total, color=BLUE, lw=1.8, label=curve_name, zorder=1.9)
    looks = cycle([(RED, ":"), (ORANGE, "--"), (PLUM, "-."), (VIOLET, (0, (5, 1)))])
    for (name, values), (colour, dashes) in zip(plot["components"].items(), looks, strict=False):
        curve(values, color=colour, ls=dashes, lw=1.4, label=name.replace("_", " "))
    if "hidden" in plot:
        main.axvspan(*plot["hidden"], color=GREY, alpha=0.3, lw=0, label="blind")
    for edge in plot.get("window") or ():
        main.axvline(edge, ymax=0.55, color=GREY, lw=1)
    main.set(xlim=edges[[0, -1]], ylim=(0, 1.3 * weight * high.max()))
    main.set_ylabel(f"Candidates / {1000 * (edges[1] - edges[0]):.3g} MeV")
    # Beam-constrained masses peak on the right, under the usual place.
    peak = np.argmax(np.nan_to_num(total, nan=np.inf))
    place: Any = "center left" if peak > 0.6 * len(total) else "upper right"
    main.legend(loc=place if smooth else "best", handlelength=1.6, labelspacing=0.25)
    below.stairs(np.nan_to_num(pulls(events, total / weight)), edges, fill=True, color=GREY)
    below.axhline(0, color="black", lw=0.6)
    below.set(ylim=(-4.5, 4.5), yticks=[-3, 0, 3], xlabel=label)
    below.set_ylabel("Pull", loc="center")


def _points(sample: str, origin: str) -> str:
    name = "data" if sample == "data" else "inclusive MC"
    return f"toy {name}" if origin == "toy" else name


def _yield_panels(
    fit: Plot, heading: str, labels: Sequence[str]
) -> Iterator[tuple[str, Plot, Any, str]]:
    """Yield the heading, fit, curves and axis label of each region's projections."""
    for region, own in fit.get("regions", {"": fit}).items():
        title = ", ".join(filter(None, [heading, region.replace("_", " ")]))
        for plot, label in zip(own.get("plots", [None]), labels, strict=False):
            yield title, own, plot, label


def plot_yield_fits(
    folder: Path,
    fits: Sequence[Plot],
    origin: str,
    labels: Sequence[str],
    signal: str,
    decays: Mapping[str, str],
) -> None:
    pages: dict[tuple[str, str], list[tuple[str, Plot, Any, str]]] = {}
    for fit in fits:
        heading = typeset_decay(decays[fit["mode"]] if fit["mode"] else signal)
        has_own_page = fit["mode"] or "regions" in fit
        if fit["group"] and not has_own_page:
            heading += f", {fit['group']}"
        page = pages.setdefault((fit["sample"], (has_own_page and fit["group"]) or ""), [])
        page += _yield_panels(fit, heading, labels)
    for (sample, group), panels in pages.items():
        points = _points(sample, origin)
        path = folder / f"{'_'.join(filter(None, [sample, group]))}.png"
        title = ", ".join(filter(None, [points[0].upper() + points[1:], group]))
        with figure(path, *_size(len(panels)), title) as canvas:
            for index, (heading, fit, plot, label) in enumerate(panels):
                main, below = _panel(canvas, index, len(panels))
                main.set_title(heading, y=1)
                if plot is not None:
                    _draw(main, below, plot, label, points, smooth=True)
                look = {"color": "black" if fit["valid"] else RED, "size": 9, "va": "top"}
                main.text(0.04, 0.95, _caption(fit), look, transform=main.transAxes)


def _caption(fit: Plot) -> str:
    if not fit["valid"]:
        return "FAILED: " + fill(fit["problem"], 24)
    if fit.get("blinded"):
        return "blind"
    signal, purity = fit["yield"], fit["purity"]
    if "significance" in fit:
        errors = f"^{{{signal['upper']:+.1f}}}_{{{signal['lower']:+.1f}}}"
        return f"N = ${signal['value']:.1f}{errors}$\n{fit['significance']:.1f}σ"
    if fit["in_window"] < _FEWEST_FOR_A_PURITY:
        return f"N = {signal['value']:.1f} ± {signal['stat']:.1f}"
    return (
        f"N = {signal['value']:.0f} ± {signal['stat']:.0f}\n"
        f"purity {100 * purity['value']:.1f} ± {100 * purity['stat']:.1f}%"
    )


def plot_projections(path: Path, projections: Sequence[Plot], origin: str) -> None:
    points = _points("data", origin)
    with figure(path, *_size(len(projections)), f"Amplitude fit to {points}") as canvas:
        for index, plot in enumerate(projections):
            label = f"$M({typeset(plot['daughters'], plot['ranks'])})$ (GeV)"
            _draw(*_panel(canvas, index, len(projections)), plot, label, points, smooth=False)


def plot_reweighting(path: Path, projections: Sequence[Plot], origin: str) -> None:
    points = _points("data", origin)
    with figure(path, *_size(len(projections)), f"Signal MC reweighted to {points}") as canvas:
        for index, plot in enumerate(projections):
            label = f"$M({typeset(plot['daughters'])})$ (GeV)"
            _draw(
                *_panel(canvas, index, len(projections)),
                plot,
                label,
                points,
                False,
                "reweighted MC",
            )
