"""A decay table as arrays, for the compiled generator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.physics.descriptors import Decay
from charmtag.physics.modes import ELECTRONS
from charmtag.physics.particles import conjugate, species
from charmtag.physics.topology import UNITS, final_state_code, is_parent
from charmtag.simulation.settings import Process, has_tau

SPECIES = np.dtype(
    [
        ("mass", "f8"),
        ("width", "f8"),
        ("decay_length", "f8"),
        ("unit", "i8"),  # its term in a final-state code
        ("pdg_id", "i8"),  # 0 for a resonance, which the truth record looks through
        ("charge", "i8"),
        ("charm", "i8"),  # ±1 for a weakly decaying charm hadron
        ("first", "i8"),  # its range among the channels
        ("count", "i8"),
        ("first_replaced", "i8"),  # the range of channels that replace final states
        ("count_replaced", "i8"),
        ("forced", "i8"),  # the channel of a forced signal decay
    ]
)
CHANNEL = np.dtype(
    [("cumulative", "f8"), ("first", "i8"), ("count", "i8"), ("code", "i8"), ("source", "i8")]
)
# The sources of channels whose momenta come from no model. With a virtual photon, the last two
# daughters are its electron and positron.
PHASE_SPACE, VIRTUAL_PHOTON = -1, -2
_NO_FINAL_STATE = -1  # the code of a decay to a τ, which has many
_NARROW = 0.001  # GeV; narrower particles keep their nominal mass
_LONG_LIVED = 0.1  # cm


class TableEntry(TypedDict):
    """One name in an EvtGen table, which may be an alias of the real `particle`.

    Each of its `channels` is a branching fraction and the daughters' names. A resonance also has
    any `mass` and `width` that the table gives it, in GeV.
    """

    particle: str
    channels: list[tuple[float, list[str]]]
    mass: NotRequired[float]
    width: NotRequired[float]


class SpecialDecay(NamedTuple):
    """A replaced or forced decay. A forced one has no branching fraction.

    Its conjugate is another SpecialDecay. `source` is the number of the model that gives its
    momenta, or PHASE_SPACE.
    """

    decay: Decay
    branching_fraction: float | None
    source: int


class DecayTable(NamedTuple):
    """The last species is the e+e- system, whose channels are one process's final states."""

    species: Array
    channels: Array
    daughters: Array


def build_table(
    particles: Mapping[str, TableEntry], process: Process, special: Sequence[SpecialDecay]
) -> DecayTable:
    """Return the arrays for one process, from an EvtGen table's entries and the special decays."""
    for name in (name for entry in special for name in entry.decay.daughters):
        if name not in particles:
            raise InputError(
                f"a forced decay makes {name}, which the dataset never does; "
                "add that decay to the dataset's decays, with a small branching_fraction"
            )
    replaced = [entry.decay for entry in special if entry.branching_fraction is not None]
    particles = without_replaced_taus(particles, replaced)
    index = {name: row for row, name in enumerate(particles)}
    rows = np.zeros(len(index) + 1, dtype=SPECIES)
    channels: list[tuple[float, int, int, int, int]] = []
    daughters: list[int] = []

    def add(
        cumulative: float, names: Sequence[str], code: int = 0, source: int = PHASE_SPACE
    ) -> None:
        channels.append((cumulative, len(daughters), len(names), code, source))
        daughters.extend(index[name] for name in names)

    def add_ordinary(row: Any, options: Sequence[tuple[float, Sequence[str]]]) -> None:
        row["first"], row["count"] = len(channels), len(options)
        options = sorted(options, key=lambda option: -option[0])  # so that a search ends early
        sums = np.cumsum([fraction for fraction, _ in options])
        for total, (_, names) in zip(sums, options, strict=True):
            if len(names) > 2 and all(names.count(lepton) == 1 for lepton in ELECTRONS):
                ordered = sorted(names, key=lambda name: name in ELECTRONS)
                add(total / sums[-1], ordered, source=VIRTUAL_PHOTON)
            else:
                add(total / sums[-1], names)

    for row, entry in zip(rows, particles.values(), strict=False):
        _fill_species(row, entry)
        add_ordinary(row, entry["channels"])
        of_this_parent = [
            special_decay
            for special_decay in special
            if special_decay.decay.parent == entry["particle"]
        ]
        row["first_replaced"], total = len(channels), 0.0
        for decay, fraction, source in sorted(
            of_this_parent, key=lambda special_decay: special_decay[1] is None
        ):
            if fraction is None:
                row["forced"] = len(channels)
            else:
                row["count_replaced"] += 1
                total += fraction
            code = _NO_FINAL_STATE if has_tau(decay) else final_state_code(decay.daughters)
            add(total, decay.daughters, code, source)
    add_ordinary(
        rows[-1],
        [
            (share, names)
            for text, share in process.final_states.items()
            for names in (text.split(), [conjugate(name) for name in text.split()])
        ],
    )
    return DecayTable(rows, np.array(channels, dtype=CHANNEL), np.array(daughters))


def without_replaced_taus(
    particles: Mapping[str, TableEntry], replaced: Sequence[Decay]
) -> dict[str, TableEntry]:
    """Return the table without its own channels for those `replaced` decays that make a τ.

    Other replaced decays are recognised by their final state, but a τ has many of those.
    """
    entries = dict(particles)
    for decay in (either for one in replaced if has_tau(one) for either in (one, one.conjugate())):
        for name, entry in entries.items():
            entries[name] = entry | {
                "channels": [
                    (fraction, daughters)
                    for fraction, daughters in entry["channels"]
                    if not decay.same_as(
                        Decay(entry["particle"], tuple(entries[d]["particle"] for d in daughters))
                    )
                ]
            }
    return entries


def _fill_species(row: Any, entry: TableEntry) -> None:
    name, is_stable = entry["particle"], not entry["channels"]
    pdg = species(name)
    particle = replace(pdg, mass=entry.get("mass", pdg.mass), width=entry.get("width", pdg.width))
    is_charm = is_parent(name)
    if is_stable and name not in UNITS:
        raise InputError(f"decay_table: {name} is produced but has no decays; add them")
    row["mass"], row["charge"] = particle.mass, particle.charge
    row["width"] = particle.width if particle.width > _NARROW else 0.0
    row["decay_length"] = particle.decay_length if particle.decay_length > _LONG_LIVED else 0.0
    row["unit"] = UNITS.get(name, 0)
    row["pdg_id"] = particle.pdg_id if is_charm or name in UNITS else 0
    row["charm"] = np.sign(particle.pdg_id) if is_charm else 0
