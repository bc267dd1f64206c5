"""All tables of an analysis, with our results beside the generated and the published values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.report.selection_records import CutFlows, OptimisedCuts
from charmtag.report.tables import amplitudes, results, selection, shifts, yields
from charmtag.report.tables.binned import binned_tables
from charmtag.report.tables.results import Papers
from charmtag.report.tables.rounding import fixed
from charmtag.report.tables.setup import Setup, setup_tables
from charmtag.report.tables.table_layout import TableSet, TextTable, arranged, text_table
from charmtag.results.summary import Summary


def _notes(summary: Summary, papers: Papers) -> Iterator[str]:
    if summary.blinded:
        yield "Blind: the signal's yield and all results carry hidden factors or offsets."
    if summary.data == "toy":
        scales = ", ".join(
            f"“{name}” {scale:g}" for name, scale in summary.luminosity_scales.items()
        )
        yield f"These are results on toy data, not measurements. Luminosity scales: {scales}."
    if references := "; ".join(dict.fromkeys(p.reference for p in papers.values() if p)):
        yield (
            f"Published values are from {references}, with their statistical error, and then any "
            "systematic one."
        )
    if any(quantity.other_error() for quantity in summary.results):
        yield (
            "The errors of a result add up in quadrature. “Other stat” is the statistical error of "
            "the MC, the tags and the fitted inputs, where no systematic source counts it."
        )
    if summary.systematics.partial:
        yield (
            "The systematic totals are partial: this run has only the quick variations, and left "
            f"out {', '.join(summary.systematics.left_out)}."
        )


def _table_set(
    summary: Summary, name: str, papers: Papers, tables: Iterable[TextTable]
) -> TableSet:
    return TableSet(
        data=summary.data,
        blinded=summary.blinded,
        title=name + ": toy data" * (summary.data == "toy"),
        notes=list(_notes(summary, papers)),
        tables=arranged(tables),
    )


def _chi2_tests(summary: Summary) -> TextTable:
    tests = {f"closure of the {k.replace('_', ' ')}": test for k, test in summary.closure.items()}
    if summary.fit:
        tests["goodness of the amplitude fit"] = summary.fit.goodness
        if unbinned := summary.fit.unbinned_goodness:
            tests["the same, without bins"] = unbinned
    tests |= {f"Dalitz reweighting in {mass}": test for mass, test in summary.reweighting.items()}
    rows = []
    for name, test in tests.items():
        bounds = (fixed(bound, 4) for bound in (test.probability, test.probability_at_most))
        rows.append((name, fixed(test.chi2, 1), test.ndof, " to ".join(filter(None, bounds))))
    header = ["", "χ²", "degrees of freedom", "p"]
    return text_table("chi2_tests", "checks", "χ² tests", header, rows)


def signal_tables(
    summary: Summary,
    decay: str,
    paper: Published | None,
    setup: Setup,
    flows: Sequence[CutFlows],
    optimised: OptimisedCuts | None,
) -> TableSet:
    """Return the tables of one signal, under its `decay` as their title."""
    papers = {summary.analysis: paper}
    tables = [
        *results.branching_fractions(summary, papers),
        _chi2_tests(summary),
        *setup_tables(setup),
        amplitudes.amplitude_table(summary),
        *results.other_results(summary, paper),
        *binned_tables(summary),
        *amplitudes.fit_tables(summary, paper),
        *yields.tags(summary, paper),
        *yields.signal(summary, paper),
        *yields.toys(summary),
        *shifts.systematics(summary, paper),
        *shifts.checks(summary),
        *selection.optimised_cuts(optimised.cuts if optimised else {}),
        *selection.cut_flows(flows),
    ]
    return _table_set(summary, decay, papers, tables)


def joint_tables(
    summary: Summary,
    signals: Mapping[str, Summary],
    papers: Papers,
    ratios: Mapping[str, BranchingRatio],
) -> TableSet:
    """Return the tables of a joint `summary`, given those of its `signals`."""
    tables = [
        results.modes(summary, signals),
        *results.branching_fractions(summary, papers),
        results.branching_ratios(summary, ratios, papers),
        *results.jointly_derived(summary),
        *binned_tables(summary),
        yields.signals(summary, signals, papers),
        *shifts.systematics(summary, None),
        shifts.correlations(summary),
        _chi2_tests(summary),
    ]
    return _table_set(summary, summary.analysis, papers, tables)
