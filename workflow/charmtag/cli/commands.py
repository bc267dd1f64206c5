"""What each command computes."""

from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from charmtag.amplitude.couplings import stated_couplings
from charmtag.amplitude.evaluate import intensity
from charmtag.amplitude.generate import DecayGenerator
from charmtag.amplitude.model import Model, load_model
from charmtag.amplitude.observables import Observables
from charmtag.amplitude.overlaps import phase_space_overlaps
from charmtag.amplitude.samples import Sample
from charmtag.amplitude.screening import screen
from charmtag.amplitude.standalone import fit_model
from charmtag.arrays import Array
from charmtag.documents import load_settings
from charmtag.errors import InputError, warn
from charmtag.formats.event_files import Events, check_suffix, read_events, write_events
from charmtag.formats.layout import Layout
from charmtag.seeds import stream
from charmtag.toys.ideal import IdealToys
from charmtag.toys.summary import summarise_pulls


def _model(path: Path) -> Model:
    model = load_model(path)
    for warning in model.warnings():
        warn(f"{path}: {warning}")
    return model


def _events(model: Model, path: Path, layout: Path | None, fate: str) -> tuple[Events, Array]:
    mapping = None if layout is None else load_settings(Layout, layout)
    events = read_events(path, [daughter.mass for daughter in model.daughters], mapping)
    if not (np.isfinite(events.weights).all() and (events.generator_density > 0).all()):
        raise InputError(
            f"{path}: a weight is not finite or a generator density not positive; "
            "check those branches, or remove the events with a cut"
        )
    usable, notes = screen(model.parent, model.daughters, events.momenta, str(path))
    for note in notes:
        warn(f"{note}; {fate}")
    return events, usable


def intensities(model_file: Path, event_file: Path, layout: Path | None) -> Array:
    model = _model(model_file)
    events, usable = _events(model, event_file, layout, "their intensity is nan")
    values = np.full(len(usable), np.nan)
    values[usable] = intensity(model, stated_couplings(model), events.momenta[usable])
    return values


def fractions(model_file: Path, events: int, seed: int) -> dict[str, Any]:
    model = _model(model_file)
    parts = phase_space_overlaps(model, events, seed)
    observables = Observables(model, parts)
    quoted = observables.quote({"value": observables.values(stated_couplings(model, parts))})
    total = sum(quoted["fractions"][name]["value"] for name in model.amplitudes)
    return {kind: quoted[kind] for kind in ("fractions", "parts", "ratios")} | {"sum": total}


def generate(model_file: Path, events: int, seed: int, output: Path, flat: bool) -> dict[str, Any]:
    model = _model(model_file)
    check_suffix(output)
    generator = DecayGenerator(model, None if flat else stated_couplings(model))
    write_events(output, generator.draw(events, stream(seed, "flat" if flat else "model")))
    return {"data": "toy", "events": events, "output": str(output)}


def fit(
    model_file: Path,
    data_file: Path,
    mc_file: Path,
    floating: list[str],
    layout: Path | None,
    starts: int,
    seed: int,
) -> dict[str, Any]:
    model = _model(model_file)
    try:
        parameters = {name: model.parameter(name) for name in floating}
    except ValueError as error:
        raise InputError(f"{model_file}: --float: {error}") from None
    counts, kept = {}, []
    for name, path in (("data", data_file), ("norm", mc_file)):
        events, usable = _events(model, path, layout, "they are left out")
        kept.append(events.take(usable))
        counts[name] = {"used": int(usable.sum()), "left_out": int((~usable).sum())}
        if not kept[-1].weights.sum() > 0:
            raise InputError(f"{path}: the weights do not add up to a positive number; check them")
    data, mc = kept
    sample = Sample.pure(data.momenta, data.weights, mc.momenta, mc.weights / mc.generator_density)
    return fit_model(model, sample, parameters, starts, stream(seed, "starts")) | {"events": counts}


def toys(model_file: Path, events: int, count: int, seed: int) -> dict[str, Any]:
    study = IdealToys(_model(model_file), events, seed)
    console = Console(stderr=True)
    quiet = not console.is_terminal
    pulls = np.array([*track(study.pulls(count), "toys", count, console=console, disable=quiet)])
    return {
        "data": "toy",
        "start": "truth",
        "failed": int(np.isnan(pulls).any(axis=1).sum()),
        "pulls": summarise_pulls(study.fitter.names, pulls),
    }
