"""What is quoted of a model: couplings, fractions, ratios and asymmetries, with their errors."""

from collections.abc import Mapping, Sequence

import numpy as np

from charmtag.amplitude.model.coefficients import to_real
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.factors import Factors, with_charge
from charmtag.amplitude.model.polar import polar_parameters
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import require_amplitudes
from charmtag.amplitude.spin.asymmetries import asymmetry_forms
from charmtag.core.arrays import Array
from charmtag.physics.kinematics import wrap
from charmtag.results.collection import Results
from charmtag.results.kinds import (
    CP_ASYMMETRIES,
    DECAY_ASYMMETRIES,
    FRACTIONS,
    MAGNITUDES,
    PARTS,
    PHASES,
    RATIOS,
)
from charmtag.results.quantity import Kind, Quantity

EXACT = 1e-12  # a smaller error is rounding, as that of a group of all amplitudes


class Observables:
    """Functions of a model's `outputs`, given the phase-space overlaps `parts` of its chains.

    The outputs are complex: the amplitudes' couplings, then the model's other numbers, and then the
    coefficients of its terms where those are products. Most models have only the first.

    A fraction is the coherent rate of some chains over the total rate, before any selection.
    Because of interference, the fractions need not add up to 1. All vectors of observables follow
    the order of `keys`, which are (kind, name).
    """

    def __init__(self, model: Model, parts: Array) -> None:
        require_amplitudes(model, parts)
        factors = Factors(model, stated_couplings(model, parts))
        self._polar = polar_parameters(model, factors)
        terms = [[with_charge(model, c.term, q) for c in model.chains] for q in model.charges]
        outputs = [(one.factor,) for one in self._polar] + [term for row in terms for term in row]
        outputs = list(dict.fromkeys(outputs))
        self.outputs, self.reference = (
            factors.coefficients(outputs),
            outputs.index((model.reference,)),
        )
        # Those that a common factor on all amplitudes would multiply.
        self.scales = np.array([output[0] in model.amplitudes for output in outputs])
        self._rows = np.array([outputs.index((one.factor,)) for one in self._polar])
        # The shape is (charges, chains, outputs).
        spread = np.eye(len(outputs))[[[outputs.index(term) for term in row] for row in terms]]

        def by_charge(form: Array, names: Sequence[str] = ()) -> Array:
            kept = [not names or c.amplitude in names or c.part in names for c in model.chains]
            chosen = spread * np.array(kept)[:, None]
            return chosen.transpose(0, 2, 1) @ form @ chosen

        def overlaps_of(names: Sequence[str]) -> Array:
            return by_charge(parts, names).mean(axis=0)

        self.overlaps = overlaps_of([])
        shares = {(FRACTIONS, name): [name] for name in model.amplitudes}
        shares |= {(FRACTIONS, name): names for name, names in model.groups.items()}
        with_cp = {name: names for (_, name), names in shares.items() if len(model.charges) > 1}
        shares |= {(PARTS, c.part): [c.part] for c in model.chains if c.part != c.amplitude}
        pairs = {key: [overlaps_of(names), self.overlaps] for key, names in shares.items()}
        for name, ratio in model.ratios.items():
            pairs[RATIOS, name] = [overlaps_of(ratio.numerator), overlaps_of(ratio.denominator)]
        for name, forms in asymmetry_forms(model).items():
            pairs[DECAY_ASYMMETRIES, name] = [by_charge(form).mean(axis=0) for form in forms]
        # Each is one rate over another. The shape is (quotients, 2, outputs, outputs).
        self.quotients = np.array(list(pairs.values()), dtype=complex)
        self.floors = np.array([-1.0 * (kind == DECAY_ASYMMETRIES) for kind, _ in pairs])
        # The fractions of each charge, with shape (asymmetries, charges, 2, outputs, outputs).
        of_cp = [np.stack([by_charge(parts, n), by_charge(parts)], 1) for n in with_cp.values()]
        self._of_cp = np.reshape(of_cp, (-1, 2, 2, len(outputs), len(outputs)))
        self.keys = [(one.kind, one.name) for one in self._polar]
        self.keys += [*pairs, *((CP_ASYMMETRIES, name) for name in with_cp)]
        self.names = [f"{kind.key}.{name}" for kind, name in self.keys]
        self.is_quotient = np.array([key in pairs for key in self.keys])
        others = (0, len(self.keys) - len(self._polar))
        self.is_polar = np.pad([not one.is_tied for one in self._polar], others)
        self.is_fixed = np.pad([one.is_fixed for one in self._polar], others)
        self.is_fixed |= [k == DECAY_ASYMMETRIES and _is_given(model, n) for k, n in self.keys]
        self._is_periodic = np.array([kind.is_periodic for kind, _ in self.keys])
        self._is_phase = np.array([one.kind == PHASES for one in self._polar])
        self._is_signed = np.array([one.is_signed for one in self._polar])
        self._middles = np.array([one.middle for one in self._polar])

    def values(self, outputs: Array) -> Array:
        turned = outputs[self._rows] * np.exp(-1j * self._middles)
        sizes = np.where(self._is_signed, turned.real, np.abs(turned))
        phases = self._middles + np.where(self._is_signed, 0, np.angle(turned))
        quotients, (plus, minus) = _shares(self.quotients, outputs), _shares(self._of_cp, outputs).T
        polar = np.where(self._is_phase, phases, sizes)
        return np.concatenate([polar, quotients, (plus - minus) / (plus + minus + 1e-300)])

    def differences(self, values: Array, others: Array) -> Array:
        """Return `values` minus `others`. Differences of phases lie between −π and π."""
        return np.where(self._is_periodic, wrap(values - others), values - others)

    def jacobian(self, outputs: Array) -> Array:
        """Return the derivatives in the outputs' real and then imaginary parts, as columns."""
        numbers = outputs[self._rows]
        size = np.abs(numbers) + 1e-300
        outward = np.where(self._is_signed, np.exp(1j * self._middles), numbers / size)
        along = np.where(self._is_phase, 1j * ~self._is_signed * outward / size, outward)
        (plus, minus), slopes = (
            _shares(self._of_cp, outputs).T[..., None],
            _slopes(self._of_cp, outputs),
        )
        of_cp = 2 * (minus * slopes[:, 0] - plus * slopes[:, 1]) / ((plus + minus) ** 2 + 1e-300)
        polar = along[:, None] * np.eye(len(outputs))[self._rows]
        return to_real(np.concatenate([polar, _slopes(self.quotients, outputs), of_cp]))

    def errors(self, outputs: Array, covariance: Array) -> Array:
        """Propagate the `covariance` of the outputs' real and imaginary parts linearly."""
        return propagate(self.jacobian(outputs), covariance)

    def stated(self, values: Mapping[str, float] | None = None) -> Results:
        """Return the observables without errors, with some parameters at other `values`."""
        return self.quote(self.outputs.at(values or {}))

    def quote(self, outputs: Array, ends: Array | None = None, **errors: Array) -> Results:
        """Return the observables as quantities. The fixed ones have no errors.

        `ends` are those of `ErrorEllipsoid.intervals`, and half their distance is `stat`. `errors`
        has a vector for each further source, such as mc_stat.
        """
        quoted: dict[Kind, dict[str, Quantity]] = {
            kind: {} for kind in (MAGNITUDES, PHASES, FRACTIONS, PARTS, RATIOS)
        }
        for row, value in enumerate(self.values(outputs).tolist()):
            kind, name = self.keys[row]
            found = {source: float(vector[row]) for source, vector in errors.items()}
            if ends is not None:
                lower, upper = ends[:, row].tolist()
                found["stat"] = (upper - lower) / 2
                if self.is_quotient[row] and found["stat"] > EXACT:
                    found |= {"lower": lower, "upper": upper}
            quantity = (
                Quantity(value) if self.is_fixed[row] else Quantity(value).with_numbers(**found)
            )
            quoted.setdefault(kind, {})[name] = quantity
        return Results(quoted)


def _is_given(model: Model, decay: str) -> bool:
    """Whether the file fixes the waves of a decay, and so its asymmetry."""
    shape = model.resonances.get(decay.split()[0])
    waves = shape.wave_couplings().values() if shape else ()
    return bool(waves) and all(coupling.is_fixed for coupling in waves)


def _shares(forms: Array, outputs: Array) -> Array:
    rates = ((forms @ outputs) @ outputs.conj()).real
    return rates[..., 0] / rates[..., 1]


def _slopes(forms: Array, outputs: Array) -> Array:
    """Return the derivatives of `_shares`, as ∂/∂Re + i ∂/∂Im."""
    halves = forms @ outputs
    rates = (halves @ outputs.conj()).real[..., None]
    top, bottom = rates[..., 0, :], rates[..., 1, :]
    return 2 * (halves[..., 0, :] - top / bottom * halves[..., 1, :]) / bottom


def propagate(jacobian: Array, covariance: Array) -> Array:
    """Return the errors of functions whose derivatives have shape (functions, parameters)."""
    return np.sqrt(np.maximum(np.sum(jacobian @ covariance * jacobian, axis=1), 0))
