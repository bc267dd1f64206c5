"""The hidden factors and offsets of a blind analysis.

They depend only on a phrase and on names, so a result and all its variations move alike, and
relative errors and relative shifts stay as they are.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from charmtag.core.seeds import stream
from charmtag.physics.kinematics import wrap
from charmtag.results.estimates import Estimate
from charmtag.results.quantity import Quantity

_FACTOR = (0.1, 0.4)  # in the logarithm
_PHASE = (0.2, 1.0)  # rad
_PARAMETER = (0.01, 0.04)  # GeV, for masses and widths
_SEARCH = (1.0, 5.0)  # in errors; a factor would not hide whether a yield is 0
_VALUES = ("value", "uncorrected")


class Blinding(NamedTuple):
    phrase: str
    signal: str
    is_search: bool

    def _hidden(self, name: str, sizes: tuple[float, float]) -> float:
        rng = stream(0, "blinding", self.phrase, self.signal, name)
        return float(rng.choice([-1, 1]) * rng.uniform(*sizes))

    def _scaled(self, name: str, own: Estimate) -> Estimate:
        factor = np.exp(self._hidden(name, _FACTOR))
        return {key: factor * number for key, number in own.items()}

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
        if rule.log_factor:
            quantity = quantity.scaled(np.exp(self._hidden(quantity.key, rule.log_factor)))
        if rule.offset:
            # With one stream for both, the sign of the offset would give away that of the factor.
            name = f"{quantity.key} offset" if rule.log_factor else quantity.key
            quantity = quantity.shifted(self._hidden(name, rule.offset))
        return quantity

    def _quantity(self, kind: str, name: str, own: Estimate) -> Estimate:
        if not own.get("stat"):  # fixed, like the reference's phase
            return own
        if kind not in ("phases", "parameters"):
            return self._scaled(f"{kind}.{name}", own)
        offset = self._hidden(f"{kind}.{name}", _PHASE if kind == "phases" else _PARAMETER)
        moved = {key: own[key] + offset for key in _VALUES if key in own}
        if kind == "phases":
            moved = {key: float(wrap(phase)) for key, phase in moved.items()}
        return own | moved

    def amplitudes(
        self, quoted: Mapping[str, Mapping[str, Estimate]]
    ) -> dict[str, dict[str, Estimate]]:
        return {
            kind: {name: self._quantity(kind, name, own) for name, own in each.items()}
            for kind, each in quoted.items()
        }
