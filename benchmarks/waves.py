"""Waves that are sums of terms, beside as many Breit-Wigner amplitudes, in Ds+ → π+π−π+."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import charmtag
from benchmarks.answers import answer_of, largest_pull
from benchmarks.calls import first_fit
from benchmarks.measuring import Row, events, ratio_row, within
from benchmarks.workload import MC_EVENTS, Bench

_DATA_EVENTS, _KNOTS = 10_000, 30
_LOWEST, _HIGHEST = 0.28, 1.83  # GeV
_COMMON = {"f2": ("f2(1270)", 0.2, 0.0), "rho": ("rho(770)0", 0.2, 2.0)}  # fraction and phase
# The magnitude and the phase of each term. The values are made up.
_K_MATRIX_TERMS = {
    **{"pole1": (1, 0), "pole2": (2, -1), "pole3": (1.5, 2), "pole4": (1.5, 1), "pole5": (1, -2)},
    **{f"production{n}": (1, n) for n in range(1, 6)},
}


def _model(scalars: dict[str, Any], phase: float) -> dict[str, Any]:
    """Return a model in which the `scalars` share the rate that the f2 and the ρ leave."""
    chains = _COMMON | {name: (name, 0.6 / len(scalars) ** 2, phase) for name in scalars}
    return {
        "decay": "D_s+ -> pi+ pi- pi+",
        "resonances": {name: {"jp": "0+", **keys} for name, keys in scalars.items()},
        "reference": "f2",
        "amplitudes": {
            name: {"chain": f"D_s+{{{resonance}{{pi+,pi-}},pi+}}", "fraction": share, "phase": turn}
            for name, (resonance, share, turn) in chains.items()
        },
    }


def _plain_model(bench: Bench, truth: Path, masses: list[float], widths: list[float]) -> Path:
    """Return Breit-Wigner amplitudes that describe the `truth` as well as they can.

    They come from a fit to other events. So both timed fits start equally near their minima.
    """
    scalars = {
        f"S{n}": {"mass": mass, "width": width}
        for n, (mass, width) in enumerate(zip(masses, widths, strict=True), 1)
    }
    model, path = charmtag.load_model(_model(scalars, 1.0)), bench.folder / "plain.yaml"
    samples = bench.toy(truth, 3 * _DATA_EVENTS, seed=2), bench.flat(truth, bench.size(300_000))
    charmtag.save_model(charmtag.fit(model, *map(np.load, samples), starts=5).model, path)
    return path


def _row(bench: Bench, what: str, truth: Path, masses: list[float], widths: list[float]) -> Row:
    count = bench.size(MC_EVENTS)
    samples = bench.toy(truth, _DATA_EVENTS), bench.flat(truth, count)
    (time, ours), (plain_time, plain) = (
        first_fit(bench, model, *samples, starts=0)
        for model in (truth, _plain_model(bench, truth, masses, widths))
    )
    common = (
        {name: answer_of(summary, "fractions")[f"fractions.{name}"] for name in _COMMON}
        for summary in (ours, plain)
    )
    return ratio_row(
        f"fit with {what}, {events(_DATA_EVENTS)} events, {events(count)} MC",
        "`fit(starts=0)`",
        time,
        f"{len(masses)} Breit-Wigners",
        plain_time,
        within(largest_pull(*common), 3, "another model: f2 and ρ fractions within {}σ"),
    )


def spline_rows(bench: Bench) -> Iterator[Row]:
    masses = np.linspace(_LOWEST, _HIGHEST, _KNOTS)
    terms = {
        f"knot{n}": {"magnitude": float(abs(value)), "phase": float(np.angle(value))}
        for n, value in enumerate(1 / (1.1**2 - masses**2 - 0.6j), 1)
    }
    wave = {"shape": "spline", "knots": masses.tolist(), "terms": terms}
    truth = bench.write_model("spline", _model({"S": wave}, 1.0))
    poles = np.linspace(_LOWEST + 0.03, _HIGHEST, _KNOTS).tolist()
    yield _row(bench, f"a spline of {_KNOTS} knots", truth, poles, [0.12] * _KNOTS)


def k_matrix_rows(bench: Bench) -> Iterator[Row]:
    terms = {name: {"magnitude": m, "phase": p} for name, (m, p) in _K_MATRIX_TERMS.items()}
    wave = {"shape": "pipi_k_matrix", "terms": terms}
    truth = bench.write_model("k_matrix", _model({"S": wave}, 1.0))
    poles = [0.5, 0.7, 0.9, 0.98, 1.05, 1.2, 1.35, 1.5, 1.65, 1.8]
    widths = [0.45, 0.4, 0.2, 0.06, 0.15, 0.3, 0.3, 0.12, 0.25, 0.25]
    yield _row(bench, f"a K-matrix of {len(terms)} terms", truth, poles, widths)
