"""Generating and detecting a block of events."""

import numpy as np

from charmtag.arrays import Table, concatenate, take
from charmtag.formats.raw import Collection, RawEvents
from charmtag.particles import species
from charmtag.seeds import stream
from charmtag.simulation.calorimeter import energy_over_momentum, measure_showers
from charmtag.simulation.card import DetectorCard
from charmtag.simulation.generator import EventGenerator
from charmtag.simulation.material import convert, radiate
from charmtag.simulation.plan import Block
from charmtag.simulation.tracking import measure_tracks


def _stored(objects: Table, events: int) -> Collection:
    columns = {
        name: values.astype(np.float32 if values.dtype.kind == "f" else np.int8)
        for name, values in objects.items()
        if name not in ("event", "pdg_id")
    }
    return Collection(np.bincount(objects["event"], minlength=events), columns)


def detect(
    stable: Table, events: int, card: DetectorCard, rng: np.random.Generator
) -> tuple[Collection, Collection]:
    """Return the tracks and showers of the final-state particles."""
    layers, is_photon = card.material.values(), stable["pdg_id"] == species("gamma").pdg_id
    charged = take(stable, stable["charge"] != 0)
    radiated = radiate(charged, layers, rng)
    photons, pairs = convert(take(stable, is_photon), layers, card.tracking.field, rng)
    charged = concatenate([charged, pairs])
    charged = take(charged, np.argsort(charged["event"], kind="stable"))
    tracks = measure_tracks(charged, card.tracking, card.identification, rng)
    tracks["e_over_p"] = energy_over_momentum(tracks, card, rng)
    showers = measure_showers(concatenate([photons, radiated]), stable, tracks, events, card, rng)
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
