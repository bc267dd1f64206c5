"""The largest intensity of a model, which a generator of flat decays needs."""

import numpy as np

from charmtag.amplitude.model.amplitude_model import AmplitudeModel
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.core.arrays import Array
from charmtag.core.seeds import stream
from charmtag.physics.kinematics import on_shell

_EVENTS, _CLIMBERS, _TRIES = 100_000, 50, 40
_STEPS = np.geomspace(0.05, 1e-4, 40)  # GeV


def largest_intensity(model: Model, amplitudes: AmplitudeModel) -> float:
    """Climb from the highest events of a sample that follows the resonances."""
    rng = stream(0, "maximum")
    events = Sampler(model).draw_by_channel(_EVENTS, rng)
    heights = amplitudes.intensity(events)
    if not (np.isfinite(heights).all() and heights.any()):
        raise ValueError("the intensity is 0, or not finite everywhere; check the lineshapes")
    events = events[np.argsort(heights)[-_CLIMBERS:]]
    for step in _STEPS:
        moves = rng.normal(0, step, (_TRIES, *events[..., 1:].shape))
        moves[0] = 0
        tries = _balanced(model, events[..., 1:] + moves)
        heights = np.nan_to_num(amplitudes.intensity(tries.reshape(-1, *events.shape[1:])))
        events = tries[heights.reshape(_TRIES, -1).argmax(axis=0), np.arange(_CLIMBERS)]
    return float(heights.max())


def _balanced(model: Model, momenta: Array) -> Array:
    """Shift and scale three-momenta, with shape (..., daughters, 3), to those of a decay at rest."""
    masses = np.array([daughter.mass for daughter in model.daughters])
    momenta = momenta - momenta.mean(axis=-2, keepdims=True)
    for _ in range(8):  # Newton's method
        energies = on_shell(momenta, masses)[..., 0]
        slope = np.sum(energies - masses**2 / energies, axis=-1)
        momenta = (
            momenta * (1 - (energies.sum(axis=-1) - model.parent.mass) / slope)[..., None, None]
        )
    return on_shell(momenta, masses)
