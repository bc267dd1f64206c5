"""Named cuts, and selections as ordered lists of them."""

from typing import Literal, Self

import pydantic
from pydantic import Field

from charmtag.documents import Interval, Settings
from charmtag.errors import SettingError
from charmtag.expressions import Formulated

_KINDS = ("keep", "reject", "variable", "best", "among")
_WINDOWS = ("window", "by_mode", "by_energy")


class Cut(Settings):
    """One of: a condition, a window on a variable, a best candidate, or a link to a selection."""

    keep: Formulated | None = None
    reject: Formulated | None = None
    variable: Formulated | None = None
    window: Interval | None = None
    by_mode: dict[str, Interval] | None = None
    by_energy: dict[float, Interval] | None = None
    best: Formulated | None = None
    per: list[Literal["mode", "charge"]] = []
    among: str | None = None
    modes: list[str] | None = None

    @pydantic.model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(getattr(self, key) is not None for key in _KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KINDS)}")
        if sum(getattr(self, key) is not None for key in _WINDOWS) != (self.variable is not None):
            raise ValueError(f"give a variable together with one of {', '.join(_WINDOWS)}")
        if self.per and self.best is None:
            raise SettingError(("per",), "this belongs to a best candidate; remove it")
        return self

    @property
    def formula(self) -> str | None:
        return self.keep or self.reject or self.variable or self.best

    def window_of(self, mode: str | None) -> tuple[float, float] | None:
        return self.by_mode[mode] if self.by_mode is not None and mode else self.window


class Selection(Settings):
    table: Literal["single_tags", "double_tags"]
    cuts: list[str] = []


class Correction(Settings):
    """A data/MC efficiency ratio for each of the four-vectors `particles`."""

    particles: list[str] = Field(min_length=1)
    ratio: Formulated


CORRECTION_VARIABLES = ("p", "pt", "cos_theta")
