"""Building a model: significances, a scan of candidates, and stepwise selection."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri_exp

from charmtag.amplitude.fitting.fit import search
from charmtag.amplitude.fitting.likelihood import Likelihood
from charmtag.amplitude.model.couplings import stated_couplings, with_couplings, with_reference
from charmtag.amplitude.model.schema import Candidates, Model
from charmtag.amplitude.samples.sample import Sample, likelihood_of
from charmtag.amplitude.sampling.overlaps import rate
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, suggest

_NEW_SHARE = 0.02  # of the rate, at which an added amplitude starts
_INDEPENDENT = 1e-7  # least share of an amplitude's rate that the others cannot imitate


def significance(delta_nll: float) -> float:
    """Return the Gaussian σ of a gain from one complex coupling, where p = exp(−ΔNLL)."""
    return float(-ndtri_exp(-max(delta_nll, 0.0) - np.log(2))) + 0.0


class Trial(NamedTuple):
    nll: float
    couplings: dict[str, complex]


class ModelBuilder:
    """Fits any subset of a fitted model's amplitudes and the candidates, at fixed lineshapes.

    The amplitudes are evaluated once. With weights, ΔNLL is scaled by Σw/Σw².
    """

    def __init__(
        self,
        model: Model,
        candidates: Candidates,
        samples: Sequence[Sample],
        starts: int,
        rng: np.random.Generator,
    ) -> None:
        self.everything, self.starts, self.rng = candidates.added_to(model), starts, rng
        self.names, self.candidates = list(self.everything.amplitudes), list(candidates.amplitudes)
        self.likelihood = likelihood_of(self.everything, samples)
        weights = self.likelihood.weights()
        self.scale = weights.sum() / (weights @ weights)
        self.fitted = dict(zip(model.amplitudes, stated_couplings(model), strict=True))

    def _restricted(self, names: Iterable[str]) -> Likelihood:
        kept = [self.names.index(name) for name in names]
        return Likelihood(
            [
                replace(
                    own,
                    amplitudes=own.amplitudes.take(kept, axis=1),
                    overlaps=own.overlaps[np.ix_(kept, kept)],
                )
                for own in self.likelihood.samples
            ]
        )

    def _best(self, guesses: list[dict[str, complex]], starts: int) -> Trial:
        points = [np.array([*guess.values()]) for guess in guesses]
        nll, couplings = search(self._restricted(guesses[0]), starts, self.rng, points)[0]
        return Trial(nll, dict(zip(guesses[0], couplings, strict=True)))

    def _without(self, trial: Trial, name: str) -> Trial:
        return self._best(
            [{key: c for key, c in trial.couplings.items() if key != name}], self.starts
        )

    def _with(self, trial: Trial, name: str) -> Trial | None:
        """Return None for an amplitude that is a combination of those already there."""
        overlaps = self._restricted([*trial.couplings, name]).samples[0].overlaps
        own, shared = overlaps[-1, -1].real, overlaps[:-1, -1]
        imitated = np.vdot(shared, np.linalg.solve(overlaps[:-1, :-1], shared)).real
        if imitated > (1 - _INDEPENDENT) * own:
            return None
        size = np.sqrt(
            _NEW_SHARE * rate(np.array([*trial.couplings.values()]), overlaps[:-1, :-1]) / own
        )
        # Starting at zero too, the larger model cannot end above the smaller one.
        return self._best(
            [trial.couplings | {name: size * turn} for turn in (0, 1, 1j, -1, -1j)], 0
        )

    def _gain(self, larger: Trial, smaller: Trial) -> dict[str, float]:
        delta = self.scale * (smaller.nll - larger.nll)
        return {"delta_nll": delta, "significance": significance(delta)}

    def significances(self) -> dict[str, dict[str, float]]:
        """Remove each of the model's amplitudes in turn."""
        nominal = self._best([self.fitted], 0)
        names = list(self.fitted) if len(self.fitted) > 1 else []
        return {name: self._gain(nominal, self._without(nominal, name)) for name in names}

    def scan(self) -> dict[str, dict[str, Any]]:
        """Add each candidate in turn; the most significant comes first."""
        nominal = self._best([self.fitted], 0)
        trials = {name: self._with(nominal, name) for name in self.candidates}
        gains = {name: self._gain(own, nominal) for name, own in trials.items() if own}
        ranked: dict[str, dict[str, Any]] = dict(
            sorted(gains.items(), key=lambda own: -own[1]["delta_nll"])
        )
        return ranked | {name: {"redundant": True} for name, own in trials.items() if not own}

    def stepwise(
        self, start: Sequence[str], threshold: float
    ) -> tuple[Model, list[dict[str, Any]]]:
        """Remove the weakest amplitude below `threshold`, or else add the strongest above it."""
        for name in start:
            if name not in self.names:
                raise InputError(f"start: unknown amplitude '{name}'; {suggest(name, self.names)}")
        units = dict(zip(self.names, self.likelihood.natural_units(), strict=True))
        current = self._best(
            [{name: self.fitted.get(name, units[name]) for name in start}], self.starts
        )
        steps: list[dict[str, Any]] = []
        visited = {frozenset(start)}
        while move := self._next_move(current, threshold, visited):
            step, current = move
            steps.append(step)
            visited.add(frozenset(current.couplings))
        return self._as_model(current), steps

    def _next_move(
        self, current: Trial, threshold: float, visited: set[frozenset[str]]
    ) -> tuple[dict[str, Any], Trial] | None:
        present = frozenset(current.couplings)
        removable = [
            name
            for name in current.couplings
            if len(present) > 1 and present - {name} not in visited
        ]
        smaller = {name: self._without(current, name) for name in removable}
        if smaller:
            name = min(smaller, key=lambda key: smaller[key].nll)
            if (gain := self._gain(current, smaller[name]))["significance"] < threshold:
                return {"removed": name, **gain}, smaller[name]
        addable = [name for name in self.names if present | {name} not in visited]
        larger = {name: own for name in addable if (own := self._with(current, name))}
        if larger:
            name = min(larger, key=lambda key: larger[key].nll)
            if (gain := self._gain(larger[name], current))["significance"] >= threshold:
                return {"added": name, **gain}, self._best([larger[name].couplings], self.starts)
        return None

    def _as_model(self, trial: Trial) -> Model:
        whole, names = self.everything, [name for name in self.names if name in trial.couplings]
        couplings: Array = np.array([trial.couplings[name] for name in names])
        largest = names[int(np.argmax(np.abs(couplings) / self._restricted(names).natural_units()))]
        reference = whole.reference if whole.reference in names else largest
        chains = [chain for chain in whole.chains if chain.amplitude in names]
        known, used = (
            {*names, *(chain.part for chain in chains)},
            set().union(*(c.resonances() for c in chains)),
        )
        groups = {key: [each for each in own if each in known] for key, own in whole.groups.items()}
        model = Model.model_validate(
            whole.model_dump()
            | {
                "reference": reference,
                "resonances": {key: own for key, own in whole.resonances.items() if key in used},
                "amplitudes": {name: whole.amplitudes[name] for name in names},
                "groups": {key: own for key, own in groups.items() if own},
                "ratios": {
                    key: r
                    for key, r in whole.ratios.items()
                    if known >= {*r.numerator, *r.denominator}
                },
            }
        )
        return with_couplings(model, with_reference(couplings, names.index(reference), 1.0))
