"""The outcomes of toy studies."""

import math

from charmtag.results.quantity import Quantity
from charmtag.results.records import Number, Record


class Pull(Record):
    """The mean and width of (fitted − true) / error. They are NaN if too few toys are valid."""

    mean: Number
    width: Number
    toys: int
    failed: int

    @property
    def error_of_mean(self) -> float:
        return self.width / math.sqrt(max(self.toys - self.failed, 1))

    @property
    def error_of_width(self) -> float:
        return self.error_of_mean / math.sqrt(2)


class RandomStarts(Record):
    """Of the `toys` that were also fitted from random starts: where those ended, relative to the
    minimum that the start at the truth had found."""

    toys: int
    same: int
    lower: int
    higher: int


class PullStudy(Record):
    """Toys of the amplitude fit, with `pulls` by names like phases.phi_rho_P.

    A blind analysis hides the number of `events` in a toy, if that is the data's.
    """

    data: str
    study: str
    events: int | None
    start: str
    random_starts: RandomStarts
    pulls: dict[str, Pull]


class YieldLevel(Pull):
    """The toys of a yield fit at one true yield.

    `histogram` counts their pulls in equal bins from −5 to 5, and `coverage` is the share of them
    whose upper limit lies above the `truth`.
    """

    truth: float
    histogram: list[int]
    coverage: float | None = None


class BackgroundToys(Record):
    """How many toys without signal reach a significance of 1σ, of 2σ, and the data's."""

    toys: int
    above_1_sigma: int
    above_2_sigma: int
    above_observed: int | None


class YieldStudyResults(Record):
    """Toys of the yield fit `fit`. Its `bias` is relative to the MC's true count."""

    fit: str
    levels: list[YieldLevel]
    bias: Quantity | None = None
    background_only: BackgroundToys | None = None
