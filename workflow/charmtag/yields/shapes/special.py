"""Shapes that are no formula in one variable. The model tabulates them in its own ways."""

import numpy as np

from charmtag.stats.parameters import Constraint, Parameter
from charmtag.yields.shapes.base import Guess, Shape
from charmtag.yields.shapes.smooth import argus_slope


class Template(Shape):
    """The smoothed distribution of the component's MC events.

    With `mc_statistics`, the errors of the fit include the fluctuation of those events.
    """

    NAME = "template"
    mc_statistics: bool = False


class SameAs(Shape):
    """An earlier `component`'s shape and parameters; on one of two axes, its projection."""

    NAME = "same_as"
    SHORT_KEY = "component"
    component: str


class Diagonal(Shape):
    """Two beam-constrained masses, in GeV, of mesons that have traded particles.

    It is an ARGUS function along the diagonal, times a Gaussian across it. The Gaussian has the
    width exp(`log_width`) at 40 MeV below the corner, and grows as that depth to the `power`.
    Wide constraints hold the parameters where the component is empty.
    """

    NAME = "diagonal"
    IS_SMOOTH = True

    def parameters(self, guess: Guess) -> list[Parameter]:
        log_width = float(np.log(0.002))
        return [
            argus_slope(),
            Parameter("log_width", log_width, 0.14, constraint=Constraint(log_width, 0.7)),
            Parameter("power", 0.5, 0.1, constraint=Constraint(0.5, 0.5)),
            Parameter("endpoint", guess.high, 1e-3, (guess.low, np.inf), is_fixed=True),
        ]
