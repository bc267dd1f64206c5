"""What a blind analysis keeps of a fit to the signal."""

from collections.abc import Collection

import numpy as np

from charmtag.results.blinding import Blinding
from charmtag.yields.results import FitPlot, YieldFit

# A field that is not listed here stays hidden, so a new one cannot leak by being forgotten.
_SHOWN = (
    *("sample", "group", "mode", "valid", "problem", "peaks_without_mc", "beyond_endpoint"),
    *("factor", "factors", "raised_factors", "responses", "gaussians"),
)
_TAIL = 0.02  # of the peak's height


def _plot(plot: FitPlot, scaling: Collection[str], factor: float) -> FitPlot:
    edges, signal = plot.edges, np.abs(plot.components["signal"])
    hidden = ~(signal < _TAIL * signal.max())
    if plot.window:
        hidden |= (edges[1:] > plot.window[0]) & (edges[:-1] < plot.window[1])
    first, last = np.flatnonzero(hidden)[[0, -1]]
    hidden[first:last] = True
    backgrounds = {name: curve for name, curve in plot.components.items() if name not in scaling}
    # The total less the backgrounds is the signal's tails, which would give away its size.
    total = factor * plot.total + (1 - factor) * sum(backgrounds.values())
    return FitPlot(
        edges=edges,
        window=plot.window,
        hidden=(edges[first], edges[last + 1]),
        counts=np.where(hidden, 0, plot.counts),
        variances=np.where(hidden, 0, plot.variances),
        total=np.where(hidden, np.nan, total),
        components=backgrounds,
    )


def blinded_fit(
    fit: YieldFit, blinding: Blinding, scaling: Collection[str], with_purity: bool
) -> YieldFit:
    """`scaling` names the components whose size is the signal's, or in proportion to it."""
    shown = {key: getattr(fit, key) for key in _SHOWN if key in fit.model_fields_set}
    if with_purity and fit.purity:
        shown |= {"purity": blinding.purity(fit.purity), "purity_is_blind": True}
    if fit.signal_yield:
        shown["signal_yield"] = blinding.signal_yield(fit.signal_yield)
    if fit.look_alikes and not blinding.is_search:
        shown["look_alikes"] = {k: blinding.signal_yield(n) for k, n in fit.look_alikes.items()}
    if fit.components:
        shown["components"] = {k: n for k, n in fit.components.items() if k not in scaling}
    if fit.plots:
        shown["plots"] = [_plot(plot, scaling, blinding.factor_on_the_signal) for plot in fit.plots]
    if fit.regions:
        shown["regions"] = {
            name: blinded_fit(region, blinding, scaling, with_purity=False)
            for name, region in fit.regions.items()
        }
    return YieldFit(**shown, blinded=True)
