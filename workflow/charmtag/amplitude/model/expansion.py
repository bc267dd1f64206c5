"""A basis to second order in its lineshape parameters.

Each Taylor coefficient is one more term of a wider basis. It is multiplied by the coefficient of
the term that it comes from, and by up to two shifts of the parameters. So one pass over the MC
gives a likelihood for all shifts, whose value, gradient and Hessian are exact where they are zero.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.model.basis import Basis, ChainBasis, Summand
from charmtag.amplitude.model.coefficients import Coefficients, Linear, Products, Stacked
from charmtag.stats.parameters import Parameters

_DIFFERENCE = 1e-4  # the spacing of the finite differences, in units of a parameter's step
_Monomial = tuple[str, ...]  # the parameters whose shifts are multiplied


class Expansion(NamedTuple):
    """A wider `basis`, with the original term and the monomial of each of its `terms`."""

    basis: Basis
    terms: list[tuple[int, _Monomial]]
    parameters: Parameters

    def coefficients(self, original: Coefficients) -> Coefficients:
        """Multiply the `original` ones by the parameters' shifts, each in units of its step."""
        steps, first = self.parameters.steps, len(original.at({}))
        shifts = Linear(self.parameters, np.diag(1 / steps), -self.parameters.start / steps)
        factors = [[term, *first + self.parameters.positions(names)] for term, names in self.terms]
        return Products(Stacked([original, shifts]), factors)


def expansion(basis: ChainBasis) -> Expansion:
    """Expand around the values at which the basis stands."""
    parameters = basis.parameters
    terms = [
        (term, monomial)
        for order in range(3)
        for term in range(len(basis.terms))
        for monomial in combinations_with_replacement(basis.parameters_of(term), order)
    ]
    wider = basis.combined([_taylor_coefficient(parameters, *term) for term in terms])
    return Expansion(wider, terms, parameters)


def _stencil(monomial: _Monomial) -> list[tuple[_Monomial, int, float]]:
    """Return the finite differences of a Taylor coefficient as (parameters, direction, weight)."""
    if not monomial:
        return [((), 1, 1)]
    if len(monomial) == 1:
        return [(monomial, 1, 0.5), (monomial, -1, -0.5)]
    a, b = monomial
    if a == b:
        return [((a,), 1, 0.5), ((a,), -1, 0.5), ((), 1, -1)]
    return [((a, b), 1, 1), ((a,), 1, -1), ((b,), 1, -1), ((), 1, 1)]


def _taylor_coefficient(parameters: Parameters, term: int, monomial: _Monomial) -> list[Summand]:
    summands = []
    for stepped, direction, weight in _stencil(monomial):
        values = {
            name: parameter.value + (name in stepped) * direction * _DIFFERENCE * parameter.step
            for name, parameter in parameters.items()
        }
        summands.append(Summand(term, values, weight / _DIFFERENCE ** len(monomial)))
    return summands
