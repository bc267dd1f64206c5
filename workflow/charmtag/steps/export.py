"""Write all results for use elsewhere: LaTeX, HEPData, CSV, and the fitted models."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from charmtag.amplitude.model.labels import given_labels, with_labels
from charmtag.config.analysis import Analysis
from charmtag.config.labels import labels_by_folder
from charmtag.exports.latex_text import listed, typeset
from charmtag.exports.model_formulas import amplitude_method
from charmtag.exports.yield_formulas import fit_method, rate_method
from charmtag.formats.results import read_records, write_text
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import OverviewStage, Paths
from charmtag.report.labels import Labels, in_words
from charmtag.report.tables.table_layout import TableSet
from charmtag.results.summary import Summary
from charmtag.steps.fit_amplitudes import FitAmplitudes
from charmtag.steps.report import Report


class FolderSubject(NamedTuple):
    decays: list[str]
    energies: list[float]
    labels: Labels
    methods: dict[str, list[str]]


@dataclass(frozen=True)
class StepSettings:
    folders: dict[str, FolderSubject]  # of all summaries
    models: dict[str, dict[str, Any]]  # by folder, the labels of each exported model
    seed: int
    failures: dict[str, list[str]]


@dataclass(frozen=True)
class Export(OverviewStage):
    # results/exports itself is no output, so a user's copy of the note may stand there.
    OUTPUTS = {
        "note": "results/exports/note_skeleton.tex",
        **{name: f"results/exports/{name}/" for name in ("latex", "hepdata", "csv", "models")},
    }

    @property
    def _with_models(self) -> list[Signal]:
        """A blind signal's fit never reaches the step."""
        signals = self.pipeline.signals_of(*self.analyses)
        return [signal for signal in signals if signal.analysis.amplitude and not signal.blinding]

    def inputs(self) -> Paths:
        """The note shows all that the report does."""
        models = [FitAmplitudes(signal).output() for signal in self._with_models]
        return {**Report(self.pipeline, self.failures).inputs(), "models": models}

    @staticmethod
    def _methods(analysis: Analysis, labels: Labels) -> dict[str, list[str]]:
        methods = {"yields": [fit_method(*item, labels) for item in analysis.plotted_fits.items()]}
        samples = listed(in_words(sample) for sample in analysis.samples)
        origin = "All come from a simplified simulation." if analysis.is_toy else ""
        methods["samples"] = [typeset(f"The samples are: {samples}. {origin}")]
        if analysis.amplitude:
            names = labels.decays, labels.resonances
            methods["amplitudes"] = amplitude_method(analysis.amplitude, *names)
        if analysis.has_branching:
            has_parts = bool(analysis.tags), bool(analysis.binned)
            methods["results"] = [*rate_method(analysis.branching, *has_parts)]
        return methods

    def settings(self) -> StepSettings:
        project, subjects = self.pipeline.project, {}
        for folder, labels in labels_by_folder(project, project.folders(self.analyses)).items():
            analyses = project.signals_of(folder).values()
            subjects[folder] = FolderSubject(
                [analysis.title for analysis in analyses],
                sorted({energy for analysis in analyses for energy in analysis.energies}),
                labels,
                self._methods(project.signals[folder], labels) if folder in project.signals else {},
            )
        models = {
            signal.folder: given_labels(signal.analysis.amplitude_fit.model)
            for signal in self._with_models
        }
        return StepSettings(subjects, models, project.seed, self.failures)


def run(job: Job[StepSettings]) -> None:
    from charmtag.exports.csv_files import write_csv_files
    from charmtag.exports.hepdata import write_submissions
    from charmtag.exports.latex import write_latex
    from charmtag.exports.modes import write_modes
    from charmtag.exports.note import note_skeleton, write_notes
    from charmtag.exports.results import Folder
    from charmtag.report.page import FIGURES
    from charmtag.report.sections import SignalFiles, read_details

    summaries = read_records(job.inputs["summaries"], Summary)
    tables = read_records(job.inputs["table_layout"], TableSet)
    folders, figures = {}, job.output("latex") / FIGURES
    for (path, subject), file, summary, its_tables in zip(
        job.settings.folders.items(), job.inputs["summaries"], summaries, tables, strict=True
    ):
        files = SignalFiles.below(file.parent, job.inputs)
        details = read_details(path, summary, files, subject.labels, figures, ["pdf"])
        folders[path] = Folder(path, summary, its_tables, *subject, details)
    everything = list(folders.values())
    notices = [
        f"{name} FAILED, and is left out: {' '.join('; '.join(causes).split())}"
        for name, causes in job.settings.failures.items()
    ]
    write_latex(job.output("latex"), everything, notices)
    write_text(job.output("note"), note_skeleton(everything, notices))
    write_notes(job.output("latex"), everything)
    write_submissions(job.output("hepdata"), everything)
    write_csv_files(job.output("csv"), everything)
    write_modes(job.output("csv") / "modes.csv", everything)
    job.output("models").mkdir()
    for folder in ("latex", "hepdata", "csv", "models") if notices else ():
        write_text(job.output(folder) / "FAILED.txt", "".join(f"{line}\n" for line in notices))
    for path, fit in zip(job.settings.models, job.inputs["models"], strict=True):
        from charmtag.amplitude.fitting.stored import read_result  # numba is slow to import
        from charmtag.exports.models import write_checked_model

        model = with_labels(read_result(fit).model, job.settings.models[path])
        data = folders[path].summary.data
        write_checked_model(job.output("models") / path, model, data, job.settings.seed)
