"""Settings of the fits to mass spectra."""

from typing import Annotated, Any, Literal, Self, get_args

import pydantic
from pydantic import Field, NonNegativeFloat

from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.expressions import ExpressionText, parse
from charmtag.settings.documents import Interval, Name, Settings
from charmtag.yields.shapes.peaked import CrystalBall, CrystalBallSum
from charmtag.yields.shapes.settings import (
    CONVOLUTION,
    ParameterSettings,
    ShapeSettings,
    SizeSettings,
)

McSample = Name  # inclusive_mc, signal_mc, or one of the analysis's background_mc
SizeInMc = Literal["floating", "fixed", "relative"]
_BACKGROUNDS = ("background", "polynomial", "chebyshev", "argus_endpoint")
_RESERVED_NAMES = (
    *("signal", "polynomial", "Chebyshev", "ARGUS"),
    *("BG-I", "BG-I_first", "BG-I_second", "BG-II", "BG-III"),
)


class McShape(ShapeSettings):
    """A shape, and the candidates of an MC `sample` that give it or its parameters."""

    sample: McSample | None = None
    keep: ExpressionText = "true"

    @pydantic.model_validator(mode="after")
    def _has_its_mc(self) -> Self:
        if self.sample is None and self.needs_mc:
            raise SettingError(("sample",), "this shape needs MC; add it, or choose another shape")
        if self.sample and "keep" not in self.model_fields_set:
            raise SettingError(("keep",), "this is required; add it")
        return self


class SignalShape(McShape):
    """`keep` also says which MC candidates count as signal. `smearing` is a fixed Gaussian's."""

    smearing: NonNegativeFloat = 0.0


def _size(given: Any) -> Any:
    if isinstance(given, str):
        require_known((), "size", given, get_args(SizeInMc))
        return given
    return SizeSettings.model_validate(
        {"value": given} if isinstance(given, int | float) else given
    )


class Peak(ShapeSettings):
    """A peaking background. The MC candidates that pass `keep` give its shape or its parameters.

    Its size floats, is fixed to the MC's weighted count, or keeps to the signal the ratio that it
    has in MC to the candidates `relative_to`. Or it is stated like any parameter.
    """

    sample: McSample = "inclusive_mc"
    keep: ExpressionText | None = None
    size: Annotated[
        SizeInMc | SizeSettings,
        pydantic.BeforeValidator(_size, json_schema_input_type=SizeInMc | float | SizeSettings),
    ]
    relative_to: ExpressionText | None = None
    modes: list[str] | None = None

    @pydantic.model_validator(mode="after")
    def _knows_its_reference(self) -> Self:
        if self.keep is None and (self.needs_mc or self.size in ("fixed", "relative")):
            raise SettingError(("keep",), "this shape or size needs MC candidates; add it")
        if (self.size == "relative") != (self.relative_to is not None):
            raise ValueError("size: relative and relative_to go together; give both or neither")
        return self

    @property
    def is_floating(self) -> bool:
        if isinstance(self.size, str):
            return self.size == "floating"
        return self.size.value is None and self.size.relative_to is None

    @property
    def is_relative(self) -> bool:
        return (
            self.size == "relative" if isinstance(self.size, str) else bool(self.size.relative_to)
        )


class Axis(Settings):
    """`window` names the cut within which yields count."""

    variable: ExpressionText
    label: str | None = None
    range: Interval
    window: str | None = None


class Region(Settings):
    """`factor` is a number, or an expression in the names of the measured factors."""

    keep: ExpressionText
    factor: ExpressionText


def _signal_regions(regions: dict[str, Region]) -> list[str]:
    """A corner between two sidebands may have the factor 1 too."""
    names = [name for name, region in regions.items() if region.factor in ("1", "1.0")]
    return [name for name in names if name in ("signal_region", "signal")] or names


class Factor(Settings):
    """The ratio of two counts among the MC candidates that pass `keep`, moved by `shift` errors."""

    sample: McSample = "inclusive_mc"
    keep: ExpressionText = "true"
    numerator: ExpressionText
    denominator: ExpressionText
    shift: float = 0.0


