"""Toys without detector or background, generated afresh from a model."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from charmtag.amplitude.fitting.likelihood import FitSample
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.model.couplings import reference_index, stated_couplings
from charmtag.amplitude.model.evaluate import amplitudes
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import (
    PHASE_SPACE_EVENTS,
    amplitude_overlaps,
    phase_space_overlaps,
)
from charmtag.core.arrays import Array
from charmtag.core.progress import tracked
from charmtag.core.seeds import stream
from charmtag.toys.fitter import ToyFitter
from charmtag.toys.summary import summarise_pulls

# All toys share one normalisation sample, whose error shifts their pulls alike:
# by about 0.06 at this many MC events for each toy event.
_MC_PER_EVENT = 1000


class IdealToys:
    def __init__(self, model: Model, events: int, seed: int) -> None:
        self.model, self.events, self.seed = model, events, seed
        parts = phase_space_overlaps(model, max(_MC_PER_EVENT * events, PHASE_SPACE_EVENTS), seed)
        truth = stated_couplings(model, parts)
        self.overlaps = amplitude_overlaps(model, parts)
        self.generator = DecayGenerator(model, truth)
        self.fitter = ToyFitter(Observables(model, parts), truth, reference_index(model))

    def pulls(self, toys: int) -> Iterator[Array]:
        for index in tracked("Fitting toys", range(toys)):
            rng = stream(self.seed, "toy", index)
            values = amplitudes(self.model, self.generator.draw(self.events, rng))
            yield self.fitter.fit([FitSample(values, self.overlaps, np.ones(self.events))], 0, rng)[
                0
            ]

    def summarise(self, rows: Iterable[Array]) -> dict[str, Any]:
        pulls = np.array([*rows])
        return {
            "data": "toy",
            "start": "truth",
            "failed": int(np.isnan(pulls).any(axis=1).sum()),
            "pulls": summarise_pulls(self.fitter.names, pulls),
        }
