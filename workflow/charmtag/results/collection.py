"""Quantities by kind and name, and the records that store them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

import pydantic
from pydantic_core import CoreSchema, core_schema

from charmtag.results.blinding import Blinding
from charmtag.results.kinds import STANDARD
from charmtag.results.quantity import Kind, Quantity
from charmtag.results.records import Record

_DECLARATIONS = "kinds"  # the key under which a file describes the kinds that are not standard


def _named(quantity: Quantity, kind: Kind, name: str) -> Quantity:
    is_named = quantity.kind is kind and quantity.name == name  # most are, and a copy is slow
    return quantity if is_named else replace(quantity, kind=kind, name=name)


class Results:
    """An immutable collection of quantities. Iterating gives each with its kind and name.

    >>> from charmtag.results.kinds import FRACTIONS
    >>> results = Results({FRACTIONS: {"rho": Quantity(0.6, stat=0.1)}})
    >>> [quantity.key for quantity in results], results[FRACTIONS]["rho"].kind.unit
    (['fractions.rho'], '%')
    """

    def __init__(self, by_kind: Mapping[Kind, Mapping[str, Quantity]] | None = None) -> None:
        self._by_kind = {
            kind: {name: _named(q, kind, name) for name, q in quantities.items()}
            for kind, quantities in (by_kind or {}).items()
        }
        keys = [kind.key for kind in self._by_kind]
        for kind in self._by_kind:
            if keys.count(kind.key) > 1 or STANDARD.get(kind.key, kind) != kind:
                raise ValueError(f"two kinds of result have the key {kind.key}; rename one")

    @property
    def kinds(self) -> list[Kind]:
        return list(self._by_kind)

    def __getitem__(self, kind: Kind) -> dict[str, Quantity]:
        """Return the quantities of a kind by name; there may be none."""
        return dict(self._by_kind.get(kind, {}))

    def __iter__(self) -> Iterator[Quantity]:
        return (quantity for by_name in self._by_kind.values() for quantity in by_name.values())

    def __or__(self, other: "Results") -> "Results":
        return Results({kind: self[kind] | other[kind] for kind in self.kinds + other.kinds})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results) and self._by_kind == other._by_kind

    def __repr__(self) -> str:
        return f"Results({self.by_key()})"

    def by_key(self) -> dict[str, Quantity]:
        """Return all quantities by names like phases.phi_rho_P."""
        return {quantity.key: quantity for quantity in self}

    def single(self, kind: Kind) -> Quantity | None:
        """Return the quantity of a kind that has just one."""
        return self[kind].get("")

    def where(self, is_wanted: Callable[[Kind], object]) -> "Results":
        return Results({kind: self[kind] for kind in self.kinds if is_wanted(kind)})

    def mapped(self, change: Callable[[Quantity], Quantity]) -> "Results":
        return Results(
            {kind: {name: change(q) for name, q in self[kind].items()} for kind in self.kinds}
        )

    def updated(self, changed: Iterable[Quantity]) -> "Results":
        """Return it with changed copies of some of its quantities in their places."""
        by_key = {quantity.key: quantity for quantity in changed}
        return self.mapped(lambda quantity: by_key.get(quantity.key, quantity))

    def blinded(self, blinding: Blinding | None) -> "Results":
        """Apply each kind's rule, and leave out the kinds that have none.

        The step that computes results calls this once, before it stores them.
        """
        if blinding is None:
            return self
        return self.where(lambda kind: kind.blinding).mapped(blinding.apply)

    def as_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = {}
        for kind in self.kinds:
            by_name = {name: quantity.as_json() for name, quantity in self[kind].items()}
            if not kind.is_single:
                stored[kind.key] = by_name
            elif by_name:
                stored[kind.key] = by_name[""]
        declared = {kind.key: asdict(kind) for kind in self.kinds if kind.key not in STANDARD}
        return stored | ({_DECLARATIONS: declared} if declared else {})

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], skipped: Collection[str] = ()) -> "Results":
        """Read the keys of `stored` that name a kind and are not `skipped`, or raise ValueError."""
        kinds = dict(STANDARD)
        if _DECLARATIONS in stored:
            kinds |= pydantic.TypeAdapter(dict[str, Kind]).validate_python(stored[_DECLARATIONS])
        by_kind = {}
        for key in (key for key in stored if key in kinds and key not in skipped):
            by_name = {"": stored[key]} if kinds[key].is_single else stored[key]
            if not isinstance(by_name, Mapping):
                raise ValueError(f"{key} must map names to results")
            by_kind[kinds[key]] = {name: Quantity.from_json(q) for name, q in by_name.items()}
        return cls(by_kind)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.is_instance_schema(cls)


class RecordWithResults(Record):
    """A record whose `results` are stored beside its other fields, each kind under its key."""

    results: Results = Results()

    @pydantic.model_validator(mode="before")
    @classmethod
    def _collects_its_results(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or "results" in given:
            return given
        return {**given, "results": Results.from_json(given, skipped=cls.model_fields)}

    def as_json(self) -> dict[str, Any]:
        fields, results = super().as_json(), self.results.as_json()
        if taken := results.keys() & type(self).model_fields.keys():
            raise ValueError(f"a kind of result cannot have the key {min(taken)}; rename it")
        stored: dict[str, Any] = {}
        for key, value in fields.items():
            stored |= results if key == "results" else {key: value}
        return stored


class StageResults(RecordWithResults):
    """The file of a stage that declares `HAS_RESULTS`. With a `problem`, nothing may use it."""

    problem: str | None = None
