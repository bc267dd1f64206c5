"""Generate and detect a chunk of events, inclusive or with a forced signal."""

from charmtag.formats.raw import write_raw
from charmtag.formats.results import read_json
from charmtag.modes import DecayTree
from charmtag.simulation.card import DetectorCard
from charmtag.simulation.events import simulate_block
from charmtag.simulation.generator import EventGenerator
from charmtag.simulation.plan import Block
from charmtag.simulation.settings import ForcedSample, Physics
from charmtag.simulation.sources import ForcedDecays
from charmtag.steps.job import Job


def run(job: Job) -> None:
    forced = None
    if own := job.settings.get("forced"):
        signal, *tags = map(DecayTree.from_json, [own["signal"], *own["tags"]])
        forced = ForcedDecays(ForcedSample.model_validate(own["sample"]), signal, tags)
    particles = read_json(job.input("table"))["particles"]
    generator = EventGenerator(job.parsed("physics", Physics), particles, forced)
    card, blocks = job.parsed("card", DetectorCard), job.parsed("blocks", list[Block])
    events = (
        simulate_block(generator, card, block, job["seed"], job["stream"]) for block in blocks
    )
    write_raw(job.output("events"), events)
