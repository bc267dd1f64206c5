"""The table of a fit's parameters, each with its value, its error and its status."""

from typing import Literal, NamedTuple

import numpy as np

from charmtag.yields.model.assembly import SpectrumModel
from charmtag.yields.model.fit import Measured, SpectrumFit

Status = Literal["floating", "constrained", "fixed", "at_bound", "undetermined", "derived"]
_EMPTY = 1e-3  # events
_HELD = 0.03  # events; a count that is free to move has an error of about one event or more


class FittedParameter(NamedTuple):
    """An `undetermined` parameter belongs to an empty component, and has NaN as its error."""

    value: float
    error: float
    status: Status


def parameter_table(fit: SpectrumFit) -> dict[str, FittedParameter]:
    """Return the rows by name. A floating polynomial shows its yield and its coefficients."""
    stated, at_bounds = fit.solution.likelihood.parameters, fit.solution.at_bounds()
    table, errors = {}, stated.named(np.sqrt(fit.covariance.diagonal()))
    for name, parameter in stated.items():
        status: Status = "constrained" if parameter.constraint else "floating"
        status = "at_bound" if name in at_bounds else "fixed" if parameter.is_fixed else status
        table[name] = FittedParameter(fit.values[name], errors[name], status)
        if name in fit.solution.idle:
            table[name] = FittedParameter(fit.values[name], np.nan, "undetermined")
    for model in fit.models.values():
        for name in model.expanded:
            basis = f"{model.label(name)}.size_"
            table = {key: row for key, row in table.items() if not key.startswith(basis)}
            table |= {k: v for k, v in _polynomial(fit, model, name).items() if k not in table}
    return table


def _polynomial(fit: SpectrumFit, model: SpectrumModel, name: str) -> dict[str, FittedParameter]:
    """Return the yield and the coefficients that follow from the sizes of a polynomial's basis."""
    rows = fit.solution.likelihood.parameters.positions(model.parameters)
    total, *coefficients = fit.derived(lambda values: model.polynomial(name, values[rows]))
    label, events = model.label(name), total.value / model.typical_weight
    table = {f"{label}.yield": _derived(total, 1 / model.typical_weight)}
    for degree, coefficient in enumerate(coefficients, 1):
        is_defined = events > _EMPTY and np.isfinite(coefficient).all()
        undetermined = FittedParameter(0.0, np.nan, "undetermined")
        table[f"{label}.c{degree}"] = _derived(coefficient, events) if is_defined else undetermined
    return table


def _derived(measured: Measured, events_per_unit: float) -> FittedParameter:
    """A polynomial must not be negative. Where that holds a number in place, it has no error.

    The bound is on the sizes of the basis or on their sum, so only the error shows it.
    """
    if measured.error * events_per_unit < _HELD:
        return FittedParameter(round(measured.value, 9) + 0.0, 0.0, "at_bound")
    return FittedParameter(*measured, "derived")
