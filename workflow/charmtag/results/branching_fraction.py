"""What the branching-fraction stage stores, and a search's upper limit."""

from collections.abc import Mapping
from typing import Any

import pydantic

from charmtag.results.collection import RecordWithResults
from charmtag.results.quantity import Quantity
from charmtag.results.records import LikelihoodScan, Number, Origin, Projection, Record


class Tag(Record):
    """One tag mode in one energy group."""

    group: str
    mode: str
    count: Quantity = pydantic.Field(alias="yield")
    single_tag_efficiency: Quantity
    double_tag_efficiency: Quantity

    @property
    def efficiency_ratio(self) -> float:
        """The chance to find the signal opposite this tag."""
        return self.double_tag_efficiency.value / self.single_tag_efficiency.value

    @property
    def expected(self) -> float:
        """The double tags that a branching fraction of 1 would give."""
        return self.count.value * self.efficiency_ratio


class EnergyPoint(Record):
    """Without tags: the number of meson `pairs` at an `energy` in GeV, and the efficiency there."""

    energy: float
    pairs: float
    efficiency: Quantity


class RegionYield(Record):
    """A signal or sideband region's yield. Its `factor` is stored among the yield's numbers."""

    count: Quantity
    factor: float

    @pydantic.model_validator(mode="before")
    @classmethod
    def _separates_the_yield(cls, given: Any) -> Any:
        return {"count": given, **given} if isinstance(given, Mapping) else given

    def as_json(self) -> dict[str, Any]:
        return self.count.as_json() | {"factor": self.factor}


class BranchingInputs(RecordWithResults):
    """What went into a branching fraction, which the summary shows too.

    Attributes:
        results: the signal's yield and efficiency, and any corrections and sideband factors.
        sensitivity: the branching fraction that gives one signal event.
        significance, likelihood: of the signal, if its fit has fixed shapes and is not blind.
    """

    sensitivity: float | None = None
    tags: list[Tag] = []
    energies: list[EnergyPoint] = []
    region_yields: dict[str, RegionYield] = {}
    significance: Number | None = None
    likelihood: LikelihoodScan | None = None


class BranchingResults(BranchingInputs):
    """branching.json.

    Attributes:
        shared_errors: by kind of error and by single tag, the relative shift that it causes in the
            branching fraction. Other signals that use the same tag move with it.
        tag_shares: each tag mode's share of the expected double tags.
        projections: of the signal MC's reweighting to the data's Dalitz plot.
    """

    data: Origin
    blinded: bool = False
    branching_fraction: Quantity
    sensitivity: float
    shared_errors: dict[str, dict[str, float]] = {}
    tag_shares: dict[str, float] = {}
    projections: list[Projection] | None = None


class LimitCurve(Record):
    """The likelihood that a limit comes from. Its yields times `sensitivity` are fractions."""

    likelihood: LikelihoodScan
    sensitivity: float


class UpperLimit(Record):
    """A limit on a branching fraction. A blind analysis has no `value`, and no `curve`.

    Attributes:
        systematic: the relative uncertainty by which the likelihood was smeared.
        variation: the variation that gave the largest limit, or None for the nominal fit.
        fitted: the branching fraction at the likelihood's maximum.
        expected: in toys without signal, the "median" limit and those at "-2", "-1", "+1", "+2" σ.
    """

    value: float | None
    confidence: float
    method: str = "bayesian"
    systematic: float
    variation: str | None = None
    without_systematics: float | None = None
    fitted: Quantity
    curve: LimitCurve | None = None
    expected: dict[str, float] = {}
