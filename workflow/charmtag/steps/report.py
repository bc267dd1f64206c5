"""Put all results, tables and figures on one page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.formats.checksums import provenance_of, verified_sha256
from charmtag.formats.results import read_json, write_text
from charmtag.report.attention import Concern, concerns, partial_systematics
from charmtag.report.names import html_decay
from charmtag.report.page import Section, copy_figures, page
from charmtag.report.tables.overview import provenance_sheets, ratio_rows, savings, signal_rows
from charmtag.report.tables.table_layout import read_book
from charmtag.report.tables.topologies import topology_sheets
from charmtag.steps.job import Job

Papers = Mapping[str, Published | None]


def _shared(folder: str, results: Path, summary: Mapping[str, Any]) -> dict[str, Any]:
    book = read_book(results / "tables.json")
    about = {"folder": folder, "is_toy": summary["data"] == "toy", "is_blind": summary["blinded"]}
    return about | {"notes": book.notes, "sheets": book.sheets}


def _signal(job: Job, folder: str, results: Path, paper: Published | None) -> Section:
    own, summary = job["signals"][folder], read_json(results / "summary.json")
    fits = {kind: read_json(results / f"yields/{kind}.json")["fits"] for kind in own["fits"]}
    found = list(concerns(summary, fits))
    if "/" not in folder:  # or the analysis's section says it once
        found += partial_systematics(summary)
    for name in own["figures_left_out"]:
        text = (
            f"the data lack a column of figures.distributions.{name}; map it, or remove the figure"
        )
        found.append(Concern("missing figure", "selection", text))
    shared = _shared(folder, results, summary)
    topologies = read_json(results / "selected/diagnosis.json")["topologies"]
    shared["sheets"] += topology_sheets(topologies, shared["is_toy"])
    figures = [
        caption
        for name in own["plots"]
        for caption in copy_figures(
            results / "plots" / name, job.output("figures"), f"{folder}/{name}"
        )
    ]
    rows = list(signal_rows(summary, paper))
    return Section(
        title=html_decay(*own["decay"]), results=rows, concerns=found, figures=figures, **shared
    )


def _combination(job: Job, name: str, results: Path, papers: Papers) -> Section:
    summary = read_json(results / "summary.json")
    ratios = job.parsed("ratios", dict[str, dict[str, BranchingRatio]])[name]
    rows = list(
        ratio_rows(summary, ratios, {own: papers[f"{name}/{own}"] for own in summary["signals"]})
    )
    found = [*concerns(summary, {}), *partial_systematics(summary)]
    return Section(
        title=name, results=rows, concerns=found, figures=[], **_shared(name, results, summary)
    )


def run(job: Job) -> None:
    papers = job.parsed("published", dict[str, Published | None])
    sections, records = [], {}
    job.output("figures").mkdir()
    for folder, path in zip(job["folders"], job.inputs["summaries"], strict=True):
        if folder in job["signals"]:
            sections.append(_signal(job, folder, path.parent, papers[folder]))
            records[folder] = provenance_of(path) | {"sha256": verified_sha256(path)}
        else:
            sections.append(_combination(job, folder, path.parent, papers))
    saved = [own for name, dataset in job["datasets"].items() for own in savings(name, dataset)]
    write_text(
        job.output("page"), page(sections, saved, provenance_sheets(records), job["failures"])
    )
