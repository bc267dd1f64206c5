"""The tables of an amplitude fit."""

import math
from collections.abc import Iterator

import numpy as np

from charmtag.branching.settings import Published
from charmtag.report.tables.cells import (
    Summary,
    compared,
    estimate,
    label_of,
    pair,
    printed,
    triangle,
)
from charmtag.report.tables.rounding import fixed
from charmtag.report.tables.table_layout import Sheet, Topic, sheet

_MINIMA_SHOWN = 5


def _results(summary: Summary, paper: Published | None) -> Iterator[Sheet]:
    ours = dict(summary) | {"fractions": summary["fractions"] | summary["parts"]}
    label = label_of(summary)

    def beside(kind: str, topic: Topic, title: str, scale: float = 1) -> Sheet:
        theirs = {name: printed(own, scale) for name, own in getattr(paper, kind, {}).items()}
        return compared(kind, topic, title, ours[kind], label, theirs, scale)

    yield beside("fractions", "amplitudes", "Fit fractions (%)", 100)
    yield beside("phases", "amplitudes", "Phases (rad)")
    yield beside("magnitudes", "amplitudes", "Magnitudes")
    yield beside("parameters", "amplitudes", "Lineshape parameters")
    yield beside("ratios", "amplitudes", "Ratios of fractions")
    yield beside("purities", "yields", "Purities (%)", 100)
    products = summary.get("products_from_printed_inputs", {})
    yield compared(
        "product_branching_fractions",
        "results",
        "Branching fraction × fit fraction (%)",
        summary.get("product_branching_fractions", {}),
        label,
        {name: estimate(own, 100) for name, own in products.items()},
        100,
        "from printed inputs",
    )


def _minima(summary: Summary) -> Sheet:
    minima = summary["fit"]["minima"]
    rows = [
        (fixed(own["nll"] - minima[0]["nll"], 2), own["starts"]) for own in minima[:_MINIMA_SHOWN]
    ]
    title = "Lowest minima of the amplitude fit"
    return sheet("minima", "checks", title, ["NLL above the best", "starts"], rows)


def _pull_studies(summary: Summary) -> Sheet:
    rows = []
    for name, study in summary.get("pull_studies", {}).items():
        pulls, starts = list(study["pulls"].values()), study["random_starts"]
        spans = [np.array([own[key] for own in pulls], dtype=float) for key in ("mean", "width")]
        searched = (
            f"{starts['same']} / {starts['lower']} / {starts['higher']}" if starts["toys"] else ""
        )
        counts = (study["events"], pulls[0]["toys"], pulls[0]["failed"])
        ranges = (f"{fixed(own.min(), 2)} to {fixed(own.max(), 2)}" for own in spans)
        rows.append((name, *counts, *ranges, searched))
    header = ["", "events", "toys", "failed", "means", "widths"]
    header += ["random starts: same / lower / higher minimum"]
    return sheet("pull_studies", "toys", "Toy pulls, started at the truth", header, rows)


def _model_building(summary: Summary) -> Iterator[Sheet]:
    titles = {
        "significances": "Significance on removal",
        "candidates": "Candidates, added one at a time",
    }
    for key, title in titles.items():
        rows = [
            (name, "", "a combination of the model's amplitudes")
            if "redundant" in own
            else (name, fixed(own["delta_nll"], 1), fixed(own["significance"], 1))
            for name, own in summary[key].items()
        ]
        yield sheet(key, "amplitudes", title, ["", "ΔNLL", "σ"], rows)


def _pulls(summary: Summary) -> Sheet:
    studies = summary.get("pull_studies", {})

    def cells(own: Summary) -> list[str]:
        if own["width"] is None:
            return ["", ""]
        error = own["width"] / math.sqrt(own["toys"] - own["failed"])
        return [pair(own["mean"], error), pair(own["width"], error / math.sqrt(2))]

    rows = [
        [name, *(cell for study in studies.values() for cell in cells(study["pulls"][name]))]
        for name in next(iter(studies.values()), {"pulls": {}})["pulls"]
    ]
    header = ["", *(f"{study}: {moment}" for study in studies for moment in ("mean", "width"))]
    return sheet("pulls", "toys", "Pulls of each result", header, rows)


def sheets(summary: Summary, paper: Published | None) -> Iterator[Sheet]:
    yield from _results(summary, paper)
    yield from _model_building(summary)
    if not summary["blinded"]:
        title = "Fractions and interference (%)"
        yield triangle("interference", "amplitudes", title, summary["interference"], 100, 1)
    title = "Correlations of the fit's parameters"
    yield triangle("correlations", "amplitudes", title, summary["correlations"], 1, 2)
    yield from (_minima(summary), _pull_studies(summary), _pulls(summary))
