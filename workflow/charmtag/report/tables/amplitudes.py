"""The tables of an amplitude fit beside its results: significances, matrices, minima and pulls."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from charmtag.branching.settings import Published
from charmtag.report.tables.cells import pair, rounded_result, triangle
from charmtag.report.tables.rounding import fixed
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.results import kinds
from charmtag.results.amplitude_fit import AmplitudeSignificance, LocalMinimum
from charmtag.results.quantity import Quantity
from charmtag.results.studies import Pull, PullStudy
from charmtag.results.summary import Summary

_MINIMA_SHOWN = 5


def _minima(minima: Sequence[LocalMinimum]) -> TextTable:
    rows = [(fixed(found.nll - minima[0].nll, 2), found.starts) for found in minima[:_MINIMA_SHOWN]]
    title = "Lowest minima of the amplitude fit"
    return text_table("minima", "checks", title, ["NLL above the best", "starts"], rows)


def _pull_studies(studies: Mapping[str, PullStudy]) -> TextTable:
    rows = []
    for name, study in studies.items():
        pulls, starts = list(study.pulls.values()), study.random_starts
        moments = np.array([(pull.mean, pull.width) for pull in pulls]).T
        ranges = (f"{fixed(values.min(), 2)} to {fixed(values.max(), 2)}" for values in moments)
        searched = f"{starts.same} / {starts.lower} / {starts.higher}" if starts.toys else ""
        rows.append((name, study.events, pulls[0].toys, pulls[0].failed, *ranges, searched))
    header = ["", "events", "toys", "failed", "means", "widths"]
    header += ["random starts: same / lower / higher minimum"]
    return text_table("pull_studies", "toys", "Toy pulls, started at the truth", header, rows)


def _significances(
    key: str, title: str, found: Mapping[str, AmplitudeSignificance], paper: Published | None
) -> TextTable:
    theirs = paper.significances if paper else {}
    rows = [
        (name, "", "a combination of the model's amplitudes", "")
        if gain.redundant
        else (name, fixed(gain.delta_nll, 1), fixed(gain.significance, 1), theirs.get(name, ""))
        for name, gain in found.items()
    ]
    return text_table(key, "amplitudes", title, ["", "ΔNLL", "σ", "published σ"], rows)


def _pulls(studies: Mapping[str, PullStudy]) -> TextTable:
    def cells(pull: Pull) -> list[str]:
        if math.isnan(pull.width):
            return ["", ""]
        return [pair(pull.mean, pull.error_of_mean), pair(pull.width, pull.error_of_width)]

    rows = [
        [name, *(cell for study in studies.values() for cell in cells(study.pulls[name]))]
        for name in dict.fromkeys(name for study in studies.values() for name in study.pulls)
    ]
    header = ["", *(f"{study}: {moment}" for study in studies for moment in ("mean", "width"))]
    return text_table("pulls", "toys", "Pulls of each result", header, rows)


def _with_errors(quantities: Mapping[str, Quantity], scale: float) -> tuple[dict[str, str], str]:
    """Return each value with its errors, and what those are. All cells have the same errors."""
    shown = {name: rounded_result(quantity, scale) for name, quantity in quantities.items()}
    held = {
        "other stat": {name: numbers.other for name, numbers in shown.items()},
        "syst": {name: numbers.syst for name, numbers in shown.items()},
    }
    held = {word: errors for word, errors in held.items() if any(errors.values())}
    cells = {
        name: " ± ".join([numbers.with_stat, *(errors[name] or "0" for errors in held.values())])
        if quantities[name].stat
        else f"{numbers.value} (fixed)"
        for name, numbers in shown.items()
    }
    return cells, " ± ".join(["value", "stat", *held])


def amplitude_table(summary: Summary) -> TextTable:
    """Return the phase, fit fraction and significance of each amplitude, and then the groups."""
    found = summary.results[kinds.FRACTIONS]
    phases, of_phases = _with_errors(summary.results[kinds.PHASES], 1)
    fractions, of_fractions = _with_errors(found | summary.results[kinds.PARTS], 100)
    sigmas = {name: fixed(gain.significance, 1) for name, gain in summary.significances.items()}
    rows = [[name, phases.get(name), text, sigmas.get(name)] for name, text in fractions.items()]
    rows.sort(key=lambda row: row[0] not in phases)
    amplitudes = summary.interference.names if summary.interference else []
    if len(amplitudes) > 1 and all(name in found for name in amplitudes):
        total = fixed(100 * sum(found[name].value for name in amplitudes), 1)
        rows.insert(len(amplitudes), ["sum of the amplitudes", "", total, ""])
    header = ["amplitude", "phase (rad)", "fit fraction (%)"]
    errors = of_fractions + f", and for phases {of_phases}" * (of_phases != of_fractions)
    title = f"Phases, fit fractions and significances, as {errors}"
    return text_table("amplitudes", "amplitudes", title, [*header, "significance (σ)"], rows)


def fit_tables(summary: Summary, paper: Published | None) -> Iterator[TextTable]:
    yield _significances("significances", "Significance on removal", summary.significances, paper)
    yield _significances(
        "candidates", "Further amplitudes, each added to the model alone", summary.candidates, paper
    )
    if summary.interference:
        title = "Fractions and interference (%)"
        yield triangle("interference", "amplitudes", title, summary.interference, 100, 1)
    if summary.correlations:
        title = "Correlations of the fit's parameters"
        yield triangle("correlations", "amplitudes", title, summary.correlations, 1, 2)
    if summary.fit:
        yield _minima(summary.fit.minima)
    yield from (_pull_studies(summary.pull_studies), _pulls(summary.pull_studies))
