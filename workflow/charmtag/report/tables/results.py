"""The tables of results. Each kind gets one, unless it shares a table with other numbers."""

from collections.abc import Iterator, Mapping

from charmtag.branching.asymmetry import ASYMMETRIES
from charmtag.branching.settings import BranchingRatio, Published
from charmtag.report.tables.cells import (
    estimate,
    label_of,
    printed,
    rate_unit,
    result_table,
    rounded_result,
    times,
    uncertainty,
    unit_of,
    yield_heading,
)
from charmtag.report.tables.rounding import fixed, rounded_limit
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.report.tables.yields import IN_THE_SIGNALS_TABLE, all_tags
from charmtag.results import kinds
from charmtag.results.branching_fraction import UpperLimit
from charmtag.results.quantity import Kind, Quantity
from charmtag.results.summary import Summary

Papers = Mapping[str, Published | None]  # by signal
_WITH_A_LAYOUT_OF_THEIR_OWN = (
    *(kinds.BRANCHING_FRACTIONS, kinds.PRODUCTS, kinds.RATIOS, kinds.PARTS, kinds.SENSITIVITIES),
    *(kinds.PARTIAL_RATES, *IN_THE_SIGNALS_TABLE),
)


def published_values(paper: Published | None, kind: Kind, scale: float) -> dict[str, str]:
    """Return what a paper prints under a kind's key, by name."""
    by_name = getattr(paper, kind.key, None)
    if not isinstance(by_name, dict):
        return {}
    return {name: printed(numbers, scale) for name, numbers in by_name.items()}


def published_branching_fractions(name: str, papers: Papers, scale: float) -> dict[str, str]:
    """Return every signal's published total, and the intermediate processes of `name`."""
    found = {
        key: printed(paper.branching_fraction, scale) for key, paper in papers.items() if paper
    }
    processes = paper.intermediate if (paper := papers.get(name)) else {}
    return found | {key: printed(numbers, scale) for key, numbers in processes.items()}


def published_ratios(ratios: Mapping[str, BranchingRatio], papers: Papers) -> dict[str, str]:
    """Return the ratios that the papers of their signals print."""
    return {
        name: printed(paper.ratios[name])
        for name, ratio in ratios.items()
        for paper in (papers.get(ratio.denominator), papers.get(ratio.numerator))
        if paper and name in paper.ratios
    }


def _limits(summary: Summary, papers: Papers) -> TextTable:
    scale, unit = rate_unit(limit.value for limit in summary.limits.values())

    def upper(limit: float | None) -> str:
        return rounded_limit(times(scale, limit))

    def row(name: str, limit: UpperLimit) -> list[str]:
        paper = papers[name]
        bands = [
            " to ".join(upper(limit.expected[key]) for key in keys if key in limit.expected)
            for keys in (["median"], ["-1", "+1"], ["-2", "+2"])
        ]
        return [
            name,
            f"{100 * limit.confidence:g}%",
            upper(limit.value),
            limit.variation or "",
            f"{uncertainty(limit.systematic, 100)}%",
            upper(limit.without_systematics),
            estimate(limit.fitted, scale),
            *bands,
            printed([paper.limit if paper else None], scale, 1),
        ]

    header = ["", "CL", f"{label_of(summary)} limit", "from the variation", "smeared by"]
    header += ["without systematics", "fitted", "expected", "its 68% band", "its 95% band"]
    rows = [row(*item) for item in summary.limits.items()]
    return text_table("limits", "results", f"Upper limits ({unit})", [*header, "published"], rows)


def _from_printed_inputs(summary: Summary) -> TextTable:
    scale, unit = unit_of(kinds.BRANCHING_FRACTIONS, summary.from_printed_inputs)
    shown = {name: rounded_result(q, scale) for name, q in summary.from_printed_inputs.items()}
    title = f"Branching fractions from the paper's printed inputs ({unit})"
    rows = [(name, numbers.with_stat, numbers.syst) for name, numbers in shown.items()]
    return text_table("from_printed_inputs", "checks", title, ["", "value ± stat", "syst"], rows)


