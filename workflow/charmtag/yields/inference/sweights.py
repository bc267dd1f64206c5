"""sWeights, which take the other components out of any distribution of one component.

The method is that of Pivk and Le Diberder, Nucl. Instrum. Meth. A 555, 356 (2005). It holds for
quantities that, within each component, are independent of the fitted variables.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from charmtag.core.arrays import Array, gram
from charmtag.core.errors import FitError, InputError, suggest
from charmtag.stats.minimiser import positive_definite
from charmtag.stats.weights import SWeights, modes_of
from charmtag.yields.model.components import SIGNAL, Events
from charmtag.yields.model.fit import SpectrumFit

_DIFFERENCE = 0.01  # in errors


class SPlot:
    """The sWeights of one category's events, in the order of the fit's `data`.

    They include the events' own weights, so that each component's add up to its yield.
    """

    def __init__(self, fit: SpectrumFit, category: str = "") -> None:
        self._fit, self._model = fit, fit.models[category]
        self._events: Events = fit.data[category]
        self._scale = fit.channels[category].scale
        self._densities = partial(
            self._model.probabilities, probe=self._model.space.points(self._events.values)
        )
        self._shares, self._total, self._unit_weights = self._at(fit.values)

    def _at(self, values: Mapping[str, float]) -> tuple[Array, Array, Array]:
        """Return each component's density over the total, that total, and the sWeights."""
        vector = self._model.parameters.vector(values)
        densities = np.column_stack([*self._densities(vector).values()])
        total = densities @ np.hstack([*self._model.expected(vector, None).values()])
        shares = densities / total[:, None]
        information = gram(shares, self._events.weights)
        if not len(shares):
            return shares, total, shares
        if not positive_definite(information):
            raise FitError(
                f"the shapes of {', '.join(self._model.components)} cannot all be told apart, so "
                "there are no sWeights; merge the components that look alike"
            )
        return shares, total, np.linalg.solve(information, shares.T).T

    def _position(self, component: str) -> int:
        names = list(self._model.components)
        if component not in names:
            raise InputError(f"unknown component '{component}'; {suggest(component, names)}")
        return names.index(component)

    def weights(self, component: str = SIGNAL) -> Array:
        """Return one weight for each event."""
        return self._events.weights * self._unit_weights[:, self._position(component)]

    def with_modes(self, component: str = SIGNAL) -> SWeights:
        """Return the weights, and how they move together.

        They depend on the fit's parameters, and on the sums in the sPlot's matrix.
        """
        fit, position, weights = self._fit, self._position(component), self.weights(component)
        names = list(self._model.parameters)
        block = np.ix_(*[[list(fit.values).index(name) for name in names]] * 2)
        errors = np.sqrt(fit.covariance[block].diagonal())
        slopes, scores = np.zeros((2, len(weights), len(errors)))
        for column, name in enumerate(names):
            if errors[column] > 0:
                value = fit.values[name]
                # Step toward the farther bound, since a shape may not exist beyond the nearer one.
                low, high = self._model.parameters[name].bounds
                step = _DIFFERENCE * errors[column] * (1 if high - value >= value - low else -1)
                _, total, unit_weights = self._at(fit.values | {name: value + step})
                moved = self._events.weights * unit_weights[:, position]
                slopes[:, column] = (moved - weights) / step
                scores[:, column] = (total / self._total - 1) / step
        event_weights = self._events.weights[:, None]
        on_parameters = event_weights * scores @ fit.inverse_hessian[block] / self._scale
        # An event adds its outer product of shares to the matrix, and all weights follow.
        influences = np.hstack([on_parameters, weights[:, None] * self._unit_weights])
        slopes = np.hstack([slopes, -event_weights * self._shares])
        covariance = influences.T @ influences
        fitted = slice(len(errors))
        covariance[fitted, fitted] += _positive_part(
            fit.covariance[block] - covariance[fitted, fitted], errors
        )
        return SWeights(weights, modes_of(weights, slopes, influences, covariance))


def _positive_part(difference: Array, errors: Array) -> Array:
    """Return the share of a fit's covariance that comes from constraints and other categories."""
    scales = np.where(errors > 0, errors, 1.0)
    variances, axes = np.linalg.eigh(difference / np.outer(scales, scales))
    roots = errors[:, None] * axes * np.sqrt(variances.clip(0))
    return roots @ roots.T
