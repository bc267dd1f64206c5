"""Plots of an amplitude fit that are no spectra: matrices, the Dalitz plot, likelihood scans."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from charmtag.report.style import BLUE, GREY, figure, typeset

Plot = Mapping[str, Any]


def _of(origin: str) -> str:
    return "toy data" if origin == "toy" else "data"


def _plot_matrix(path: Path, title: str, plot: Plot, upper_only: bool) -> None:
    names, matrix = plot["names"], 100 * np.array(plot["matrix"], dtype=float)
    if not names:
        return
    hidden = np.tril(np.ones(matrix.shape, dtype=bool), -1) & upper_only
    reach = max(np.abs(matrix - np.diag(matrix.diagonal())).max(), 1.0)
    side = max(0.36 * len(names), 2.5) + 3
    with figure(path, side + 0.4, side, title) as canvas:
        axes = canvas.add_axes(
            (2.6 / (side + 0.4), 2.4 / side, (side - 3) / (side + 0.4), (side - 3) / side)
        )
        axes.imshow(
            np.ma.array(matrix, mask=hidden), cmap="RdBu_r", vmin=-1.6 * reach, vmax=1.6 * reach
        )
        for row, column in zip(*np.nonzero(~hidden), strict=True):
            value = matrix[row, column]
            text = f"{value:.1f}" if upper_only else f"{round(value)}"
            colour = "white" if abs(value) > reach else "black"
            axes.text(column, row, text, ha="center", va="center", size=8, color=colour)
        axes.minorticks_off()
        axes.tick_params(length=0)
        axes.set_xticks(range(len(names)), names, rotation=90, size=9, parse_math=False)
        axes.set_yticks(range(len(names)), names, size=9, parse_math=False)


def plot_matrices(folder: Path, interference: Plot | None, correlations: Plot, origin: str) -> None:
    if interference:
        title = f"Fractions and interference (%), {_of(origin)}"
        _plot_matrix(folder / "interference.png", title, interference, upper_only=True)
    title = f"Correlations (%), {_of(origin)}"
    _plot_matrix(folder / "correlations.png", title, correlations, upper_only=False)


def plot_dalitz(path: Path, plot: Plot, origin: str) -> None:
    entries = plot["entries_per_event"]
    title = "Dalitz plot" + (f", {entries} entries an event" if entries > 1 else "")
    cells = {_of(origin): np.array(plot["data"]), "fit": np.array(plot["fit"])}
    top = max(own.max() for own in cells.values())
    with figure(path, 10.5, 5, title) as canvas:
        panels = canvas.subplots(
            1, 2, gridspec_kw={"left": 0.07, "right": 1, "bottom": 0.12, "top": 0.86}
        )
        for axes, (name, own) in zip(panels, cells.items(), strict=True):
            mesh = axes.pcolormesh(*plot["edges"], np.ma.masked_equal(own.T, 0), vmin=0, vmax=top)
            x, y = (f"$M^2({typeset(pair)})$ (GeV$^2$)" for pair in plot["daughters"])
            axes.set(title=name, xlabel=x, ylabel=y)
        canvas.colorbar(mesh, ax=panels, label="Entries")


def plot_scans(path: Path, scans: Mapping[str, Plot], origin: str) -> None:
    columns = min(len(scans), 3)
    rows = -(-len(scans) // columns)
    with figure(
        path, 4.5 * columns, 3.5 * rows + 0.4, f"Likelihood scans, {_of(origin)}"
    ) as canvas:
        for index, (name, scan) in enumerate(scans.items(), 1):
            axes = canvas.add_subplot(rows, columns, index)
            x = np.array(scan["values"])
            axes.plot(
                x, np.array(scan["delta_nll"], dtype=float), "o-", color=BLUE, ms=3, label="profile"
            )
            axes.plot(
                x,
                0.5 * ((x - scan["value"]) / scan["stat"]) ** 2,
                "--",
                color=GREY,
                label="parabola",
            )
            axes.axhline(0.5, color="black", lw=0.6)
            axes.set_xlabel(name, parse_math=False)
            axes.set_ylabel(r"$\Delta$NLL")
            axes.legend(loc="upper center")
        canvas.tight_layout()
