"""Analytic peaks. Means and widths are in the units of the variable."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

from charmtag.core.arrays import Array
from charmtag.stats.parameters import Parameter
from charmtag.yields.model.grid import Grid, normalised
from charmtag.yields.shapes.base import Guess, Shape

Values = Mapping[str, Array]
_LARGEST_POWER = 100.0  # such a tail is exponential, and the data cannot tell it from a steeper one


def fraction(name: str, start: float) -> Parameter:
    return Parameter(name, start, 0.05, (0.0, 1.0))


def _falling(depth: Array) -> Array:
    """Return exp(−depth), scaled to a height of 1, so that a far tail keeps its shape too."""
    depth = depth - depth.min(axis=-1, keepdims=True)
    return np.exp(-np.minimum(depth, 500))  # subnormal numbers are slow


def _bell(t: Array) -> Array:
    return _falling(0.5 * t**2)


def _tail(suffix: str, alpha: float = 1.5, power: float = 4.0) -> list[Parameter]:
    return [
        Parameter(f"alpha{suffix}", alpha, 0.1, (0.05, 10.0)),
        Parameter(f"n{suffix}", power, 1.0, (0.3, _LARGEST_POWER)),
    ]


def _with_tail(distance: Array, alpha: Array, power: Array) -> Array:
    """Return exp(−t²/2), which turns smoothly into a power law where t exceeds α."""
    core, beyond = np.minimum(distance, alpha), np.maximum(distance - alpha, 0)
    return _falling(0.5 * core**2 + power * np.log1p(alpha * beyond / power))


class Gaussian(Shape):
    NAME = "gaussian"
    ABSORBS_SMEARING = True

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [guess.location(), guess.scale("sigma")]

    def density(self, grid: Grid, values: Values) -> Array:
        return _bell((grid.centres - values["mean"]) / values["sigma"])


class GaussianSum(Shape):
    """Gaussians with one mean, unless they have `separate_means`.

    The fractions are recursive: `fraction_3` is the third one's share of all, and `fraction_2`
    the second one's share of the rest.
    """

    NAME = "gaussian_sum"
    ABSORBS_SMEARING = True
    SHORT_KEY = "terms"
    terms: int = Field(2, ge=2, le=4)
    separate_means: bool = False

    def parameters(self, guess: Guess) -> list[Parameter]:
        found = [guess.location(), guess.scale("sigma", 0.8)]
        for k in range(2, self.terms + 1):
            found += [guess.location(f"mean_{k}")] * self.separate_means
            found += [guess.scale(f"sigma_{k}", 2.0 ** (k - 1)), fraction(f"fraction_{k}", 0.6 / k)]
        return found

    def density(self, grid: Grid, values: Values) -> Array:
        total = normalised(Gaussian().density(grid, values))
        for k in range(2, self.terms + 1):
            mean = values.get(f"mean_{k}", values["mean"])
            term = normalised(_bell((grid.centres - mean) / values[f"sigma_{k}"]))
            total = total + values[f"fraction_{k}"] * (term - total)
        return total


class BifurcatedGaussian(Shape):
    NAME = "bifurcated_gaussian"

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [guess.location(), guess.scale("sigma_low"), guess.scale("sigma_high")]

    def density(self, grid: Grid, values: Values) -> Array:
        offset = grid.centres - values["mean"]
        return _bell(offset / np.where(offset < 0, values["sigma_low"], values["sigma_high"]))


class CrystalBall(Shape):
    """A Gaussian with a power-law `tail`, which starts `alpha` widths from the mean."""

    NAME = "crystal_ball"
    SHORT_KEY = "tail"
    tail: Literal["low", "high"] = "low"

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [guess.location(), guess.scale("sigma"), *_tail("")]

    def density(self, grid: Grid, values: Values) -> Array:
        t = (grid.centres - values["mean"]) / values["sigma"]
        return _with_tail(-t if self.tail == "low" else t, values["alpha"], values["n"])

    def harmless_bounds(self) -> dict[str, float]:
        return {"n": _LARGEST_POWER}


class DoubleCrystalBall(Shape):
    NAME = "double_crystal_ball"

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [guess.location(), guess.scale("sigma"), *_tail("_low"), *_tail("_high")]

    def density(self, grid: Grid, values: Values) -> Array:
        t = (grid.centres - values["mean"]) / values["sigma"]
        alpha = np.where(t < 0, values["alpha_low"], values["alpha_high"])
        return _with_tail(np.abs(t), alpha, np.where(t < 0, values["n_low"], values["n_high"]))

    def harmless_bounds(self) -> dict[str, float]:
        return {"n_low": _LARGEST_POWER, "n_high": _LARGEST_POWER}


class CrystalBallSum(DoubleCrystalBall):
    """A two-sided Crystal Ball function, and a `fraction` of a bifurcated Gaussian at its mean."""

    NAME = "crystal_ball_sum"

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [
            *(guess.location(), guess.scale("sigma", 0.8)),
            *(*_tail("_low", 1.0, 3.0), *_tail("_high", 1.5, 5.0)),
            *(guess.scale("sigma_low", 1.5), guess.scale("sigma_high"), fraction("fraction", 0.2)),
        ]

    def density(self, grid: Grid, values: Values) -> Array:
        tailed = normalised(super().density(grid, values))
        split = normalised(BifurcatedGaussian().density(grid, values))
        return tailed + values["fraction"] * (split - tailed)


class Voigtian(Shape):
    """A Breit-Wigner function of full `width` Γ, convolved with a Gaussian."""

    NAME = "voigtian"
    ABSORBS_SMEARING = True

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [guess.location(), guess.scale("sigma", 0.7), guess.scale("width")]

    def density(self, grid: Grid, values: Values) -> Array:
        from scipy.special import voigt_profile  # slow to import, and only this shape needs it

        return voigt_profile(grid.centres - values["mean"], values["sigma"], values["width"] / 2)

    def narrowest(self, guess: Guess, values: Mapping[str, float]) -> float:
        return max(values["sigma"], values["width"] / 2)


class JohnsonSU(Shape):
    """The variable γ + δ asinh((x − mean)/width) is normal: Johnson, Biometrika 36, 149 (1949)."""

    NAME = "johnson_su"

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [
            *(guess.location(), guess.scale("width", 1.5)),
            Parameter("gamma", 0.0, 0.1, (-10.0, 10.0)),
            Parameter("delta", 1.5, 0.1, (0.1, 20.0)),
        ]

    def density(self, grid: Grid, values: Values) -> Array:
        t = (grid.centres - values["mean"]) / values["width"]
        return _bell(values["gamma"] + values["delta"] * np.arcsinh(t)) / np.sqrt(1 + t**2)

    def narrowest(self, guess: Guess, values: Mapping[str, float]) -> float:
        return values["width"] / values["delta"]
