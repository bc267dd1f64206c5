"""Keys that identify a true decay together with all its sub-decays.

A particle's key is a hash of its species and of the sum of its daughters' keys, so the order of the
daughters does not matter. A resonance just passes on that sum, as if its daughters came directly
from its mother. We treat the ω like that too, because its daughters may be reconstructed as direct
daughters of the charm meson.
"""

from charmtag.compute.jit import kernel
from charmtag.physics.modes import DecayTree
from charmtag.physics.particles import species
from charmtag.physics.topology import OMEGA

_BITS = 2**31 - 1  # so that no product overflows
_FACTORS = (0x2C1B3C6D, 0x297A2D39)  # odd, so that the mixing is one to one
_OMEGA = species(OMEGA).pdg_id


@kernel
def particle_key(pdg_id: int, daughter_keys: int) -> int:
    """Return a particle's key, given the sum of its daughters' keys (0 if it is stable)."""
    if pdg_id == _OMEGA:
        return daughter_keys
    mixed = (daughter_keys * 48271 + pdg_id * 1000003 + 7) & _BITS
    for factor in _FACTORS:
        mixed = (mixed ^ mixed >> 15) * factor & _BITS
    return mixed ^ mixed >> 15


def tree_key(tree: DecayTree) -> int:
    """Return the key that the generator gives to this decay with these sub-decays."""
    return particle_key(species(tree.name).pdg_id, sum(map(tree_key, tree.daughters)))
