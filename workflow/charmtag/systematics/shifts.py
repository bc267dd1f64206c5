"""How a variation's results differ from the nominal ones."""

import math

from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.results.uncertainties import VariedValue

Shifts = dict[str, float]  # by result, named like phases.phi_rho_P
_SAME_ERROR = 1e-6
_ROUNDING = 1e-14  # relative; a fixed result must not get an error and correlations from it


def shifts_between(nominal: Results, varied: Results) -> Shifts:
    """Return varied minus nominal, for the results that both have."""
    after = varied.by_key()
    shifts = ((q, float(q.distance_to(after[q.key].value))) for q in nominal if q.key in after)
    return {q.key: shift if abs(shift) > _ROUNDING * abs(q.value) else 0.0 for q, shift in shifts}


def nested_error(error: float, nominal_error: float) -> float:
    """Return the scatter √|σ² − σ₀²| between two results: Barlow, arXiv:hep-ex/0207026.

    It holds if one of them has a subset of the other's events, or of its free parameters.
    """
    variance = abs(error**2 - nominal_error**2)
    return math.sqrt(variance) if variance > _SAME_ERROR * nominal_error**2 else 0.0


def barlow(shift: float, error: float, nominal_error: float) -> float | None:
    """Return a shift over its `nested_error`. Equal errors give None."""
    scatter = nested_error(error, nominal_error)
    return shift / scatter if scatter else None


def _compared(
    before: Quantity | None, after: Quantity, changes_sample: bool, shift_error: float | None
) -> VariedValue:
    varied = VariedValue(value=after.value)
    if after.stat is not None:
        varied = varied.replace(stat=after.stat)
    if before is None:
        return varied
    shift = before.distance_to(after.value)
    varied = varied.replace(nominal=before.value, shift=shift)
    if shift_error:
        varied = varied.replace(shift_error=shift_error)
    if before.stat:
        varied = varied.replace(in_errors=shift / before.stat)
    if before.stat and changes_sample and after.stat is not None:
        varied = varied.replace(barlow=barlow(shift, after.stat, before.stat))
    return varied


def compared(
    nominal: Results, varied: Results, changes_sample: bool, shift_errors: Shifts | None = None
) -> dict[str, dict[str, VariedValue]]:
    """Return the varied results by kind and name, with their shifts from the nominal ones.

    Barlow's test applies only to a variation that `changes_sample`, such as another cut.
    """
    before, errors = nominal.by_key(), shift_errors or {}
    return {
        kind.key: {
            name: _compared(before.get(after.key), after, changes_sample, errors.get(after.key))
            for name, after in varied[kind].items()
        }
        for kind in varied.kinds
    }
