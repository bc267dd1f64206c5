"""Comparing a fit to toy data with the model that generated them."""

from typing import Any

import numpy as np

from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.couplings import stated_couplings, with_reference
from charmtag.amplitude.model.schema import Model
from charmtag.core.arrays import Array
from charmtag.results.chi2 import closure

Generated = dict[str, dict[str, float]]


def generated_values(truth: Model, parts: Array, reference: str, value: complex) -> Generated:
    """Return the truth's observables by kind and name, with `reference` set to `value`.

    Without that amplitude in the truth, magnitudes and phases cannot be compared.
    """
    couplings, shared = stated_couplings(truth, parts), reference in truth.amplitudes
    if shared:
        couplings = with_reference(couplings, list(truth.amplitudes).index(reference), value)
    observables = Observables(truth, parts)
    found: Generated = {"parameters": truth.parameters}
    for (kind, name), number in zip(observables.keys, observables.values(couplings), strict=True):
        if shared or kind not in ("magnitudes", "phases"):
            found.setdefault(kind, {})[name] = float(number)
    return found


def _slopes_halfway(result: Result, generated: Generated) -> Array:
    """Return the observables' derivatives midway between the fitted and the true couplings.

    Those give an observable's difference to second order. The ones at the fit understate the error
    of a fraction that came out small, and of the phase of one that came out large.
    """
    names = result.model.amplitudes
    if not names.keys() <= generated.get("phases", {}).keys():
        return result.slopes
    sizes, phases = ([generated[kind][n] for n in names] for kind in ("magnitudes", "phases"))
    halfway = (result.fit.couplings + sizes * np.exp(1j * np.array(phases))) / 2
    return np.hstack([result.observables.jacobian(halfway), result.shape_slopes])


def closure_tests(result: Result, generated: Generated) -> dict[str, Any]:
    """Test the amplitudes' fractions, and their phases, each set with its own covariance."""
    observables, names = result.observables, result.model.amplitudes
    covariance = result.fit.covariance + result.mc_covariance
    truth = np.array([generated.get(kind, {}).get(name, np.nan) for kind, name in observables.keys])
    differences = observables.differences(observables.values(result.fit.couplings), truth)
    tests, all_slopes = {}, _slopes_halfway(result, generated)
    for wanted in ("fractions", "phases"):
        rows = np.array([kind == wanted and name in names for kind, name in observables.keys])
        rows &= np.isfinite(truth) & ~observables.is_fixed
        if rows.any() and len(names) > 1:
            slopes = all_slopes[rows]
            tests[wanted] = closure(differences[rows], slopes @ covariance @ slopes.T)
    return tests
