"""What is quoted of the couplings: magnitudes, phases, fractions and ratios, with their errors."""

import numpy as np

from charmtag.amplitude.model.basis import membership
from charmtag.amplitude.model.coefficients import to_real
from charmtag.amplitude.model.couplings import reference_index
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps
from charmtag.core.arrays import Array
from charmtag.physics.kinematics import wrap
from charmtag.results.collection import Results
from charmtag.results.kinds import FRACTIONS, MAGNITUDES, PARTS, PHASES, RATIOS
from charmtag.results.quantity import Kind, Quantity

_POLAR = (MAGNITUDES, PHASES)
EXACT = 1e-12  # a smaller error is rounding, as that of a group of all amplitudes


class Observables:
    """Functions of a model's couplings, given the phase-space overlaps `parts` of its chains.

    A fraction is the coherent rate of some chains over the total rate, before any selection.
    Because of interference, the fractions need not add up to 1. Couplings are complex, with shape
    (amplitudes,). All vectors of observables follow the order of `keys`, which are (kind, name).
    """

    def __init__(self, model: Model, parts: Array) -> None:
        total, members = amplitude_overlaps(model, parts), membership(model)

        def overlaps_of(names: list[str]) -> Array:
            kept = [chain.amplitude in names or chain.part in names for chain in model.chains]
            chosen = members * np.array(kept)[:, None]
            return chosen.T @ parts @ chosen

        shares = {(FRACTIONS, name): [name] for name in model.amplitudes}
        shares |= {(FRACTIONS, name): names for name, names in model.groups.items()}
        shares |= {(PARTS, c.part): [c.part] for c in model.chains if c.part != c.amplitude}
        pairs = {key: (overlaps_of(names), total) for key, names in shares.items()}
        for name, ratio in model.ratios.items():
            pairs[RATIOS, name] = (overlaps_of(ratio.numerator), overlaps_of(ratio.denominator))
        self.overlaps, self.reference = total, reference_index(model)
        # Each is one rate over another. The shape is (quotients, 2, amplitudes, amplitudes).
        self.quotients = np.array(list(pairs.values()))
        self.keys = [(kind, name) for kind in _POLAR for name in model.amplitudes] + list(pairs)
        self.names = [f"{kind.key}.{name}" for kind, name in self.keys]
        self.is_polar = np.array([kind in _POLAR for kind, _ in self.keys])
        self.is_fixed = np.zeros(len(self.keys), dtype=bool)
        self.is_fixed[self.reference + np.array([0, len(model.amplitudes)])] = True
        self._is_periodic = np.array([kind.is_periodic for kind, _ in self.keys])

    def values(self, couplings: Array) -> Array:
        rates = ((self.quotients @ couplings) @ couplings.conj()).real
        return np.concatenate([np.abs(couplings), np.angle(couplings), rates[:, 0] / rates[:, 1]])

    def differences(self, values: Array, others: Array) -> Array:
        """Return `values` minus `others`. Differences of phases lie between −π and π."""
        return np.where(self._is_periodic, wrap(values - others), values - others)

    def jacobian(self, couplings: Array) -> Array:
        """Return the derivatives in (Re c, Im c), with shape (observables, 2 amplitudes)."""
        size = np.abs(couplings) + 1e-300
        halves = self.quotients @ couplings
        top, bottom = (halves @ couplings.conj()).real.T[:, :, None]
        shares = 2 * (halves[:, 0] - top / bottom * halves[:, 1]) / bottom
        polar = [np.diag(couplings / size), np.diag(1j * (couplings / size) / size)]
        return to_real(np.concatenate([*polar, shares]))

    def errors(self, couplings: Array, covariance: Array) -> Array:
        """Propagate the `covariance` of (Re c, Im c) linearly."""
        return propagate(self.jacobian(couplings), covariance)

    def quote(self, couplings: Array, ends: Array | None = None, **errors: Array) -> Results:
        """Return the observables as quantities. The reference's have no errors.

        `ends` are those of `ErrorEllipsoid.intervals`, and half their distance is `stat`. `errors`
        has a vector for each further source, such as mc_stat.
        """
        quoted: dict[Kind, dict[str, Quantity]] = {
            kind: {} for kind in (*_POLAR, FRACTIONS, PARTS, RATIOS)
        }
        for row, value in enumerate(self.values(couplings).tolist()):
            kind, name = self.keys[row]
            found = {source: float(vector[row]) for source, vector in errors.items()}
            if ends is not None:
                lower, upper = ends[:, row].tolist()
                found["stat"] = (upper - lower) / 2
                if kind not in _POLAR and found["stat"] > EXACT:
                    found |= {"lower": lower, "upper": upper}
            quantity = Quantity(value)
            quoted[kind][name] = quantity if self.is_fixed[row] else quantity.with_numbers(**found)
        return Results(quoted)


def propagate(jacobian: Array, covariance: Array) -> Array:
    """Return the errors of functions whose derivatives have shape (functions, parameters)."""
    return np.sqrt(np.maximum(np.sum(jacobian @ covariance * jacobian, axis=1), 0))
