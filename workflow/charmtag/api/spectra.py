"""Spectra from plain arrays, and their fits."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from charmtag.api.yield_result import YieldResult
from charmtag.core.errors import InputError, warn
from charmtag.settings.documents import Tree, validate
from charmtag.settings.functions import name_in_memory
from charmtag.yields.model.components import Component, Events, Range, Spectrum
from charmtag.yields.model.fit import fit_spectra
from charmtag.yields.shapes.settings import ShapeSettings, SizeSettings

# A shape's name, a function, or a mapping of a shape's keys with size, mc and mc_weights.
StatedComponent = str | Callable[..., Any] | Mapping[str, Any]


def _events(values: ArrayLike, weights: ArrayLike | None, what: str) -> Events:
    try:
        events = Events(values, weights)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what}: {error}; give arrays of numbers") from None
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    if missing := int(np.isnan(events.values).any(axis=1).sum()):
        warn(f"{what}: {missing} of {len(events)} events have no value, and are left out")
    return events


def _shape_keys(stated: StatedComponent) -> Tree:
    if isinstance(stated, str):
        return {"shape": stated}
    keys: Tree = dict(stated) if isinstance(stated, Mapping) else {"function": stated}
    if callable(keys.get("function")):
        keys |= {"shape": "custom", "function": name_in_memory(keys["function"])}
    return keys | ({"second": _shape_keys(keys["second"])} if keys.get("second") else {})


def _component(name: str, stated: StatedComponent) -> Component:
    if not (isinstance(stated, str | Mapping) or callable(stated)):
        raise InputError(f"{name}: give a shape's name, a function or a dict, not {stated!r:.40}")
    keys = _shape_keys(stated)
    size, mc, mc_weights = keys.pop("size", {}), keys.pop("mc", None), keys.pop("mc_weights", None)
    if mc is None and mc_weights is not None:
        raise InputError(f"{name}: mc_weights: there is no mc; give its values too")
    size = size if isinstance(size, Mapping) else {"value": size}
    return Component(
        validate(ShapeSettings, keys, name),
        validate(SizeSettings, dict(size), f"{name}: size"),
        None if mc is None else _events(mc, mc_weights, f"{name}: mc"),
    )


def _ranges(given: ArrayLike) -> list[Range]:
    try:
        return [(low, high) for low, high in np.array(given, float, ndmin=2).tolist()]
    except (TypeError, ValueError):
        raise InputError(f"range: write (low, high), or two of those, not {given!r:.40}") from None


def spectrum(
    values: ArrayLike,
    range: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    bins: int | tuple[int, int] | None = None,
    signal: StatedComponent | None = "gaussian",
    background: StatedComponent | None = "chebyshev:1",
    **components: StatedComponent,
) -> Spectrum:
    """Return events with their model, as one category of `fit_simultaneously`.

    Args:
        values: (events,), or (events, 2) for a fit in two variables.
        range: (low, high), or one such pair for each variable. Events outside are left out.
        weights: (events,). They may be negative.
        bins: their number, for each variable or for both. Without it the fit is unbinned.
        signal: the signal's shape.
        background: the background's shape, or None to leave it out.
        **components: further shapes, by their names.
    """
    ranges, stated = _ranges(range), {"signal": signal, "background": background, **components}
    if bins is not None and (
        np.asarray(bins).dtype.kind not in "iu" or np.size(bins) not in (1, len(ranges))
    ):
        raise InputError(f"bins: give their number, not {bins!r:.40}")
    return Spectrum(
        _events(values, weights, "the data"),
        ranges,
        {name: _component(name, shape) for name, shape in stated.items() if shape is not None},
        None if bins is None else np.broadcast_to(bins, len(ranges)).tolist(),
    )


def fit_simultaneously(spectra: Mapping[str, Spectrum]) -> YieldResult:
    """Fit several categories at once, or raise FitError. Their `shared` parameters are common."""
    if not spectra or not all(isinstance(part, Spectrum) for part in spectra.values()):
        raise InputError("give a dict from each category's name to a charmtag.spectrum")
    return YieldResult(fit_spectra(spectra), spectra)


def fit_yields(values: ArrayLike, range: ArrayLike, **model: Any) -> YieldResult:
    """Fit one spectrum by extended maximum likelihood, or raise FitError.

    The arguments are those of `spectrum`.
    """
    return fit_simultaneously({"": spectrum(values, range, **model)})
