"""The quantum correlation of a D0 and its antiparticle from a vector state.

Two decays f and g come together at the relative rate 1 − C(f) C(g). C is 2F − 1 for the CP-even
fraction F, and 2 r R cos δ / (1 + r²) for a flavour tag. Without mixing, the C of all decays
average to 0, so that no single tag notices. The decays that are not listed share the C that
sees to this.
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
    """Return a row for each listed decay and its conjugate, then one for all others."""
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
    counts = [np.sum((charm == own) & (nodes["code"] == code)) for own, code, _ in rows]
    rest = -np.dot(counts, [value for *_, value in rows]) / (np.count_nonzero(charm) - sum(counts))
    if not abs(rest) <= 1:
        raise InputError("coherence: the other decays cannot balance these; lower their fractions")
    return np.array([*rows, (0, 0, rest)], dtype=COHERENCE)
