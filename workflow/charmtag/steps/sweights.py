"""Write the data with the sWeights of a named fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use
from charmtag.formats.candidates import DATA
from charmtag.formats.results import read_selected
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.steps.select import Select
from charmtag.yields.named.categories import FitSetup


@dataclass(frozen=True)
class StepSettings:
    setup: FitSetup


@dataclass(frozen=True)
class WriteSWeights(VariedStage):
    fit: str

    OUTPUTS = {"sweights": "results/{analysis}/sweights/{fit}.root"}
    NEEDS = READS_TABLES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        analysis = signal.analysis
        return [
            cls(signal, name)
            for name, fit in analysis.open_fits.items()
            if fit.sweighted or name == analysis.amplitude_sweights
        ]

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        for name, fit in analysis.open_fits.items() if sample == DATA else ():
            for column, formula in fit.sweighted.items():
                yield Use(("fits", name, "sweighted", column), fit.selection, formula)

    @property
    def part(self) -> Part:
        return "amplitude"

    def inputs(self) -> Paths:
        return Select.tables(self.signal, {DATA, *self.signal.named_fit(self.fit).shape_samples})

    def settings(self) -> StepSettings:
        return StepSettings(self.signal.fit_setup(self.fit, toys=0, limit=None, intervals=[]))

    def differs_from(self, nominal: Self, has_new_input: bool) -> bool:
        """A variation needs its own sWeights only for the amplitude fit."""
        is_used = self.fit == self.analysis.amplitude_sweights
        return is_used and super().differs_from(nominal, has_new_input)


def run(job: Job[StepSettings]) -> None:
    from charmtag.formats.trees import write_root
    from charmtag.yields.named.fitting import sweighted_table

    selection = job.settings.setup.fit.selection
    samples = read_selected(job.inputs, selection)
    with write_root(job.output("sweights"), compression="portable") as writer:
        writer.extend("sweights", sweighted_table(job.settings.setup, samples))
