"""A fitted model with check values, against which another program can test its reading of it."""

from pathlib import Path

import numpy as np

from charmtag.amplitude.exchange.draft import identifier
from charmtag.amplitude.exchange.evtgen.writing import evtgen_files
from charmtag.amplitude.fitting.stored import write_model
from charmtag.amplitude.lineshapes.custom import Custom
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.schema import Model
from charmtag.api import amplitudes as api
from charmtag.exports.csv_files import write_csv
from charmtag.formats.results import write_text
from charmtag.settings.functions import source_of

_EVENTS = 10


def _with_its_lineshapes(model: Model, target: Path) -> Model:
    """Copy the user's own lineshapes beside the model, so that the folder works anywhere."""
    resonances = dict(model.resonances)
    for number, (name, resonance) in enumerate(model.resonances.items(), 1):
        if isinstance(resonance, Custom):
            copy = target / f"lineshape_{number}.py"
            copy.write_bytes(source_of(resonance.function).read_bytes())
            function = f"{copy.name}:{resonance.function.rpartition(':')[2]}"
            resonances[name] = resonance.model_copy(update={"function": function})
    return model.model_copy(update={"resonances": resonances})


def _write_for_evtgen(target: Path, model: Model, data: str) -> None:
    stem = f"Evt_{identifier(target.name)}"
    try:
        texts = evtgen_files(model, stem, f"Fitted to {data} data.")
    except ValueError as error:
        write_text(target / "evtgen.txt", f"There is no model for EvtGen: {error}.\n")
        return
    for ending, text in texts.items():
        write_text(target / f"{stem}{ending}", text)


def write_checked_model(target: Path, model: Model, data: str, seed: int) -> None:
    """Write the model, some events, and each amplitude's value at those, into the folder `target`.

    The events are drawn from the model, so they lie where it is large and reveal none of the data.
    `data` says whether it was fitted to "toy" or to "user" data.
    """
    target.mkdir(parents=True)
    write_model(
        target / "model.yaml", _with_its_lineshapes(model, target), f"Fitted to {data} data."
    )
    _write_for_evtgen(target, model, data)
    momenta = api.generate(model, _EVENTS, seed).reshape(-1, 4).tolist()
    write_text(target / "events.dat", "".join(" ".join(map(repr, p)) + "\n" for p in momenta))
    events = api.read_events(model, target / "events.dat")
    amplitudes = amplitude_model(model)
    owners = np.array([[term[0] == name for name in model.amplitudes] for term in model.terms])
    values = (amplitudes.couplings * amplitudes.basis(events.momenta)) @ owners
    # With spin, each state of the parent and the daughters has its own columns.
    states = [""] if values.shape[1] == 1 else [f", state {n + 1}" for n in range(values.shape[1])]
    columns = [f"{p}({name}{n})" for n in states for name in model.amplitudes for p in ("re", "im")]
    numbers = np.column_stack(
        [api.intensity(model, events), values.reshape(_EVENTS, -1).view(float)]
    )
    rows = [(data, number, *row) for number, row in enumerate(numbers.tolist(), 1)]
    write_csv(target / "check_values.csv", ["fitted_to", "event", "intensity", *columns], rows)
