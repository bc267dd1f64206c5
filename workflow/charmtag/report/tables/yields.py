"""The tables of yields, efficiencies and the yield fits' toys."""

import math
from collections.abc import Iterator, Mapping, Sequence

from charmtag.branching.double_tag import signal_efficiency
from charmtag.branching.printed import printed_tags
from charmtag.branching.settings import Published
from charmtag.report.tables.cells import (
    estimate,
    label_of,
    printed,
    times,
    uncertainty,
    yield_heading,
)
from charmtag.report.tables.rounding import fixed, significant
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.results import kinds
from charmtag.results.branching_fraction import Tag
from charmtag.results.quantity import weighted_sum
from charmtag.results.summary import Summary

# The kinds that share the table "Signal", with the words of their rows.
IN_THE_SIGNALS_TABLE = {
    kinds.SIGNAL_YIELD: "signal yield",
    kinds.SIGNAL_EFFICIENCY: "mean signal efficiency (%)",
    kinds.FLAT_EFFICIENCY: "the same from flat MC (%)",
    kinds.CP_EVEN_FRACTION: "CP-even fraction",
    kinds.COHERENCE_CORRECTION: "factor for the quantum correlation",
    kinds.FACTORS: "sideband factor",
    kinds.LOOK_ALIKES: "taken off the yield: the look-alike",
}


def _derived(text: str, is_derived: bool = True) -> str:
    """Mark a number that we worked out from a paper, so that nobody looks for it there."""
    return f"{text} (derived)" if text and is_derived else text


def all_tags(tags: Sequence[Tag]) -> str:
    return estimate(weighted_sum([1] * len(tags), [tag.count for tag in tags])) if tags else ""


def tags(summary: Summary, paper: Published | None) -> Iterator[TextTable]:
    yields, efficiencies, compared = [], [], set()
    for tag in summary.tags:
        name, scaled = (tag.group, tag.mode), None
        theirs = paper.tags.get(tag.group, {}).get(tag.mode) if paper else None
        count, single, double = (theirs.count, theirs.single, theirs.double) if theirs else [()] * 3
        if theirs:
            scaled = tag.count.error() * math.sqrt(theirs.count[0] / max(tag.count.value, 1))
            compared.add(name)
        yields.append((*name, estimate(tag.count), uncertainty(scaled), printed(count)))
        efficiencies.append(
            (
                *name,
                *(estimate(tag.single_tag_efficiency, 100), printed(single, 100)),
                *(estimate(tag.double_tag_efficiency, 100), printed(double, 100)),
            )
        )
    if len(yields) > 1:
        same = [t for t in printed_tags(paper) if (t.group, t.mode) in compared] if paper else []
        yields.append(("all", "all", all_tags(summary.tags), "", _derived(all_tags(same))))
    header = [yield_heading(summary), "its error at the published yield", "published yield"]
    yield text_table("tags", "yields", "Single-tag yields", ["group", "mode", *header], yields)
    header = ["group", "mode", "single tag", "published single", "double tag", "published double"]
    yield text_table("tag_efficiencies", "yields", "Tag efficiencies (%)", header, efficiencies)


def _printed_efficiency(paper: Published | None) -> str:
    if paper is None:
        return ""
    if paper.tags:
        return _derived(estimate(signal_efficiency(printed_tags(paper)), 100))
    text = printed([paper.signal_efficiency], 100, 1)
    return _derived(text, "signal_efficiency" in paper.derived)


def _printed_yield(paper: Published | None) -> str:
    return _derived(printed(paper.signal_yield), "signal_yield" in paper.derived) if paper else ""


def _regions(summary: Summary, paper: Published | None) -> TextTable:
    ours, given = summary.region_yields, paper.region_yields if paper else []
    by_order = list(ours) if len(given) == len(ours) else [""] * len(given)
    theirs = {
        region.region or name: printed(region.count)
        for region, name in zip(given, by_order, strict=True)
    }
    rows = [
        (name, estimate(region.count), significant(region.factor), theirs.get(name, ""))
        for name, region in ours.items()
    ]
    if rows:
        rows += [
            (f"look-alike {name}", estimate(count), significant(-1), "")
            for name, count in summary.results[kinds.LOOK_ALIKES].items()
        ]
        total = estimate(summary.results.single(kinds.SIGNAL_YIELD))
        rows.append(("signal yield", total, "", _printed_yield(paper)))
    header = ["", yield_heading(summary), "factor", "published yield"]
    return text_table("regions", "yields", "Regions", header, rows)


