"""The statistical uncertainty of a variation's shifts. It is NaN where it is not known."""

import math

from charmtag.branching.derived import Measured, product
from charmtag.formats.candidates import DATA, SIGNAL_MC, SINGLE_TAGS
from charmtag.formats.results import read_selected
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.collection import Results
from charmtag.results.kinds import (
    BRANCHING_FRACTIONS,
    FRACTIONS,
    MAGNITUDES,
    PARTS,
    PRODUCTS,
    SENSITIVITIES,
    SIGNAL_EFFICIENCY,
)
from charmtag.results.quantity import Quantity
from charmtag.systematics.influence import influences, variance_of_difference
from charmtag.systematics.repeated_fits import RepeatedFits
from charmtag.systematics.shifts import Shifts, nested_error
from charmtag.yields.results import valid_fits


def _tag_variance(before: BranchingResults, after: BranchingResults) -> float:
    """Of each tag's two yields, and of its two efficiencies, one is taken as nested in the other.

    Their covariance is then the smaller of their variances.
    """

    def terms(results: BranchingResults) -> dict[object, tuple[float, float]]:
        counted = [
            tag for tag in results.tags if results.tag_shares.get(tag.mode)
        ]  # without CP tags
        expected = sum(tag.expected for tag in counted)
        return {
            (tag.group, tag.mode, error): (tag.expected / expected, quantity.relative_error(error))
            for tag in counted
            for quantity, error in ((tag.count, "stat"), (tag.single_tag_efficiency, "mc_stat"))
        }

    first, second = terms(before), terms(after)
    pairs = ((first.get(key, (0, 0)), second.get(key, (0, 0))) for key in first | second)
    return sum((a * x) ** 2 + (b * y) ** 2 - 2 * a * b * min(x, y) ** 2 for (a, x), (b, y) in pairs)


def _rate_error(nominal: Measured, varied: Measured, fits: RepeatedFits) -> float:
    """Return the error of the branching fraction's relative shift."""
    first, second = nominal.branching, varied.branching
    if not (first and second) or first.branching_fraction == second.branching_fraction:
        return 0.0
    if not (fits.signal or any(path.stem == SINGLE_TAGS for path in fits.yields[1])):
        return math.nan  # only the MC's weights have changed
    before, after = (
        [
            influences(
                signal,
                read_selected(signal.tables, signal.counted.selection),
                valid_fits(signal.fit)[0],
                with_data=nominal.settings.limit is None,  # they have no part in a sensitivity
            )
            for signal in fits.signal
        ]
        if fits.signal
        else ([], [])
    )
    variance = _tag_variance(first, second)
    for sample in dict.fromkeys(part.sample for part in (*before, *after)):
        if sample == SIGNAL_MC and sample in fits.independent:  # binomial, and reweighted
            efficiencies = (results.results[SIGNAL_EFFICIENCY][""] for results in (first, second))
            variance += sum(
                efficiency.relative_error("mc_stat") ** 2 for efficiency in efficiencies
            )
        else:
            old, new = ([p for p in parts if p.sample == sample] for parts in (before, after))
            variance += variance_of_difference(old, new, sample in fits.independent)
    return math.sqrt(max(variance, 0))


def _fitted_errors(nominal: Results, varied: Results, fits: RepeatedFits) -> Results:
    """Return the `varied` results, with the errors of their shifts in the place of `stat`."""
    before = nominal.by_key()
    is_nested = fits.changes_sample or {*varied[MAGNITUDES]} > {*nominal[MAGNITUDES]}

    def with_error(after: Quantity) -> Quantity:
        first, parts = before.get(after.key), []
        if first and first.value == after.value:
            return Quantity(after.value, stat=0.0)
        if first and is_nested:
            is_other = DATA in fits.independent
            parts.append((math.hypot if is_other else nested_error)(after.error(), first.error()))
        if first and SIGNAL_MC in fits.independent:
            parts += [first.error("mc_stat"), after.error("mc_stat")]
        return Quantity(after.value, stat=math.hypot(*parts) or math.nan)

    return varied.mapped(with_error)


def shift_errors(nominal: Measured, varied: Measured, fits: RepeatedFits) -> Shifts:
    """Return the errors of those shifts that have one, by names like phases.phi_rho_P."""
    collected = _fitted_errors(nominal.fitted, varied.fitted, fits)
    if branching := varied.branching:
        rate = Quantity(1.0, stat=_rate_error(nominal, varied, fits))
        total = rate.scaled(branching.branching_fraction.value)
        fractions = collected[FRACTIONS] | collected[PARTS]
        processes = {
            name: product(total, fractions[process.fraction], process.subdecays)
            for name, process in varied.settings.intermediate.items()
            if process.fraction in fractions
        }
        collected |= Results(
            {
                BRANCHING_FRACTIONS: {varied.name: total} | processes,
                PRODUCTS: {name: product(total, share) for name, share in fractions.items()},
                SENSITIVITIES: {varied.name: rate.scaled(branching.sensitivity)},
            }
        )
    return {q.key: q.error() for q in collected if 0 < q.error() < math.inf}
