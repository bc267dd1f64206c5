"""Find each bin's share of the generated decays, which its efficiency is relative to."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from charmtag.core.seeds import stream
from charmtag.formats.results import write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, VariedStage
from charmtag.results.binned import GeneratedShares
from charmtag.simulation.settings import GeneratedDecay


class Drawn(NamedTuple):
    decay: GeneratedDecay
    order: list[int]  # of the signal MC's daughters among this decay's


@dataclass(frozen=True)
class StepSettings:
    true_variable: str
    edges: list[float]
    mc: Drawn
    data: Drawn | None
    seed: int


@dataclass(frozen=True)
class BinShares(VariedStage):
    binning: str

    OUTPUTS = {"shares": "results/{analysis}/binned/{binning}.shares.json"}
    NEEDS = READS_TABLES
    IS_IN_CHECKS = False

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        binned = signal.analysis.binned
        return [cls(signal, name) for name in binned if not binned[name].generated_counts]

    @property
    def part(self) -> Part:
        return "branching"

    @staticmethod
    def _drawn(given: GeneratedDecay, daughters: tuple[str, ...]) -> Drawn | None:
        names = given.decay.daughters
        if sorted(names) != sorted(daughters):
            return None
        places = iter(sorted(range(len(names)), key=names.__getitem__))
        order = dict(zip(sorted(range(len(names)), key=daughters.__getitem__), places, strict=True))
        keys = {key: value for key, value in given if key in GeneratedDecay.model_fields}
        return Drawn(GeneratedDecay.model_construct(**keys), [order[k] for k in sorted(order)])

    def settings(self) -> StepSettings:
        binning, signal = self.analysis.binned[self.binning], self.signal
        generated = binning.generated_with or signal.forced_sample
        daughters = generated.decay.daughters
        truth = signal.truth if self.analysis.is_toy and not signal.blinding else None
        mc = self._drawn(generated, daughters)
        data = self._drawn(truth, daughters) if truth else None
        assert mc is not None
        return StepSettings(binning.true_variable, binning.edges, mc, data, signal.seed)


def run(job: Job[StepSettings]) -> None:
    from charmtag.binned.shares import DECAYS, drawn_shares

    settings = job.settings
    bins = settings.true_variable, np.array(settings.edges)
    in_mc = drawn_shares(*settings.mc, *bins, stream(settings.seed, "bin shares", "mc"))
    shares = GeneratedShares(in_mc=in_mc, decays=DECAYS)
    if settings.data == settings.mc:
        shares = shares.replace(in_data=in_mc)
    elif settings.data:
        rng = stream(settings.seed, "bin shares", "data")
        shares = shares.replace(in_data=drawn_shares(*settings.data, *bins, rng))
    write_json(job.output("shares"), shares)
