"""Timed calls of the public functions. Each runs in a new process, of either release."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import charmtag
from benchmarks.measuring import ROOT, fastest, once, run
from benchmarks.workload import OURS, Bench

Summary = dict[str, Any]


def _warm_up(floats: bool) -> Any:
    """Fit another decay, which imports the libraries and loads the compiled code."""
    model = charmtag.load_model(ROOT / "tests/reference/dp_kskspi.yaml")
    data, flat = charmtag.generate(model, 1000), charmtag.generate(model, 10_000, flat=True)
    return charmtag.fit(model, data, flat, floating=["K*+.mass"] if floats else [], starts=1)


def fits(
    model_file: Path, data_files: Sequence[Path], norm_file: Path, options: dict[str, Any]
) -> list[tuple[float, Summary]]:
    """Return the time and the summary of a fit to each file. The first also loads the model."""
    _warm_up("floating" in options)
    norm, (loading, model) = np.load(norm_file), once(lambda: charmtag.load_model(model_file))
    runs = [once(partial(charmtag.fit, model, np.load(f), norm, **options)) for f in data_files]
    return [(time + loading * (k == 0), result.summary) for k, (time, result) in enumerate(runs)]


def first_fit(
    bench: Bench, model: Path, data: Path, norm: Path, python: Path = OURS, **options: Any
) -> tuple[float, Summary]:
    """Time the fit of a model that its process has not seen. Each repeat has a new process."""
    return fastest(
        lambda: run("calls.fits", bench.unseen(model), [data], norm, options, python=python)[0]
    )


def profile(
    method: str, model: Path, data: Path, norm: Path, floating: list[str]
) -> tuple[float, Summary]:
    """Time a new fit's `interval` or `scan`, for the first of the floating parameters."""
    _warm_up(floats=True).interval("parameters.K*+.mass")
    samples = np.load(data), np.load(norm)
    result = charmtag.fit(charmtag.load_model(model), *samples, floating=floating, starts=0)
    return once(partial(getattr(result, method), f"parameters.{floating[0]}"))
