"""How an upper limit is taken from a yield fit."""

from typing import Literal, Self

import pydantic
from pydantic import Field, NonNegativeInt

from charmtag.core.errors import SettingError
from charmtag.settings.documents import Settings

Method = Literal["bayesian", "cls"]
_FEWEST_TOYS = 100


class LimitSettings(Settings):
    """`systematic` is the efficiency's relative uncertainty. CLs is asymptotic without `toys`."""

    confidence: float = Field(0.9, gt=0.5, le=0.999)
    method: Method = "bayesian"
    systematic: float = Field(0.0, ge=0, lt=0.5)
    toys: NonNegativeInt = 0

    @pydantic.model_validator(mode="after")
    def _can_use_its_toys(self) -> Self:
        if self.toys and self.method != "cls":
            raise SettingError(("toys",), "only the method cls draws toys; remove them")
        if self.toys and self.systematic:
            raise SettingError(
                ("systematic",), "with toys, give the signal's size a factor with an error instead"
            )
        if 0 < self.toys < _FEWEST_TOYS:
            raise SettingError(("toys",), f"CLs needs at least {_FEWEST_TOYS}; ask for more")
        return self
