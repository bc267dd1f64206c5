"""Overlap integrals: the mean of conj(A_i) A_j over a weighted sample, accumulated in chunks."""

from collections.abc import Iterable, Iterator

import numpy as np

from charmtag.amplitude.evaluate import BLOCK, membership, part_amplitudes
from charmtag.amplitude.model import Model
from charmtag.amplitude.phase_space import Sampler
from charmtag.arrays import Array, chunks
from charmtag.errors import InputError
from charmtag.progress import tracked
from charmtag.seeds import stream

PHASE_SPACE_EVENTS = 2_000_000
_CHANGE_EVENTS = 250_000
_DRAWN_AT_ONCE = 8 * BLOCK


def part_overlaps(model: Model, batches: Iterable[tuple[Array, Array]]) -> Array:
    """Average over batches of (events, weights), whose weights make them flat in phase space."""
    total = np.zeros((len(model.chains),) * 2, dtype=complex)
    weight = 0.0
    for events, weights in batches:
        for rows in chunks(len(events), BLOCK):
            values = part_amplitudes(model, events[rows])
            total += (values.conj().T * weights[rows]) @ values
        weight += weights.sum()
    return total / weight


def amplitude_overlaps(model: Model, parts: Array) -> Array:
    """Sum the overlaps of parts into those of amplitudes, and refuse one that vanishes."""
    members = membership(model)
    overlaps = members.T @ parts @ members
    incoherent = members.T @ parts.diagonal().real
    for name, own, scale in zip(model.amplitudes, overlaps.diagonal(), incoherent, strict=True):
        if not own.real > 1e-12 * scale + 1e-25:
            raise InputError(
                f"amplitudes.{name} is zero everywhere: its chains or the permutations of "
                "identical particles cancel; remove it or change a sign"
            )
    return overlaps


def phase_space_batches(
    model: Model, count: int, seed: int, *labels: int
) -> Iterator[tuple[Array, Array]]:
    """Yield generator-level events, with the weights that make them flat."""
    sampler, rng = Sampler(model), stream(seed, "phase space", *labels)
    for rows in tracked("Integrating phase space", [*chunks(count, _DRAWN_AT_ONCE)]):
        events = sampler.draw(rows.stop - rows.start, rng)
        yield events, 1 / sampler.density(events)


def phase_space_overlaps(
    model: Model, count: int = PHASE_SPACE_EVENTS, seed: int = 0, *labels: int
) -> Array:
    """Return the overlaps of parts over all of phase space, before any detector."""
    return part_overlaps(model, phase_space_batches(model, count, seed, *labels))


def overlaps_near(model: Model, nominal: Model, nominal_parts: Array, seed: int) -> Array:
    """Return a varied model's overlaps from few events, as precisely as the nominal ones.

    Its parts are regressed on the nominal parts. What that explains is integrated already, so the
    new events only have to integrate the change, and add no noise to a shift.
    """
    size = len(nominal.chains)
    joint, weight = np.zeros((size + len(model.chains),) * 2, dtype=complex), 0.0
    for events, weights in phase_space_batches(model, _CHANGE_EVENTS, seed):
        values = np.hstack([part_amplitudes(each, events) for each in (nominal, model)])
        joint, weight = joint + (values.conj().T * weights) @ values, weight + weights.sum()
    joint /= weight
    scale = np.sqrt(joint.diagonal().real[:size, None])
    regression = (
        np.linalg.lstsq(joint[:size, :size] / scale / scale.T, joint[:size, size:] / scale)[0]
        / scale
    )
    return (
        joint[size:, size:]
        + regression.conj().T @ (nominal_parts - joint[:size, :size]) @ regression
    )


def rate(couplings: Array, overlaps: Array) -> float:
    """Return the mean squared total amplitude."""
    return float(np.vdot(couplings, overlaps @ couplings).real)
