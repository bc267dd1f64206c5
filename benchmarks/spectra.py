"""Kernel densities, phase space and yield fits beside ROOT."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks import workload
from benchmarks.amplitudes import Answer, agreement
from benchmarks.measuring import Row, ratio_row, run, timed, within
from charmtag.amplitude.samples.gaussians import kernel_sum
from charmtag.amplitude.samples.variables import all_combinations, masses
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.compute.interpreter import BLOCK
from charmtag.core.arrays import Array, chunks, effective_size
from charmtag.core.seeds import stream
from charmtag.yields.model.components import Component, Events, Spectrum
from charmtag.yields.model.fit import fit_spectrum
from charmtag.yields.shapes.settings import ShapeSettings

_FIVE_MASSES = [(0, 1), (2, 3), (0, 3), (0, 2), (0, 1, 3)]
_RANGE, _PEAK, _BINS = (1.90, 2.03), 1.968, 130


def density_rows(python: Path) -> Iterator[Row]:
    flat = DecayGenerator(workload.MODEL, None).draw(8000, stream(1, "density"))
    centres, points = np.split(masses(flat, _FIVE_MASSES), [3000])
    axes = np.linalg.inv(np.linalg.cholesky(np.cov(centres.T))).T
    centres, points = ((rows - centres.mean(axis=0)) @ axes for rows in (centres, points))
    # The programs choose their widths by different rules, so we take ROOT's.
    their_time, theirs, widths = run("peers.with_root.density", centres, points, python=python)
    time, ours = timed(lambda: kernel_sum(points, centres, widths, np.ones(len(centres))), 5)
    squares = np.sum((points[:1000, None] - centres) ** 2, axis=2)
    exact = np.mean(np.exp(-squares / (2 * widths**2)) / (2 * np.pi * widths**2) ** 2.5, axis=1)
    same = within(np.abs(ours[:1000] / exact - 1).max(), 1e-3, "within {} of the exact sum")
    same += within(np.abs(theirs / len(centres) / ours - 1).max(), 1e-3, ", {} of ROOT's")
    work = f"5-D adaptive kernel density, 3000 kernels, {len(points)} points"
    yield ratio_row(work, time, "RooNDKeysPdf", their_time, 100, same)


def phase_space_rows(count: int, python: Path) -> Iterator[Row]:
    sampler, rng = Sampler(workload.MODEL, resonant=False), stream(1, "phase space")
    events, weights = np.ones((count, 4, 4)), np.ones(count)

    def draw() -> None:
        for rows in chunks(count, BLOCK):
            events[rows] = sampler.draw(rows.stop - rows.start, rng)
            weights[rows] = 1 / sampler.density(events[rows])

    def moments(momenta: Array, shares: Array) -> tuple[Array, Array]:
        values = masses(momenta, all_combinations(4))
        means = np.average(values, axis=0, weights=shares)
        return means, np.average((values - means) ** 2, axis=0, weights=shares) / effective_size(
            shares
        )

    time, _ = timed(draw, 3)
    arguments = sampler.parent_mass, np.array(sampler.masses), count
    their_time, *theirs = run("peers.with_root.phase_space", *arguments, python=python)
    (a, variance_a), (b, variance_b) = moments(events, weights), moments(*theirs)
    pull = np.max(np.abs(a - b) / np.sqrt(variance_a + variance_b))
    work = f"four-body phase space, {count / 1e6:g}M weighted events"
    yield ratio_row(
        work, time, "TGenPhaseSpace", their_time, 2, within(pull, 4, "ten mean masses within {}σ")
    )


def _fitted(
    values: Array, signal: Component, background: str, names: list[str], bins: int | None = None
) -> Answer:
    """Return the signal's yield and its parameters `names`, and their errors."""
    components = {"signal": signal, "background": Component(ShapeSettings(shape=background))}
    fit = fit_spectrum(Spectrum(Events(values), [_RANGE], components, [bins] if bins else None))
    if fit.problem:
        raise SystemExit(f"our fit failed: {fit.problem}")
    found, errors = np.transpose([fit.measured(f"signal.{name}") for name in ("yield", *names)])
    return found, errors


def _with_background(signal: Array, rng: np.random.Generator) -> Array:
    slope = _RANGE[0] + np.ptp(_RANGE) * (np.sqrt(1 + 3 * rng.random(len(signal))) - 1)
    values = np.append(signal, slope)
    return values[(values > _RANGE[0]) & (values < _RANGE[1])]


def unbinned_rows(count: int, python: Path) -> Iterator[Row]:
    rng, signal = stream(1, "unbinned"), Component(ShapeSettings(shape="gaussian"))
    values = _with_background(rng.normal(_PEAK + 0.001, 0.005, count // 2), rng)
    time, ours = timed(lambda: _fitted(values, signal, "chebyshev:2", ["mean", "sigma"]), 3)
    theirs, answer = run("peers.with_root.unbinned", values, _RANGE, _PEAK, python=python)
    work = f"unbinned yield fit, {count / 1e6:g}M events, Gaussian and polynomial"
    yield ratio_row(work, time, "RooFit", theirs, 5, agreement(ours, answer))


def crystal_ball_rows(count: int, python: Path) -> Iterator[Row]:
    rng, signal = stream(1, "crystal ball"), Component(ShapeSettings(shape="crystal_ball"))
    shapes = stats.crystalball(1.2, 3, _PEAK, 0.005), stats.expon(_RANGE[0], 0.1)
    shares = rng.random((len(shapes), count // 2))
    values = np.concatenate(
        [
            s.ppf(s.cdf(_RANGE[0]) + np.ptp(s.cdf(_RANGE)) * u)
            for s, u in zip(shapes, shares, strict=True)
        ]
    )
    names = ["mean", "sigma", "alpha", "n"]
    time, ours = timed(lambda: _fitted(values, signal, "exponential", names), 3)
    theirs, answer = run("peers.with_root.crystal_ball", values, _RANGE, _PEAK, python=python)
    work = f"unbinned yield fit, {count / 1e6:g}M events, Crystal Ball and exponential"
    yield ratio_row(work, time, "RooFit", theirs, 10, agreement(ours, answer))


def binned_rows(python: Path) -> Iterator[Row]:
    rng = stream(1, "binned")

    def peak(count: int) -> Array:
        return rng.normal(_PEAK, np.where(rng.random(count) < 0.2, 0.01, 0.004))

    mc, values = peak(50_000), _with_background(rng.normal(peak(10_000) + 0.001, 0.003), rng)
    signal = Component(ShapeSettings(gaussians=1), mc=Events(mc))
    time, (ours, errors) = timed(
        lambda: _fitted(values, signal, "polynomial:2", ["shift"], _BINS), 50
    )
    theirs, answer = run("peers.with_root.binned", values, mc, _RANGE, _BINS, python=python)
    # Each program smooths the template in its own way, and RooFit takes each bin at its centre.
    pull = np.max(np.abs(ours - answer[0]) / errors)
    same = within(pull, 0.25, "yield and shift within {}σ")
    same += within(100 * np.max(np.abs(answer[1] / errors - 1)), 5, ", errors {}%")
    yield ratio_row(
        f"binned template ⊗ Gaussian fit, {_BINS} bins", time, "RooFit", theirs, 2, same
    )
