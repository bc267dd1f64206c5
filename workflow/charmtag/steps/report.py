"""Put all results, tables and figures on one page."""

import hashlib
from dataclasses import dataclass

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.config.figures import FigurePlan
from charmtag.config.labels import labels_by_folder
from charmtag.formats.results import write_text
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import OverviewStage, Paths
from charmtag.report.labels import Labels
from charmtag.report.settings import TEMPLATE, ToySavings
from charmtag.steps.combine import Combine
from charmtag.steps.diagnose import Diagnose
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.named_fit import FitByName
from charmtag.steps.plot_amplitudes import PlotAmplitudes
from charmtag.steps.plot_binned import PlotBinned
from charmtag.steps.plot_results import PlotResults
from charmtag.steps.plot_selection import PlotSelection
from charmtag.steps.plot_yields import PlotYields


@dataclass(frozen=True)
class StepSettings:
    folders: list[str]  # of all summaries
    figures_left_out: dict[str, list[str]]  # by signal
    labels: dict[str, Labels]
    published: dict[str, Published | None]
    ratios: dict[str, dict[str, BranchingRatio]]  # by analysis
    datasets: dict[str, ToySavings]
    failures: dict[str, list[str]]
    template: str  # its SHA-256, since the hash of the code covers only Python


@dataclass(frozen=True)
class Report(OverviewStage):
    OUTPUTS = {"page": "results/report/index.html", "figures": "results/report/figures/"}

    @staticmethod
    def plots(signal: Signal) -> list[str]:
        """Return a signal's folders of plots, in the order of the page."""
        stages = (PlotSelection, PlotYields, PlotBinned, PlotAmplitudes, PlotResults)
        return [path for stage in stages for path in stage.files(signal)]

    def inputs(self) -> Paths:
        folders = self.pipeline.project.folders(self.analyses)
        signals = self.pipeline.signals_of(*self.analyses)
        return {
            "summaries": Combine.files(folders, "summary"),
            "table_layout": Combine.files(folders, "table_layout"),
            "diagnoses": [Diagnose(signal).output() for signal in signals],
            "fits": [
                path
                for signal in signals
                for path in FitYields.files(signal) + FitByName.files(signal)
            ],
            "plots": [path for signal in signals for path in self.plots(signal)],
        }

    def _toy_sizes(self, name: str) -> ToySavings:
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
        return ToySavings(scales, dataset.inclusive_mc_size, decays)

    def settings(self) -> StepSettings:
        project = self.pipeline.project
        left_out = {
            folder: FigurePlan(signal.analysis).left_out()
            for folder, signal in self.pipeline.signals.items()
        }
        return StepSettings(
            project.folders(self.analyses),
            left_out,
            labels_by_folder(project, project.folders(self.analyses)),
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


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.page import page
    from charmtag.report.sections import (
        SignalFiles,
        joint_section,
        signal_section,
        summary_provenance,
    )
    from charmtag.report.tables.overview import provenance_tables, savings_tables

    settings, figures = job.settings, job.output("figures")
    figures.mkdir()
    sections, provenance = [], {}
    for folder, path in zip(settings.folders, job.inputs["summaries"], strict=True):
        labels = settings.labels[folder]
        if folder in settings.figures_left_out:
            files, left_out = (
                SignalFiles.below(path.parent, job.inputs),
                settings.figures_left_out[folder],
            )
            paper = settings.published[folder]
            sections.append(
                signal_section(folder, path.parent, files, left_out, paper, labels, figures)
            )
            provenance[folder] = summary_provenance(path)
        else:
            ratios = settings.ratios[folder]
            sections.append(joint_section(folder, path.parent, ratios, settings.published, labels))
    savings = [table for item in settings.datasets.items() for table in savings_tables(*item)]
    text = page(sections, savings, provenance_tables(provenance), settings.failures)
    write_text(job.output("page"), text)
