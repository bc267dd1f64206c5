"""Settings of toy studies."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from charmtag.expressions import ExpressionText
from charmtag.settings.documents import Settings


class Batched(Settings):
    toys: int = Field(ge=2)
    toys_per_job: PositiveInt = 150

    def batches(self) -> list[range]:
        starts = range(0, self.toys, self.toys_per_job)
        return [range(start, min(start + self.toys_per_job, self.toys)) for start in starts]


class ToyStudy(Batched):
    """Every fit starts at the truth; the first `random_start_toys` are also searched blindly."""

    events: PositiveInt | None = None  # as many as the data, if left out
    random_start_toys: NonNegativeInt = 0
    random_starts: PositiveInt = 30
    fixed_lineshapes: bool = False  # otherwise the toys float all that the fit floats


class YieldStudy(Batched):
    """Toys of a yield fit: the inclusive MC resampled, or its background with `injected` signal."""

    fit: Literal["single_tags", "double_tags", "untagged"]
    mode: str | None = None
    truth: ExpressionText | None = None
    scale: PositiveFloat = 1.0
    injected: list[NonNegativeFloat] = []  # in units of the data's error
    smoothing: NonNegativeFloat = 0.25  # of the range

    @property
    def replicas(self) -> int:
        """The bootstrap replicas of the MC for the error of the bias. Each costs several toys."""
        return 0 if self.injected else min(max(self.toys // 4, 3), 40)
