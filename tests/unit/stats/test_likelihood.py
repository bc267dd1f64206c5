"""Sums of channels, on measurements whose combination is known in closed form."""

import numpy as np
import pytest

from charmtag.core.errors import InputError
from charmtag.stats.confirmation import confirmed
from charmtag.stats.likelihood import FreeCoordinates, Likelihood
from charmtag.stats.parameters import Constraint, Parameter, Parameters
from charmtag.stats.profiles import crossing
from helpers import maximise


class Readings:
    """Weighted readings of the sum of some parameters, each with a Gaussian error."""

    def __init__(self, parameters, readings, error, weights=1.0):
        self.parameters, self.readings = Parameters(parameters), np.array(readings)
        self.weights = np.broadcast_to(weights, len(readings))
        self.precision, self.is_weighted = error**-2, (self.weights != 1).any()

    def value(self, values):
        return 0.5 * self.precision * self.weights @ (values.sum() - self.readings) ** 2

    def derivatives(self, values):
        slope = self.precision * self.weights @ (values.sum() - self.readings)
        curvature = np.full((len(values),) * 2, self.precision * self.weights.sum())
        return self.value(values), np.full(len(values), slope), curvature

    def gradient_variance(self, values):
        scores = self.precision * self.weights * (values.sum() - self.readings)
        return np.full((len(values),) * 2, scores @ scores)


def fitted(likelihood):
    optimum = maximise(likelihood)
    assert optimum.problem is None
    pairs = zip(optimum.values, np.sqrt(optimum.covariance.diagonal()), strict=True)
    return dict(zip(optimum.parameters, pairs, strict=True))


MASS, BIAS = Parameter("mass", 0.0), Parameter("bias", 0.0, step=0.01)


def test_channels_share_a_parameter_by_its_name_wherever_it_stands():
    first = Likelihood([Readings([MASS], [10.0], 3.0)])
    second = Likelihood([Readings([BIAS, MASS], [14.0], 4.0)])

    found = fitted(second + first)

    assert found["mass"] == pytest.approx((10, 3))
    assert found["bias"] == pytest.approx((4, 5))


def test_a_shared_constraint_counts_once():
    mass = Parameter("mass", 0.0, constraint=Constraint(4.0, 1.0))
    channels = [Readings([mass], [1.0], 1.0), Readings([mass], [1.0], 1.0)]

    assert fitted(Likelihood(channels))["mass"] == pytest.approx((2, 3**-0.5))


@pytest.mark.parametrize(("bounds", "bias"), [((-9, 1), 1), ((5, 9), 5)])
def test_a_parameter_at_its_bound_acts_as_a_fixed_one(bounds, bias):
    def channels(parameter):
        return [Readings([MASS], [10.0], 1.0), Readings([parameter, MASS], [14.0], 1.0)]

    bounded = Likelihood(channels(Parameter("bias", np.mean(bounds), bounds=bounds)))
    free = Likelihood(channels(BIAS))
    fixed = Likelihood(free.channels, free.parameters.fixed_at({"bias": bias}))

    for found in (fitted(bounded), fitted(fixed)):
        assert found["bias"] == (bias, 0)
        assert found["mass"] == pytest.approx(((24 - bias) / 2, 2**-0.5))


def test_a_fit_leaves_the_bound_at_which_it_starts():
    mass = Parameter("mass", 0.0, bounds=(0, np.inf))

    assert fitted(Likelihood([Readings([mass], [10.0], 3.0)]))["mass"] == pytest.approx((10, 3))


def test_a_common_factor_in_the_weights_changes_no_error():
    # The readings lie one error from their mean, so that their scatter is the expected one.
    channel = Readings([MASS], [8.0, 12.0, 8.0, 12.0], 2.0, weights=7.0)

    assert fitted(Likelihood([channel]))["mass"] == pytest.approx((10, 1))


def test_parameters_that_cannot_be_told_apart_are_a_problem():
    optimum = maximise(Likelihood([Readings([BIAS, MASS], [14.0], 4.0)]))

    assert "cannot be told apart" in optimum.problem
    assert np.isnan(optimum.covariance).all()


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (Parameter("mass", 1.0, is_fixed=True), "not fixed alike"),
        (Parameter("mass", 1.0, constraint=Constraint(1.0, 2.0)), "two constraints"),
        (Parameter("mass", 5.0, bounds=(4, 6)), "do not overlap"),
    ],
)
def test_a_shared_parameter_must_be_declared_alike(other, message):
    first = Parameter("mass", 1.0, bounds=(0, 2), constraint=Constraint(1.0, 0.1))

    with pytest.raises(InputError, match=f"mass is shared.*{message}"):
        Parameters([first, other])


def test_an_unknown_name_or_a_start_out_of_bounds_is_refused():
    with pytest.raises(InputError, match="did you mean 'mass'"):
        Parameters([MASS]).fixed_at({"mas": 1.0})
    with pytest.raises(InputError, match="width: the value -1 is not between 0 and inf"):
        Parameter("width", -1.0, bounds=(0, np.inf))


class Bowl:
    """A curve plus ½|y|² in 19 more parameters, whose analytic slope is off by `mistake`."""

    is_weighted = False

    def __init__(self, curve, mistake=0.0):
        self.parameters = Parameters(Parameter(f"p{k}", 0.0) for k in range(20))
        self.curve, self.mistake = np.polynomial.Polynomial(curve), mistake

    def value(self, values):
        return self.curve(values[0]) + values[1:] @ values[1:] / 2

    def derivatives(self, values):
        slope, curvature = (self.curve.deriv(order)(values[0]) for order in (1, 2))
        gradient = np.append(slope + self.mistake, values[1:])
        return self.value(values), gradient, np.diag([curvature, *[1] * 19])


@pytest.mark.parametrize(("mistake", "is_valid"), [(0, True), (0.3, False)])
def test_minuit_notices_a_wrong_analytic_gradient(mistake, is_valid):
    # The analytic slope vanishes at the start. The true one does so only without a mistake.
    coordinates = FreeCoordinates(Likelihood([Bowl([0, -mistake, 0.5], mistake)]))
    minimum = coordinates.descend()

    assert minimum.problem() is None
    assert (confirmed(coordinates, minimum)[1] is None) == is_valid


def test_minuit_leads_on_to_a_lower_neighbour():
    # The slope is x (x − 0.1) (x − 1), so the minimum at 0 is the higher one.
    curve = 30 * np.polynomial.Polynomial.fromroots([0, 0.1, 1]).integ().coef
    coordinates = FreeCoordinates(Likelihood([Bowl(curve)]))

    minimum, problem = confirmed(coordinates, coordinates.descend())

    assert problem is None
    assert minimum.x[0] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("guess", [0.05, 1.7, 30])
def test_the_ends_of_a_poisson_interval(guess):
    def profile(means):
        with np.errstate(divide="ignore"):
            return means - 3 - 3 * np.log(means / 3)

    # The roots of that curve at ½, by bisection.
    assert crossing(profile, 3, guess, np.inf) == pytest.approx(2.0802, rel=1e-3)
    assert crossing(profile, 3, -guess, 1e-9) == pytest.approx(-1.4160, rel=1e-3)
    assert crossing(profile, 3, guess, 4) == 1
    assert np.isnan(crossing(lambda x: -x, 3, guess, 9))
