"""The tables of systematic uncertainties and of consistency checks."""

from collections.abc import Iterator

from charmtag.branching.printed import printed_systematic
from charmtag.branching.settings import Published
from charmtag.report.tables.cells import estimate, printed, signed, triangle, uncertainty, unit_of
from charmtag.report.tables.rounding import fixed
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.results.kinds import BRANCHING_FRACTIONS
from charmtag.results.summary import Summary
from charmtag.results.uncertainties import Systematics

_TOTAL = "total"
_MARKS = {"quoted": " (quoted)", "mixed": " (of different kinds; see each signal)"}


def _by_source(systematics: Systematics) -> dict[str, dict[str, float]]:
    found = {
        name + _MARKS.get(source.kind, ""): source.errors
        for name, source in systematics.sources.items()
    }
    return found | {_TOTAL + " (partial)" * systematics.partial: systematics.total}


def _in_percent(summary: Summary, paper: Published | None) -> TextTable:
    """The published column belongs to the first result, which is the total branching fraction."""
    systematics, theirs = summary.systematics, {}
    if paper and paper.systematics:
        theirs = {name: printed([error], 100, 1) for name, error in paper.systematics.items()}
        theirs[_TOTAL] = fixed(100 * printed_systematic(paper), 1)
    shown = [
        quantity
        for quantity in summary.results
        if "percent" in quantity.kind.shifts_in
        and quantity.value
        and quantity.key in systematics.total
    ]
    rows = [
        [
            source,
            *(_share(errors.get(q.key), abs(q.value) / 100) for q in shown),
            theirs.get(source.split()[0]),
        ]
        for source, errors in _by_source(systematics).items()
        if any(quantity.key in errors for quantity in shown)
    ]
    left_out = [name for name in systematics.left_out if name in theirs and rows]
    rows[-1:-1] = [[f"{name} (left out)", *[""] * len(shown), theirs[name]] for name in left_out]
    header = ["source", *(q.name or q.kind.label for q in shown), "published"]
    return text_table("systematics", "systematics", "Systematic uncertainties (%)", header, rows)


def _share(error: float | None, unit: float) -> str:
    """Two decimals at most, or an error that cancels in a ratio would show its rounding noise."""
    if error is None:
        return ""
    return fixed(error / unit, 2) if error < 0.1 * unit else uncertainty(error / unit)


def _in_errors(summary: Summary) -> Iterator[TextTable]:
    sources = _by_source(summary.systematics)
    for kind in (kind for kind in summary.results.kinds if "statistical errors" in kind.shifts_in):
        rows = [
            [name, *(_share(errors.get(q.key), q.stat) for errors in sources.values())]
            for name, q in summary.results[kind].items()
            if q.stat and q.key in summary.systematics.total
        ]
        # A label like "CP asymmetries" keeps its capitals within a sentence.
        label = kind.label[0].lower() + kind.label[1:] if kind.label[1:2].islower() else kind.label
        title = f"Systematic uncertainties of the {label}, in statistical errors"
        yield text_table(f"systematics_of_{kind.key}", "systematics", title, ["", *sources], rows)


def _shifts(summary: Summary) -> TextTable:
    rows = [
        [
            name,
            main.source,
            signed(fixed(100 * main.shift / main.nominal, 2)),
            fixed(main.barlow, 1),
        ]
        for name, main in summary.systematics.variations.items()
    ]
    title = f"Each variation's shift of the {'limit' if summary.limits else 'branching fraction'}"
    return text_table(
        "shifts", "systematics", title, ["", "source", "%", "Barlow's test (σ)"], rows
    )


def systematics(summary: Summary, paper: Published | None) -> Iterator[TextTable]:
    if summary.systematics.sources:
        yield _in_percent(summary, paper)
        yield from _in_errors(summary)
        yield _shifts(summary)


def correlations(summary: Summary) -> TextTable:
    title, found = "Correlations of the systematic uncertainties", summary.systematics.correlations
    return triangle("systematic_correlations", "systematics", title, found, 1, 2)


def checks(summary: Summary) -> Iterator[TextTable]:
    for name, check in summary.checks.items():
        scale, unit = unit_of(BRANCHING_FRACTIONS, check.parts)
        rows = [(part, estimate(quantity, scale)) for part, quantity in check.parts.items()]
        rows += [(part, f"FAILED: {problem}") for part, problem in check.failed.items()]
        if check.chi2 is not None:
            test = f"χ² = {check.chi2:.1f} for {check.ndof}, p = {check.probability:.3f}"
            rows.append(("agreement", test))
        header = ["", f"branching fraction ({unit})"]
        yield text_table(f"consistency_{name}", "checks", f"Consistency: {name}", header, rows)
