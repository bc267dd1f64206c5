"""Named cuts, and selections as ordered lists of them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat

from charmtag.core.errors import SettingError
from charmtag.expressions import ExpressionText, parse
from charmtag.settings.documents import Interval, Label, Name, Settings, after_their_needs

_KINDS = ("keep", "reject", "variable", "best", "among")
_WINDOWS = ("window", "by_mode", "by_energy")


class Optimise(Settings):
    """The `parameters` of a cut's condition, each with its range, are chosen on MC alone."""

    parameters: dict[Name, Interval] = Field(min_length=1)
    figure: Literal["significance", "punzi"]
    signal: ExpressionText
    background: ExpressionText
    per: list[Literal["energy", "mode"]] = []
    steps: int = Field(15, ge=3)
    pool_background: bool = False
    background_scale: PositiveFloat = 1.0
    branching_fraction: float | None = Field(None, gt=0, le=1)
    sigmas: PositiveFloat = 3.0

    @pydantic.model_validator(mode="after")
    def _knows_the_signals_size(self) -> Self:
        if self.figure == "significance" and self.branching_fraction is None:
            raise SettingError(("branching_fraction",), "S/√(S+B) needs the expected one; add it")
        return self


class Cut(Settings):
    """One of: a condition, a window on a variable, a best candidate, or a link to a selection."""

    keep: ExpressionText | None = None
    reject: ExpressionText | None = None
    variable: ExpressionText | None = None
    window: Interval | None = None
    by_mode: dict[str, Interval] | None = None
    by_energy: dict[float, Interval] | None = None
    best: ExpressionText | None = None
    per: list[Literal["mode", "charge"]] = []
    among: str | None = None
    modes: list[str] | None = None
    optimise: Optimise | None = None
    label: Label = None

    @pydantic.model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(getattr(self, key) is not None for key in _KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KINDS)}")
        if sum(getattr(self, key) is not None for key in _WINDOWS) != (self.variable is not None):
            raise ValueError(f"give a variable together with one of {', '.join(_WINDOWS)}")
        if self.per and self.best is None:
            raise SettingError(("per",), "this belongs to a best candidate; remove it")
        if self.optimise is not None and not (self.keep or self.reject):
            raise SettingError(("optimise",), "this needs a condition; write keep or reject")
        for name in self.parameters:
            if name not in parse(str(self.formula)).names:
                raise SettingError(
                    ("optimise", "parameters", name), "the cut does not use it; add it"
                )
        return self

    @property
    def formula(self) -> str | None:
        return self.keep or self.reject or self.variable or self.best

    @property
    def parameters(self) -> list[str]:
        return list(self.optimise.parameters) if self.optimise else []

    def window_of(self, mode: str | None) -> tuple[float, float] | None:
        return self.by_mode[mode] if self.by_mode is not None and mode else self.window


class Selection(Settings):
    table: Literal["single_tags", "double_tags"]
    cuts: list[str] = []


def in_running_order(selections: Mapping[str, Selection], cuts: Mapping[str, Cut]) -> list[str]:
    """Return the selections' names: each after those that it refers to, and single tags first."""
    names = sorted(selections, key=lambda name: (selections[name].table != "single_tags", name))
    needs = {
        name: [other for cut in selections[name].cuts if (other := cuts[cut].among)]
        for name in names
    }
    return after_their_needs(needs, "among")


class Correction(Settings):
    """A data/MC efficiency ratio for each of the four-vectors `particles`.

    Without any, it is taken once for each candidate, and may use all of its columns.
    """

    particles: list[str] = []
    ratio: ExpressionText


class Smearing(Settings):
    """A Gaussian that is added to a column of the signal MC."""

    width: NonNegativeFloat = 0.0
    shift: float = 0.0


CORRECTION_VARIABLES = ("p", "pt", "cos_theta")


class Reading(NamedTuple):
    """How to read one sample's candidate files.

    `read` lists the columns to read from each table, and `kept` those to store for each selection.
    """

    sample: str
    read: dict[str, list[str]]
    kept: dict[str, list[str]]
    generated_counts: dict[float, dict[str, float]]
    has_generated: bool
    smearing: dict[str, Smearing]
    seed: int
    ntuples: list[str] = []  # the user's files behind the candidates, for messages
    counted_by_event: list[int] = []  # the modes whose generated events hold two tag decays each


class Selecting(NamedTuple):
    """All selections of an analysis, with the cuts that they use."""

    selections: dict[str, Selection]
    cuts: dict[str, Cut]
    mode_ids: dict[str, int]
    energies: list[float]
