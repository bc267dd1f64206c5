"""Plots of counting analyses: the scans of optimised cuts, and limits."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np

from charmtag.report.drawing.figure_folder import FigureFolder
from charmtag.report.drawing.panels import Panel
from charmtag.report.drawing.style import BLUE, GREY, ORANGE, RED
from charmtag.report.labels import in_words
from charmtag.report.selection_records import Optimum
from charmtag.report.tables.rounding import rounded_limit
from charmtag.results.branching_fraction import UpperLimit
from charmtag.stats.limits import likelihood_curve


def _group(optimum: Optimum) -> str:
    words = (f"{n} GeV" if key == "energy" else f"{key} {n}" for key, n in optimum.group.items())
    return ", ".join(words) or "all"


def plot_cut_scans(figures: FigureFolder, name: str, optima: Sequence[Optimum], label: str) -> None:
    parameters = list(optima[0].scans)
    title = f"the cut “{label}”, optimised on {figures.named('MC')}"
    caption = "Each parameter is scanned with the others at their best values, which dots mark."
    colours = mpl.colormaps["viridis"](np.linspace(0, 0.9, len(optima)))
    cell = (4.2, 2.8)
    with figures.figure(f"scan_{name}", "selection", title, caption, len(parameters), cell) as grid:
        for index, parameter in enumerate(parameters):
            x = np.array(optima[0].scans[parameter][0])
            curves = np.array([optimum.scans[parameter][1] for optimum in optima])
            curves = curves / [[optimum.figure or 1] for optimum in optima]
            margin, low = 0.04 * np.ptp(x), min(curves.min(), 0.9)
            limits = (x[0] - margin, x[-1] + margin), (low, 1 + 0.08 * (1 - low))
            panel = Panel(grid.canvas, grid.box(index), *limits)
            for optimum, curve, colour in zip(optima, curves, colours, strict=True):
                panel.line(x, curve, **grid.line(_group(optimum), color=colour, lw=1.2))
                panel.line([optimum.values[parameter]], [1], color=colour, marker="o", ms=4)
            panel.frame(in_words(parameter), "Figure of merit / best")


def plot_limit(figures: FigureFolder, name: str, limit: UpperLimit) -> None:
    """Plot the likelihood from which a limit comes. A blind limit has none."""
    if limit.value is None or limit.curve is None:
        return
    power, band = int(np.floor(np.log10(limit.value))), limit.expected
    scale, scan = 10.0**-power, limit.curve.likelihood.as_json()
    reach = scale * max(2 * limit.value, 1.1 * band.get("+2", 0))
    title = f"upper limit on {name}, {figures.data}"
    with figures.figure("limit", "results", title, "", cell=(7, 3.8)) as grid:
        panel = Panel(grid.canvas, grid.box(0), (0, reach), (0, 1.1))
        smeared = f"smeared by {100 * limit.systematic:.1f}%"
        curves = ((limit.systematic, BLUE, "-", smeared), (0, GREY, "--", "statistical"))
        for systematic, colour, dashes, label in curves:
            yields, curve = likelihood_curve(scan, systematic)
            look = grid.line(label, color=colour, ls=dashes)
            panel.line(scale * limit.curve.sensitivity * yields, curve / curve.max(), **look)
        label = f"{100 * limit.confidence:g}% limit: {rounded_limit(scale * limit.value)}"
        panel.marks([scale * limit.value], 0.5, **grid.line(label, color=RED))
        if band:
            look = grid.line("median expected", color="black", lw=1.2)
            panel.marks([scale * band["median"]], 0.12, **look)
        for sigmas, shade in ((1, 0.5), (2, 0.22)) if band else ():
            look = grid.area(f"expected ±{sigmas}σ", color=ORANGE, alpha=shade)
            panel.band([scale * band[f"{sign}{sigmas}"] for sign in "-+"], 0.12, **look)
        panel.frame(f"Branching fraction ($10^{{{power}}}$)", "Likelihood / maximum")
