"""How a user's ntuples map onto the candidate tables."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveInt

from charmtag.amplitude.model import Model
from charmtag.documents import Settings
from charmtag.errors import SettingError
from charmtag.expressions import Formulated
from charmtag.formats import candidates
from charmtag.formats.layout import Layout, Vector
from charmtag.kinematics import vector_columns

_REQUIRED = ("run", "event", "energy", "mode")
_OWN_KEYS = ("charge", "weight", "generator_density")


class Source(Layout):
    """One tree. `unit` applies to the four-vectors; `columns` must come out in GeV."""

    columns: dict[str, Formulated] = {}
    vectors: dict[str, Vector] = {}

    @pydantic.model_validator(mode="after")
    def _is_complete(self) -> Self:
        for key in ("file", *_OWN_KEYS):
            if key in self.columns:
                remedy = "remove it" if key == "file" else "write it beside tree instead"
                raise SettingError(("columns", key), f"this is no ordinary column; {remedy}")
        for name, vector in self.vectors.items():
            if vector.e is None and vector.mass is None:
                raise SettingError(("vectors", name), "its energy is unknown; give e or mass")
        return self

    def formulas(self) -> Iterator[tuple[str, str]]:
        yield from super().formulas()
        yield from ((f"columns.{name}", text) for name, text in self.columns.items())
        for name, vector in self.vectors.items():
            yield from ((f"vectors.{name}.{key}", text) for key, text in vector if text)

    def vector_names(self, momenta: str) -> list[str]:
        """The daughters become the amplitude fit's four-vectors, whose prefix is `momenta`."""
        return [*self.vectors, *candidates.daughter_vectors(momenta, len(self.daughters))]

    def provides(self, momenta: str) -> list[str]:
        vectors = [column for name in self.vector_names(momenta) for column in vector_columns(name)]
        return ["file", *_OWN_KEYS, *self.columns, *vectors]

    def holds_mode(self, mode_id: int) -> bool:
        mode = self.columns["mode"]
        return not mode.isdigit() or int(mode) == mode_id


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Sources = Annotated[list[Source], pydantic.BeforeValidator(_listed)]


class NtupleSample(Settings):
    files: Annotated[list[str], pydantic.BeforeValidator(_listed), Field(min_length=1)]
    single_tags: Annotated[Sources, Field(min_length=1)]
    double_tags: Sources = []

    def sources(self) -> Iterator[tuple[str, int, Source]]:
        for table in (candidates.SINGLE_TAGS, candidates.DOUBLE_TAGS, candidates.GENERATED):
            for position, source in enumerate(getattr(self, table, [])):
                yield table, position, source

    @pydantic.model_validator(mode="after")
    def _has_the_keys(self) -> Self:
        for table, position, source in self.sources():
            required = candidates.GENERATED_COLUMNS if table == candidates.GENERATED else _REQUIRED
            for column in required:
                if column not in source.columns:
                    raise SettingError(
                        (table, position, "columns"), f"{column} is required; map it"
                    )
            if table != candidates.GENERATED and source.charge is None:
                raise SettingError((table, position, "charge"), "this is required; map it")
        return self

    def paths(self) -> list[Path]:
        """Expand the patterns, relative to the working directory."""
        found: dict[Path, Path] = {}
        for pattern in self.files:
            pattern = str(Path(pattern).expanduser())
            matches = (
                [pattern] if Path(pattern).is_file() else sorted(glob.glob(pattern, recursive=True))
            )
            if not matches:
                raise SettingError(
                    ("files",), f"no file matches '{pattern}' from {Path.cwd()}; check it"
                )
            for path in map(Path, matches):
                if found.setdefault(path.resolve(), path) is not path:
                    raise SettingError(("files",), f"{path} would count twice; list it once")
        return list(found.values())


class McNtuples(NtupleSample):
    """The true tag decays before any cut come from a tree, or as counts by energy and mode."""

    generated: Sources = []
    generated_counts: dict[float, dict[str, NonNegativeFloat]] = {}

    @pydantic.model_validator(mode="after")
    def _is_counted_once(self) -> Self:
        if bool(self.generated) == bool(self.generated_counts):
            raise ValueError("give either generated or generated_counts")
        return self


class SignalNtuples(McNtuples):
    """Flat MC needs nothing more; other MC gives its model, or maps its generator_density."""

    generated_with: Model | None = None


class Ntuples(Settings):
    data: NtupleSample
    inclusive_mc: McNtuples
    signal_mc: SignalNtuples
    files_per_job: PositiveInt = 20


SAMPLE_SCHEMAS: dict[str, type[NtupleSample]] = {
    candidates.DATA: NtupleSample,
    candidates.INCLUSIVE_MC: McNtuples,
    candidates.SIGNAL_MC: SignalNtuples,
}
