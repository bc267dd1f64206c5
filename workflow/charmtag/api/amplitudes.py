"""Amplitude models, their events and their fits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from charmtag.amplitude.building.builder import ModelBuilder
from charmtag.amplitude.building.candidates import Candidates
from charmtag.amplitude.fitting import stored
from charmtag.amplitude.fitting.members import Member
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.fitting.profiles import Profiler
from charmtag.amplitude.fitting.result import Result, fit_members, results_of
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.sharing import require_shared_alike
from charmtag.amplitude.samples.background import density_between
from charmtag.amplitude.samples.decay_angles import semileptonic_variables
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.samples.screening import screen
from charmtag.amplitude.samples.variables import Combination, independent_combinations
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import PHASE_SPACE_EVENTS, phase_space_overlaps
from charmtag.amplitude.summary.argand import argand_plots
from charmtag.amplitude.summary.unbinned import unbinned_goodness
from charmtag.api.amplitude_plots import FitPlots
from charmtag.api.amplitude_tables import html_tables
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError, suggest, warn
from charmtag.core.seeds import stream
from charmtag.expressions import warning_of_differences
from charmtag.formats.events import files as event_files
from charmtag.formats.events.files import Events
from charmtag.formats.events.layout import Layout
from charmtag.formats.results import plain
from charmtag.results.kinds import CP_ASYMMETRIES, DECAY_ASYMMETRIES, FRACTIONS, PARTS, RATIOS
from charmtag.settings.documents import Schema, load_settings, validate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
    values[usable] = amplitude_model(model).intensity(
        checked.momenta[usable], checked.charge[usable]
    )
    return values


def decay_variables(model: Model, events: Events | Array) -> dict[str, Array]:
    """Return the `mass`, `q2`, `cos_theta_V`, `cos_theta_l` and `chi` of semileptonic decays.

    An array holds four-momenta (E, px, py, pz) in GeV, with shape (events, daughters, 4). Each
    result has one entry an event, in GeV, GeV² or radians.
    """
    if not model.form_factors:
        raise InputError("model: these variables need formalism: semileptonic")
    return semileptonic_variables(model, _as_events(model, events, "events").momenta)


def fractions(model: Model, events: int = 4_000_000, seed: int = 0) -> dict[str, Any]:
    """Return the model's `fractions`, `parts` and `ratios`, and the `sum` over amplitudes.

    Any asymmetries come too. All are integrated over that many phase-space `events`.
    """
    parts = phase_space_overlaps(model, events, seed)
    quoted = Observables(model, parts).stated()
    total = sum(quoted[FRACTIONS][name].value for name in model.amplitudes)
    shown = (FRACTIONS, PARTS, RATIOS, DECAY_ASYMMETRIES, CP_ASYMMETRIES)
    return quoted.where(lambda kind: kind in shown).as_json() | {"sum": total}


def generate(
    model: Model, events: int, seed: int = 0, flat: bool = False, charge: int = 1
) -> Array:
    """Return unweighted decays at rest. With `flat`, they are uniform in phase space.

    They are four-momenta (E, px, py, pz) in GeV, with shape (events, daughters, 4). A `charge` of
    -1 gives conjugate decays, mirrored as `Events` holds them.
    """
    generator = DecayGenerator(model, None if flat else amplitude_model(model).for_charge(charge))
    labels = ["flat" if flat else "model", *["conjugate"] * (charge < 0)]
    return generator.draw(events, stream(seed, *labels))


def list_chains(model: Model, candidates: Source) -> list[str]:
    """Return the names of all candidates, with each allowed chain that they ask for."""
    with _as_input_error("candidates"):
        return list(_settings(Candidates, candidates).waves_for(model))


@contextmanager
def _as_input_error(source: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        key = ".".join(map(str, getattr(error, "key", ())))
        raise InputError(": ".join(filter(None, [source, key, str(error)]))) from None


class FitResult(FitPlots):
    """A valid fit. `summary` holds its numbers, and `model` generates events again.

    A notebook displays it as tables.
    """

    def __init__(
        self, result: Result, fitted: "Channel", seed: int, partners: Sequence[Member] = ()
    ) -> None:
        super().__init__(result, fitted.samples)
        self._seed, self._partners, counts = seed, partners, fitted.counts
        self.model = result.model
        rest = {"minima": result.fit.minima, "events": counts}
        self.summary: dict[str, Any] = plain(
            {"valid": True, "nll": result.fit.nll, **result.quoted().as_json(), **rest}
        )
        self.interference = result.interference().as_json()
        self.correlations = result.correlations().as_json()

    def _repr_html_(self) -> str:
        result, events = self._result, self.summary["events"]["data"]["used"]
        return html_tables(result.stated, result.quoted(), result.fit.nll, events)

    def interval(self, name: str) -> dict[str, float]:
        """Return the MINOS errors `lower` and `upper` of a parameter such as phases.rho."""
        return Profiler(self._result, self._samples, self._partners).interval(name).as_json()

    def scan(self, name: str) -> dict[str, Any]:
        """Return the profile likelihood of a parameter, as `values` and `delta_nll`."""
        return Profiler(self._result, self._samples, self._partners).scan(name).as_json()

    def goodness(self) -> dict[str, float]:
        """Return the unbinned test of the fit: its `chi2`, `ndof` and `probability`."""
        fitted, kinds = self._result.fitted, self.model.daughter_kinds
        return unbinned_goodness(fitted, self._samples, kinds, _pairs(self.model)).as_json()

    def plot_argand(self, resonance: str, axes: "Axes") -> None:
        """Draw a spline in the complex plane, with the error ellipses of its knots."""
        from charmtag.api.drawing import draw_argand

        if resonance not in (plots := argand_plots(self._result)):
            raise InputError(
                f"'{resonance}' is no spline of the model; {suggest(resonance, plots)}"
            )
        draw_argand(plots[resonance], axes)

    def _builder(self, candidates: Source | None) -> ModelBuilder:
        parsed = Candidates() if candidates is None else _settings(Candidates, candidates)
        rng = stream(self._seed, "building")
        with _as_input_error("candidates"):
            return ModelBuilder(
                self.model, parsed, self._samples, _BUILDING_STARTS, rng, self._partners
            )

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

    def lasso(self, candidates: Source | None = None) -> tuple[Model, list[dict[str, Any]]]:
        """Return the model that a scan of the LASSO's penalty selects, and the scan's points."""
        selected, points = self._builder(candidates).lasso()
        return selected, plain(points)


class Channel(NamedTuple):
    """A model with its samples, ready for `fit_channels`. `counts` are those of the events."""

    model: Model
    samples: list[Sample]
    counts: dict[str, dict[str, int]]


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
    one = channel(model, data, norm, background=background, purity=purity, subtract=subtract)
    return fit_channels({"": one}, floating=floating, starts=starts, seed=seed)[""]


def fit_channels(
    channels: Mapping[str, Channel],
    *,
    floating: Iterable[str] = (),
    starts: int = 50,
    seed: int = 0,
) -> dict[str, FitResult]:
    """Fit several decays at once, and return a result for each name, or raise FitError.

    They share the resonances and the `couplings` that have the same name.
    """
    if not channels:
        raise InputError("channels: there are none; give each a name, in a dict")
    models = with_floating({name: one.model for name, one in channels.items()}, floating)
    members = [
        Member.stated(model, channels[name].samples, phase_space_overlaps(model), name)
        for name, model in models.items()
    ]
    found = fit_members(members, starts, stream(seed, "starts"))
    if found.problem:
        raise FitError(f"the fit is not valid: {found.problem}")
    results = dict(zip(channels, results_of(members, found, PHASE_SPACE_EVENTS, 0), strict=True))
    for warning in dict.fromkeys(text for result in results.values() for text in result.warnings()):
        warn(warning)
    fitted = {k: result.member(channels[k].samples, f"({k})") for k, result in results.items()}
    return {
        name: FitResult(result, channels[name], seed, [fitted[k] for k in fitted if k != name])
        for name, result in results.items()
    }


def with_floating(models: Mapping[str, Model], names: Iterable[str]) -> dict[str, Model]:
    """Let lineshape parameters float in all models that have them, and check what those share."""
    known = {name for model in models.values() for name in model.parameters}
    for name in (wanted := list(names)):
        if name not in known:
            raise InputError(
                f"floating: no chain has the parameter '{name}'; {suggest(name, sorted(known))}"
            )
    floating = {
        k: m.with_floating([n for n in wanted if n in m.parameters]) for k, m in models.items()
    }
    with _as_input_error(""):
        require_shared_alike(floating)
    return floating


def channel(
    model: Model,
    data: Events | Array,
    norm: Events | Array,
    *,
    background: Events | Array | None = None,
    purity: float = 1.0,
    subtract: bool = False,
) -> Channel:
    """Prepare one decay for `fit_channels`. The arguments are those of `fit`."""
    if not 0 < purity <= 1 or (purity < 1) != (background is not None):
        raise InputError(
            "background and a purity between 0 and 1 go together; give both or neither"
        )
    counts, kept = {}, {}
    for name, events in {"data": data, "norm": norm, "background": background}.items():
        if events is not None:
            checked = _as_events(model, events, name)
            if checked.sweights is not None:  # the events outside the yield fit have none
                checked = checked.take(checked.weights != 0)
            usable = _usable(model, checked, "they are left out")
            # The MC is the largest sample, so it is copied only if it must be.
            kept[name] = checked if name == "norm" and usable.all() else checked.take(usable)
            counts[name] = {"used": int(usable.sum()), "left_out": int((~usable).sum())}
    if len(kept["data"].momenta) and np.array_equal(kept["data"].momenta, kept["norm"].momenta):
        raise InputError(f"{kept['norm'].source}: holds the data's own events; give MC as norm")
    sample = _sample(model, kept, purity, subtract)
    if len(model.charges) == 1:
        return Channel(model, [sample], counts)
    control = kept["background"].charge if len(sample.control) else np.empty(0)
    return Channel(
        model, sample.by_charge(kept["data"].charge, kept["norm"].charge, control), counts
    )


def _pairs(model: Model) -> list[Combination]:
    """Return pairs of daughters whose masses are independent, and none of which is fixed."""
    return independent_combinations(len(model.daughters), model.narrow_masses)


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
    density = density_between(control, mc, _pairs(model), model.daughter_kinds, 1.0)
    return sample.with_density(purity, density)
