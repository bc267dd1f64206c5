"""The pulls of toy studies: each quantity's mean and width, and their distributions."""

from collections.abc import Mapping

import numpy as np

from charmtag.core.arrays import Array
from charmtag.report.agreement import MEAN_LIMITS, WIDTH_LIMITS
from charmtag.report.drawing.figure_folder import CELL, PAGE_WIDTH, FigureFolder, Grid
from charmtag.report.drawing.panels import Box, Panel
from charmtag.report.drawing.style import BLUE, GREY
from charmtag.report.labels import Labels, in_words
from charmtag.results.studies import PullStudy, YieldStudyResults

# Each of these kinds gets a histogram of all its pulls.
_KINDS = ("magnitudes", "phases", "fractions")
_REACH = 5
_ROW, _HISTOGRAMS = 0.2, 2.0  # their heights in inches


def _distribution(grid: Grid, box: Box, counts: Array, label: str) -> Panel:
    edges, x = np.linspace(-_REACH, _REACH, len(counts) + 1), np.linspace(-_REACH, _REACH, 101)
    gaussian = counts.sum() * (edges[1] - edges[0]) * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
    panel = Panel(grid.canvas, box, (-_REACH, _REACH), (0, 1.4 * max(*counts, *gaussian, 1)))
    panel.area(edges, counts, **grid.area("toys", color=BLUE))
    panel.line(x, gaussian, **grid.line("unit Gaussian", color="black", lw=1))
    panel.frame(label, "Entries")
    return panel


def _by_quantity(
    grid: Grid, box: Box, label: str, values: Array, errors: Array, limits: tuple[float, float]
) -> Panel:
    middle, rows = sum(limits) / 2, np.arange(len(values))
    reach = 1.1 * np.nanmax([limits[1] - middle, *(np.abs(values - middle) + errors)])
    panel = Panel(grid.canvas, box, (middle - reach, middle + reach), (len(rows), -1))
    panel.band(limits, **grid.area("tolerance", color=BLUE, alpha=0.2))
    panel.marks([middle], color=GREY, lw=1)
    panel.across(values - errors, values + errors, rows, color="black", lw=0.8)
    panel.line(values, rows, color="black", ls="", marker="o", ms=3)
    panel.frame(label, None)
    return panel


def plot_pulls(figures: FigureFolder, study: PullStudy, pulls: Array, labels: Labels) -> None:
    """Plot a study, whose `pulls` are (toys, results) with NaN for a failed toy."""
    names, good = list(study.pulls), pulls[np.isfinite(pulls).all(axis=1)]
    events = f"{study.events} events" if study.events else "the data's size"
    title = f"toy pulls of the amplitude fit: {len(pulls)} toys of {events}"
    caption = f"The fits start at the truth, and {len(pulls) - len(good)} failed."
    rows = [labels.of_parameter(name) for name in names]
    left, height = 0.25 + figures.widest(rows, 9.5), _ROW * (len(names) + 1)
    across, bottom = max((PAGE_WIDTH - left - 0.55) / 2, 1.5), _HISTOGRAMS + 0.55
    means, widths = np.array([(pull.mean, pull.width) for pull in study.pulls.values()]).T
    errors, size = (
        widths / np.sqrt(max(len(good), 1)),
        (left + 2 * across + 0.5, bottom + height + 0.1),
    )
    with figures.figure(f"pulls_{study.study}", "toys", title, caption, cell=size) as grid:
        box = left, bottom, across, height
        panel = _by_quantity(grid, box, "Mean", means, errors, MEAN_LIMITS)
        panel.names(1, np.arange(len(names)), rows, size=9.5)
        box = left + across + 0.35, bottom, across, height
        _by_quantity(grid, box, "Width", widths, errors / np.sqrt(2), WIDTH_LIMITS)
        step = size[0] / len(_KINDS)
        for column, kind in enumerate(_KINDS):
            of_a_kind = good[:, [name.startswith(f"{kind}.") for name in names]].ravel()
            counts = np.histogram(np.clip(of_a_kind, -_REACH, _REACH), 40, (-_REACH, _REACH))[0]
            box = column * step + 0.72, 0.5, step - 0.87, _HISTOGRAMS - 0.55
            _distribution(grid, box, counts, f"Pull of all {kind}")


def plot_yield_toys(figures: FigureFolder, studies: Mapping[str, YieldStudyResults]) -> None:
    levels = [(name, level) for name, study in studies.items() for level in study.levels]
    title, caption = "toy pulls of the yield fits", "Each panel names its study and true yield."
    with figures.figure("yield_pulls", "toys", title, caption, len(levels), (CELL[0], 2.7)) as grid:
        for index, (name, level) in enumerate(levels):
            panel = _distribution(grid, grid.box(index), np.array(level.histogram), "Pull")
            lines = [
                f"{key} {number:.2f}".replace("-", "−")
                for key, number in level.given("mean", "width", "coverage").items()
                if np.isfinite(number)
            ]
            panel.note("\n".join([*lines, f"{level.failed} of {level.toys} failed"]))
            panel.title(f"{in_words(name)}, {level.truth:.0f} events")
