"""Decays at rest that follow an amplitude model, or that are forced for the signal MC.

A model may treat a lepton pair as two spinless particles, so its rate |J·n|² depends on the pair's
axis n. For real light leptons, summed over spins, the rate is instead the sum of |J·n|² over the
two directions perpendicular to their axis. So we get the leptons' distribution by turning each of
the model's pairs by a right angle, in a random direction.
"""

from collections.abc import Sequence

import numpy as np

from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.schema import Model, phase_space_model
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps, rate, term_overlaps
from charmtag.core.arrays import Array
from charmtag.physics import kinematics
from charmtag.physics.modes import DecayTree
from charmtag.physics.truth import tree_key
from charmtag.simulation.generator.semileptonic import SemileptonicDecays
from charmtag.simulation.settings import ForcedSample, lepton_pair, with_omega_decayed

# The share of a forced sample's decays that follow the model. The rest follow only the peaks of its
# resonances.
_MODEL_SHARES = {"importance": 0.0, "mixed": 0.6, "model": 1.0}


def _turned(decays: Array, pair: tuple[int, ...], towards: Array) -> tuple[Array, Array]:
    """Return the decays with the pair along each of two directions across its own axis."""
    total = decays[:, pair].sum(axis=1)
    at_rest = kinematics.to_rest_frame(decays[:, pair[0]], total)
    axis, turned = at_rest[:, 1:].copy(), []
    for _ in range(2):
        towards = np.cross(axis, towards)
        towards *= (kinematics.momentum(at_rest) / np.linalg.norm(towards, axis=1))[:, None]
        at_rest[:, 1:] = towards
        turned.append(decays.copy())
        turned[-1][:, pair[0]] = kinematics.to_rest_frame(at_rest, total * [1, -1, -1, -1])
        turned[-1][:, pair[1]] = total - turned[-1][:, pair[0]]
    return turned[0], turned[1]


class ModelDecays:
    """Draws decays at rest from a model, with the shape (decays, daughters, 4)."""

    def __init__(self, model: Model) -> None:
        self.pair = lepton_pair(model)
        self.amplitudes = amplitude_model(model)
        self.charges = model.charges
        self.generators = {
            q: DecayGenerator(model, self.amplitudes.for_charge(q)) for q in self.charges
        }

    def draw(self, count: int, rng: np.random.Generator, charge: int = 1) -> Array:
        """`charge` is one of the `charges`. Conjugate decays come mirrored."""
        decays = self.generators[charge].draw(count, rng)
        if self.pair:
            return _turned(decays, self.pair, rng.standard_normal((count, 3)))[0]
        return decays

    def intensity(self, decays: Array, charges: Array | None = None) -> Array:
        views = _turned(decays, self.pair, np.ones(3)) if self.pair else (decays,)
        return np.mean([self.amplitudes.intensity(view, charges) for view in views], axis=0)


class ForcedDecays:
    """The decays of a forced sample, with their density relative to flat phase space.

    With the signal's final state, the daughters decay as the signal's are reconstructed. The
    daughters of any other decay, which is a background's, follow the decay table.
    """

    def __init__(self, sample: ForcedSample, signal: DecayTree, tags: Sequence[DecayTree]) -> None:
        self.sample, self.signal = sample, signal
        is_like_signal = signal.decay.same_as(with_omega_decayed(sample.decay))
        rows = [
            (tree is signal, tree_key(tree.with_charge(charge)))
            for tree in ([signal, *tags] if is_like_signal else tags)
            for charge in (1, -1)
        ]
        self.wanted = np.array(rows, dtype=np.int64).reshape(-1, 2)
        self.semileptonic = sample.form_factor and SemileptonicDecays(
            sample.decay, sample.form_factor
        )
        self.charges: tuple[int, ...] = (1,)
        if self.semileptonic:
            return
        model = sample.model or phase_space_model(str(sample.phase_space))
        self.is_flat = sample.model is None or sample.density == "flat"
        if self.is_flat:
            self.generator = DecayGenerator(model, None)
            return
        self.charges = model.charges
        self.decays, self.model_share = ModelDecays(model), _MODEL_SHARES[sample.density]
        self.generator = self.decays.generators[1]
        if self.model_share:
            overlaps, amplitudes = (
                term_overlaps(model, phase_space_overlaps(model)),
                self.decays.amplitudes,
            )
            self.rates = [rate(amplitudes.for_charge(q).couplings, overlaps) for q in (1, -1)]

    def draw(self, count: int, rng: np.random.Generator, charge: int = 1) -> Array:
        if self.semileptonic:
            return self.semileptonic.draw(count, rng)
        if self.is_flat:
            return self.generator.draw(count, rng)
        modelled = rng.binomial(count, self.model_share)
        both = (
            self.decays.draw(modelled, rng, charge),
            self.generator.sampler.draw(count - modelled, rng),
        )
        return np.concatenate(both).take(rng.permutation(count), axis=0)

    def density(self, decays: Array, charges: Array | None = None) -> Array:
        if self.semileptonic:
            return self.semileptonic.density(decays)
        if self.is_flat:
            return np.ones(len(decays))
        density = (1 - self.model_share) * self.generator.sampler.density(decays)
        if self.model_share:
            mean = self.rates[0] if charges is None else np.where(charges > 0, *self.rates)
            density += self.model_share * self.decays.intensity(decays, charges) / mean
        return density
