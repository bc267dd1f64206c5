"""Building a model: significances, a scan of candidates, stepwise selection, and the LASSO."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.building.candidates import Candidates
from charmtag.amplitude.building.subsets import SubsetFits, Trial
from charmtag.amplitude.fitting.members import Member
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.core.errors import InputError, suggest
from charmtag.results.amplitude_fit import AmplitudeSignificance, LassoPoint, SelectionStep

# In units of the root of the number of events. An amplitude of 3σ goes at about 3.
_STRENGTHS = np.geomspace(0.1, 20, 14)
_KEPT_SHARE = 1e-3  # of the rate; the LASSO has dropped an amplitude that has less


def significance(delta_nll: float, parameters: int = 2) -> float:
    """Return the Gaussian σ of a gain from so many free parameters, by Wilks's theorem."""
    from scipy.special import gammaincc, gammaln, hyperu, ndtri_exp  # slow to import

    x, a = max(delta_nll, 0.0), max(parameters, 1) / 2
    if (probability := gammaincc(a, x)) > 1e-250:
        logarithm = np.log(probability)
    else:
        logarithm = a * np.log(x) - x + np.log(hyperu(1, 1 + a, x)) - gammaln(a)
    return float(-ndtri_exp(logarithm - np.log(2))) + 0.0


class _Gain(NamedTuple):
    delta_nll: float
    significance: float

    def as_record(self) -> AmplitudeSignificance:
        return AmplitudeSignificance(delta_nll=self.delta_nll, significance=self.significance)


class ModelBuilder:
    """Compares subsets of a fitted model's amplitudes and the candidates, at fixed lineshapes.

    A fit after a removal also uses a number of random `starts`. `partners` are other decays that
    share parameters with this one.
    """

    def __init__(
        self,
        model: Model,
        candidates: Candidates,
        samples: Sequence[Sample],
        starts: int,
        rng: np.random.Generator,
        partners: Sequence[Member] = (),
    ) -> None:
        self._fits = SubsetFits(candidates.added_to(model), samples, rng, partners)
        self._starts, self._nominal = starts, self._fits.best(list(model.amplitudes), [{}])
        self._candidates = [name for name in self._fits.names if name not in model.amplitudes]

    def significances(self) -> dict[str, AmplitudeSignificance]:
        """Remove each of the model's amplitudes in turn."""
        nominal = self._nominal
        return {
            name: self._gain(nominal, self._fits.without(nominal, name, self._starts)).as_record()
            for name in nominal.amplitudes
            if len(nominal.amplitudes) > 1
        }

    def scan(self) -> dict[str, AmplitudeSignificance]:
        """Add each candidate in turn. The most significant comes first."""
        trials = {name: self._fits.with_added(self._nominal, name) for name in self._candidates}
        gains = {name: self._gain(trial, self._nominal) for name, trial in trials.items() if trial}
        ranked = sorted(gains, key=lambda name: -gains[name].significance)
        redundant = [name for name in trials if name not in gains]
        return {name: gains[name].as_record() for name in ranked} | dict.fromkeys(
            redundant, AmplitudeSignificance(redundant=True)
        )

    def stepwise(self, start: Sequence[str], threshold: float) -> tuple[Model, list[SelectionStep]]:
        """Return the selected model, and the steps that lead to it from the amplitudes `start`.

        A step removes the weakest amplitude if its significance is below `threshold`. Otherwise
        it adds the strongest one above that. Without a `start`, it begins at the fitted model.
        """
        fits, nominal = self._fits, self._nominal
        for name in start:
            if name not in fits.names:
                raise InputError(f"start: unknown amplitude '{name}'; {suggest(name, fits.names)}")
        start = [
            name for name in fits.names if name in {*(start or nominal.amplitudes), *fits.needed}
        ]
        guess = nominal.values | fits.started(nominal, {*start} - {*nominal.amplitudes})
        current, steps, visited = fits.best(start, [guess], self._starts), [], {frozenset(start)}
        while move := self._next_move(current, threshold, visited):
            step, current = move
            steps.append(step)
            visited.add(frozenset(current.amplitudes))
        return fits.as_model(current), steps

    def lasso(self) -> tuple[Model, list[LassoPoint]]:
        """Fit all amplitudes with a rising penalty, and return the model with the least BIC.

        The amplitudes that survive each penalty are fitted again without it, for that criterion.
        """
        fits, nominal = self._fits, self._nominal
        guesses = [nominal.values | fits.started(nominal, self._candidates, t) for t in (0.3, 0.3j)]
        refits: dict[tuple[str, ...], Trial] = {}
        points, starts = [], self._starts
        for strength in (_STRENGTHS * np.sqrt(fits.events * fits.scale)).tolist():
            penalised = fits.best(fits.names, guesses, starts, strength)
            guesses, starts = [penalised.values, nominal.values], 0
            shares = fits.shares(penalised)
            kept = tuple(n for n in fits.names if shares[n] > _KEPT_SHARE or n in fits.needed)
            if kept not in refits:
                refits[kept] = fits.best(kept, [penalised.values])
            change = fits.scale * (refits[kept].nll - nominal.nll)
            more = refits[kept].parameters - nominal.parameters
            bic = 2 * change + more * np.log(fits.events * fits.scale)
            points.append(
                LassoPoint(strength=strength, amplitudes=kept, delta_nll=change, delta_bic=bic)
            )
        best = min(points, key=lambda point: point.delta_bic)
        return fits.as_model(refits[tuple(best.amplitudes)]), points

    def _gain(self, larger: Trial, smaller: Trial) -> _Gain:
        delta = self._fits.scale * (smaller.nll - larger.nll)
        return _Gain(delta, significance(delta, larger.parameters - smaller.parameters))

    def _next_move(
        self, current: Trial, threshold: float, visited: set[frozenset[str]]
    ) -> tuple[SelectionStep, Trial] | None:
        fits, present = self._fits, frozenset(current.amplitudes)
        removable = [
            name
            for name in current.amplitudes
            if len(present) > 1 and present - {name} not in visited and name not in fits.needed
        ]
        smaller = {name: fits.without(current, name, self._starts) for name in removable}
        if losses := {name: self._gain(current, trial) for name, trial in smaller.items()}:
            name = min(losses, key=lambda key: losses[key][::-1])
            if losses[name].significance < threshold:
                return SelectionStep(removed=name, **losses[name]._asdict()), smaller[name]
        addable = [name for name in fits.names if present | {name} not in visited]
        larger = {name: trial for name in addable if (trial := fits.with_added(current, name))}
        if gains := {name: self._gain(trial, current) for name, trial in larger.items()}:
            name = max(gains, key=lambda key: gains[key][::-1])
            if gains[name].significance >= threshold:
                step, trial = SelectionStep(added=name, **gains[name]._asdict()), larger[name]
                return step, fits.best(trial.amplitudes, [trial.values], self._starts)
        return None
