"""Put all results, tables and figures on one page."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.config.figures import FigurePlan
from charmtag.formats.checksums import provenance_of, verified_sha256
from charmtag.formats.results import read_json, write_text
from charmtag.physics.descriptors import Decay
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import OverviewStage, Paths
from charmtag.report.attention import Concern, concerns, partial_systematics
from charmtag.report.names import html_decay
from charmtag.report.page import Section, copy_figures, page
from charmtag.report.settings import TEMPLATE
from charmtag.report.tables.overview import provenance_sheets, ratio_rows, savings, signal_rows
from charmtag.report.tables.table_layout import read_book
from charmtag.report.tables.topologies import topology_sheets
from charmtag.steps.combine import Combine
from charmtag.steps.diagnose import Diagnose
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.plot_amplitudes import PlotAmplitudes
from charmtag.steps.plot_results import PlotResults
from charmtag.steps.plot_selection import PlotSelection
from charmtag.steps.plot_yields import PlotYields

Papers = Mapping[str, Published | None]


class SignalSection(NamedTuple):
    decay: Decay
    fits: list[str]
    plots: list[str]  # the names of its folders of plots
    figures_left_out: list[str]


class ToySizes(NamedTuple):
    """`decays` holds each generated branching fraction, unless it is blind, and the paper's."""

    scales: dict[str, float]
    mc_size: float
    decays: dict[str, tuple[float | None, float | None]]


@dataclass(frozen=True)
class StepSettings:
    folders: list[str]  # of all summaries
    signals: dict[str, SignalSection]
    published: dict[str, Published | None]
    ratios: dict[str, dict[str, BranchingRatio]]  # by analysis
    datasets: dict[str, ToySizes]
    failures: dict[str, list[str]]
    template: str  # its SHA-256, since the hash of the code covers only Python


@dataclass(frozen=True)
class Report(OverviewStage):
    OUTPUTS = {"page": "results/report/index.html", "figures": "results/report/figures/"}

    @staticmethod
    def plots(signal: Signal) -> list[str]:
        """Return a signal's folders of plots, in the order of the page."""
        stages = (PlotSelection, PlotYields, PlotAmplitudes, PlotResults)
        return [path for stage in stages for path in stage.files(signal)]

    def inputs(self) -> Paths:
        folders = self.pipeline.project.folders(self.analyses)
        signals = self.pipeline.signals_of(*self.analyses)
        return {
            "summaries": Combine.files(folders, "summary"),
            "sheets": Combine.files(folders, "sheets"),
            "diagnoses": [Diagnose(signal).output() for signal in signals],
            "fits": [path for signal in signals for path in FitYields.files(signal)],
            "plots": [path for signal in signals for path in self.plots(signal)],
        }

    def _toy_sizes(self, name: str) -> ToySizes:
        dataset, decays = self.pipeline.project.datasets[name], {}
        for label, decay in dataset.decays.items():
            readers = [signal for signal in self.pipeline.readers(name) if signal.truth is decay]
            papers = (signal.analysis.published for signal in readers)
            printed = [p.branching_fraction[0] for p in papers if p and p.branching_fraction]
            is_blind = any(signal.blinding for signal in readers)
            decays[label] = (
                None if is_blind else decay.branching_fraction,
                next(iter(printed), None),
            )
        scales = {label: process.scale for label, process in dataset.processes.items()}
        return ToySizes(scales, dataset.inclusive_mc_size, decays)

    def settings(self) -> StepSettings:
        project = self.pipeline.project
        sections = {
            folder: SignalSection(
                signal.analysis.measured_decay,
                list(signal.analysis.yields.spectra),
                [Path(path).name for path in self.plots(signal)],
                FigurePlan(signal.analysis).left_out(),
            )
            for folder, signal in self.pipeline.signals.items()
        }
        return StepSettings(
            project.folders(self.analyses),
            sections,
            {folder: analysis.published for folder, analysis in project.signals.items()},
            {name: combination.ratios for name, combination in project.combinations.items()},
            {
                name: self._toy_sizes(name)
                for name in project.datasets
                if self.pipeline.readers(name)
            },
            self.failures,
            hashlib.sha256(TEMPLATE.read_bytes()).hexdigest(),
        )


def _shared(folder: str, results: Path, summary: Mapping[str, Any]) -> dict[str, Any]:
    book = read_book(results / "tables.json")
    about = {"folder": folder, "is_toy": summary["data"] == "toy", "is_blind": summary["blinded"]}
    return about | {"notes": book.notes, "sheets": book.sheets}


def _signal(job: Job[StepSettings], folder: str, results: Path, paper: Published | None) -> Section:
    own, summary = job.settings.signals[folder], read_json(results / "summary.json")
    fits = {kind: read_json(results / f"yields/{kind}.json")["fits"] for kind in own.fits}
    found = list(concerns(summary, fits))
    if "/" not in folder:  # or the analysis's section says it once
        found += partial_systematics(summary)
    for name in own.figures_left_out:
        text = (
            f"the data lack a column of figures.distributions.{name}; map it, or remove the figure"
        )
        found.append(Concern("missing figure", "selection", text))
    shared = _shared(folder, results, summary)
    topologies = read_json(results / "selected/diagnosis.json")["topologies"]
    shared["sheets"] += topology_sheets(topologies, shared["is_toy"])
    figures = [
        caption
        for name in own.plots
        for caption in copy_figures(
            results / "plots" / name, job.output("figures"), f"{folder}/{name}"
        )
    ]
    rows = list(signal_rows(summary, paper))
    return Section(
        title=html_decay(own.decay.parent, own.decay.daughters),
        results=rows,
        concerns=found,
        figures=figures,
        **shared,
    )


def _combination(job: Job[StepSettings], name: str, results: Path, papers: Papers) -> Section:
    summary = read_json(results / "summary.json")
    ratios = job.settings.ratios[name]
    rows = list(
        ratio_rows(summary, ratios, {own: papers[f"{name}/{own}"] for own in summary["signals"]})
    )
    found = [*concerns(summary, {}), *partial_systematics(summary)]
    return Section(
        title=name, results=rows, concerns=found, figures=[], **_shared(name, results, summary)
    )


def run(job: Job[StepSettings]) -> None:
    papers = job.settings.published
    sections, records = [], {}
    job.output("figures").mkdir()
    for folder, path in zip(job.settings.folders, job.inputs["summaries"], strict=True):
        if folder in job.settings.signals:
            sections.append(_signal(job, folder, path.parent, papers[folder]))
            records[folder] = provenance_of(path) | {"sha256": verified_sha256(path)}
        else:
            sections.append(_combination(job, folder, path.parent, papers))
    saved = [
        own
        for name, dataset in job.settings.datasets.items()
        for own in savings(name, dataset._asdict())
    ]
    write_text(
        job.output("page"), page(sections, saved, provenance_sheets(records), job.settings.failures)
    )
