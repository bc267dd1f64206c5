"""Fitting lineshape parameters together with the couplings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from charmtag.amplitude.fitting.costs import reference_basis, weighted_variance
from charmtag.amplitude.fitting.expansion import Expansion
from charmtag.amplitude.fitting.fit import Fit, fit_cost
from charmtag.amplitude.fitting.likelihood import Likelihood, to_complex, to_real
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.sampling.overlaps import sample_overlaps
from charmtag.core.arrays import Array
from charmtag.stats.minimiser import newton

_PASSES = 40  # over the MC
_NEIGHBOURS = 3  # minima that Minuit may lead on to
_ROUGH_MC = 20  # events for each of the data, which will do for the first passes
_NEAR = 0.1  # in errors
_FARTHEST = 3.0  # in the expansion's units


class Constraints:
    """Gaussians about the model's values; a parameter that floats has an infinite width."""

    def __init__(self, model: Model) -> None:
        self.centres = np.array([model.parameters[name] for name in model.free_parameters])
        self.widths = np.array([*model.free_parameters.values()])

    def value(self, parameters: Array) -> float:
        return 0.5 * float(np.sum(((parameters - self.centres) / self.widths) ** 2))


class FloatingCost:
    """The likelihood with its lineshapes expanded about `centre`.

    The coordinates are those of ReferenceCost, followed by the expansion's shifts.
    A `stiffness` holds the shifts back, for a step where the expansion holds.
    """

    def __init__(
        self, model: Model, samples: Sequence[Sample], reference: int, centre: Array
    ) -> None:
        self.rows, self.stiffness = 2 * len(model.amplitudes), 0.0
        self.origin, self.constraints = centre, Constraints(model)
        self.expansion = expansion = Expansion(model, centre[self.rows :])
        evaluator = expansion.evaluator
        self.likelihood = Likelihood(
            [
                own.with_overlaps(evaluator, sample_overlaps(evaluator, own.mc, own.mc_weights))
                for own in samples
            ]
        )
        with np.errstate(divide="ignore"):  # a derivative may vanish
            units = self.likelihood.natural_units()[: self.rows // 2]
        self.basis = np.delete(np.eye(len(centre)), [reference, reference + len(units)], axis=1)
        self.free = self.rows - 2
        couplings = to_complex(centre[: self.rows])
        self.basis[: self.rows, : self.free] = reference_basis(couplings, units, reference)
        self.basis[self.rows :, self.free :] = np.diag(expansion.units)

    def parameters(self, x: Array) -> Array:
        return self.origin + self.basis @ x

    def _couplings(self, x: Array) -> Array:
        """Return the coupling of each column's amplitude."""
        return self.expansion.owners @ to_complex(self.parameters(x)[: self.rows])

    def _columns(self, x: Array) -> tuple[Array, Array]:
        """Return the columns' own couplings, as the likelihood takes them, and their Jacobian."""
        factors, slopes, _ = self.expansion.factors(x[self.free :])
        couplings = self._couplings(x)
        jacobian = factors * (to_complex(self.basis[: self.rows].T) @ self.expansion.owners.T)
        jacobian[self.free :] = couplings * slopes.T
        return to_real(couplings * factors), to_real(jacobian).T

    def _penalty(self, x: Array) -> float:
        held = 0.5 * self.stiffness * float(x[self.free :] @ x[self.free :])
        return held + self.constraints.value(self.parameters(x)[self.rows :])

    def value(self, x: Array) -> float:
        columns = self._couplings(x) * self.expansion.factors(x[self.free :])[0]
        return self.likelihood.value(to_real(columns)) + self._penalty(x)

    def derivatives(self, x: Array) -> tuple[float, Array, Array]:
        (z, jacobian), free = self._columns(x), self.free
        value, in_columns, hessian = self.likelihood.derivatives(z)
        gradient, hessian = jacobian.T @ in_columns, jacobian.T @ hessian @ jacobian
        _, slopes, curvatures = self.expansion.factors(x[free:])
        force = to_complex(in_columns)
        mixed = to_real((force * slopes.T) @ self.expansion.owners) @ self.basis[: self.rows, :free]
        hessian[free:, :free] += mixed
        hessian[:free, free:] += mixed.T
        hessian[free:, free:] += np.tensordot(
            (force.conj() * self._couplings(x)).real, curvatures, 1
        )
        widths, steepness = self.constraints.widths, self._steepness()
        pulls = (self.parameters(x)[self.rows :] - self.constraints.centres) / widths
        gradient[free:] += pulls * steepness + self.stiffness * x[free:]
        hessian[free:, free:] += np.diag(steepness**2 + self.stiffness)
        return value + self._penalty(x), gradient, hessian

    def _steepness(self) -> Array:
        return self.expansion.units / self.constraints.widths

    def gradient_variance(self, x: Array) -> Array:
        """A constraint counts as one more measurement."""
        z, jacobian = self._columns(x)
        variance = weighted_variance(self.likelihood, self.likelihood.scores(z) @ jacobian)
        variance[self.free :, self.free :] += np.diag(self._steepness() ** 2)
        return variance

    def is_near(self, parameters: Array) -> bool:
        """Whether the expansion is as good as exact at these lineshape parameters."""
        shifts = (parameters - self.origin[self.rows :]) / self.expansion.units
        hessian = self.derivatives(np.zeros(self.basis.shape[1]))[2]
        return bool(np.max(shifts**2 * np.abs(hessian.diagonal()[self.free :])) < _NEAR**2)


def _settled(model: Model, samples: Sequence[Sample], reference: int, start: Array) -> FloatingCost:
    """Minimise an expansion, and expand again about that minimum, until it no longer moves."""
    cost = FloatingCost(model, samples, reference, start)
    here = np.zeros(cost.basis.shape[1])
    for _ in range(_PASSES):
        found = newton(cost, here)
        ahead, shifts = cost.parameters(found.x), found.x[cost.free :]
        if cost.is_near(ahead[cost.rows :]):
            break
        if np.abs(shifts).max() < _FARTHEST:
            trial = FloatingCost(model, samples, reference, ahead)
            if trial.value(here) < cost.value(here):
                cost, trial.stiffness = trial, cost.stiffness / 16
                continue
        curvature = 2 * (cost.value(here) - found.value) / (shifts @ shifts)
        cost.stiffness = max(4 * cost.stiffness, curvature)
    cost.stiffness = 0.0
    return cost


def _thinned(sample: Sample) -> Sample:
    kept = slice(None, None, max(len(sample.mc) // (_ROUGH_MC * len(sample.data) + 30_000), 1))
    return replace(
        sample, **{key: getattr(sample, key)[kept] for key in ("mc", "mc_weights", "mc_background")}
    )


def fit_floating(model: Model, samples: Sequence[Sample], couplings: Array, reference: int) -> Fit:
    """Start at `couplings` and the model's lineshapes."""
    start = np.concatenate([to_real(couplings), Constraints(model).centres])
    start = _settled(model, [*map(_thinned, samples)], reference, start).origin
    for _ in range(_NEIGHBOURS):
        cost = _settled(model, samples, reference, start)
        fit = fit_cost(cost, len(couplings), confirm=True)
        if fit.problem or cost.is_near(fit.parameters):
            return fit
        start = np.concatenate([to_real(fit.couplings), fit.parameters])
    return replace(fit, problem="the lineshape parameters do not settle; constrain them")
