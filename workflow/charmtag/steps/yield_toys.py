"""Draw and fit a batch of toys of one yield fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, spectrum_uses
from charmtag.core.seeds import stream
from charmtag.formats.candidates import INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.results import read_selected, write_tables
from charmtag.formats.subsets import subset
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.selection.settings import Cut
from charmtag.steps.fit_yields import FitYields, windows_of
from charmtag.steps.select import Select
from charmtag.toys.settings import YieldStudy
from charmtag.yields.results import valid_fits
from charmtag.yields.settings import SpectrumSettings


@dataclass(frozen=True)
class StepSettings:
    spectrum: SpectrumSettings
    windows: list[Cut | None]
    study: YieldStudy
    indices: list[int]  # of this batch's toys
    replicas: int  # of the MC, which the first batch makes
    energies: list[float]
    mode_id: int | None
    cp_tag_ids: list[int]
    stream: str
    seed: int


@dataclass(frozen=True)
class YieldToys(SignalStage):
    study: str
    batch: int

    OUTPUTS = {"batch": "results/{analysis}/yield_toys/{study}/{batch}.npz"}
    NEEDS = READS_TABLES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [
            cls(signal, name, batch)
            for name, study in signal.analysis.yield_toys.items()
            for batch in range(len(study.batches()))
        ]

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        for name, study in analysis.yield_toys.items():
            if sample == INCLUSIVE_MC and study.truth:
                selection = analysis.yields.spectra[study.fit].selection
                yield Use(("yield_toys", name, "truth"), selection, study.truth)
            elif sample == INCLUSIVE_MC or (sample == SIGNAL_MC and study.injected):
                yield from spectrum_uses(("yields", study.fit), analysis.yields.spectra[study.fit])

    def inputs(self) -> Paths:
        study = self.analysis.yield_toys[self.study]
        samples = {INCLUSIVE_MC, *self.analysis.yields.spectra[study.fit].shape_samples}
        tables = Select.tables(self.signal, samples | ({SIGNAL_MC} if study.injected else set()))
        return tables | {"fits": FitYields.of_kinds(self.signal, study.fit)}

    def settings(self) -> StepSettings:
        analysis, study = self.analysis, self.analysis.yield_toys[self.study]
        spectrum = analysis.yields.spectra[study.fit]
        if study.injected or (study.fit == analysis.signal_kind and analysis.branching.limit):
            spectrum = spectrum.model_copy(update={"profile": True})
        cp_tags = [] if study.mode else [tag for tags in analysis.cp_tags.values() for tag in tags]
        return StepSettings(
            spectrum.without_labels(),
            self.signal.windows(spectrum),
            # More toys leave the finished batches as they are.
            study.model_copy(update={"toys": 2, "toys_per_job": 1}),
            list(study.batches()[self.batch]),
            0 if self.batch else study.replicas,
            analysis.energies,
            analysis.mode_ids.get(study.mode or ""),
            [analysis.mode_ids[tag] for tag in cp_tags],
            stream=f"{self.signal.folder}/{self.study}",
            seed=self.signal.seed,
        )


def run(job: Job[StepSettings]) -> None:
    from charmtag.toys.yields import study_tables
    from charmtag.yields.measure import Measurement

    study, settings = job.settings.study, job.settings.spectrum
    name, mode_id = settings.selection, job.settings.mode_id
    mc = {
        key: subset(table, job.settings.energies, mode_id)
        for key, table in read_selected(job.inputs, name).items()
    }
    windows = windows_of(job.settings.windows, study.mode)
    measurement = Measurement(settings, mc, INCLUSIVE_MC, windows, study.mode)
    data_fit = valid_fits(job.input("fits"))[0]
    streams = (stream(job.settings.seed, job.settings.stream, k) for k in job.settings.indices)
    seed, label = job.settings.seed, f"{job.settings.stream}/replicas"
    replicas = [stream(seed, label, k) for k in range(job.settings.replicas)]
    tables = study_tables(
        measurement, study, mc, data_fit, job.settings.cp_tag_ids, streams, replicas
    )
    write_tables(job.output("batch"), tables)
