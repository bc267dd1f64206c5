"""The tables of yields, efficiencies, limits and the yield fits' toys."""

import math
from collections.abc import Iterator, Mapping, Sequence

from charmtag.branching.double_tag import signal_efficiency
from charmtag.branching.printed import printed_tags
from charmtag.branching.settings import Published
from charmtag.report.tables.cells import (
    Summary,
    compared,
    estimate,
    label_of,
    printed,
    times,
    uncertainty,
    unit_for,
)
from charmtag.report.tables.rounding import fixed, rounded_limit, significant
from charmtag.report.tables.table_layout import Sheet, sheet
from charmtag.results.estimates import Estimate, weighted_sum


def _total(counts: Sequence[Estimate]) -> str:
    return estimate(weighted_sum([1] * len(counts), counts)) if counts else ""


def all_tags(summary: Summary) -> str:
    return _total([own["yield"] for own in summary.get("tags", [])])


def tags(summary: Summary, paper: Published | None) -> Iterator[Sheet]:
    published = {(tag.group, tag.mode): tag for tag in (printed_tags(paper) if paper else [])}
    yields, efficiencies, their_yields = [], [], []
    for tag in summary.get("tags", []):
        name, count = (tag["group"], tag["mode"]), tag["yield"]
        theirs, scaled = published.get(name), None
        if theirs:
            scaled = count["stat"] * math.sqrt(theirs.yield_[0] / max(count["value"], 1))
            their_yields.append({"value": theirs.yield_[0], "stat": theirs.yield_[1]})
        yields.append(
            (*name, estimate(count), uncertainty(scaled), printed(theirs and theirs.yield_))
        )
        efficiencies.append(
            (
                *name,
                estimate(tag["single_tag_efficiency"], 100),
                printed(theirs and theirs.single, 100),
                estimate(tag["double_tag_efficiency"], 100),
                printed(theirs and theirs.double, 100),
            )
        )
    if len(yields) > 1:
        yields.append(("all", "all", all_tags(summary), "", _total(their_yields)))
    header = [f"{label_of(summary)} yield", "its error at the published yield", "published yield"]
    yield sheet("tags", "yields", "Single-tag yields", ["group", "mode", *header], yields)
    header = ["group", "mode", "single tag", "published single", "double tag", "published double"]
    yield sheet("tag_efficiencies", "yields", "Tag efficiencies (%)", header, efficiencies)


def printed_efficiency(paper: Published | None) -> str:
    if paper and paper.tags:
        return estimate(signal_efficiency(printed_tags(paper)), 100)
    return printed([paper.signal_efficiency if paper else None], 100, 1)


def _regions(summary: Summary, paper: Published | None) -> Sheet:
    ours, given = summary["region_yields"], paper.region_yields if paper else []
    by_order = list(ours) if len(given) == len(ours) else [""] * len(given)
    theirs = {
        own.region or name: printed(own.count) for own, name in zip(given, by_order, strict=True)
    }
    rows = [
        (name, estimate(own), significant(own["factor"]), theirs.get(name, ""))
        for name, own in ours.items()
    ]
    header = ["", f"{label_of(summary)} yield", "factor", "published yield"]
    return sheet("regions", "yields", "Regions", header, rows)


def signals(
    summaries: Mapping[str, Summary], papers: Mapping[str, Published | None], label: str
) -> Sheet:
    regions = list({key: None for own in summaries.values() for key in own["region_yields"]})
    rows = [
        (
            name,
            all_tags(own),
            *(estimate(own["region_yields"].get(key)) for key in regions),
            estimate(own["signal_yield"]),
            printed(getattr(papers[name], "signal_yield", None)),
            fixed(own.get("significance"), 1),
            estimate(own["signal_efficiency"], 100),
            printed_efficiency(papers[name]),
        )
        for name, own in summaries.items()
    ]
    header = ["", "single tags", *(f"in {key}" for key in regions), f"{label} yield"]
    header += ["published yield", "significance (σ)", "ε (%)", "published ε"]
    return sheet("signals", "yields", "Signals", header, rows)


