"""Comparing a fit to toy data with the model that generated them."""

from typing import Any

import numpy as np

from charmtag.amplitude.couplings import stated_couplings, with_reference
from charmtag.amplitude.model import Model
from charmtag.amplitude.observables import Observables
from charmtag.arrays import Array
from charmtag.estimates import closure

Generated = dict[str, dict[str, float]]


def generated_values(truth: Model, parts: Array, reference: str, value: complex) -> Generated:
    """Return the truth's observables by kind and name, with `reference` set to `value`.

    Without that amplitude in the truth, magnitudes and phases cannot be compared.
    """
    couplings, shared = stated_couplings(truth, parts), reference in truth.amplitudes
    if shared:
        couplings = with_reference(couplings, list(truth.amplitudes).index(reference), value)
    observables = Observables(truth, parts)
    found: Generated = {}
    for (kind, name), number in zip(observables.keys, observables.values(couplings), strict=True):
        if shared or kind not in ("magnitudes", "phases"):
            found.setdefault(kind, {})[name] = float(number)
    return found


def closure_tests(
    model: Model,
    observables: Observables,
    couplings: Array,
    covariance: Array,
    generated: Generated,
) -> dict[str, Any]:
    """Test the amplitudes' fractions, and their phases, each set with its own covariance."""
    truth = np.array([generated.get(kind, {}).get(name, np.nan) for kind, name in observables.keys])
    differences = observables.differences(observables.values(couplings), truth)
    slopes = observables.jacobian(couplings)
    tests = {}
    for wanted in ("fractions", "phases"):
        rows = np.array(
            [kind == wanted and name in model.amplitudes for kind, name in observables.keys]
        )
        rows &= np.isfinite(truth) & ~observables.is_fixed
        if rows.any() and len(couplings) > 1:
            tests[wanted] = closure(differences[rows], slopes[rows] @ covariance @ slopes[rows].T)
    return tests
