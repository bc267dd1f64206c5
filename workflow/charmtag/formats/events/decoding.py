"""Applying a layout to a tree or table, a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, length, take
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.expressions.rows import holds_reals
from charmtag.expressions.spelling import ENTRY
from charmtag.expressions.vectors import FourVector
from charmtag.formats.candidates import daughter_vectors
from charmtag.formats.events.column_names import unused_look_alikes
from charmtag.formats.events.dalitz import dalitz_momenta
from charmtag.formats.events.layout import DAUGHTER, PER_EVENT, Layout, Vector
from charmtag.formats.tables import Rows, open_file
from charmtag.physics import kinematics

CHUNK = 100_000
COUNTERS = ("run", "event", "mode", "count")  # here 9999 is a number like any other


class Decoded(NamedTuple):
    """The rows of one chunk that pass the layout's cut. `read` counts the rows before the cut.

    Four-vectors are in GeV, with the energy first. Those of conjugate decays are not yet mirrored.
    """

    read: int
    columns: Table  # with the charge, weight and generator density, which are 1 unless mapped
    vectors: Table  # each (rows, 4)
    momenta: Array  # (rows, daughters, 4)
    outside: int  # rows that lie outside the Dalitz plot, and whose momenta are NaN


def needed_branches(layout: Layout, rows: Rows, place: str) -> set[str]:
    """Return the branches that a layout reads, without reading any events.

    Raise InputError if a branch or a side file is missing. `place` names the tree in messages.
    """
    for key, path in layout.side_paths(rows.path).items():
        if not path.is_file():
            raise InputError(f"{place}: side_files.{key}: there is no {path}; check the name")
    if not rows.branches and not rows.entries:  # BOSS books no branches for a tree it never fills
        return set()
    if rows.name and layout.lines_per_event > 1:
        raise InputError(f"{place}: lines_per_event is for text and NumPy files; remove it")
    added = [ENTRY, *layout.side_files]
    return layout.branches([*rows.branches, *rows.short_names, *added], place) - {*added}


def unused_columns(layout: Layout, rows: Rows, place: str) -> list[str]:
    """Warn of unused branches that look like a weight or a charge, if the layout maps none."""
    # In a table of particles, a charge is that of a particle.
    keys = ["weight"] if layout.lines_per_event > 1 else ["weight", "charge"]
    needed = needed_branches(layout, rows, place)
    unused = (name for name in rows.branches if name not in needed)
    notes = unused_look_alikes((key for key in keys if getattr(layout, key) is None), unused)
    return [f"{place}: {note}" for note in notes]


def _side_values(path: Path, size: int) -> Iterator[Array]:
    with open_file(path) as file:
        rows = file.tree(None)
        if len(rows.branches) > 1:
            raise InputError(f"{path}: has {len(rows.branches)} columns; write one number a line")
        for _, chunk in rows.read_in_chunks(rows.branches, size):
            yield chunk[rows.branches[0]]


def _events(layout: Layout, rows: Rows, place: str, size: int) -> Iterator[Table]:
    lines, start = layout.lines_per_event, 0
    for count, chunk in rows.read_in_chunks(needed_branches(layout, rows, place), size * lines):
        if count % lines:
            raise InputError(
                f"{place}: {start * lines + count} particles make no whole events of {lines}; "
                "check the model and the end of the file"
            )
        if lines > 1:
            chunk = {
                key: values.reshape(-1, lines, *values.shape[1:]) for key, values in chunk.items()
            }
        yield {ENTRY: np.arange(start, start := start + count // lines)} | chunk


def _with_side_files(layout: Layout, rows: Rows, place: str, size: int) -> Iterator[Table]:
    paths = layout.side_paths(rows.path)
    sides = (_side_values(path, size) for path in paths.values())
    streams: list[Iterator[Any]] = [_events(layout, rows, place, size), *sides]
    for chunk, *columns in zip_longest(*streams, fillvalue={}):
        for path, values in zip(paths.values(), columns, strict=True):
            if len(values) != length(chunk):
                amount = "more" if len(values) > length(chunk) else "fewer"
                raise InputError(
                    f"{path}: has {amount} numbers than {place} has events; check both"
                )
        yield chunk | dict(zip(paths, columns, strict=True))


def _without(sentinels: Sequence[float], values: Any) -> Any:
    """Replace sentinels such as −999 by NaN, in real branches only.

    A sentinel also matches its single-precision value.
    """
    for sentinel in sentinels if holds_reals(values) else ():
        is_missing = (values == sentinel) | (values == np.float32(sentinel))
        values = np.where(is_missing, np.nan, values)
    return values


@dataclass(frozen=True)
class Decoder:
    """Applies a layout to a decay with the daughters' `masses` and `parent_mass`, in GeV."""

    layout: Layout
    masses: Sequence[float]
    parent_mass: float

    def chunks(self, rows: Rows, place: str, size: int = CHUNK) -> Iterator[Decoded]:
        """Decode `size` events at a time. `place` names the tree in messages."""
        count, order = self.layout.daughter_count, self.layout.conjugate_order
        if count and count != len(self.masses):
            raise InputError(
                f"{place}: the layout has {count} daughters and the decay {len(self.masses)}; "
                "list the decay's daughters in a layout"
            )
        if order and sorted(order) != list(range(1, count + 1)):
            raise InputError(f"{place}: conjugate_order: list each of the {count} daughters once")
        for chunk in _with_side_files(self.layout, rows, place, size):
            try:
                with np.errstate(all="ignore"):
                    decoded = self._decoded(chunk)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            yield decoded

    def _decoded(self, stored: Table) -> Decoded:
        layout, count = self.layout, length(stored)
        table = {key: _without(layout.missing, values) for key, values in stored.items()}
        vectors = {name: self._vector(vector, table) for name, vector in layout.vectors.items()}
        momenta, outside = self._momenta(table)
        names = daughter_vectors(DAUGHTER, layout.daughter_count)
        mapped = vectors | dict(zip(names, momenta.transpose(1, 0, 2), strict=True))
        known = table | {name: FourVector.of(p4) for name, p4 in mapped.items()}
        columns = {
            name: parse(text)(known | stored if name in COUNTERS else known)
            for name, text in layout.columns.items()
        }
        for key in PER_EVENT:
            columns[key] = parse(getattr(layout, key) or "1")(known).astype(float)
        if layout.cut is not None:
            kept = parse(layout.cut).passes(known)
            columns, vectors = take(columns, kept), take(vectors, kept)
            momenta, outside = momenta[kept], outside[kept]
        return Decoded(count, columns, vectors, momenta, int(outside.sum()))

    def _momenta(self, table: Table) -> tuple[Array, Array]:
        layout, outside = self.layout, np.zeros(length(table), dtype=bool)
        if not layout.daughter_count:
            return np.empty((length(table), 0, 4)), outside
        if layout.dalitz is None:
            pairs = zip(layout.daughters, self.masses, strict=True)
            momenta = np.empty((length(table), len(self.masses), 4))
            for place, (vector, mass) in enumerate(pairs):
                momenta[:, place] = self._vector(vector, table, mass)
        else:
            formulas = layout.dalitz.formulas().items()
            given = {key: layout.scale**2 * parse(text)(table) for key, text in formulas}
            momenta = dalitz_momenta(given, self.masses, self.parent_mass)
            outside = np.isfinite(sum(given.values())) & np.isnan(momenta[:, 0, 0])
        if layout.conjugate_order:
            conjugates = parse(str(layout.charge))(table) < 0
            momenta[conjugates] = momenta[conjugates][:, np.array(layout.conjugate_order) - 1]
        return momenta, outside

    def _vector(self, vector: Vector, table: Table, mass: float = 0.0) -> Array:
        layout, values = (
            self.layout,
            {key: parse(text)(table) for key, text in vector.formulas().items()},
        )
        # Each component lies together in memory, so that NumPy's inner loops run over the events.
        p4 = np.empty((4, len(values["px"]))).T
        for place, key in enumerate(kinematics.COMPONENTS):
            p4[:, place] = layout.scale * values.get(key, 0)
        is_unused = ~p4.any(axis=1)  # a row of a matrix
        if vector.e is None:
            p4[:, 0] = np.sqrt(np.sum(p4**2, axis=1) + values.get("mass", mass) ** 2)
        p4[is_unused] = np.nan
        if (vector.frame or layout.frame) == "lab" or "energy" not in layout.columns:
            return p4
        # Seen from the centre of mass, the lab moves against the beams' total momentum.
        lab = kinematics.collision(parse(layout.columns["energy"])(table), -layout.crossing_angle)
        return kinematics.to_rest_frame(p4, lab)


def check_dalitz(outside: int, total: int, place: str) -> list[str]:
    """Return a note on the rows outside the Dalitz plot, or raise InputError if most are."""
    note = f"{place}: {outside} of {total} events lie outside the Dalitz plot"
    if 2 * outside > total:
        raise InputError(
            f"{note}; check that the variables are squared masses, their unit, and their pairs"
        )
    return [f"{note}, so their momenta are NaN"] if outside else []
