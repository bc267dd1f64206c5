"""Plots of counting analyses: the scans of optimised cuts, yield pulls, and limits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from charmtag.branching.limit import likelihood_curve
from charmtag.report.markdown import unit_for
from charmtag.report.style import BLUE, GREY, ORANGE, RED, figure

Plot = Mapping[str, Any]
_COLUMNS = 4


def _size(count: int) -> tuple[float, float]:
    return max(3.8 * min(count, _COLUMNS), 6), 3.4 * -(-count // _COLUMNS) + 0.6


def _panels(canvas: Figure, count: int, right: float = 0.2) -> list[Axes]:
    width, height = canvas.get_size_inches()
    margins = {
        "left": 0.8 / width,
        "right": 1 - right / width,
        "bottom": 0.6 / height,
        "top": 1 - 0.75 / height,
    }
    grid = canvas.add_gridspec(
        -(-count // _COLUMNS), min(count, _COLUMNS), wspace=0.28, hspace=0.4, **margins
    )
    return [canvas.add_subplot(grid[index]) for index in range(count)]


def plot_cut_scans(path: Path, name: str, optima: Sequence[Plot], origin: str) -> None:
    parameters, title = (
        list(optima[0]["scans"]),
        f"{name}, optimised on {'toy ' * (origin == 'toy')}MC",
    )
    colours = mpl.colormaps["viridis"](np.linspace(0, 0.9, len(optima)))
    width, height = _size(len(parameters))
    with figure(path, width + 1.5, height, title) as canvas:
        for axes, parameter in zip(_panels(canvas, len(parameters), 1.7), parameters, strict=True):
            for optimum, colour in zip(optima, colours, strict=True):
                values, figures = np.array(optimum["scans"][parameter])
                label = (
                    ", ".join(f"{key} {value}" for key, value in optimum["for"].items()) or "all"
                )
                axes.plot(
                    values, figures / (optimum["figure"] or 1), color=colour, lw=1.2, label=label
                )
                axes.plot(optimum["values"][parameter], 1, "o", color=colour, ms=4)
            axes.set_xlabel(parameter, parse_math=False)
            axes.set_ylabel("Figure of merit / best")
            axes.locator_params(axis="x", nbins=4)
        canvas.legend(*axes.get_legend_handles_labels(), loc="center right")


def plot_yield_toys(path: Path, studies: Mapping[str, Plot]) -> None:
    levels = [(name, level) for name, study in studies.items() for level in study["levels"]]
    x = np.linspace(-5, 5, 101)
    with figure(path, *_size(len(levels)), "Toy pulls of the yield fits") as canvas:
        for axes, (name, level) in zip(_panels(canvas, len(levels)), levels, strict=True):
            counts = np.array(level["histogram"])
            edges = np.linspace(-5, 5, len(counts) + 1)
            axes.stairs(counts, edges, fill=True, color=BLUE)
            gaussian = (
                counts.sum() * (edges[1] - edges[0]) * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
            )
            axes.plot(x, gaussian, color="black", lw=1)
            lines = [
                f"{key} {level[key]:.2f}"
                for key in ("mean", "width", "coverage")
                if level.get(key) is not None
            ]
            text = "\n".join([*lines, f"{level['failed']} of {level['toys']} failed"])
            axes.text(0.04, 0.95, text, size=9, va="top", transform=axes.transAxes)
            axes.set_title(f"{name}, {level['truth']:.0f} events", y=1, parse_math=False)
            axes.set(xlabel="Pull", ylabel="Toys", ylim=(0, 1.45 * max(counts.max(), 1)))


def plot_limit(path: Path, name: str, limit: Plot, origin: str) -> None:
    (scale, unit), band = unit_for([limit["value"]]), limit.get("expected", {})
    scan, per_event = limit["curve"]["likelihood"], scale * limit["curve"]["sensitivity"]
    with figure(path, 7, 4.6, f"{name}, {'toy ' * (origin == 'toy')}data") as canvas:
        (axes,) = _panels(canvas, 1)
        for sigmas, shade in ((2, 0.18), (1, 0.35)) if band else ():
            edges = scale * band[f"-{sigmas}"], scale * band[f"+{sigmas}"]
            axes.axvspan(
                *edges, ymax=0.12, color=ORANGE, alpha=shade, lw=0, label=f"expected ±{sigmas}σ"
            )
        if band:
            axes.axvline(
                scale * band["median"], ymax=0.12, color="black", lw=1.2, label="median expected"
            )
        smeared = f"smeared by {100 * limit['systematic']:.1f}%"
        curves = ((0, GREY, "--", "statistical"), (limit["systematic"], BLUE, "-", smeared))
        for systematic, colour, dashes, label in curves:
            yields, curve = likelihood_curve(scan, systematic)
            axes.plot(per_event * yields, curve / curve.max(), color=colour, ls=dashes, label=label)
        label = f"{100 * limit['confidence']:g}% limit: {scale * limit['value']:.3g}"
        axes.axvline(scale * limit["value"], ymax=0.5, color=RED, label=label)
        reach = scale * max(2 * limit["value"], 1.1 * band.get("+2", 0))
        axes.set(xlim=(0, reach), ylim=(0, 1.1), ylabel="Likelihood / maximum")
        axes.set_xlabel(f"Branching fraction ({unit.replace('⁻⁵', '$^{-5}$')})")
        axes.legend(loc="upper right")
