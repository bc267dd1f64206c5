"""Toys without detector or background, generated afresh from a model."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.model.amplitude_model import AmplitudeModel, free_couplings
from charmtag.amplitude.model.basis import amplitude_basis
from charmtag.amplitude.model.couplings import stated_couplings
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
from charmtag.formats.results import plain
from charmtag.toys.fitter import ToyFitter
from charmtag.toys.summary import summarise_pulls

# All toys share one normalisation sample, whose error shifts their pulls alike:
# by about 0.06 at this many MC events for each toy event.
_MC_PER_EVENT = 1000


class IdealToys:
    """Toys with a number of `events` each, at the model's stated couplings and lineshapes."""

    def __init__(self, model: Model, events: int, seed: int) -> None:
        self.events, self.seed = events, seed
        parts = phase_space_overlaps(model, max(_MC_PER_EVENT * events, PHASE_SPACE_EVENTS), seed)
        couplings = free_couplings(model, stated_couplings(model, parts))
        self.truth = AmplitudeModel(amplitude_basis(model), couplings)
        self.overlaps = amplitude_overlaps(model, parts)
        self.generator = DecayGenerator(model, self.truth)
        self.fitter = ToyFitter(Observables(model, parts), couplings)

    def pulls(self, toys: int) -> Iterator[Array]:
        """Generate and fit that many toys, and yield the pulls of each."""
        coefficients, weights = self.truth.coefficients, np.ones(self.events)
        for index in tracked("Fitting toys", range(toys)):
            rng = stream(self.seed, "toy", index)
            values = self.truth.basis(self.generator.draw(self.events, rng))
            channel = EvaluatedChannel(coefficients, values, self.overlaps, weights)
            yield self.fitter.fit([channel], 0, rng).pulls

    def summarise(self, rows: Iterable[Array]) -> dict[str, Any]:
        """Return what `charmtag toys --json` prints, given the pulls of each toy."""
        pulls = np.array([*rows])
        return {
            "data": "toy",
            "start": "truth",
            "failed": int(np.isnan(pulls).any(axis=1).sum()),
            "pulls": plain(summarise_pulls(self.fitter.names, pulls)),
        }
