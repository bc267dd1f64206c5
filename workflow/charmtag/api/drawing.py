"""Drawing a fit into plain matplotlib axes, in whatever style the user has set."""

import numpy as np
from matplotlib.axes import Axes

from charmtag.core.arrays import Array
from charmtag.results.amplitude_plots import ArgandPlot
from charmtag.stats.counts import error_bars, pulls
from charmtag.yields.model.fit import SpectrumFit
from charmtag.yields.model.goodness import Curves

_DASHES = ("--", ":", "-.")


def draw_argand(plot: ArgandPlot, axes: Axes) -> None:
    axes.plot(*plot.curve[1:], color="grey", label="spline")
    axes.plot(*plot.ellipses().transpose(1, 2, 0), color="C0", lw=0.7)
    axes.plot(*plot.knots, "o", color="C0", ms=3, label="knots")
    for mass, point in plot.labels():
        axes.annotate(mass, point, (3, 3), textcoords="offset points", fontsize="small")
    axes.set(xlabel="Real part", ylabel="Imaginary part", aspect="equal")


def draw_spectrum(
    fit: SpectrumFit,
    axes: Axes,
    pull_axes: Axes | None,
    bins: int | None,
    variable: int = 0,
    category: str = "",
    log: bool = False,
    unit: str = "",
) -> None:
    """Draw the data in `bins`, and smooth curves. It also works for a fit that failed."""
    binned, (x, densities) = (
        fit.curves(bins, variable, category),
        fit.smooth_curves(variable, category),
    )
    centres, width = (binned.edges[1:] + binned.edges[:-1]) / 2, binned.edges[1] - binned.edges[0]
    counts, is_weighted = binned.counts, not np.array_equal(binned.counts, binned.variances)
    errors = (
        np.sqrt([binned.variances] * 2)
        if is_weighted
        else np.abs(error_bars(counts, counts) - counts)
    )
    seen = binned.variances > 0
    axes.errorbar(
        centres[seen],
        counts[seen],
        errors[:, seen],
        fmt="o",
        color="black",
        ms=3,
        lw=1,
        label="data",
    )
    total = width * np.sum([*densities.values()], axis=0)
    axes.plot(x, total, color="C0", label="fit")
    for number, (name, density) in enumerate(densities.items()):
        label, dashes = name.replace("$", r"\$").lstrip("_"), _DASHES[number % len(_DASHES)]
        axes.plot(x, width * density, color=f"C{number + 1}", ls=dashes, label=label)
    axes.set_xlim(binned.edges[0], binned.edges[-1])
    in_unit = f"{1000 * width:.4g} MeV" if unit == "GeV" else f"{width:.4g} {unit}"
    axes.set_ylabel(f"Events / {in_unit}".strip())
    if log:  # The tails of a peak fall far below one event.
        top = max(total.max(), (counts + errors[1]).max())
        axes.set(yscale="log", ylim=(0.2 * np.min(counts[counts > 0], initial=top), 3 * top))
    elif min(counts.min(), *(density.min() for density in densities.values())) >= 0:
        axes.set_ylim(bottom=0)
    if pull_axes is not None:
        draw_pulls(pull_axes, binned.edges, _pulls(binned, is_weighted))


def _pulls(binned: Curves, is_weighted: bool) -> Array:
    if is_weighted:  # The data's own variance stands in for the expected one.
        errors = np.sqrt(np.where(binned.variances > 0, binned.variances, np.inf))
        return (binned.counts - binned.total) / errors
    return pulls(binned.counts, binned.total)


def draw_pulls(pull_axes: Axes, edges: Array, values: Array) -> None:
    pull_axes.stairs(values, edges, fill=True, color="grey")
    pull_axes.axhline(0, color="black", lw=0.8)
    reach = max(4.0, 1.1 * np.nanmax(np.abs(values), initial=0))
    pull_axes.set(xlim=edges[[0, -1]], ylim=(-reach, reach), ylabel="Pull")
