"""Comparing a fit to toy data with the model that generated them."""

import numpy as np

from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.couplings import reference_index, stated_couplings, with_reference
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import overlaps_near
from charmtag.core.arrays import Array
from charmtag.results.chi2 import Chi2Test, closure
from charmtag.results.collection import Results
from charmtag.results.kinds import FRACTIONS, MAGNITUDES, PARAMETERS, PHASES
from charmtag.results.quantity import Quantity


def generated_values(result: Result, truth: Model, seed: int) -> Results:
    """Return the observables of the `truth`, with the same reference coupling as the fit has.

    If the truth lacks that amplitude, magnitudes and phases cannot be compared and are left out.
    """
    parts, reference = (
        overlaps_near(truth, result.model, result.parts, seed),
        result.model.reference,
    )
    couplings, observables = stated_couplings(truth, parts), Observables(truth, parts)
    lineshapes = Results({PARAMETERS: {name: Quantity(v) for name, v in truth.parameters.items()}})
    if reference not in truth.amplitudes:
        quoted = observables.quote(couplings)
        return quoted.where(lambda kind: kind not in (MAGNITUDES, PHASES)) | lineshapes
    value = result.couplings[reference_index(result.model)]
    couplings = with_reference(couplings, list(truth.amplitudes).index(reference), value)
    return observables.quote(couplings) | lineshapes


def with_generated(quoted: Results, generated: Results) -> Results:
    """Give each quantity its generated value, if it has one."""
    truths = generated.by_key()
    return quoted.updated(
        quantity.with_numbers(generated=truths[quantity.key].value)
        for quantity in quoted
        if quantity.key in truths
    )


def _slopes_halfway(result: Result, generated: Results) -> Array:
    """Return the observables' derivatives midway between the fitted and the true couplings.

    Those give an observable's difference to second order. The derivatives at the fit understate
    the error of a fraction that came out small, and that of the phase of one that came out large.
    """
    names, sizes, phases = result.model.amplitudes, generated[MAGNITUDES], generated[PHASES]
    if not names.keys() <= phases.keys():
        return result.slopes
    true = np.array([sizes[name].value * np.exp(1j * phases[name].value) for name in names])
    return result.slopes_at((result.couplings + true) / 2)


def closure_tests(result: Result, generated: Results) -> dict[str, Chi2Test]:
    """Test the amplitudes' fractions, and their phases, each set with its full covariance."""
    observables, names, truths = result.observables, result.model.amplitudes, generated.by_key()
    covariance = result.fit.covariance + result.mc_covariance
    truth = np.array([truths[key].value if key in truths else np.nan for key in observables.names])
    differences = observables.differences(observables.values(result.couplings), truth)
    tests, all_slopes = {}, _slopes_halfway(result, generated)
    for wanted in (FRACTIONS, PHASES):
        rows = np.array([kind == wanted and name in names for kind, name in observables.keys])
        rows &= np.isfinite(truth) & ~observables.is_fixed
        if rows.any() and len(names) > 1:
            slopes = all_slopes[rows]
            tests[wanted.key] = closure(differences[rows], slopes @ covariance @ slopes.T)
    return tests
