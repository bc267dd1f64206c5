"""An analysis's results as Markdown tables, beside the generated and the published values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.branching.double_tag import printed_tags, signal_efficiency
from charmtag.branching.settings import Published

Summary = Mapping[str, Any]
_MINIMA_SHOWN = 5


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Return a titled table without its empty columns."""
    body = [[str(cell).replace("|", r"\|") for cell in row] for row in rows]
    if not body:
        return ""
    kept = [k for k in range(len(header)) if any(row[k] for row in body)]
    lines = [header, ["---"] * len(header), *body]
    return f"## {title}\n\n" + "".join(
        f"| {' | '.join(line[k] for k in kept)} |\n" for line in lines
    )


def _pair(pair: Sequence[Any] | None, scale: float = 1, digits: int = 2) -> str:
    numbers = [number for number in pair or () if number is not None]
    return " ± ".join(f"{scale * number:.{digits}f}" for number in numbers)


def _estimate(estimate: Mapping[str, float] | None, scale: float = 1, digits: int = 2) -> str:
    own = estimate or {}
    return _pair([own.get("value"), own.get("stat", own.get("mc_stat"))], scale, digits)


def _compared(
    title: str,
    ours: Summary,
    label: str,
    printed: Mapping[str, Any],
    scale: float = 1,
    digits: int = 2,
) -> str:
    rows = [
        (
            name,
            _estimate(own, scale, digits),
            _pair([own.get("mc_stat")], scale, digits),
            f"{own['lower']:+.{digits + 1}f} {own['upper']:+.{digits + 1}f}"
            if "lower" in own
            else "",
            _pair([own.get("uncorrected")], scale, digits),
            _pair([own.get("generated")], scale, digits),
            _pair(printed.get(name), scale, digits),
        )
        for name, own in ours.items()
    ]
    return _table(
        title,
        [
            "",
            f"{label} ± stat",
            "MC error",
            "MINOS",
            "before the bias correction",
            "generated",
            "published",
        ],
        rows,
    )


def _results(summary: Summary, label: str, paper: Published | None) -> Iterator[str]:
    def printed(kind: str) -> Mapping[str, Any]:
        return getattr(paper, kind, {})

    total = {summary["analysis"]: paper.branching_fraction} if paper else {}
    yield _compared("Branching fractions (%)", summary["branching_fractions"], label, total, 100, 3)
    rows = [
        (name, _estimate(own, 100, 3))
        for name, own in summary.get("from_printed_inputs", {}).items()
    ]
    yield _table(
        "Branching fractions from the paper's printed inputs (%)", ["", "value ± stat"], rows
    )
    fractions = summary["fractions"] | summary["parts"]
    yield _compared("Fit fractions (%)", fractions, label, printed("fractions"), 100)
    yield _compared("Phases (rad)", summary["phases"], label, printed("phases"))
    yield _compared("Magnitudes", summary["magnitudes"], label, {}, digits=3)
    yield _compared("Lineshape parameters", summary["parameters"], label, {}, digits=4)
    yield _compared("Ratios of fractions", summary["ratios"], label, printed("ratios"))
    products = summary["product_branching_fractions"]
    theirs = summary.get("products_from_printed_inputs", {})
    pairs = {name: (own["value"], own["stat"]) for name, own in theirs.items()}
    yield _compared("Branching fraction × fit fraction (%)", products, label, pairs, 100, 3)
    yield _compared("Purities (%)", summary["purities"], label, printed("purities"), 100, 1)


def _checks(summary: Summary) -> Iterator[str]:
    tests = {
        f"closure of the {name.replace('_', ' ')}": own for name, own in summary["closure"].items()
    }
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
    yield _table("χ² tests", ["", "χ²", "degrees of freedom", "p"], rows)
    minima = summary["fit"]["minima"]
    found = [
        (f"{own['nll'] - minima[0]['nll']:.2f}", own["starts"]) for own in minima[:_MINIMA_SHOWN]
    ]
    yield _table("Lowest minima of the amplitude fit", ["NLL above the best", "starts"], found)
    studies = []
    for name, study in summary.get("pull_studies", {}).items():
        pulls, blind = list(study["pulls"].values()), study["random_starts"]
        spans = [np.array([own[key] for own in pulls], dtype=float) for key in ("mean", "width")]
        searched = (
            f"{blind['same']} / {blind['lower']} / {blind['higher']}" if blind["toys"] else ""
        )
        counts = (study["events"], pulls[0]["toys"], pulls[0]["failed"])
        studies.append(
            (name, *counts, *(f"{own.min():.2f} to {own.max():.2f}" for own in spans), searched)
        )
    header = [
        "",
        "events",
        "toys",
        "failed",
        "means",
        "widths",
        "random starts: same / lower / higher minimum",
    ]
    yield _table("Toy pulls, started at the truth", header, studies)


