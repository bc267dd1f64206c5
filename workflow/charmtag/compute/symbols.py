"""Stand-ins for NumPy arrays, which record what a formula does with them.

A formula may use `+ - * / **` on reals and complex numbers, `<`, `<=`, `>` and `>=`, `& | ~` on
their results, and the NumPy functions in the tables below. Anything else raises TraceError.
"""

import operator
from collections.abc import Callable
from numbers import Number
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from charmtag.compute import operations

if TYPE_CHECKING:
    from charmtag.compute.tracing import Trace

Real = Any  # a symbol, a number, or an array with a number an event
Complex = Any  # the same, and it may be complex


class TraceError(TypeError):
    """A formula does something that no program can repeat."""


class Step(NamedTuple):
    """One recorded operation. `operands` number earlier steps, and k and m are its constants."""

    operation: int
    operands: tuple[int, ...] = ()
    k: float = 0.0
    m: float = 0.0


class _Traced:
    """The base of all symbols: it refuses what cannot be traced, and catches NumPy's calls."""

    __slots__ = ()

    def __bool__(self) -> NoReturn:
        raise TraceError("an `if` cannot depend on an event; use np.where(x < y, a, b)")

    def __eq__(self, other: object) -> NoReturn:
        raise TraceError("reals are not compared with == or !=; use < or >")

    def __float__(self) -> NoReturn:
        raise TraceError("a formula cannot take one event's number; use NumPy's functions")

    def __array_ufunc__(self, function: Any, method: str, *values: Any, **options: Any) -> Any:
        if method != "__call__" or options or function not in _ELEMENTWISE:
            raise TraceError(f"np.{function.__name__} cannot be traced")
        return _ELEMENTWISE[function](*map(_operand, values))

    def __array_function__(self, function: Any, _: Any, values: Any, options: Any) -> Any:
        if options or function not in _OTHERS:
            raise TraceError(f"np.{function.__name__} cannot be traced")
        return _OTHERS[function](*values)


def _operand(value: Any) -> Any:
    """Return a symbol, or a Python number, whose operators defer to a symbol's."""
    if type(value) in _PLAIN:  # most are, and the tests below take much of a trace's time
        return value
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        return value.item()
    if not isinstance(value, _Traced | Number):
        raise TraceError(f"a symbol cannot be combined with a {type(value).__name__}")
    return value


def _is_complex(value: Any) -> bool:
    return isinstance(value, _COMPLEX)


class Symbol(_Traced):
    """A real number for each event, held as `scale` times the result of a step.

    Keeping the scale apart means that constant factors cost no instruction.
    """

    __slots__ = ("scale", "step", "trace")
    imag = 0.0

    def __init__(self, trace: "Trace", step: int, scale: float = 1.0) -> None:
        self.trace, self.step, self.scale = trace, step, scale

    @property
    def real(self) -> "Symbol":
        return self

    def _times(self, factor: float) -> Real:
        return Symbol(self.trace, self.step, self.scale * float(factor)) if factor else 0.0

    def applied(self, operation: int, m: float = 0.0) -> "Symbol":
        return self.trace.record(Step(operation, (self.step,), self.scale, float(m)))

    def __add__(self, other: Complex) -> Complex:
        if type(other) is not Symbol and _is_complex(other := _operand(other)):
            return ComplexSymbol(self + other.real, other.imag)
        if not isinstance(other, Symbol):
            return self.applied(operations.SHIFT, other) if other else self
        if other.step == self.step:
            return Symbol(self.trace, self.step)._times(self.scale + other.scale)
        a, b = (self, other) if self.step < other.step else (other, self)
        step = Step(operations.SUM, (a.step, b.step), 1.0, b.scale / a.scale)
        return self.trace.record(step, a.scale)

    def __mul__(self, other: Complex) -> Complex:
        if type(other) is not Symbol and _is_complex(other := _operand(other)):
            return ComplexSymbol(self * other.real, self * other.imag)
        if not isinstance(other, Symbol):
            return self._times(other)
        step = Step(operations.PRODUCT, tuple(sorted((self.step, other.step))))
        return self.trace.record(step, self.scale * other.scale)

    def __truediv__(self, other: Complex) -> Complex:
        if _is_complex(other := _operand(other)):
            return self * (1 / other)
        if not isinstance(other, Symbol):
            return self._times(np.divide(1, other))
        step = Step(operations.QUOTIENT, (self.step, other.step))
        return self.trace.record(step, self.scale / other.scale)

    def __rtruediv__(self, number: complex) -> Complex:
        return self.trace.record(Step(operations.INVERSE, (self.step,))) * (number / self.scale)

    def __pow__(self, power: Complex) -> Complex:
        return _power(self, power)

    def __rpow__(self, base: float) -> Real:
        return _power(base, self)

    def __neg__(self) -> Real:
        return self._times(-1)

    def __abs__(self) -> "Symbol":
        return self.applied(operations.ABSOLUTE)

    def __sub__(self, other: Complex) -> Complex:
        return self + -other

    def __rsub__(self, other: Complex) -> Complex:
        return -self + other

    def __gt__(self, other: Real) -> "Condition | bool":
        return _is_positive(self - other, operations.POSITIVE)

    def __ge__(self, other: Real) -> "Condition | bool":
        return _is_positive(self - other, operations.NOT_NEGATIVE)

    def __lt__(self, other: Real) -> "Condition | bool":
        return _is_positive(other - self, operations.POSITIVE)

    def __le__(self, other: Real) -> "Condition | bool":
        return _is_positive(other - self, operations.NOT_NEGATIVE)

    __radd__, __rmul__ = __add__, __mul__


