"""An analysis's results as Markdown tables, beside the generated and the published values."""

from collections.abc import Iterator, Mapping

from charmtag.branching.printed import printed_systematic
from charmtag.branching.settings import BranchingRatio, Published
from charmtag.report import amplitude_tables, shift_tables, yield_tables
from charmtag.report.markdown import Summary, compared, estimate, pair, table, unit_for

Papers = Mapping[str, Published | None]


def _label(summary: Summary) -> str:
    return "toy" if summary["data"] == "toy" else "result"


def _opening(summary: Summary, title: str, papers: Papers) -> Iterator[str]:
    is_toy = summary["data"] == "toy"
    yield f"# {title}{': toy data' if is_toy else ''}\n"
    if summary["blinded"]:
        yield "**Blind:** the signal's yield and all results carry hidden factors or offsets.\n"
    if is_toy:
        scales = ", ".join(
            f"{name} {scale:g}" for name, scale in summary["luminosity_scales"].items()
        )
        yield f"These are results on toy data, not measurements. Luminosity scales: {scales}.\n"
    if references := "; ".join(dict.fromkeys(own.reference for own in papers.values() if own)):
        yield f"Published values are from {references}, with their statistical errors.\n"
    found = summary.get("branching_fractions", {})
    scale, unit = unit_for(own["value"] for own in found.values())
    printed = {name: own.branching_fraction for name, own in papers.items() if own}
    partial = ", with partial systematics" if summary["systematics"]["partial"] else ""
    yield compared(
        f"Branching fractions ({unit}){partial}", found, _label(summary), printed, scale, 3
    )
    yield yield_tables.limits(summary, _label(summary), papers)
    rows = [
        (name, estimate(own, scale, 3), pair([own.get("syst")], scale, 3))
        for name, own in summary.get("from_printed_inputs", {}).items()
    ]
    yield table(
        f"Branching fractions from the paper's printed inputs ({unit})",
        ["", "value ± stat", "syst"],
        rows,
    )


def _tests(summary: Summary) -> str:
    tests = {
        f"closure of the {name.replace('_', ' ')}": own for name, own in summary["closure"].items()
    }
    if "fit" in summary:
        tests["goodness of the amplitude fit"] = summary["fit"]["goodness"]
    rows = [
        (
            name,
            f"{own['chi2']:.1f}",
            own["ndof"],
            " to ".join(f"{own[key]:.4f}" for key in own if key.startswith("probability")),
        )
        for name, own in tests.items()
    ]
    return table("χ² tests", ["", "χ²", "degrees of freedom", "p"], rows)


def _cut_flows(flows: Mapping[str, Summary]) -> Iterator[str]:
    for selection in dict.fromkeys(name for own in flows.values() for name in own):
        shown = {sample: own[selection] for sample, own in flows.items() if selection in own}
        header = [f"{sample} {kind}" for sample in shown for kind in ("candidates", "events")]
        rows = [
            [line, *(f"{n:.0f}" for own in shown.values() for n in own[line].values())]
            for line in next(iter(shown.values()))
        ]
        yield table(f"Cut-flow: {selection}", ["after", *header], rows)


def tables(
    summary: Summary,
    signal: str,
    paper: Published | None,
    flows: Mapping[str, Summary],
    optimised: Mapping[str, list[Summary]],
) -> str:
    label, has_fit = _label(summary), "fit" in summary
    printed = (
        paper.systematics | {"**total**": printed_systematic(paper)}
        if paper and paper.systematics
        else {}
    )
    sections = [
        *_opening(summary, signal, {summary["analysis"]: paper}),
        *(amplitude_tables.results(summary, label, paper) if has_fit else ()),
        *yield_tables.signal(summary, label, paper),
        *shift_tables.systematics(summary, printed),
        *shift_tables.checks(summary),
        _tests(summary),
        *yield_tables.toys(summary),
        *(amplitude_tables.checks(summary) if has_fit else ()),
        *(amplitude_tables.model_building(summary) if has_fit else ()),
        *yield_tables.tags(summary, label, paper),
        *yield_tables.optimised_cuts(optimised),
        *_cut_flows(flows),
    ]
    return "\n".join(filter(None, sections))


def combined_tables(summary: Summary, papers: Papers, ratios: Mapping[str, BranchingRatio]) -> str:
    label = _label(summary)
    printed = {
        name: own.branching_fraction[0]
        for name, own in papers.items()
        if own and own.branching_fraction
    }
    printed_ratios = {
        name: [printed[own.numerator] / printed[own.denominator]]
        for name, own in ratios.items()
        if {own.numerator, own.denominator} <= printed.keys()
    }
    rows = [
        (
            f"[{name}]({name}/tables.md)",
            estimate(own["signal_yield"], digits=1),
            pair([own.get("significance")], digits=1),
            estimate(own["signal_efficiency"], 100),
            yield_tables.printed_efficiency(papers[name]),
        )
        for name, own in summary["signals"].items()
    ]
    sections = [
        *_opening(summary, summary["analysis"], papers),
        compared(
            "Ratios of branching fractions", summary["ratios"], label, printed_ratios, digits=3
        ),
        table("Signals", ["", f"{label} yield", "significance (σ)", "ε (%)", "published"], rows),
        *shift_tables.systematics(summary, {}),
        _tests(summary),
    ]
    return "\n".join(filter(None, sections))
