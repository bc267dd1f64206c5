"""A block's tracks and showers with their cuts, shared by all who reconstruct it."""

from functools import cached_property

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table
from charmtag.expressions import parse
from charmtag.formats.raw import Collection, RawEvents
from charmtag.reconstruction.record import Record

# A 64-bit mask marks the objects in use; an event's objects beyond these numbers are ignored.
_MOST_TRACKS, _MOST_SHOWERS = 24, 40


class Objects:
    def __init__(self, objects: Collection, first_bit: int, most: int) -> None:
        px, py, pz = (objects.columns[axis].astype(float) for axis in ("px", "py", "pz"))
        p = np.sqrt(px**2 + py**2 + pz**2)
        derived = {"p": p, "energy": p, "pt": np.sqrt(px**2 + py**2), "cos_theta": pz / p}
        self.event, self.table = objects.event, objects.columns | derived
        self._bits = first_bit + np.arange(len(p)) - objects.starts[objects.event]
        self._fits_mask = self._bits < first_bit + most
        self._passing: dict[str, Array] = {}

    def passing(self, cut: str) -> Array:
        if cut not in self._passing:
            self._passing[cut] = parse(cut).passes(self.table) & self._fits_mask
        return self._passing[cut]

    def as_particles(self, rows: Array, mass: float) -> Table:
        def stacked(*names: str) -> Array:
            return np.stack([self.table[name][rows] for name in names], axis=1, dtype=float)

        return {
            "event": self.event[rows],
            "p4": kinematics.on_shell(stacked("px", "py", "pz"), mass),
            "mask": np.uint64(1) << self._bits[rows].astype(np.uint64),
            "errors": stacked("sigma_along", "sigma_across"),
            "row": rows,
        }


class Detected:
    """Data have no `record`."""

    def __init__(self, raw: RawEvents, crossing_angle: float, is_mc: bool) -> None:
        self.raw, self.is_mc = raw, is_mc
        self.tracks = Objects(raw.track, 0, _MOST_TRACKS)
        self.showers = Objects(raw.shower, _MOST_TRACKS, _MOST_SHOWERS)
        self.collision = kinematics.collision(raw.header["energy"], crossing_angle)

    @cached_property
    def record(self) -> Record | None:
        return Record(self.raw.mc) if self.is_mc else None
