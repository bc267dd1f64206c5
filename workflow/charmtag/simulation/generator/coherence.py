"""The quantum correlation of a D0 and its antiparticle from a vector state.

Two decays f and g occur together at the relative rate 1 − C(f) C(g). For a decay with the CP-even
fraction F, C = 2F − 1. For a flavour tag, C = 2 r R cos δ / (1 + r²). Without mixing, C must
average to 0 over all decays, so that single-tag rates do not change. All decays that are not listed
get one common C, which is chosen to make it so.
"""

from collections.abc import Mapping

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.core.seeds import stream
from charmtag.physics.descriptors import parse_decay
from charmtag.physics.particles import species
from charmtag.physics.topology import final_state_code
from charmtag.simulation.generator.cascade import COHERENCE, UNCORRELATED, grow_events
from charmtag.simulation.generator.decay_table import DecayTable

_PILOT = 40_000


def coherence_table(table: DecayTable, listed: Mapping[str, float], energy: float) -> Array:
    """Return COHERENCE records: one for each listed decay and conjugate, then one for the rest.

    `listed` maps decays to their C, and `energy` is the collision energy in GeV.
    """
    if not listed:
        return UNCORRELATED
    rows = [
        (np.sign(species(decay.parent).pdg_id), final_state_code(decay.daughters), value)
        for text, value in listed.items()
        for decay in (parse_decay(text), parse_decay(text).conjugate())
    ]
    unforced = np.zeros(_PILOT, dtype=np.int64), np.empty((0, 2), dtype=np.int64)
    nodes, _ = grow_events(table, energy, *unforced, UNCORRELATED, stream(0, "coherence"))
    charm = table.species["charm"][nodes["species"]]
    counts = [np.sum((charm == sign) & (nodes["code"] == code)) for sign, code, _ in rows]
    rest = -np.dot(counts, [value for *_, value in rows]) / (np.count_nonzero(charm) - sum(counts))
    if not abs(rest) <= 1:
        raise InputError("coherence: the other decays cannot balance these; lower their fractions")
    return np.array([*rows, (0, 0, rest)], dtype=COHERENCE)
