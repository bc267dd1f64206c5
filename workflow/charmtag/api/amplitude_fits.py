"""Fitting amplitude models: one, or several that share parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.fitting.members import Member
from charmtag.amplitude.fitting.result import fit_members, results_of
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.sharing import require_shared_alike
from charmtag.amplitude.samples.background import density_between
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import PHASE_SPACE_EVENTS, phase_space_overlaps
from charmtag.api.amplitude_result import FitResult
from charmtag.api.arguments import as_events, as_input_error, independent_pairs, usable_events
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError, suggest, warn
from charmtag.core.seeds import stream
from charmtag.formats.events.files import Events

_ROUGH_EVENTS = 30_000  # they show an amplitude that vanishes or is not finite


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
    """Fit an amplitude model by unbinned maximum likelihood, or raise FitError.

    Each sample is `Events`, or an array of four-momenta (E, px, py, pz) in GeV with shape
    (events, daughters, 4).

    Args:
        model: the amplitudes. Its couplings are the first start.
        data: the events to fit.
        norm: accepted MC, which normalises the intensity. It is flat in phase space, unless it has
            a `generator_density`. It is not copied, so leave it unchanged while you use the result.
        background: events like the data's background, from MC or sidebands.
        purity: the signal's share of the data. It is below 1 if there is a `background`.
        subtract: whether the background enters with negative weights, not as a kernel density.
        floating: lineshape parameters to fit too, such as `K*+.mass`.
        starts: how many random sets of couplings the search for the lowest minimum also tries.
        seed: of those.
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

    Args:
        channels: what `channel` returned for each decay, by names of your choice.
        floating: lineshape parameters to fit too, in all models that have them.
        starts: as in `fit`.
        seed: as in `fit`.
    """
    if not channels:
        raise InputError("channels: there are none; give each a name, in a dict")
    models = with_floating({name: one.model for name, one in channels.items()}, floating)
    members = [
        Member.stated(model, channels[name].samples, _first_overlaps(model), name)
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
        name: FitResult(
            result,
            channels[name].samples,
            channels[name].counts,
            seed,
            [fitted[k] for k in fitted if k != name],
        )
        for name, result in results.items()
    }


def _first_overlaps(model: Model) -> Array:
    """Floating lineshapes are integrated after the fit. Until then, only fractions need it."""
    has_fractions = any(one.fraction is not None for one in model.amplitudes.values())
    is_rough = model.free_parameters and not has_fractions
    return phase_space_overlaps(model, _ROUGH_EVENTS if is_rough else PHASE_SPACE_EVENTS)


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
    with as_input_error(""):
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
            checked = as_events(model, events, name)
            if checked.sweights is not None:  # the events outside the yield fit have none
                checked = checked.take(checked.weights != 0)
            usable = usable_events(model, checked, "they are left out")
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
    density = density_between(control, mc, independent_pairs(model), model.daughter_kinds, 1.0)
    return sample.with_density(purity, density)
