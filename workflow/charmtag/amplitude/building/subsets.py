"""Fits of any subset of a model's amplitudes, which are evaluated only once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.building.penalty import Penalty
from charmtag.amplitude.fitting.channel import channels_of
from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.fitting.members import Member, all_channels, all_gauges
from charmtag.amplitude.fitting.search import search
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.basis import part_basis
from charmtag.amplitude.model.coefficients import coupling_parameters
from charmtag.amplitude.model.couplings import reference_index, stated_couplings, with_reference
from charmtag.amplitude.model.factors import Factors
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps, rate, sample_overlaps
from charmtag.core.arrays import Array
from charmtag.expressions.algebra import parse_algebra

_NEW_SHARE = 0.02  # the share of the rate at which an added amplitude starts
_INDEPENDENT = 1e-7  # the least share of an amplitude's rate that the others must fail to imitate


class Trial(NamedTuple):
    """The best fit with some of the `amplitudes`. It has a number of free `parameters`."""

    nll: float
    amplitudes: tuple[str, ...]
    values: dict[str, float]
    parameters: int


class SubsetFits:
    """The `whole` model holds every amplitude, and its lineshapes stay fixed.

    `partners` are other decays that share parameters with it. With weights, a difference in NLL
    must be multiplied by `scale`, which is Σw/Σw².
    """

    def __init__(
        self,
        whole: Model,
        samples: Sequence[Sample],
        rng: np.random.Generator,
        partners: Sequence[Member] = (),
    ) -> None:
        self.whole, self.names, self._rng = whole, list(whole.amplitudes), rng
        self._parts = sample_overlaps(part_basis(whole), samples[0].mc, samples[0].mc_weights)
        self._overlaps = amplitude_overlaps(whole, self._parts)
        couplings = stated_couplings(whole)
        self._factors = Factors(whole, couplings)
        self._charges = [sample.charge for sample in samples]
        self._has_gauge = self._factors.gauge(self.names) is not None
        channels = channels_of(amplitude_model(whole, couplings), samples)
        self._channels = [channel.with_fixed_lineshapes() for channel in channels]
        self._partners = [channel.with_fixed_lineshapes() for channel in all_channels(partners)]
        self._gauges = all_gauges(partners)
        weights = np.concatenate([channel.weights for channel in self._channels])
        self.events, self.scale = float(weights.sum()), float(weights.sum() / (weights @ weights))
        ties = (amplitude.equals for amplitude in whole.amplitudes.values() if amplitude.equals)
        # Ties refer to these, so a selected model must keep them.
        self.needed = {name for tie in ties for name in parse_algebra(tie).names} & {*self.names}

    def best(
        self,
        amplitudes: Sequence[str],
        guesses: Sequence[Mapping[str, float]],
        starts: int = 0,
        strength: float = 0.0,
    ) -> Trial:
        """Fit from the `guesses` and random `starts`, with a LASSO penalty of some `strength`."""
        channels = self._of(amplitudes)
        gauge = self._factors.gauge(amplitudes) if self._has_gauge else None
        gauges = [*([gauge] if gauge else []), *self._gauges]
        penalties = [self._penalty(channels[0], amplitudes, strength)] if strength else []
        end = search([*channels, *self._partners], gauges, starts, self._rng, guesses, penalties)[0]
        reference = coupling_parameters({self.whole.reference}.intersection(amplitudes))
        free = {*channels[0].parameters.free, *reference}
        return Trial(end.nll, tuple(amplitudes), end.values, len(free))

    def without(self, trial: Trial, name: str, starts: int) -> Trial:
        return self.best(
            [kept for kept in trial.amplitudes if kept != name], [trial.values], starts
        )

    def with_added(self, trial: Trial, name: str) -> Trial | None:
        """Return None for an amplitude that is a combination of those already there."""
        amplitudes = [*trial.amplitudes, name]
        overlaps = self._overlaps[np.ix_(*[[*map(self.names.index, amplitudes)]] * 2)]
        present, shared, added = overlaps[:-1, :-1], overlaps[:-1, -1], overlaps[-1, -1].real
        imitated = np.vdot(shared, np.linalg.solve(present, shared)).real
        if imitated > (1 - _INDEPENDENT) * added:
            return None
        # One start is at zero, so that the larger model cannot end above the smaller one.
        starts = (self.started(trial, [name], turn) for turn in (0, 1, 1j, -1, -1j))
        return self.best(amplitudes, [trial.values | start for start in starts])

    def started(self, trial: Trial, names: Collection[str], turn: complex = 1) -> dict[str, float]:
        """Return small couplings for amplitudes that a trial lacks, with the phase `turn`."""
        channel, values = self._of(trial.amplitudes)[0], dict[str, float]()
        total = rate(channel.coefficients.at(trial.values), channel.overlaps)
        for name in (name for name in names if not self.whole.amplitudes[name].fixed):
            position = self.names.index(name)
            value = turn * np.sqrt(_NEW_SHARE * total / self._overlaps[position, position].real)
            values |= dict(zip(coupling_parameters([name]), (value.real, value.imag), strict=True))
        return values

    def shares(self, trial: Trial) -> dict[str, float]:
        """Return each amplitude's fraction of the accepted rate."""
        channel = self._of(trial.amplitudes)[0]
        numbers, owners = channel.coefficients.at(trial.values), self._owners(trial.amplitudes)
        total = rate(numbers, channel.overlaps)
        return {
            n: rate(numbers * (owners == n), channel.overlaps) / total for n in trial.amplitudes
        }

    def as_model(self, trial: Trial) -> Model:
        """Return a model file of the trial. Its reference is the whole model's, or the largest."""
        shares, whole = self.shares(trial), self.whole
        untied = [name for name in trial.amplitudes if not whole.amplitudes[name].equals]
        reference = (
            whole.reference if whole.reference in untied else max(untied, key=shares.__getitem__)
        )
        model = self._factors.stated_at(trial.values)
        model = _reduced(model, [name for name in self.names if name in shares], reference)
        if not self._has_gauge:
            return model
        couplings = np.array([amplitude.value for amplitude in model.amplitudes.values()])
        return model.with_couplings(with_reference(couplings, reference_index(model), 1.0))

    def _owners(self, amplitudes: Collection[str]) -> Array:
        return np.array([term[0] for term in self.whole.terms if term[0] in amplitudes])

    def _of(self, amplitudes: Collection[str]) -> list[EvaluatedChannel]:
        kept = {k: term for k, term in enumerate(self.whole.terms) if term[0] in amplitudes}
        coefficients, rows = self._factors.by_charge(list(kept.values())), list(kept)
        return [
            replace(
                channel,
                coefficients=coefficients[-1 if charge < 0 else 0],
                basis_values=channel.basis_values.take(rows, axis=2),
                overlaps=channel.overlaps[np.ix_(rows, rows)],
            )
            for channel, charge in zip(self._channels, self._charges, strict=True)
        ]

    def _penalty(
        self, channel: EvaluatedChannel, amplitudes: Sequence[str], strength: float
    ) -> Penalty:
        members = self._owners(amplitudes) == np.array(amplitudes)[:, None]
        return Penalty(channel.coefficients, channel.overlaps, members, strength / self.scale)


def _reduced(model: Model, names: list[str], reference: str) -> Model:
    """Keep some amplitudes, and those resonances, groups and ratios that still have a meaning."""
    chains = [chain for chain in model.chains if chain.amplitude in names]
    known = {*names, *(chain.part for chain in chains)}
    used = model.with_leaders(set().union(*(chain.resonances() for chain in chains)))
    groups = {key: [m for m in members if m in known] for key, members in model.groups.items()}
    amplitudes = {name: model.amplitudes[name] for name in names}
    if reference != model.reference:  # it sets the scale of both charges
        amplitudes[reference] = amplitudes[reference].model_copy(update={"cp_violation": None})
    changes = {
        "reference": reference,
        "resonances": {key: shape for key, shape in model.resonances.items() if key in used},
        "amplitudes": amplitudes,
        "groups": {key: members for key, members in groups.items() if members},
        "ratios": {
            key: ratio
            for key, ratio in model.ratios.items()
            if known >= {*ratio.numerator, *ratio.denominator}
        },
    }
    return Model.model_validate(model.model_dump() | changes)
