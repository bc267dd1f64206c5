"""The look of an analysis's figures, as the config states it and as a plotting step gets it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import pydantic

from charmtag.core.errors import InputError, suggest
from charmtag.core.text_files import open_text
from charmtag.settings.documents import Settings, folder_of
from charmtag.settings.functions import movable

Width = Literal["one_column", "two_columns"]
Topic = Literal["selection", "yields", "amplitudes", "results", "toys"]
DEFAULT_STYLE = "ROOT"
_NO_TEX = "figures are typeset with mathtext, since LaTeX cannot set their names and symbols"


@dataclass(frozen=True)
class PlotStyle:
    """`Style` with the lines of its matplotlibrc in place of the path, so that an edit redraws."""

    mplhep: str = DEFAULT_STYLE
    rc: tuple[tuple[str, str], ...] = ()
    collaboration: str | None = None
    panels: tuple[str, ...] = ()
    width: Width = "one_column"
    logarithmic: bool = False


def mplhep_styles() -> dict[str, dict[str, Any]]:
    """Return the rcParams of each style that the installed mplhep has."""
    import mplhep  # slow to import

    found = vars(mplhep.style).items()
    return {k: style for k, style in found if isinstance(style, dict) and not k.startswith("_")}


def _read_rc(path: Path) -> tuple[tuple[str, str], ...]:
    """Return a matplotlibrc's keys and values. matplotlib's own reader would skip a wrong line."""
    from matplotlib import RcParams  # slow to import

    try:
        with open_text(path) as file:
            lines = file.read().splitlines()
    except InputError as error:
        raise ValueError(f"{error}. The path is relative to this file") from None
    entries = []
    for number, line in enumerate(lines, 1):
        key, colon, value = (part.strip() for part in _without_comment(line).partition(":"))
        if not (key or colon):
            continue
        if not (colon and key in RcParams.validate):
            hint = suggest(key, RcParams.validate) if colon else "write KEY: VALUE"
            raise ValueError(f"{path}:{number}: '{key}' is no setting of matplotlib; {hint}")
        value = value[1:-1] if value.startswith('"') and value.endswith('"') else value
        try:
            checked = RcParams.validate[key](value)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{path}:{number}: {key}: {error}; mend that line") from None
        if key == "text.usetex" and checked:
            raise ValueError(f"{path}:{number}: {_NO_TEX}; remove {key}")
        entries.append((key, value))
    return tuple(entries)


def _without_comment(line: str) -> str:
    """A # between double quotes starts a colour, and no comment."""
    starts = (k for k, letter in enumerate(line) if letter == "#" and line[:k].count('"') % 2 == 0)
    return line[: next(starts, None)]


class Style(Settings):
    """The `matplotlibrc` is laid over the style from `mplhep`.

    Attributes:
        collaboration: a label such as BESIII Preliminary. Toy data never get it.
        panels: the topics whose panels are also saved alone, in that `width`, with their numbers.
        logarithmic: whether the yield fits are drawn again with a logarithmic scale.
    """

    mplhep: str = DEFAULT_STYLE
    matplotlibrc: str | None = None
    collaboration: str | None = None
    panels: list[Topic] = []
    width: Width = "one_column"
    logarithmic: bool = False

    @pydantic.model_validator(mode="before")
    @classmethod
    def _has_its_file_beside_the_config(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("matplotlibrc"), str):
            return given
        path = folder_of(given, "matplotlibrc") / Path(given["matplotlibrc"]).expanduser()
        return given | {"matplotlibrc": movable(str(path.absolute()))}

    @pydantic.field_validator(
        "panels", mode="before", json_schema_input_type=bool | Topic | list[Topic]
    )
    @classmethod
    def _may_be_all_or_one(cls, given: Any) -> Any:
        if isinstance(given, bool):
            return [*get_args(Topic)] * given
        return [given] if isinstance(given, str) else given

    @pydantic.field_validator("mplhep")
    @classmethod
    def _is_installed(cls, name: str) -> str:
        if name == DEFAULT_STYLE:
            return name
        if name not in (known := mplhep_styles()):
            raise ValueError(f"mplhep has no style '{name}'; {suggest(name, known)}")
        if known[name].get("text.usetex"):
            raise ValueError(f"{_NO_TEX}; choose the style without Tex in its name")
        return name

    @pydantic.field_validator("matplotlibrc")
    @classmethod
    def _is_readable(cls, path: str | None) -> str | None:
        if path:
            _read_rc(Path(path))
        return path

    def for_plots(self) -> PlotStyle:
        rc = _read_rc(Path(self.matplotlibrc)) if self.matplotlibrc else ()
        panels = tuple(self.panels)
        return PlotStyle(self.mplhep, rc, self.collaboration, panels, self.width, self.logarithmic)
