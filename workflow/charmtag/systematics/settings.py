"""Settings of the sources of systematic uncertainty, and of consistency checks."""

from typing import Any, Literal, Self

import pydantic
from pydantic import NonNegativeFloat

from charmtag.core.errors import SettingError
from charmtag.formats.candidates import SINGLE_TAGS
from charmtag.settings.documents import Label, Name, Settings

Rule = Literal["largest", "quadrature", "spread", "largest_limit"]
Affects = Literal["both", "amplitude", "branching"]
Computed = Literal[
    "tag_stat", "mc_stat", "model_stat", "factor_stat", "coherence_stat", "fit_bias", "method_bias"
]
_LARGEST_QUOTED = 0.5


class Source(Settings):
    """Variations with a rule, a quoted number, or a number that the nominal analysis computes.

    `vary` has the shape of an overlay, with each parameter's error in place of its value.
    `correlated` says how far it is one cause in several signals. Left out, that is as far as they
    share tags for a source of the tags alone, and in full for any other.
    """

    rule: Rule = "largest"
    variations: dict[Name, dict[str, Any]] = {}
    vary: dict[str, Any] = {}
    add_candidates: bool | list[str] = False
    affects: Affects = "both"
    quick: bool = False
    quoted: NonNegativeFloat | dict[str, NonNegativeFloat] | None = None
    computed: Computed | None = None
    study: str | None = None
    correlated: bool | Literal["tags"] | None = None
    label: Label = None

    @property
    def kind(self) -> str:
        return "computed" if self.computed else "varied" if self.quoted is None else "quoted"

    @property
    def varies_only_tag_fits(self) -> bool:
        overlays = [*self.variations.values(), *([self.vary] if self.vary else [])]
        return bool(overlays and not self.add_candidates) and all(
            list(changes) == ["yields"] and list(changes["yields"] or ()) == [SINGLE_TAGS]
            for changes in overlays
        )

    @pydantic.model_serializer(mode="wrap")
    def _as_written(self, dump: pydantic.SerializerFunctionWrapHandler) -> Any:
        """Leave out the defaults, since some keys are refused where they do not apply."""
        return {key: value for key, value in dump(self).items() if key in self.model_fields_set}

    @pydantic.model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        is_varied = bool(self.variations or self.vary or self.add_candidates)
        if is_varied + (self.quoted is not None) + (self.computed is not None) != 1:
            raise ValueError("give one of: variations, vary or add_candidates; quoted; computed")
        for key in ("rule", "affects", "quick"):
            if key in self.model_fields_set and not is_varied:
                raise SettingError((key,), "this belongs to variations; remove it")
        if (self.study is None) == (self.computed in ("fit_bias", "method_bias")):
            raise SettingError(("study",), "give it for fit_bias and method_bias, and only there")
        numbers = self.quoted.values() if isinstance(self.quoted, dict) else [self.quoted or 0]
        if max(numbers, default=0) >= _LARGEST_QUOTED:
            raise SettingError(("quoted",), "this is relative, not in percent; divide by 100")
        return self


class Check(Settings):
    """The branching fraction from each part of the sample, with `changes` laid over all parts."""

    split: Literal["tag", "charge", "energy"]
    changes: dict[str, Any] = {}
    quick: bool = False
