"""What every shape of a spectrum has, and the list of all of them."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from charmtag.core.arrays import Array
from charmtag.settings.documents import Settings
from charmtag.stats.parameters import Parameter
from charmtag.yields.model.grid import Grid


class Guess(NamedTuple):
    """What is known of a component before the fit, in the units of its variable.

    `position` and `width` are a peak's, and `slope` is that of the spectrum's logarithm.
    """

    low: float
    high: float
    position: float
    width: float
    slope: float = 0.0

    def location(self, name: str = "mean") -> Parameter:
        span = self.high - self.low
        return Parameter(name, self.position, self.width / 10, (self.low - span, self.high + span))

    def scale(self, name: str, factor: float = 1.0) -> Parameter:
        """Return a width that starts at `factor` times the peak's."""
        start, span = factor * self.width, self.high - self.low
        return Parameter(name, start, start / 10, (self.width / 16, max(2 * span, start)))


class Shape(Settings):
    """A function of one variable. A subclass adds its own keys, its `parameters` and its `density`.

    `NAME` is what a config calls it under `shape`. `SHORT_KEY` is the key that the short form
    NAME:VALUE sets.
    """

    NAME: ClassVar[str]
    SHORT_KEY: ClassVar[str | None] = None
    IS_SMOOTH: ClassVar[bool] = False  # whether it is a background without a peak
    IS_SIGNED: ClassVar[bool] = False  # whether some parameters make it negative
    NEEDS_A_SLOPE: ClassVar[bool] = False  # whether it uses that of the guess
    ABSORBS_SMEARING: ClassVar[bool] = False  # whether a convolution only changes its `sigma`
    ALL: ClassVar[dict[str, type["Shape"]]] = {}

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "NAME" in vars(cls):
            Shape.ALL[cls.NAME] = cls

    def parameters(self, guess: Guess) -> list[Parameter]:
        """Return the parameters with their default starts, steps and bounds."""
        return []

    def density(self, grid: Grid, values: Mapping[str, Array]) -> Array:
        """Return the function in the grid's cells, in any normalisation.

        Each of the `values` is a column, so that one call serves several sets of parameters.
        The result has the shape (sets, cells).
        """
        raise NotImplementedError

    def narrowest(self, guess: Guess, values: Mapping[str, float]) -> float | None:
        """Return the width that the grid must resolve, or None for a smooth function."""
        widths = [value for name, value in values.items() if name.startswith(("sigma", "width"))]
        return min(widths, default=None)

    def harmless_bounds(self) -> dict[str, float]:
        """Return the bounds at which a parameter may end without making the fit invalid."""
        return {}


def names_of(shape: Shape) -> list[str]:
    return [parameter.name for parameter in shape.parameters(ANY_SPECTRUM)]


ANY_SPECTRUM = Guess(-1.0, 1.0, 0.0, 0.1)
