"""The complex couplings that a model file states, by magnitudes or by fractions."""

import numpy as np

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps, phase_space_overlaps, rate
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError


def stated_couplings(model: Model, parts: Array | None = None) -> Array:
    """Return the couplings. Fractions need the phase-space overlaps `parts`, or compute them.

    Where all amplitudes give fractions, magnitudes are √(fraction/∫|A|²), scaled so that
    the reference has 1. Where some give magnitudes, those set the scale.
    """
    stated = model.amplitudes.values()
    phases = np.exp(1j * np.array([each.phase for each in stated]))
    fixed = phases * [each.magnitude or 0.0 for each in stated]
    if all(each.fraction is None for each in stated):
        return fixed
    overlaps = amplitude_overlaps(model, phase_space_overlaps(model) if parts is None else parts)
    scaled = phases * np.sqrt([each.fraction or 0.0 for each in stated] / overlaps.diagonal().real)
    if not fixed.any():
        return scaled / abs(scaled[reference_index(model)])
    # The total rate y² must equal that of the couplings fixed + y scaled.
    room, cross = 1 - rate(scaled, overlaps), np.vdot(fixed, overlaps @ scaled).real
    if room <= 0:
        raise InputError(
            "amplitudes: the fractions leave no room for the amplitudes with a magnitude; "
            "give all of them a fraction, or all a magnitude"
        )
    return fixed + scaled * (cross + np.sqrt(cross**2 + room * rate(fixed, overlaps))) / room


def reference_index(model: Model) -> int:
    return list(model.amplitudes).index(model.reference)


def with_couplings(model: Model, couplings: Array) -> Model:
    return model.with_couplings(zip(np.abs(couplings), np.angle(couplings), strict=True))


def with_reference(couplings: Array, reference: int, value: complex) -> Array:
    """Rescale and rotate all couplings, which changes no intensity's shape."""
    moved = couplings * (value / couplings[reference])
    moved[reference] = value
    return moved
