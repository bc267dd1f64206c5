"""A model's observables as functions of all parameters of a fit."""

from collections.abc import Mapping

import numpy as np

from charmtag.amplitude.fitting.error_ellipsoid import ErrorEllipsoid
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.model.basis import part_basis
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import sample_overlaps
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.core.arrays import Array
from charmtag.core.seeds import stream
from charmtag.stats.minimiser import jacobian
from charmtag.stats.parameters import Parameters

_SLOPE_EVENTS = 200_000


class Readout:
    """`values` are vectors in the order of the `parameters`, which may include other decays'.

    The `observables` hold at the stated values of the parameters `lineshapes`. Those move them
    linearly, by the `shape_slopes` with shape (observables, lineshapes). `names` are those in the
    fit of the model's own parameters, where they differ.
    """

    def __init__(
        self,
        observables: Observables,
        parameters: Parameters,
        lineshapes: Parameters | None = None,
        shape_slopes: Array | None = None,
        names: Mapping[str, str] | None = None,
    ) -> None:
        self.observables, self.parameters = observables, parameters
        self.lineshapes, unit = lineshapes or Parameters(), np.eye(len(parameters))
        of_model = observables.outputs.renamed(names or {}).parameters
        self._choice = unit[parameters.positions(of_model)]
        self._drifts = np.zeros((len(observables.keys), len(parameters)))
        if self.lineshapes:
            self._drifts[:, parameters.positions(self.lineshapes)] = shape_slopes

    def outputs(self, values: Array) -> Array:
        return self.observables.outputs(self._choice @ values)

    def observed(self, values: Array) -> Array:
        drift = self._drifts @ (values - self.parameters.start)
        return self.observables.values(self.outputs(values)) + drift

    def slopes(self, values: Array) -> Array:
        """Return the observables' derivatives, with shape (observables, parameters)."""
        return self.observables.jacobian(self.outputs(values)) @ self.moves(values) + self._drifts

    def ellipsoid(self, values: Array, covariance: Array) -> ErrorEllipsoid:
        return ErrorEllipsoid(
            self.observables, self.outputs(values), covariance, self.moves(values), self._drifts
        )

    def moves(self, values: Array) -> Array:
        """Return the derivatives of the outputs' real and imaginary parts."""
        return self.observables.outputs.real_jacobian(self._choice @ values) @ self._choice


def shape_slopes(model: Model, outputs: Array, steps: Array, seed: int) -> Array:
    """Differentiate the observables in the floating lineshape parameters, at fixed `outputs`.

    The differences are taken over `steps`, with the same events on both sides.
    """
    sampler, basis = Sampler(model), part_basis(model)
    events = sampler.draw_by_channel(_SLOPE_EVENTS, stream(seed, "slopes"))
    weights = 1 / sampler.density(events)

    def observed(values: Array) -> Array:
        moved = basis.parameters.named(values)
        parts = sample_overlaps(basis.at(moved), events, weights)
        return Observables(model.with_parameters(moved), parts).values(outputs)

    return jacobian(observed, basis.parameters.start, steps)
