"""Overlap integrals: the mean of Σ conj(A_i) A_j over the states, for all pairs of terms i and j.

Overlaps are Hermitian matrices with shape (terms, terms). Those called `parts` have one term for
each chain of a model file.
"""

from collections.abc import Callable
from functools import cache, reduce

import numpy as np

from charmtag.amplitude.model.basis import Basis, part_basis, whole_program
from charmtag.amplitude.model.factors import memberships
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.compute.cache import remembered
from charmtag.compute.program import BLOCK, Program
from charmtag.compute.tracing import Trace
from charmtag.core.arrays import Array, chunks
from charmtag.core.errors import InputError
from charmtag.core.progress import progress_bar
from charmtag.core.seeds import stream
from charmtag.core.spill import release
from charmtag.core.threads import mapped

PHASE_SPACE_EVENTS = 2_000_000
_WORTH_KEEPING = 1_000_000  # events
_CHANGE_EVENTS = 250_000
_DRAWN_AT_ONCE = 8 * BLOCK


def summed_products(values_of: Callable[[slice], Array], weights: Array) -> Array:
    """Return Σ w conj(A_i) A_j over events and states.

    `values_of` gives the basis for a slice of the events, with shape (events, states, terms).
    """

    def products(rows: slice) -> Array:
        values = values_of(rows)
        count, states, terms = values.shape
        parts = np.ascontiguousarray(values, complex).view(float).reshape(count, 2 * states * terms)
        return _passing_on(parts.shape[1]).summed_products(parts, weights[rows], states)

    return _hermitian(reduce(np.add, mapped(products, chunks(len(weights), BLOCK))))


@cache
def _passing_on(columns: int) -> Program:
    """Return the program whose outputs are its inputs. It sums their products faster than BLAS."""
    trace = Trace()
    return trace.program(trace.inputs(columns))


def _hermitian(real: Array) -> Array:
    """Combine the products of each term's real and imaginary part."""
    return real[::2, ::2] + real[1::2, 1::2] + 1j * (real[::2, 1::2] - real[1::2, ::2])


def _products_of(basis: Basis, events: Array, weights: Array) -> Array:
    if whole := whole_program(basis):
        program, states = whole
        inputs = events.reshape(len(events), program.inputs)
        return _hermitian(program.summed_products(inputs, weights, states))

    def values_of(rows: slice) -> Array:
        release(events)
        return basis(events[rows])

    return summed_products(values_of, weights)


def sample_overlaps(basis: Basis, events: Array, weights: Array) -> Array:
    """Average over `events`, whose `weights` make them flat in phase space."""
    return _products_of(basis, events, weights) / weights.sum()


def require_amplitudes(model: Model, parts: Array) -> None:
    """Refuse an amplitude whose chains cancel, given the overlaps of the chains."""
    if not np.isfinite(diagonal := parts.diagonal().real).all():
        name = model.chains[np.flatnonzero(~np.isfinite(diagonal))[0]].amplitude
        raise InputError(
            f"amplitudes.{name} is not finite in all of phase space; check its lineshapes. In a "
            "formula, the root or logarithm of a negative number needs + 0*i"
        )
    members = memberships(model)[0]
    coherent, incoherent = (
        (members.conj().T @ parts @ members).diagonal().real,
        diagonal @ abs(members) ** 2,
    )
    for name, size, scale in zip(model.amplitudes, coherent, incoherent, strict=True):
        if not size > 1e-12 * scale + 1e-25:
            raise InputError(
                f"amplitudes.{name} is zero everywhere: its chains or the permutations of "
                "identical particles cancel; remove it or change a sign"
            )


def amplitude_overlaps(model: Model, parts: Array) -> Array:
    """Sum the overlaps of the chains into those of the amplitudes, none of which may vanish.

    All couplings but the amplitudes' own have their stated values. Both charges count alike.
    """
    require_amplitudes(model, parts)
    return np.mean([members.conj().T @ parts @ members for members in memberships(model)], axis=0)


def term_overlaps(model: Model, parts: Array) -> Array:
    """Sum the overlaps of the chains into those of the model's terms."""
    members = np.array([[chain.term == term for term in model.terms] for chain in model.chains])
    return members.T @ parts @ members


def integrated(basis: Basis, sampler: Sampler, count: int, seed: int, *labels: int) -> Array:
    """Return the overlaps over all of phase space, from `count` events of the `sampler`.

    Integrals with different `labels` use independent random numbers. Many jobs and fits ask for
    the same long one, so that is kept on disk, unless a user's Python function is in the basis.
    """
    if count < _WORTH_KEEPING or not (whole := whole_program(basis)):
        return _integrated(basis, sampler, count, seed, *labels)
    program, states = whole
    sampling = sampler.parent_mass, sampler.channels, sampler.shares.tolist(), count, seed, labels
    return remembered(
        [program.code, program.numbers, program.tables, repr([states, *sampling])],
        lambda: _integrated(basis, sampler, count, seed, *labels),
    )


def _integrated(basis: Basis, sampler: Sampler, count: int, seed: int, *labels: int) -> Array:
    def sums(batch: slice) -> tuple[Array, float]:
        rng = stream(seed, "phase space", *labels, batch.start)
        events = sampler.draw_by_channel(batch.stop - batch.start, rng)
        weights = 1 / sampler.density(events)
        products = _products_of(basis, events, weights)
        report(batch.stop)
        return products, weights.sum()

    sampler.expect(count)
    if whole := whole_program(basis):
        whole[0].expect(count)
    with progress_bar("Integrating phase space", count) as report:
        products, weights = zip(*mapped(sums, chunks(count, _DRAWN_AT_ONCE)), strict=True)
    return reduce(np.add, products) / sum(weights)


def phase_space_overlaps(
    model: Model, count: int = PHASE_SPACE_EVENTS, seed: int = 0, *labels: int
) -> Array:
    """Return the overlaps of the model's chains over all of phase space, before any detector."""
    return integrated(part_basis(model).fixed, Sampler(model), count, seed, *labels)


def overlaps_near(model: Model, nominal: Model, nominal_parts: Array, seed: int) -> Array:
    """Return a varied model's overlaps from few events, as precisely as the nominal ones.

    Its chains are regressed on the nominal chains. What the regression explains has been
    integrated already. So the new events only integrate the change, and add no noise to a shift.
    """
    size, bases = len(nominal.chains), [part_basis(nominal).fixed, part_basis(model).fixed]
    joint = integrated(
        lambda events: np.concatenate([basis(events) for basis in bases], axis=2),
        Sampler(model),
        _CHANGE_EVENTS,
        seed,
    )
    scale = np.sqrt(joint.diagonal().real[:size, None]) + 1e-100  # a knot may be out of reach
    regression = (
        np.linalg.lstsq(joint[:size, :size] / scale / scale.T, joint[:size, size:] / scale)[0]
        / scale
    )
    return (
        joint[size:, size:]
        + regression.conj().T @ (nominal_parts - joint[:size, :size]) @ regression
    )


def rate(couplings: Array, overlaps: Array) -> float:
    """Return the mean intensity, c† O c."""
    return float(np.vdot(couplings, overlaps @ couplings).real)
