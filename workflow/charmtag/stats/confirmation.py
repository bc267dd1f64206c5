"""Having Minuit confirm a minimum that Newton's method has found."""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.seeds import stream
from charmtag.stats.likelihood import FreeCoordinates
from charmtag.stats.minimiser import SAME_MINIMUM, Minimum

_NEIGHBOURS = 5  # how often Minuit may lead on to a lower minimum
_DIRECTIONS = 3  # in which differences of the NLL test its analytic derivatives
_DIFFERENCE = 0.02  # in errors
_SLOPE, _CURVATURE = 0.003, 0.05  # by how much those may miss 0 and 1


def confirmed(coordinates: FreeCoordinates, minimum: Minimum) -> tuple[Minimum, str | None]:
    """Have Migrad look for a lower point from one error away. Return the best, and any problem.

    An event near a zero of the amplitude can split a minimum into close neighbours. So a lower
    point becomes the new minimum, and is checked in the same way.
    """
    for _ in range(_NEIGHBOURS):
        around = _Neighbourhood(coordinates, minimum)
        x, gain = around.migrad(distance=1.0, is_analytic=around.derivatives_hold())
        if not gain > -SAME_MINIMUM:  # it ended in a higher neighbour, or it failed
            x, gain = around.migrad(distance=0.0, is_analytic=False)
        if abs(gain) <= SAME_MINIMUM:
            return minimum, None
        if not gain > 0:
            return minimum, "Minuit does not converge at the best minimum"
        minimum = coordinates.descend(x)
        if problem := minimum.problem():
            return minimum, problem
    return minimum, "Minuit keeps finding lower points"


class _Neighbourhood:
    """The NLL above a minimum, in coordinates u that are measured in errors.

    Coordinates that a bound holds stay where they are. Those without bounds are turned along the
    axes of their errors, since Migrad would need a step for each to learn their correlations.
    """

    def __init__(self, coordinates: FreeCoordinates, minimum: Minimum) -> None:
        self._coordinates, self._minimum = coordinates, minimum
        self._is_free = np.ones(len(minimum.x), bool) if minimum.held is None else ~minimum.held
        self._errors = errors = np.where(self._is_free, minimum.hessian.diagonal(), 1.0) ** -0.5
        bounds = coordinates.bounds
        bounds = np.outer([-np.inf, np.inf], errors) if bounds is None else bounds
        self._axes, block = np.diag(errors), np.ix_(*[np.isinf(bounds).all(axis=0)] * 2)
        self._axes[block] = np.linalg.inv(np.linalg.cholesky(minimum.hessian[block])).T
        self._limits = (bounds - minimum.x) / errors

    def _rise(self, u: Array) -> float:
        return self._coordinates.value(self._minimum.x + self._axes @ u) - self._minimum.value

    def _gradient(self, u: Array) -> Array:
        return self._coordinates.gradient(self._minimum.x + self._axes @ u) @ self._axes

    def derivatives_hold(self) -> bool:
        """Whether the NLL's values alone show the analytic slope and curvature.

        They are tested in a few directions, each of which moves all free coordinates.
        """
        rng, hessian = stream(0, "confirmation"), self._minimum.hessian
        for direction in rng.standard_normal((_DIRECTIONS, len(hessian))) * self._is_free:
            move = self._axes @ direction
            step = _DIFFERENCE * direction / np.sqrt(move @ hessian @ move + 1e-300)
            up, down = self._rise(step), self._rise(-step)
            slope, curvature = (up - down) / (2 * _DIFFERENCE), (up + down) / _DIFFERENCE**2
            if not (abs(slope) < _SLOPE and abs(curvature - 1) < _CURVATURE):
                return False
        return True

    def migrad(self, distance: float, is_analytic: bool) -> tuple[Array, float]:
        """Return where Migrad ends and how much lower the NLL is there, or NaN if it fails.

        Unless it `is_analytic`, it takes its own derivatives, at two values for each coordinate.
        """
        from iminuit import Minuit  # toy studies never need it

        if not (count := self._is_free.sum()):
            return self._minimum.x, 0.0
        start = np.linalg.solve(self._axes, self._is_free * distance * self._errors / count**0.5)
        given = {"grad": self._gradient, "g2": np.ones_like} if is_analytic else {}
        minuit = Minuit(self._rise, start, **given)
        minuit.errordef, minuit.errors, minuit.strategy = Minuit.LIKELIHOOD, 1.0, 0
        minuit.limits, minuit.fixed = self._limits.T.tolist(), (~self._is_free).tolist()
        minuit.tol = 0.01
        minuit.migrad()
        end = self._minimum.x + self._axes @ np.array(minuit.values)
        return end, -minuit.fval if minuit.valid else np.nan
