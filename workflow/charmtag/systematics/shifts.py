"""How a variation's results differ from the nominal ones."""

from typing import Any

import numpy as np

from charmtag.branching.derived import Results
from charmtag.physics.kinematics import wrap

Shifts = dict[str, float]  # by quantity, named like phases.phi_rho_P
_SAME_ERROR = 1e-6


def _difference(kind: str, value: float, nominal: float) -> float:
    return float(wrap(value - nominal) if kind == "phases" else value - nominal)


def shifts_between(nominal: Results, varied: Results) -> Shifts:
    return {
        f"{kind}.{name}": _difference(kind, varied[kind][name]["value"], own["value"])
        for kind, results in nominal.items()
        for name, own in results.items()
        if name in varied.get(kind, {})
    }


def barlow(shift: float, error: float, nominal_error: float) -> float | None:
    """Return a shift over the scatter of two results of which one has a subset of the events.

    That scatter is √|σ² − σ₀²|: Barlow, arXiv:hep-ex/0207026.
    """
    variance = abs(error**2 - nominal_error**2)
    return shift / float(np.sqrt(variance)) if variance > _SAME_ERROR * nominal_error**2 else None


def compared(nominal: Results, varied: Results, changes_sample: bool) -> dict[str, Any]:
    """Return the varied results, each with its shift if the nominal analysis has it too."""
    results: dict[str, Any] = {
        kind: {
            name: {key: own[key] for key in ("value", "stat") if key in own}
            for name, own in each.items()
        }
        for kind, each in varied.items()
    }
    for quantity, shift in shifts_between(nominal, varied).items():
        kind, name = quantity.split(".", 1)
        own, error = results[kind][name], nominal[kind][name].get("stat")
        own |= {"nominal": nominal[kind][name]["value"], "shift": shift}
        if error:
            own["in_errors"] = shift / error
        if error and changes_sample and "stat" in own:
            own["barlow"] = barlow(shift, own["stat"], error)
    return results


def stored_shifts(variation: dict[str, Any]) -> Shifts:
    return {
        f"{kind}.{name}": own["shift"]
        for kind, results in variation["results"].items()
        for name, own in results.items()
        if "shift" in own
    }
