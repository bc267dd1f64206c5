"""The summary of one signal."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from charmtag.branching.derived import Measured
from charmtag.branching.printed import from_printed_inputs, printed_products
from charmtag.branching.settings import Limit
from charmtag.report.agreement import fit_chi2
from charmtag.report.selection_records import OptimisedCuts, Optimum
from charmtag.results import kinds
from charmtag.results.amplitude_fit import AmplitudeResults, ModelBuildingResults, Profiles
from charmtag.results.branching_fraction import BranchingInputs, BranchingResults, UpperLimit
from charmtag.results.chi2 import Chi2Test, chi2_test, closure
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.results.records import Projection
from charmtag.results.studies import Pull, PullStudy, YieldStudyResults
from charmtag.results.summary import AppliedCorrection, ScanLimits, Summary
from charmtag.results.uncertainties import MainShift, VariationResult
from charmtag.simulation.generator.table_fractions import TableFractions
from charmtag.summary.setup import SummarySetup
from charmtag.systematics.budget import SignalShifts, SourceEvaluator, with_totals
from charmtag.systematics.consistency import consistency
from charmtag.systematics.limits import final_limit
from charmtag.systematics.rules import totals
from charmtag.toys.yield_summary import FittedToys, expected_limits, summarise_yields

_NEGLIGIBLE = 0.01  # a relative error of the branching fraction


@dataclass(frozen=True)
class StageOutputs:
    """What the stages stored for a signal. An analysis may lack any of them.

    `yields` are the results of the yield fits, and `decay_table` is that of the toy data.
    """

    yields: Results = field(default_factory=Results)
    branching: BranchingResults | None = None
    amplitudes: AmplitudeResults | None = None
    profiles: Profiles | None = None
    model_building: Sequence[ModelBuildingResults] = ()
    pull_studies: Sequence[PullStudy] = ()
    yield_toys: Mapping[str, FittedToys] = field(default_factory=dict)
    variations: Sequence[VariationResult] = ()
    decay_table: TableFractions | None = None
    optimised: OptimisedCuts | None = None


def _amplitude_results(outputs: StageOutputs) -> Results:
    results = outputs.amplitudes.results if outputs.amplitudes else Results()
    intervals, by_key = outputs.profiles.intervals if outputs.profiles else {}, results.by_key()
    return results.updated(
        by_key[key].with_numbers(lower=interval.lower, upper=interval.upper)
        for key, interval in intervals.items()
    )


def _with_generated(setup: SummarySetup, outputs: StageOutputs) -> BranchingResults | None:
    """The generated value would lift a blinding, and a search does not measure one."""
    branching, table = outputs.branching, outputs.decay_table
    if not (branching and table and setup.toy_signal) or setup.blinding or setup.branching.limit:
        return branching
    generated = table.branching_fraction(setup.toy_signal)
    total = branching.branching_fraction.with_numbers(generated=generated)
    return branching.replace(branching_fraction=total)


def _closure(total: Quantity) -> dict[str, Chi2Test]:
    if total.generated is None:
        return {}
    miss, variance = total.value - total.generated, total.statistical_error() ** 2
    return {"branching_fraction": closure(np.array([miss]), np.array([[variance]]))}


def new_warnings(setup: SummarySetup, outputs: StageOutputs) -> Iterator[str]:
    """Yield the doubts about the settings that only the results can raise."""
    value = outputs.branching.branching_fraction.value if outputs.branching else 0
    # Without tags, the other meson is signal too in a share `value` of the signal MC.
    if setup.counts_forced_only and value > _NEGLIGIBLE:
        yield (
            f"ntuples.signal_mc: the result is about {100 * value:.0f}% too low if the generated "
            "count leaves out the signal decays of the meson that is not forced; count those too, "
            "and add generated_per: decay"
        )
    if setup.toy_signal and outputs.decay_table:
        stated, forced = setup.branching.subdecays, outputs.decay_table.subdecays(setup.toy_signal)
        if abs(stated - forced) > _NEGLIGIBLE * forced:
            yield (
                f"branching.subdecays: it is {stated:g}, but the sub-decays that the toy forces "
                f"have {forced:.4g} in its decay table, so the result is {forced / stated:.3g} "
                "times what was generated; correct it"
            )


def _main_pulls(
    study: PullStudy | None, yields: Mapping[str, YieldStudyResults]
) -> dict[str, Pull]:
    largest = {
        f"yields.{name}": Pull(**study.levels[-1].given(*Pull.model_fields))
        for name, study in yields.items()
    }
    return (study.pulls if study else {}) | largest


def _main_shifts(name: str, variations: Sequence[VariationResult]) -> dict[str, MainShift]:
    return {
        result.variation: MainShift(source=str(result.source), **by_name[name].given())
        for result in variations
        for key, by_name in result.results.items()
        if key in (kinds.BRANCHING_FRACTIONS.key, kinds.STATISTICAL_LIMITS.key)
        and "branching" in result.stages
    }


def _limit(
    setup: SummarySetup, outputs: StageOutputs, sensitivity: Quantity, settings: Limit
) -> UpperLimit:
    assert outputs.branching is not None
    # A variation that keeps the sensitivity changes only the fit. The smearing cannot account for
    # it, so it competes for the largest limit whatever its source's rule.
    alternatives = [
        result
        for result in outputs.variations
        if result.source is not None
        if setup.sources[result.source].rule == "largest_limit"
        or result.sensitivity == outputs.branching.sensitivity
    ]
    systematic = sensitivity.error("syst") / sensitivity.value
    limit = final_limit(outputs.branching, alternatives, systematic, settings)
    expected = {
        quantile: count * sensitivity.value
        for study in outputs.yield_toys.values()
        if settings.method == "bayesian"  # the toys store only their own likelihoods
        for quantile, count in expected_limits(study.toys, settings.confidence, systematic).items()
    }
    return limit.replace(expected=expected) if expected else limit


def _reweighting(projections: Sequence[Projection]) -> dict[str, Chi2Test]:
    """Test the reweighted MC against the data, in the mass of each pair of daughters."""
    tests = {}
    for plot in projections:
        if agreement := fit_chi2(plot):
            name, (chi2, bins) = f"M({' '.join(plot.daughters)})", agreement
            name += "'" * (name in tests)  # two daughters may be alike
            tests[name] = chi2_test(chi2, bins)
    return tests


def _scan_limits(optima: Sequence[Optimum]) -> ScanLimits:
    return ScanLimits(
        values=sum(len(optimum.values) for optimum in optima),
        at_limits=Counter(name for optimum in optima for name in optimum.at_limits()),
    )


def _with_details(summary: Summary, setup: SummarySetup, outputs: StageOutputs) -> Summary:
    """Add the parts of the stages' records that a reader of the results needs."""
    if branching := outputs.branching:
        summary = summary.replace(
            **branching.given(*BranchingInputs.model_fields.keys() - {"results"})
        )
    if branching and branching.projections:
        summary = summary.replace(reweighting=_reweighting(branching.projections))
    if outputs.optimised:
        limits = {name: _scan_limits(optima) for name, optima in outputs.optimised.cuts.items()}
        summary = summary.replace(optimised_cuts=limits)
    if amplitudes := outputs.amplitudes:
        summary = summary.replace(
            **amplitudes.given("fit", "interference", "correlations"),
            closure=summary.closure | amplitudes.closure,
        )
    for building in outputs.model_building:
        summary = summary.replace(**building.given("significances", "candidates"))
    if branching and (paper := setup.published):
        summary = summary.replace(
            from_printed_inputs=from_printed_inputs(setup.name, paper, setup.branching),
            products_from_printed_inputs=printed_products(paper, setup.branching),
        )
    return summary


