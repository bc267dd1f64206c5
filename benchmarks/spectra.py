"""Kernel densities, phase space and yield fits beside ROOT."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

import charmtag
from benchmarks.answers import Answer, agreement
from benchmarks.measuring import Row, events, ratio_row, run, timed, within
from benchmarks.workload import KKPIPI0, Bench
from charmtag.amplitude.samples.gaussians import kernel_sum
from charmtag.core.arrays import Array

_FIVE_MASSES = [(0, 1), (2, 3), (0, 3), (0, 2), (0, 1, 3)]
_RANGE, _PEAK, _BINS, _EVENTS = (1.90, 2.03), 1.968, 130, 1_000_000


def _masses(momenta: Array, groups: list[tuple[int, ...]]) -> Array:
    """Return the invariant masses (events, groups) of groups of daughters."""
    return np.sqrt(np.stack([momenta[:, g].sum(axis=1) ** 2 @ [1, -1, -1, -1] for g in groups], 1))


def density_rows(bench: Bench) -> Iterator[Row]:
    """No public function returns the density, so this row alone times an internal one."""
    flat, python = np.load(bench.flat(KKPIPI0, 8000)), bench.python("root")
    centres, points = np.split(_masses(flat, _FIVE_MASSES), [3000])
    axes = np.linalg.inv(np.linalg.cholesky(np.cov(centres.T))).T
    centres, points = ((rows - centres.mean(axis=0)) @ axes for rows in (centres, points))
    # The programs choose their widths by different rules, so we take ROOT's.
    their_time, theirs, widths = run("peers.with_root.density", centres, points, python=python)
    time, ours = timed(lambda: kernel_sum(points, centres, widths, np.ones(len(centres))))
    squares = np.sum((points[:1000, None] - centres) ** 2, axis=2)
    exact = np.mean(np.exp(-squares / (2 * widths**2)) / (2 * np.pi * widths**2) ** 2.5, axis=1)
    same = within(np.abs(ours[:1000] / exact - 1).max(), 1e-3, "within {} of the exact sum")
    same += within(np.abs(theirs / len(centres) / ours - 1).max(), 1e-3, ", {} of ROOT's")
    work = f"5-D adaptive kernel density, 3000 kernels, {len(points)} points"
    yield ratio_row(work, "a part of `fit(background=…)`", time, "RooNDKeysPdf", their_time, same)


def phase_space_rows(bench: Bench) -> Iterator[Row]:
    model, count = charmtag.load_model(KKPIPI0), bench.size(_EVENTS)
    time, ours = timed(lambda: charmtag.generate(model, count, flat=True))
    parent, *daughters = _masses(ours[:1], [(0, 1, 2, 3), (0,), (1,), (2,), (3,)])[0]
    arguments = float(parent), np.array(daughters), count
    their_time, theirs = run("peers.with_root.phase_space", *arguments, python=bench.python("root"))
    groups = [group for size in (2, 3) for group in combinations(range(4), size)]
    pulls = stats.ttest_ind(_masses(ours, groups), _masses(theirs, groups)).statistic
    same = within(np.abs(pulls).max(), 4, "ten mean masses within {}σ")
    work = f"four-body phase space, {events(count)} unweighted events"
    yield ratio_row(work, "`generate(flat=True)`", time, "TGenPhaseSpace", their_time, same)


def _fitted(values: Array, names: list[str], **model: Any) -> tuple[float, Answer]:
    """Return the time, and the signal's yield and its parameters `names`."""
    time, result = timed(lambda: charmtag.fit_yields(values, _RANGE, **model))
    found = {name: result.parameters[f"signal.{name}"] for name in ("yield", *names)}
    return time, {name: (quoted["value"], quoted["stat"]) for name, quoted in found.items()}


def _with_background(signal: Array, rng: np.random.Generator) -> Array:
    slope = _RANGE[0] + np.ptp(_RANGE) * (np.sqrt(1 + 3 * rng.random(len(signal))) - 1)
    values = np.append(signal, slope)
    return values[(values > _RANGE[0]) & (values < _RANGE[1])]


def unbinned_rows(bench: Bench) -> Iterator[Row]:
    rng, count, python = np.random.default_rng(1), bench.size(_EVENTS), bench.python("root")
    values = _with_background(rng.normal(_PEAK + 0.001, 0.005, count // 2), rng)
    time, ours = _fitted(values, ["mean", "sigma"], signal="gaussian", background="chebyshev:2")
    their_time, theirs = run("peers.with_root.unbinned", values, _RANGE, _PEAK, python=python)
    work = f"unbinned yield fit, {events(count)} events, Gaussian and polynomial"
    yield ratio_row(work, "`fit_yields`", time, "RooFit", their_time, agreement(ours, theirs))


def crystal_ball_rows(bench: Bench) -> Iterator[Row]:
    rng, count, python = np.random.default_rng(1), bench.size(_EVENTS), bench.python("root")
    shapes = stats.crystalball(1.2, 3, _PEAK, 0.005), stats.expon(_RANGE[0], 0.1)
    shares = rng.random((len(shapes), count // 2))
    values = np.concatenate(
        [
            s.ppf(s.cdf(_RANGE[0]) + np.ptp(s.cdf(_RANGE)) * u)
            for s, u in zip(shapes, shares, strict=True)
        ]
    )
    names = ["mean", "sigma", "alpha", "n"]
    time, ours = _fitted(values, names, signal="crystal_ball", background="exponential")
    their_time, theirs = run("peers.with_root.crystal_ball", values, _RANGE, _PEAK, python=python)
    work = f"unbinned yield fit, {events(count)} events, Crystal Ball and exponential"
    yield ratio_row(work, "`fit_yields`", time, "RooFit", their_time, agreement(ours, theirs))


def binned_rows(bench: Bench) -> Iterator[Row]:
    rng, python = np.random.default_rng(1), bench.python("root")

    def peak(count: int) -> Array:
        return rng.normal(_PEAK, np.where(rng.random(count) < 0.2, 0.01, 0.004))

    mc, values = peak(50_000), _with_background(rng.normal(peak(10_000) + 0.001, 0.003), rng)
    signal = {"shape": "template", "gaussians": 1, "mc": mc}
    time, ours = _fitted(values, ["shift"], signal=signal, background="polynomial:2", bins=_BINS)
    their_time, theirs = run("peers.with_root.binned", values, mc, _RANGE, _BINS, python=python)
    # Each program smooths the template in its own way, and RooFit takes each bin at its centre.
    same = agreement(ours, theirs, sigmas=0.25, percent=5)
    work = f"binned template ⊗ Gaussian fit, {_BINS} bins"
    yield ratio_row(work, "`fit_yields(bins=…)`", time, "RooFit", their_time, same)
