"""Building a model: significances, a scan of candidates, and stepwise selection."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri_exp

from charmtag.amplitude.fitting.channel import channels_of
from charmtag.amplitude.fitting.search import search
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.basis import part_basis
from charmtag.amplitude.model.coefficients import Couplings
from charmtag.amplitude.model.couplings import stated_couplings, with_reference
from charmtag.amplitude.model.schema import Candidates, Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import rate, require_amplitudes, sample_overlaps
from charmtag.core.errors import InputError, suggest
from charmtag.results.amplitude_fit import AmplitudeSignificance, SelectionStep

_NEW_SHARE = 0.02  # the share of the rate at which an added amplitude starts
_INDEPENDENT = 1e-7  # the least share of an amplitude's rate that the others must fail to imitate


def significance(delta_nll: float) -> float:
    """Return the Gaussian σ of a gain from one complex coupling, where p = exp(−ΔNLL)."""
    return float(-ndtri_exp(-max(delta_nll, 0.0) - np.log(2))) + 0.0


class _Trial(NamedTuple):
    """The best fit with some of the amplitudes."""

    nll: float
    couplings: dict[str, complex]


class _Gain(NamedTuple):
    delta_nll: float
    significance: float

    def as_record(self) -> AmplitudeSignificance:
        return AmplitudeSignificance(delta_nll=self.delta_nll, significance=self.significance)


class ModelBuilder:
    """Fits any subset of a fitted model's amplitudes and the candidates, at fixed lineshapes.

    The amplitudes are evaluated only once. A fit after a removal also uses a number of random
    `starts`. With weights, ΔNLL is scaled by Σw/Σw².
    """

    def __init__(
        self,
        model: Model,
        candidates: Candidates,
        samples: Sequence[Sample],
        starts: int,
        rng: np.random.Generator,
    ) -> None:
        self._whole, self._starts, self._rng = candidates.added_to(model), starts, rng
        self._names, self._candidates = list(self._whole.amplitudes), list(candidates.amplitudes)
        parts = sample_overlaps(part_basis(self._whole), samples[0].mc, samples[0].mc_weights)
        require_amplitudes(self._whole, parts)
        channels = channels_of(amplitude_model(self._whole), samples)
        self._channels = [channel.with_fixed_lineshapes() for channel in channels]
        weights = np.concatenate([channel.weights for channel in self._channels])
        self._scale = weights.sum() / (weights @ weights)
        rates = np.mean([channel.overlaps.diagonal().real for channel in self._channels], axis=0)
        self._unit_magnitudes = dict(zip(self._names, rates**-0.5, strict=True))  # for a rate of 1
        self._fitted = dict(zip(model.amplitudes, stated_couplings(model), strict=True))

    def significances(self) -> dict[str, AmplitudeSignificance]:
        """Remove each of the model's amplitudes in turn."""
        nominal = self._best([self._fitted], 0)
        names = list(self._fitted) if len(self._fitted) > 1 else []
        return {
            name: self._gain(nominal, self._without(nominal, name)).as_record() for name in names
        }

    def scan(self) -> dict[str, AmplitudeSignificance]:
        """Add each candidate in turn. The most significant comes first."""
        nominal = self._best([self._fitted], 0)
        trials = {name: self._with(nominal, name) for name in self._candidates}
        gains = {name: self._gain(trial, nominal) for name, trial in trials.items() if trial}
        ranked = sorted(gains, key=lambda name: -gains[name].delta_nll)
        redundant = [name for name in trials if name not in gains]
        return {name: gains[name].as_record() for name in ranked} | dict.fromkeys(
            redundant, AmplitudeSignificance(redundant=True)
        )

    def stepwise(self, start: Sequence[str], threshold: float) -> tuple[Model, list[SelectionStep]]:
        """Return the selected model, and the steps that lead to it from the amplitudes `start`.

        A step removes the weakest amplitude if its significance is below `threshold`. Otherwise
        it adds the strongest one above that. Without a `start`, it begins at the fitted model.
        """
        start = start or list(self._fitted)
        for name in start:
            if name not in self._names:
                raise InputError(f"start: unknown amplitude '{name}'; {suggest(name, self._names)}")
        guess = {name: self._fitted.get(name, self._unit_magnitudes[name]) for name in start}
        current, steps, visited = self._best([guess], self._starts), [], {frozenset(start)}
        while move := self._next_move(current, threshold, visited):
            step, current = move
            steps.append(step)
            visited.add(frozenset(current.couplings))
        return self._as_model(current), steps

    def _positions(self, names: Iterable[str]) -> list[int]:
        return [self._names.index(name) for name in names]

    def _best(self, guesses: list[dict[str, complex]], starts: int) -> _Trial:
        """Fit the amplitudes that the guesses name, which are the same in all of them."""
        couplings, kept = Couplings(guesses[0]), self._positions(guesses[0])
        channels = [
            replace(
                channel,
                coefficients=couplings,
                basis_values=channel.basis_values.take(kept, axis=2),
                overlaps=channel.overlaps[np.ix_(kept, kept)],
            )
            for channel in self._channels
        ]
        points = [np.array([*guess.values()]) for guess in guesses]
        best = search(channels, couplings, starts, self._rng, points)[0]
        return _Trial(best.nll, dict(zip(couplings.names, couplings.at(best.values), strict=True)))

    def _without(self, trial: _Trial, name: str) -> _Trial:
        rest = {other: coupling for other, coupling in trial.couplings.items() if other != name}
        return self._best([rest], self._starts)

    def _with(self, trial: _Trial, name: str) -> _Trial | None:
        """Return None for an amplitude that is a combination of those already there."""
        kept = self._positions([*trial.couplings, name])
        overlaps = self._channels[0].overlaps[np.ix_(kept, kept)]
        present, shared, added = overlaps[:-1, :-1], overlaps[:-1, -1], overlaps[-1, -1].real
        imitated = np.vdot(shared, np.linalg.solve(present, shared)).real
        if imitated > (1 - _INDEPENDENT) * added:
            return None
        size = np.sqrt(_NEW_SHARE * rate(np.array([*trial.couplings.values()]), present) / added)
        # One start is at zero, so that the larger model cannot end above the smaller one.
        guesses = [trial.couplings | {name: size * turn} for turn in (0, 1, 1j, -1, -1j)]
        return self._best(guesses, 0)

    def _gain(self, larger: _Trial, smaller: _Trial) -> _Gain:
        delta = self._scale * (smaller.nll - larger.nll)
        return _Gain(delta, significance(delta))

    def _next_move(
        self, current: _Trial, threshold: float, visited: set[frozenset[str]]
    ) -> tuple[SelectionStep, _Trial] | None:
        present = frozenset(current.couplings)
        removable = [
            name
            for name in current.couplings
            if len(present) > 1 and present - {name} not in visited
        ]
        smaller = {name: self._without(current, name) for name in removable}
        if smaller:
            name = min(smaller, key=lambda key: smaller[key].nll)
            if (gain := self._gain(current, smaller[name])).significance < threshold:
                return SelectionStep(removed=name, **gain._asdict()), smaller[name]
        addable = [name for name in self._names if present | {name} not in visited]
        larger = {name: trial for name in addable if (trial := self._with(current, name))}
        if larger:
            name = min(larger, key=lambda key: larger[key].nll)
            if (gain := self._gain(larger[name], current)).significance >= threshold:
                step = SelectionStep(added=name, **gain._asdict())
                return step, self._best([larger[name].couplings], self._starts)
        return None

    def _as_model(self, trial: _Trial) -> Model:
        names = [name for name in self._names if name in trial.couplings]
        largest = max(names, key=lambda n: abs(trial.couplings[n]) / self._unit_magnitudes[n])
        reference = self._whole.reference if self._whole.reference in names else largest
        couplings = np.array([trial.couplings[name] for name in names])
        return _reduced(self._whole, names, reference).with_couplings(
            with_reference(couplings, names.index(reference), 1.0)
        )


def _reduced(model: Model, names: list[str], reference: str) -> Model:
    """Keep some amplitudes, and those resonances, groups and ratios that still have a meaning."""
    chains = [chain for chain in model.chains if chain.amplitude in names]
    known = {*names, *(chain.part for chain in chains)}
    used = set().union(*(chain.resonances() for chain in chains))
    groups = {key: [m for m in members if m in known] for key, members in model.groups.items()}
    changes = {
        "reference": reference,
        "resonances": {key: shape for key, shape in model.resonances.items() if key in used},
        "amplitudes": {name: model.amplitudes[name] for name in names},
        "groups": {key: members for key, members in groups.items() if members},
        "ratios": {
            key: ratio
            for key, ratio in model.ratios.items()
            if known >= {*ratio.numerator, *ratio.denominator}
        },
    }
    return Model.model_validate(model.model_dump() | changes)
