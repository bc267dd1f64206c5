"""Settings of a measurement in bins."""

from itertools import pairwise
from typing import Any, Self

import pydantic
from pydantic import Field, PositiveFloat

from charmtag.core.errors import SettingError
from charmtag.expressions import ExpressionText
from charmtag.settings.documents import Settings
from charmtag.simulation.settings import GeneratedDecay


class Binning(Settings):
    """`variable` is the measured one, and `true_variable` its generated value in the signal MC.

    `fit` holds changes to the signal's fit that apply in the bins. The efficiency also needs to
    know how the signal MC was generated: as `generated_counts` in each bin, or as the decay that
    it was `generated_with`. A toy knows its own.
    """

    variable: ExpressionText
    true_variable: ExpressionText
    edges: list[float] = Field(min_length=3)
    label: str | None = None
    unit: str = ""
    fit: dict[str, Any] = {}
    generated_counts: list[PositiveFloat] = []
    generated_with: GeneratedDecay | None = None

    @pydantic.model_validator(mode="after")
    def _has_its_bins(self) -> Self:
        if any(low >= high for low, high in self.bins):
            raise SettingError(("edges",), "they must rise; sort them, and list each once")
        if self.generated_counts and self.generated_with:
            raise ValueError("give either generated_counts or generated_with")
        if len(self.generated_counts) not in (0, len(self.bins)):
            raise SettingError(("generated_counts",), f"write {len(self.bins)} numbers, one a bin")
        return self

    @property
    def bins(self) -> list[tuple[float, float]]:
        return list(pairwise(self.edges))

    @property
    def cuts(self) -> list[str]:
        return [f"{low!r} <= ({self.variable}) < {high!r}" for low, high in self.bins]
