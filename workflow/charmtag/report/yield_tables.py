"""The tables of yields, efficiencies, optimised cuts, limits and the yield fits' toys."""

from collections.abc import Iterator, Mapping

import numpy as np

from charmtag.branching.double_tag import signal_efficiency
from charmtag.branching.printed import printed_tags
from charmtag.branching.settings import Published
from charmtag.report.markdown import Summary, compared, estimate, pair, table, unit_for


def tags(summary: Summary, label: str, paper: Published | None) -> Iterator[str]:
    printed = {(tag.group, tag.mode): tag for tag in (printed_tags(paper) if paper else [])}
    rows = []
    for tag in summary.get("tags", []):
        theirs, count = printed.get((tag["group"], tag["mode"])), tag["yield"]
        scaled = (
            count["stat"] * np.sqrt(theirs.yield_[0] / max(count["value"], 1)) if theirs else None
        )
        rows.append(
            (
                tag["group"],
                tag["mode"],
                estimate(count, digits=0),
                pair([scaled], digits=0),
                pair(theirs and theirs.yield_, digits=0),
                estimate(tag["single_tag_efficiency"], 100, 1),
                pair(theirs and theirs.single[:1], 100, 1),
                estimate(tag["double_tag_efficiency"], 100),
                pair(theirs and theirs.double[:1], 100),
            )
        )
    header = [
        "group",
        "mode",
        f"{label} yield",
        "its error at the published yield",
        "published yield",
    ]
    yield table("Tags", [*header, "ε_ST (%)", "published", "ε_DT (%)", "published"], rows)


def printed_efficiency(paper: Published | None) -> str:
    if paper and paper.tags:
        return estimate(signal_efficiency(printed_tags(paper)), 100)
    return pair([paper and paper.signal_efficiency], 100)


def signal(summary: Summary, label: str, paper: Published | None) -> Iterator[str]:
    if "signal_yield" not in summary:
        yield compared("Yields", summary.get("yields", {}), label, {}, digits=1)
        return
    rows = [
        (
            "signal yield",
            estimate(summary["signal_yield"], digits=1),
            pair(paper.signal_yield if paper else None, digits=1),
        ),
        ("significance (σ)", pair([summary.get("significance")], digits=1), ""),
        (
            "mean signal efficiency (%)",
            estimate(summary["signal_efficiency"], 100),
            printed_efficiency(paper),
        ),
        ("the same from flat MC (%)", estimate(summary.get("flat_efficiency"), 100), ""),
        ("CP-even fraction", estimate(summary.get("cp_even_fraction")), ""),
        (
            "factor for the quantum correlation",
            estimate(summary.get("coherence_correction"), digits=3),
            "",
        ),
        *(
            (f"sideband factor {key}", estimate(own), "")
            for key, own in summary.get("factors", {}).items()
        ),
    ]
    yield table("Signal", ["", label, "published"], [row for row in rows if row[1]])
    regions = [
        (key, estimate(own, digits=1), f"{own['factor']:.3f}")
        for key, own in summary["region_yields"].items()
    ]
    yield table("Regions", ["", f"{label} yield", "factor"], regions)
    energies = [
        (f"{own['energy']}", f"{own['pairs']:.0f}", estimate(own["efficiency"], 100))
        for own in summary.get("energies", [])
    ]
    yield table("Energies", ["GeV", "pairs", "ε (%)"], energies)
    ratios = [
        (name, " ".join(own["particles"]), own["ratio"])
        for name, own in summary["corrections"].items()
    ]
    yield table("Data/MC corrections in those efficiencies", ["", "for each of", "ratio"], ratios)


def limits(summary: Summary, label: str, papers: Mapping[str, Published | None]) -> str:
    found = summary.get("limits", {})
    scale, unit = unit_for(own["value"] for own in found.values())

    def row(name: str, own: Summary) -> list[str]:
        band, paper = own.get("expected", {}), papers[name]
        spans = [
            " to ".join(pair([band[key]], scale) for key in keys if key in band)
            for keys in (["median"], ["-1", "+1"], ["-2", "+2"])
        ]
        return [
            name,
            f"{100 * own['confidence']:g}%",
            pair([own["value"]], scale),
            own.get("variation") or "",
            f"{100 * own['systematic']:.1f}%",
            pair([own.get("without_systematics")], scale),
            estimate(own["fitted"], scale),
            *spans,
            pair([paper and paper.limit], scale),
        ]

    header = ["", "CL", f"{label} limit", "from the variation", "smeared by", "without systematics"]
    header += ["fitted", "expected", "its 68% band", "its 95% band", "published"]
    return table(f"Upper limits ({unit})", header, [row(*each) for each in found.items()])


def optimised_cuts(optimised: Mapping[str, list[Summary]]) -> Iterator[str]:
    for name, optima in optimised.items():
        header = [*optima[0]["for"], *optima[0]["values"], "S", "B"]
        rows = [
            [
                *map(str, own["for"].values()),
                *(f"{n:.4g}" for n in (*own["values"].values(), own["signal"], own["background"])),
            ]
            for own in optima
        ]
        yield table(f"Optimised on MC: {name}", header, rows)


def toys(summary: Summary) -> Iterator[str]:
    studies = summary["yield_studies"]
    rows = [
        (
            name,
            f"{level['truth']:.1f}",
            level["toys"],
            level["failed"],
            *(pair([level[key]]) for key in ("mean", "width")),
            pair([level.get("coverage")], 100, 1),
            estimate(study.get("bias"), 100),
        )
        for name, study in studies.items()
        for level in study["levels"]
    ]
    header = [
        "",
        "true yield",
        "toys",
        "failed",
        "mean pull",
        "width",
        "limit's coverage (%)",
        "bias on the MC's true count (%)",
    ]
    yield table("Toys of the yield fits", header, rows)
    counts = [
        (name, *study["background_only"].values())
        for name, study in studies.items()
        if "background_only" in study
    ]
    header = ["", "toys", "above 1σ (15.9% expected)", "above 2σ (2.3%)", "at the data's or above"]
    yield table("Significances in toys without signal", header, counts)
