"""A model-independent wave as a `spline`, beside the same wave as a `custom` function."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import charmtag
from benchmarks.measuring import Row, ratio_row, seconds, timed, within
from charmtag.core.arrays import Array

_EVENTS, _MC_EVENTS = 3000, 300_000
_LOWEST, _HIGHEST = 0.28, 1.83  # GeV


def interpolated(s: Array, sa: Array, sb: Array, wave: int, **parts: float) -> Array:
    values = [parts[f"re{n}"] + 1j * parts[f"im{n}"] for n in range(len(parts) // 2)]
    return np.interp(np.sqrt(s), np.linspace(_LOWEST, _HIGHEST, len(values)), values)


def _model(wave: dict[str, Any]) -> Any:
    chains = {"f2": ("f2(1270)", 0.2, 0), "S": ("S", 0.6, 1), "rho": ("rho(770)0", 0.2, 2)}
    amplitudes = {
        name: {"chain": f"D_s+{{{resonance}{{pi+,pi-}},pi+}}", "fraction": fraction, "phase": phase}
        for name, (resonance, fraction, phase) in chains.items()
    }
    keys = {"resonances": {"S": {"jp": "0+", **wave}}, "reference": "f2", "amplitudes": amplitudes}
    return charmtag.load_model({"decay": "D_s+ -> pi+ pi- pi+", **keys})


def _both_models(knots: int) -> tuple[Any, Any]:
    masses = np.linspace(_LOWEST, _HIGHEST, knots)
    values = (1 / (1.1**2 - masses**2 - 0.6j)).tolist()
    terms = {
        f"knot{n}": {"magnitude": abs(z), "phase": np.angle(z)} for n, z in enumerate(values, 1)
    }
    spline = {"shape": "spline", "knots": masses.tolist(), "interpolation": "linear"}
    parts = {f"re{n}": z.real for n, z in enumerate(values)}
    parts |= {f"im{n}": z.imag for n, z in enumerate(values)}
    custom = {"shape": "custom", "function": f"{Path(__file__)}:interpolated", "parameters": parts}
    floating = [name for name in parts if int(name[2:]) != knots // 2]
    return _model(spline | {"terms": terms}), _model(custom | {"floating": floating})


def _fit(model: Any, generator: Any) -> tuple[float, Any]:
    data = charmtag.generate(generator, _EVENTS)
    mc = charmtag.generate(generator, _MC_EVENTS, flat=True)
    return timed(partial(charmtag.fit, model, data, mc, starts=0))


def spline_rows() -> Iterator[Row]:
    spline, custom = _both_models(8)
    (time, ours), (slow, theirs) = _fit(spline, spline), _fit(custom, spline)
    same = within(ours.summary["nll"] - theirs.summary["nll"], 0.01, "NLL within {}")
    yield ratio_row(
        "fit of a wave with 8 knots, with fractions", time, "`custom`", slow, None, same
    )
    spline, _ = _both_models(30)
    yield Row("the same with 30 knots", seconds(_fit(spline, spline)[0]), "", "", "", None)
