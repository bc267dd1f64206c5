"""Amplitude models, their events and their fits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from charmtag.amplitude.fitting import stored
from charmtag.amplitude.fitting.building import ModelBuilder
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.fitting.profiles import Profiler
from charmtag.amplitude.fitting.result import Result, fit_model, result_of
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.schema import Candidates, Model
from charmtag.amplitude.samples.background import density_between
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.samples.screening import screen
from charmtag.amplitude.samples.variables import independent_combinations
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import PHASE_SPACE_EVENTS, phase_space_overlaps
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError, warn
from charmtag.core.seeds import stream
from charmtag.expressions import warning_of_differences
from charmtag.formats.events import files as event_files
from charmtag.formats.events.files import Events
from charmtag.formats.events.layout import Layout
from charmtag.formats.results import plain
from charmtag.results.kinds import FRACTIONS, PARTS, RATIOS
from charmtag.settings.documents import Schema, load_settings, validate

File = str | PathLike[str]
Source = File | Mapping[str, Any]
_BUILDING_STARTS = 5


def _settings(schema: type[Schema], source: Source) -> Schema:
    if isinstance(source, Mapping):
        return validate(schema, dict(source), schema.__name__.lower())
    return load_settings(schema, Path(source))


def load_model(source: Source) -> Model:
    """Read a model from a file, or from a dict with the same keys."""
    model = _settings(Model, source)
    for warning in model.warnings():
        warn(warning)
    return model


def save_model(model: Model, path: File) -> None:
    """Write a model file, which `load_model` reads again."""
    stored.write_model(Path(path), model, "An amplitude model of charmtag.")


def read_events(model: Model, path: File, layout: Source | None = None) -> Events:
    """Read the model's decays, with any weights, from an event file, a pattern or a list."""
    mapping = None if layout is None else _settings(Layout, layout)
    with warning_of_differences(str(path)):
        return event_files.read_events(Path(path), model.daughters, model.parent.mass, mapping)


def _as_events(model: Model, events: Events | Array, name: str) -> Events:
    checked = events if isinstance(events, Events) else Events(events, source=name)
    checked.check(len(model.daughters))
    return checked


def _usable(model: Model, events: Events, fate: str) -> Array:
    return screen(model.parent, model.daughters, events.momenta, events.source, fate)


def intensity(model: Model, events: Events | Array) -> Array:
    """Return the squared total amplitude of each event, or NaN for an impossible one.

    An array holds four-momenta (E, px, py, pz) in GeV, with shape (events, daughters, 4).
    """
    checked = _as_events(model, events, "events")
    usable = _usable(model, checked, "their intensity is nan")
    values = np.full(len(usable), np.nan)
    values[usable] = amplitude_model(model).intensity(checked.momenta[usable])
    return values


def fractions(model: Model, events: int = 4_000_000, seed: int = 0) -> dict[str, Any]:
    """Return the model's `fractions`, `parts` and `ratios`, and the `sum` over amplitudes.

    They are integrated over that many phase-space `events`.
    """
    parts = phase_space_overlaps(model, events, seed)
    quoted = Observables(model, parts).quote(stated_couplings(model, parts))
    total = sum(quoted[FRACTIONS][name].value for name in model.amplitudes)
    return quoted.where(lambda kind: kind in (FRACTIONS, PARTS, RATIOS)).as_json() | {"sum": total}


def generate(model: Model, events: int, seed: int = 0, flat: bool = False) -> Array:
    """Return unweighted decays at rest. With `flat`, they are uniform in phase space.

    They are four-momenta (E, px, py, pz) in GeV, with shape (events, daughters, 4).
    """
    generator = DecayGenerator(model, None if flat else amplitude_model(model))
    return generator.draw(events, stream(seed, "flat" if flat else "model"))


