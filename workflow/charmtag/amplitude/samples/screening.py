"""Finding events that cannot be the model's decay, before they reach a fit."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from charmtag.amplitude.samples.unit_checks import (
    JUDGED_EVENTS,
    TOLERANCE,
    layout_mistake,
    off_shell,
    parent_misses,
)
from charmtag.core.arrays import Array, chunks
from charmtag.core.errors import InputError, warn
from charmtag.core.spill import release
from charmtag.physics import kinematics
from charmtag.physics.missing import is_neutrino
from charmtag.physics.particles import Species

_CONSTRAINED = 0.001  # a parent mass that is nearer than this counts as the nominal one
_IN_CACHE = 4096  # events
_NOT_FINITE, _PARENT = -2, -1  # the other faults are numbered by their daughter


class Screening:
    """Counts the unusable events of a sample that arrives in pieces.

    Messages start with `source`, the sample's name. For a blind sample they give no counts.
    """

    def __init__(
        self, parent: Species, daughters: Sequence[Species], source: str, is_blind: bool = False
    ) -> None:
        self.parent, self.daughters, self.source = parent, daughters, source
        self._is_blind = is_blind
        self._neutrinos = [k for k, x in enumerate(daughters) if x.pdg_id and is_neutrino(x.name)]
        self.total = self.usable = self._unconstrained = 0
        self._faults: Counter[int] = Counter()
        self._masses_found: dict[int, float] = {}
        self._sample = np.empty((0, len(daughters), 4))

    @np.errstate(all="ignore")
    def add(self, events: Array) -> Array:
        """Return which of the events, in GeV and with shape (events, daughters, 4), are usable."""
        masses = np.array([daughter.mass for daughter in self.daughters])
        misses, faulty = np.empty(len(events)), np.empty(events.shape[:2], dtype=bool)
        for rows in chunks(len(events), _IN_CACHE):
            misses[rows] = parent_misses(events[rows], self.parent.mass)
            faulty[rows] = off_shell(self._with_massless_neutrinos(events[rows]), masses)
        usable, finite = misses <= TOLERANCE, np.ones(len(events), dtype=bool)
        if not usable.all():
            finite[~usable] = np.isfinite(events[~usable]).all(axis=(1, 2))
            self._count(_NOT_FINITE, events[~finite, 0])
            self._count(_PARENT, events[finite & ~usable].sum(axis=1))
        if faulty.any():
            for position in range(len(self.daughters)):
                self._count(position, events[usable & faulty[:, position], position])
            usable &= ~faulty.any(axis=1)
        self.total, self.usable = self.total + len(events), self.usable + int(usable.sum())
        self._unconstrained += int(np.sum(usable & (misses > _CONSTRAINED)))
        spread = np.flatnonzero(finite)[:: 1 + len(events) // JUDGED_EVENTS]
        if len(self._sample) < 100 * JUDGED_EVENTS:
            kept = self._with_massless_neutrinos(events[spread])
            self._sample = np.concatenate([self._sample, kept])
        return usable

    def _with_massless_neutrinos(self, events: Array) -> Array:
        """A missing four-momentum has any mass, within the resolution."""
        if self._neutrinos:
            events = events.copy()
            events[:, self._neutrinos, 0] = kinematics.momentum(events[:, self._neutrinos])
        return events

    def _count(self, fault: int, p4: Array) -> None:
        if len(p4):
            self._faults[fault] += len(p4)
            self._masses_found.setdefault(fault, float(np.median(kinematics.mass(p4))))

    def _described(self, fault: int) -> str:
        found = self._masses_found[fault]
        if fault == _NOT_FINITE:
            return "hold NaN or infinite numbers"
        if fault == _PARENT:
            return f"have a parent mass near {found:.4g}, not {self.parent.mass:.4g} GeV"
        daughter = self.daughters[fault]
        return f"have a {daughter.name} of mass near {found:.4g}, not {daughter.mass:.4g}"

    def _events(self, count: int) -> str:
        return "some events" if self._is_blind else f"{count} of {self.total} events"

    def _faults_found(self) -> list[str]:
        counts = sorted(self._faults.items())
        return [f"{self._events(n)} {self._described(fault)}" for fault, n in counts]

    def notes(self) -> list[str]:
        """Return a note on each kind of unusable event."""
        return [f"{self.source}: {fault}" for fault in self._faults_found()]

    def remarks(self) -> list[str]:
        """Return a note on the usable events that lie a little off the decay's phase space."""
        remark = (
            f"{self.source}: {self._events(self._unconstrained)} have a parent mass "
            f"more than {_CONSTRAINED:.1%} from {self.parent.mass:.4g} GeV, as without a mass "
            "constraint; they are used as they are"
        )
        return [remark] if self._unconstrained else []

    @np.errstate(all="ignore")
    def check(self, least_share: float) -> None:
        """Raise InputError if the events are misread, or at most `least_share` are usable."""
        cause = layout_mistake(self.parent, self.daughters, self._sample)
        if cause is None and self.usable <= least_share * self.total:
            names = " ".join(daughter.name for daughter in self.daughters)
            cause = f"check that they are decays {self.parent.name} -> {names}, and the layout"
        if cause is not None:
            raise InputError(f"{self.source}: {'; '.join([*self._faults_found(), cause])}")


def screen(
    parent: Species,
    daughters: list[Species],
    events: Array,
    source: str,
    fate: str,
    is_blind: bool = False,
) -> Array:
    """Return which events are usable, and warn of the others. `fate` says what happens to those.

    If most events are unusable, the file's layout must be wrong, and InputError is raised.
    """
    if not len(events):
        raise InputError(f"{source}: holds no events; check the file and any cut")
    screening = Screening(parent, daughters, source, is_blind)
    usable = np.empty(len(events), dtype=bool)
    for rows in chunks(len(events), 100_000):
        usable[rows] = screening.add(events[rows])
        release(events)
    screening.check(least_share=0.5)
    for note in [f"{note}; {fate}" for note in screening.notes()] + screening.remarks():
        warn(note)
    return usable
