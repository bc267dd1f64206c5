"""The tables that only the page has: the main results, the toy's savings, and the provenance."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.report.tables.cells import Summary, printed, rounded_result, signed, unit_for
from charmtag.report.tables.rounding import fixed, rounded_limit, significant
from charmtag.report.tables.table_layout import Sheet, sheet
from charmtag.results.quantity import STATISTICAL

RESULT_HEADER = [
    *("quantity", "unit", "value ± stat", "other stat", "syst"),
    *("generated", "difference (σ)", "published"),
]
Row = list[str]


def _row(quantity: str, own: Summary, scale: float, unit: str, published: str) -> Row:
    shown, error = rounded_result(own, scale), math.hypot(*(own.get(k) or 0 for k in STATISTICAL))
    miss = (own["value"] - own["generated"]) / error if error and "generated" in own else None
    value = " ± ".join(filter(None, (shown["value"], shown["stat"])))
    numbers = [shown[key] for key in ("other", "syst", "generated")]
    return [quantity, unit, value, *numbers, signed(fixed(miss, 1)), published]


def _limit_row(limit: Summary, published: float | None) -> Row:
    median = limit.get("expected", {}).get("median")
    scale, unit = unit_for([limit["value"], median, published])
    found = "blind" if limit["value"] is None else f"< {rounded_limit(scale * limit['value'])}"
    found += f" (expected {rounded_limit(scale * median)})" if median else ""
    theirs = f"< {printed([published], scale, decimals=1)}" if published else ""
    return [f"limit at {100 * limit['confidence']:g}% CL", unit, found, "", "", "", "", theirs]


def signal_rows(summary: Summary, paper: Published | None) -> Iterator[Row]:
    """Without a branching fraction, the fit fractions and the yields are the main results."""
    found = summary.get("branching_fractions", {})
    scale, unit = unit_for(own["value"] for own in found.values())
    for name, own in found.items():
        if name == summary["analysis"]:
            theirs = printed(paper.branching_fraction if paper else None, scale)
            yield _row("branching fraction", own, scale, unit, theirs)
        else:
            theirs = printed(paper.intermediate.get(name) if paper else None, scale)
            yield _row(f"branching fraction of {name}", own, scale, unit, theirs)
    for limit in summary.get("limits", {}).values():
        yield _limit_row(limit, paper.limit if paper else None)
    for name, own in {} if found else summary.get("fractions", {}).items():
        theirs = printed(paper.fractions.get(name) if paper else None, 100)
        yield _row(f"fit fraction of {name}", own, 100, "%", theirs)
    for name, own in summary.get("yields", {}).items():
        yield _row(f"yield of {name}", own, 1, "", "")


def ratio_rows(
    summary: Summary, ratios: Mapping[str, BranchingRatio], papers: Mapping[str, Published | None]
) -> Iterator[Row]:
    values = {
        k: own.branching_fraction[0] for k, own in papers.items() if own and own.branching_fraction
    }
    for name, own in ratios.items():
        top, bottom = values.get(own.numerator), values.get(own.denominator)
        theirs = significant(top / bottom) if top and bottom else ""
        quantity = f"{name} = {own.numerator} / {own.denominator}"
        yield _row(quantity, summary["ratios"][name], 1, "", theirs)


def savings(name: str, dataset: Mapping[str, Any]) -> list[Sheet]:
    """A blind signal's generated branching fraction is None."""
    sizes = [(f"share of the luminosity for {k}", f"{n:g}") for k, n in dataset["scales"].items()]
    sizes.append(("size of the inclusive MC, relative to the data", f"{dataset['mc_size']:g}"))
    decays = [
        (
            label,
            "blind" if ours is None else f"{100 * ours:g}",
            theirs and f"{100 * theirs:g}",
            ours and theirs and significant(ours / theirs, 2),
        )
        for label, (ours, theirs) in dataset["decays"].items()
    ]
    title = f"Branching fractions that {name} sets (%)"
    return [
        sheet("sizes", "results", f"Sizes of the toy dataset {name}", ["", "value"], sizes),
        sheet("decays", "results", title, ["", "generated", "published", "ratio"], decays),
    ]


def provenance_sheets(records: Mapping[str, Mapping[str, Any]]) -> list[Sheet]:
    """`records` holds each signal's summary's provenance, with that file's `sha256`."""
    versions = {own: None for record in records.values() for own in record["versions"].items()}
    sources = {k: n for record in records.values() for k, n in record["sources"].items()}
    rows = [
        (name, own["config"]["seed"], own["code"], own["sha256"]) for name, own in records.items()
    ]
    header = ["", "seed", "hash of the summary's code", "SHA-256 of summary.json"]
    return [
        sheet("summaries", "checks", "Summaries", header, rows),
        sheet("versions", "checks", "Software", ["", "version"], versions),
        sheet("sources", "checks", "Your input files", ["", "SHA-256"], sources.items()),
    ]
