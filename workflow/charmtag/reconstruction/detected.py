"""The tracks and showers of a block of events, shared by all analyses that reconstruct it."""

from functools import cached_property

import numpy as np

from charmtag.compute.jit import kernel_in_place
from charmtag.core.arrays import Array, Table
from charmtag.expressions import parse
from charmtag.formats.raw import Collection, RawEvents
from charmtag.physics import kinematics
from charmtag.physics.modes import DecayTree
from charmtag.reconstruction.record import Record

# A 64-bit mask marks the objects in use; an event's objects beyond these numbers are ignored.
_MOST_TRACKS, _MOST_SHOWERS = 24, 40
_LINE = ("px", "py", "pz", "d0", "z0", "sigma_position", "charge")


class Objects:
    """A block's tracks or showers. Each event's first `most` get mask bits from `first_bit` on."""

    def __init__(self, objects: Collection, first_bit: int, most: int) -> None:
        p, pt, cos_theta = derived = np.empty((3, len(objects.event)))
        self._p3 = objects.columns["px"], objects.columns["py"], objects.columns["pz"]
        _fill_directions(*self._p3, derived)
        self.table = objects.columns | {"p": p, "energy": p, "pt": pt, "cos_theta": cos_theta}
        self.event, self._bit_origins = objects.event, objects.starts - first_bit
        self._fits_mask = np.ones(len(p), dtype=bool)
        for event in np.flatnonzero(objects.counts > most):
            self._fits_mask[objects.starts[event] + most : objects.starts[event + 1]] = False
        self._passing: dict[str, Array] = {}

    def passing(self, cut: str) -> Array:
        if cut not in self._passing:
            self._passing[cut] = parse(cut).passes(self.table) & self._fits_mask
        return self._passing[cut]

    def as_particles(self, rows: Array, mass: float) -> Table:
        event, p4, errors = self.event[rows], np.empty((len(rows), 4)), np.empty((len(rows), 2))
        along, across = self.table["sigma_along"], self.table["sigma_across"]
        _fill_measurements(*self._p3, along, across, rows, mass, p4, errors)
        mask = np.uint64(1) << (rows - self._bit_origins[event]).view(np.uint64)
        return {"event": event, "p4": p4, "mask": mask, "errors": errors, "row": rows}


@kernel_in_place
def _fill_directions(px: Array, py: Array, pz: Array, derived: Array) -> None:
    """Fill p, pt and cos θ."""
    for i in range(len(px)):
        x, y, z = np.float64(px[i]), np.float64(py[i]), np.float64(pz[i])
        p = np.sqrt(x * x + y * y + z * z)
        derived[0, i], derived[1, i], derived[2, i] = p, np.sqrt(x * x + y * y), z / p


@kernel_in_place
def _fill_measurements(
    px: Array,
    py: Array,
    pz: Array,
    along: Array,
    across: Array,
    rows: Array,
    mass: float,
    p4: Array,
    errors: Array,
) -> None:
    for i in range(len(rows)):
        row = rows[i]
        x, y, z = np.float64(px[row]), np.float64(py[row]), np.float64(pz[row])
        p4[i, 0], p4[i, 1], p4[i, 2], p4[i, 3] = np.sqrt(x * x + y * y + z * z + mass**2), x, y, z
        errors[i, 0], errors[i, 1] = along[row], across[row]


class Detected:
    """A block's tracks and showers, and the four-momentum of each event's collision.

    `crossing_angle` is that of each beam, in radians. Only MC has a truth `record`.
    """

    def __init__(self, raw: RawEvents, crossing_angle: float, is_mc: bool) -> None:
        self.raw, self.is_mc = raw, is_mc
        self.tracks = Objects(raw.track, 0, _MOST_TRACKS)
        self.tracks.table["deposit"] = self.tracks.table["e_over_p"] * self.tracks.table["p"]
        self.showers = Objects(raw.shower, _MOST_TRACKS, _MOST_SHOWERS)
        self.collision = kinematics.collision(raw.header["energy"], crossing_angle)

    def objects(self, leaf: DecayTree) -> Objects:
        return self.tracks if leaf.is_track else self.showers

    def lines(self, rows: Array) -> Table:
        """Return the parameters that a vertex fit needs, for the tracks `rows`."""
        return {name: self.tracks.table[name][rows] for name in _LINE}

    @cached_property
    def record(self) -> Record | None:
        return Record(self.raw.mc) if self.is_mc else None
