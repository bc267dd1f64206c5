"""Generating and detecting a block of events."""

import numpy as np

from charmtag.arrays import Table, take
from charmtag.formats.raw import Collection, RawEvents
from charmtag.seeds import stream
from charmtag.simulation.calorimeter import measure_showers
from charmtag.simulation.card import DetectorCard
from charmtag.simulation.generator import EventGenerator
from charmtag.simulation.plan import Block
from charmtag.simulation.tracking import measure_tracks


def _stored(objects: Table, events: int) -> Collection:
    columns = {
        name: values.astype(np.float32 if values.dtype.kind == "f" else np.int8)
        for name, values in objects.items()
        if name != "event"
    }
    return Collection(np.bincount(objects["event"], minlength=events), columns)


def detect(
    stable: Table, events: int, card: DetectorCard, rng: np.random.Generator
) -> tuple[Collection, Collection]:
    """Return the tracks and showers of the final-state particles."""
    charged = take(stable, np.flatnonzero(stable["charge"]))
    tracks = measure_tracks(charged, card.tracking, card.identification, rng)
    showers = measure_showers(stable, tracks, events, card, rng)
    return _stored(tracks, events), _stored(showers, events)


def simulate_block(
    generator: EventGenerator, card: DetectorCard, block: Block, seed: int, sample: str
) -> RawEvents:
    """The generator and the detector have their own streams, so a card changes no true event."""
    labels = (sample, block.process, block.energy, block.first_event)
    generated = generator.generate(
        block.process, block.energy, block.events, stream(seed, "generate", *labels)
    )
    header: Table = {
        "run": np.full(block.events, block.run, dtype=np.int32),
        "event": block.first_event + np.arange(block.events),
        "energy": np.full(block.events, block.energy),
        **generated.header,
    }
    tracks, showers = detect(generated.stable, block.events, card, stream(seed, "detect", *labels))
    return RawEvents(header, tracks, showers, generated.record)
