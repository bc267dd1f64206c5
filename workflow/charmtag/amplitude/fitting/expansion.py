"""Amplitudes to second order in their free lineshape parameters.

Each Taylor coefficient is one more column, whose coupling is the amplitude's times a product
of the parameters' shifts. So one pass over the MC gives a likelihood for all shifts, which at
no shift has the exact value, gradient and Hessian.
"""

from collections import defaultdict
from itertools import combinations_with_replacement

import numpy as np

from charmtag.amplitude.model.evaluate import Evaluator, Term, terms_of
from charmtag.amplitude.model.schema import Model
from charmtag.core.arrays import Array

_STEP = 1e-4  # of the finite differences, in units
Product = tuple[int, ...]  # the parameters whose shifts multiply; also those that are stepped


def _stencil(product: Product) -> list[tuple[Product, int, float]]:
    """Return the (stepped parameters, direction, weight) that give a Taylor coefficient."""
    if len(product) < 2:
        return [(product, 1, 0.5), (product, -1, -0.5)] if product else [((), 1, 1)]
    i, j = product
    if i == j:
        return [((i,), 1, 0.5), ((i,), -1, 0.5), ((), 1, -1)]
    return [((i, j), 1, 1), ((i,), 1, -1), ((j,), 1, -1), ((), 1, 1)]


class Expansion:
    """Shifts are from `centre`, in `units`. The amplitudes themselves are the first columns."""

    def __init__(self, model: Model, centre: Array) -> None:
        self.units = 0.1 * np.maximum(np.abs(centre), 0.1)
        free: dict[str, set[int]] = defaultdict(set)
        for chain in model.chains:
            for k, name in enumerate(model.free_parameters):
                if name.rpartition(".")[0] in chain.resonances():
                    free[chain.amplitude].add(k)
        columns = [
            (name, product)
            for order in range(3)
            for name in model.amplitudes
            for product in combinations_with_replacement(sorted(free[name]), order)
        ]
        models: dict[tuple[Product, int], Model] = {}

        def terms(name: str, product: Product) -> list[Term]:
            found = []
            for stepped, direction, weight in _stencil(product):
                if (stepped, direction) not in models:
                    steps = direction * _STEP * np.isin(np.arange(len(centre)), stepped)
                    models[stepped, direction] = model.with_free_values(centre + steps * self.units)
                found += terms_of(models[stepped, direction], name, weight / _STEP ** len(product))
            return found

        self.evaluator = Evaluator([terms(*column) for column in columns])
        self.owners = np.array([[name == own for own in model.amplitudes] for name, _ in columns])
        # A column's factor is u·Fu/2, with u = (shifts, 1).
        self._forms = np.zeros((len(columns), len(centre) + 1, len(centre) + 1))
        for form, (_, product) in zip(self._forms, columns, strict=True):
            form[(*product, -1, -1)[:2]] = 1
        self._forms += self._forms.transpose(0, 2, 1).copy()

    def factors(self, shifts: Array) -> tuple[Array, Array, Array]:
        """Return what multiplies each column's coupling, and its first and second derivatives."""
        extended = np.append(shifts, 1)
        slopes = self._forms @ extended
        return slopes @ extended / 2, slopes[:, :-1], self._forms[:, :-1, :-1]
