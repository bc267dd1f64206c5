"""Amplitude models and their events."""

from pathlib import Path
from typing import Any

import numpy as np

from charmtag.amplitude.building.candidates import Candidates
from charmtag.amplitude.fitting import stored
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.decay_angles import semileptonic_variables
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps
from charmtag.api.arguments import (
    File,
    Source,
    as_events,
    as_input_error,
    settings_from,
    usable_events,
)
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, warn
from charmtag.core.seeds import stream
from charmtag.expressions import warning_of_differences
from charmtag.formats.events import files as event_files
from charmtag.formats.events.files import Events
from charmtag.formats.events.layout import Layout
from charmtag.results.kinds import CP_ASYMMETRIES, DECAY_ASYMMETRIES, FRACTIONS, PARTS, RATIOS


def load_model(source: Source) -> Model:
    """Read and check an amplitude model.

    Args:
        source: the path of a model file, or a dict with the same keys.
    """
    model = settings_from(Model, source)
    for warning in model.warnings():
        warn(warning)
    return model


def save_model(model: Model, path: File) -> None:
    """Write a model file, which `load_model` reads again.

    Args:
        model: a loaded model, or the `model` of a fit's result.
        path: of the YAML file. An existing one is replaced.
    """
    stored.write_model(Path(path), model, "An amplitude model of charmtag.")


def read_events(model: Model, path: File, layout: Source | None = None) -> Events:
    """Read decays, with their weights and charges if the file has any.

    Args:
        model: it gives the daughters, their order and their masses.
        path: a ROOT, NumPy or text file, a pattern of such files, or a list of them.
        layout: where the momenta are, as a file or a dict. A known layout needs none.
    """
    mapping = None if layout is None else settings_from(Layout, layout)
    with warning_of_differences(str(path)):
        return event_files.read_events(Path(path), model.daughters, model.parent.mass, mapping)


def intensity(model: Model, events: Events | Array) -> Array:
    """Return the squared total amplitude of each event, or NaN for an impossible one.

    Args:
        model: the amplitudes, at their stated couplings.
        events: `Events`, or four-momenta (E, px, py, pz) in GeV with shape (events, daughters, 4).
    """
    checked = as_events(model, events, "events")
    usable = usable_events(model, checked, "their intensity is nan")
    values = np.full(len(usable), np.nan)
    values[usable] = amplitude_model(model).intensity(
        checked.momenta[usable], checked.charge[usable]
    )
    return values


def decay_variables(model: Model, events: Events | Array) -> dict[str, Array]:
    """Return the `mass`, `q2`, `cos_theta_V`, `cos_theta_l` and `chi` of semileptonic decays.

    Each has one entry for each event, in GeV, GeV² or radians.

    Args:
        model: one with `formalism: semileptonic`.
        events: `Events`, or four-momenta (E, px, py, pz) in GeV with shape (events, daughters, 4).
    """
    if not model.form_factors:
        raise InputError("model: these variables need formalism: semileptonic")
    return semileptonic_variables(model, as_events(model, events, "events").momenta)


def fractions(model: Model, events: int = 4_000_000, seed: int = 0) -> dict[str, Any]:
    """Return the model's `fractions`, `parts` and `ratios`, and the `sum` over amplitudes.

    Any asymmetries come too.

    Args:
        model: the amplitudes, at their stated couplings.
        events: the number of random points in the integral over phase space.
        seed: of those points.
    """
    parts = phase_space_overlaps(model, events, seed)
    quoted = Observables(model, parts).stated()
    total = sum(quoted[FRACTIONS][name].value for name in model.amplitudes)
    shown = (FRACTIONS, PARTS, RATIOS, DECAY_ASYMMETRIES, CP_ASYMMETRIES)
    return quoted.where(lambda kind: kind in shown).as_json() | {"sum": total}


def generate(
    model: Model, events: int, seed: int = 0, flat: bool = False, charge: int = 1
) -> Array:
    """Return unweighted decays of a parent at rest, with shape (events, daughters, 4).

    They are four-momenta (E, px, py, pz) in GeV.

    Args:
        model: the decays follow its intensity.
        events: their number.
        seed: the same seed gives the same decays.
        flat: whether they are uniform in phase space instead.
        charge: -1 gives conjugate decays, mirrored as `Events` holds them.
    """
    generator = DecayGenerator(model, None if flat else amplitude_model(model).for_charge(charge))
    labels = ["flat" if flat else "model", *["conjugate"] * (charge < 0)]
    return generator.draw(events, stream(seed, *labels))


def list_chains(model: Model, candidates: Source) -> list[str]:
    """Return the names of all candidates, with each allowed chain that they ask for.

    Args:
        model: the model to which they would be added.
        candidates: the path of a candidates file, or a dict with the same keys.
    """
    with as_input_error("candidates"):
        return list(settings_from(Candidates, candidates).waves_for(model))
