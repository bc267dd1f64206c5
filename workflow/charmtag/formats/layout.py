"""Where a ROOT tree keeps the momenta of a decay, and the layouts of other fitters."""

import re
from collections.abc import Collection, Iterator
from typing import Any, Literal

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table, length, take
from charmtag.documents import Document, Settings
from charmtag.errors import InputError
from charmtag.expressions import Formulated, parse


class Vector(Settings):
    """Without `e`, the energy follows from `mass` (in GeV) or from the model's daughter."""

    px: Formulated
    py: Formulated
    pz: Formulated
    e: Formulated | None = None
    mass: Formulated | None = None

    def read(self, table: Table, scale: float, mass: float = 0.0) -> Array:
        p3 = scale * np.stack([parse(each)(table) for each in (self.px, self.py, self.pz)], axis=1)
        if self.e is not None:
            return np.column_stack([scale * parse(self.e)(table), p3])
        return kinematics.on_shell(p3, mass if self.mass is None else parse(self.mass)(table))


class Layout(Document):
    tree: str
    unit: Literal["GeV", "MeV"] = "GeV"
    daughters: list[Vector] = []
    charge: Formulated | None = None
    weight: Formulated | None = None
    generator_density: Formulated | None = None
    cut: Formulated | None = None

    @property
    def scale(self) -> float:
        return 1e-3 if self.unit == "MeV" else 1.0

    def formulas(self) -> Iterator[tuple[str, str]]:
        """Yield every expression with its key."""
        for position, vector in enumerate(self.daughters):
            yield from ((f"daughters.{position}.{key}", text) for key, text in vector if text)
        for key in ("charge", "weight", "generator_density", "cut"):
            if getattr(self, key) is not None:
                yield key, getattr(self, key)

    def branches(self, available: Collection[str], place: str) -> set[str]:
        """Return the branches to read; `place` names the tree in case one is missing."""
        needed: set[str] = set()
        for key, text in self.formulas():
            try:
                needed |= parse(text).columns(available)
            except ValueError as error:
                raise InputError(f"{place}: {key}: the branch {error}") from None
        return needed

    def selected(self, table: Table) -> Table:
        return table if self.cut is None else take(table, parse(self.cut).passes(table))

    def momenta(self, table: Table, masses: list[float]) -> Array:
        """Return (events, daughters, 4) in GeV."""
        pairs = zip(self.daughters, masses, strict=True)
        return np.stack([each.read(table, self.scale, mass) for each, mass in pairs], axis=1)

    def optional(self, key: str, table: Table) -> Array:
        """Return the charge, weight or generator density, which is 1 unless it is mapped."""
        text = getattr(self, key)
        return np.ones(length(table)) if text is None else parse(text)(table).astype(float)


def _layout(tree: str, branches: Collection[str], vectors: list[list[str]], **keys: str) -> Layout:
    fields: dict[str, Any] = {key: name for key, name in keys.items() if name in branches}
    daughters = [dict(zip(kinematics.COMPONENTS, each, strict=True)) for each in vectors]
    return Layout.model_validate({"tree": tree, "daughters": daughters, **fields})


def recognise(tree: str, branches: list[str], daughters: int) -> Layout | None:
    """Return the layout of an AmpTools, AmpGen, laddu or charmtag tree."""

    def stems(pattern: str) -> list[str]:
        return [found[1] for name in branches if (found := re.fullmatch(pattern, name))]

    if "E_FinalState" in branches:
        axes = ("E", "Px", "Py", "Pz")
        vectors = [[f"{axis}_FinalState[{i}]" for axis in axes] for i in range(daughters)]
        return _layout(tree, branches, vectors, weight="Weight")
    if names := sorted(stems(r"En(P\d+)")):
        vectors = [[axis + name for axis in ("En", "Px", "Py", "Pz")] for name in names]
        return _layout(tree, branches, vectors, weight="weight")
    if names := sorted(stems(r"(_\d+_.+)_Px")):
        vectors = [[f"`{name}_{axis}`" for axis in ("E", "Px", "Py", "Pz")] for name in names]
        return _layout(tree, branches, vectors, weight="weight", generator_density="genPdf")
    names = [name for name in stems(r"(.+)_px") if name != "beam" and f"{name}_e" in branches]
    if tree == "events" and names:
        vectors = [[f"`{column}`" for column in kinematics.vector_columns(name)] for name in names]
        keys = {key: key for key in ("weight", "charge", "generator_density")}
        return _layout(tree, branches, vectors, **keys)
    return None