def signals(
    joint: Summary, summaries: Mapping[str, Summary], papers: Mapping[str, Published | None]
) -> TextTable:
    """Return a row of yields and efficiencies for each signal of an analysis."""
    regions = dict.fromkeys(
        name for summary in summaries.values() for name in summary.region_yields
    )
    look_alikes = dict.fromkeys(
        name for summary in summaries.values() for name in summary.results[kinds.LOOK_ALIKES]
    )

    def row(name: str, summary: Summary) -> list[str]:
        paper, counts = papers[name], {k: r.count for k, r in summary.region_yields.items()}
        return [
            name,
            all_tags(summary.tags),
            *(estimate(counts.get(region)) for region in regions),
            *(estimate(summary.results[kinds.LOOK_ALIKES].get(peak)) for peak in look_alikes),
            estimate(summary.results.single(kinds.SIGNAL_YIELD)),
            _printed_yield(paper),
            fixed(summary.significance, 1),
            (paper and paper.significance) or "",
            estimate(summary.results.single(kinds.SIGNAL_EFFICIENCY), 100),
            _printed_efficiency(paper),
        ]

    header = ["", "single tags", *(f"in {key}" for key in regions)]
    header += [*(f"look-alike {key}" for key in look_alikes), yield_heading(joint)]
    header += ["published yield", "significance (σ)", "published σ", "ε (%)", "published ε"]
    rows = [row(*item) for item in summaries.items()]
    return text_table("signals", "yields", "Signals", header, rows)


def signal(summary: Summary, paper: Published | None) -> Iterator[TextTable]:
    """Yield what went into a signal's branching fraction, if it has one."""
    if not summary.results[kinds.SIGNAL_YIELD]:
        return
    theirs = {
        kinds.SIGNAL_YIELD: _printed_yield(paper),
        kinds.SIGNAL_EFFICIENCY: _printed_efficiency(paper),
    }
    rows = [
        (f"{words} {name}".strip(), estimate(q, 100 if kind.unit == "%" else 1), theirs.get(kind))
        for kind, words in IN_THE_SIGNALS_TABLE.items()
        for name, q in summary.results[kind].items()
    ]
    if summary.significance is not None:
        published = paper.significance if paper else None
        rows.insert(1, ("significance (σ)", fixed(summary.significance, 1), published))
    yield text_table("signal", "yields", "Signal", ["", label_of(summary), "published"], rows)
    yield _regions(summary, paper)
    energies = [
        (p.energy, fixed(p.pairs, 0), estimate(p.efficiency, 100)) for p in summary.energies
    ]
    title = "Pairs and efficiency by energy"
    yield text_table("efficiencies", "yields", title, ["√s (GeV)", "pairs", "ε (%)"], energies)
    ratios = [
        (name, " ".join(c.particles) or "the candidates", c.ratio)
        for name, c in summary.corrections.items()
    ]
    title = "Data/MC corrections in the efficiencies"
    yield text_table("corrections", "yields", title, ["", "for each of", "ratio"], ratios)


def toys(summary: Summary) -> Iterator[TextTable]:
    rows = [
        (
            name,
            fixed(level.truth, 1),
            level.toys,
            level.failed,
            fixed(level.mean, 2),
            fixed(level.width, 2),
            fixed(times(100, level.coverage), 1),
            estimate(study.bias, 100),
        )
        for name, study in summary.yield_studies.items()
        for level in study.levels
    ]
    header = ["", "true yield", "toys", "failed", "mean pull", "width", "limit's coverage (%)"]
    header += ["bias on the MC's true count (%)"]
    yield text_table("yield_toys", "toys", "Toys of the yield fits", header, rows)
    counts = [
        (name, found.toys, found.above_1_sigma, found.above_2_sigma, found.above_observed)
        for name, study in summary.yield_studies.items()
        if (found := study.background_only)
    ]
    header = ["", "toys", "above 1σ (15.9% expected)", "above 2σ (2.3%)", "at the data's or above"]
    title = "Significances in toys without signal"
    yield text_table("background_toys", "toys", title, header, counts)
