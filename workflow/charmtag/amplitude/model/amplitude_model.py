"""An intensity as a sum over incoherent states of |Σ c A|², with a basis A and coefficients c."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.amplitude.model.basis import Basis, ChainBasis, intensity, term_basis
from charmtag.amplitude.model.coefficients import Coefficients, to_real
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.expansion import expansion
from charmtag.amplitude.model.factors import Factors
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import rate, term_overlaps
from charmtag.core.arrays import Array
from charmtag.stats.parameters import Parameters


@dataclass(frozen=True)
class AmplitudeModel:
    """A `basis` of amplitudes, and one of the `coefficients` for each of its terms.

    Any function of the events can be the basis. A `ChainBasis` may also have parameters inside
    it. The model stands at the stated values of all parameters, and `at` moves it. If CP is
    violated, the antiparticle has the `conjugate` coefficients, which have the same parameters.
    """

    basis: Basis
    coefficients: Coefficients
    conjugate: Coefficients | None = None

    @property
    def lineshape_parameters(self) -> Parameters:
        """Those inside the basis. Moving one of them needs a new pass over the MC."""
        return self.basis.parameters if isinstance(self.basis, ChainBasis) else Parameters()

    @cached_property
    def parameters(self) -> Parameters:
        return self.coefficients.parameters | self.lineshape_parameters

    @cached_property
    def couplings(self) -> Array:
        """The coefficients' values, with shape (terms,)."""
        return self.coefficients.at({})

    def at(self, values: Mapping[str, float]) -> "AmplitudeModel":
        """Return the model with its parameters at `values`. Other names are ignored."""
        basis = self.basis.at(values) if isinstance(self.basis, ChainBasis) else self.basis
        return self._changed(basis, lambda coefficients: coefficients.starting_at(values))

    def for_charge(self, charge: int) -> "AmplitudeModel":
        """Return the model of the particle alone, or for a `charge` of -1 of the antiparticle."""
        if self.conjugate is None:
            return self
        return AmplitudeModel(self.basis, self.conjugate if charge < 0 else self.coefficients)

    def renamed(self, names: Mapping[str, str]) -> "AmplitudeModel":
        """Return the model with new `names` for some parameters of its coefficients."""
        return self._changed(self.basis, lambda coefficients: coefficients.renamed(names))

    def with_fixed_lineshapes(self) -> "AmplitudeModel":
        """Return the same intensity, with only the parameters of the coefficients."""
        basis = self.basis.fixed if isinstance(self.basis, ChainBasis) else self.basis
        return AmplitudeModel(basis, self.coefficients, self.conjugate)

    def expanded(self) -> "AmplitudeModel":
        """Return a model with the same parameters, none of which is inside its basis.

        The two agree to second order around the stated values of the lineshape parameters.
        """
        if not (isinstance(self.basis, ChainBasis) and self.basis.parameters):
            return self
        wider = expansion(self.basis)
        return self._changed(wider.basis, wider.coefficients)

    def intensity(self, events: Array, charges: Array | None = None) -> Array:
        """Return the intensity at four-momenta in GeV, which have shape (events, daughters, 4).

        They are of the decay as written. Those whose `charges` are -1 stand for its conjugate.
        """
        values = intensity(self.basis, self.couplings, events)
        if self.conjugate is not None and charges is not None:
            values[charges < 0] = self.for_charge(-1).intensity(events[charges < 0])
        return values

    def _changed(
        self, basis: Basis, change: Callable[[Coefficients], Coefficients]
    ) -> "AmplitudeModel":
        conjugate = None if self.conjugate is None else change(self.conjugate)
        return AmplitudeModel(basis, change(self.coefficients), conjugate)


def total_amplitudes(basis_values: Array, couplings: Array) -> Array:
    """Return Σ c A with shape (events, states), from values with shape (events, states, terms)."""
    return (basis_values.reshape(-1, len(couplings)) @ couplings).reshape(basis_values.shape[:2])


def summed_over_states(totals: Array) -> Array:
    """Return the intensity of total amplitudes with shape (events, states)."""
    return np.sum(totals.real**2 + totals.imag**2, axis=1)


def intensity_slopes(basis_values: Array, couplings: Array) -> tuple[Array, Array]:
    """Return each event's intensity, and its derivatives in the real and the imaginary `couplings`.

    The values have the shape (events, states, terms), and the derivatives (events, 2 terms).
    """
    totals = total_amplitudes(basis_values, couplings)
    slopes = np.einsum("est,es->et", basis_values, 2 * totals.conj())
    return summed_over_states(totals), to_real(slopes.conj())


def density(
    model: Model, amplitudes: AmplitudeModel, parts: Array, events: Array, charges: Array | None
) -> Array:
    """Return the intensity over its mean in phase space, which each charge has of its own.

    `parts` are the phase-space overlaps of the model's chains.
    """
    overlaps = term_overlaps(model, parts)
    plus, minus = (rate(amplitudes.for_charge(charge).couplings, overlaps) for charge in (1, -1))
    means = plus if charges is None else np.where(charges < 0, minus, plus)
    return amplitudes.intensity(events, charges) / means


def amplitude_model(model: Model, couplings: Array | None = None) -> AmplitudeModel:
    """Return what a model file describes, with its amplitudes' own couplings or the given ones."""
    factors = Factors(model, stated_couplings(model) if couplings is None else couplings)
    return AmplitudeModel(term_basis(model), *factors.by_charge(list(model.terms)))
