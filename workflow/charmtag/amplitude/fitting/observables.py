"""What a fit is quoted as: magnitudes, phases, fractions and ratios, with their errors."""

from collections.abc import Mapping

import numpy as np

from charmtag.amplitude.fitting.likelihood import to_real
from charmtag.amplitude.model.couplings import reference_index
from charmtag.amplitude.model.evaluate import membership
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps
from charmtag.core.arrays import Array
from charmtag.physics.kinematics import wrap
from charmtag.results.estimates import Estimate

KINDS = ("magnitudes", "phases", "fractions", "parts", "ratios")
Quoted = dict[str, dict[str, Estimate]]


class Observables:
    """Functions of the couplings, given the phase-space overlaps of the model's parts.

    A fraction is the coherent rate of some parts over the total rate, before any
    selection. Interference keeps fractions from adding up to 1.
    """

    def __init__(self, model: Model, parts: Array) -> None:
        total = amplitude_overlaps(model, parts)
        members = membership(model)

        def overlaps_of(names: list[str]) -> Array:
            kept = [chain.amplitude in names or chain.part in names for chain in model.chains]
            chosen = members * np.array(kept)[:, None]
            return chosen.T @ parts @ chosen

        shares = {("fractions", name): [name] for name in model.amplitudes}
        shares |= {("fractions", name): names for name, names in model.groups.items()}
        shares |= {("parts", c.part): [c.part] for c in model.chains if c.part != c.amplitude}
        pairs = {key: (overlaps_of(names), total) for key, names in shares.items()}
        for name, ratio in model.ratios.items():
            pairs["ratios", name] = (overlaps_of(ratio.numerator), overlaps_of(ratio.denominator))
        self.forms = np.array(list(pairs.values()))
        self.keys = [(kind, name) for kind in KINDS[:2] for name in model.amplitudes] + list(pairs)
        self.is_phase = np.array([kind == "phases" for kind, _ in self.keys])
        self.is_fixed = np.zeros(len(self.keys), dtype=bool)
        self.is_fixed[reference_index(model) + np.array([0, len(model.amplitudes)])] = True

    def values(self, couplings: Array) -> Array:
        rates = ((self.forms @ couplings) @ couplings.conj()).real
        return np.concatenate([np.abs(couplings), np.angle(couplings), rates[:, 0] / rates[:, 1]])

    def differences(self, values: Array, others: Array) -> Array:
        return np.where(self.is_phase, wrap(values - others), values - others)

    def jacobian(self, couplings: Array) -> Array:
        """Return the derivatives of the values in (Re c, Im c)."""
        size = np.abs(couplings) + 1e-300
        halves = self.forms @ couplings
        top, bottom = (halves @ couplings.conj()).real.T[:, :, None]
        shares = 2 * (halves[:, 0] - top / bottom * halves[:, 1]) / bottom
        polar = [np.diag(couplings / size), np.diag(1j * (couplings / size) / size)]
        return to_real(np.concatenate([*polar, shares]))

    def errors(self, couplings: Array, covariance: Array) -> Array:
        return propagate(self.jacobian(couplings), covariance)

    def quote(self, columns: Mapping[str, Array]) -> Quoted:
        """Arrange columns such as value and stat by kind and name. Fixed values have no errors."""
        quoted: Quoted = {kind: {} for kind in KINDS}
        for row, (kind, name) in enumerate(self.keys):
            quoted[kind][name] = {
                column: float(numbers[row])
                for column, numbers in columns.items()
                if not (self.is_fixed[row] and column.endswith("stat"))
            }
        return quoted


def propagate(jacobian: Array, covariance: Array) -> Array:
    return np.sqrt(np.maximum(np.sum(jacobian @ covariance * jacobian, axis=1), 0))