class Condition(Symbol):
    """The result of a comparison: 1 where it holds, and 0 elsewhere."""

    __slots__ = ()

    @classmethod
    def of(cls, value: Real) -> "Condition | bool":
        if not isinstance(value, Symbol):
            return bool(value)
        value = value if value.scale == 1 else value.applied(operations.SHIFT)
        return cls(value.trace, value.step)

    def __and__(self, other: "Condition | bool") -> "Condition | bool":
        return Condition.of(self * other)

    def __or__(self, other: "Condition | bool") -> "Condition | bool":
        return Condition.of(self + other - self * other)

    def __invert__(self) -> "Condition | bool":
        return Condition.of(1 - self)

    __rand__, __ror__ = __and__, __or__


def _is_positive(value: Real, test: int) -> Condition | bool:
    if _is_complex(value):
        raise TraceError("complex numbers have no order; compare their real parts or moduli")
    if not isinstance(value, Symbol):
        return bool(value > 0 if test == operations.POSITIVE else value >= 0)
    return Condition.of(value.applied(test))


class ComplexSymbol(_Traced):
    """A complex number for each event. Each of its parts is a Symbol or a constant."""

    __slots__ = ("imag", "real")

    def __init__(self, real: Real, imag: Real) -> None:
        self.real, self.imag = real, imag

    def conjugate(self) -> "ComplexSymbol":
        return ComplexSymbol(self.real, -self.imag)

    def __add__(self, other: Complex) -> "ComplexSymbol":
        other = _operand(other)
        return ComplexSymbol(self.real + other.real, self.imag + other.imag)

    def __mul__(self, other: Complex) -> "ComplexSymbol":
        other = _operand(other)
        return ComplexSymbol(
            self.real * other.real - self.imag * other.imag,
            self.real * other.imag + self.imag * other.real,
        )

    def __truediv__(self, other: Complex) -> "ComplexSymbol":
        return self * (1 / _operand(other))

    def __rtruediv__(self, other: Complex) -> "ComplexSymbol":
        return self.conjugate() * (1 / (self.real**2 + self.imag**2)) * other

    def __pow__(self, power: Complex) -> Complex:
        return _power(self, power)

    def __neg__(self) -> "ComplexSymbol":
        return self * -1

    def __abs__(self) -> Real:
        return np.sqrt(self.real**2 + self.imag**2)

    def __sub__(self, other: Complex) -> "ComplexSymbol":
        return self + -other

    def __rsub__(self, other: Complex) -> "ComplexSymbol":
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


_COMPLEX = (complex, ComplexSymbol)
_PLAIN = {Symbol, float, int, *_COMPLEX}


def _power(base: Complex, power: Complex) -> Complex:
    """A power that is no whole number needs a base above 0, or a complex one."""
    if not isinstance(power := _operand(power), int | float) or power % 1:
        return np.exp(power * np.log(base))
    if power < 0:
        return 1 / _power(base, -power)
    return base * _power(base, power - 1) if power else 1.0


