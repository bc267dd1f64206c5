"""Partial branching fractions from the yields in bins, by inverting the efficiency matrix.

Nothing is regularised, so the result does not lean towards the MC's model. The method is that of
Phys. Rev. D 92, 072012 (2015).
"""

from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError

# Inverting a matrix that is worse than this would multiply the errors by as much.
_WORST_CONDITION = 1e3


class Migrations(NamedTuple):
    """The counted candidates of the signal MC. Each array has an entry for each of them.

    Attributes:
        measured, true: their bins.
        expected: what each adds to the data's yield, if the whole branching fraction is 1.
        sample: the number of its tag mode and energy group, each of which is generated apart.
    """

    measured: Array
    true: Array
    expected: Array
    sample: Array


class Unfolding:
    """`shares` are the bins' shares of the generated MC, and `generated` its decays by sample.

    Attributes:
        response: (measured bin, true bin), the yield for a partial branching fraction of 1.
    """

    def __init__(self, mc: Migrations, shares: Array, generated: Array) -> None:
        self._mc, self._shares, self._generated = mc, shares, generated
        counted = np.zeros((len(shares), len(shares)))
        np.add.at(counted, (mc.measured, mc.true), mc.expected)
        for number in np.flatnonzero(~(shares > 0) | ~(counted.sum(axis=0) > 0)):
            raise FitError(f"the signal MC has no decay in bin {number + 1}; merge it with another")
        self.response = counted / shares
        if np.linalg.cond(counted / counted.sum(axis=0)) > _WORST_CONDITION:
            raise FitError(
                "the bins cannot be told apart; make them wider than the resolution, and check "
                "that true_variable belongs to variable"
            )
        self._inverse = np.linalg.inv(self.response)

    def fractions(self, yields: Array) -> Array:
        return self._inverse @ yields

    def slopes(self, errors: Array) -> Array:
        """Return what each bin's yield moves within its error, as (measured bin, true bin)."""
        return (self._inverse * errors).T

    def mc_covariance(self, fractions: Array) -> Array:
        """Return the covariance from the finite MC, whose samples each have a fixed size."""
        mc, size = self._mc, len(fractions)
        effects = mc.expected * (fractions / self._shares)[mc.true]
        sums = np.zeros((len(self._generated), size))
        np.add.at(sums, (mc.sample, mc.measured), effects)
        poisson = np.diag(np.bincount(mc.measured, effects**2, size))
        of_yields = poisson - sums.T @ (sums / self._generated[:, None])
        return self._inverse @ of_yields @ self._inverse.T
