"""Choose the parameters of cuts in turn, each after all other cuts but those still to be chosen."""

from dataclasses import dataclass
from typing import Self

from charmtag.formats.candidates import INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.results import write_json
from charmtag.pipeline.columns import optimiser_columns, reading_of
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_CANDIDATES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, VariedStage
from charmtag.results.records import Origin
from charmtag.selection.settings import Reading, Selecting


@dataclass(frozen=True)
class StepSettings:
    selecting: Selecting
    readings: list[Reading]
    order: dict[str, str]  # each cut to optimise, with its selection
    pairs: dict[float, float]
    subdecays: float
    data: Origin


@dataclass(frozen=True)
class OptimiseCuts(VariedStage):
    OUTPUTS = {"optimised": "results/{analysis}/selected/optimised_cuts.json"}
    NEEDS = READS_CANDIDATES
    _SAMPLES = (INCLUSIVE_MC, SIGNAL_MC)

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.optimised_cuts else []

    def inputs(self) -> Paths:
        return {sample: self.signal.candidates(sample) for sample in self._SAMPLES}

    def settings(self) -> StepSettings:
        signal, analysis = self.signal, self.analysis
        return StepSettings(
            analysis.selecting,
            [reading_of(signal, s, optimiser_columns(analysis, s)) for s in self._SAMPLES],
            analysis.optimised_cuts,
            signal.pairs,
            analysis.branching.subdecays,
            signal.origin,
        )

    def differs_from(self, nominal: Self, has_new_input: bool) -> bool:
        """Once chosen, a cut stays like any other, unless the variation changes that cut."""
        before, after = nominal.analysis.selecting.cuts, self.analysis.cuts
        return any(before.get(name) != after[name] for name in self.analysis.optimised_cuts)


def run(job: Job[StepSettings]) -> None:
    from charmtag.selection.cut_choice import choose_cuts

    settings = job.settings
    samples = [(reading, job.inputs[reading.sample]) for reading in settings.readings]
    optima = choose_cuts(
        settings.selecting, settings.order, samples, settings.pairs, settings.subdecays
    )
    write_json(job.output("optimised"), {"data": settings.data, "cuts": optima})
