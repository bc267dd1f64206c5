"""Weights that make the signal MC follow the data's efficiency-corrected Dalitz plot.

A bin's weight goes by an event's true masses. The weights are adjusted until the measured masses
of the MC match the data's, less their background, as in D'Agostini, Nucl. Instrum. Meth. A 362,
487 (1995). They average to 1 over phase space.
"""

from typing import NamedTuple

import numpy as np

from charmtag.branching.settings import Dalitz
from charmtag.core.arrays import Array, Table
from charmtag.core.errors import FitError
from charmtag.expressions import parse
from charmtag.physics import kinematics
from charmtag.physics.descriptors import parse_decay
from charmtag.physics.particles import species
from charmtag.results.records import Projection

TRUE_MASSES = ("mass(true1, true2)", "mass(true2, true3)")
_PAIRS = ((0, 1), (1, 2), (0, 2))
_ITERATIONS, _SLICES, _PLOT_BINS = 4, 400, 24


class Weighted(NamedTuple):
    table: Table
    weights: Array


class DalitzWeights:
    """`flat` is the selected signal MC, with weights that make it flat in phase space."""

    def __init__(
        self, settings: Dalitz, data: Weighted, background: Weighted, flat: Weighted
    ) -> None:
        self.settings, self.decay = settings, parse_decay(settings.decay)
        self.parent = species(self.decay.parent).mass
        self.masses = np.array([species(name).mass for name in self.decay.daughters])
        self.edges = [
            np.linspace(low**2, high**2, bins + 1)
            for (low, high), bins in zip(map(self._limits, _PAIRS), settings.bins, strict=False)
        ]
        self.samples = data, background, flat
        size = int(np.prod(settings.bins))
        counts, others = (
            np.bincount(self._bins(sample.table, settings.masses), sample.weights, size)
            for sample in (data, background)
        )
        counts = counts - settings.background_scale * others
        true = self._bins(flat.table, TRUE_MASSES)
        response = np.zeros((size, size))
        np.add.at(response, (self._bins(flat.table, settings.masses), true), flat.weights)
        selected, events = response.sum(axis=0), np.bincount(true, minlength=size)
        if not (counts.sum() > 0 and selected.sum() > 0):
            raise FitError("the Dalitz plot has no signal; check branching.dalitz")
        weights = np.full(size, counts.sum() / selected.sum())
        for _ in range(_ITERATIONS):
            ratios = _quotient(counts, response @ weights)
            weights = np.maximum(weights * _quotient(ratios @ response, selected, 1.0), 0)
        # A bin's weight is inversely proportional to its n MC events. On average 1/n is too large
        # by a share 1/n, which the factor n / (n + 1) removes.
        areas = self._areas() * _quotient(events, events + 1.0)
        self.weights = weights / (weights @ areas)
        shares = _quotient(areas, selected)  # inverse efficiencies
        expected = weights * selected
        mean = np.average(shares, weights=expected)
        spread = np.sqrt(np.cov(shares, aweights=expected, bias=True)) / mean
        # The efficiency's relative error, from the data's scatter among the bins.
        self.error = float(spread * np.sqrt(data.weights.sum()) / counts.sum())

    def _limits(self, pair: tuple[int, int]) -> tuple[float, float]:
        threshold = self.masses[list(pair)].sum()
        return threshold, self.parent - self.masses.sum() + threshold

    def _bins(self, table: Table, masses: tuple[str, str]) -> Array:
        x, y = (
            np.digitize(parse(mass)(table) ** 2, edges[1:-1])
            for mass, edges in zip(masses, self.edges, strict=True)
        )
        return x * self.settings.bins[1] + y

    def _areas(self) -> Array:
        """Return each bin's share of phase space."""
        columns = self.settings.bins[0]
        low, high = self.edges[0][[0, -1]]
        x = low + (high - low) * (np.arange(columns * _SLICES) + 0.5) / (columns * _SLICES)
        lowest, highest = kinematics.dalitz_limits(x, self.parent, self.masses.tolist())
        heights = np.diff(np.clip(self.edges[1], lowest[:, None], highest[:, None]))
        return heights.reshape(columns, _SLICES, -1).sum(axis=1).ravel() / heights.sum()

    def __call__(self, signal_mc: Table) -> Array:
        return self.weights[self._bins(signal_mc, TRUE_MASSES)]

    def _three_masses(self, table: Table) -> list[Array]:
        x, y = (parse(mass)(table) for mass in self.settings.masses)
        return [
            x,
            y,
            kinematics.signed_root(self.parent**2 + self.masses @ self.masses - x**2 - y**2),
        ]

    def projections(self) -> list[Projection]:
        """Return the three masses of pairs, with the MC before and after its reweighting."""
        data, background, flat = self.samples
        masses, plots = [self._three_masses(sample.table) for sample in self.samples], []
        for k, pair in enumerate(_PAIRS):
            edges = np.linspace(*self._limits(pair), _PLOT_BINS + 1)
            counts, variances, others, before, after = (
                np.histogram(masses[sample][k], edges, weights=weights)[0]
                for sample, weights in (
                    (0, data.weights),
                    (0, data.weights**2),
                    (1, self.settings.background_scale * background.weights),
                    (2, flat.weights),
                    (2, flat.weights * self(flat.table)),
                )
            )
            signal = counts.sum() - others.sum()
            before, after = (others + signal * mc / mc.sum() for mc in (before, after))
            plots.append(
                Projection(
                    daughters=[self.decay.daughters[position] for position in pair],
                    edges=edges,
                    counts=counts,
                    variances=variances,
                    total=after,
                    components={"flat MC": before, "background": others},
                )
            )
        return plots


def _quotient(top: Array, bottom: Array, otherwise: float = 0.0) -> Array:
    return np.divide(top, bottom, out=np.full(len(top), otherwise), where=bottom > 0)
