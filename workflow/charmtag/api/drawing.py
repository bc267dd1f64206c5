"""Drawing a fit into plain matplotlib axes, in whatever style the user has set."""

import numpy as np
from matplotlib.axes import Axes

from charmtag.results.amplitude_fit import ArgandPlot
from charmtag.yields.model.fit import SpectrumFit

_CURVE_POINTS = 1000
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
) -> None:
    """Draw the data in `bins`, and smooth curves. It also works for a fit that failed."""
    binned, fine = (fit.curves(count, variable, category) for count in (bins, _CURVE_POINTS))
    centres, fine_centres = ((c.edges[1:] + c.edges[:-1]) / 2 for c in (binned, fine))
    errors, scale = np.sqrt(binned.variances), _CURVE_POINTS / len(centres)
    axes.errorbar(centres, binned.counts, errors, fmt="o", color="black", ms=3, lw=1, label="data")
    axes.plot(fine_centres, scale * fine.total, color="C0", label="fit")
    for number, (name, curve) in enumerate(fine.components.items()):
        label, dashes = name.replace("$", r"\$").lstrip("_"), _DASHES[number % len(_DASHES)]
        axes.plot(fine_centres, scale * curve, color=f"C{number + 1}", ls=dashes, label=label)
    axes.set_xlim(binned.edges[0], binned.edges[-1])
    axes.set_ylabel(f"Events / {binned.edges[1] - binned.edges[0]:.3g}")
    if min(binned.counts.min(), *(curve.min() for curve in fine.components.values())) >= 0:
        axes.set_ylim(bottom=0)
    if pull_axes is None:
        return
    # Pearson's residuals. With weights, the data's own variance stands in for the expected one.
    is_weighted = not np.array_equal(binned.counts, binned.variances)
    variances = binned.variances if is_weighted else binned.total
    pulls = (binned.counts - binned.total) / np.sqrt(np.where(variances > 0, variances, np.inf))
    pull_axes.stairs(pulls, binned.edges, fill=True, color="grey")
    pull_axes.axhline(0, color="black", lw=0.8)
    reach = max(4.0, 1.1 * np.nanmax(np.abs(pulls), initial=0))
    pull_axes.set(xlim=axes.get_xlim(), ylim=(-reach, reach), ylabel="Pull")