def branching_fractions(summary: Summary, papers: Papers) -> Iterator[TextTable]:
    """Yield the branching fractions, the limits, and what the papers' inputs give."""
    kind, label = kinds.BRANCHING_FRACTIONS, label_of(summary)
    scale, unit = unit_of(kind, summary.results[kind])
    theirs = published_branching_fractions(summary.analysis, papers, scale)
    title = f"{kind.label} ({unit})" + ", with partial systematics" * summary.systematics.partial
    yield result_table(kind, summary.results[kind], label, theirs, title=title)
    yield from (_limits(summary, papers), _from_printed_inputs(summary))
    yield result_table(
        kinds.PRODUCTS,
        summary.results[kinds.PRODUCTS],
        label,
        {
            name: rounded_result(quantity, 100).with_stat
            for name, quantity in summary.products_from_printed_inputs.items()
        },
        title="Branching fraction × fit fraction (%)",
        published_heading="from printed inputs",
    )


def results_of_a_mode(summary: Summary) -> list[Quantity | None]:
    """Return a signal's yield, efficiency, branching fraction and CP asymmetry, where known."""
    results = summary.results
    return [
        results.single(kinds.SIGNAL_YIELD),
        results.single(kinds.SIGNAL_EFFICIENCY),
        results[kinds.BRANCHING_FRACTIONS].get(summary.analysis),
        results[ASYMMETRIES].get(summary.analysis),
    ]


def modes(joint: Summary, signals: Mapping[str, Summary]) -> TextTable:
    """Return one row for each of the `signals`. Of a search, it gives the limit."""
    kind = kinds.BRANCHING_FRACTIONS
    limits = {name: limit.value for name, limit in joint.limits.items() if limit.value}
    scale, unit = rate_unit([*(q.value for q in joint.results[kind].values()), *limits.values()])

    def row(name: str, summary: Summary) -> list[str]:
        count, efficiency, fraction, asymmetry = results_of_a_mode(summary)
        limit = f"< {rounded_limit(scale * limits[name])}" if name in limits else ""
        rate = estimate(fraction, scale) or limit
        counts = [all_tags(summary.tags), estimate(count), fixed(summary.significance, 1)]
        return [name, *counts, estimate(efficiency, 100), rate, estimate(asymmetry, 100)]

    header = ["", "single tags", yield_heading(joint), "significance (σ)", "ε (%)"]
    header += [f"branching fraction ({unit})"]
    rows = [row(*item) for item in signals.items()]
    return text_table("modes", "results", "All modes", [*header, "CP asymmetry (%)"], rows)


def other_results(summary: Summary, paper: Published | None) -> Iterator[TextTable]:
    """Yield a table for each of a signal's other kinds of result."""
    results, label = summary.results, label_of(summary)
    for kind in kinds.in_order(results.kinds):
        if kind not in _WITH_A_LAYOUT_OF_THEIR_OWN:
            ours = results[kind] | (results[kinds.PARTS] if kind == kinds.FRACTIONS else {})
            theirs = published_values(paper, kind, unit_of(kind, ours).scale)
            yield result_table(kind, ours, label, theirs)
    ours, theirs = results[kinds.RATIOS], published_values(paper, kinds.RATIOS, 1)
    yield result_table(kinds.RATIOS, ours, label, theirs, title="Ratios of fractions")


def jointly_derived(summary: Summary) -> Iterator[TextTable]:
    """Yield a table for each kind of result that several signals give together."""
    for kind in summary.results.kinds:
        if kind not in _WITH_A_LAYOUT_OF_THEIR_OWN:
            yield result_table(kind, summary.results[kind], label_of(summary), {})


def branching_ratios(
    summary: Summary, ratios: Mapping[str, BranchingRatio], papers: Papers
) -> TextTable:
    ours, theirs = summary.results[kinds.RATIOS], published_ratios(ratios, papers)
    title = "Ratios of branching fractions"
    table = result_table(kinds.RATIOS, ours, label_of(summary), theirs, title=title)
    return table._replace(topic="results")
