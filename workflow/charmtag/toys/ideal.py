"""Toys without detector or background, generated afresh from a model."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.fitting.members import Member
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.fitting.readout import Readout, shape_slopes
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import (
    PHASE_SPACE_EVENTS,
    integrated,
    phase_space_overlaps,
    term_overlaps,
)
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.core.arrays import Array
from charmtag.core.progress import tracked
from charmtag.core.seeds import stream
from charmtag.formats.results import plain
from charmtag.stats.parameters import Parameters
from charmtag.toys.fitter import ToyFitter
from charmtag.toys.summary import summarise_pulls

# All toys share one normalisation sample, whose error shifts their pulls alike:
# by about 0.06 at this many MC events for each toy event.
_MC_PER_EVENT = 1000
_DIFFERENCE = 1e-3  # for the fractions' slopes, in a lineshape parameter's step


class _Decay:
    """Toys of one model, with a number of `events` each. Both charges get as many."""

    def __init__(self, model: Model, label: str, events: int, seed: int, is_fixed: bool) -> None:
        count = max(_MC_PER_EVENT * events, PHASE_SPACE_EVENTS)
        member = Member.stated(model, [], phase_space_overlaps(model, count, seed), label)
        self.member = member = member.with_fixed_lineshapes() if is_fixed else member
        self.amplitudes, self._events = member.labelled.expanded(), events // len(model.charges)
        self._generators = {
            q: DecayGenerator(model, member.amplitudes.for_charge(q)) for q in model.charges
        }
        self._observables, self._slopes = Observables(model, member.parts), None
        self._overlaps = term_overlaps(model, member.parts)
        if lineshapes := member.amplitudes.lineshape_parameters:
            self._overlaps = integrated(self.amplitudes.basis, Sampler(model), count, seed)
            outputs = self._observables.outputs.at({})
            self._slopes = shape_slopes(model, outputs, _DIFFERENCE * lineshapes.steps, seed)

    def readout(self, parameters: Parameters) -> Readout:
        lineshapes = self.member.amplitudes.lineshape_parameters
        return Readout(self._observables, parameters, lineshapes, self._slopes, self.member.names)

    def draw(self, rng: np.random.Generator) -> Iterator[EvaluatedChannel]:
        for charge, generator in self._generators.items():
            values = self.amplitudes.basis(generator.draw(self._events, rng))
            coefficients = self.amplitudes.for_charge(charge).coefficients
            yield EvaluatedChannel(coefficients, values, self._overlaps, np.ones(self._events))


class IdealToys:
    """Toys of one fit at the stated values, with a number of `events` for each of its `models`.

    Those come by their labels, which start the names of the pulls if there are several.
    """

    def __init__(
        self, models: Mapping[str, Model], events: int, seed: int, fixed_lineshapes: bool = False
    ) -> None:
        self.seed = seed
        self._decays = {
            f"{label}/" * (len(models) > 1): _Decay(model, label, events, seed, fixed_lineshapes)
            for label, model in models.items()
        }
        of_decays = (decay.amplitudes.parameters.values() for decay in self._decays.values())
        truth = Parameters(parameter for parameters in of_decays for parameter in parameters)
        self.fitter = ToyFitter({k: one.readout(truth) for k, one in self._decays.items()}, truth)

    def pulls(self, toys: int) -> Iterator[Array]:
        """Generate and fit that many toys, and yield the pulls of each."""
        for index in tracked("Fitting toys", range(toys)):
            rng = stream(self.seed, "toy", index)
            channels = [channel for decay in self._decays.values() for channel in decay.draw(rng)]
            yield self.fitter.fit(channels, 0, rng).pulls

    def summarise(self, rows: Iterable[Array]) -> dict[str, Any]:
        """Return what `charmtag toys --json` prints, given the pulls of each toy."""
        pulls = np.array([*rows])
        return {
            "data": "toy",
            "start": "truth",
            "failed": int(np.isnan(pulls).any(axis=1).sum()),
            "pulls": plain(summarise_pulls(self.fitter.names, pulls)),
        }
