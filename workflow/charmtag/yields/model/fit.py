"""Fitting one spectrum, or several at once, with the fit's errors and profiles.

>>> from charmtag.yields.model.components import Component, Events, Spectrum
>>> from charmtag.yields.shapes.settings import ShapeSettings
>>> rng = np.random.default_rng(1)
>>> masses = np.append(rng.normal(1.968, 0.005, 1000), rng.uniform(1.9, 2.03, 2000))
>>> components = {
...     "signal": Component(ShapeSettings(shape="gaussian")),
...     "background": Component(ShapeSettings(shape="chebyshev:1")),
... }
>>> fit = fit_spectrum(Spectrum(Events(masses), [(1.9, 2.03)], components))
>>> round(fit.yields["signal"].value, -2), round(fit.values["signal.sigma"], 3)
(1000.0, 0.005)
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError, suggest
from charmtag.stats import profiles
from charmtag.stats.limits import upper_limit
from charmtag.stats.minimiser import sandwich
from charmtag.yields.model import errors, goodness
from charmtag.yields.model.assembly import SpectrumModel, summed
from charmtag.yields.model.components import SIGNAL, Events, Spectrum, Windows
from charmtag.yields.model.solving import solve
from charmtag.yields.model.starts import model_of
from charmtag.yields.model.validity import fault_of

_BETTER_MINIMUM = 0.1  # in NLL


class Measured(NamedTuple):
    value: float
    error: float


def fit_spectrum(spectrum: Spectrum) -> "SpectrumFit":
    """Fit one spectrum. Its parameters have names like signal.yield and signal.mean."""
    return fit_spectra({"": spectrum})


def fit_spectra(spectra: Mapping[str, Spectrum]) -> "SpectrumFit":
    """Fit categories at once. Parameters have names like CATEGORY.signal.mean, unless shared."""
    models = {category: model_of(spectrum, category) for category, spectrum in spectra.items()}
    return SpectrumFit(models, {category: spectrum.data for category, spectrum in spectra.items()})


class SpectrumFit:
    """An extended maximum-likelihood fit of each category's `data` with its model.

    Some parameters may be `fixed`, and some constraints moved to other `centres`. A fit with a
    `problem` gives its `curves`, and raises FitError for everything else. A single spectrum is
    the category "". `nll` is divided by the typical weight, Σw²/Σ|w|.
    """

    def __init__(
        self,
        models: Mapping[str, SpectrumModel],
        data: Mapping[str, Events],
        fixed: Mapping[str, float] | None = None,
        centres: Mapping[str, float] | None = None,
    ) -> None:
        self.models, self._fixed, self._centres = models, dict(fixed or {}), centres or {}
        self.data = {key: data[key].within(model.ranges) for key, model in models.items()}
        self.channels = {
            key: model.channel(self.data[key], model.changed(self._fixed, self._centres))
            for key, model in models.items()
        }
        unstarted = set().union(*(model.unstarted for model in models.values()))
        self.solution = solve(list(self.channels.values()), unstarted)
        self._stated = self.solution.likelihood.parameters
        self._stated.positions(self._fixed)  # refuses an unknown name
        self._best, self.nll = self.solution.optimum.values, self.solution.optimum.nll
        self._rows = {key: self._stated.positions(m.parameters) for key, m in models.items()}
        self._intervals: dict[str, profiles.Interval] = {}
        self.problem = fault_of(self.solution, models, self.channels)

    @property
    def is_valid(self) -> bool:
        return self.problem is None

    def _require_valid(self) -> None:
        if self.problem:
            raise FitError(f"the fit failed: {self.problem}")

    def _model(self, category: str) -> tuple[SpectrumModel, Array]:
        if category not in self.models:
            raise InputError(f"unknown category '{category}'; {suggest(category, self.models)}")
        return self.models[category], self._rows[category]

    def refit(
        self,
        data: Mapping[str, Events] | None = None,
        fixed: Mapping[str, float] | None = None,
        centres: Mapping[str, float] | None = None,
    ) -> "SpectrumFit":
        """Fit again: other events, more parameters fixed, or other centres of the constraints."""
        all_fixed = self._fixed | {**(fixed or {})}
        return SpectrumFit(self.models, data or self.data, all_fixed, centres or self._centres)

    @cached_property
    def values(self) -> dict[str, float]:
        """All parameters of the likelihood, in the order of `covariance`."""
        self._require_valid()
        return self._stated.named(self._best)

    @cached_property
    def _curvature_covariance(self) -> Array:
        optimum, variance = self.solution.optimum, np.zeros((len(self._best),) * 2)
        for key, model in self.models.items():
            rows = self._rows[key]
            variance[rows[:, None], rows] += errors.from_templates(
                model, self.channels[key], self._best[rows]
            )
        return optimum.covariance + sandwich(optimum.inverse_hessian, variance)

    def measured(self, name: str) -> Measured:
        """Return one parameter. Near a yield of 0, the error is the rise that adds ½ to the NLL."""
        position = self._stated.position(name)
        value, variance = self.values[name], self._curvature_covariance[position, position]
        error = float(np.sqrt(max(variance, 0)))
        if any(name in model.yield_names for model in self.models.values()):
            error = errors.near_zero(self._stated[name], self._slopes(name), value, error)
        return Measured(value, error)

    def _slopes(self, name: str) -> list[errors.Slopes]:
        return [
            errors.Slopes.of(channel, self._best[self._rows[key]], name)
            for key, channel in self.channels.items()
            if name in channel.parameters
        ]

    @cached_property
    def covariance(self) -> Array:
        """It includes the weights' effect, and the statistics of the templates that ask for it."""
        matrix = self._curvature_covariance.copy()
        np.fill_diagonal(matrix, [self.measured(name).error ** 2 for name in self.values])
        return matrix

    @property
    def inverse_hessian(self) -> Array:
        """That of `nll`, in the order of `values`. Unlike `covariance`, it has no corrections."""
        return self.solution.optimum.inverse_hessian

    def derived(self, function: Callable[[Array], Array]) -> list[Measured]:
        """Return the numbers that `function` makes of a vector like `values`, with their errors."""
        spreads = np.sqrt(self.covariance.diagonal())
        steps = np.minimum(0.01 * spreads, 0.01 * self._stated.steps)
        central, moved = function(self._best), np.flatnonzero(steps > 0)
        slopes = np.zeros((len(steps), len(central)))
        for k, shift in zip(moved, np.diag(steps)[moved], strict=True):
            slopes[k] = (function(self._best + shift) - central) / steps[k]
        variances = np.sum(slopes * (self.covariance @ slopes), axis=0).clip(0)
        return list(map(Measured, central.tolist(), np.sqrt(variances).tolist()))

    def response(self, name: str, fixed: str, value: float) -> float:
        """Return how far a parameter would move if one that is `fixed` had another value."""
        if self.solution.hessian is None:  # a bound may hold the fit, and move with the value
            return self.refit(fixed={fixed: value}).values[name] - self.values[name]
        row, column = self._stated.positions([name, fixed])
        slope = self.solution.optimum.inverse_hessian[row] @ self.solution.hessian[column]
        return float(slope * (self.values[fixed] - value))

    def totals(self, category: str = "") -> dict[str, float]:
        """Return each component's events in the whole range."""
        self._require_valid()
        model, rows = self._model(category)
        return {name: n.item() for name, n in model.expected(self._best[rows], None).items()}

    def counts(self, windows: Windows = (), category: str = "") -> dict[str, Measured]:
        """Return each component's events within `windows`, or in the whole range."""
        model, rows = self._model(category)
        probe = model.window(windows)
        found = self.derived(lambda x: np.hstack([*model.expected(x[rows], probe).values()]))
        return dict(zip(model.components, found, strict=True))

    @cached_property
    def yields(self) -> dict[str, Measured]:
        """Each component's events within its own windows, by names like CATEGORY.signal."""
        found = {}
        for category, model in self.models.items():
            whole = self.counts((), category)
            for name, component in model.components.items():
                counts = (
                    self.counts(component.windows, category) if any(component.windows) else whole
                )
                found[model.label(name)] = counts[name]
        return found

    def purity(
        self,
        windows: Windows = (),
        component: str = SIGNAL,
        category: str = "",
        raised: Mapping[str, float] | None = None,
    ) -> tuple[Measured, float]:
        """Return a component's share of the events within `windows`, and the number of those.

        The error includes that of fixed parameters, which are given `raised` by their own errors.
        """
        model, rows = self._model(category)
        probe = model.window(windows)

        def share_and_total(values: Array) -> Array:
            counts = model.expected(values[rows], probe)
            total = summed(counts)
            return np.append(counts[component] / np.maximum(total, 1e-100), total)

        share, total = self.derived(share_and_total)
        moved = (self.values | {name: value} for name, value in (raised or {}).items())
        shifts = [share_and_total(self._stated.vector(v))[0] - share.value for v in moved]
        # A background that sits at its bound has no variance, but could well be one event.
        least = model.typical_weight / max(total.value, 1) if self.solution.at_bounds() else 0.0
        error = np.linalg.norm([max(share.error, least), *shifts])
        return Measured(share.value, float(error)), total.value

    def loose_shapes(self, name: str) -> list[str]:
        """Return the floating parameters of shapes that nothing determines where `name` is 0."""
        terms = [term for model in self.models.values() for term in model.terms]
        others = {key for term in terms if name not in term.size for key in term.shape_names}
        shaping = {key for term in terms for key in term.shape_names} - others
        return [
            key for key in self._stated.free if key in shaping and not self._stated[key].constraint
        ]

    def _require_floating(self, name: str) -> None:
        self._require_valid()
        if name not in self._stated.free:
            polynomials = [m.label(key) for m in self.models.values() for key in m.expanded]
            is_known = name in self._stated or name.rpartition(".")[0] in polynomials
            remedy = "give it a start" if is_known else suggest(name, self._stated.free)
            raise InputError(f"'{name}' is no floating parameter, so it has no profile; {remedy}")

    def profile(self, name: str, values: Array) -> Array:
        """Return the NLL above its minimum at `values` of a parameter, with all others refitted.

        It includes the `profile_factor`, which differs from 1 with weights or MC statistics.
        """
        self._require_floating(name)
        rises = self.solution.profile(name, np.asarray(values, dtype=float)) - self.nll
        if (rises < -_BETTER_MINIMUM).any():
            raise FitError(f"the profile of {name} has a better minimum; fix more of the shapes")
        return np.maximum(rises, 0) * self.profile_factor(name)

    def profile_factor(self, name: str) -> float:
        """Return what scales a parameter's profile, so that its curvature gives the full error."""
        k = self._stated.position(name)
        plain, full = self.solution.optimum.inverse_hessian[k, k], self._curvature_covariance[k, k]
        is_held = plain < (1e-3 * self._stated[name].step) ** 2
        return 1.0 if is_held else float(plain / full)

    def interval(self, name: str) -> profiles.Interval:
        """Return the MINOS errors of a parameter."""
        if name not in self._intervals:
            self._require_floating(name)
            (value, error), stated = self.measured(name), self._stated[name]
            try:
                self._intervals[name] = profiles.interval(
                    lambda values: self.profile(name, values),
                    value,
                    error or stated.step,
                    stated.bounds,
                )
            except FitError as failure:
                raise FitError(f"for the errors of {name}, {failure}") from None
        return self._intervals[name]

    def significance(self, name: str = "signal.yield") -> float:
        """Return √(2ΔNLL) at a value of 0, or 0 if the best value is not positive. It is local."""
        rise = self.profile(name, np.zeros(1))[0]
        return float(np.sqrt(2 * rise)) if self.values[name] > 0 else 0.0

    def scan(self, name: str = "signal.yield") -> tuple[Array, Array]:
        """Return values of a yield or a branching fraction from 0 up, and the profile at each."""
        spread, rate = self.interval(name), sum(slopes.total for slopes in self._slopes(name))
        return profiles.scan(
            lambda values: self.profile(name, values),
            self.values[name],
            spread,
            1 / rate if rate > 0 else 0.0,
            self._stated[name].bounds[1],
        )

    def upper_limit(
        self, name: str = "signal.yield", confidence: float = 0.9, systematic: float = 0.0
    ) -> float:
        """Return the Bayesian limit, for a flat prior above 0 and a relative `systematic` error."""
        values, rises = self.scan(name)
        return upper_limit({"yields": values, "delta_nll": rises}, confidence, systematic)

    def chi2(self, bins: Sequence[int] | None = None) -> goodness.Chi2:
        """Return Pearson's χ² over all categories, in the fit's bins or in these.

        A constrained parameter takes a degree of freedom as far as the data determine it.
        """
        self._require_valid()
        terms = np.concatenate(
            [
                goodness.pearson_terms(model, self._best[self._rows[key]], self.data[key], bins)
                for key, model in self.models.items()
            ]
        )
        variances = self.solution.optimum.inverse_hessian.diagonal()
        is_free = variances > (1e-4 * self._stated.steps) ** 2
        used = np.sum(is_free * (1 - self._stated.constraints[1] * variances))
        return goodness.Chi2(float(terms.sum()), max(len(terms) - round(float(used)), 0))

    def curves(self, bins: int | None = None, axis: int = 0, category: str = "") -> goodness.Curves:
        """Return the data and the components along an axis, in the fit's bins or in so many."""
        model, rows = self._model(category)
        return goodness.curves_of(model, self._best[rows], self.data[category], axis, bins)

    def smooth_curves(self, axis: int = 0, category: str = "") -> tuple[Array, dict[str, Array]]:
        """Return close points along an axis, and each component's events per unit there."""
        model, rows = self._model(category)
        return goodness.smooth_curves(model, self._best[rows], axis)

    def densities(self, events: Events, category: str = "") -> dict[str, Array]:
        """Return each component's probability density at events in the range, as for sWeights.

        Each has the integral 1 over the range, in the units of the variables.
        """
        self._require_valid()
        model, rows = self._model(category)
        if len(events.within(model.ranges)) < len(events):
            raise InputError("some events lie outside the fit's range; leave them out")
        found = model.probabilities(self._best[rows], model.space.points(events.values))
        return {name: part / np.ptp(model.ranges, axis=1).prod() for name, part in found.items()}
