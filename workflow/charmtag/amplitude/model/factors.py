"""The numbers whose products multiply a model's chains, as functions of a fit's parameters.

They are its named couplings, formulas of those, the ratios of form factors, and the factors of CP
violation and polarisation.

A coupling c has the parameters re(c) and im(c). If it is partly fixed or is bounded, it has
magnitude(c) and phase(c) instead.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from charmtag.amplitude.model.blocks import CpViolation, Polarisation
from charmtag.amplitude.model.chains import Term
from charmtag.amplitude.model.coefficients import (
    Coefficients,
    Computed,
    Couplings,
    Products,
    Stacked,
    to_real,
)
from charmtag.amplitude.model.coupling_keys import FORMULA, PARTS, Coupling, polarisation_factor
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.model.semileptonic import (
    BLOCK,
    FORM_FACTOR_RATIOS,
    FormFactors,
    form_factor_parameter,
)
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.core.seeds import stream
from charmtag.expressions.algebra import parse_algebra
from charmtag.stats.parameters import Parameter, Parameters

_NEARLY_ONE = 0.9999  # at a polarisation of 1, its factors have no derivative
Numbers = Mapping[str, Any]  # parameters and factors by their names, as numbers or jets


class _Factor(NamedTuple):
    """A `value` of its own `parameters`, and of the factors that it `needs`."""

    value: Callable[[Numbers], Any]
    parameters: Sequence[Parameter] = ()
    needs: Collection[str] = ()


def cp_parameter(amplitude: str, part: str) -> str:
    return f"{amplitude}.cp_{part}"


def polarisation_parameter(model: Model, axis: str) -> str:
    return f"{model.parent.name}.polarisation_{axis}"


def with_charge(model: Model, term: Term, charge: int) -> Term:
    """Add the factor of CP violation to a term, if its amplitude has one."""
    has_factor = model.amplitudes[term[0]].cp_violation
    return (*term, f"({term[0]} for {charge:+d})") if has_factor else term


class Factors:
    """`couplings` are the stated ones of the amplitudes, whose file may give fractions instead.

    Without them, such an amplitude gets some magnitude within its bounds.
    """

    def __init__(self, model: Model, couplings: Array | None = None) -> None:
        self._model, self._named = model, model.named_couplings
        self._stated = {name: coupling.value for name, coupling in self._named.items()}
        for position, (name, one) in enumerate(model.amplitudes.items()):
            if couplings is not None:
                self._stated[name] = complex(couplings[position])
            elif one.fraction is not None:
                self._stated[name] = one.with_value(np.exp(1j * (one.phase or 0.0))).value

    @cached_property
    def couplings(self) -> dict[str, Coupling]:
        """Those that the model uses. A factor that two of them can trade is fixed in one.

        That is the reference among the amplitudes. Unless the file fixes enough, it is the first of
        a resonance's waves, and the largest of its terms.
        """
        model, used = self._model, self._needed(self._table(self._named), self._model.terms)
        couplings = {name: coupling for name, coupling in self._named.items() if name in used}
        couplings[model.reference] = _fixed(couplings[model.reference], PARTS)
        for members in model.coupling_sets:
            free = [name for name, one in members.items() if name in used and not one.equals]
            if free and (before := self._flat_directions(couplings)):
                anchor = self._anchor(free)
                for parts in (PARTS, PARTS[:1], PARTS[1:]):
                    trial = couplings | {anchor: _fixed(couplings[anchor], parts)}
                    if self._flat_directions(trial) == before - len(parts):
                        couplings = trial
                        break
        return couplings

    def coefficients(self, terms: Sequence[Term]) -> Coefficients:
        """Return the products `terms`, with only those parameters on which they depend."""
        return self._products(self.couplings, terms)

    def by_charge(self, terms: Sequence[Term]) -> list[Coefficients]:
        """Return the coefficients of some of the model's terms, for each of its `charges`."""
        return [
            self.coefficients([with_charge(self._model, term, charge) for term in terms])
            for charge in self._model.charges
        ]

    def values(self, terms: Sequence[Term]) -> Array:
        """Return the products `terms` at the stated values."""
        reference = self._model.reference
        couplings = self._named | {reference: _fixed(self._named[reference], PARTS)}
        return self._products(couplings, terms).at({})

    def gauge(self, amplitudes: Collection[str]) -> Couplings | None:
        """Return the couplings of some amplitudes, if nothing holds their size and phase."""
        reference = self._model.reference
        others = [self._named[name] for name in amplitudes if name != reference]
        if any(one.fixed or one.bounds or one.equals for one in others):
            return None
        return Couplings({name: self._stated[name] for name in amplitudes}, reference)

    def stated_at(self, values: Mapping[str, float]) -> Model:
        """Return the model file with the parameters at `values`, and with all that was fixed."""
        model, couplings = (
            self._model,
            self.couplings | {self._model.reference: self._named[self._model.reference]},
        )
        numbers = self.coefficients([(name,) for name in couplings]).at(values)
        changed = {
            name: coupling.with_value(number)
            for (name, coupling), number in zip(couplings.items(), numbers, strict=True)
        }
        for name, amplitude in model.amplitudes.items():
            if stated := amplitude.cp_violation:
                parts: dict[str, float] = {
                    p: values.get(cp_parameter(name, p), getattr(stated, p)) for p in PARTS
                }
                moved = {"cp_violation": stated.model_copy(update=parts)}
                changed[name] = changed[name].model_copy(update=moved)
        fitted = model.with_named(changed)
        if model.form_factors:
            fitted = fitted.model_copy(update={BLOCK: model.form_factors.at(values)})
        if not (vector := model.polarisation):
            return fitted
        axes: dict[str, float] = {
            a: values.get(polarisation_parameter(model, a), getattr(vector, a)) for a in vector.axes
        }
        return fitted.model_copy(update={"polarisation": vector.model_copy(update=axes)})

    def _anchor(self, names: Sequence[str]) -> str:
        sizes = np.abs([self._stated[name] for name in names])
        owner, _, key = names[0].rpartition(".")
        if key in self._model.resonances[owner].waves:  # each wave has another unit
            return names[int(np.argmax(sizes > 0))]
        largest = np.flatnonzero(np.isclose(sizes, sizes.max()))
        return names[largest[len(largest) // 2]]

    def _flat_directions(self, couplings: Mapping[str, Coupling]) -> int:
        """Count the moves that change nothing but the terms' common factor, at a random point."""
        coefficients = self._products(couplings, list(self._model.terms))
        parameters = coefficients.parameters
        values, free = parameters.start.copy(), parameters.positions(parameters.free)
        values[free] = stream(0, "gauge").uniform(0.2, 0.5, len(free))
        common = np.outer(coefficients(values), [1, 1j])
        moves = to_real(np.hstack([coefficients.jacobian(values)[:, free], common]).T)
        return len(moves) - int(np.linalg.matrix_rank(moves))

    def _products(self, couplings: Mapping[str, Coupling], terms: Sequence[Term]) -> Coefficients:
        table, reference = self._table(couplings), self._model.reference
        wanted = list(dict.fromkeys(factor for term in terms for factor in term))
        plain = [name for name in wanted if name in couplings and _is_cartesian(couplings[name])]
        fixed = [name for name in plain if couplings[name].is_fixed]
        linear = Couplings({name: self._stated[name] for name in plain}, reference, fixed)
        if list(terms) == [(name,) for name in plain]:
            return linear
        others = [name for name in wanted if name not in plain]
        needed = self._needed(table, [tuple(others)])
        parameters = Parameters(one for name in needed for one in table[name].parameters)

        def evaluated(values: list[Any]) -> list[Any]:
            numbers = dict(zip(parameters, values, strict=True))
            for name in needed:
                numbers[name] = table[name].value(numbers)
            return [numbers[name] for name in others]

        source = Stacked([linear, Computed(parameters, evaluated)]) if others else linear
        positions = {name: position for position, name in enumerate(plain + others)}
        return Products(source, [[positions[factor] for factor in term] for term in terms])

    @staticmethod
    def _needed(table: Mapping[str, _Factor], terms: Iterable[Term]) -> list[str]:
        """Return the factors of the `terms`, each after those that it needs."""
        found: list[str] = []
        for name in dict.fromkeys(factor for term in terms for factor in term):
            found += [*Factors._needed(table, [tuple(table[name].needs)]), name]
        return list(dict.fromkeys(found))

    def _table(self, couplings: Mapping[str, Coupling]) -> dict[str, _Factor]:
        model = self._model
        table = {name: self._of_coupling(name, coupling) for name, coupling in couplings.items()}
        for name in {name for term in model.terms for name in term[1:] if name.startswith(FORMULA)}:
            table[name] = self._of_formula(name.removeprefix(FORMULA))
        for name, amplitude in model.amplitudes.items():
            if violation := amplitude.cp_violation:
                table |= _of_cp_violation(model, name, violation)
        if model.form_factors:
            table |= _of_form_factors(model.form_factors)
        return table | (_of_polarisation(model, model.polarisation) if model.polarisation else {})

    def _of_formula(self, text: str) -> _Factor:
        formula = parse_algebra(text)
        return _Factor(formula, needs=sorted(formula.names & self._named.keys()))

    def _of_coupling(self, name: str, coupling: Coupling) -> _Factor:
        if coupling.equals:
            return self._of_formula(coupling.equals)
        value = self._stated[name]
        if _is_cartesian(coupling):
            parts = [
                Parameter(f"{part}({name})", number, is_fixed=coupling.is_fixed)
                for part, number in (("re", value.real), ("im", value.imag))
            ]
            return _Factor(lambda x: x[parts[0].name] + 1j * x[parts[1].name], parts)
        magnitude, phase = coupling.polar(value) if value else (0.0, coupling.phase or 0.0)
        if not np.isclose(abs(magnitude), abs(value)):
            raise InputError(
                f"{name}: its fraction gives the magnitude {abs(value):.4g}; widen its bounds"
            )
        unbounded = (-np.inf, np.inf)
        parts = [
            Parameter(
                f"{p}({name})", x, 1.0, coupling.bounds.get(p, unbounded), p in coupling.fixed
            )
            for p, x in zip(PARTS, (magnitude, phase), strict=True)
        ]
        return _Factor(lambda x: x[parts[0].name] * np.exp(1j * x[parts[1].name]), parts)


def memberships(model: Model) -> list[Array]:
    """Return a matrix (chains, amplitudes) for each charge, with the chains' other factors."""
    belongs = np.array(
        [[one.amplitude == name for name in model.amplitudes] for one in model.chains]
    )
    factors = Factors(model)
    inner = ([with_charge(model, one.term, q)[1:] for one in model.chains] for q in model.charges)
    return [belongs * (factors.values(terms)[:, None] if any(terms) else 1.0) for terms in inner]


def _is_cartesian(coupling: Coupling) -> bool:
    return not coupling.equals and (coupling.is_fixed or not coupling.is_polar)


def _fixed(coupling: Coupling, parts: Iterable[str]) -> Coupling:
    return coupling.model_copy(update={"fixed": sorted({*coupling.fixed, *parts})})


def _of_parameter(parameter: Parameter) -> _Factor:
    """A real parameter is a factor too, under its own name, so that it can be quoted."""
    return _Factor(lambda numbers: numbers[parameter.name], [parameter])


def _of_form_factors(stated: FormFactors) -> dict[str, _Factor]:
    ratios = (
        Parameter(form_factor_parameter(key), getattr(stated, key), is_fixed=key in stated.fixed)
        for key in FORM_FACTOR_RATIOS
    )
    return {ratio.name: _of_parameter(ratio) for ratio in ratios}


def _of_cp_violation(model: Model, name: str, violation: CpViolation) -> dict[str, _Factor]:
    size, angle = parameters = [
        Parameter(cp_parameter(name, p), getattr(violation, p), is_fixed=p in violation.fixed)
        for p in PARTS
    ]

    def value(charge: int, numbers: Numbers) -> Any:
        return (1 + charge * numbers[size.name]) * np.exp(1j * charge * numbers[angle.name])

    return {one.name: _of_parameter(one) for one in parameters} | {
        with_charge(model, (name,), charge)[1]: _Factor(partial(value, charge), parameters)
        for charge in model.charges
    }


def _of_polarisation(model: Model, vector: Polarisation) -> dict[str, _Factor]:
    """The root of the density matrix 1 + P·σ is n + P·σ/2n, with 2n² = 1 + √(1 − P²)."""
    parameters = {}
    for axis in vector.axes:
        value, reach = getattr(vector, axis), max(_NEARLY_ONE, abs(getattr(vector, axis)))
        name, is_fixed = polarisation_parameter(model, axis), axis not in vector.floating
        parameters[axis] = Parameter(name, value, 1.0, (-reach, reach), is_fixed)

    def unit(numbers: Numbers) -> Any:
        # Fixed components enter as plain numbers, since at P = 1 there is no derivative.
        parts = [one.value if one.is_fixed else numbers[one.name] for one in parameters.values()]
        return np.sqrt((1 + np.sqrt(1 + 0j - sum(part * part for part in parts))) / 2)

    def pauli(name: str, numbers: Numbers) -> Any:
        return numbers[name] / (2 * unit(numbers))

    components = list(parameters.values())
    table = {
        polarisation_factor(a): _Factor(partial(pauli, one.name), components)
        for a, one in parameters.items()
    }
    table[polarisation_factor("")] = _Factor(unit, components)
    return table | {one.name: _of_parameter(one) for one in components}
