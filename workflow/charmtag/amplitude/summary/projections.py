"""Comparing the data with a fit, in any variable of the decay."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.polynomial.legendre import Legendre

from charmtag.amplitude.model.amplitude_model import (
    AmplitudeModel,
    summed_over_states,
    total_amplitudes,
)
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.semileptonic import Roles
from charmtag.amplitude.plot_settings import (
    SEMILEPTONIC_VARIABLES,
    AmplitudePlots,
    BuiltIn,
    Components,
    ProjectionSettings,
    built_in_variables,
)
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
from charmtag.amplitude.summary.histograms import Agreement, Entries
from charmtag.amplitude.summary.plot_variables import DecayVariables, axis_label, bin_edges
from charmtag.compute.program import BLOCK
from charmtag.core.arrays import Array, chunks
from charmtag.results.amplitude_plots import BACKGROUND, FitProjection
from charmtag.results.chi2 import Chi2Test

MOMENTS = [0, 1, 2, 3, 4]  # all that S, P and D waves can give
_ANGLE_BINS = 20


def component_members(model: Model, choice: Components) -> dict[str, list[str]]:
    """Return the amplitudes whose coherent sum each curve shows."""
    known = {name: [name] for name in model.amplitudes} | model.groups
    if isinstance(choice, list):
        return {name: known[name] for name in choice}
    if choice == "none" or len(model.amplitudes) == 1:
        return {}
    if choice == "amplitudes":
        return {name: [name] for name in model.amplitudes}
    whole = {*model.amplitudes}
    groups = {name: members for name, members in model.groups.items() if {*members} < whole}
    names = ([g for g in groups if name in groups[g]] or [name] for name in model.amplitudes)
    return {name: known[name] for curves in names for name in curves}


class Comparison:
    """The data of all samples, and their MC weighted to the `fitted` amplitudes of a `model`.

    In `data` and `mc`, identical daughters are ordered by a mass.
    """

    def __init__(
        self,
        model: Model,
        fitted: AmplitudeModel,
        samples: Sequence[Sample],
        components: Components = "groups",
    ) -> None:
        self.model, self.samples, self._fitted = model, samples, fitted
        self._members, kinds = component_members(model, components), model.daughter_kinds
        self.data = ordered(np.concatenate([sample.data for sample in samples]), kinds)
        self.mc = ordered(np.concatenate([sample.mc for sample in samples]), kinds)
        self.weights = np.concatenate([sample.data_weights for sample in samples])
        self.signal, self._background = np.hstack(
            [sample.expectation(fitted) for sample in samples]
        )
        self.total = self.signal + self._background

    @cached_property
    def components(self) -> dict[str, Array]:
        """The events for which each MC event stands, of the background and of each curve."""
        background = {BACKGROUND: self._background} if self._background.any() else {}
        if not self._members:
            return background
        shares = np.hstack([self._shares(sample) for sample in self.samples])
        names = [name + " (amplitude)" * (name == BACKGROUND) for name in self._members]
        return background | dict(zip(names, self.signal * shares, strict=True))

    def _shares(self, sample: Sample) -> Array:
        """Return each curve's share of the intensity, with shape (curves, MC events)."""
        seen, owners = sample.observed(self._fitted), [term[0] for term in self.model.terms]
        kept = [np.isin(owners, names) for names in (owners, *self._members.values())]
        rates = np.empty((len(kept), len(sample.mc)))
        for rows in chunks(len(sample.mc), BLOCK):
            values = seen.basis(sample.mc[rows])
            for curve, terms in enumerate(kept):
                totals = total_amplitudes(values, terms * seen.couplings)
                rates[curve, rows] = summed_over_states(totals)
        return np.asarray(rates[1:] / np.maximum(rates[0], np.finfo(float).tiny))

    def goodness(self, settings: Goodness) -> Chi2Test:
        data, mc = (masses(events, settings.positions) for events in (self.data, self.mc))
        free = len(self._fitted.parameters.free)
        return goodness_of_fit(data, self.weights, mc, self.total, settings.events_per_cell, free)

    def projections(self, zooms: Iterable[Zoom] = ()) -> list[FitProjection]:
        """Project onto the mass of every combination of daughters, and onto the zooms.

        In a semileptonic decay, q² and the three angles replace the masses that hold a lepton.
        """
        model, count = self.model, len(self.model.daughters)
        shown = Roles.of(model.daughters).hadrons if model.form_factors else range(count)
        wanted = [
            ProjectionSettings(variable=BuiltIn("m", daughters).name)
            for daughters in all_combinations(count)
            if daughters not in model.narrow_masses and {*daughters} <= {*shown}
        ]
        for zoom in zooms:
            mass = BuiltIn("m", positions(sorted(zoom.mass)))
            wanted.append(ProjectionSettings(variable=mass.name, range=zoom.range))
        if model.form_factors:
            wanted += [ProjectionSettings(variable=name) for name in SEMILEPTONIC_VARIABLES]
        return [plot for settings in wanted for plot in self.project(settings)]

    def further_projections(self, plots: AmplitudePlots) -> dict[str, list[FitProjection]]:
        """Return the angles, the moments and the user's projections, by their figures' names."""
        figures: dict[str, list[ProjectionSettings]] = {}
        for pair in self._resonant_pairs() if plots.angles else []:
            angle = ProjectionSettings(variable=BuiltIn("cos", pair).name, bins=_ANGLE_BINS)
            figures.setdefault("angles", []).append(angle)
        for pair in self._resonant_pairs(distinct=True) if plots.angles else []:
            if len(self.model.daughters) == 3 and pair not in self.model.narrow_masses:
                mass, kinds = BuiltIn("m", pair).name, self.model.daughter_kinds
                # The odd moments of two identical daughters vanish.
                orders = MOMENTS[::2] if kinds[pair[0]] == kinds[pair[1]] else MOMENTS
                figures[f"moments_{mass}"] = [ProjectionSettings(variable=mass, moments=orders)]
        for name, settings in plots.projections.items():
            if settings.moments:
                figures[f"moments_{name}"] = [settings]
            else:
                figures.setdefault("custom_projections", []).append(settings)
        return {
            name: [plot for settings in wanted for plot in self.project(settings)]
            for name, wanted in figures.items()
        }

    def _resonant_pairs(self, distinct: bool = False) -> list[Combination]:
        """Return the pairs that a resonance decays to; if `distinct`, one of identical ones."""
        model, kinds = self.model, self.model.daughter_kinds
        if model.form_factors:  # it has its own angles
            return []
        resonant = {(*sorted(kinds[k] for k in node.leaves),) for node in model.resonant_nodes()}
        pairs: dict[object, Combination] = {}
        for pair in all_combinations(len(kinds)):
            if len(pair) == 2 and (key := (*sorted(kinds[k] for k in pair),)) in resonant:
                pairs.setdefault(key if distinct else pair, pair)
        return list(pairs.values())

    @cached_property
    def _ordered(self) -> list[list[DecayVariables]]:
        return [[DecayVariables(self.model, events)] for events in (self.data, self.mc)]

    @cached_property
    def _symmetrised(self) -> list[list[DecayVariables]]:
        orders = (symmetrised(events, self.model.daughter_kinds) for events in (self.data, self.mc))
        return [[DecayVariables(self.model, events) for events in swapped] for swapped in orders]

    def project(self, settings: ProjectionSettings) -> list[FitProjection]:
        """Return one projection, or one for each of the moments that the `settings` ask for."""
        is_shared = bool(settings.moments) if settings.symmetrise is None else settings.symmetrise
        samples = self._symmetrised if is_shared else self._ordered

        def evaluated(text: str) -> list[Array]:
            return [np.array([order(text) for order in orders]) for orders in samples]

        keep = settings.keep or "true"
        values = [
            np.where([order.passes(keep) for order in orders], by_order, np.nan)
            for orders, by_order in zip(samples, evaluated(settings.variable), strict=True)
        ]
        factors = [by_order / len(by_order) for by_order in evaluated(settings.weight or "1")]
        edges = bin_edges(self.model, settings, [by_order.ravel() for by_order in values])
        label, unit = axis_label(self.model, settings, is_ordered=not is_shared)
        built_in = built_in_variables(self.model).get(settings.variable)
        names = self.model.daughter_names
        massive = built_in.daughters if built_in and built_in.kind == "m" else ()
        ranks = [names[: k + 1].count(names[k]) * (names.count(names[k]) > 1) for k in massive]
        plots, orders = [], list[int | None](settings.moments)
        for order in orders or [None]:
            weights = factors
            if order and built_in:
                cosines = evaluated(BuiltIn("cos", built_in.daughters).name)
                weights = [
                    f * Legendre.basis(order)(c) for f, c in zip(factors, cosines, strict=True)
                ]
            data, mc = (Entries(v, w, edges) for v, w in zip(values, weights, strict=True))
            is_signed = bool(order or settings.weight) or bool((self.weights < 0).any())
            agreement = Agreement.of(data, self.weights, mc, self.total)
            plots.append(
                FitProjection(
                    edges=edges,
                    counts=agreement.observed,
                    variances=data.sums(self.weights**2, 2),
                    total=agreement.expected,
                    components={name: mc.sums(part) for name, part in self.components.items()},
                    daughters=[names[k] for k in massive],
                    ranks=ranks,
                    label=label,
                    unit=unit,
                    keep=settings.keep or "",
                    weight=settings.weight or "",
                    moment=order,
                    orders=len(values[0]),
                    is_signed=is_signed,
                    pulls=agreement.pulls(are_counts=not is_signed),
                    goodness=agreement.chi2(),
                )
            )
        return plots
