"""The tables of systematic uncertainties, of consistency checks, and of one variation."""

from collections.abc import Iterator

from charmtag.report.markdown import Summary, estimate, pair, table, unit_for

_IN_ERRORS = {
    "phases": "phases",
    "fractions": "fit fractions",
    "parts": "parts",
    "parameters": "lineshape parameters",
}
_IN_PERCENT = ("branching_fractions", "sensitivities", "ratios", "yields")
_NOT_SHOWN = ("magnitudes", "product_branching_fractions")
_TOTAL = "**total**"
_MARKS = {"quoted": " (quoted)", "mixed": " (of different kinds; see each signal)"}


def _by_source(summary: Summary) -> dict[str, Summary]:
    own = summary["systematics"]
    found = {
        name + _MARKS.get(each["kind"], ""): each["errors"] for name, each in own["sources"].items()
    }
    return found | {_TOTAL + (" (partial)" if own["partial"] else ""): own["total"]}


def systematics(summary: Summary, printed: Summary) -> Iterator[str]:
    """`printed` holds a paper's relative uncertainties of the first result, by source."""
    own, sources = summary["systematics"], _by_source(summary)
    if own["partial"]:
        yield (
            "The systematic totals are **partial**: this run has `variations: quick`, and left out "
            f"{', '.join(own['left_out'])}.\n"
        )
    if not own["sources"]:
        return
    values = {
        f"{kind}.{name}": result["value"]
        for kind in _IN_PERCENT
        for name, result in summary.get(kind, {}).items()
        if f"{kind}.{name}" in own["total"]
    }
    rows = [
        [
            source,
            *(pair([errors.get(key)], 100 / abs(value)) for key, value in values.items()),
            pair([printed.get(source.split()[0])], 100, 1),
        ]
        for source, errors in sources.items()
        if errors.keys() & values.keys()
    ]
    header = ["source", *(key.split(".", 1)[1] for key in values), "published"]
    yield table("Systematic uncertainties (%)", header, rows)
    for kind, title in _IN_ERRORS.items():
        rows = [
            [
                name,
                *(
                    pair([errors.get(f"{kind}.{name}")], 1 / result["stat"])
                    for errors in sources.values()
                ),
            ]
            for name, result in summary.get(kind, {}).items()
            if result.get("stat") and f"{kind}.{name}" in own["total"]
        ]
        yield table(
            f"Systematic uncertainties of the {title}, in statistical errors", ["", *sources], rows
        )
    rows = [
        [
            name,
            each["source"],
            f"{100 * each['shift'] / each['nominal']:+.2f}",
            pair([each.get("barlow")], digits=1),
        ]
        for name, each in own.get("variations", {}).items()
    ]
    title = "the limit" if "limits" in summary else "the branching fraction"
    yield table(
        f"Each variation's shift of {title}", ["", "source", "%", "Barlow's test (σ)"], rows
    )


def checks(summary: Summary) -> Iterator[str]:
    for name, check in summary["checks"].items():
        scale, unit = unit_for(own["value"] for own in check["parts"].values())
        rows = [(part, estimate(own, scale, 3)) for part, own in check["parts"].items()]
        rows += [(part, f"FAILED: {problem}") for part, problem in check.get("failed", {}).items()]
        if "chi2" in check:
            rows.append(
                (
                    "agreement",
                    f"χ² = {check['chi2']:.1f} for {check['ndof']}, p = {check['probability']:.3f}",
                )
            )
        yield table(f"Consistency: {name}", ["", f"branching fraction ({unit})"], rows)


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
        sigmas, test = pair([own.get("in_errors")]), pair([own.get("barlow")], digits=1)
        numbers = f"{own['nominal']:11.5g} {own['shift']:+11.2g}"
        lines.append(f"{key:{width}} {numbers} {sigmas:>10} {test:>7}".rstrip())
    return "\n".join(lines)
