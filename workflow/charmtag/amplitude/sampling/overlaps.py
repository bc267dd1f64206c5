"""Overlap integrals: the mean of conj(A_i) A_j over a weighted sample, accumulated in chunks."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from charmtag.amplitude.model.evaluate import membership, part_evaluator
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.compute.interpreter import BLOCK
from charmtag.core.arrays import Array, chunks, gram
from charmtag.core.errors import InputError
from charmtag.core.progress import progress_bar
from charmtag.core.seeds import stream
from charmtag.core.threads import mapped

PHASE_SPACE_EVENTS = 2_000_000
_CHANGE_EVENTS = 250_000
_DRAWN_AT_ONCE = 8 * BLOCK


def summed_products(values_of: Callable[[slice], Array], weights: Array) -> Array:
    """Return Σ w conj(A_i) A_j over events, whose complex columns A come a block at a time."""

    def products(rows: slice) -> Array:
        return gram(values_of(rows).view(float), weights[rows])

    real = reduce(np.add, mapped(products, chunks(len(weights), BLOCK)))
    return real[::2, ::2] + real[1::2, 1::2] + 1j * (real[::2, 1::2] - real[1::2, ::2])


def sample_overlaps(evaluator: Callable[[Array], Array], events: Array, weights: Array) -> Array:
    """Average over events whose weights make them flat in phase space."""
    return summed_products(lambda rows: evaluator(events[rows]), weights) / weights.sum()


def part_overlaps(model: Model, events: Array, weights: Array) -> Array:
    return sample_overlaps(part_evaluator(model), events, weights)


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


def _integrated(
    evaluator: Callable[[Array], Array], sampler: Sampler, count: int, seed: int, *labels: int
) -> Array:
    """Return the overlaps over generator-level events, which are drawn a batch at a time."""

    def sums(rows: slice) -> tuple[Array, float]:
        rng = stream(seed, "phase space", *labels, rows.start)
        events = sampler.draw_by_channel(rows.stop - rows.start, rng)
        weights = 1 / sampler.density(events)
        products = summed_products(lambda own: evaluator(events[own]), weights)
        report(rows.stop)
        return products, weights.sum()

    with progress_bar("Integrating phase space", count) as report:
        products, weights = zip(*mapped(sums, chunks(count, _DRAWN_AT_ONCE)), strict=True)
    return reduce(np.add, products) / sum(weights)


def phase_space_overlaps(
    model: Model, count: int = PHASE_SPACE_EVENTS, seed: int = 0, *labels: int
) -> Array:
    """Return the overlaps of parts over all of phase space, before any detector."""
    return _integrated(part_evaluator(model), Sampler(model), count, seed, *labels)


def overlaps_near(model: Model, nominal: Model, nominal_parts: Array, seed: int) -> Array:
    """Return a varied model's overlaps from few events, as precisely as the nominal ones.

    Its parts are regressed on the nominal parts. What that explains is integrated already, so the
    new events only have to integrate the change, and add no noise to a shift.
    """
    size, both = len(nominal.chains), [part_evaluator(each) for each in (nominal, model)]
    joint = _integrated(
        lambda events: np.hstack([each(events) for each in both]),
        Sampler(model),
        _CHANGE_EVENTS,
        seed,
    )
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
