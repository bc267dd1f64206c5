"""An amplitude fit in two variables: the Dalitz plot with its pulls, and maps of the efficiency."""

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import Normalize

from charmtag.report.drawing.figure_folder import FigureFolder
from charmtag.report.drawing.panels import Panel
from charmtag.results.amplitude_plots import LARGEST_PULL, DalitzPlot, EfficiencyMap

_CELL = 4.5, 3.9  # inches


def plot_dalitz(figures: FigureFolder, plot: DalitzPlot, ordering: str = "") -> None:
    """`ordering` is a sentence that explains the labels of identical daughters."""
    entries, outline = plot.entries_per_event, plot.boundary()
    caption = f"Each event enters in its {entries} orders of identical daughters. " * (entries > 1)
    counts = {figures.data: plot.data, "fit": plot.fit}
    norm = Normalize(0, max(cells.max() for cells in counts.values()))
    x, y = ([a.min() - 0.04 * np.ptp(a), a.max() + 0.04 * np.ptp(a)] for a in outline)
    title, has_pulls = f"Dalitz plot of {figures.data} and of the fit", plot.pulls is not None
    if has_pulls:
        caption += "The pulls are of data minus fit, in cells that expect about equally many events"
        caption += f"; there, each event enters once. {ordering}" if entries > 1 else "."
    with figures.figure("dalitz", "amplitudes", title, caption, 2 + has_pulls, _CELL) as grid:
        boundary = grid.line("kinematic boundary", color="black", lw=1)
        for index, (name, cells) in enumerate(counts.items()):
            panel = Panel(grid.canvas, grid.box(index, right=0.7), x, y)
            panel.cells(
                plot.edges[0], plot.edges[1], np.where(cells > 0, cells, np.nan), norm, "viridis_r"
            )
            panel.line(*outline, **boundary)
            panel.colour_scale(norm, "viridis_r", "Entries")
            panel.frame(*plot.labels)
            panel.title(name)
        if plot.pulls is not None:
            panel = Panel(grid.canvas, grid.box(2, right=0.7), x, y)
            norm = Normalize(-LARGEST_PULL, LARGEST_PULL)
            panel.polygons(plot.cell_outlines(), plot.pulls, norm, "RdBu_r")
            panel.line(*outline, **boundary)
            panel.colour_scale(norm, "RdBu_r", "Pull")
            panel.frame(*plot.cell_labels)
            panel.title(f"χ²/cells = {np.sum(plot.pulls**2):.0f}/{len(plot.pulls)}")


def plot_efficiency(
    figures: FigureFolder, maps: Mapping[str, EfficiencyMap], ordering: str = ""
) -> None:
    title = f"efficiency in {figures.named('signal MC')}"
    caption = (
        "It is relative to its mean over phase space. Blank cells have too little phase space for "
        "the size of the MC."
    )
    if any("{low}" in label or "{high}" in label for one in maps.values() for label in one.labels):
        caption += f" {ordering}"
    with figures.figure("efficiency", "amplitudes", title, caption, len(maps), _CELL) as grid:
        for index, plot in enumerate(maps.values()):
            x, y, norm = plot.x_edges, plot.y_edges, Normalize(*plot.colour_range())
            panel = Panel(grid.canvas, grid.box(index, right=0.7), x[[0, -1]], y[[0, -1]])
            panel.cells(x, y, plot.efficiency, norm, "viridis")
            panel.colour_scale(norm, "viridis", r"$\varepsilon/\bar\varepsilon$")
            panel.frame(plot.labels[0], plot.labels[1])
            if np.isfinite(plot.errors).any():
                panel.title(f"median error of a cell: {np.nanmedian(plot.errors):.2f}", size=9)
