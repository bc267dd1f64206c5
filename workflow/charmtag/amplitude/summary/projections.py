"""Comparing the data with a fit, in invariant masses, or in q² and the decay angles."""

from collections.abc import Iterable, Sequence

import numpy as np

from charmtag.amplitude.model.amplitude_model import AmplitudeModel, intensity
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.semileptonic import Roles
from charmtag.amplitude.samples.decay_angles import semileptonic_variables
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.samples.variables import (
    Combination,
    all_combinations,
    masses,
    ordered,
    symmetrised,
)
from charmtag.amplitude.settings import Goodness, Zoom, positions
from charmtag.amplitude.summary.goodness import goodness_of_fit
from charmtag.core.arrays import Array
from charmtag.results.amplitude_fit import DalitzPlot
from charmtag.results.chi2 import Chi2Test
from charmtag.results.records import Projection

_BINS, _DALITZ_BINS = 40, 30
_MOST_COMPONENTS = 3  # more curves would hide the data


class Comparison:
    """The data of all samples, and their MC weighted to the `fitted` amplitudes of a `model`."""

    def __init__(self, model: Model, fitted: AmplitudeModel, samples: Sequence[Sample]) -> None:
        self.model, self._free_parameters = model, len(fitted.parameters.free)
        self._kinds = names = model.daughter_kinds
        self.data = ordered(np.concatenate([sample.data for sample in samples]), names)
        self.mc = ordered(np.concatenate([sample.mc for sample in samples]), names)
        self.weights = np.concatenate([sample.data_weights for sample in samples])
        self.signal, background = np.hstack([sample.expectation(fitted) for sample in samples])
        self.total, self.components = self.signal + background, {"background": background}
        if 1 < len(model.amplitudes) <= _MOST_COMPONENTS:

            def rates(kept: Array) -> Array:
                seen = [(sample.observed(fitted), sample.mc) for sample in samples]
                return np.concatenate(
                    [intensity(m.basis, kept * m.couplings, mc) for m, mc in seen]
                )

            owners = np.array([term[0] for term in model.terms])
            whole = np.maximum(rates(np.ones(len(owners))), np.finfo(float).tiny)
            for name in model.amplitudes:
                self.components[name] = self.signal * rates(owners == name) / whole

    def goodness(self, settings: Goodness) -> Chi2Test:
        data, mc = (masses(events, settings.positions) for events in (self.data, self.mc))
        return goodness_of_fit(
            data, self.weights, mc, self.total, settings.events_per_cell, self._free_parameters
        )

    def projections(self, zooms: Iterable[Zoom]) -> list[Projection]:
        """Project onto the mass of every combination of daughters, and onto the zooms.

        In a semileptonic decay, q² and the three angles replace the masses that hold a lepton.
        """
        model = self.model
        shown = Roles.of(model.daughters).hadrons if model.form_factors else range(len(self._kinds))
        ranges = [
            (daughters, self._reach(daughters))
            for daughters in all_combinations(len(self.model.daughters))
            if daughters not in model.narrow_masses and {*daughters} <= {*shown}
        ]
        ranges += [(positions(zoom.mass), np.array(zoom.range)) for zoom in zooms]
        return [
            self._projection(daughters, np.linspace(low, high, _BINS + 1))
            for daughters, (low, high) in ranges
        ] + (self._semileptonic_projections() if model.form_factors else [])

    def dalitz(self) -> DalitzPlot | None:
        """Return the Dalitz plot, if the decay has three daughters and no narrow pair."""
        names = self._kinds
        if len(names) != 3 or self.model.narrow_masses:
            return None
        shared = min((2, 1, 0), key=lambda k: names.count(names[k]))
        pairs: list[Combination] = [(k, shared) for k in range(3) if k != shared]
        data, mc = (
            masses(np.concatenate(symmetrised(events, names)), pairs) ** 2
            for events in (self.data, self.mc)
        )
        orders = len(data) // len(self.data)
        expected, *edges = np.histogram2d(
            mc[:, 0], mc[:, 1], bins=_DALITZ_BINS, weights=np.tile(self.total, orders)
        )
        observed = np.histogram2d(
            data[:, 0], data[:, 1], bins=edges, weights=np.tile(self.weights, orders)
        )[0]
        daughters = [self.model.daughters[k] for k in (pairs[0][0], shared, pairs[1][0])]
        return DalitzPlot(
            daughters=[[names[k] for k in pair] for pair in pairs],
            edges=np.array(edges),
            data=observed,
            fit=expected,
            entries_per_event=orders,
            masses=[particle.mass for particle in (self.model.parent, *daughters)],
        )

    def _reach(self, daughters: Combination) -> Array:
        """Return the range of a mass. Narrow particles shrink it, so then the events give it."""
        if self.model.narrow_masses:
            found = masses(np.concatenate([self.data, self.mc]), [daughters])
            return np.array([found.min(), found.max()])
        daughter_masses = np.array([daughter.mass for daughter in self.model.daughters])
        released = self.model.parent.mass - daughter_masses.sum()
        return np.array([0, released]) + daughter_masses[list(daughters)].sum()

    def _rank(self, position: int) -> int:
        """Return 1 for the first of identical daughters, 2 for the second, and 0 for a lone one."""
        names = self.model.daughter_names
        return names[: position + 1].count(names[position]) * (names.count(names[position]) > 1)

    def _projection(self, daughters: Combination, edges: Array) -> Projection:
        data, mc = (masses(events, [daughters])[:, 0] for events in (self.data, self.mc))
        return self._histograms(data, mc, edges).replace(
            daughters=[self.model.daughter_names[k] for k in daughters],
            ranks=[self._rank(k) for k in daughters],
        )

    def _semileptonic_projections(self) -> list[Projection]:
        data, mc = (semileptonic_variables(self.model, events) for events in (self.data, self.mc))
        axes = {
            "q2": ("$q^2$ (GeV$^2$)", 0.0, self.model.highest_lepton_mass**2),
            "cos_theta_V": (r"$\cos\theta_V$", -1.0, 1.0),
            "cos_theta_l": (r"$\cos\theta_\ell$", -1.0, 1.0),
            "chi": (r"$\chi$ (rad)", -np.pi, np.pi),
        }
        return [
            self._histograms(data[key], mc[key], np.linspace(low, high, _BINS + 1)).replace(
                label=label
            )
            for key, (label, low, high) in axes.items()
        ]

    def _histograms(self, data: Array, mc: Array, edges: Array) -> Projection:
        return Projection(
            edges=edges,
            counts=np.histogram(data, edges, weights=self.weights)[0],
            variances=np.histogram(data, edges, weights=self.weights**2)[0],
            total=np.histogram(mc, edges, weights=self.total)[0],
            components={
                name: np.histogram(mc, edges, weights=expected)[0]
                for name, expected in self.components.items()
            },
        )
