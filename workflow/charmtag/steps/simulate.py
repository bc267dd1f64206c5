"""Generate, detect and reconstruct a chunk of events, inclusive or with a forced signal."""

from collections.abc import Iterator
from contextlib import ExitStack

from charmtag.formats.candidates import DATA
from charmtag.formats.raw import RawEvents, in_batches
from charmtag.formats.results import read_json
from charmtag.formats.trees import write_root
from charmtag.physics.modes import DecayTree
from charmtag.reconstruction.detected import Detected
from charmtag.reconstruction.tables import BlockReconstruction, Reader
from charmtag.simulation.detector.card import DetectorCard
from charmtag.simulation.events import simulate_block
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.generator.sources import ForcedDecays
from charmtag.simulation.plan import Block
from charmtag.simulation.settings import ForcedSample, Physics
from charmtag.steps.job import Job

_BATCH = 50_000  # events that are reconstructed at once


def _simulated(job: Job) -> Iterator[RawEvents]:
    forced = None
    if own := job.settings.get("forced"):
        signal, *tags = map(DecayTree.from_json, [own["signal"], *own["tags"]])
        forced = ForcedDecays(ForcedSample.model_validate(own["sample"]), signal, tags)
    particles = read_json(job.input("table"))["particles"]
    generator = EventGenerator(job.parsed("physics", Physics), particles, forced)
    card = job.parsed("card", DetectorCard)
    for block in job.parsed("blocks", list[Block]):
        yield simulate_block(generator, card, block, job["seed"], job["stream"])


def run(job: Job) -> None:
    readers = job.parsed("readers", list[Reader])
    with ExitStack() as files:
        writers = [files.enter_context(write_root(path)) for path in job.outputs["candidates"]]
        for raw in in_batches(_simulated(job), _BATCH):
            detected = Detected(raw, job["crossing_angle"], is_mc=job["sample"] != DATA)
            block = BlockReconstruction(detected, job["sample"], job["weight"], job["file"])
            for tables, writer in zip(block.all_tables(readers), writers, strict=True):
                for name, table in tables.items():
                    writer.gather(name, table)
