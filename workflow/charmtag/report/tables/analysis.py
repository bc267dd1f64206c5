"""All tables of an analysis, with our results beside the generated and the published values."""

from collections.abc import Iterator, Mapping

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.report.tables import amplitudes as amplitude_tables
from charmtag.report.tables import selection as selection_tables
from charmtag.report.tables import setup as setup_tables
from charmtag.report.tables import shifts as shift_tables
from charmtag.report.tables import yields as yield_tables
from charmtag.report.tables.cells import (
    Summary,
    compared,
    label_of,
    printed,
    rounded_result,
    unit_for,
)
from charmtag.report.tables.rounding import fixed, significant
from charmtag.report.tables.table_layout import Book, Sheet, book, sheet

Papers = Mapping[str, Published | None]


def _title(summary: Summary, name: str) -> str:
    return name + (": toy data" if summary["data"] == "toy" else "")


def _notes(summary: Summary, papers: Papers) -> Iterator[str]:
    if summary["blinded"]:
        yield "Blind: the signal's yield and all results carry hidden factors or offsets."
    if summary["data"] == "toy":
        scales = ", ".join(
            f"{name} {scale:g}" for name, scale in summary["luminosity_scales"].items()
        )
        yield f"These are results on toy data, not measurements. Luminosity scales: {scales}."
    if references := "; ".join(dict.fromkeys(own.reference for own in papers.values() if own)):
        yield f"Published values are from {references}, with their statistical errors."
    if summary["systematics"]["partial"]:
        yield (
            "The systematic totals are partial: this run has only the quick variations, and left "
            f"out {', '.join(summary['systematics']['left_out'])}."
        )


def _branching_fractions(summary: Summary, papers: Papers) -> Iterator[Sheet]:
    found, label = summary.get("branching_fractions", {}), label_of(summary)
    scale, unit = unit_for(own["value"] for own in found.values())
    theirs = {name: printed(own.branching_fraction, scale) for name, own in papers.items() if own}
    if paper := papers.get(summary["analysis"]):
        theirs |= {name: printed(own, scale) for name, own in paper.intermediate.items()}
    partial = ", with partial systematics" if summary["systematics"]["partial"] else ""
    title = f"Branching fractions ({unit}){partial}"
    yield compared("branching_fractions", "results", title, found, label, theirs, scale)
    yield yield_tables.limits(summary, papers)
    recomputed = summary.get("from_printed_inputs", {})
    scale, unit = unit_for(own["value"] for own in recomputed.values())
    shown = {name: rounded_result(own, scale) for name, own in recomputed.items()}
    yield sheet(
        "from_printed_inputs",
        "checks",
        f"Branching fractions from the paper's printed inputs ({unit})",
        ["", "value ± stat", "syst"],
        [(name, f"{own['value']} ± {own['stat']}", own["syst"]) for name, own in shown.items()],
    )


def _tests(summary: Summary) -> Sheet:
    tests = {
        f"closure of the {name.replace('_', ' ')}": own for name, own in summary["closure"].items()
    }
    if "fit" in summary:
        tests["goodness of the amplitude fit"] = summary["fit"]["goodness"]
    rows = [
        (
            name,
            fixed(own["chi2"], 1),
            own["ndof"],
            " to ".join(fixed(own[key], 4) for key in own if key.startswith("probability")),
        )
        for name, own in tests.items()
    ]
    return sheet("chi2_tests", "checks", "χ² tests", ["", "χ²", "degrees of freedom", "p"], rows)


def tables(
    summary: Summary,
    signal: str,
    paper: Published | None,
    setup: setup_tables.Setup,
    flows: Mapping[str, Summary],
    optimised: Mapping[str, list[Summary]],
) -> Book:
    papers = {summary["analysis"]: paper}
    sheets = [
        *_branching_fractions(summary, papers),
        _tests(summary),
        *setup_tables.sheets(setup),
        *(amplitude_tables.sheets(summary, paper) if "fit" in summary else ()),
        *yield_tables.signal(summary, paper),
        *yield_tables.tags(summary, paper),
        *yield_tables.toys(summary),
        *shift_tables.systematics(summary, paper),
        *shift_tables.checks(summary),
        *selection_tables.optimised_cuts(optimised),
        *selection_tables.cut_flows(flows),
    ]
    return book(_title(summary, signal), _notes(summary, papers), sheets)


def combined_tables(
    summary: Summary,
    signals: Mapping[str, Summary],
    papers: Papers,
    ratios: Mapping[str, BranchingRatio],
) -> Book:
    label = label_of(summary)
    values = {
        name: own.branching_fraction[0]
        for name, own in papers.items()
        if own and own.branching_fraction
    }
    theirs = {
        name: significant(values[own.numerator] / values[own.denominator])
        for name, own in ratios.items()
        if {own.numerator, own.denominator} <= values.keys()
    }
    title = "Ratios of branching fractions"
    sheets = [
        *_branching_fractions(summary, papers),
        compared("ratios", "results", title, summary["ratios"], label, theirs),
        yield_tables.signals(signals, papers, label),
        *shift_tables.systematics(summary, None),
        shift_tables.correlations(summary),
        _tests(summary),
    ]
    return book(_title(summary, summary["analysis"]), _notes(summary, papers), sheets)