class FitResult:
    """A valid fit. `summary` holds its numbers, and `model` generates events again."""

    def __init__(
        self, result: Result, sample: Sample, counts: Mapping[str, Mapping[str, int]], seed: int
    ) -> None:
        self._result, self._samples, self._seed = result, [sample], seed
        self.model = result.model
        rest = {"minima": result.fit.minima, "events": counts}
        self.summary: dict[str, Any] = plain(
            {"valid": True, "nll": result.fit.nll, **result.quoted().as_json(), **rest}
        )
        self.interference = result.interference().as_json()
        self.correlations = result.correlations().as_json()

    def interval(self, name: str) -> dict[str, float]:
        """Return the MINOS errors `lower` and `upper` of a parameter such as phases.rho."""
        return Profiler(self._result, self._samples).interval(name).as_json()

    def scan(self, name: str) -> dict[str, Any]:
        """Return the profile likelihood of a parameter, as `values` and `delta_nll`."""
        return Profiler(self._result, self._samples).scan(name).as_json()

    def _builder(self, candidates: Source | None) -> ModelBuilder:
        parsed = Candidates() if candidates is None else _settings(Candidates, candidates)
        try:
            return ModelBuilder(
                self.model, parsed, self._samples, _BUILDING_STARTS, stream(self._seed, "building")
            )
        except ValueError as error:
            raise InputError(
                f"candidates: {'.'.join(getattr(error, 'key', ()))}: {error}"
            ) from None

    def significances(self) -> dict[str, dict[str, float]]:
        """Return each amplitude's significance on removal."""
        return plain(self._builder(None).significances())

    def try_candidates(self, candidates: Source) -> dict[str, dict[str, Any]]:
        """Return the significance of each candidate when it is added alone."""
        return plain(self._builder(candidates).scan())

    def stepwise(
        self, candidates: Source | None = None, threshold: float = 4.0, start: Sequence[str] = ()
    ) -> tuple[Model, list[dict[str, Any]]]:
        """Return the selected model and the steps to it, from the amplitudes `start` or all."""
        selected, steps = self._builder(candidates).stepwise(start, threshold)
        return selected, plain(steps)


def fit(
    model: Model,
    data: Events | Array,
    norm: Events | Array,
    *,
    background: Events | Array | None = None,
    purity: float = 1.0,
    subtract: bool = False,
    floating: Iterable[str] = (),
    starts: int = 50,
    seed: int = 0,
) -> FitResult:
    """Fit `data`, normalised on the accepted MC `norm`, or raise FitError.

    Arrays hold four-momenta (E, px, py, pz) in GeV, with shape (events, daughters, 4). The share
    1 − `purity` of the data is like the events `background`. They give a kernel density, or with
    `subtract` they enter with negative weights. `floating` names lineshape parameters such as
    K*+.mass. The search for the minimum uses a number of random `starts` besides the model's.
    """
    if not 0 < purity <= 1 or (purity < 1) != (background is not None):
        raise InputError(
            "background and a purity between 0 and 1 go together; give both or neither"
        )
    try:
        model = model.with_floating(list(floating))
    except ValueError as error:
        raise InputError(f"floating: {error}") from None
    counts, kept = {}, {}
    for name, events in {"data": data, "norm": norm, "background": background}.items():
        if events is not None:
            checked = _as_events(model, events, name)
            if checked.sweights is not None:  # the events outside the yield fit have none
                checked = checked.take(checked.weights != 0)
            usable = _usable(model, checked, "they are left out")
            kept[name] = checked.take(usable)
            counts[name] = {"used": int(usable.sum()), "left_out": int((~usable).sum())}
    if len(kept["data"].momenta) and np.array_equal(kept["data"].momenta, kept["norm"].momenta):
        raise InputError(f"{kept['norm'].source}: holds the data's own events; give MC as norm")
    sample = _sample(model, kept, purity, subtract)
    parts = phase_space_overlaps(model)
    found = fit_model(model, [sample], parts, starts, stream(seed, "starts"))
    if found.problem:
        raise FitError(f"the fit is not valid: {found.problem}")
    return FitResult(
        result_of(model, [sample], found, parts, PHASE_SPACE_EVENTS, 0), sample, counts, seed
    )


def _sample(model: Model, events: Mapping[str, Events], purity: float, subtract: bool) -> Sample:
    data, norm = events["data"], events["norm"]
    mc = norm.momenta, norm.weights / norm.generator_density
    sample = Sample.pure(data.momenta, data.weights, *mc)
    if data.sweights is not None:
        if "background" in events:
            raise InputError("the sWeights take out the background already; leave that out")
        return replace(sample, weight_modes=data.sweights.modes)
    if "background" not in events:
        return sample
    control = events["background"].momenta, events["background"].weights
    if subtract:
        return sample.with_control(purity, *control)
    combinations = independent_combinations(len(model.daughters))
    density = density_between(control, mc, combinations, model.daughter_names, 1.0)
    return sample.with_density(purity, density)
