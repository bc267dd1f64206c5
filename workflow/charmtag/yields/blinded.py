"""What a blind analysis keeps of a fit to the signal."""

from collections.abc import Collection
from typing import Any

import numpy as np

from charmtag.results.blinding import Blinding

# Whatever is not listed stays hidden, and so does whatever a fit may return in future.
_SHOWN = (
    *("sample", "group", "mode", "valid", "problem", "peaks_without_mc", "beyond_endpoint"),
    *("factor", "factors", "raised_factors", "responses", "gaussians"),
)
_TAIL = 0.02  # of the peak's height


def _plot(plot: dict[str, Any], scaling: Collection[str], factor: float) -> dict[str, Any]:
    edges, signal = plot["edges"], np.abs(plot["components"]["signal"])
    hidden = ~(signal < _TAIL * signal.max())
    if plot["window"]:
        hidden |= (edges[1:] > plot["window"][0]) & (edges[:-1] < plot["window"][1])
    first, last = np.flatnonzero(hidden)[[0, -1]]
    hidden[first:last] = True
    backgrounds = {key: own for key, own in plot["components"].items() if key not in scaling}
    # The curve less the backgrounds is the signal's tails, which give its size.
    total = factor * plot["total"] + (1 - factor) * sum(backgrounds.values())
    return {
        "edges": edges,
        "window": plot["window"],
        "hidden": [edges[first], edges[last + 1]],
        **{key: np.where(hidden, 0, plot[key]) for key in ("counts", "variances")},
        "total": np.where(hidden, np.nan, total),
        "components": backgrounds,
    }


def blinded_fit(
    fit: dict[str, Any], blinding: Blinding, scaling: Collection[str], with_purity: bool
) -> dict[str, Any]:
    """`scaling` names the components whose size is the signal's, or in proportion to it."""
    shown = {key: fit[key] for key in _SHOWN if key in fit}
    if with_purity and "purity" in fit:
        shown |= {"purity": blinding.purity(fit["purity"]), "purity_is_blind": True}
    if "yield" in fit:
        shown["yield"] = blinding.signal_yield(fit["yield"])
    if "components" in fit:
        shown["components"] = {k: n for k, n in fit["components"].items() if k not in scaling}
    if "plots" in fit:
        shown["plots"] = [
            _plot(own, scaling, blinding.factor_on_the_signal) for own in fit["plots"]
        ]
    if "regions" in fit:
        shown["regions"] = {
            name: blinded_fit(own, blinding, scaling, with_purity=False)
            for name, own in fit["regions"].items()
        }
    return shown | {"blinded": True}