def summarise(setup: SummarySetup, outputs: StageOutputs) -> tuple[Summary, SignalShifts]:
    """Return a signal's summary, and the shifts from which its systematic uncertainties came."""
    branching, limit = _with_generated(setup, outputs), setup.branching.limit
    fitted = outputs.yields | _amplitude_results(outputs)
    nominal = Measured(setup.name, setup.branching, branching, fitted, setup.blinding)
    pull_studies = {study.study: study for study in outputs.pull_studies}
    confidence = limit.confidence if limit and limit.method == "bayesian" else None
    observed = branching.significance if branching else None
    yield_studies = {
        name: summarise_yields(study, confidence, observed)
        for name, study in outputs.yield_toys.items()
    }
    variations = [result for result in outputs.variations if result.source is not None]
    evaluator = SourceEvaluator(
        nominal, setup.daughters, pull_studies, yield_studies, setup.tag_decays
    )
    shifts = evaluator.shifts(setup.sources, variations)
    systematics = totals(shifts.sources, list(nominal.varied.by_key()), setup.left_out)
    results = with_totals(nominal.results, systematics, shifts.sources.values())
    summary = Summary(
        analysis=setup.name,
        data=setup.data,
        blinded=setup.blinding is not None,
        results=results,
        warnings=[*setup.warnings, *new_warnings(setup, outputs)],
        closure=_closure(branching.branching_fraction) if branching else {},
        systematics=systematics.replace(
            variations=_main_shifts(setup.name, variations),
            goodness={r.variation: worst for r in variations if (worst := r.worst_fit())},
        ),
        checks={
            check: consistency([part for part in outputs.variations if part.check == check])
            for check in dict.fromkeys(part.check for part in outputs.variations if part.check)
        },
        pulls=_main_pulls(pull_studies.get(setup.largest_study or ""), yield_studies),
        pull_studies=pull_studies,
        yield_studies=yield_studies,
        corrections={
            name: AppliedCorrection(particles=correction.particles, ratio=correction.ratio)
            for name, correction in setup.corrections.items()
        },
        luminosity_scales=setup.scales,
    )
    if limit is not None:
        sensitivity = results[kinds.SENSITIVITIES][setup.name]
        summary = summary.replace(limits={setup.name: _limit(setup, outputs, sensitivity, limit)})
    return _with_details(summary, setup, outputs), shifts
