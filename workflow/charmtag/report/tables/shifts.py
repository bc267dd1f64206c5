"""The tables of systematic uncertainties and of consistency checks."""

from collections.abc import Iterator

from charmtag.branching.printed import printed_systematic
from charmtag.branching.settings import Published
from charmtag.report.tables.cells import estimate, printed, signed, triangle, unit_of
from charmtag.report.tables.rounding import fixed, significant
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.results.kinds import BRANCHING_FRACTIONS, FRACTIONS, PARTS
from charmtag.results.quantity import Kind
from charmtag.results.summary import Summary
from charmtag.results.uncertainties import NOISE_SIGMAS, MainShift, SourceErrors, Systematics

_TOTAL = "total"
_MARKS = {"quoted": " (quoted)", "mixed": " (of different kinds; see each signal)"}
_NOISE_MARK = "*"


def _by_source(systematics: Systematics) -> dict[str, SourceErrors]:
    found = {name + _MARKS.get(s.kind, ""): s for name, s in systematics.sources.items()}
    total = SourceErrors(kind=_TOTAL, errors=systematics.total)
    return found | {_TOTAL + " (partial)" * systematics.partial: total}


def _budget_table(key: str, title: str, header: list[str], rows: list[list[str]]) -> TextTable:
    if any(cell.endswith(_NOISE_MARK) for row in rows for cell in row[1:]):
        title += f"; {_NOISE_MARK} is within {NOISE_SIGMAS}σ of its own statistical noise"
    return text_table(key, "systematics", title, header, rows)


def _published_in_percent(paper: Published | None) -> dict[str, str]:
    if paper is None:
        return {}
    theirs = {name: printed([error], 100, 1) for name, error in paper.systematics.items()}
    if paper.total_systematic:
        theirs[_TOTAL] = printed([paper.total_systematic], 100, 1)
    elif theirs:
        theirs[_TOTAL] = f"{fixed(100 * printed_systematic(paper), 1)} (derived)"
    return theirs


def _in_percent(summary: Summary, paper: Published | None) -> TextTable:
    """The published column belongs to the first result, which is the total branching fraction."""
    systematics, theirs = summary.systematics, _published_in_percent(paper)
    shown = [
        quantity
        for quantity in summary.results
        if "percent" in quantity.kind.shifts_in
        and quantity.value
        and quantity.key in systematics.total
    ]
    rows = [
        [
            name,
            *(_share(source, q.key, abs(q.value) / 100) for q in shown),
            theirs.get(name.split()[0], ""),
        ]
        for name, source in _by_source(systematics).items()
        if any(quantity.key in source.errors for quantity in shown)
    ]
    left_out = [name for name in systematics.left_out if name in theirs and rows]
    rows[-1:-1] = [[f"{name} (left out)", *[""] * len(shown), theirs[name]] for name in left_out]
    header = ["source", *(q.name or q.kind.label for q in shown), "published"]
    return _budget_table("systematics", "Systematic uncertainties (%)", header, rows)


def _share(source: SourceErrors, key: str, unit: float) -> str:
    """Two digits, so that the sources add up to the total, but no more than two decimals.

    An error that cancels in a ratio would otherwise show its rounding noise.
    """
    if key not in source.errors:
        return ""
    share = source.errors[key] / unit
    text = fixed(share, 2) if share < 0.1 else significant(share, 2)
    return text + _NOISE_MARK * (key in source.only_noise)


def _published_in_errors(paper: Published | None, kind: Kind) -> dict[str, dict[str, str]]:
    """Return a paper's uncertainties of one kind, by result and by source."""
    if not (budget := paper and paper.amplitude_systematics):
        return {}
    by_name = getattr(budget, (FRACTIONS if kind == PARTS else kind).key, {})
    return {
        name: {key: printed([n], decimals=2) for key, n in zip(budget.sources, row, strict=True)}
        for name, row in by_name.items()
    }


def _in_errors(summary: Summary, paper: Published | None) -> Iterator[TextTable]:
    sources = _by_source(summary.systematics)
    left_out = {
        f"{name} (left out)": SourceErrors(kind="varied", errors={})
        for name in summary.systematics.left_out
    }
    *listed, total = sources.items()
    sources = dict([*listed, *left_out.items(), total])
    for kind in (kind for kind in summary.results.kinds if "statistical errors" in kind.shifts_in):
        rows, theirs = [], _published_in_errors(paper, kind)
        for name, q in summary.results[kind].items():
            if q.stat and q.key in summary.systematics.total:
                rows.append([name, *(_share(found, q.key, q.stat) for found in sources.values())])
                if name in theirs:
                    cells = (theirs[name].get(source.split()[0], "") for source in sources)
                    rows.append([f"{name}, published", *cells])
        # A label like "CP asymmetries" keeps its capitals within a sentence.
        label = kind.label[0].lower() + kind.label[1:] if kind.label[1:2].islower() else kind.label
        title = f"Systematic uncertainties of the {label}, in units of their statistical errors"
        yield _budget_table(f"systematics_of_{kind.key}", title, ["", *sources], rows)


def _shifts(summary: Summary) -> TextTable:
    def row(name: str, main: MainShift) -> list[str]:
        cells = [name, main.source, signed(fixed(100 * main.shift / main.nominal, 2))]
        if main.shift_error is None:
            return [*cells, "", "", fixed(main.barlow, 1)]
        is_noise = abs(main.shift) < NOISE_SIGMAS * main.shift_error
        error = fixed(100 * main.shift_error / abs(main.nominal), 2)
        return [*cells, error, "yes" if is_noise else "no", fixed(main.barlow, 1)]

    rows = [row(*item) for item in summary.systematics.variations.items()]
    title = f"Each variation's shift of the {'limit' if summary.limits else 'branching fraction'}"
    header = [
        "variation",
        "source",
        "shift (%)",
        "its statistical error",
        "only noise",
        "Barlow's test (σ)",
    ]
    return text_table("shifts", "systematics", title, header, rows)


def _goodness(summary: Summary) -> TextTable:
    rows = [
        [
            name,
            worst.fit,
            f"{fixed(worst.chi2, 0)}/{worst.ndof}",
            worst.nominal_ndof and f"{fixed(worst.nominal_chi2, 0)}/{worst.nominal_ndof}",
            signed(fixed(worst.delta_nll, 1)),
            f"{worst.rejected_fits} of {worst.fits}" * worst.rejected,
        ]
        for name, worst in summary.systematics.goodness.items()
    ]
    title = "Each variation's goodness of fit, in the fit that it worsens most"
    header = ["variation", "fit", "χ²/ndof", "nominal", "ΔNLL", "fits that the data reject"]
    return text_table("variation_goodness", "systematics", title, header, rows)


def systematics(summary: Summary, paper: Published | None) -> Iterator[TextTable]:
    if summary.systematics.sources:
        yield _in_percent(summary, paper)
        yield from _in_errors(summary, paper)
        yield from (_shifts(summary), _goodness(summary))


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
        yield text_table(
            f"consistency_{name}", "checks", f"Consistency check “{name}”", header, rows
        )
