"""The complex couplings that a model file states, by magnitudes or by fractions."""

import numpy as np

from charmtag.amplitude.model.factors import Factors
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps, phase_space_overlaps, rate
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError


def stated_couplings(model: Model, parts: Array | None = None) -> Array:
    """Return the couplings, with shape (amplitudes,).

    Fractions need `parts`, the phase-space overlaps of the model's chains. They are integrated if
    they are not given. Where all amplitudes give fractions, the magnitudes are √(fraction/∫|A|²),
    scaled so that the reference has 1. Where some give magnitudes, those set the scale.
    """
    couplings = _untied(model, parts)
    if not any(amplitude.equals for amplitude in model.amplitudes.values()):
        return couplings
    return Factors(model, couplings).values([(name,) for name in model.amplitudes])


def _untied(model: Model, parts: Array | None) -> Array:
    stated = model.amplitudes.values()
    phases = np.exp(1j * np.array([amplitude.phase or 0.0 for amplitude in stated]))
    fixed = phases * [amplitude.magnitude or 0.0 for amplitude in stated]
    if all(amplitude.fraction is None for amplitude in stated):
        return fixed
    overlaps = amplitude_overlaps(model, phase_space_overlaps(model) if parts is None else parts)
    fractions = np.array([amplitude.fraction or 0.0 for amplitude in stated])
    scaled = phases * np.sqrt(fractions / overlaps.diagonal().real)
    if not fixed.any():
        return scaled / abs(scaled[reference_index(model)])
    # The couplings are fixed + y scaled, and their total rate must be y². This solves for y.
    room, cross = 1 - rate(scaled, overlaps), np.vdot(fixed, overlaps @ scaled).real
    if room <= 0 or any(amplitude.equals for amplitude in stated):
        raise InputError(
            "amplitudes: the fractions leave no room for the amplitudes with a magnitude or a tie; "
            "give all of them a fraction, or all a magnitude"
        )
    return fixed + scaled * (cross + np.sqrt(cross**2 + room * rate(fixed, overlaps))) / room


def reference_index(model: Model) -> int:
    return list(model.amplitudes).index(model.reference)


def with_reference(couplings: Array, reference: int, value: complex) -> Array:
    """Multiply all couplings by the factor that gives `value` to the one at position `reference`.

    This changes only the normalisation of the intensity.
    """
    moved = couplings * (value / couplings[reference])
    moved[reference] = value
    return moved
