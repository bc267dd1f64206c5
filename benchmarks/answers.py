"""How well the results of two fits agree."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from benchmarks.measuring import within

Answer = Mapping[str, tuple[float, float]]  # each parameter's value and error, by its name


def answer_of(summary: Mapping[str, Any], *kinds: str) -> Answer:
    """Return what a fit's summary measures, by default its free parameters, as in phases.rho."""
    return {
        f"{kind}.{name}": (quoted["value"], quoted["stat"])
        for kind in kinds or ("magnitudes", "phases", "parameters")
        for name, quoted in summary[kind].items()
        if quoted.get("stat")
    }


def largest_pull(ours: Answer, theirs: Answer) -> float:
    """Return the largest difference, in units of our error. Phases are the same after a turn."""
    if not ours or ours.keys() != theirs.keys():
        raise SystemExit(f"the answers differ: one has {sorted(ours)}, the other {sorted(theirs)}")
    shifts = np.array([theirs[name][0] - value for name, (value, _) in ours.items()])
    is_phase = np.array([name.startswith("phases.") for name in ours])
    shifts[is_phase] = np.angle(np.exp(1j * shifts[is_phase]))
    return float(np.max(np.abs(shifts) / [error for _, error in ours.values()]))


def agreement(ours: Answer, theirs: Answer, sigmas: float = 0.05, percent: float = 2) -> str:
    """Say how closely values and errors agree, or stop if they differ by more than the limits."""
    values = within(largest_pull(ours, theirs), sigmas, "values within {}σ")
    ratios = np.array([theirs[name][1] / error for name, (_, error) in ours.items()])
    return values + within(100 * np.max(np.abs(ratios - 1)), percent, ", errors {}%")
