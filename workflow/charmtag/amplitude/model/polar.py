"""A model's own numbers as they are quoted: magnitudes, phases, and the real parameters."""

from typing import NamedTuple

from charmtag.amplitude.model.coupling_keys import PARTS
from charmtag.amplitude.model.factors import Factors, cp_parameter, polarisation_parameter
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.semileptonic import FORM_FACTOR_RATIOS, form_factor_parameter
from charmtag.results.kinds import (
    CP_MAGNITUDES,
    CP_PHASES,
    FORM_FACTORS,
    MAGNITUDES,
    PHASES,
    POLARISATION,
)
from charmtag.results.quantity import Kind


class Polar(NamedTuple):
    """One real number that is read off a `factor`.

    A phase lies within half a turn of the `middle`. If the factor `is_signed`, it stays on the line
    of that phase, and its magnitude may be negative.
    """

    kind: Kind
    name: str
    factor: str
    is_fixed: bool
    is_tied: bool = False
    is_signed: bool = True
    middle: float = 0.0


def polar_parameters(model: Model, factors: Factors) -> list[Polar]:
    """Return the magnitudes, which begin with the amplitudes', then the phases and the rest."""
    found = []
    for kind, part in zip((MAGNITUDES, PHASES), PARTS, strict=True):
        for name, coupling in factors.couplings.items():
            is_signed = coupling.fixed == ["phase"]
            middle = coupling.phase if is_signed else sum(coupling.bounds.get("phase", ())) / 2
            is_fixed, is_tied = part in coupling.fixed, bool(coupling.equals)
            found.append(Polar(kind, name, name, is_fixed, is_tied, is_signed, middle or 0.0))
    for kind, part in zip((CP_MAGNITUDES, CP_PHASES), PARTS, strict=True):
        found += [
            Polar(kind, name, cp_parameter(name, part), part in amplitude.cp_violation.fixed)
            for name, amplitude in model.amplitudes.items()
            if amplitude.cp_violation
        ]
    if vector := model.polarisation:
        found += [
            Polar(
                POLARISATION, axis, polarisation_parameter(model, axis), axis not in vector.floating
            )
            for axis in vector.axes
        ]
    if stated := model.form_factors:
        found += [
            Polar(FORM_FACTORS, key, form_factor_parameter(key), key in stated.fixed)
            for key in FORM_FACTOR_RATIOS
            if any(form_factor_parameter(key) in term for term in model.terms)
        ]
    return found


def profiled_names(model: Model) -> list[str]:
    """Return the names under which a fit's free parameters can be profiled."""
    free = (one for one in polar_parameters(model, Factors(model)) if not one.is_fixed)
    names = [f"{one.kind.key}.{one.name}" for one in free if not one.is_tied]
    return names + [f"parameters.{name}" for name in model.free_parameters]
