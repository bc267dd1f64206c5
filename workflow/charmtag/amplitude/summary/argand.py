"""The fitted splines in the complex plane."""

import numpy as np

from charmtag.amplitude.fitting.result import Result
from charmtag.amplitude.lineshapes.spline import Spline
from charmtag.amplitude.model.factors import Factors
from charmtag.results.amplitude_plots import ArgandPlot

_POINTS = 400


def argand_plots(result: Result) -> dict[str, ArgandPlot]:
    """Return one for each spline in use, by its resonance's name."""
    model, fit, plots = result.model, result.fit, {}
    for name in dict.fromkeys(node.name for node in model.resonant_nodes()):
        if isinstance(shape := model.resonances[name], Spline):
            knots = Factors(model).coefficients([(f"{name}.{k}",) for k in shape.possible_terms()])
            rows = fit.parameters.positions(knots.parameters)
            values, jacobian = knots(fit.values[rows]), knots.jacobian(fit.values[rows])
            slopes = np.stack([jacobian.real, jacobian.imag], axis=1)
            masses = np.linspace(shape.knots[0], shape.knots[-1], _POINTS)
            curve = values @ np.array(shape.weights(masses))
            plots[name] = ArgandPlot(
                masses=shape.knots,
                knots=[values.real, values.imag],
                covariances=slopes @ fit.covariance[np.ix_(rows, rows)] @ slopes.transpose(0, 2, 1),
                curve=[masses, curve.real, curve.imag],
            )
    return plots
