"""A user's own shape: a Python function(x, **parameters) that returns a density at each x."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np
import pydantic

from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, checked_at
from charmtag.settings.functions import loaded
from charmtag.stats.parameters import Parameter
from charmtag.yields.model.grid import Grid, normalised
from charmtag.yields.shapes.base import Guess, Shape

_FINE_CELLS = 2**16
_MODERATE_CHANGE = 0.05  # of the events, which one step of a parameter moves


class Custom(Shape):
    """The arguments after the first are the parameters, and their defaults are the starts."""

    NAME = "custom"
    SHORT_KEY = "function"
    function: str

    @pydantic.model_validator(mode="after")
    def _has_its_function(self) -> Self:
        checked_at(("function",), loaded, self.function)
        return self

    @cached_property
    def defaults(self) -> dict[str, float | None]:
        arguments = list(inspect.signature(loaded(self.function)).parameters.values())[1:]
        return {
            argument.name: argument.default if isinstance(argument.default, int | float) else None
            for argument in arguments
        }

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [Parameter(name, start or 0.0) for name, start in self.defaults.items()]

    def density(self, grid: Grid, values: Mapping[str, Array]) -> Array:
        columns = np.broadcast_arrays(np.zeros((1, 1)), *values.values())
        rows = np.hstack(columns)[:, 1:].tolist()
        return np.array([self._called(grid, dict(zip(values, row, strict=True))) for row in rows])

    def _called(self, grid: Grid, values: Mapping[str, float]) -> Array:
        """The result may hold NaN, for parameters that a minimiser tries and then drops."""
        try:
            with np.errstate(all="ignore"):
                result = loaded(self.function)(grid.centres.copy(), **values)
            return np.array(np.broadcast_to(result, grid.cells), dtype=float)
        except Exception as error:  # the user's code may raise anything
            raise InputError(
                f"{self.function}: {type(error).__name__}: {error}; mend the function"
            ) from None

    def narrowest(self, guess: Guess, values: Mapping[str, float]) -> float:
        """Return the width of a Gaussian that is as high as the normalised function."""
        grid = Grid(guess.low, guess.high, _FINE_CELLS)
        heights = self._called(grid, values)
        is_bad = ~(np.isfinite(heights) & (heights >= 0))
        if is_bad.any() or not heights.any():
            raise InputError(
                f"{self.function} is {heights[is_bad.argmax()]:g} at "
                f"{grid.centres[is_bad.argmax()]:.6g} with {dict(values)}; a shape must be finite "
                "and not negative, so mend the function or the starts"
            )
        return float(grid.step / normalised(heights).max() / np.sqrt(2 * np.pi))

    def step(self, grid: Grid, values: Mapping[str, float], name: str) -> float:
        """Return a change of one parameter that has a moderate effect on the shape."""
        shape, step = normalised(self._called(grid, values)), 1e-3 * (abs(values[name]) or 1)
        for _ in range(4):
            moved = normalised(self._called(grid, {**values, name: values[name] + step}))
            change = np.nan_to_num(np.abs(moved - shape).sum(), nan=2.0)
            step *= np.clip(_MODERATE_CHANGE / max(change, 1e-12), 0.02, 8)
        return float(step)
