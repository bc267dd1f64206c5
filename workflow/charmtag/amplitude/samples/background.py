"""The background's density over phase space, from an adaptive kernel estimate in masses.

A kernel estimate gives a density in the masses, but the likelihood needs it relative to accepted
phase space. So it is divided by the same estimate of accepted flat MC. In that ratio the
Jacobian and the efficiency cancel, and so does the smearing across the boundary.
"""

from collections.abc import Callable

import numpy as np

from charmtag.amplitude.samples.gaussians import kernel_sum
from charmtag.amplitude.samples.variables import Combination, masses, symmetrised
from charmtag.core.arrays import Array, chunks, effective_size, evenly_resampled
from charmtag.core.errors import InputError
from charmtag.core.spill import picked, release

# Enough flat MC that the denominator's noise is small beside the background's own.
_FLAT_PER_BACKGROUND, _FLAT_KERNELS = 5, (4000, 20_000)
FEWEST_FOR_A_DENSITY = 5
_AT_ONCE = 100_000  # events, so that a large MC sample needs little memory


def _flat_kernels(flat_weights: Array, background_events: int) -> Array:
    """Return the rows of the flat MC that get a kernel each."""
    count = int(np.clip(_FLAT_PER_BACKGROUND * background_events, *_FLAT_KERNELS))
    return evenly_resampled(flat_weights, count)


class BackgroundDensity:
    """The density of the `background` relative to accepted phase space, in an arbitrary scale.

    All arrays of masses have shape (events, masses). `flat` with its weights is accepted phase
    space. The kernels' widths follow Cranmer, Comput. Phys. Commun. 136, 198 (2001). They are
    the rule of thumb along the principal axes times `bandwidth`, and are wider where a pilot
    estimate is low.
    """

    def __init__(
        self, background: Array, weights: Array, flat: Array, flat_weights: Array, bandwidth: float
    ) -> None:
        flat = flat[_flat_kernels(flat_weights, len(background))]
        dimensions, size = flat.shape[1], effective_size(weights)
        self.centre = flat.mean(axis=0)
        # A few background events cannot span every axis. So their covariance is mixed with a
        # little of that of phase space.
        covariance = np.cov(background.T, aweights=weights, ddof=0)
        spread = (size * covariance + dimensions * np.cov(flat.T)) / (size + dimensions)
        self.axes = np.linalg.inv(np.linalg.cholesky(np.atleast_2d(spread))).T
        width = bandwidth * (4 / ((dimensions + 2) * size)) ** (1 / (dimensions + 4))
        background, flat = self._whitened(background), self._whitened(flat)

        def pilot(points: Array) -> Array:
            return kernel_sum(points, background, np.full(len(background), width), weights)

        typical = np.exp(np.average(np.log(pilot(background)), weights=weights))

        def widths(points: Array) -> Array:
            return width * np.minimum((pilot(points) / typical) ** (-1 / dimensions), 2.0)

        self.background = (background, widths(background), weights)
        self.flat = (flat, widths(flat), np.ones(len(flat)))

    def _whitened(self, variables: Array) -> Array:
        return (variables - self.centre) @ self.axes

    def __call__(self, variables: Array) -> Array:
        points = self._whitened(variables)
        return kernel_sum(points, *self.background) / kernel_sum(points, *self.flat)


def density_between(
    background: tuple[Array, Array],
    flat: tuple[Array, Array],
    combinations: list[Combination],
    names: list[str],
    bandwidth: float,
) -> Callable[[Array], Array]:
    """Return the density as a function of events, symmetric in identical daughters.

    `background` and the accepted `flat` MC are each four-momenta with their weights. The estimate
    is in the masses of the `combinations` of daughters, whose `names` tell which are identical.
    """
    if len(background[1]) < FEWEST_FOR_A_DENSITY or (background[1] < 0).any():
        raise InputError(
            f"background: a density needs {FEWEST_FOR_A_DENSITY} or more events, none of negative "
            f"weight, and there are {len(background[1])}; add MC, or widen the sidebands"
        )

    def variables(events: Array) -> Array:
        """The shape is (orders of identical daughters, events, masses)."""
        return np.array([masses(order, combinations) for order in symmetrised(events, names)])

    of_background = variables(background[0])
    (orders, count, _), (mc, mc_weights) = of_background.shape, flat
    order, rows = np.divmod(_flat_kernels(np.tile(mc_weights, orders), orders * count), len(mc))
    kept, places = np.unique(rows, return_inverse=True)
    density = BackgroundDensity(
        np.concatenate(of_background),
        np.tile(background[1], orders),
        variables(picked(mc, kept))[order, places],
        np.ones(len(rows)),
        bandwidth,
    )

    def at(events: Array) -> Array:
        values = np.empty(len(events))
        for some in chunks(len(events), _AT_ONCE):
            values[some] = np.mean([*map(density, variables(events[some]))], axis=0)
            release(events)
        return values

    return at