class Offsets(Settings):
    """How far a 2D fit moves the Gaussians of its projections, in units of their errors."""

    shift: float = 0.0
    width: float = 0.0


class SecondAxis(Axis):
    """Without `bins`, it has as many as the first axis."""

    bins: int | None = Field(None, ge=2)


class SpectrumSettings(Axis):
    """Without `bins` the fit is unbinned; with a `second` axis it is two-dimensional.

    Each of the `regions` is fitted alone, and the yield is their sum with their factors.
    """

    selection: str
    keep: ExpressionText = "true"
    bins: int | None = Field(None, ge=10)
    signal: SignalShape
    gaussians: Literal[0, 1, 2] | None = None
    background: McShape | None = None
    polynomial: int | None = Field(None, ge=0, le=6)
    chebyshev: int | None = Field(None, ge=0, le=6)
    argus_endpoint: float | None = None
    peaking: dict[Name, Peak] = {}
    second: SecondAxis | None = None
    offsets: Offsets = Offsets()
    regions: dict[Name, Region] = {}
    factors: dict[Name, Factor] = {}
    profile: bool | Literal["cls"] | None = None
    intervals: list[str] = []

    @pydantic.model_validator(mode="after")
    def _has_one_background(self) -> Self:
        given = sum(getattr(self, key) is not None for key in _BACKGROUNDS)
        if given > 1 or not (given or any(peak.is_floating for peak in self.peaking.values())):
            raise ValueError(f"give one of {', '.join(_BACKGROUNDS)}, or only a floating peak")
        if self.argus_endpoint and any(axis.range[1] > self.argus_endpoint for axis in self.axes):
            raise SettingError(("range",), "it reaches past argus_endpoint; end it there")
        for name in self.peaking:
            if name in _RESERVED_NAMES or (name == "background" and self.background):
                raise SettingError(("peaking", name), "another component has this name; rename it")
        return self

    @pydantic.model_validator(mode="after")
    def _uses_all_keys(self) -> Self:
        if self.gaussians is not None and self.signal.gaussians is not None:
            raise SettingError(("gaussians",), "the signal states this too; remove one")
        if self.signal.smearing and "smearing" in self.signal.parameters:
            raise SettingError(("signal", "smearing"), "it is among the parameters too; remove one")
        checked_at(("signal",), lambda: self.signal_shape)
        if self.offsets != Offsets() and not (self.is_two_mbc and self.signal_gaussians):
            raise SettingError(
                ("offsets",),
                "only a 2D fit with argus_endpoint and Gaussians has them; remove them",
            )
        if self.second and self.second.bins and not self.bins:
            raise SettingError(("second", "bins"), "the first axis has no bins; give both or none")
        shapes = {("signal",): self.signal, ("background",): self.background}
        for key, shape in (shapes | {("peaking", k): p for k, p in self.peaking.items()}).items():
            if shape and shape.needs_two_axes and not self.second:
                raise SettingError(key, "this shape is for two variables; give the fit a second")
        for name, peak in self.peaking.items():
            is_stated = not (isinstance(peak.size, str) or peak.is_floating or peak.is_relative)
            if self.regions and is_stated:
                raise SettingError(
                    ("peaking", name, "size"),
                    "it differs between the regions; write fixed or floating",
                )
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

    @property
    def signal_gaussians(self) -> int:
        """The number of Gaussians that take the signal's shape to the data.

        Unless it is stated, there is one if MC gives the whole shape.
        """
        signal = self.signal
        for stated in (self.gaussians, signal.gaussians, signal.convolutions or None):
            if stated is not None:
                return stated
        return int(bool(signal.sample) and all(p.is_fixed for p in signal.parameters.values()))

    @property
    def signal_shape(self) -> ShapeSettings:
        """The signal's shape with all its Gaussians."""
        keys = {key: value for key, value in self.signal if key in ShapeSettings.model_fields}
        keys["gaussians"] = self.signal_gaussians
        if self.signal.smearing:
            held = {"smearing": self.signal.smearing} | ({} if keys["gaussians"] else {"shift": 0})
            keys |= {"gaussians": keys["gaussians"] or 1, "parameters": keys["parameters"] | held}
        is_bare = not (self.signal.parameters or keys["tail"])
        if self.signal.shape == CrystalBall.NAME and self.signal.sample and is_bare:
            keys["shape"] = CrystalBallSum.NAME
        return ShapeSettings.model_validate(keys)

    @property
    def smooth_background(self) -> tuple[str, McShape] | None:
        """Its name among the components, and its shape."""
        if self.polynomial is not None:
            return "polynomial", McShape(shape=f"polynomial:{self.polynomial}")
        if self.chebyshev is not None:
            return "Chebyshev", McShape(shape=f"chebyshev:{self.chebyshev}")
        if self.argus_endpoint:
            endpoint = ParameterSettings(value=self.argus_endpoint)
            return "ARGUS", McShape(shape="argus", parameters={"endpoint": endpoint})
        return ("background", self.background) if self.background else None

    def replaces_smooth_background(self, peak: str) -> bool:
        return self.peaking[peak].is_floating and not self.smooth_background

    def is_look_alike(self, peak: str) -> bool:
        """Whether a peak has the signal's shape, and so only takes a share of its yield."""
        return self.is_two_mbc and self.peaking[peak].size == "relative"

    @property
    def is_two_mbc(self) -> bool:
        """Whether it is the fit of both sides' beam-constrained masses, with their backgrounds."""
        return bool(self.second and self.argus_endpoint)

    @property
    def is_counting(self) -> bool:
        """Whether it is a search's fit: unbinned, with the shapes of MC and at most `chebyshev`."""
        others = (self.argus_endpoint, self.background, self.bins, self.regions, self.second)
        floats = self.signal_gaussians or self.signal.parameters or not self.signal.sample
        return not (floats or any(others) or self.polynomial is not None)

    @property
    def has_profile(self) -> bool:
        """Whether the yield gets its MINOS errors, its significance and a scan."""
        return self.is_counting if self.profile is None else bool(self.profile)

    @property
    def bins_by_axis(self) -> list[int] | None:
        if self.bins is None:
            return None
        return [self.bins, self.second.bins or self.bins] if self.second else [self.bins]

    @property
    def axes(self) -> list[Axis]:
        return [self, self.second] if self.second else [self]

    @property
    def samples_by_key(self) -> dict[tuple[str, ...], str]:
        """The MC sample of each of its shapes and factors that reads one."""
        readers: dict[tuple[str, ...], McShape | Peak | Factor | None] = {
            ("signal",): self.signal,
            ("background",): self.background,
            **{("peaking", name): p for name, p in self.peaking.items() if p.keep is not None},
            **{("factors", name): factor for name, factor in self.factors.items()},
        }
        return {key: reader.sample for key, reader in readers.items() if reader and reader.sample}

    @property
    def shape_samples(self) -> set[str]:
        return {*self.samples_by_key.values()}

    @property
    def scaling_components(self) -> list[str]:
        """The components whose size is the signal's, or may be in proportion to it."""
        return ["signal", *(name for name, peak in self.peaking.items() if peak.is_relative)]

    def for_signal_mc(self) -> "SpectrumSettings":
        """Return the fit without peaks, and without the Gaussians that take the MC to the data."""
        kept = self.signal.parameters.keys() - {name for names in CONVOLUTION for name in names}
        parameters = {name: p for name, p in self.signal.parameters.items() if name in kept}
        changes = {"gaussians": None, "smearing": 0.0, "parameters": parameters}
        signal = self.signal.model_copy(update=changes | {"shape": self.signal_shape.shape})
        return self.model_copy(update={"signal": signal, "gaussians": 0, "peaking": {}})

    def without_labels(self) -> Self:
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
        return {kind: spectrum for kind, spectrum in self if spectrum is not None}
