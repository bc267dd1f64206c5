"""Select and fit single tags once, for all signals and variations that have the same."""

from collections.abc import Iterator
from dataclasses import dataclass

from charmtag.config.columns import fit_uses
from charmtag.config.shared_tags import with_only_tag_selections
from charmtag.core.errors import InputError
from charmtag.formats.candidates import SINGLE_TAGS
from charmtag.formats.results import write_json
from charmtag.pipeline.columns import columns_for, reading_of
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_CANDIDATES
from charmtag.pipeline.signals import Pipeline, Signal
from charmtag.pipeline.stage import Paths, Stage
from charmtag.pipeline.variations import plan_of, variations_of
from charmtag.selection.cuts import Selector
from charmtag.selection.settings import Reading, Selecting
from charmtag.steps import fit_by_charge, fit_yields
from charmtag.steps.fit_by_charge import FitByCharge
from charmtag.steps.fit_yields import SHARED_TAGS, FitYields
from charmtag.yields.results import YieldFits


@dataclass(frozen=True)
class StepSettings:
    selecting: Selecting
    readings: list[Reading]
    fit: fit_yields.StepSettings | fit_by_charge.StepSettings


@dataclass(frozen=True)
class FitSharedTags(Stage):
    """It selects the tags itself, so that no signal's own cuts rerun what the others use."""

    pipeline: Pipeline
    analysis: str
    digest: str  # of the tags' settings and inputs
    fits: str  # both charges together, or apart

    OUTPUTS = {"fits": SHARED_TAGS}
    NEEDS = READS_CANDIDATES

    def _readers(self) -> Iterator[tuple[Signal, Signal]]:
        """Yield each signal that shares its tags: as it is, and then with each variation."""
        signals = [s for s in self.pipeline.signals_of(self.analysis) if s.shares_tags]
        yield from ((signal, signal) for signal in signals)
        for signal in signals:
            yield from ((signal, plan_of(signal, name).varied) for name in variations_of(signal))

    def _first(self) -> tuple[Signal, FitYields]:
        """Return the first signal with these tags, and the job by which it would fit them alone."""
        stage = FitByCharge if self.fits == FitByCharge.SHARED else FitYields
        for nominal, signal in self._readers():
            if (job := stage(signal, SINGLE_TAGS)).shared_file(nominal) == self.output():
                return nominal, job
        raise InputError(f"{self.output()}: no signal has these tags now; ask for a signal's fits")

    def inputs(self) -> Paths:
        nominal, job = self._first()
        return {sample: nominal.candidates(sample) for sample in job.samples}

    def settings(self) -> StepSettings:
        _, job = self._first()
        analysis, readings = with_only_tag_selections(job.analysis), []
        for sample in job.samples:
            uses = fit_uses(("yields", SINGLE_TAGS), analysis.yields.spectra[SINGLE_TAGS], sample)
            reading = reading_of(job.signal, sample, columns_for(analysis, sample, uses))
            readings.append(
                reading._replace(generated_counts={}, has_generated=False, counted_by_event=[])
            )
        return StepSettings(analysis.selecting, readings, job.settings())


def run(job: Job[StepSettings]) -> None:
    from charmtag.selection.files import select_files

    selections, cuts, mode_ids, energies = job.settings.selecting
    selector, fit, tables = Selector(cuts, mode_ids, energies), job.settings.fit, {}
    for reading in job.settings.readings:
        selected, _ = select_files(job.inputs[reading.sample], reading, selector, selections)
        (tables[reading.sample],) = selected.values()
    if isinstance(fit, fit_by_charge.StepSettings):
        fit_by_charge.write_fits(job.output("fits"), fit, tables)
    else:
        fits = fit_yields.fitted(fit, tables)
        write_json(job.output("fits"), YieldFits(data=fit.data, fits=fits))
