"""Amplitude fits beside laddu and TF-PWA."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import workload
from benchmarks.measuring import Row, peak_gigabytes, ratio_row, run, seconds, timed, within
from benchmarks.workload import AMPLITUDES, FLOATED, MODEL, POINTS, START, TRUTH
from charmtag.amplitude.fitting.channel import AmplitudeChannel
from charmtag.amplitude.fitting.fit import Fit, fit_from
from charmtag.amplitude.fitting.floating import fit_floating
from charmtag.amplitude.fitting.likelihood import EvaluatedChannel
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.coefficients import to_real
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import sample_overlaps
from charmtag.core.arrays import Array

Answer = tuple[Array, Array]  # the free parameters, and their errors
_SAME_NLL = "ΔNLL within {}"


def _channel(events: Array, overlaps: Array) -> EvaluatedChannel:
    values = AMPLITUDES.basis(events)
    return EvaluatedChannel(AMPLITUDES.coefficients, values, overlaps, np.ones(len(events)))


def _overlaps(count: int, repeats: int = 1) -> tuple[float, Array]:
    time, sums, weight = 0.0, np.zeros(()), 0.0
    for events, weights in workload.mc_batches(count):
        taken, batch = timed(partial(sample_overlaps, AMPLITUDES.basis, events, weights), repeats)
        time, sums, weight = time + taken, sums + weights.sum() * batch, weight + weights.sum()
    return time, sums / weight


def set_up(count: int, repeats: int) -> tuple[float, float, float]:
    """Return the time, the memory, and the likelihood's difference between two points."""
    time, overlaps = _overlaps(count, repeats)
    first, second = map(_channel(workload.toy(0), overlaps).value, map(to_real, POINTS))
    return time, peak_gigabytes(), second - first


def _answer(fit: Fit) -> Answer:
    if fit.problem:
        raise SystemExit(f"our fit failed: {fit.problem}")
    errors = np.sqrt(fit.covariance.diagonal())
    return fit.values[errors > 0], errors[errors > 0]


def agreement(ours: Answer, theirs: Answer) -> str:
    values = within(np.max(np.abs(ours[0] - theirs[0]) / ours[1]), 0.05, "values within {}σ")
    return values + within(100 * np.max(np.abs(theirs[1] / ours[1] - 1)), 2, ", errors {}%")


def _toys(mc_events: int, count: int) -> tuple[float, Answer]:
    overlaps = _overlaps(mc_events)[1]

    def fitted(events: Array) -> Answer:
        return _answer(fit_from([_channel(events, overlaps)]))

    fitted(workload.toy(count))
    times, answers = zip(
        *(timed(partial(fitted, workload.toy(k))) for k in range(count)), strict=True
    )
    values, errors = np.hstack(answers)
    return float(np.mean(times)), (values, errors)


def toy_rows(mc_events: int) -> Iterator[Row]:
    time, ours = _toys(mc_events, workload.TOYS)
    theirs, answer = run("peers.with_laddu.toys", mc_events)
    work = "one more toy: amplitudes, fit and errors of 26 parameters"
    yield ratio_row(work, time, "laddu", theirs, 25, agreement(ours, answer))


def overlap_rows(mc_events: int) -> Iterator[Row]:
    time, _, rise = run("amplitudes.set_up", mc_events, 3)
    theirs, _, their_rise = run("peers.with_laddu.set_up", mc_events, 2)
    work = f"amplitudes and overlaps, {mc_events / 1e6:g}M MC events"
    yield ratio_row(work, time, "laddu", theirs, 15, within(rise - their_rise, 1e-3, _SAME_NLL))
    longer, memory, rise = run("amplitudes.set_up", 10 * mc_events, 2)
    theirs, their_memory, their_rise = run("peers.with_laddu.set_up", 10 * mc_events, 1)
    yield Row(
        f"the same at {mc_events / 1e5:g}M, in batches",
        f"{seconds(longer)}, {memory:.2f} GB",
        f"laddu {seconds(theirs)}, {their_memory:.2f} GB",
        f"{longer / time:.1f} times as long",
        "linear, under 1 GB",
        longer / time < 12 and memory < 1,
        within(rise - their_rise, 1e-3, _SAME_NLL),
    )


def floating_rows(mc_events: int) -> Iterator[Row]:
    start = {f"{FLOATED}.{key}": value for key, value in START.items()}
    model, data = MODEL.with_parameters(start).with_floating(start), workload.toy(0)
    sample = Sample.pure(data, np.ones(len(data)), *next(workload.mc_batches(mc_events)))
    time, fit = timed(
        lambda: fit_floating([AmplitudeChannel(amplitude_model(model, TRUTH), sample)], {}), 3
    )
    theirs, answer = run("peers.with_laddu.floating", mc_events)
    work = f"fit with the {FLOATED} mass and width floating, {mc_events / 1e6:g}M MC events"
    yield ratio_row(work, time, "laddu", theirs, 100, agreement(_answer(fit), answer))


def tfpwa_rows(mc_events: int, python: Path) -> Iterator[Row]:
    set_up_time, (fit_time, ours) = _overlaps(mc_events, 2)[0], _toys(mc_events, 1)
    data, (mc, weights) = workload.toy(0), next(workload.mc_batches(mc_events))
    time, columns = timed(lambda: [workload.numpy_amplitudes(events) for events in (data, mc)])
    theirs, answer = run("peers.with_tfpwa.fit", *columns, weights, TRUTH, python=python)
    work = f"one fit with its set-up, {mc_events / 1e6:g}M MC events"
    same = agreement(ours, answer)
    yield ratio_row(work, set_up_time + fit_time, "TF-PWA", time + theirs, None, same)
