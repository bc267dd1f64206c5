"""Four-vectors in expressions.

They have a type of their own, because a row of four numbers does not say which one is the energy.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from charmtag.core.arrays import Array
from charmtag.expressions import rows
from charmtag.physics import kinematics

CROSSING_ANGLE = 0.011  # rad, of each beam at BEPCII


@dataclass(frozen=True)
class FourVector:
    parts: tuple[Any, ...]  # E, px, py, pz
    is_genvector: bool = False  # its Rho() is transverse, and a TLorentzVector's is not

    @classmethod
    def of(cls, p4: Array) -> "FourVector":
        """Wrap an array of shape (..., 4), with the energy first."""
        return cls(tuple(np.moveaxis(p4, -1, 0)))

    def array(self) -> Array:
        if any(rows.dimensions(part) > 1 for part in self.parts):
            raise ValueError("it has several four-vectors a row; index it")
        return np.stack(np.broadcast_arrays(*self.parts), axis=-1, dtype=float)


def by_component(function: Callable[..., Any], *values: Any) -> FourVector:
    spread = [value.parts if isinstance(value, FourVector) else (value,) * 4 for value in values]
    is_genvector = any(isinstance(value, FourVector) and value.is_genvector for value in values)
    return FourVector(tuple(function(*parts) for parts in zip(*spread, strict=True)), is_genvector)


def total(*vectors: Any) -> Array:
    """Return the sum of FourVectors as an array of shape (rows, 4), with the energy first."""
    if not all(isinstance(vector, FourVector) for vector in vectors):
        raise ValueError("it needs a four-vector there; build one with vector(px, py, pz, e)")
    return by_component(lambda first, *rest: sum(rest, first), *vectors).array()


def cartesian(px: Any, py: Any, pz: Any, e: Any) -> FourVector:
    return FourVector((e, px, py, pz))


def as_genvector(build: Callable[..., FourVector]) -> Callable[..., FourVector]:
    return lambda *numbers: replace(build(*numbers), is_genvector=True)


def rho(vector: Any) -> Array:
    p4 = total(vector)
    return kinematics.transverse_momentum(p4) if vector.is_genvector else kinematics.momentum(p4)


def _with_mass(px: Any, py: Any, pz: Any, mass: Any) -> FourVector:
    return cartesian(px, py, pz, np.sqrt(px**2 + py**2 + pz**2 + mass**2))


def from_angles(pt: Any, eta: Any, phi: Any, mass: Any) -> FourVector:
    return _with_mass(pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta), mass)


def one_number(value: Any) -> Any:
    """Return `value` if it is one number a row, or the same for all."""
    if isinstance(value, FourVector):
        raise ValueError("it gives a four-vector for a number; take its mass(), or a component")
    if rows.dimensions(value) > 1:
        raise ValueError("it gives several numbers a row; index it, or take its max() or any()")
    if np.asarray(value).dtype.kind not in "biuf":
        raise ValueError('it gives a text; compare it, as in name == "text"')
    return value


def with_mass(vector: Any, mass: Any) -> FourVector:
    _, px, py, pz = FourVector.of(total(vector)).parts
    return _with_mass(px, py, pz, one_number(mass))


def in_frame(vector: Any, frame: Any) -> FourVector:
    return FourVector.of(kinematics.to_rest_frame(total(vector), total(frame)))


def beams(energy: Any, crossing_angle: float = CROSSING_ANGLE) -> FourVector:
    return FourVector.of(kinematics.collision(one_number(energy), one_number(crossing_angle)))


def _members(stem: str, names: str) -> tuple[str, ...]:
    return tuple(stem + name for name in names.split())


# The endings of the columns that make up a four-vector: ours, TLorentzVector's and GenVector's.
STORED: dict[tuple[str, ...], Callable[..., FourVector]] = {
    _members("_", "px py pz e"): cartesian,
    _members(".", "fP.fX fP.fY fP.fZ fE"): cartesian,
    _members(".fCoordinates.", "fX fY fZ fT"): as_genvector(cartesian),
    _members(".fCoordinates.", "fX fY fZ fM"): as_genvector(_with_mass),
    _members(".fCoordinates.", "fPt fEta fPhi fM"): as_genvector(from_angles),
}


def stored_as(name: str, available: Collection[str]) -> tuple[str, ...]:
    """Return the endings of the columns that hold the four-vector `name`, if any do."""
    return next(
        (endings for endings in STORED if all(name + ending in available for ending in endings)), ()
    )


def stored_names(available: Collection[str]) -> list[str]:
    """Return the names of the four-vectors that can be built from the columns `available`."""
    stems = (
        column.removesuffix(endings[0])
        for column in available
        for endings in STORED
        if column.endswith(endings[0])
    )
    return [name for name in dict.fromkeys(stems) if stored_as(name, available)]


def look_up(table: Mapping[str, Any], name: str) -> Any:
    """Return the column or the four-vector `name`."""
    if name in table:
        return rows.widened(table[name])
    if not (endings := stored_as(name, table)):
        raise ValueError(f"'{name}' is missing")
    return STORED[endings](*(rows.widened(table[name + ending]) for ending in endings))
