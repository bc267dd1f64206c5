"""The hidden factors and offsets of a blind analysis.

They depend only on a phrase and on names, so a result and all its variations move alike, and
relative errors and relative shifts stay as they are.
"""

from typing import NamedTuple

import numpy as np

from charmtag.core.seeds import stream
from charmtag.results.quantity import Quantity

_FACTOR = (0.1, 0.4)  # the range of the size of the logarithm of the factor on a yield
# A search's yield gets an offset of so many errors, since a factor would not hide whether it is 0.
_SEARCH = (1.0, 5.0)


class Blinding(NamedTuple):
    """The secret `phrase`, and the folder of the `signal` that it blinds."""

    phrase: str
    signal: str
    is_search: bool

    def _hidden(self, name: str, sizes: tuple[float, float]) -> float:
        rng = stream(0, "blinding", self.phrase, self.signal, name)
        return float(rng.choice([-1, 1]) * rng.uniform(*sizes))

    def signal_yield(self, fitted: Quantity) -> Quantity:
        """Return the blind yield. All that is computed from it is blind through that."""
        if self.is_search:
            return fitted.shifted(fitted.error() * self._hidden("yield", _SEARCH))
        return fitted.scaled(self.factor_on_the_signal)

    @property
    def factor_on_the_signal(self) -> float:
        """The factor on the signal in a plotted curve. A search's curves show no signal."""
        return 0.0 if self.is_search else float(np.exp(self._hidden("yield", _FACTOR)))

    def purity(self, purity: Quantity, lift: bool = False) -> Quantity:
        """Return the purity that the blind yield would have, or with `lift` the true one again.

        The true purity must stay hidden, since with the background it gives the true yield.
        """
        factor = self.factor_on_the_signal ** (-1 if lift else 1)
        total = factor * purity.value + 1 - purity.value
        return purity.scaled(factor / total**2).with_numbers(value=factor * purity.value / total)

    def apply(self, quantity: Quantity) -> Quantity:
        """Return a quantity moved by its kind's rule. `Results.blinded` does it for many."""
        rule = quantity.kind.blinding
        if rule is None:
            raise ValueError(f"{quantity.key} has no blinding rule, so it must be left out")
        if rule.spares_fixed and not quantity.stat:
            return quantity
        if rule.hides_sign:
            quantity = quantity.scaled(self._hidden(f"{quantity.key} sign", (1, 1)))
        if rule.log_factor:
            quantity = quantity.scaled(np.exp(self._hidden(quantity.key, rule.log_factor)))
        if rule.offset:
            # With one stream for both, the sign of the offset would give away that of the factor.
            name = f"{quantity.key} offset" if rule.log_factor else quantity.key
            quantity = quantity.shifted(self._hidden(name, rule.offset))
        return quantity
