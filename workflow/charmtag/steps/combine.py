"""Join the signals of one analysis, and give the ratios of their branching fractions."""

from collections.abc import Sequence
from dataclasses import dataclass

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.derived.completion import with_jointly_derived
from charmtag.derived.settings import Derivations, Formula
from charmtag.formats.results import read_records, write_json, write_text
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import Paths, Stage
from charmtag.report.tables.analysis import joint_tables
from charmtag.report.tables.markdown import markdown
from charmtag.results.summary import Summary
from charmtag.settings.documents import Tree
from charmtag.steps.summary import Summarise
from charmtag.summary.joint import joint_summary
from charmtag.systematics.budget import SignalShifts


@dataclass(frozen=True)
class StepSettings:
    name: str
    ratios: dict[str, BranchingRatio]
    published: dict[str, Published | None]  # by signal
    joint: Derivations
    decays: dict[str, str]  # by signal
    signal_formulas: dict[str, dict[str, Formula]]  # by signal
    config: Tree  # for the provenance


@dataclass(frozen=True)
class Combine(Stage):
    pipeline: Pipeline
    analysis: str

    OUTPUTS = {name: Summarise.OUTPUTS[name] for name in ("summary", "tables", "table_layout")}

    @classmethod
    def files(cls, folders: Sequence[str], name: str) -> list[str]:
        """Return an output that both an analysis and each of its signals have."""
        return [cls.OUTPUTS[name].format(analysis=folder) for folder in folders]

    def inputs(self) -> Paths:
        jobs = [Summarise(signal) for signal in self.pipeline.signals_of(self.analysis)]
        return {
            "summaries": [job.output("summary") for job in jobs],
            "shifts": [job.output("shifts") for job in jobs],
        }

    def settings(self) -> StepSettings:
        project = self.pipeline.project
        combination = project.combinations[self.analysis]
        published = {name: analysis.published for name, analysis in combination.signals.items()}
        return StepSettings(
            self.analysis,
            combination.ratios,
            published,
            combination.joint,
            {name: analysis.decay.text for name, analysis in combination.signals.items()},
            {name: analysis.derived for name, analysis in combination.signals.items()},
            project.config_of(self.analysis),
        )


def run(job: Job[StepSettings]) -> None:
    settings = job.settings
    signals = {
        summary.analysis: summary for summary in read_records(job.inputs["summaries"], Summary)
    }
    shifts = dict(zip(signals, read_records(job.inputs["shifts"], SignalShifts), strict=True))
    summary = joint_summary(settings.name, signals, shifts, settings.ratios)
    summary = with_jointly_derived(
        summary, signals, shifts, settings.joint, settings.decays, settings.signal_formulas
    )
    tables = joint_tables(summary, signals, settings.published, settings.ratios)
    write_json(job.output("summary"), summary)
    write_json(job.output("table_layout"), tables)
    write_text(job.output("tables"), markdown(tables, signals))
