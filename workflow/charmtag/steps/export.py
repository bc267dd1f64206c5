"""Write all results for use elsewhere: LaTeX, HEPData, CSV, and the fitted models."""

from dataclasses import dataclass
from typing import NamedTuple

from charmtag.formats.results import read_records, write_text
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import OverviewStage, Paths
from charmtag.report.tables.table_layout import TableSet
from charmtag.results.summary import Summary
from charmtag.steps.combine import Combine
from charmtag.steps.fit_amplitudes import FitAmplitudes


class FolderSubject(NamedTuple):
    decays: list[str]
    energies: list[float]


@dataclass(frozen=True)
class StepSettings:
    folders: dict[str, FolderSubject]  # of all summaries
    models: list[str]  # the folders whose fitted model is exported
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
        folders = self.pipeline.project.folders(self.analyses)
        return {
            "summaries": Combine.files(folders, "summary"),
            "sheets": Combine.files(folders, "sheets"),
            "fits": [FitAmplitudes(signal).output() for signal in self._with_models],
        }

    def settings(self) -> StepSettings:
        project, subjects = self.pipeline.project, {}
        for folder in project.folders(self.analyses):
            analyses = project.signals_of(folder).values()
            subjects[folder] = FolderSubject(
                [" ".join([a.decay.parent, "->", *a.decay.daughters]) for a in analyses],
                sorted({energy for analysis in analyses for energy in analysis.energies}),
            )
        models = [signal.folder for signal in self._with_models]
        return StepSettings(subjects, models, project.seed, self.failures)


def run(job: Job[StepSettings]) -> None:
    from charmtag.exports.csv_files import write_csv_files
    from charmtag.exports.hepdata import write_submissions
    from charmtag.exports.latex import write_latex
    from charmtag.exports.modes import write_modes
    from charmtag.exports.note import note_skeleton
    from charmtag.exports.results import Folder

    summaries = read_records(job.inputs["summaries"], Summary)
    tables = read_records(job.inputs["sheets"], TableSet)
    folders = {
        path: Folder(path, summary, its_tables, *subject)
        for (path, subject), summary, its_tables in zip(
            job.settings.folders.items(), summaries, tables, strict=True
        )
    }
    everything = list(folders.values())
    notices = [
        f"{name} FAILED, and is left out: {' '.join('; '.join(causes).split())}"
        for name, causes in job.settings.failures.items()
    ]
    write_latex(job.output("latex"), everything, notices)
    write_text(job.output("note"), note_skeleton(everything, notices))
    write_submissions(job.output("hepdata"), everything)
    write_csv_files(job.output("csv"), everything)
    write_modes(job.output("csv") / "modes.csv", everything)
    job.output("models").mkdir()
    for folder in ("latex", "hepdata", "csv", "models") if notices else ():
        write_text(job.output(folder) / "FAILED.txt", "".join(f"{line}\n" for line in notices))
    for path, fit in zip(job.settings.models, job.inputs["fits"], strict=True):
        from charmtag.amplitude.fitting.stored import read_result  # numba is slow to import
        from charmtag.exports.models import write_checked_model

        model, data = read_result(fit).model, folders[path].summary.data
        write_checked_model(job.output("models") / path, model, data, job.settings.seed)
