"""Event weights that were themselves estimated from the events, as sWeights are.

For fixed weights w, a sum Σ w x has the variance Σ w² x². Estimated weights move together, which
adds (Σ p x)² − (Σ m x)² for each of a few pairs of columns p and m. We call those columns the
weights' modes, and hold them in an array of shape (events, 2, pairs).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from charmtag.core.arrays import Array, Table
from charmtag.core.errors import InputError

SWEIGHT = "sweight"  # the column of the signal's weights in a file
_MODE_COLUMNS = ("sweight_mode_plus_{}", "sweight_mode_minus_{}")


@dataclass(frozen=True)
class SWeights:
    """One weight for each event, with the modes. NumPy takes it for the weights alone."""

    weights: Array
    modes: Array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.weights, dtype=dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.weights)

    def __iter__(self) -> Iterator[float]:
        return iter(self.weights)

    def __getitem__(self, rows: Array | slice) -> "SWeights":
        return SWeights(self.weights[rows], self.modes[rows])

    def histogram(self, values: ArrayLike, edges: ArrayLike) -> tuple[Array, Array]:
        """Return the sum of the weights in each bin of some `values`, and the bins' covariance."""
        values = np.asarray(values)
        if values.shape != self.weights.shape:
            raise InputError(
                f"the values have the shape {values.shape}; give one for each of the {len(self)} "
                "events that the fit was given, also those outside its range"
            )
        edges = np.histogram_bin_edges(values, edges)
        columns = np.column_stack(
            [self.weights, self.weights**2, self.modes.reshape(len(self), -1)]
        )
        sums = np.array([np.histogram(values, edges, weights=column)[0] for column in columns.T])
        along_modes = sums[2:].T.reshape(len(edges) - 1, *self.modes.shape[1:])
        return sums[0], np.diag(sums[1]) + variance_of_modes(along_modes)

    def among(self, is_fitted: Array) -> "SWeights":
        """Return the weights of a larger sample, in which all other events have the weight 0."""
        weights, modes = np.zeros(len(is_fitted)), np.zeros((len(is_fitted), *self.modes.shape[1:]))
        weights[is_fitted], modes[is_fitted] = self.weights, self.modes
        return SWeights(weights, modes)

    def as_columns(self) -> Table:
        columns = {SWEIGHT: self.weights}
        for pair in range(self.modes.shape[2]):
            for side, name in enumerate(_MODE_COLUMNS):
                columns[name.format(pair)] = self.modes[:, side, pair]
        return columns

    @classmethod
    def from_columns(cls, table: Table) -> "SWeights":
        pairs = takewhile(lambda k: all(n.format(k) in table for n in _MODE_COLUMNS), count())
        modes = [[table[name.format(pair)] for name in _MODE_COLUMNS] for pair in pairs]
        return cls(table[SWEIGHT], np.reshape(modes, (len(modes), 2, len(table[SWEIGHT]))).T)


def no_modes(events: int) -> Array:
    return np.empty((events, 2, 0))


def modes_of(weights: Array, slopes: Array, influences: Array, covariance: Array) -> Array:
    """Return the modes of weights that depend on some estimated parameters.

    This is the two-step M-estimator of Langenbruch, Eur. Phys. J. C 82, 393 (2022).

    Args:
        weights: (events,).
        slopes: (events, parameters), the derivatives of the weights.
        influences: (events, parameters), how far each event moves the estimates.
        covariance: that of the estimates, which other data may also have determined.
    """
    scales = np.sqrt(covariance.diagonal())
    scales = np.where(scales > 0, scales, 1.0)
    variances, axes = np.linalg.eigh(covariance / np.outer(scales, scales))
    roots, axes = np.sqrt(variances[variances > 1e-10]), axes[:, variances > 1e-10]
    moved = (slopes * scales) @ axes * roots
    moving = weights[:, None] * (influences / scales) @ axes / roots
    return np.stack([moved + moving, moving], axis=1)


def variance_of_modes(sums: Array) -> Array:
    """Return what the modes add to the covariance of some weighted sums Σ w x.

    `sums` holds Σ x mode, with shape (quantities, 2, pairs).
    """
    return sums[:, 0] @ sums[:, 0].T - sums[:, 1] @ sums[:, 1].T
