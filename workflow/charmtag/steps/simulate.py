"""Generate, detect and reconstruct a chunk of events, inclusive or with a forced decay."""

from contextlib import ExitStack
from dataclasses import dataclass

from charmtag.formats.candidates import DATA, INCLUSIVE_MC
from charmtag.formats.raw import in_batches
from charmtag.formats.results import read_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import Need
from charmtag.pipeline.signals import CANDIDATES, Pipeline, Signal
from charmtag.pipeline.stage import Paths, SignalStage, Stage
from charmtag.pipeline.variations import VariedCandidates
from charmtag.reconstruction.columns import Channels
from charmtag.simulation.detector.card import DetectorCard
from charmtag.simulation.plan import Block
from charmtag.simulation.settings import ForcedSample, Physics
from charmtag.steps.decay_table import ReadDecayTable

_BATCH = 50_000  # events that are reconstructed at once


@dataclass(frozen=True)
class StepSettings:
    physics: Physics
    card: DetectorCard
    blocks: list[Block]
    seed: int
    stream: str  # names the random numbers
    readers: list[tuple[Channels, list[float]]]  # each signal's modes and energies
    sample: str
    file: int
    weight: float
    forced: ForcedSample | None  # of signal or background MC, which has one reader


@dataclass(frozen=True)
class Simulate(Stage):
    """One job serves all signals of a dataset, so that its events are made once."""

    pipeline: Pipeline
    dataset: str
    sample: str
    chunk: int

    OUTPUTS = {"candidates": CANDIDATES}  # for each of the signals
    NEEDS = Need(2000, 15)

    def inputs(self) -> Paths:
        return {"table": [ReadDecayTable.file(self.dataset)]}

    def settings(self) -> StepSettings:
        readers = self.pipeline.readers(self.dataset)
        return self.settings_for(readers, self.dataset, self.sample, self.chunk)

    @staticmethod
    def settings_for(readers: list[Signal], owner: str, sample: str, chunk: int) -> StepSettings:
        first = readers[0]
        dataset, blocks = first.dataset, first.toy_jobs(sample)[chunk]
        # The blocks say how many events there are, so a larger sample keeps its first jobs.
        unsized = {"cross_section": 0.0, "cross_section_at": {}, "scale": 0.0}
        physics = {name: getattr(dataset, name) for name in Physics.model_fields}
        physics["processes"] = {
            block.process: dataset.processes[block.process].model_copy(update=unsized)
            for block in blocks
        }
        return StepSettings(
            Physics.model_construct(**physics),
            dataset.detectors.data if sample == DATA else dataset.detectors.mc,
            blocks,
            first.seed,
            stream=f"{owner}/{sample}",
            readers=[(r.analysis.channels(), sorted(r.analysis.energies)) for r in readers],
            sample=sample,
            file=chunk,
            weight=1 / dataset.inclusive_mc_size if sample == INCLUSIVE_MC else 1.0,
            forced=first.analysis.forced_samples.get(sample),
        )


@dataclass(frozen=True)
class SimulateSignal(SignalStage):
    """A forced sample belongs to one signal. It is the signal MC, or a background's MC."""

    sample: str
    chunk: int

    OUTPUTS = {"candidates": CANDIDATES}
    NEEDS = Simulate.NEEDS

    def inputs(self) -> Paths:
        return {"table": [ReadDecayTable.file(self.analysis.dataset)]}

    def settings(self) -> StepSettings:
        return Simulate.settings_for([self.signal], self.signal.folder, self.sample, self.chunk)


@dataclass(frozen=True)
class SimulateVariedSignal(VariedCandidates, SimulateSignal):
    OUTPUTS = {
        "candidates": "results/{analysis}/variations/{variation}/candidates/{sample}/{chunk}.root"
    }


def run(job: Job[StepSettings]) -> None:
    from charmtag.formats.trees import write_root
    from charmtag.reconstruction.detected import Detected
    from charmtag.reconstruction.tables import BlockReconstruction
    from charmtag.simulation.events import simulate_block
    from charmtag.simulation.generator.event_generator import EventGenerator
    from charmtag.simulation.generator.sources import ForcedDecays

    settings, forced = job.settings, None
    if settings.forced:
        ((channels, _),) = settings.readers
        forced = ForcedDecays(settings.forced, channels.signal, [*channels.tags.values()])
    generator = EventGenerator(settings.physics, read_json(job.input("table"))["particles"], forced)
    read = {name for channels, _ in settings.readers for name in channels.settings.track_variables}
    events = (
        simulate_block(generator, settings.card, block, settings.seed, settings.stream, read)
        for block in settings.blocks
    )
    with ExitStack() as files:
        writers = [files.enter_context(write_root(path)) for path in job.outputs["candidates"]]
        for raw in in_batches(events, _BATCH):
            detected = Detected(raw, settings.physics.beam.crossing_angle, settings.sample != DATA)
            found = BlockReconstruction(detected, settings.sample, settings.weight, settings.file)
            for tables, writer in zip(found.all_tables(settings.readers), writers, strict=True):
                for name, table in tables.items():
                    writer.gather(name, table)
