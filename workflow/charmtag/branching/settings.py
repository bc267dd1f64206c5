"""Settings of the branching fraction, and the numbers that a paper prints."""

from pydantic import Field, NonNegativeFloat

from charmtag.documents import Document, Name, Settings

Printed = tuple[float, NonNegativeFloat]  # value and error


class IntermediateProcess(Settings):
    """A fit fraction, divided by the branching fraction of its resonances' decays."""

    fraction: str
    subdecays: float = Field(1.0, gt=0, le=1)


class Branching(Settings):
    """`subdecays` is the share of signal decays that the signal MC is forced into."""

    subdecays: float = Field(gt=0, le=1)
    intermediate: dict[Name, IntermediateProcess] = {}


class PrintedTag(Settings):
    count: Printed
    single: Printed
    double: Printed


class PrintedRegion(Settings):
    count: Printed
    factor: float


class Published(Document):
    reference: str
    branching_fraction: Printed
    double_tag_yield: Printed
    region_yields: list[PrintedRegion] = []
    tags: dict[str, dict[str, PrintedTag]] = {}
    efficiency_correction: float = Field(1.0, gt=0)
    signal_efficiency: float | None = None  # for papers that print no tags
    purities: dict[str, Printed] = {}
    fractions: dict[str, Printed] = {}
    phases: dict[str, Printed] = {}
    ratios: dict[str, Printed] = {}
