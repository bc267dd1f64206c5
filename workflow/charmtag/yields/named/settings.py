"""Settings of the fits under an analysis's key `fits`."""

from typing import Annotated, Any, Literal, Self, get_args

import pydantic
from pydantic import NonNegativeInt

from charmtag.core.errors import SettingError, require_known
from charmtag.expressions import ExpressionText
from charmtag.settings.documents import Name, Settings
from charmtag.yields.inference.settings import LimitSettings
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.shapes.settings import Stated

Split = Literal["tag", "energy", "tag_and_energy"]
# The names of the one parameter that sets the signal in all categories.
BRANCHING_FRACTION, SCALE = "branching_fraction", "scale"


class Category(Settings):
    """The candidates that pass `keep`. Their signal may be `factor` times a shared `scale`."""

    keep: ExpressionText
    factor: Stated | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _may_be_just_a_cut(cls, given: Any) -> Any:
        return {"keep": given} if isinstance(given, str) else given

    @pydantic.model_validator(mode="after")
    def _has_a_number(self) -> Self:
        if self.factor and not (self.factor.number or 0) > 0:
            raise SettingError(("factor",), "give it a positive value")
        return self


_CATEGORIES = pydantic.TypeAdapter(dict[Name, Category], config={"defer_build": True})


def _split_or_categories(given: Any) -> Any:
    if isinstance(given, str):
        require_known((), "split", given, get_args(Split))
        return given
    return _CATEGORIES.validate_python(given)


class NamedFit(SpectrumSettings):
    """It takes all keys that it does not state from the yield fit that it is `like`.

    With `branching_fraction`, that parameter gives the signal in each of the `categories`.
    `sweighted` names further columns for its file of sWeights.
    """

    like: str | None = None
    categories: Annotated[
        Split | dict[Name, Category],
        pydantic.BeforeValidator(
            _split_or_categories, json_schema_input_type=Split | dict[Name, Category | str]
        ),
    ] = {}
    branching_fraction: bool = False
    limit: LimitSettings | None = None
    toys: NonNegativeInt = 0
    sweighted: dict[Name, ExpressionText] = {}

    @pydantic.model_validator(mode="after")
    def _is_one_likelihood(self) -> Self:
        for key in ("regions", "factors", "offsets"):
            if getattr(self, key) != SpectrumSettings.model_fields[key].default:
                raise SettingError((key,), "a named fit is one likelihood; set this to null")
        for name in filter(self.is_look_alike, self.peaking):
            raise SettingError(("peaking", name), "it is no component of its own; set it to null")
        has_factors = {category.factor is not None for category in self.stated_categories.values()}
        if len(has_factors) > 1:
            raise SettingError(("categories",), "give each of them a factor, or none")
        if self.branching_fraction and self.stated_categories:
            raise SettingError(
                ("categories",),
                f"the efficiencies are known by {', '.join(get_args(Split))}; write one",
            )
        if (self.limit or self.profile) and self.signal_parameter is None:
            raise SettingError(
                ("limit" if self.limit else "profile",),
                "each category has its own signal; add branching_fraction, or give them factors",
            )
        if self.toys == 1:
            raise SettingError(("toys",), "one toy gives no width of the pulls; ask for more")
        return self

    @property
    def stated_categories(self) -> dict[str, Category]:
        return {} if isinstance(self.categories, str) else self.categories

    @property
    def is_by_tag(self) -> bool:
        return self.categories in ("tag", "tag_and_energy")

    @property
    def signal_parameter(self) -> str | None:
        """The one parameter that sets the signal, if there is one."""
        if self.branching_fraction:
            return BRANCHING_FRACTION
        if any(category.factor for category in self.stated_categories.values()):
            return SCALE
        return None if self.categories else "signal.yield"

    @property
    def covered(self) -> str:
        """The condition for a candidate in the range to enter the fit."""
        cuts = " || ".join(f"({category.keep})" for category in self.stated_categories.values())
        return f"({self.keep}) && ({cuts})" if cuts else self.keep
