"""Plots of an amplitude fit that are no spectra: matrices, splines, and scans."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import Normalize

from charmtag.core.arrays import Array
from charmtag.report.drawing.figure_folder import PAGE_WIDTH, FigureFolder
from charmtag.report.drawing.panels import Panel
from charmtag.report.drawing.style import BLUE, GREY, RED
from charmtag.report.labels import Labels
from charmtag.report.settings import ALL_NUMBERS_UP_TO
from charmtag.results.amplitude_fit import ProfileScan
from charmtag.results.amplitude_plots import ArgandPlot
from charmtag.results.records import Matrix

_STRONG = 30  # per cent
_LEAST_CELL = 0.19  # inches


def _plot_matrix(
    figures: FigureFolder, name: str, title: str, plot: Matrix, labels: Labels, upper_only: bool
) -> None:
    names, matrix = [labels.of_parameter(name) for name in plot.names], 100 * plot.matrix
    if not names:
        return
    size, is_large = len(names), len(names) > ALL_NUMBERS_UP_TO
    reach = 100 / 1.6  # where the colours get too dark for black numbers
    if upper_only:
        reach = max(np.nanmax(np.abs(matrix - np.diag(matrix.diagonal()))), 1.0)
        matrix[np.tril_indices(size, -1)] = np.nan
    numbers = [str(number) for number in range(1, size + 1)]
    rows = [f"{label}  ({number})" for label, number in zip(names, numbers, strict=True)]
    margin = 0.2 + figures.widest(rows, 9.5)
    side = max(min(0.4 * size, PAGE_WIDTH - margin - 0.15), _LEAST_CELL * size, 2)
    font = min(9.5, 42 * side / size)  # so that a cell holds a sign and two digits
    caption = f"Values below {_STRONG}% are not written." * is_large
    with figures.figure(
        name, "amplitudes", title, caption, cell=(margin + side + 0.15, side + 0.4)
    ) as grid:
        left = margin + (grid.canvas.size[0] - margin - side - 0.15) / 2
        panel = Panel(grid.canvas, (left, 0.3, side, side), (0, size), (size, 0))
        edges = np.arange(size + 1)
        panel.cells(edges, edges, matrix.T, Normalize(-1.6 * reach, 1.6 * reach), "RdBu_r")
        for row, column in zip(*np.nonzero(np.abs(matrix) >= _STRONG * is_large), strict=True):
            if row == column and not upper_only:
                continue
            value = matrix[row, column]
            text = f"{round(value, 1) + 0.0:.1f}" if upper_only else f"{round(value)}"
            colour = "white" if abs(value) > reach else "black"
            panel.text_at(column + 0.5, row + 0.5, text.replace("-", "−"), size=font, color=colour)
        panel.names(0, edges[1:] - 0.5, numbers, size=font)
        panel.names(1, edges[1:] - 0.5, rows, size=9.5)
        panel.border()


def plot_matrices(
    figures: FigureFolder, interference: Matrix | None, correlations: Matrix, labels: Labels
) -> None:
    if interference:
        title = f"fit fractions and their interference (%), {figures.data}"
        _plot_matrix(figures, "interference", title, interference, labels, upper_only=True)
    title = f"statistical correlations (%), {figures.data}"
    _plot_matrix(figures, "correlations", title, correlations, labels, upper_only=False)


def _span(values: Array) -> tuple[float, float]:
    margin = 0.06 * np.ptp(values) + 1e-9
    return values.min() - margin, values.max() + margin


def plot_argand(figures: FigureFolder, plots: Mapping[str, ArgandPlot], labels: Labels) -> None:
    title = f"splines fitted to {figures.data}"
    caption = (
        "Ellipses and bars are one error, relative to the fixed knot. Labels are masses in GeV."
    )
    with figures.figure("argand", "amplitudes", title, caption, 3 * len(plots)) as grid:
        spline, knots = (
            grid.line("spline", color=GREY),
            {"color": BLUE, "marker": "o", "ms": 3, "ls": ""},
        )
        for index, (name, plot) in enumerate(plots.items()):
            ellipses = plot.ellipses()
            points = np.hstack([*ellipses, plot.curve[1:], np.zeros((2, 1))])
            side = 1.2 * np.ptp(points, axis=1).max()
            across, upright = ((x.min() + x.max() + np.array([-side, side])) / 2 for x in points)
            panel = Panel(grid.canvas, grid.box(3 * index), across, upright)
            panel.line(*plot.curve[1:], **spline)
            for ellipse in ellipses:
                panel.line(*ellipse, color=BLUE, lw=0.7)
            panel.line(*plot.knots, **grid.line("knots", **knots))
            for mass, (x, y) in plot.labels():
                panel.text_at(x, y + 0.04 * side, mass, size=8)
            panel.frame("Real part", "Imaginary part")
            panel.title(labels.resonances.get(name, name))
            for column, (label, curve, values, errors) in enumerate(_polar_views(plot), 1):
                reach = _span(np.concatenate([curve, values - errors, values + errors]))
                panel = Panel(grid.canvas, grid.box(3 * index + column), _span(plot.masses), reach)
                panel.line(plot.curve[0], curve, **spline)
                for mass, value, error in zip(plot.masses, values, errors, strict=True):
                    panel.line([mass, mass], [value - error, value + error], color=BLUE, lw=1)
                panel.line(plot.masses, values, **knots)
                panel.frame("Mass (GeV)", label)


def _polar_views(plot: ArgandPlot) -> list[tuple[str, Array, Array, Array]]:
    """Return the magnitude and the phase, each with its curve, its knots and their errors."""
    curve, (x, y) = plot.curve[1] + 1j * plot.curve[2], plot.knots
    sizes, phases = np.hypot(x, y) + 1e-300, np.unwrap(np.angle(curve))
    outward, across = (
        np.sqrt(np.abs(np.einsum("ik,kij,jk->k", axis / sizes, plot.covariances, axis / sizes)))
        for axis in (np.array([x, y]), np.array([-y, x]))
    )
    at_knots = np.interp(plot.masses, plot.curve[0], phases)
    return [
        ("Magnitude", np.abs(curve), sizes, outward),
        ("Phase (rad)", phases, at_knots, np.minimum(across / sizes, np.pi)),
    ]


def plot_scans(figures: FigureFolder, scans: Mapping[str, ProfileScan], labels: Labels) -> None:
    title, caption = f"likelihood scans, {figures.data}", "The other parameters are fitted again."
    with figures.figure("scans", "amplitudes", title, caption, len(scans)) as grid:
        for index, (name, scan) in enumerate(scans.items()):
            x, rises = scan.values, scan.delta_nll
            parabola = 0.5 * ((x - scan.value) / scan.stat) ** 2
            both = np.append(rises, parabola)
            limits = min(np.nanmin(both), 0), 1.05 * np.nanmax(both)
            panel = Panel(grid.canvas, grid.box(index), x[[0, -1]], limits)
            panel.line(x, rises, **grid.line("profile", color=BLUE, marker="o", ms=3))
            panel.line(x, parabola, **grid.line("parabola", color=GREY, ls="--"))
            panel.line(panel.x, [0.5, 0.5], **grid.line("1σ", color=RED, lw=0.7))
            panel.frame(labels.of_parameter(name), "ΔNLL")
