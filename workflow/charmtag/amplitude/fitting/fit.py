"""Fitting the couplings: a search from many starts, then one careful fit of the best."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from charmtag.amplitude.fitting.costs import FitCost, ReferenceCost, SearchCost
from charmtag.amplitude.fitting.likelihood import Likelihood, to_complex, to_real
from charmtag.amplitude.model.couplings import with_reference
from charmtag.core.arrays import Array
from charmtag.core.progress import tracked
from charmtag.stats.minimiser import SAME_MINIMUM, Minimum, newton, sandwich

_NEIGHBOURS = 5


@dataclass(frozen=True)
class Fit:
    """`covariance` is that of (Re c, Im c, parameters); the reference's rows are zero."""

    couplings: Array
    covariance: Array
    inverse_hessian: Array
    nll: float
    problem: str | None
    parameters: Array = field(default_factory=lambda: np.empty(0))
    minima: list[dict[str, float]] = field(default_factory=list)


def search(
    likelihood: Likelihood, starts: int, rng: np.random.Generator, guesses: Sequence[Array] = ()
) -> list[tuple[float, Array]]:
    """Descend from random couplings, and from `guesses`; return (NLL, couplings), best first."""
    cost = SearchCost(likelihood)
    points = list(rng.standard_normal((starts, len(cost.units))))
    points += [to_real(guess) / cost.units for guess in guesses]
    ends = [
        newton(cost, point / np.linalg.norm(point))
        for point in tracked("Searching from each start", points)
    ]
    return [(end.value, cost.couplings(end.x)) for end in sorted(ends, key=lambda end: end.value)]


def distinct_minima(values: list[float]) -> list[dict[str, float]]:
    """Count how many starts ended at each of the sorted NLL `values`."""
    minima: list[dict[str, float]] = []
    for value in filter(np.isfinite, values):
        if not minima or value - minima[-1]["nll"] > SAME_MINIMUM:
            minima.append({"nll": value, "starts": 0})
        minima[-1]["starts"] += 1
    return minima


def fit_from(likelihood: Likelihood, start: Array, reference: int, confirm: bool = False) -> Fit:
    """Descend from the couplings `start`, whose reference keeps its value."""
    return fit_cost(ReferenceCost(likelihood, start, reference), len(start), confirm)


def fit_couplings(
    likelihood: Likelihood,
    stated: Array,
    reference: int,
    starts: int,
    rng: np.random.Generator,
    guesses: Sequence[Array] = (),
) -> Fit:
    """Fit from the stated couplings and from random ones, and have Minuit confirm the best."""
    ends = search(likelihood, starts, rng, [stated, *guesses])
    best = with_reference(ends[0][1], reference, stated[reference])
    fit = fit_from(likelihood, best, reference, confirm=True)
    return replace(fit, minima=distinct_minima([value for value, _ in ends]))


def fit_cost(cost: FitCost, amplitudes: int, confirm: bool) -> Fit:
    minimum = newton(cost, np.zeros(cost.basis.shape[1]))
    problem = minimum.problem()
    if confirm and problem is None and len(minimum.x):
        minimum, problem = _confirmed(cost, minimum)
    inverse = covariance = np.full_like(minimum.hessian, np.nan)
    if problem is None:
        inverse = covariance = np.linalg.inv(minimum.hessian)
        if cost.likelihood.is_weighted:  # Langenbruch, Eur. Phys. J. C 82, 393 (2022)
            covariance = sandwich(inverse, cost.gradient_variance(minimum.x))
    parameters = cost.parameters(minimum.x)
    return Fit(
        couplings=to_complex(parameters[: 2 * amplitudes]),
        covariance=cost.basis @ covariance @ cost.basis.T,
        inverse_hessian=cost.basis @ inverse @ cost.basis.T,
        nll=minimum.value,
        problem=problem,
        parameters=parameters[2 * amplitudes :],
    )


def _confirmed(cost: FitCost, minimum: Minimum) -> tuple[Minimum, str | None]:
    """Have Migrad, with its own derivatives, look for a lower point from one error away.

    An event near a zero of the amplitude can split a minimum into close neighbours, so a
    lower point is taken up and checked in its turn.
    """
    for _ in range(_NEIGHBOURS):
        x, gain = _migrad(cost, minimum, distance=1.0)
        if not gain > -SAME_MINIMUM:  # it ended in a higher neighbour, or nowhere
            x, gain = _migrad(cost, minimum, distance=0.0)
        if abs(gain) <= SAME_MINIMUM:
            return minimum, None
        if not gain > 0:
            return minimum, "Minuit does not converge at the best minimum"
        minimum = newton(cost, x)
        if problem := minimum.problem():
            return minimum, problem
    return minimum, "Minuit keeps finding lower points"


def _migrad(cost: FitCost, minimum: Minimum, distance: float) -> tuple[Array, float]:
    """Return where Migrad ends and how much lower that is, or NaN if it fails."""
    from iminuit import Minuit  # toy studies never need it

    errors = np.diag(minimum.hessian) ** -0.5
    start = minimum.x + distance * errors / np.sqrt(len(errors))
    minuit = Minuit(lambda x: cost.value(x) - minimum.value, start)
    minuit.errordef, minuit.errors, minuit.strategy = Minuit.LIKELIHOOD, errors, 0
    minuit.tol = 0.01
    minuit.migrad()
    return np.array(minuit.values), -minuit.fval if minuit.valid else np.nan
