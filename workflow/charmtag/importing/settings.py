"""How a user's ntuples map onto the candidate tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

import pydantic
from pydantic import NonNegativeFloat

from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.formats import candidates
from charmtag.formats.events.layout import PER_EVENT, Layout, Patterns, listed
from charmtag.formats.file_lists import expand
from charmtag.physics.kinematics import vector_columns
from charmtag.physics.missing import MISSING_COLUMNS
from charmtag.settings.documents import Settings

_REQUIRED = ("run", "event", "energy", "mode")


class Recoil(Settings):
    """The `vectors` against which the signal recoils: its `tag`, and a D*'s `transition` particle.

    `energy` is the column with the collision's energy.
    """

    tag: str
    transition: str | None = None
    energy: str = "energy"


class Source(Layout):
    """One tree of a sample. With `recoil`, its `daughters` are those that are not missing."""

    recoil: Recoil | None = None

    @pydantic.model_validator(mode="after")
    def _has_what_recoils(self) -> Self:
        if recoil := self.recoil:
            for key in ("tag", "transition")[: 1 + bool(recoil.transition)]:
                require_known(("recoil", key), "vector", getattr(recoil, key), self.vectors)
            require_known(("recoil", "energy"), "column", recoil.energy, self.columns)
            for name in (name for name in MISSING_COLUMNS if name in self.columns):
                raise SettingError(("columns", name), "recoil gives this column; rename it")
        return self

    def vector_names(self, momenta: str) -> list[str]:
        """Return the four-vectors' names. The daughters get the prefix `momenta`, as in sig1."""
        count = self.daughter_count + bool(self.recoil)
        return [*self.vectors, *candidates.daughter_vectors(momenta, count)]

    def true_names(self, daughters: int) -> list[str]:
        """Return the generated four-vectors, if those of all daughters are mapped."""
        names = candidates.daughter_vectors("true", daughters)
        return names if all(name in self.vectors for name in names) else []

    def provides(self, momenta: str) -> list[str]:
        vectors = [column for name in self.vector_names(momenta) for column in vector_columns(name)]
        return ["file", *PER_EVENT, *self.columns, *vectors, *MISSING_COLUMNS * bool(self.recoil)]

    def holds_mode(self, mode_id: int) -> bool:
        mode = self.columns["mode"]
        return not mode.isdigit() or int(mode) == mode_id


Sources = Annotated[list[Source], pydantic.BeforeValidator(listed)]


class NtupleSample(Settings):
    """`merged_jobs` says whether run and event numbers that come back in a tree are new events."""

    files: Patterns
    merged_jobs: bool | None = None
    single_tags: Sources = []
    double_tags: Sources = []

    def sources(self) -> Iterator[tuple[str, int, Source]]:
        for table in (candidates.SINGLE_TAGS, candidates.DOUBLE_TAGS, candidates.GENERATED):
            for position, source in enumerate(getattr(self, table, [])):
                yield table, position, source

    @pydantic.model_validator(mode="after")
    def _has_the_keys(self) -> Self:
        if not (self.single_tags or self.double_tags):
            raise ValueError("give single_tags, double_tags or both")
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
        """Expand the patterns and lists, relative to the working directory."""
        return checked_at(("files",), expand, self.files)

    def side_paths(self, paths: list[Path]) -> list[Path]:
        sides = (source.side_paths(path) for _, _, source in self.sources() for path in paths)
        return [side for by_key in sides for side in by_key.values()]


class McNtuples(NtupleSample):
    """The true tag decays before any cut come from a tree, or as counts by energy and mode."""

    generated: Sources = []
    generated_counts: dict[float, dict[str, NonNegativeFloat]] = {}

    @pydantic.model_validator(mode="after")
    def _is_counted_once(self) -> Self:
        if self.generated and self.generated_counts:
            raise ValueError("give either generated or generated_counts")
        return self
