"""Finding events that cannot be the model's decay, before they reach a fit."""

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array
from charmtag.errors import InputError
from charmtag.particles import Species

# Loose enough for momenta without a mass constraint, tight enough to tell K from π.
_TOLERANCE = 0.05


def screen(
    parent: Species, daughters: list[Species], events: Array, source: str
) -> tuple[Array, list[str]]:
    """Return which events are usable, and a note on each kind that is not.

    Where most are unusable the file is being misread, which is an error.
    """
    if not len(events):
        raise InputError(f"{source}: holds no events; check the file and any cut")
    with np.errstate(invalid="ignore"):
        finite = np.asarray(np.isfinite(events).all(axis=(1, 2)))
        found_mass = kinematics.mass(events.sum(axis=1))
        expected = kinematics.on_shell(events[..., 1:], np.array([d.mass for d in daughters]))
        wrong_parent = finite & (np.abs(found_mass / parent.mass - 1) > _TOLERANCE)
        off_shell = np.abs(events[..., 0] / expected[..., 0] - 1) > _TOLERANCE
    off_shell[~finite | wrong_parent] = False
    notes = []

    def note(faulty: Array, fault: str) -> None:
        notes.append(f"{source}: {np.count_nonzero(faulty)} of {len(events)} events {fault}")

    if not finite.all():
        note(~finite, "hold NaN or infinite numbers")
    if wrong_parent.any():
        found = np.median(found_mass[wrong_parent])
        note(wrong_parent, f"have a parent mass near {found:.4g}, not {parent.mass:.4g} GeV")
    for position, daughter in enumerate(daughters):
        if (faulty := off_shell[:, position]).any():
            found = np.median(kinematics.mass(events[faulty, position]))
            note(
                faulty, f"have a {daughter.name} of mass near {found:.4g}, not {daughter.mass:.4g}"
            )
    usable = finite & ~wrong_parent & ~off_shell.any(axis=1)
    if usable.mean() <= 0.5:
        raise InputError(
            f"{'; '.join(notes)}; check the unit (GeV), that the energy comes first, "
            f"and the order of the daughters ({' '.join(d.name for d in daughters)})"
        )
    return usable, notes
