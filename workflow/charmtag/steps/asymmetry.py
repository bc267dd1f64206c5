"""Compute the CP asymmetry from the yields and the efficiencies of each charge."""

from dataclasses import dataclass, replace
from typing import Self

from charmtag.branching.asymmetry import ASYMMETRIES, Rate, asymmetry, rate_of_one_charge
from charmtag.branching.setup import BranchingSetup
from charmtag.branching.signal_mc import SignalMC
from charmtag.branching.single_tags import SingleTag, fitted_tags
from charmtag.formats.candidates import (
    CHARGES,
    DATA,
    GENERATED,
    INCLUSIVE_MC,
    SIGNAL_MC,
    SINGLE_TAGS,
)
from charmtag.formats.results import read_tables, write_json
from charmtag.formats.subsets import passing
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.results.collection import Results, StageResults
from charmtag.steps.branching import MeasureBranching, reweighting
from charmtag.steps.fit_by_charge import FitByCharge
from charmtag.steps.select import Select
from charmtag.yields.repeats import variance_factor
from charmtag.yields.results import valid_fits


@dataclass(frozen=True)
class StepSettings:
    name: str
    setup: BranchingSetup  # with only the modes that tell the flavour
    particle: int  # the charge of the candidates with a charm quark, and not an antiquark
    symmetric_modes: list[int]  # the tags that are the signal's own decay
    generated: float | None  # in toy data


@dataclass(frozen=True)
class MeasureAsymmetry(VariedStage):
    OUTPUTS = {"results": "results/{analysis}/asymmetry/results.json"}
    NEEDS = READS_TABLES
    HAS_RESULTS = True
    IS_IN_CHECKS = False

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.branching.asymmetry else []

    @property
    def part(self) -> Part:
        return "branching"

    def inputs(self) -> Paths:
        signal, fits = self.signal, FitByCharge.jobs(self.signal)
        return {
            **MeasureBranching(signal).inputs(),
            DATA: [Select(signal, DATA).output()],
            "single_tags": [fit.output() for fit in fits if fit.kind == SINGLE_TAGS],
            "signal_fit": [fit.output() for fit in fits if fit.kind != SINGLE_TAGS],
        }

    def settings(self) -> StepSettings:
        analysis, modes = self.analysis, self.signal.modes_with_flavour
        setup = MeasureBranching(self.signal).settings()
        truth = None if setup.blinding else self.signal.truth
        # These are the same for both charges, so they cancel.
        branching = setup.branching.model_copy(update={"subdecays": 1.0, "coherence": None})
        return StepSettings(
            self.signal.name,
            replace(setup, branching=branching, mode_ids=modes, cp_tags={}),
            particle=analysis.decay.charm,
            symmetric_modes=[modes[tag] for tag in analysis.tags_like_the_signal if tag in modes],
            generated=truth.cp_asymmetry * truth.decay.charm if truth else None,
        )


def _rates(job: Job[StepSettings]) -> dict[int, Rate]:
    setup = job.settings.setup
    fits = {fit.charge: fit for fit in valid_fits(job.input("signal_fit"))}
    tables = read_tables(job.input(SIGNAL_MC), setup.counted.selection, GENERATED)
    mc = {charge: SignalMC(setup, tables, fits[charge], charge) for charge in CHARGES}
    weights = reweighting(setup, job.inputs, SignalMC(setup, tables, fits[1])).weights
    tags: dict[int, list[SingleTag]] = {charge: [] for charge in CHARGES}
    for path in job.inputs["single_tags"]:
        inclusive = read_tables(job.input(INCLUSIVE_MC), setup.single_tag_selection, GENERATED)
        tags = {q: [*fitted_tags(setup, valid_fits(path), inclusive, q)] for q in CHARGES}
    return {q: rate_of_one_charge(fits[q], tags[q], mc[q], weights) for q in CHARGES}


def _correlation(job: Job[StepSettings]) -> float:
    """The sum of two yields with like errors and the correlation ρ has 1 + ρ times the variance."""
    setup = job.settings.setup
    counted, modes = setup.counted, [*setup.mode_ids.values()]
    data = read_tables(job.input(DATA), counted.selection)[counted.selection]
    data = passing(counted.in_signal_region(data), f"({counted.keep}) && mode in {modes}")
    return variance_factor(data, job.settings.symmetric_modes) - 1


def run(job: Job[StepSettings]) -> None:
    settings, rates = job.settings, _rates(job)
    measured = asymmetry(rates[settings.particle], rates[-settings.particle], _correlation(job))
    measured = measured.with_numbers(generated=settings.generated)
    results = Results({ASYMMETRIES: {settings.name: measured}}).blinded(settings.setup.blinding)
    marks = {"data": settings.setup.data, "blinded": settings.setup.blinding is not None}
    write_json(job.output("results"), marks | StageResults(results=results).as_json())
