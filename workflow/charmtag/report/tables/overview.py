"""The tables that only the page has: the main results, the toy's savings, and the provenance."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.report.labels import Labels
from charmtag.report.presentation import result_label
from charmtag.report.settings import ToySavings
from charmtag.report.tables.cells import Unit, printed, rate_unit, rounded_result, signed, unit_of
from charmtag.report.tables.results import (
    Papers,
    published_branching_fractions,
    published_ratios,
    published_values,
)
from charmtag.report.tables.rounding import fixed, rounded_limit, significant
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.results import kinds
from charmtag.results.branching_fraction import UpperLimit
from charmtag.results.quantity import Kind, Quantity
from charmtag.results.summary import Summary

RESULT_HEADER = [
    *("quantity", "unit", "value ± stat", "other stat", "syst"),
    *("generated", "difference (σ)", "published"),
]
Row = list[str]


class Provenance(NamedTuple):
    """How a summary was made. `code` and `sha256` are the hashes of its code and of its file.

    `versions` are by library, and `sources` holds the SHA-256 of each of the user's files.
    """

    seed: int
    code: str
    sha256: str
    versions: dict[str, str]
    sources: dict[str, str]


def _row(name: str, quantity: Quantity, unit: Unit, published: str) -> Row:
    shown, miss = rounded_result(quantity, unit.scale), None
    if quantity.statistical_error() and quantity.generated is not None:
        distance = quantity.distance_to(quantity.generated)
        side = quantity.upper if distance > 0 else quantity.lower
        miss = -distance / quantity.with_numbers(stat=side or quantity.stat).statistical_error()
    numbers = [shown.with_stat, shown.other, shown.syst, shown.generated, signed(fixed(miss, 1))]
    return [name, unit.name, *numbers, published]


def _limit_row(limit: UpperLimit, published: float | None) -> Row:
    median = limit.expected.get("median")
    scale, unit = rate_unit([limit.value, median, published])
    found = "blind" if limit.value is None else f"< {rounded_limit(scale * limit.value)}"
    found += f" (expected {rounded_limit(scale * median)})" if median else ""
    theirs = f"< {printed([published], scale, decimals=1)}" if published else ""
    return [
        f"limit at {100 * limit.confidence:g}% CL" + " by CLs" * (limit.method == "cls"),
        unit,
        found,
        "",
        "",
        "",
        "",
        theirs,
    ]


def _rows(
    summary: Summary, kind: Kind, noun: str, paper: Published | None, labels: Labels
) -> Iterator[Row]:
    unit = unit_of(kind, summary.results[kind])
    theirs = published_values(paper, kind, unit.scale)
    if kind == kinds.BRANCHING_FRACTIONS:
        theirs = published_branching_fractions(
            summary.analysis, {summary.analysis: paper}, unit.scale
        )
    for name, quantity in summary.results[kind].items():
        label = result_label(kind.key, name, labels)
        words = noun if name in ("", summary.analysis) else f"{noun} of {label}"
        yield _row(words, quantity, unit, theirs.get(name, ""))


def signal_rows(summary: Summary, paper: Published | None, labels: Labels) -> Iterator[Row]:
    """Yield a signal's main results: without a branching fraction, its fractions and yields."""
    for kind in summary.results.kinds:
        if kind.headline and kind.topic == "results":
            yield from _rows(summary, kind, kind.headline, paper, labels)
    for limit in summary.limits.values():
        yield _limit_row(limit, paper.limit if paper else None)
    if not summary.results[kinds.BRANCHING_FRACTIONS]:
        yield from _rows(summary, kinds.FRACTIONS, "fit fraction", paper, labels)
        yield from _rows(summary, kinds.YIELDS, "yield", paper, labels)


def ratio_rows(
    summary: Summary, ratios: Mapping[str, BranchingRatio], papers: Papers, labels: Labels
) -> Iterator[Row]:
    ours, theirs = summary.results[kinds.RATIOS], published_ratios(ratios, papers)
    for name in ratios:
        yield _row(labels.decays.get(name, name), ours[name], Unit(1, ""), theirs.get(name, ""))
    for kind in summary.results.kinds:
        if kind.headline and kind not in (kinds.BRANCHING_FRACTIONS, kinds.RATIOS):
            yield from _rows(summary, kind, kind.headline, None, labels)


def savings_tables(name: str, dataset: ToySavings) -> list[TextTable]:
    sizes = [(f"share of the luminosity for {k}", f"{n:g}") for k, n in dataset.scales.items()]
    sizes.append(("size of the inclusive MC, relative to the data", f"{dataset.mc_size:g}"))
    decays = [
        (
            label,
            "blind" if ours is None else f"{100 * ours:g}",
            theirs and f"{100 * theirs:g}",
            ours and theirs and significant(ours / theirs, 2),
        )
        for label, (ours, theirs) in dataset.decays.items()
    ]
    title = f"Branching fractions that {name} sets (%)"
    return [
        text_table("sizes", "results", f"Sizes of the toy dataset {name}", ["", "value"], sizes),
        text_table("decays", "results", title, ["", "generated", "published", "ratio"], decays),
    ]


def provenance_tables(signals: Mapping[str, Provenance]) -> list[TextTable]:
    versions = dict.fromkeys(item for made in signals.values() for item in made.versions.items())
    sources = {path: digest for made in signals.values() for path, digest in made.sources.items()}
    rows = [(name, made.seed, made.code, made.sha256) for name, made in signals.items()]
    header = ["", "seed", "hash of the summary's code", "SHA-256 of summary.json"]
    return [
        text_table("summaries", "checks", "Summaries", header, rows),
        text_table("versions", "checks", "Software", ["", "version"], versions),
        text_table("sources", "checks", "Your input files", ["", "SHA-256"], sources.items()),
    ]
