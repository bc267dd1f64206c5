"""Goodness of fit in adaptive cells, and projections of a fit onto masses."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from charmtag.amplitude.model.evaluate import intensity
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.samples.variables import (
    Combination,
    all_combinations,
    masses,
    ordered,
    symmetrised,
)
from charmtag.amplitude.settings import Goodness, Zoom, positions
from charmtag.core.arrays import Array, effective_size
from charmtag.results.chi2 import chi2_probability

_BINS, _DALITZ_BINS = 40, 30
_MOST_COMPONENTS = 3  # more curves would hide the data


def goodness_of_fit(
    data: Array, weights: Array, mc: Array, expected: Array, per_cell: float, parameters: int
) -> dict[str, float]:
    """Return χ² over cells in the columns of `data` and `mc`.

    Cells are halved at the median of the expectation, one variable after another, while
    each half expects at least `per_cell` events. The data play no part in that choice.
    """
    data_variance = np.sum(weights**2) / weights.sum()  # per expected event
    cells, chi2 = 0, 0.0
    pending = [(np.arange(len(data)), np.arange(len(mc)), 0)]
    while pending:
        data_rows, mc_rows, depth = pending.pop()
        total, axis = expected[mc_rows].sum(), depth % mc.shape[1]
        if total >= 2 * per_cell:
            ordered = mc_rows[np.argsort(mc[mc_rows, axis], kind="stable")]
            edge = mc[ordered[np.searchsorted(np.cumsum(expected[ordered]), total / 2)], axis]
            data_below, mc_below = data[data_rows, axis] < edge, mc[mc_rows, axis] < edge
            if mc_below.any():
                pending.append((data_rows[data_below], mc_rows[mc_below], depth + 1))
                pending.append((data_rows[~data_below], mc_rows[~mc_below], depth + 1))
                continue
        variance = data_variance * total + np.sum(expected[mc_rows] ** 2)
        chi2 += float((weights[data_rows].sum() - total) ** 2 / variance)
        cells += 1
    ndof = cells - 1 - parameters
    result = {"chi2": chi2, "ndof": ndof, "cells": cells}
    if ndof <= 0:
        return result
    # An unbinned fit spends only part of its parameters on these cells, so p lies between two
    # values: Chernoff and Lehmann, Ann. Math. Stat. 25, 579 (1954).
    bounds = {"probability": ndof, "probability_at_most": cells - 1}
    return result | {key: chi2_probability(chi2, own) for key, own in bounds.items()}


class Comparison:
    """The data of all samples beside the MC, weighted to the fit."""

    def __init__(self, model: Model, couplings: Array, samples: Sequence[Sample]) -> None:
        self.model = model
        self.data, self.weights, self.mc = (
            np.concatenate([getattr(each, key) for each in samples])
            for key in ("data", "data_weights", "mc")
        )
        self.data, self.mc = (ordered(own, model.daughter_names) for own in (self.data, self.mc))
        self.signal, self.background = np.hstack(
            [each.expectation(model, couplings) for each in samples]
        )
        self.total = self.signal + self.background
        self.components = {"background": self.background}
        if 1 < len(couplings) <= _MOST_COMPONENTS:
            whole = np.maximum(intensity(model, couplings, self.mc), np.finfo(float).tiny)
            for name, alone in zip(model.amplitudes, np.diag(couplings), strict=True):
                self.components[name] = self.signal * (intensity(model, alone, self.mc) / whole)

    def sizes(self) -> dict[str, float]:
        return {
            "events": len(self.data),
            "signal_events": float(self.signal.sum()),
            "effective_mc_events": effective_size(self.signal),
        }

    def goodness(self, settings: Goodness) -> dict[str, float]:
        data, mc = (masses(events, settings.positions) for events in (self.data, self.mc))
        free = 2 * len(self.model.amplitudes) - 2 + len(self.model.free_parameters)
        return goodness_of_fit(data, self.weights, mc, self.total, settings.events_per_cell, free)

    def projections(self, zooms: Iterable[Zoom]) -> list[dict[str, Any]]:
        """Project onto the mass of every combination of daughters, and onto the zooms."""
        own = [daughter.mass for daughter in self.model.daughters]
        free = self.model.parent.mass - sum(own)
        ranges = [
            (each, sum(own[k] for k in each) + np.array([0, free]))
            for each in all_combinations(len(own))
        ]
        ranges += [(positions(zoom.mass), np.array(zoom.range)) for zoom in zooms]
        return [
            self._projection(each, np.linspace(low, high, _BINS + 1))
            for each, (low, high) in ranges
        ]

    def _rank(self, position: int) -> int:
        """Return 1 for the first of identical daughters, 2 for the second, and 0 for a lone one."""
        names = self.model.daughter_names
        return names[: position + 1].count(names[position]) * (names.count(names[position]) > 1)

    def dalitz(self) -> dict[str, Any] | None:
        """Return the Dalitz plot of a three-body decay, with each order of identical daughters."""
        names = self.model.daughter_names
        if len(names) != 3:
            return None
        shared = min((2, 1, 0), key=lambda k: names.count(names[k]))
        pairs: list[Combination] = [(k, shared) for k in range(3) if k != shared]
        data, mc = (
            masses(np.concatenate(symmetrised(own, names)), pairs) ** 2
            for own in (self.data, self.mc)
        )
        orders = len(data) // len(self.data)
        expected, *edges = np.histogram2d(
            mc[:, 0], mc[:, 1], bins=_DALITZ_BINS, weights=np.tile(self.total, orders)
        )
        observed = np.histogram2d(
            data[:, 0], data[:, 1], bins=edges, weights=np.tile(self.weights, orders)
        )[0]
        axes = [[names[k] for k in pair] for pair in pairs]
        return {
            "daughters": axes,
            "edges": edges,
            "data": observed,
            "fit": expected,
            "entries_per_event": orders,
            "masses": [
                self.model.parent.mass,
                *(self.model.daughters[k].mass for k in (pairs[0][0], shared, pairs[1][0])),
            ],
        }

    def _projection(self, daughters: Combination, edges: Array) -> dict[str, Any]:
        data, mc = (masses(events, [daughters])[:, 0] for events in (self.data, self.mc))
        return {
            "daughters": [self.model.daughter_names[k] for k in daughters],
            "ranks": [self._rank(k) for k in daughters],
            "edges": edges,
            "counts": np.histogram(data, edges, weights=self.weights)[0],
            "variances": np.histogram(data, edges, weights=self.weights**2)[0],
            "total": np.histogram(mc, edges, weights=self.total)[0],
            "components": {
                name: np.histogram(mc, edges, weights=own)[0]
                for name, own in self.components.items()
            },
        }
