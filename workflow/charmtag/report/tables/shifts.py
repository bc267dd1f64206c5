"""The tables of systematic uncertainties, of consistency checks, and of one variation."""

from collections.abc import Iterator

from charmtag.branching.printed import printed_systematic
from charmtag.branching.settings import Published
from charmtag.report.tables.cells import (
    Summary,
    estimate,
    printed,
    signed,
    triangle,
    uncertainty,
    unit_for,
)
from charmtag.report.tables.rounding import fixed
from charmtag.report.tables.table_layout import Sheet, sheet

_IN_ERRORS = {
    "phases": "phases",
    "fractions": "fit fractions",
    "parts": "parts",
    "parameters": "lineshape parameters",
    "ratios": "ratios",
}
_IN_PERCENT = ("branching_fractions", "sensitivities", "ratios", "yields")
_NOT_SHOWN = ("magnitudes", "product_branching_fractions")
_TOTAL = "total"
_MARKS = {"quoted": " (quoted)", "mixed": " (of different kinds; see each signal)"}


def _by_source(summary: Summary) -> dict[str, Summary]:
    own = summary["systematics"]
    found = {
        name + _MARKS.get(each["kind"], ""): each["errors"] for name, each in own["sources"].items()
    }
    return found | {_TOTAL + (" (partial)" if own["partial"] else ""): own["total"]}


def _in_percent(summary: Summary, paper: Published | None) -> Sheet:
    """The paper's are those of the first result."""
    theirs = {}
    if paper and paper.systematics:
        theirs = {name: printed([own], 100, 1) for name, own in paper.systematics.items()}
        theirs[_TOTAL] = fixed(100 * printed_systematic(paper), 1)
    values = {
        f"{kind}.{name}": result["value"]
        for kind in _IN_PERCENT
        for name, result in summary.get(kind, {}).items()
        if result["value"] and f"{kind}.{name}" in summary["systematics"]["total"]
    }
    rows = [
        [
            source,
            *(_share(errors.get(key), abs(value) / 100) for key, value in values.items()),
            theirs.get(source.split()[0]),
        ]
        for source, errors in _by_source(summary).items()
        if errors.keys() & values.keys()
    ]
    left_out = [name for name in summary["systematics"]["left_out"] if name in theirs and rows]
    rows[-1:-1] = [[f"{name} (left out)", *[""] * len(values), theirs[name]] for name in left_out]
    header = ["source", *(key.split(".", 1)[1] for key in values), "published"]
    return sheet("systematics", "systematics", "Systematic uncertainties (%)", header, rows)


def _share(error: float | None, unit: float) -> str:
    """Two decimals at most, or an error that cancels in a ratio would show its rounding noise."""
    if error is None:
        return ""
    return fixed(error / unit, 2) if error < 0.1 * unit else uncertainty(error / unit)


def _in_errors(summary: Summary) -> Iterator[Sheet]:
    sources = _by_source(summary)
    for kind, name_of_kind in _IN_ERRORS.items():
        rows = [
            [name, *(_share(each.get(f"{kind}.{name}"), own["stat"]) for each in sources.values())]
            for name, own in summary.get(kind, {}).items()
            if own.get("stat") and f"{kind}.{name}" in summary["systematics"]["total"]
        ]
        title = f"Systematic uncertainties of the {name_of_kind}, in statistical errors"
        yield sheet(f"systematics_of_{kind}", "systematics", title, ["", *sources], rows)


def _shifts(summary: Summary) -> Sheet:
    rows = [
        [
            name,
            own["source"],
            signed(fixed(100 * own["shift"] / own["nominal"], 2)),
            fixed(own.get("barlow"), 1),
        ]
        for name, own in summary["systematics"].get("variations", {}).items()
    ]
    moved = "the limit" if "limits" in summary else "the branching fraction"
    header = ["", "source", "%", "Barlow's test (σ)"]
    return sheet("shifts", "systematics", f"Each variation's shift of {moved}", header, rows)


def systematics(summary: Summary, paper: Published | None) -> Iterator[Sheet]:
    if summary["systematics"]["sources"]:
        yield _in_percent(summary, paper)
        yield from _in_errors(summary)
        yield _shifts(summary)


def correlations(summary: Summary) -> Sheet:
    title = "Correlations of the systematic uncertainties"
    found = summary["systematics"]["correlations"]
    return triangle("systematic_correlations", "systematics", title, found, 1, 2)


def checks(summary: Summary) -> Iterator[Sheet]:
    for name, check in summary["checks"].items():
        scale, unit = unit_for(own["value"] for own in check["parts"].values())
        rows = [(part, estimate(own, scale)) for part, own in check["parts"].items()]
        rows += [(part, f"FAILED: {problem}") for part, problem in check.get("failed", {}).items()]
        if "chi2" in check:
            test = f"χ² = {check['chi2']:.1f} for {check['ndof']}, p = {check['probability']:.3f}"
            rows.append(("agreement", test))
        header = ["", f"branching fraction ({unit})"]
        yield sheet(f"consistency_{name}", "checks", f"Consistency: {name}", header, rows)


def shift_table(variation: Summary) -> str:
    """Return what moved, as plain text for a terminal."""
    origin = ", toy data" if variation["data"] == "toy" else ""
    origin += ", blind" if variation.get("blinded") else ""
    stages = ", ".join(variation["stages"]) or "no stage"
    lines = [f"Variation {variation['variation']}{origin}; ran {stages}"]
    moved = {
        f"{kind}.{name}": own
        for kind, results in variation["results"].items()
        for name, own in results.items()
        if own.get("shift") and kind not in _NOT_SHOWN
    }
    width = max(map(len, moved), default=0)
    lines.append(
        f"{'':{width}} {'nominal':>11} {'shift':>11} {'in errors':>10} {'Barlow':>7}"
        if moved
        else "No result moved."
    )
    for key, own in moved.items():
        sigmas, test = fixed(own.get("in_errors"), 2), fixed(own.get("barlow"), 1)
        numbers = f"{own['nominal']:11.5g} {own['shift']:+11.2g}"
        lines.append(f"{key:{width}} {numbers} {sigmas:>10} {test:>7}".rstrip())
    return "\n".join(lines)
