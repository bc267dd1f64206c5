"""The complex coefficients c of a model's terms, as functions of real parameters.

The overlaps of the terms do not depend on these parameters, so they float without a new pass over
the MC. In all methods, `values` is a vector in the order of the `parameters`.
"""

import cmath
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import permutations
from typing import Any, Self

import numpy as np

from charmtag.core.arrays import Array
from charmtag.stats.jets import Jet
from charmtag.stats.parameters import Parameter, Parameters


def to_real(numbers: Array) -> Array:
    """Return the real parts followed by the imaginary parts, along the last axis."""
    return np.concatenate([numbers.real, numbers.imag], axis=-1)


def to_complex(parts: Array) -> Array:
    """The inverse of `to_real`."""
    half = parts.shape[-1] // 2
    return parts[..., :half] + 1j * parts[..., half:]


class Coefficients(ABC):
    """A new kind of coefficients sets its `parameters`, and defines the three abstract methods."""

    parameters: Parameters

    @abstractmethod
    def __call__(self, values: Array) -> Array:
        """Return c, with shape (terms,)."""

    @abstractmethod
    def jacobian(self, values: Array) -> Array:
        """Return the complex derivatives ∂c/∂p, with shape (terms, parameters)."""

    @abstractmethod
    def curvature(self, values: Array, slopes: Array) -> Array:
        """Return Re Σ conj(g) ∂²c/∂p∂q over the terms, with shape (parameters, parameters).

        For a real function f of the coefficients, the `slopes` are g = ∂f/∂Re c + i ∂f/∂Im c.
        The result is the part of the Hessian of f that the Jacobian alone does not give.
        """

    def real_jacobian(self, values: Array) -> Array:
        """Return the derivatives of (Re c, Im c), with shape (2 terms, parameters)."""
        return to_real(self.jacobian(values).T).T

    def chained(self, values: Array, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        """Turn a function's derivatives in (Re c, Im c) into those in the parameters."""
        jacobian, curvature = (
            self.real_jacobian(values),
            self.curvature(values, to_complex(gradient)),
        )
        return gradient @ jacobian, jacobian.T @ hessian @ jacobian + curvature

    def at(self, values: Mapping[str, float]) -> Array:
        """Return c for parameters given by name. The others have their stated values."""
        return self(self.parameters.vector(values))

    def starting_at(self, values: Mapping[str, float]) -> Self:
        """Return the same functions with other stated values. Unknown names are ignored."""
        moved = copy(self)
        moved.parameters = self.parameters.starting_at(
            {name: value for name, value in values.items() if name in self.parameters}
        )
        return moved

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Return the same functions, with new `names` for some of the parameters."""
        moved = copy(self)
        moved.parameters = Parameters(
            replace(one, name=names.get(name, name)) for name, one in self.parameters.items()
        )
        return moved


class Linear(Coefficients):
    """c = `matrix` @ values + `offsets`, with shapes (terms, parameters) and (terms,)."""

    def __init__(self, parameters: Parameters, matrix: Array, offsets: Array | complex = 0) -> None:
        self.parameters, self._matrix, self._offsets = parameters, matrix, offsets

    def __call__(self, values: Array) -> Array:
        return np.asarray(self._matrix @ values + self._offsets, dtype=complex)

    def jacobian(self, values: Array) -> Array:
        return self._matrix

    def curvature(self, values: Array, slopes: Array) -> Array:
        return np.zeros((len(values), len(values)))


def real_form(form: Array) -> Array:
    """Return the matrix Q for which z·Qz = c†Hc, where H is the Hermitian `form`."""
    top = np.concatenate([form.real, -form.imag], axis=1)
    return np.concatenate([top, np.concatenate([form.imag, form.real], axis=1)])


def coupling_parameters(names: Iterable[str]) -> list[str]:
    """Return the names of the parameters of some couplings, in the order of `to_real`.

    >>> coupling_parameters(["rho", "f0"])
    ['re(rho)', 're(f0)', 'im(rho)', 'im(f0)']
    """
    listed = list(names)
    return [f"{part}({name})" for part in ("re", "im") for name in listed]


class Couplings(Linear):
    """One free complex number for each term. The `reference` and the `fixed` ones stay.

    The parameters are (Re c, Im c) themselves, so a likelihood needs no chain rule for them.
    """

    def __init__(
        self,
        couplings: Mapping[str, complex],
        reference: str | None = None,
        fixed: Collection[str] = (),
    ) -> None:
        self.names, self.reference = list(couplings), reference
        values = to_real(np.array([*couplings.values()], dtype=complex)).tolist()
        parameters = Parameters(
            Parameter(parameter, value, is_fixed=name == reference or name in fixed)
            for parameter, value, name in zip(
                coupling_parameters(self.names), values, 2 * self.names, strict=True
            )
        )
        super().__init__(parameters, to_complex(np.eye(len(values))).T)

    def chained(self, values: Array, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        return gradient, hessian


class Computed(Coefficients):
    """Any smooth `function` of the parameters, which takes numbers or jets in their order."""

    def __init__(self, parameters: Parameters, function: Callable[[list[Any]], list[Any]]) -> None:
        self.parameters, self._function = parameters, function

    def __call__(self, values: Array) -> Array:
        return np.array(self._function(values.tolist()), dtype=complex)

    def jacobian(self, values: Array) -> Array:
        return np.array([jet.gradient for jet in self._jets(values)], dtype=complex)

    def curvature(self, values: Array, slopes: Array) -> Array:
        return np.tensordot(slopes.conj(), [jet.hessian for jet in self._jets(values)], 1).real

    def _jets(self, values: Array) -> list[Jet]:
        zero = Jet(0, np.zeros(len(values)), np.zeros((len(values), len(values))))
        return [zero + number for number in self._function(Jet.variables(values))]


class InPolar(Coefficients):
    """The coefficients `cartesian`, with the coupling `name` given by its magnitude and phase."""

    def __init__(self, cartesian: Coefficients, name: str) -> None:
        self._cartesian, pair = cartesian, coupling_parameters([name])
        self._rows = cartesian.parameters.positions(pair)
        magnitude, phase = cmath.polar(complex(*cartesian.parameters.start[self._rows]))
        polar = Parameter(f"magnitude({name})", magnitude), Parameter(f"phase({name})", phase)
        self.parameters = Parameters(
            (dict(cartesian.parameters) | dict(zip(pair, polar, strict=True))).values()
        )

    def __call__(self, values: Array) -> Array:
        return self._cartesian(self._converted(values)[0])

    def jacobian(self, values: Array) -> Array:
        converted, slopes = self._converted(values)
        return self._cartesian.jacobian(converted) @ slopes

    def curvature(self, values: Array, slopes: Array) -> Array:
        converted, jacobian = self._converted(values)
        curvature = jacobian.T @ self._cartesian.curvature(converted, slopes) @ jacobian
        gradient = (slopes.conj() @ self._cartesian.jacobian(converted)).real
        (magnitude, phase), (outward, around) = (
            self._rows,
            gradient[self._rows] @ _turned(values[self._rows[1]]),
        )
        curvature[[magnitude, phase], [phase, magnitude]] += around
        curvature[phase, phase] -= values[magnitude] * outward
        return curvature

    def _converted(self, values: Array) -> tuple[Array, Array]:
        """Return the Cartesian parameters, and their derivatives in the polar ones."""
        (magnitude, phase), converted, jacobian = (
            values[self._rows],
            values.copy(),
            np.eye(len(values)),
        )
        converted[self._rows] = magnitude * _turned(phase)[:, 0]
        jacobian[np.ix_(self._rows, self._rows)] = _turned(phase) * [1, magnitude]
        return converted, jacobian


def _turned(angle: float) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


class Stacked(Coefficients):
    """The coefficients of some `sources`, one after another. They may share parameters."""

    def __init__(self, sources: Sequence[Coefficients]) -> None:
        self.parameters = Parameters(
            one for source in sources for one in source.parameters.values()
        )
        self._sources = [(one, self.parameters.positions(one.parameters)) for one in sources]
        self._ends = np.cumsum([len(source.at({})) for source in sources])

    def __call__(self, values: Array) -> Array:
        return np.concatenate([source(values[rows]) for source, rows in self._sources])

    def jacobian(self, values: Array) -> Array:
        whole = np.zeros((self._ends[-1], len(values)), dtype=complex)
        for (source, rows), block in zip(self._sources, np.split(whole, self._ends), strict=False):
            block[:, rows] = source.jacobian(values[rows])
        return whole

    def curvature(self, values: Array, slopes: Array) -> Array:
        whole = np.zeros((len(values), len(values)))
        for (source, rows), part in zip(self._sources, np.split(slopes, self._ends), strict=False):
            whole[rows[:, None], rows] += source.curvature(values[rows], part)
        return whole


class Products(Coefficients):
    """Each of the `terms` is a product of the coefficients of `source` at some positions."""

    def __init__(self, source: Coefficients, terms: Sequence[Sequence[int]]) -> None:
        self.parameters, self._source = source.parameters, source
        depth = max(map(len, terms))
        # The position -1 is that of a further factor, 1.
        self._factors = np.array([[*term, *[-1] * (depth - len(term))] for term in terms], int).T

    def __call__(self, values: Array) -> Array:
        return np.append(self._source(values), 1)[self._factors].prod(axis=0)

    def jacobian(self, values: Array) -> Array:
        return self._partials(np.append(self._source(values), 1)) @ self._source.jacobian(values)

    def curvature(self, values: Array, slopes: Array) -> Array:
        numbers, jacobian = np.append(self._source(values), 1), self._source.jacobian(values)
        pairs = np.zeros((len(numbers), len(numbers)), dtype=complex)
        for both in permutations(range(len(self._factors)), 2):
            others = np.delete(numbers[self._factors], both, axis=0).prod(axis=0)
            np.add.at(pairs, tuple(self._factors[list(both)]), slopes.conj() * others)
        inner = self._source.curvature(values, slopes @ self._partials(numbers).conj())
        return inner + (jacobian.T @ pairs[:-1, :-1] @ jacobian).real

    def _partials(self, numbers: Array) -> Array:
        """Return the terms' derivatives in the source's coefficients."""
        terms = np.arange(self._factors.shape[1])
        partials = np.zeros((len(terms), len(numbers)), dtype=complex)
        for place, positions in enumerate(self._factors):
            partials[terms, positions] += np.delete(numbers[self._factors], place, 0).prod(axis=0)
        return partials[:, :-1]
