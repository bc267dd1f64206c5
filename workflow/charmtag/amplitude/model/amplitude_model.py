"""An intensity as a sum over incoherent states of |Σ c A|², with a basis A and coefficients c."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.amplitude.model.basis import Basis, ChainBasis, amplitude_basis
from charmtag.amplitude.model.coefficients import Coefficients, Couplings, Product, Selected
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.expansion import expansion
from charmtag.amplitude.model.schema import Model
from charmtag.compute.interpreter import BLOCK
from charmtag.core.arrays import Array, chunks
from charmtag.core.threads import mapped
from charmtag.stats.parameters import Parameters


@dataclass(frozen=True)
class AmplitudeModel:
    """A `basis` of amplitudes, and one of the `coefficients` for each of its terms.

    Any function of the events can be the basis. A `ChainBasis` may also have parameters inside
    it. The model stands at the stated values of all parameters, and `at` moves it.
    """

    basis: Basis
    coefficients: Coefficients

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
        return AmplitudeModel(basis, self.coefficients.starting_at(values))

    def with_fixed_lineshapes(self) -> "AmplitudeModel":
        """Return the same intensity, with only the parameters of the coefficients."""
        basis = self.basis.fixed if isinstance(self.basis, ChainBasis) else self.basis
        return AmplitudeModel(basis, self.coefficients)

    def expanded(self) -> "AmplitudeModel":
        """Return a model with the same parameters, none of which is inside its basis.

        The two agree to second order around the stated values of the lineshape parameters.
        """
        if not (isinstance(self.basis, ChainBasis) and self.basis.parameters):
            return self
        basis, origins, shifts = expansion(self.basis)
        return AmplitudeModel(basis, Product(Selected(self.coefficients, origins), shifts))

    def intensity(self, events: Array) -> Array:
        """Return the intensity at four-momenta in GeV, which have shape (events, daughters, 4)."""
        return intensity(self.basis, self.couplings, events)


def total_amplitudes(basis_values: Array, couplings: Array) -> Array:
    """Return Σ c A with shape (events, states), from values with shape (events, states, terms)."""
    return (basis_values.reshape(-1, len(couplings)) @ couplings).reshape(basis_values.shape[:2])


def summed_over_states(totals: Array) -> Array:
    """Return the intensity of total amplitudes with shape (events, states)."""
    return np.sum(totals.real**2 + totals.imag**2, axis=1)


def intensity(basis: Basis, couplings: Array, events: Array) -> Array:
    """Return each event's intensity, for complex `couplings` with shape (terms,)."""
    values = np.empty(len(events))

    def fill(rows: slice) -> None:
        values[rows] = summed_over_states(total_amplitudes(basis(events[rows]), couplings))

    mapped(fill, chunks(len(events), BLOCK))
    return values


def free_couplings(model: Model, couplings: Array) -> Couplings:
    """Return a coupling for each amplitude of a model file. They start at `couplings`."""
    return Couplings(dict(zip(model.amplitudes, couplings, strict=True)), model.reference)


def amplitude_model(model: Model, couplings: Array | None = None) -> AmplitudeModel:
    """Return what a model file describes, with its own couplings or with the given ones."""
    start = stated_couplings(model) if couplings is None else couplings
    return AmplitudeModel(amplitude_basis(model), free_couplings(model, start))
