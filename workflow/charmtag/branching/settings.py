"""Settings of the branching fraction, and the numbers that a paper prints."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from charmtag.branching.tag_table import GivenTag, read_tag_table
from charmtag.core.errors import SettingError, checked_at
from charmtag.expressions import ExpressionText
from charmtag.physics.descriptors import check_conservation, parse_decay
from charmtag.settings.documents import Document, Name, Settings, Share, folder_of
from charmtag.yields.inference.settings import Method

Printed = tuple[float, NonNegativeFloat]  # value and error


def _has_its_errors(numbers: tuple[float, ...]) -> tuple[float, ...]:
    errors = numbers[1:]
    if len(errors) > 1 and errors[0] < 0:
        errors = errors[1:]
    if len(errors) not in (1, 2) or min(errors) < 0:
        raise ValueError(
            "write [value, stat] or [value, -lower, +upper], and add any systematic error last"
        )
    return numbers


def _is_a_significance(given: Any) -> str:
    if not re.fullmatch(r"(> ?)?\d+(\.\d+)?", str(given)):
        raise ValueError('write a number, or a lower bound such as "> 10"')
    return str(given)


PrintedResult = Annotated[tuple[float, ...], pydantic.AfterValidator(_has_its_errors)]
PrintedSignificance = Annotated[str, pydantic.BeforeValidator(_is_a_significance)]


class IntermediateProcess(Settings):
    """A fit fraction, divided by the branching fraction of its resonances' decays."""

    fraction: str
    subdecays: float = Field(1.0, gt=0, le=1)


class Dalitz(Settings):
    """`masses` are the measured ones of the `decay`'s daughters 1 and 2, and 2 and 3."""

    decay: str
    masses: tuple[ExpressionText, ExpressionText]
    bins: tuple[PositiveInt, PositiveInt]
    keep: ExpressionText = "true"
    background_scale: NonNegativeFloat = 1.0

    @pydantic.model_validator(mode="after")
    def _has_three_bodies(self) -> Self:
        decay = checked_at(("decay",), parse_decay, self.decay)
        checked_at(("decay",), check_conservation, decay)
        if len(decay.daughters) != 3:
            raise SettingError(("decay",), "a Dalitz plot needs three daughters; list three")
        return self


class Coherence(Settings):
    """Each tag's C. Those with ±1 are CP tags, which measure the CP-even fraction if not given."""

    tags: dict[str, Annotated[float, Field(ge=-1, le=1)]]
    cp_even_fraction: tuple[Share, NonNegativeFloat] | None = None

    def cp_tags(self, in_use: list[str]) -> dict[str, list[str]]:
        kinds = {"cp_even": 1, "cp_odd": -1}
        by_cp = {key: [tag for tag in in_use if self.tags[tag] == c] for key, c in kinds.items()}
        return {key: tags for key, tags in by_cp.items() if tags}


class Limit(Settings):
    confidence: float = Field(0.9, gt=0.5, le=0.999)
    method: Method = "bayesian"


class Branching(Settings):
    """`subdecays` is the share of signal decays that the signal MC is forced into."""

    subdecays: float = Field(gt=0, le=1)
    intermediate: dict[Name, IntermediateProcess] = {}
    dalitz: Dalitz | None = None
    coherence: Coherence | None = None
    pairs: dict[float, PositiveFloat] = {}  # by energy, without tags
    limit: Limit | None = None
    asymmetry: bool = False
    tag_table: dict[str, dict[str, GivenTag]] = {}  # by energy group and mode

    @pydantic.model_validator(mode="before")
    @classmethod
    def _reads_its_table(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(name := given.get("tag_table"), str):
            path = folder_of(given, "tag_table") / Path(name).expanduser()
            return given | {"tag_table": checked_at(("tag_table",), read_tag_table, path)}
        return given


class BranchingRatio(Settings):
    numerator: str
    denominator: str
    predicted: float | None = None


class PrintedTag(Settings):
    count: Printed
    single: Printed
    double: Printed


class PrintedRegion(Settings):
    count: Printed
    factor: float
    region: str | None = None  # ours; without it, they are matched by their order


class PrintedBudget(Settings):
    """A paper's systematic uncertainties in units of the statistical ones, one for each source."""

    sources: list[Name]
    phases: dict[str, list[NonNegativeFloat]] = {}
    fractions: dict[str, list[NonNegativeFloat]] = {}
    ratios: dict[str, list[NonNegativeFloat]] = {}

    @pydantic.model_validator(mode="after")
    def _has_a_number_for_each_source(self) -> Self:
        for kind in ("phases", "fractions", "ratios"):
            for name, errors in getattr(self, kind).items():
                if len(errors) != len(self.sources):
                    count = len(self.sources)
                    raise SettingError((kind, name), f"write {count} numbers, one for each source")
        return self


class Published(Document):
    """`derived` names the keys whose numbers the paper does not print, but that follow from it."""

    reference: str
    branching_fraction: PrintedResult | None = None
    intermediate: dict[str, PrintedResult] = {}
    limit: PositiveFloat | None = None
    signal_yield: PrintedResult | None = None
    significance: PrintedSignificance | None = None
    region_yields: list[PrintedRegion] = []
    tags: dict[str, dict[str, PrintedTag]] = {}
    pairs: PositiveFloat | None = None
    efficiency_correction: float = Field(1.0, gt=0)
    signal_efficiency: float | None = Field(None, gt=0, le=1)  # for papers that print no tags
    purities: dict[str, Printed] = {}
    fractions: dict[str, PrintedResult] = {}
    phases: dict[str, PrintedResult] = {}
    ratios: dict[str, PrintedResult] = {}  # of fit fractions, or of several signals
    significances: dict[str, PrintedSignificance] = {}  # of amplitudes
    systematics: dict[Name, NonNegativeFloat] = {}  # relative, of the branching fraction
    total_systematic: float | None = Field(None, gt=0, lt=1)  # relative
    amplitude_systematics: PrintedBudget | None = None
    derived: list[Literal["signal_yield", "signal_efficiency"]] = []
