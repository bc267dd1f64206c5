"""Settings of the fits to mass spectra."""

from typing import Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat

from charmtag.core.errors import SettingError, checked_at
from charmtag.expressions import Formulated, parse
from charmtag.settings.documents import Interval, Name, Settings

McSample = Literal["inclusive_mc", "signal_mc"]
_BACKGROUNDS = ("polynomial", "chebyshev", "argus_endpoint")


class SignalShape(Settings):
    """The MC candidates that count as signal."""

    sample: McSample
    keep: Formulated
    shape: Literal["template", "crystal_ball"] = "template"
    smearing: NonNegativeFloat = 0.0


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
    """`factor` is a number, or an expression in the names of the measured factors."""

    keep: Formulated
    factor: Formulated


def _signal_regions(regions: dict[str, Region]) -> list[str]:
    """A corner between two sidebands may have the factor 1 too."""
    names = [name for name, own in regions.items() if own.factor in ("1", "1.0")]
    return [name for name in names if name in ("signal_region", "signal")] or names


class Factor(Settings):
    """The ratio of two counts among the MC candidates that pass `keep`, moved by `shift` errors."""

    sample: McSample = "inclusive_mc"
    keep: Formulated
    numerator: Formulated
    denominator: Formulated
    shift: float = 0.0


class Offsets(Settings):
    """How far a 2D fit moves the Gaussians of its projections, in units of their errors."""

    shift: float = 0.0
    width: float = 0.0


class SpectrumSettings(Axis):
    """Without `bins` the fit is unbinned; with a `second` axis it is two-dimensional.

    Each of the `regions` is fitted alone, and the yield is their sum with their factors.
    """

    selection: str
    keep: Formulated = "true"
    bins: int | None = Field(None, ge=10)
    signal: SignalShape
    gaussians: Literal[0, 1, 2] = 1
    polynomial: int | None = Field(None, ge=0, le=6)
    chebyshev: int | None = Field(None, ge=0, le=6)
    argus_endpoint: float | None = None
    peaking: dict[Name, Peak] = {}
    second: Axis | None = None
    offsets: Offsets = Offsets()
    regions: dict[Name, Region] = {}
    factors: dict[Name, Factor] = {}

    @pydantic.model_validator(mode="after")
    def _has_one_background(self) -> Self:
        given = sum(getattr(self, key) is not None for key in _BACKGROUNDS)
        sizes = {peak.size for peak in self.peaking.values()}
        if given > 1 or not (given or "floating" in sizes):
            raise ValueError(f"give one of {', '.join(_BACKGROUNDS)}, or only a floating peak")
        if self.argus_endpoint and any(axis.range[1] > self.argus_endpoint for axis in self.axes):
            raise SettingError(("range",), "it reaches past argus_endpoint; end it there")
        if self.second and (self.argus_endpoint is None or sizes - {"relative"} or self.bins):
            raise SettingError(
                ("second",),
                "a 2D fit needs argus_endpoint, and takes no bins and only relative peaks",
            )
        if self.second and self.second.range != self.range:
            raise SettingError(("second", "range"), "both axes have one range; make them agree")
        if not self.is_linear and (self.chebyshev is not None or self.signal.shape != "template"):
            raise ValueError(
                "chebyshev and crystal_ball are for fits with gaussians: 0, without bins, regions "
                "or another background; use polynomial and template otherwise"
            )
        if self.signal.smearing and not self.is_linear:
            raise SettingError(
                ("signal", "smearing"), "only a fit with fixed shapes has it; remove it"
            )
        if self.offsets != Offsets() and not (self.second and self.gaussians):
            raise SettingError(("offsets",), "only a 2D fit with Gaussians has them; remove them")
        return self

    @pydantic.model_validator(mode="after")
    def _has_its_factors(self) -> Self:
        for name, region in self.regions.items():
            checked_at(("regions", name, "factor"), parse(region.factor).columns, self.factors)
        if self.regions and not self.possible_signal_regions:
            raise SettingError(("regions",), "none is the signal region; give that the factor 1")
        return self

    @pydantic.field_validator("regions")
    @classmethod
    def _starts_with_the_signal_region(cls, regions: dict[str, Region]) -> dict[str, Region]:
        return {name: regions[name] for name in _signal_regions(regions)[:1]} | regions

    @property
    def possible_signal_regions(self) -> list[str]:
        return _signal_regions(self.regions)

    def replaces_smooth_background(self, peak: str) -> bool:
        has_smooth = any(getattr(self, key) is not None for key in _BACKGROUNDS)
        return self.peaking[peak].size == "floating" and not has_smooth

    @property
    def is_linear(self) -> bool:
        """Whether all shapes are fixed, which makes the likelihood quick and safe to scan."""
        other = self.polynomial is not None or self.argus_endpoint or self.bins or self.regions
        return not (self.gaussians or other)

    @property
    def axes(self) -> list[Axis]:
        return [self, self.second] if self.second else [self]

    @property
    def shape_samples(self) -> set[str]:
        peaks = {peak.sample for peak in self.peaking.values()}
        return {self.signal.sample, *peaks, *(own.sample for own in self.factors.values())}

    def without_labels(self) -> "SpectrumSettings":
        second = self.second and self.second.model_copy(update={"label": None})
        return self.model_copy(update={"label": None, "second": second})


class Yields(Settings):
    """A tagged analysis has the first two, and an amplitude fit the third."""

    single_tags: SpectrumSettings | None = None
    double_tags: SpectrumSettings | None = None
    purity: SpectrumSettings | None = None
    untagged: SpectrumSettings | None = None

    @property
    def spectra(self) -> dict[str, SpectrumSettings]:
        return {kind: own for kind, own in self if own is not None}
