"""Finding the four-vectors in a tree of unknown layout, by their names and their values."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.expressions.rows import dimensions, holds_reals
from charmtag.expressions.vectors import stored_names
from charmtag.formats.events.known_layouts import ENERGIES, quoted
from charmtag.physics import kinematics

SCALARS = "scalar branches"
_AXES = ("px", "py", "pz")
_MOST_ROWS = 12  # of one matrix or list
_MEV_FROM = 150  # a typical transverse momentum above this is in MeV


@dataclass(frozen=True)
class FoundVector:
    """A four-vector that was found in a tree.

    `keys` describe it in a layout, and `values` holds its components in the file's unit. Vectors of
    the same `family`, such as the rows of one matrix, may be the daughters of one decay.
    """

    name: str
    family: str
    keys: dict[str, str]
    values: Mapping[str, Array]

    @cached_property
    def p3(self) -> Array:
        return np.stack([self.values[axis] for axis in _AXES], axis=1)

    @cached_property
    def filled(self) -> Array:
        return np.isfinite(self.p3).all(axis=1) & (np.ptp(self.p3, axis=1) > 0)  # not 0, not −999

    @cached_property
    def mass(self) -> float | None:
        """The typical mass, if the file tells it."""
        if "e" in self.values:
            masses = kinematics.mass(np.column_stack([self.values["e"], self.p3]))
            return float(np.median(masses[self.filled]))
        return float(np.median(self.values["mass"][self.filled])) if "mass" in self.values else None

    def p4(self, scale: float, mass: float) -> Array:
        """Return shape (rows, 4) in GeV. A missing energy is computed from `mass`, in GeV."""
        if "e" not in self.values:
            return kinematics.on_shell(scale * self.p3, mass)
        return scale * np.column_stack([self.values["e"], self.p3])

    def is_physical(self) -> bool:
        """Whether the energy is at least the momentum, allowing for the resolution."""
        p3 = self.p3[self.filled]
        if "e" not in self.values:
            return True
        return bool(
            np.mean(self.values["e"][self.filled] > 0.95 * np.linalg.norm(p3, axis=1)) > 0.9
        )


def scale_of(vectors: list[FoundVector]) -> float:
    """Return 0.001 for vectors in MeV, and 1 for those in GeV."""
    typical = max(np.median(np.hypot(*vector.p3[vector.filled, :2].T)) for vector in vectors)
    return 1e-3 if typical > _MEV_FROM else 1.0


def evaluated(name: str, family: str, keys: dict[str, str], table: Table) -> FoundVector | None:
    """Return the vector that `keys` describe, or None if its values are not a four-vector's.

    If the energy does not fit in its stated place, it is tried at the other end.
    """
    readings = [keys]
    if "e" in keys:
        readings.append(dict(zip((*_AXES, "e"), (keys[key] for key in ("e", *_AXES)), strict=True)))
    for reading in readings:
        try:
            values = {key: parse(text)(table).astype(float) for key, text in reading.items()}
        except (InputError, ValueError):
            return None
        vector = FoundVector(name, family, reading, values)
        if vector.filled.mean() > 0.25 and vector.is_physical():
            return vector
    return None


def _named_alike(table: Table) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the stem and the branches of vectors like K_PX, px1 or Muon_pt."""
    names = {name.lower(): quoted(name) for name in table}
    for name in table:
        for match in re.finditer(r"p_?x|pt", name, re.IGNORECASE):
            before, word, after = name[: match.start()], match[0].lower(), name[match.end() :]

            def sibling(*words: str, ends: tuple[str, str] = (before, after)) -> str | None:
                spelled = (word.join(ends).lower() for word in words)
                return next((names[spelling] for spelling in spelled if spelling in names), None)

            if word == "pt":
                keys = {key: sibling(key) for key in ("pt", "eta", "phi") if not sibling("px")}
            else:
                keys = {axis: sibling(word[:-1] + axis[1]) for axis in _AXES}
            if keys and all(keys.values()):
                keys |= {"e": e} if (e := sibling(*ENERGIES)) else {"mass": sibling("m", "mass")}
                stem = (before + after).strip("_.")
                stem = stem if len(stem) > 1 or stem.isalpha() else f"p{stem}"
                yield stem, {key: branch for key, branch in keys.items() if branch}


def _cartesian(keys: dict[str, str]) -> dict[str, str]:
    if "pt" not in keys:
        return keys
    pt, eta, phi = (keys.pop(key) for key in ("pt", "eta", "phi"))
    axes = (f"{pt} * cos({phi})", f"{pt} * sin({phi})", f"{pt} * sinh({eta})")
    return dict(zip(_AXES, axes, strict=True)) | keys


def _spellings(table: Table) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yield the name, family and keys of whatever might be a vector."""
    indices = ["", *(f"[{row}]" for row in range(_MOST_ROWS))]
    for stem, branches in _named_alike(table):
        for index in indices:
            keys = _cartesian({key: branch + index for key, branch in branches.items()})
            yield stem + index, stem if index else SCALARS, keys
    methods = dict(zip((*_AXES, "e"), ("Px", "Py", "Pz", "E"), strict=True))
    for name in (stored for stored in stored_names(table) if f"{stored}_px" not in table):
        for index in indices:
            keys = {key: f"{quoted(name)}{index}.{method}()" for key, method in methods.items()}
            yield name + index, name if index else SCALARS, keys
    for name, values in table.items():
        if not holds_reals(values):
            continue
        if dimensions(values) == 3:
            for index in indices[1:]:
                yield name + index, name, _four_in_a_row(quoted(name) + index, 0)
        elif isinstance(values, np.ndarray) and values.ndim == 2 and values.shape[1] == 4:
            yield name, SCALARS, _four_in_a_row(quoted(name), 0)
        elif isinstance(values, np.ndarray) and values.ndim == 2 and values.shape[1] % 4 == 0:
            for start in range(0, min(values.shape[1], 4 * _MOST_ROWS), 4):
                yield f"{name}[{start}]", name, _four_in_a_row(quoted(name), start)


def _four_in_a_row(array: str, start: int) -> dict[str, str]:
    return {key: f"{array}[{start + offset}]" for offset, key in enumerate(kinematics.COMPONENTS)}


def find_vectors(table: Table) -> list[FoundVector]:
    """Return every four-vector that the names and values of a table's branches suggest."""
    return list(filter(None, (evaluated(*spelling, table) for spelling in _spellings(table))))
