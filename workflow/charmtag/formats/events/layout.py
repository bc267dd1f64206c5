"""Where a file keeps the momenta of a decay, and whatever else belongs to an event."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, PositiveInt

from charmtag.core.errors import InputError, SettingError
from charmtag.expressions import ExpressionText, parse, using_aliases
from charmtag.expressions.vectors import CROSSING_ANGLE
from charmtag.formats.candidates import daughter_vectors
from charmtag.settings.documents import Document, Name, Settings

PER_EVENT = ("charge", "weight", "generator_density")
DAUGHTER = "daughter"  # cuts and columns call the daughters daughter1, daughter2 and so on
Frame = Literal["lab", "cms"]


def listed(value: Any) -> Any:
    """Wrap a single value in a list, so that a setting may hold one item or several."""
    return value if isinstance(value, list) else [value]


Patterns = Annotated[list[str], pydantic.BeforeValidator(listed), Field(min_length=1)]


class Vector(Settings):
    """Without `e`, the energy follows from `mass` (in GeV) or from the model's daughter."""

    px: ExpressionText
    py: ExpressionText
    pz: ExpressionText
    e: ExpressionText | None = None
    mass: ExpressionText | None = None
    frame: Frame | None = None

    def formulas(self) -> dict[str, str]:
        return {key: text for key, text in self if text and key != "frame"}


class DalitzVariables(Settings):
    """Squared masses of pairs of three daughters."""

    s12: ExpressionText | None = None
    s13: ExpressionText | None = None
    s23: ExpressionText | None = None

    @pydantic.model_validator(mode="after")
    def _has_two(self) -> Self:
        if len(self.formulas()) != 2:
            raise ValueError("give two of s12, s13 and s23; the third follows")
        return self

    def formulas(self) -> dict[str, str]:
        return {key: text for key, text in self if text}


class Layout(Document):
    """`unit` applies to four-vectors and Dalitz variables; `columns` must come out in GeV."""

    tree: str | None = None
    unit: Literal["GeV", "MeV"] = "GeV"
    frame: Frame = "lab"
    crossing_angle: float = Field(CROSSING_ANGLE, gt=-0.5, lt=0.5)
    missing: Annotated[list[float], pydantic.BeforeValidator(listed)] = []
    aliases: dict[Name, str | int | float] = {}
    lines_per_event: PositiveInt = 1
    side_files: dict[Name, str] = {}
    daughters: list[Vector] = []
    dalitz: DalitzVariables | None = None
    conjugate_order: list[PositiveInt] = []
    charge: ExpressionText | None = None
    weight: ExpressionText | None = None
    generator_density: ExpressionText | None = None
    cut: ExpressionText | None = None
    columns: dict[str, ExpressionText] = {}
    vectors: dict[str, Vector] = {}

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _knows_its_aliases(
        cls, given: Any, check: pydantic.ModelWrapValidatorHandler[Self]
    ) -> Self:
        if not isinstance(given, dict):
            return check(given)
        if isinstance(given.get("side_files"), dict):
            given = {key: key for key in PER_EVENT if key in given["side_files"]} | given
        with using_aliases(given.get("aliases")):
            return check(given)

    @pydantic.model_validator(mode="after")
    def _is_complete(self) -> Self:
        for key in ("file", *PER_EVENT):
            if key in self.columns:
                remedy = "remove it" if key == "file" else "write it beside tree instead"
                raise SettingError(("columns", key), f"this is no ordinary column; {remedy}")
        for name, vector in self.vectors.items():
            if vector.e is None and vector.mass is None:
                raise SettingError(("vectors", name), "its energy is unknown; give e or mass")
        if self.daughters and self.dalitz:
            raise SettingError(
                ("dalitz",), "the daughters are given already; remove one of the two"
            )
        if self.conjugate_order and self.charge is None:
            raise SettingError(("conjugate_order",), "this needs the charge; map it")
        return self

    @property
    def scale(self) -> float:
        return 1e-3 if self.unit == "MeV" else 1.0

    @property
    def daughter_count(self) -> int:
        return 3 if self.dalitz else len(self.daughters)

    def side_paths(self, path: Path) -> dict[str, Path]:
        """Return the files that hold one more number for each event of the file `path`."""
        names = self.side_files.items()
        return {key: path.parent / name.replace("{stem}", path.stem) for key, name in names}

    def _vector_formulas(self) -> Iterator[tuple[str, str]]:
        owners: dict[str, Vector | DalitzVariables] = {
            **{f"daughters.{position}": vector for position, vector in enumerate(self.daughters)},
            **{f"vectors.{name}": vector for name, vector in self.vectors.items()},
            **({"dalitz": self.dalitz} if self.dalitz else {}),
        }
        for owner, variables in owners.items():
            yield from ((f"{owner}.{key}", text) for key, text in variables.formulas().items())

    def _other_formulas(self) -> Iterator[tuple[str, str]]:
        yield from ((key, text) for key in (*PER_EVENT, "cut") if (text := getattr(self, key)))
        yield from ((f"columns.{name}", text) for name, text in self.columns.items())

    def branches(self, available: Collection[str], place: str) -> set[str]:
        """Return the branches to read; `place` names the tree in case one is missing."""
        mapped = {*self.vectors, *daughter_vectors(DAUGHTER, self.daughter_count)}
        needed: set[str] = set()
        for formulas, defined in (
            (self._vector_formulas(), set()),
            (self._other_formulas(), mapped),
        ):
            known = dict.fromkeys([*available, *defined])
            for key, text in formulas:
                try:
                    needed |= parse(text).columns(known) - defined
                except ValueError as error:
                    raise InputError(f"{place}: {key}: the branch {error}") from None
        return needed


class EventFiles(Layout):
    """A layout that names its own files, and so can stand for them."""

    files: Patterns
