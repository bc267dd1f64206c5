"""Unweighted decays, by accept-reject from importance-sampled phase space."""

from collections.abc import Callable

import numpy as np

from charmtag.amplitude.model.amplitude_model import AmplitudeModel
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.core.progress import progress_bar
from charmtag.core.seeds import stream

_PILOT, _TUNING_EVENTS = 20_000, 5000
_LARGEST_BATCH = 32_768


class DecayGenerator:
    """Draws decays at rest that follow the intensity of `amplitudes`, or else flat phase space.

    The file `model` gives the particles' masses, and the resonances that the trials follow.
    """

    def __init__(self, model: Model, amplitudes: AmplitudeModel | None) -> None:
        self.sampler = Sampler(model, resonant=amplitudes is not None)
        self.target: Callable[[Array], Array] = (
            amplitudes.intensity if amplitudes else lambda events: np.ones(len(events))
        )
        # The tuning affects only the speed, so it has a seed of its own.
        rng = stream(0, "tuning")
        if amplitudes:
            for _ in range(4):
                self._tune_shares(rng)
        weights = self._trials(_PILOT, rng)[1]
        self.envelope = float(weights.max())
        if not 0 < self.envelope < np.inf:
            raise InputError("the model's intensity is zero or not finite; check its amplitudes")
        self.acceptance = float(weights.mean()) / self.envelope

    def _tune_shares(self, rng: np.random.Generator) -> None:
        """Take one step of Kleiss and Pittau, Comput. Phys. Commun. 83, 141 (1994)."""
        events = self.sampler.draw(_TUNING_EVENTS, rng)
        densities = self.sampler.channel_densities(events)
        mixture = self.sampler.shares @ densities
        variances = densities @ (self.target(events) ** 2 / mixture**3)
        if variances.sum() > 0:
            self.sampler.set_shares(self.sampler.shares * variances)

    def _trials(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        events = self.sampler.draw_by_channel(count, rng)
        return events, self.target(events) / self.sampler.density(events)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Return four-momenta in GeV, with shape (count, daughters, 4).

        A trial is kept while weight/uniform exceeds the envelope. A weight above the
        envelope raises it, and the earlier trials are then judged again, so the result
        is what the higher envelope would have given from the start.
        """
        envelope, kept = self.envelope, 0
        batches = [np.empty((0, len(self.sampler.masses), 4))]
        scores = [np.empty(0)]
        with progress_bar("Generating", count) as report:
            while kept < count:
                needed = (count - kept) / self.acceptance * envelope / self.envelope
                events, weights = self._trials(min(int(1.05 * needed) + 100, _LARGEST_BATCH), rng)
                score = weights / (1 - rng.random(len(weights)))
                if weights.max() > envelope:
                    envelope = float(weights.max())
                    kept = int(np.count_nonzero(np.concatenate(scores) > envelope))
                accepted = np.flatnonzero(score > envelope)
                batches.append(events.take(accepted, axis=0))
                scores.append(score[accepted])
                kept += len(scores[-1])
                report(kept)
        rows = np.flatnonzero(np.concatenate(scores) > envelope)
        shuffled = rng.permutation(rows)[:count]  # trials come by channel
        return np.concatenate(batches).take(shuffled, axis=0)
