"""Formulas of complex numbers, spelled like cuts: lineshapes, and ties between couplings.

They too are interpreted from an allow-list. Their values may be numbers, arrays, or anything else
that NumPy's functions accept, such as the symbols of a trace.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any

import numpy as np

from charmtag.core.errors import shortened, suggest
from charmtag.expressions import spelling

Values = Mapping[str, Any]
_Function = Callable[[Values], Any]
CONSTANTS = {"i": 1j, "pi": np.pi}  # unless the values have these names
_MOST_FACTORS = 64  # a higher power is not multiplied out


def _power(base: Any, power: Any) -> Any:
    if isinstance(power, float) and abs(power) > _MOST_FACTORS:
        return np.exp(power * np.log(base))
    return base**power


def _real_only(function: Callable[..., Any]) -> Callable[..., Any]:
    """Refuse complex arrays, which NumPy would take but a traced program does not."""

    def applied(*values: Any) -> Any:
        if any(isinstance(value, np.ndarray) and value.dtype == complex for value in values):
            raise TypeError
        return function(*values)

    return applied


_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.Pow: _power},
    ast.USub: operator.neg,
    ast.UAdd: lambda x: x,
}
_COMPARISONS = {ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater}
_COMPARISONS[ast.GtE] = np.greater_equal
_SMOOTH: dict[str, Callable[..., Any]] = {
    **{"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "abs": abs},
    **{name: _real_only(getattr(np, name)) for name in ("sin", "cos", "tan")},
    "atan": _real_only(np.arctan),
    "re": lambda z: z.real,
    "im": lambda z: z.imag,
    "conj": lambda z: z.real - 1j * z.imag,
    "arg": lambda z: np.log(z + 0j).imag,
    "pow": _power,
    "pi": lambda: np.pi,
}
_CHOICES: dict[str, Callable[..., Any]] = {
    "min": _real_only(np.minimum),
    "max": _real_only(np.maximum),
    "where": np.where,
}
_ARGUMENTS = {"pi": 0, "pow": 2, "min": 2, "max": 2, "where": 3}  # the others take one


class Algebra:
    """A parsed formula, with the `names` that it reads.

    >>> Algebra("2 * conj(a) * i^2")({"a": 1 + 1j})
    (-2+2j)
    """

    def __init__(self, text: str) -> None:
        self.text, self.has_conditions = text, False
        self.names: set[str] = set()
        try:
            self._function = self._build(spelling.syntax_tree(text))
        except ValueError as error:
            raise ValueError(f"cannot read '{shortened(text)}': {error}") from None

    def __call__(self, values: Values) -> Any:
        with np.errstate(all="ignore"):
            return self._function({**CONSTANTS, **values})

    def check(self, values: Values) -> Any:
        """Evaluate it on numbers or arrays, and raise ValueError with the remedy if that fails."""
        for name in sorted(self.names - values.keys() - CONSTANTS.keys()):
            raise ValueError(f"unknown name '{name}'; {suggest(name, values)}")
        try:
            return self(values)
        except TypeError:
            raise ValueError(
                "comparisons, min, max, sin, cos, tan and atan take real numbers; use re() or abs()"
            ) from None
        except ArithmeticError:
            raise ValueError("it overflows or divides by 0; check its numbers") from None

    def _build(self, node: ast.expr) -> _Function:
        if (name := _name(node)) is not None:
            self.names.add(name)
            return operator.itemgetter(name)
        match node:
            case ast.Constant(value=int() | float() | complex() as number) if abs(number) < 1e300:
                return lambda _: number * 1.0
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
                return self._apply(_OPERATORS[type(sign)], [operand])
            case ast.BinOp(left, operation, right) if type(operation) in _OPERATORS:
                return self._apply(_OPERATORS[type(operation)], [left, right])
            case ast.IfExp(ast.Call(ast.Name(spelling.THEN), [chosen]), test, other):
                return self._where(test, chosen, other)
            case ast.IfExp(test, chosen, other) | ast.Call(
                ast.Name("where"), [test, chosen, other], []
            ):
                return self._where(test, chosen, other)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name.removeprefix(spelling.OF_A_LIBRARY).lower(), arguments)
        raise ValueError(f"{_shown(node)} is not allowed in a formula")

    def _call(self, name: str, arguments: list[ast.expr]) -> _Function:
        known = _SMOOTH | _CHOICES
        if name not in known:
            raise ValueError(f"unknown function '{name}'; {suggest(name, known)}")
        if len(arguments) != (wanted := _ARGUMENTS.get(name, 1)):
            raise ValueError(f"{name} takes {wanted} arguments, not {len(arguments)}")
        self.has_conditions |= name in _CHOICES
        return self._apply(known[name], arguments)

    def _where(self, test: ast.expr, chosen: ast.expr, other: ast.expr) -> _Function:
        self.has_conditions = True
        holds, first, second = self._condition(test), self._build(chosen), self._build(other)
        return lambda values: np.where(holds(values), first(values), second(values))

    def _condition(self, node: ast.expr) -> _Function:
        match node:
            case ast.Compare(left, [test], [right]) if type(test) in _COMPARISONS:
                return self._apply(_real_only(_COMPARISONS[type(test)]), [left, right])
            case ast.BoolOp(op=join, values=parts):
                tests = [*map(self._condition, parts)]
                joined = operator.and_ if isinstance(join, ast.And) else operator.or_
                return lambda values: reduce(joined, (test(values) for test in tests))
        raise ValueError(f"{_shown(node)} is no condition; compare two numbers with < or >")

    def _apply(self, function: Callable[..., Any], nodes: list[ast.expr]) -> _Function:
        arguments = [*map(self._build, nodes)]
        return lambda values: function(*(argument(values) for argument in arguments))


def _name(node: ast.expr) -> str | None:
    """Return the name that a node is: a plain one, one with dots, or one between backticks."""
    match node:
        case ast.Name(id=name) | ast.Call(ast.Name(spelling.BRANCH), [ast.Constant(str(name))], []):
            return name
        case ast.Attribute(value=owner, attr=member) if (start := _name(owner)) is not None:
            return f"{start}.{member}"
    return None


def _shown(node: ast.expr) -> str:
    return shortened(ast.unparse(node).replace(spelling.BRANCH, ""))


@cache
def parse_algebra(text: str) -> Algebra:
    """Return the parsed formula, from a cache, or raise ValueError with the remedy."""
    return Algebra(text)
