"""Comparing a fit to toy data with the model that generated them."""

import numpy as np

from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.model.couplings import reference_index, stated_couplings, with_reference
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import overlaps_near
from charmtag.results.chi2 import Chi2Test
from charmtag.results.collection import Results
from charmtag.results.kinds import FORM_FACTORS, FRACTIONS, MAGNITUDES, PARAMETERS, PHASES
from charmtag.results.quantity import Quantity


def generated_values(result: Result, truth: Model, seed: int) -> Results:
    """Return the observables of the `truth`, with the same reference coupling as the fit has.

    Magnitudes and phases that cannot be compared are left out. That is all, if the reference's is.
    """
    parts = overlaps_near(truth, result.model, result.parts, seed)
    reference = result.model.reference
    truth = truth.with_couplings(stated_couplings(truth, parts))
    lineshapes = Results({PARAMETERS: {name: Quantity(v) for name, v in truth.parameters.items()}})
    observables = Observables(_with_anchors(truth, result.model), parts)
    outputs = observables.outputs.at({})
    unlike = _with_other_units(truth, result.model)
    if reference not in truth.amplitudes or reference in unlike:
        quoted = observables.quote(outputs)
        return quoted.where(lambda kind: kind not in (MAGNITUDES, PHASES)) | lineshapes
    value = result.couplings[reference_index(result.model)]
    turned = with_reference(outputs, list(truth.amplitudes).index(reference), value)
    quoted = observables.quote(np.where(observables.scales, turned, outputs))
    kept = {
        kind: {name: quantity for name, quantity in quoted[kind].items() if name not in unlike}
        for kind in (MAGNITUDES, PHASES)
    }
    return Results({kind: kept.get(kind, quoted[kind]) for kind in quoted.kinds}) | lineshapes


def _with_other_units(truth: Model, fitted: Model) -> set[str]:
    """Return the amplitudes whose couplings mean something else in the two models.

    That is so in another formalism, or where a spline or a K-matrix stands for another shape.
    """

    def terms(model: Model, amplitude: str) -> set[str]:
        chains = (chain for chain in model.chains if chain.amplitude == amplitude)
        return {node.term for chain in chains for node in chain.trees[0].resonant_nodes()} - {""}

    return {
        name
        for name in truth.amplitudes
        if truth.formalism != fitted.formalism or terms(truth, name) != terms(fitted, name)
    }


def _with_anchors(truth: Model, fitted: Model) -> Model:
    """Move a factor from each resonance's couplings to its amplitudes', as the fit has it."""
    for members in truth.coupling_sets:
        named, theirs = truth.named_couplings, fitted.named_couplings
        fixed = [name for name in members if name in theirs and theirs[name].is_fixed]
        holders = {chain.amplitude for chain in truth.chains if members.keys() & {*chain.factors}}
        chains = [chain for chain in truth.chains if chain.amplitude in holders]
        is_common = all(len(members.keys() & {*chain.factors}) == 1 for chain in chains)
        is_plain = not any(
            named[name].is_polar or named[name].equals for name in (*members, *holders)
        )
        if len(fixed) == 1 and is_common and is_plain and members[fixed[0]].value:
            factor = theirs[fixed[0]].value / members[fixed[0]].value
            factors = dict.fromkeys(members, factor) | dict.fromkeys(holders, 1 / factor)
            truth = truth.with_named(
                {n: named[n].with_value(named[n].value * x) for n, x in factors.items()}
            )
    return truth


def with_generated(quoted: Results, generated: Results) -> Results:
    """Give each quantity its generated value, if it has one."""
    truths = generated.by_key()
    return quoted.updated(
        quantity.with_numbers(generated=truths[quantity.key].value)
        for quantity in quoted
        if quantity.key in truths
    )


def closure_tests(result: Result, generated: Results) -> dict[str, Chi2Test]:
    """Test the amplitudes' fractions jointly, and likewise their phases and any form factors.

    The errors are stat and mc_stat.
    """
    observables, names, truths = result.observables, result.model.amplitudes, generated.by_key()
    ellipsoid = result.error_ellipsoid(result.fit.covariance + result.mc_covariance)
    truth = np.array([truths[key].value if key in truths else np.nan for key in observables.names])
    tests = {}
    is_tested = [
        kind == FORM_FACTORS or (name in names and len(names) > 1)
        for kind, name in observables.keys
    ]
    for wanted in (FRACTIONS, PHASES, FORM_FACTORS):
        rows = np.array([kind == wanted for kind, _ in observables.keys]) & is_tested
        rows &= np.isfinite(truth) & ~observables.is_fixed
        if rows.any():
            tests[wanted.key] = ellipsoid.test(rows, truth)
    return tests
