"""Telling from the masses whether events were read with a wrong unit or in a wrong order.

Events are four-momenta (E, px, py, pz), with shape (events, daughters, 4). Masses are in GeV.
"""

from collections.abc import Sequence
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.physics import kinematics
from charmtag.physics.particles import Species

# Loose enough for momenta without a mass constraint, tight enough to tell K from π.
TOLERANCE = 0.05
JUDGED_EVENTS = 1000  # more are not needed to find a mistake

_ENOUGH = 20  # fewer events may fit another order by chance
_MOST_PERMUTED = 6
_NEGLIGIBLE = 0.0005  # GeV; π+ and π0 differ by ten times as much
_UNITS = {
    1.0: "",
    1e-3: "the unit is wrong: the momenta are in MeV, so give the layout unit: MeV",
    1e3: "the unit is wrong: the momenta are in GeV, not in MeV",
}
# The index is that of the component which holds the energy.
_COMPONENT_ORDERS = (
    "",
    "the component order is wrong: the energy comes first, where px is read",
    "the component order is wrong: the energy is where py is read",
    "the component order is wrong: the energy comes last, where pz is read",
)


def parent_misses(events: Array, parent_mass: float) -> Array:
    """Return by what share each event's mass misses the parent's."""
    # NumPy sums over short axes slowly, so these sums are products with matrices.
    count, daughters, _ = events.shape
    total = events.reshape(count, 4 * daughters) @ np.eye(4)[np.arange(4 * daughters) % 4]
    return np.abs(kinematics.mass(total) / parent_mass - 1)


def off_parent(events: Array, parent_mass: float, tolerance: float = TOLERANCE) -> Array:
    """Return which events miss the parent's mass by more than a relative `tolerance`."""
    return ~(parent_misses(events, parent_mass) <= tolerance)


def off_shell(events: Array, masses: Array, tolerance: float = TOLERANCE) -> Array:
    """Return which daughters do not have their `masses`, with shape (events, daughters).

    The relative `tolerance` is on the energy, since a fast particle's mass is poorly measured.
    """
    squares = (events**2).reshape(-1, 4) @ np.array([0.0, 1, 1, 1])
    expected = np.sqrt(squares.reshape(events.shape[:2]) + masses**2)
    return ~(np.abs(events[..., 0] / expected - 1) <= tolerance)


def _energy_from(position: int, p4: Array) -> Array:
    return p4[..., [position, *(other for other in range(4) if other != position)]]


class _Reading(NamedTuple):
    """Events read in some way. A `derived` daughter's energy came from the mass it was given."""

    events: Array
    derived: Array

    def ordered(self, order: Sequence[int], masses: Array) -> Array:
        events, derived = self.events[:, order], self.derived[list(order)]
        events[:, derived] = kinematics.on_shell(events[:, derived, 1:], masses[derived])
        return events

    def best_order(self, masses: Array, parent_mass: float) -> list[int]:
        """Return each daughter's position. The given order stays unless another is much better."""
        given = list(range(len(masses)))
        found = np.median(kinematics.mass(self.events), axis=0)

        def miss(order: list[int]) -> float:
            stored = np.abs(found[order] - masses)[~self.derived[order]].sum()
            if np.count_nonzero(self.derived) < max(2, len(masses) - 1):
                return float(stored)
            parent = kinematics.mass(self.ordered(order, masses).sum(axis=1))
            return float(stored + np.median(np.abs(parent - parent_mass)))

        if len(masses) > _MOST_PERMUTED or miss(given) < _NEGLIGIBLE:
            return given
        orders = [list(order) for order in permutations(given)]
        best = min(
            orders, key=lambda o: (round(miss(o), 6), np.count_nonzero(np.subtract(o, given)))
        )
        return best if miss(best) < miss(given) / 4 else given


def _usable_share(events: Array, masses: Array, parent_mass: float) -> float:
    return float(np.mean(~off_parent(events, parent_mass) & ~off_shell(events, masses).any(axis=1)))


def layout_mistake(parent: Species, daughters: Sequence[Species], events: Array) -> str | None:
    """Say which unit, component order or daughter order would make the events this decay."""
    events = events[np.isfinite(events).all(axis=(1, 2))]
    events = events[:: -(-len(events) // JUDGED_EVENTS) or 1]
    if not len(events):
        return None
    masses = np.array([daughter.mass for daughter in daughters])
    derived = np.asarray(~off_shell(events, masses, 1e-12).any(axis=0))
    as_read = _usable_share(events, masses, parent.mass)
    if as_read > 0.5 and len(events) < _ENOUGH:
        return None
    if derived.all() and _starts_with_energy(events, parent.mass):
        return _COMPONENT_ORDERS[1]
    trials = []
    for scale, position in product(_UNITS, range(1 if derived.all() else 4)):
        scaled = scale * events
        scaled[:, ~derived] = _energy_from(position, scaled[:, ~derived])
        reading = _Reading(scaled, derived)
        order = reading.best_order(masses, parent.mass)
        share = _usable_share(reading.ordered(order, masses), masses, parent.mass)
        trials.append(
            (share, [_UNITS[scale], _COMPONENT_ORDERS[position], _moved(order, daughters)])
        )
        if share > 0.5:
            break
    share, faults = max(trials, key=lambda trial: trial[0])
    # Loose candidates are mostly background, so a fifth of them may be all that fits.
    if share >= max(0.2, 0.9 * as_read) and any(faults):
        return "; ".join(filter(None, faults))
    return None


def _starts_with_energy(events: Array, parent_mass: float) -> bool:
    """Whether E, px and py were read as the momentum. A parent flying along x is told apart."""
    is_largest = events[..., 1] >= np.hypot(events[..., 2], events[..., 3])
    is_off = off_parent(events, parent_mass, 0.01)
    return len(events) >= _ENOUGH and is_largest.mean() > 0.99 and is_off.mean() > 0.5


def _moved(order: list[int], daughters: Sequence[Species]) -> str:
    if order == sorted(order):
        return ""
    found = " ".join(daughters[position].name for position in np.argsort(order))
    return (
        f"the daughter order is wrong: their masses suit {found}, not "
        f"{' '.join(daughter.name for daughter in daughters)}, so list them as "
        f"{', '.join(str(position + 1) for position in order)}"
    )


def vector_layout_mistake(p4: Array, collision_energy: float) -> str | None:
    """Say which unit or component order would make `p4` physical, or return None if it is.

    It has shape (events, 4) and any mass, including 0. The `collision_energy` is in GeV.
    """
    p4 = p4[np.isfinite(p4).all(axis=1)]
    if len(p4) < _ENOUGH:
        return None
    shares = [np.mean(_is_physical(_energy_from(position, p4))) for position in range(4)]
    position = int(np.argmax(shares)) if shares[0] < 0.5 and max(shares) > 0.9 else 0
    size = np.median(p4[:, position]) / collision_energy
    scale = 1e-3 if size > 3 else 1e3 if 0 < size < 1e-3 else 1.0
    return "; ".join(filter(None, [_UNITS[scale], _COMPONENT_ORDERS[position]])) or None


def _is_physical(p4: Array) -> Array:
    return p4[:, 0] > (1 - TOLERANCE) * kinematics.momentum(p4)
