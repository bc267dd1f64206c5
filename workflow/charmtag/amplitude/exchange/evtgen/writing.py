"""From a model to a decay model for EvtGen: its source, its header and a decay card."""

import re
from functools import reduce
from operator import add

import numpy as np

from charmtag.amplitude.exchange.evtgen import templates
from charmtag.amplitude.exchange.sources import unsupported
from charmtag.amplitude.model.amplitude_model import (
    AmplitudeModel,
    amplitude_model,
    total_amplitudes,
)
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.amplitude.spin.formulas import Formulas
from charmtag.amplitude.spin.tensors import vectors
from charmtag.compute.cpp import cpp_function, cpp_numbers
from charmtag.compute.program import Program
from charmtag.compute.tracing import Trace
from charmtag.core.seeds import stream
from charmtag.physics.particles import conjugate, species

_CHECKS, _TOLERANCE = 10, 1e-7
# A model need have no maximum: where a pole meets the threshold of a wide daughter, its width
# vanishes. So the bound is a multiple of the highest among events that follow the resonances. The
# rate that it cuts off is then about 1e-7 of the whole.
_EVENTS, _MARGIN = 200_000, 2.5


def require_exportable(model: Model) -> None:
    """Raise ValueError unless the model can be written for EvtGen."""
    if model.form_factors:
        raise unsupported("a semileptonic model", "write its events with charmtag generate")
    for particle in (model.parent, *model.daughters):
        if particle.spin:
            raise unsupported(f"the spin of {particle.name}", "the export is for spinless ones")
        if species(particle.name).spin:
            raise unsupported(f"{particle.name} without its spin", "give the model its decay")
    if model.narrow_masses:
        raise unsupported("a narrow particle", "make it a daughter, or give it a width")
    for node in model.resonant_nodes():
        if not model.resonances[node.name].IS_TRACED:
            raise unsupported(f"the Python lineshape of {node.name}", "write it as a formula")


def evtgen_files(model: Model, stem: str, remark: str = "") -> dict[str, str]:
    """Return the texts by their files' endings. `stem` names the files, the class and the model."""
    require_exportable(model)
    if not re.fullmatch(r"[A-Za-z][\w-]*", stem, flags=re.ASCII):
        raise ValueError("the target's name is the C++ class's; use letters, digits, - and _ only")
    word, names = stem.replace("-", "_"), [model.parent.name, *model.daughter_names]
    by_charge = [amplitude_model(model).for_charge(charge) for charge in (1, -1)]
    drawn = Sampler(model).draw_by_channel(_EVENTS, stream(0, "maximum"))
    events = drawn[:: len(drawn) // _CHECKS]
    values = np.hstack(
        [total_amplitudes(charged.basis(events), charged.couplings) for charged in by_charge]
    )
    maxima = [charged.intensity(drawn).max() for charged in by_charge[: len(model.charges)]]
    if not (np.isfinite(maxima).all() and values.all()):
        raise ValueError("the intensity is 0 or not finite at some events; check the lineshapes")
    decay = f"{names[0]} -> {' '.join(names[1:])}"
    keys = {
        "about": f"{decay}, written by charmtag. {remark}".strip(),
        "decay": decay,
        "stem": stem,
        "name": word if word.startswith("Evt") else f"Evt{word[0].upper()}{word[1:]}",
        "model": f"CHARMTAG_{word.removeprefix('Evt').lstrip('_').upper()}",
        "count": len(model.daughters),
        "function": cpp_function(_total_amplitudes(model, by_charge), "evaluate"),
        "checks": len(events),
        "events": cpp_numbers(events.ravel().tolist()),
        "values": cpp_numbers(values.view(float).ravel().tolist()),
        "tolerance": _TOLERANCE,
        "maximum": f"{_MARGIN * maxima[0]:.4e}",
        "maximum_of_conjugate": f"{_MARGIN * maxima[-1]:.4e}",
        "numbers": ", ".join(str(species(name).pdg_id) for name in names),
        "conjugates": ", ".join(str(species(conjugate(name)).pdg_id) for name in names),
        "parent": names[0],
        "daughters": " ".join(names[1:]),
        "conjugate": f"CDecay {conjugate(names[0])}\n" * (conjugate(names[0]) != names[0]),
    }
    texts = {".cpp": templates.SOURCE, ".hh": templates.HEADER, ".dec": templates.CARD}
    return {ending: template.substitute(keys) for ending, template in texts.items()}


def _total_amplitudes(model: Model, by_charge: list[AmplitudeModel]) -> Program:
    """Return the program of their real and imaginary parts."""
    trace = Trace()
    formulas = Formulas(model, vectors(trace.inputs(4 * len(model.daughters))))
    terms = [
        reduce(add, (formulas.chain(chain)[0] for chain in chains))
        for chains in model.terms.values()
    ]
    totals = [
        reduce(add, (x * c for x, c in zip(terms, charged.couplings.tolist(), strict=True)))
        for charged in by_charge
    ]
    return trace.program([part for total in totals for part in (total.real, total.imag)])
