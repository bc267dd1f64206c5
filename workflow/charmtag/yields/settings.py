"""Settings of the fits to mass spectra."""

from typing import Literal, Self

import pydantic
from pydantic import Field

from charmtag.documents import Interval, Name, Settings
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


class SpectrumSettings(Settings):
    """Without `bins` the fit is unbinned. `window` names the cut within which yields count."""

    selection: str
    variable: Formulated
    label: str | None = None
    range: Interval
    bins: int | None = Field(None, ge=10)
    window: str | None = None
    signal: SignalShape
    polynomial: int = Field(ge=0, le=6)
    peaking: dict[Name, Peak] = {}

    @property
    def shape_samples(self) -> set[str]:
        return {self.signal.sample, *(peak.sample for peak in self.peaking.values())}


class Yields(Settings):
    single_tags: SpectrumSettings
    double_tags: SpectrumSettings
    purity: SpectrumSettings
