"""The tables of an amplitude fit."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from charmtag.branching.settings import Published
from charmtag.report.markdown import Summary, compared, table

_MINIMA_SHOWN = 5


def results(summary: Summary, label: str, paper: Published | None) -> Iterator[str]:
    def printed(kind: str) -> Mapping[str, Any]:
        return getattr(paper, kind, {})

    fractions = summary["fractions"] | summary["parts"]
    yield compared("Fit fractions (%)", fractions, label, printed("fractions"), 100)
    yield compared("Phases (rad)", summary["phases"], label, printed("phases"))
    yield compared("Magnitudes", summary["magnitudes"], label, {}, digits=3)
    yield compared("Lineshape parameters", summary["parameters"], label, {}, digits=4)
    yield compared("Ratios of fractions", summary["ratios"], label, printed("ratios"))
    products = summary.get("product_branching_fractions", {})
    theirs = summary.get("products_from_printed_inputs", {})
    pairs = {name: (own["value"], own["stat"]) for name, own in theirs.items()}
    yield compared("Branching fraction × fit fraction (%)", products, label, pairs, 100, 3)
    yield compared("Purities (%)", summary["purities"], label, printed("purities"), 100, 1)


def checks(summary: Summary) -> Iterator[str]:
    minima = summary["fit"]["minima"]
    found = [
        (f"{own['nll'] - minima[0]['nll']:.2f}", own["starts"]) for own in minima[:_MINIMA_SHOWN]
    ]
    yield table("Lowest minima of the amplitude fit", ["NLL above the best", "starts"], found)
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
    yield table("Toy pulls, started at the truth", header, studies)


def model_building(summary: Summary) -> Iterator[str]:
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
        yield table(title, ["", "ΔNLL", "σ"], rows)
    if summary["blinded"]:
        return
    names, matrix = summary["interference"].values()
    lines = [
        [
            f"{i + 1} {name}",
            *(f"{100 * term:.1f}" if j >= i else "" for j, term in enumerate(matrix[i])),
        ]
        for i, name in enumerate(names)
    ]
    yield table(
        "Fractions and interference (%)", ["", *(str(k + 1) for k in range(len(names)))], lines
    )
