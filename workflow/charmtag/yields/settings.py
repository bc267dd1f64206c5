"""Settings of the fits to mass spectra."""

from typing import Literal, Self

import pydantic
from pydantic import Field

from charmtag.documents import Interval, Name, Settings
from charmtag.errors import SettingError
from charmtag.expressions import Formulated

McSample = Literal["inclusive_mc", "signal_mc"]


class SignalShape(Settings):
    """The MC candidates that count as signal."""

    sample: McSample
    keep: Formulated


class Peak(Settings):
    """A background with its shape from MC.

    Its size floats, is fixed to the MC's weighted count, or keeps to the signal the ratio
    that it has in MC to the candidates `relative_to`.
    """

    sample: McSample = "inclusive_mc"
    keep: Formulated
    size: Literal["floating", "fixed", "relative"]
    relative_to: Formulated | None = None
    modes: list[str] | None = None

    @pydantic.model_validator(mode="after")
    def _knows_its_reference(self) -> Self:
        if (self.size == "relative") != (self.relative_to is not None):
            raise ValueError("size: relative and relative_to go together; give both or neither")
        return self


class Axis(Settings):
    """`window` names the cut within which yields count."""

    variable: Formulated
    label: str | None = None
    range: Interval
    window: str | None = None


class Region(Settings):
    keep: Formulated
    factor: float


class SpectrumSettings(Axis):
    """Without `bins` the fit is unbinned; with a `second` axis it is two-dimensional.

    Each of the `regions` is fitted alone, and the yield is their sum with their factors.
    """

    selection: str
    bins: int | None = Field(None, ge=10)
    signal: SignalShape
    gaussians: Literal[1, 2] = 1
    polynomial: int | None = Field(None, ge=0, le=6)
    argus_endpoint: float | None = None
    peaking: dict[Name, Peak] = {}
    second: Axis | None = None
    regions: dict[Name, Region] = {}

    @pydantic.model_validator(mode="after")
    def _has_one_background(self) -> Self:
        if (self.polynomial is None) == (self.argus_endpoint is None):
            raise ValueError("give either polynomial or argus_endpoint")
        if self.argus_endpoint and any(axis.range[1] > self.argus_endpoint for axis in self.axes):
            raise SettingError(("range",), "it reaches past argus_endpoint; end it there")
        sizes = {peak.size for peak in self.peaking.values()}
        if self.second and (self.argus_endpoint is None or sizes - {"relative"} or self.bins):
            raise SettingError(
                ("second",),
                "a 2D fit needs argus_endpoint, and takes no bins and only relative peaks",
            )
        if self.regions and next(iter(self.regions.values())).factor != 1:
            raise SettingError(("regions",), "list the signal region first, with factor 1")
        return self

    @property
    def axes(self) -> list[Axis]:
        return [self, self.second] if self.second else [self]

    @property
    def shape_samples(self) -> set[str]:
        return {self.signal.sample, *(peak.sample for peak in self.peaking.values())}

    def without_labels(self) -> "SpectrumSettings":
        second = self.second and self.second.model_copy(update={"label": None})
        return self.model_copy(update={"label": None, "second": second})


class Yields(Settings):
    single_tags: SpectrumSettings
    double_tags: SpectrumSettings
    purity: SpectrumSettings
