"""Make one of the fits that the config names under `fits`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, fit_uses
from charmtag.formats.candidates import DATA
from charmtag.formats.results import read_optional, read_selected, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.records import Origin
from charmtag.settings.documents import Tree
from charmtag.steps.branching import MeasureBranching
from charmtag.steps.select import Select
from charmtag.yields.named.categories import FitSetup


@dataclass(frozen=True)
class StepSettings:
    setup: FitSetup
    seed: int
    data: Origin


@dataclass(frozen=True)
class FitByName(VariedStage):
    fit: str

    OUTPUTS = {"fits": "results/{analysis}/yields/{fit}.json"}
    NEEDS = READS_TABLES
    HAS_RESULTS = True
    IS_IN_CHECKS = False  # a part of the sample would leave some categories empty

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal, name) for name in signal.analysis.open_fits]

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        for name, fit in analysis.open_fits.items():
            if sample in (DATA, *fit.shape_samples):
                yield from fit_uses(("fits", name), fit, sample)
                for label, category in fit.stated_categories.items():
                    yield Use(("fits", name, "categories", label), fit.selection, category.keep)

    @property
    def part(self) -> Part:
        return "branching"

    def inputs(self) -> Paths:
        fit = self.signal.named_fit(self.fit)
        branching = MeasureBranching.files(self.signal) if fit.branching_fraction else []
        return Select.tables(self.signal, {DATA, *fit.shape_samples}) | {"branching": branching}

    def settings(self) -> StepSettings:
        setup = self.signal.fit_setup(self.fit, sweighted={})
        return StepSettings(setup, self.signal.seed, self.signal.origin)

    def job_in_variation(self, nominal: Signal) -> tuple[Job[Tree], Paths]:
        """Neither toys nor limits get a systematic uncertainty, and both may be slow."""
        setup = self.signal.fit_setup(self.fit, sweighted={}, toys=0, limit=None)
        return self.job(replace(self.settings(), setup=setup)), {}


def run(job: Job[StepSettings]) -> None:
    from charmtag.yields.named.fitting import named_fit

    settings, selection = job.settings, job.settings.setup.fit.selection
    samples = read_selected(job.inputs, selection)
    branching = read_optional(job.inputs["branching"], BranchingResults)
    fits = named_fit(settings.setup, samples, branching, settings.data, settings.seed)
    write_json(job.output("fits"), fits)