def signal(summary: Summary, paper: Published | None) -> Iterator[Sheet]:
    label = label_of(summary)
    if "signal_yield" not in summary:
        yield compared("yields", "yields", "Yields", summary.get("yields", {}), label, {})
        return
    rows = [
        (
            "signal yield",
            estimate(summary["signal_yield"]),
            printed(paper.signal_yield if paper else None),
        ),
        ("significance (σ)", fixed(summary.get("significance"), 1), ""),
        (
            "mean signal efficiency (%)",
            estimate(summary["signal_efficiency"], 100),
            printed_efficiency(paper),
        ),
        ("the same from flat MC (%)", estimate(summary.get("flat_efficiency"), 100), ""),
        ("CP-even fraction", estimate(summary.get("cp_even_fraction")), ""),
        ("factor for the quantum correlation", estimate(summary.get("coherence_correction")), ""),
        *(
            (f"sideband factor {key}", estimate(own), "")
            for key, own in summary.get("factors", {}).items()
        ),
    ]
    header = ["", label, "published"]
    yield sheet("signal", "yields", "Signal", header, [row for row in rows if row[1]])
    yield _regions(summary, paper)
    energies = [
        (own["energy"], fixed(own["pairs"], 0), estimate(own["efficiency"], 100))
        for own in summary.get("energies", [])
    ]
    title = "Pairs and efficiency by energy"
    yield sheet("efficiencies", "yields", title, ["GeV", "pairs", "ε (%)"], energies)
    ratios = [
        (name, " ".join(own["particles"]), own["ratio"])
        for name, own in summary["corrections"].items()
    ]
    title = "Data/MC corrections in the efficiencies"
    yield sheet("corrections", "yields", title, ["", "for each of", "ratio"], ratios)


def limits(summary: Summary, papers: Mapping[str, Published | None]) -> Sheet:
    found = summary.get("limits", {})
    scale, unit = unit_for(own["value"] for own in found.values())

    def upper(limit: float | None) -> str:
        return rounded_limit(times(scale, limit))

    def row(name: str, own: Summary) -> list[str]:
        band, paper = own.get("expected", {}), papers[name]
        spans = [
            " to ".join(upper(band[key]) for key in keys if key in band)
            for keys in (["median"], ["-1", "+1"], ["-2", "+2"])
        ]
        return [
            name,
            f"{100 * own['confidence']:g}%",
            upper(own["value"]),
            own.get("variation") or "",
            f"{uncertainty(own['systematic'], 100)}%",
            upper(own.get("without_systematics")),
            estimate(own["fitted"], scale),
            *spans,
            printed([paper.limit if paper else None], scale, 1),
        ]

    header = ["", "CL", f"{label_of(summary)} limit", "from the variation", "smeared by"]
    header += ["without systematics", "fitted", "expected", "its 68% band", "its 95% band"]
    rows = [row(*each) for each in found.items()]
    return sheet("limits", "results", f"Upper limits ({unit})", [*header, "published"], rows)


def toys(summary: Summary) -> Iterator[Sheet]:
    studies = summary["yield_studies"]
    rows = [
        (
            name,
            fixed(level["truth"], 1),
            level["toys"],
            level["failed"],
            *(fixed(level[key], 2) for key in ("mean", "width")),
            fixed(times(100, level.get("coverage")), 1),
            estimate(study.get("bias"), 100),
        )
        for name, study in studies.items()
        for level in study["levels"]
    ]
    header = ["", "true yield", "toys", "failed", "mean pull", "width", "limit's coverage (%)"]
    header += ["bias on the MC's true count (%)"]
    yield sheet("yield_toys", "toys", "Toys of the yield fits", header, rows)
    counts = [
        (name, *study["background_only"].values())
        for name, study in studies.items()
        if "background_only" in study
    ]
    header = ["", "toys", "above 1σ (15.9% expected)", "above 2σ (2.3%)", "at the data's or above"]
    yield sheet("background_toys", "toys", "Significances in toys without signal", header, counts)
