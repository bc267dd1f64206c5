"""Choosing what decays into what, before any momentum is drawn.

A dataset may replace some final states of the decay table by decays of its own. A charm meson first
gets the chance to take one of those, with its branching fraction. Otherwise it decays by the table,
all the way down. If that reaches a replaced final state by any route, it tries the table again. So
a replaced decay is generated with exactly its stated branching fraction.
"""

import numpy as np

from charmtag.compute.jit import kernel_in_place
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.physics.truth import particle_key
from charmtag.simulation.generator.decay_table import DecayTable

NODE = np.dtype(
    [
        ("lightest", "f8"),  # the least mass that allows the decays chosen below
        ("key", "i8"),
        ("code", "i8"),  # of the final state below
        ("species", "i4"),
        ("mother", "i4"),  # the nearest ancestor that is no resonance, or −1
        ("first", "i4"),  # its daughters are adjacent
        ("count", "i8"),
        ("source", "i4"),  # as in its channel; negative without a model
    ]
)
COHERENCE = np.dtype([("charm", "i8"), ("code", "i8"), ("value", "f8")])
UNCORRELATED = np.zeros(1, dtype=COHERENCE)
_MOST_NODES = 120  # in one event; an int8 must hold a position among them
_SPARE_NODES = 32
_TRIES = 1_000_000
_ROOM = 1e-4  # GeV above every threshold