def _model_building(summary: Summary) -> Iterator[str]:
    titles = {
        "significances": "Significance on removal",
        "candidates": "Candidates, added one at a time",
    }
    for key, title in titles.items():
        rows = [
            (name, "", "a combination of the model's amplitudes")
            if "redundant" in own
            else (name, f"{own['delta_nll']:.1f}", f"{own['significance']:.1f}")
            for name, own in summary[key].items()
        ]
        yield _table(title, ["", "ΔNLL", "σ"], rows)
    names, matrix = summary["interference"].values()
    lines = [
        [
            f"{i + 1} {name}",
            *(f"{100 * term:.1f}" if j >= i else "" for j, term in enumerate(matrix[i])),
        ]
        for i, name in enumerate(names)
    ]
    yield _table(
        "Fractions and interference (%)", ["", *(str(k + 1) for k in range(len(names)))], lines
    )


def _tags(summary: Summary, label: str, paper: Published | None) -> Iterator[str]:
    printed = {(tag.group, tag.mode): tag for tag in (printed_tags(paper) if paper else [])}
    rows = []
    for tag in summary["tags"]:
        theirs, count = printed.get((tag["group"], tag["mode"])), tag["yield"]
        scaled = (
            count["stat"] * np.sqrt(theirs.yield_[0] / max(count["value"], 1)) if theirs else None
        )
        rows.append(
            (
                tag["group"],
                tag["mode"],
                _estimate(count, digits=0),
                _pair([scaled], digits=0),
                _pair(theirs and theirs.yield_, digits=0),
                _estimate(tag["single_tag_efficiency"], 100, 1),
                _pair(theirs and theirs.single[:1], 100, 1),
                _estimate(tag["double_tag_efficiency"], 100),
                _pair(theirs and theirs.double[:1], 100),
            )
        )
    header = [
        "group",
        "mode",
        f"{label} yield",
        "its error at the published yield",
        "published yield",
    ]
    yield _table("Tags", [*header, "ε_ST (%)", "published", "ε_DT (%)", "published"], rows)
    totals = [
        (
            "double-tag yield",
            _estimate(summary["double_tag_yield"], digits=0),
            _pair(paper.double_tag_yield if paper else None, digits=0),
        ),
        (
            "mean signal efficiency (%)",
            _estimate(summary["signal_efficiency"], 100),
            _estimate(signal_efficiency(list(printed.values())), 100)
            if printed
            else _pair([paper.signal_efficiency if paper else None], 100),
        ),
    ]
    yield _table("Double tags", ["", label, "published"], totals)
    ratios = [
        (name, " ".join(own["particles"]), own["ratio"])
        for name, own in summary["corrections"].items()
    ]
    yield _table("Data/MC corrections in those efficiencies", ["", "for each of", "ratio"], ratios)


def _cut_flows(flows: Mapping[str, Summary]) -> Iterator[str]:
    header = [
        "after",
        *(f"{sample} {kind}" for sample in flows for kind in ("candidates", "events")),
    ]
    for selection, lines in next(iter(flows.values())).items():
        rows = [
            [line, *(f"{n:.0f}" for own in flows.values() for n in own[selection][line].values())]
            for line in lines
        ]
        yield _table(f"Cut-flow: {selection}", header, rows)


def tables(
    summary: Summary, signal: str, paper: Published | None, flows: Mapping[str, Summary]
) -> str:
    is_toy = summary["data"] == "toy"
    label = "toy" if is_toy else "result"
    opening = [f"# {signal}{': toy data' if is_toy else ''}\n"]
    if is_toy:
        scales = ", ".join(
            f"{name} {scale:g}" for name, scale in summary["luminosity_scales"].items()
        )
        opening.append(
            f"These are results on toy data, not measurements. Luminosity scales: {scales}.\n"
        )
    if paper:
        opening.append(f"Published values are from {paper.reference}. Errors are statistical.\n")
    sections = [*_results(summary, label, paper), *_checks(summary), *_model_building(summary)]
    sections += _tags(summary, label, paper)
    return "\n".join(filter(None, [*opening, *sections, *_cut_flows(flows)]))
