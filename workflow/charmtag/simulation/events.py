"""Generating and detecting a block of events."""

from collections.abc import Iterable

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.core.seeds import stream
from charmtag.formats.raw import Collection, RawEvents
from charmtag.simulation.detector.calorimeter import measure_showers
from charmtag.simulation.detector.card import DetectorCard
from charmtag.simulation.detector.material import traverse
from charmtag.simulation.detector.tracking import OPTIONAL, measure_tracks
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.plan import Block


def _stored(objects: Array, events: int) -> Collection:
    columns = {name: objects[name] for name in objects.dtype.names or () if name != "event"}
    return Collection(np.bincount(objects["event"], minlength=events), columns)


def detect(
    stable: Array,
    events: int,
    card: DetectorCard,
    rng: np.random.Generator,
    with_optional: bool = True,
) -> tuple[Collection, Collection]:
    """Return the tracks and showers of the final-state particles."""
    particles = traverse(stable, card, rng)
    tracks = measure_tracks(particles, card, rng, with_optional)
    showers = measure_showers(particles, tracks, events, card, rng)
    return _stored(tracks, events), _stored(showers, events)


def _stream(seed: int, *labels: str | float) -> np.random.Generator:
    """Return a stream of SFC64, which is faster than the default for one number at a time."""
    return np.random.Generator(np.random.SFC64(stream(seed, *labels).integers(2**63, size=4)))


def simulate_block(
    generator: EventGenerator,
    card: DetectorCard,
    block: Block,
    seed: int,
    sample: str,
    track_variables: Iterable[str] = OPTIONAL,
) -> RawEvents:
    """Generate one block of events, and pass it through the detector.

    The generator and the detector use separate random streams, so a different detector card leaves
    the true events unchanged. The optional columns of tracks are measured only if one of them is
    among the `track_variables` that will be read.
    """
    labels = (sample, block.process, block.energy, block.first_event)
    generated = generator.generate(
        block.process, block.energy, block.events, _stream(seed, "generate", *labels)
    )
    header: Table = {
        "run": np.full(block.events, block.run, dtype=np.int32),
        "event": block.first_event + np.arange(block.events),
        "energy": np.full(block.events, block.energy),
        **generated.header,
    }
    rng, with_optional = _stream(seed, "detect", *labels), not OPTIONAL.isdisjoint(track_variables)
    tracks, showers = detect(generated.stable, block.events, card, rng, with_optional)
    return RawEvents(header, tracks, showers, generated.record)