def grow_events(
    table: DecayTable,
    energy: float,
    signal_charm: Array,
    wanted: Array,
    coherence: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Choose the decay trees of events. Return their NODE records, and where each event starts.

    Args:
        table: The decay table of one process.
        energy: The collision energy, in GeV.
        signal_charm: For each event, the charm (±1) of the meson that takes its forced channel, or
            0 if nothing is forced.
        wanted: Rows of (is the signal, decay key). The forced meson's decay must match a signal
            row, and the other meson's a tag row. A meson for which there is no row decays freely.
        coherence: The rows that `coherence.coherence_table` returns.
        rng: The random generator.
    """
    species = table.species.copy()
    species[-1]["mass"] = energy
    nodes = np.empty(len(signal_charm) * _MOST_NODES + _SPARE_NODES, dtype=NODE)
    starts = np.zeros(len(signal_charm) + 1, dtype=np.int64)
    if not _grow(
        species,
        table.channels,
        table.daughters,
        signal_charm,
        wanted,
        coherence,
        nodes,
        starts,
        rng,
    ):
        raise InputError(
            "the generator cannot reach the wanted decays; check that the process makes pairs "
            "of the signal's parent, and that the decay table holds the tags"
        )
    return nodes[: starts[-1]], starts


@kernel_in_place
def _pick(channels: Array, first: int, count: int, uniform: float) -> int:
    for channel in range(first, first + count):
        if uniform < channels[channel]["cumulative"]:
            return channel
    return -1


@kernel_in_place
def _summarise(species: Array, nodes: Array, i: int) -> bool:
    """Fill a node from its daughters; return whether it is heavy enough to make them."""
    node = nodes[i]
    particle = species[node["species"]]
    lightest, key, code = 0.0, 0, 0
    for j in range(node["first"], node["first"] + node["count"]):
        unit = species[nodes[j]["species"]]["unit"]
        lightest += nodes[j]["lightest"]
        key += nodes[j]["key"]
        code += unit if unit else nodes[j]["code"]
    node["key"] = particle_key(particle["pdg_id"], key) if particle["pdg_id"] else key
    node["code"] = code
    is_root = node["species"] == len(species) - 1
    node["lightest"] = lightest + 2 * _ROOM if particle["width"] or is_root else particle["mass"]
    return particle["width"] > 0 or node["count"] < 2 or lightest + 4 * _ROOM < particle["mass"]


@kernel_in_place
def _cascade(
    species: Array,
    channels: Array,
    daughters: Array,
    nodes: Array,
    top: int,
    channel: int,
    start: int,
    limit: int,
    rng: np.random.Generator,
) -> int:
    """Decay the node `top` and its descendants, except charm mesons below it.

    New nodes are written from `start` on. Return their end, or −1 if the attempt failed.
    """
    i, end = top, start
    while i < end:
        node = nodes[i]
        particle = species[node["species"]]
        if channel < 0 and (i == top or (particle["count"] and not particle["charm"])):
            channel = _pick(channels, particle["first"], particle["count"], rng.random())
        if channel >= 0:
            chosen = channels[channel]
            node["first"], node["count"], node["source"] = end, chosen["count"], chosen["source"]
            for position in range(chosen["first"], chosen["first"] + chosen["count"]):
                child = nodes[end]
                child["species"] = daughters[position]
                child["mother"] = i if particle["pdg_id"] else node["mother"]
                child["first"], child["count"], child["source"] = 0, 0, -1
                end += 1
            if end > limit:
                return -1
        i, channel = (start if i == top else i + 1), -1
    for i in range(end - 1, start - 2, -1):
        if not _summarise(species, nodes, i if i >= start else top):
            return -1
    return end


@kernel_in_place
def _is_replaced(channels: Array, first: int, count: int, code: int) -> bool:
    is_listed = False
    for channel in range(first, first + count):
        is_listed |= channels[channel]["code"] == code
    return is_listed


@kernel_in_place
def _is_wanted(wanted: Array, is_signal: bool, key: int) -> bool:
    is_listed, is_free = False, True
    for row in range(len(wanted)):
        is_free &= wanted[row, 0] != is_signal
        is_listed |= wanted[row, 0] == is_signal and wanted[row, 1] == key
    return is_listed or is_free


@kernel_in_place
def _coherence_of(coherence: Array, charm: int, code: int) -> float:
    for row in range(len(coherence) - 1):
        if coherence[row]["charm"] == charm and coherence[row]["code"] == code:
            return coherence[row]["value"]
    return coherence[-1]["value"]


@kernel_in_place
def _grow(
    species: Array,
    channels: Array,
    daughters: Array,
    signal_charm: Array,
    wanted: Array,
    coherence: Array,
    nodes: Array,
    starts: Array,
    rng: np.random.Generator,
) -> bool:
    for event in range(len(signal_charm)):
        root, tries, end = starts[event], 0, -1
        limit = root + _MOST_NODES
        nodes[root]["species"], nodes[root]["mother"] = len(species) - 1, -1
        while end < 0:
            channel = _pick(channels, species[-1]["first"], species[-1]["count"], rng.random())
            end = _cascade(species, channels, daughters, nodes, root, channel, root + 1, limit, rng)
            tries += 1
            if tries > _TRIES:
                return False
        other = 0.0  # the C of the meson that has decayed already
        for i in range(root + 1, end):
            particle = species[nodes[i]["species"]]
            first, count = particle["first_replaced"], particle["count_replaced"]
            is_signal, start, choose, done = (
                particle["charm"] == signal_charm[event],
                end,
                True,
                False,
            )
            while particle["charm"] and not done:
                if choose:
                    channel = (
                        particle["forced"]
                        if is_signal
                        else _pick(channels, first, count, rng.random())
                    )
                end = _cascade(species, channels, daughters, nodes, i, channel, start, limit, rng)
                # After a failed decay, or one by the table into a replaced final state, we keep the
                # choice between table and replacement. After an unwanted decay we choose again.
                choose = end >= 0 and (
                    channel >= 0 or not _is_replaced(channels, first, count, nodes[i]["code"])
                )
                done = choose and _is_wanted(wanted, is_signal, nodes[i]["key"])
                if done:
                    value = _coherence_of(coherence, particle["charm"], nodes[i]["code"])
                    done = other == 0 or rng.random() * (1 + abs(other)) < 1 - other * value
                    other = value if done else other
                tries += 1
                if tries > _TRIES:
                    return False
        starts[event + 1] = end
    return True
