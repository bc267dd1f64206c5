"""A model-independent wave: a complex number at each knot, interpolated in the mass."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
import pydantic
from pydantic import Field, PositiveFloat

from charmtag.amplitude.lineshapes.base import SumOfTerms, Vertex
from charmtag.amplitude.model.coupling_keys import Coupling
from charmtag.compute.elimination import solved
from charmtag.compute.symbols import Complex, Real
from charmtag.core.errors import SettingError


class Spline(SumOfTerms):
    """The `knots` are masses in GeV. Their terms knot1, knot2, ... start at 1 unless stated.

    A cubic spline is the natural one. Beyond its outer knots, a spline keeps their values.
    """

    NAME = "spline"
    knots: list[PositiveFloat] = Field(min_length=2, max_length=200)
    interpolation: Literal["cubic", "linear"] = "cubic"

    def possible_terms(self) -> list[str]:
        return [f"knot{number + 1}" for number in range(len(self.knots))]

    def term_couplings(self) -> dict[str, Coupling]:
        return dict.fromkeys(self.possible_terms(), Coupling(magnitude=1, phase=0)) | self.terms

    def amplitudes(self, vertex: Vertex) -> Mapping[str, Complex]:
        return dict(zip(self.possible_terms(), self.weights(np.sqrt(vertex.s)), strict=True))

    def weights(self, mass: Real) -> list[Real]:
        """Return the factor of each knot's value in the wave at a `mass` in GeV."""
        gaps = np.diff(self.knots).tolist()
        # Each ramp rises from 0 to 1 between two knots.
        ramps = [
            np.minimum(np.maximum((mass - knot) / gap, 0.0), 1.0)
            for knot, gap in zip(self.knots, gaps, strict=False)
        ]
        if self.interpolation == "cubic":
            ramps = _bent(ramps, gaps)
        return [rise - fall for rise, fall in zip([1.0, *ramps], [*ramps, 0.0], strict=True)]

    @pydantic.model_validator(mode="after")
    def _has_rising_knots(self) -> Self:
        if not (np.diff(self.knots) > 0).all():
            raise SettingError(("knots",), "each must lie above the one before; sort them")
        return self


def _bent(ramps: Sequence[Real], gaps: Sequence[float]) -> list[Real]:
    """Return the natural cubic splines that rise from 0 to 1 between the same knots.

    A spline is the straight one, plus a bulge for its second derivative at each inner knot. Those
    follow from its slopes by a symmetric tridiagonal system, which is solved for the bulges here.
    """
    inner = range(len(gaps) - 1)
    arches = [ramp * (ramp - 1) * (gap**2 / 6) for ramp, gap in zip(ramps, gaps, strict=True)]
    bulges = [arches[k] * (1 + ramps[k]) + arches[k + 1] * (2 - ramps[k + 1]) for k in inner]
    matrix = [
        [
            {-1: gaps[k], 0: 2 * (gaps[k] + gaps[k + 1]), 1: gaps[k + 1]}.get(j - k, 0) / 6
            for j in inner
        ]
        for k in inner
    ]
    shares = [0.0, *solved(matrix, bulges), 0.0]
    return [ramps[k] + (shares[k] - shares[k + 1]) / gap for k, gap in enumerate(gaps)]
