"""What a fit is given: events, and the components that describe them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.yields.shapes.settings import ShapeSettings, SizeSettings

SIGNAL = "signal"
Range = tuple[float, float]
Windows = Sequence[Range | None]  # one for each variable; None stands for its whole range


def _numbers(given: ArrayLike) -> Array:
    """A masked entry is missing, whatever number lies under the mask."""
    if isinstance(given, np.ma.MaskedArray):
        return np.ma.filled(given.astype(float), np.nan)
    return np.asarray(given, dtype=float)


class Events:
    """`values` has the shape (events,) or (events, 2). Weights may be negative."""

    def __init__(self, values: ArrayLike, weights: ArrayLike | None = None) -> None:
        values = _numbers(values)
        self.values: Array = values[:, None] if values.ndim == 1 else values
        self.weights: Array = np.ones(len(values)) if weights is None else _numbers(weights)
        if self.values.ndim != 2 or self.weights.shape != self.values.shape[:1]:
            raise InputError(
                f"the values have the shape {values.shape} and the weights {self.weights.shape}; "
                "give one row and one weight for each event"
            )
        if not np.isfinite(self.weights).all():
            raise InputError("some weights are not finite; remove those events")

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def typical_weight(self) -> float:
        """Σw²/Σ|w|, or 1 without events."""
        weights = self.weights
        return float(weights @ weights / np.abs(weights).sum()) if weights.any() else 1.0

    def are_within(self, ranges: Sequence[Range]) -> Array:
        if self.values.shape[1] != len(ranges):
            raise InputError(
                f"the events have {self.values.shape[1]} variables, but the fit has {len(ranges)}; "
                "give a column for each range"
            )
        low, high = np.transpose(ranges)
        return np.all((self.values >= low) & (self.values <= high), axis=1)

    def within(self, ranges: Sequence[Range]) -> "Events":
        kept = self.are_within(ranges)
        return self if kept.all() else Events(self.values[kept], self.weights[kept])

    def along(self, axis: int) -> "Events":
        return Events(self.values[:, axis], self.weights)


@dataclass(frozen=True)
class Component:
    """One kind of event in a spectrum.

    `mc` gives a template its shape, and any other shape the parameters that are not stated. The
    yield counts within `windows`, if there are any. It cannot be negative, unless its `size` has
    other bounds, or it is the component "signal" over a smooth background.
    """

    shape: ShapeSettings
    size: SizeSettings = field(default_factory=SizeSettings)
    mc: Events | None = None
    windows: Windows = ()


@dataclass(frozen=True)
class Spectrum:
    """Events with their model. `ranges` has one or two entries, and events outside are left out.

    `bins` has a number for each range; without it the fit is unbinned.
    """

    data: Events
    ranges: Sequence[Range]
    components: Mapping[str, Component]
    bins: Sequence[int] | None = None

    def with_shape(self, component: str, shape: ShapeSettings) -> "Spectrum":
        changed = {component: replace(self.components[component], shape=shape)}
        return replace(self, components={**self.components, **changed})
