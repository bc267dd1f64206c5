"""Fit the purity in the inclusive MC as in the data, and compare it with the truth."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from charmtag.config.analysis import Analysis
from charmtag.config.columns import ColumnResolver, Use, spectrum_uses
from charmtag.core.errors import SettingError
from charmtag.formats.candidates import INCLUSIVE_MC
from charmtag.formats.results import read_selected, write_json
from charmtag.formats.subsets import CountedCandidates
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.results.records import Origin
from charmtag.steps.select import Select
from charmtag.yields.purity_check import purity_checks
from charmtag.yields.results import YieldFits
from charmtag.yields.settings import SpectrumSettings


@dataclass(frozen=True)
class StepSettings:
    spectrum: SpectrumSettings
    counted: CountedCandidates
    energy_groups: dict[str, list[float]]
    data: Origin


@dataclass(frozen=True)
class CheckPurity(SignalStage):
    OUTPUTS = {"checks": "results/{analysis}/amplitude/purity_checks.json"}
    NEEDS = READS_TABLES
    HAS_RESULTS = True

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if any(cls.columns(signal.analysis, INCLUSIVE_MC)) else []

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        """The check is made only if the inclusive MC has all that it needs."""
        if analysis.yields.purity and sample == INCLUSIVE_MC and sample in analysis.samples:
            uses = list(spectrum_uses(("yields", "purity"), analysis.yields.purity))
            resolver = ColumnResolver(analysis, sample)
            with suppress(SettingError):
                for use in uses:
                    resolver.columns(use)
                yield from uses

    @property
    def _spectrum(self) -> SpectrumSettings:
        return self.analysis.yields.spectra["purity"]

    def inputs(self) -> Paths:
        return Select.tables(self.signal, {INCLUSIVE_MC, *self._spectrum.shape_samples})

    def settings(self) -> StepSettings:
        counted, groups = self.signal.counted["amplitude"], self.analysis.energy_groups
        return StepSettings(self._spectrum.without_labels(), counted, groups, self.signal.origin)


def run(job: Job[StepSettings]) -> None:
    from charmtag.yields.tagging import by_group

    settings, counted = job.settings, job.settings.counted
    tables = read_selected(job.inputs, counted.selection)
    all_modes = [(None, (None, [window for _, window in counted.windows]))]
    groups = settings.energy_groups
    fits = list(by_group(settings.spectrum, tables, [INCLUSIVE_MC], groups, all_modes))
    checks = purity_checks(fits, tables[INCLUSIVE_MC], counted, groups)
    write_json(job.output("checks"), YieldFits(data=settings.data, fits=fits, results=checks))
