"""The Gaussians that take the MC's signal shape to the data."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Table
from charmtag.core.errors import FitError
from charmtag.physics.kinematics import signed_root
from charmtag.yields.model.assembly import SpectrumModel
from charmtag.yields.model.components import SIGNAL, Events
from charmtag.yields.model.fit import Measured, SpectrumFit
from charmtag.yields.model.starts import model_of
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.shapes.settings import CONVOLUTION, ParameterSettings, ShapeSettings
from charmtag.yields.shapes.special import Template
from charmtag.yields.translation import spectrum_of

_WORTH_A_GAUSSIAN = 7.0  # in NLL: 3σ for its three parameters


class Convolution(NamedTuple):
    """The `shift` and `width` of the first of the `gaussians`.

    A template's `width` includes its own smoothing, which is the `bandwidth`.
    """

    gaussians: int
    shift: Measured
    width: Measured
    bandwidth: float

    def smearing(self, offset: float = 0.0) -> float:
        """It is negative where the data are narrower than the MC. `offset` is in errors."""
        width = max(self.width.value + offset * self.width.error, 0)
        return float(signed_root(np.array(width**2 - self.bandwidth**2)))


def convolution_of(fit: SpectrumFit) -> Convolution | None:
    model = fit.models[""]
    if not (names := model.gaussians.get(SIGNAL)):
        return None
    count = 2 if len(names) > 2 and fit.values[names[-1]] > 0 else 1
    bandwidth = (
        0.0
        if "smearing" in model.components[SIGNAL].shape.parameters
        else model.bandwidths.get(SIGNAL, 0.0)
    )
    return Convolution(count, fit.measured(names[0]), fit.measured(names[1]), bandwidth)


def with_needed_gaussians(
    model: SpectrumModel, events: Events, fixed: Mapping[str, float]
) -> SpectrumFit:
    """Fit the events. A second Gaussian that they do not need is dropped, as it has no minimum."""
    fit = SpectrumFit({"": model}, {"": events}, fixed)
    second = model.gaussians.get(SIGNAL, [])[2:]
    is_stated = model.components[SIGNAL].shape.parameters.keys() & CONVOLUTION[1]
    if not second or is_stated or second[0] in fixed or len(model.ranges) == 2:
        return fit
    simpler = fit.refit(fixed=dict.fromkeys(second, 0.0))
    is_needless = simpler.is_valid and simpler.nll - fit.nll < _WORTH_A_GAUSSIAN
    return simpler if is_needless or not fit.is_valid else fit


def convolved_as_in_projections(
    settings: SpectrumSettings, data: Table, mc: Mapping[str, Table]
) -> ShapeSettings:
    """Return the signal shape of two M_BC, with each Gaussian fixed by a fit to one of them."""
    shape, pairs = settings.signal_shape, []
    parts = [shape.model_copy(update={"second": None}), shape.second or shape]
    for axis, part in zip(settings.axes, parts, strict=True):
        alone: dict[str, object] = {
            "variable": axis.variable,
            "range": axis.range,
            "second": None,
            "peaking": {},
        }
        spectrum = spectrum_of(settings.model_copy(update=alone | {"bins": None}), data, mc)
        spectrum = spectrum.with_shape(
            SIGNAL, part.model_copy(update={"gaussians": shape.gaussians})
        )
        fit = with_needed_gaussians(model_of(spectrum), spectrum.data, {})
        if not fit.is_valid:
            raise FitError(f"in the projection on {axis.variable}, {fit.problem}")
        found = convolution_of(fit)
        assert found is not None
        shift = found.shift.value + settings.offsets.shift * found.shift.error
        pairs.append((shift, max(found.smearing(settings.offsets.width), 0)))
    if isinstance(shape.form, Template) and shape.second is None:
        return _fixed(_fixed(shape, 0, pairs[0]), 1, pairs[1])
    first, second = (_fixed(part, 0, pair) for part, pair in zip(parts, pairs, strict=True))
    return first.model_copy(update={"second": second})


def _fixed(shape: ShapeSettings, number: int, pair: tuple[float, float]) -> ShapeSettings:
    """Return the shape with the shift and the smearing of its last Gaussian fixed."""
    values = {
        key: ParameterSettings(value=n) for key, n in zip(CONVOLUTION[number], pair, strict=False)
    }
    return shape.model_copy(
        update={"gaussians": number + 1, "parameters": shape.parameters | values}
    )