def _where(condition: Any, chosen: Complex, other: Complex) -> Complex:
    chosen, other = _operand(chosen), _operand(other)
    if not isinstance(condition, _Traced):
        return chosen if _operand(condition) else other
    if not isinstance(condition, Condition):
        raise TraceError("np.where needs a comparison first")
    if _is_complex(chosen) or _is_complex(other):
        parts = (
            _where(condition, chosen.real, other.real),
            _where(condition, chosen.imag, other.imag),
        )
        return ComplexSymbol(*parts)
    a, b = map(condition.trace.as_symbol, (chosen, other))
    step = Step(operations.SELECT, (a.step, b.step, condition.step), a.scale, b.scale)
    return condition.trace.record(step)


def _maximum(a: Real, b: Real) -> Real:
    symbol, other = (a, b) if isinstance(a, Symbol) else (b, a)
    if isinstance(symbol, Symbol) and isinstance(other, int | float):
        return symbol.applied(operations.MAXIMUM, other)
    return np.where(a >= b, a, np.where(a < b, b, np.nan))


def _interpolated(x: Symbol, points: Any, values: Any) -> Complex:
    points, values = np.asarray(points, dtype=float), np.asarray(values)
    if points.ndim != 1 or points.shape != values.shape or not (np.diff(points) > 0).all():
        raise TraceError("np.interp needs rising points, and a value for each")
    if np.iscomplexobj(values):
        return ComplexSymbol(
            *(_interpolated(x, points, part) for part in (values.real, values.imag))
        )
    return x.applied(operations.LOOK_UP, x.trace.table(points, values))


def _angle(z: Complex) -> Real:
    """Return the phase of z from the tangent of half the phase, in a form without cancellation."""
    x, y, modulus = z.real, z.imag, abs(z)
    near_cut = np.where(y >= 0, np.pi, -np.pi) - 2 * np.arctan(y / (modulus - x))
    return np.where(x >= 0, 2 * np.arctan(y / np.maximum(modulus + x, 1e-300)), near_cut)


def _complex_root(z: ComplexSymbol) -> Complex:
    """Return the principal root. Its larger part is computed first, to avoid cancellation."""
    large = np.sqrt((abs(z) + abs(z.real)) / 2)
    small = z.imag / np.maximum(2 * large, 1e-300)
    left = ComplexSymbol(abs(small), np.where(z.imag >= 0, large, -large))
    return _where(z.real >= 0, ComplexSymbol(large, small), left)


def _complex_exp(z: ComplexSymbol) -> Complex:
    return ComplexSymbol(np.cos(z.imag), np.sin(z.imag)) * np.exp(z.real)


def _complex_log(z: ComplexSymbol) -> Complex:
    return ComplexSymbol(np.log(abs(z)), _angle(z))


def _instruction(
    operation: int, of_complex: Callable[[Any], Any] | None = None
) -> Callable[[Any], Any]:
    def applied(value: Symbol | ComplexSymbol) -> Any:
        if isinstance(value, Symbol):
            return value.applied(operation)
        if of_complex is None:
            raise TraceError("only sqrt, exp and log of complex numbers can be traced")
        return of_complex(value)

    return applied


_ELEMENTWISE: dict[Any, Callable[..., Any]] = {
    # The operators come here when a NumPy number stands on their left.
    **{np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul},
    **{np.divide: operator.truediv, np.power: _power, np.negative: operator.neg},
    **{np.less: operator.lt, np.less_equal: operator.le},
    **{np.greater: operator.gt, np.greater_equal: operator.ge},
    np.absolute: abs,
    np.square: lambda x: x * x,
    np.conjugate: lambda z: z.conjugate() if _is_complex(z) else z,
    np.maximum: _maximum,
    np.minimum: lambda a, b: -_maximum(-a, -b),
    np.sqrt: _instruction(operations.SQRT, _complex_root),
    np.exp: _instruction(operations.EXP, _complex_exp),
    np.log: _instruction(operations.LOG, _complex_log),
    np.sin: _instruction(operations.SIN),
    np.cos: _instruction(operations.COS),
    np.tan: _instruction(operations.TAN),
    np.arctan: _instruction(operations.ARCTAN),
}
_OTHERS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.interp: _interpolated,
    np.angle: _angle,
    np.real: lambda z: z.real,
    np.imag: lambda z: z.imag,
}
