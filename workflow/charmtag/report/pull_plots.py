"""The pulls of a toy study: each quantity's mean and width, and their distributions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from charmtag.arrays import Array
from charmtag.report.style import BLUE, GREY, figure

_KINDS = ("magnitudes", "phases", "fractions")
MEAN_LIMITS, WIDTH_LIMITS = (-0.25, 0.25), (0.85, 1.15)


def plot_pulls(path: Path, study: Mapping[str, Any], pulls: Array) -> None:
    names = list(study["pulls"])
    good = pulls[np.isfinite(pulls).all(axis=1)]
    size = f"{study['events']} events" if study["events"] else "the data's size"
    title = (
        f"Toy pulls: {len(pulls)} toys of {size}, "
        f"{len(pulls) - len(good)} failed, started at the truth"
    )
    height = max(0.19 * len(names) + 1.4, 7)
    with figure(path, 12.5, height, title) as canvas:
        grid = canvas.add_gridspec(
            len(_KINDS),
            4,
            left=0.23,
            right=0.98,
            bottom=0.6 / height,
            top=1 - 0.5 / height,
            width_ratios=[1, 1, 0.15, 1.2],
            wspace=0.12,
        )
        rows, root = np.arange(len(names)), np.sqrt(max(len(good), 1))
        means, widths = (
            np.array([own[key] for own in study["pulls"].values()]) for key in ("mean", "width")
        )
        panels = [
            ("Mean", means, widths / root, MEAN_LIMITS),
            ("Width", widths, widths / root / np.sqrt(2), WIDTH_LIMITS),
        ]
        for column, (label, values, errors, limits) in enumerate(panels):
            axes = canvas.add_subplot(grid[:, column])
            axes.axvspan(*limits, color=BLUE, alpha=0.2, lw=0)
            axes.axvline(sum(limits) / 2, color=GREY, lw=1)
            axes.errorbar(values, rows, xerr=errors, fmt="o", color="black", ms=3, lw=0.8)
            axes.set_yticks(
                rows, names if column == 0 else [""] * len(names), size=9, parse_math=False
            )
            axes.set_yticks([], minor=True)
            axes.set(ylim=(len(names), -1), xlabel=label)
        x = np.linspace(-5, 5, 101)
        for row, kind in enumerate(_KINDS):
            axes = canvas.add_subplot(grid[row, 3])
            own = good[:, [name.startswith(f"{kind}.") for name in names]].ravel()
            counts, edges = np.histogram(np.clip(own, -5, 5), 40, (-5, 5))
            axes.stairs(counts, edges, fill=True, color=BLUE, label=f"all {kind}")
            gaussian = len(own) * (edges[1] - edges[0]) * np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
            axes.plot(x, gaussian, color="black", lw=1, label="unit Gaussian")
            axes.set(xlabel="Pull", ylabel="Entries", ylim=(0, 1.35 * max(counts.max(), 1)))
            axes.legend(loc="upper left")
