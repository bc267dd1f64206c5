"""Cuts and formulas over table columns, in Python's or ROOT's spelling.

An expression is parsed and then interpreted from an allow-list; it is never executed.
A name is a column, or a four-vector held in the columns NAME_e, NAME_px, NAME_py, NAME_pz.
"""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, reduce
from typing import Annotated, Any

import numpy as np
import pydantic

from charmtag import kinematics
from charmtag.arrays import Array, Table, length
from charmtag.descriptors import parse_decay
from charmtag.errors import InputError, suggest
from charmtag.particles import species
from charmtag.topology import decay_code


def _of_sum(quantity: Callable[[Array], Array]) -> Callable[..., Array]:
    def of_sum(*vectors: Array) -> Array:
        if any(np.ndim(vector) != 2 or np.shape(vector)[1] != 4 for vector in vectors):
            raise ValueError("mass, momentum, pt, energy and cos_theta take four-vectors")
        return quantity(reduce(np.add, vectors))

    return of_sum


def _decay(text: str) -> int:
    decay = parse_decay(text)
    return decay_code(decay.parent, decay.daughters)


# name: (function, number of arguments, or None for one or more)
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    "abs": (np.abs, 1),
    "fabs": (np.abs, 1),
    "sqrt": (np.sqrt, 1),
    "exp": (np.exp, 1),
    "log": (np.log, 1),
    "sin": (np.sin, 1),
    "cos": (np.cos, 1),
    "acos": (np.arccos, 1),
    "atan2": (np.arctan2, 2),
    "pow": (np.float_power, 2),
    "power": (np.float_power, 2),
    "min": (lambda *values: reduce(np.minimum, values), None),
    "max": (lambda *values: reduce(np.maximum, values), None),
    "where": (np.where, 3),
    "mass": (_of_sum(kinematics.mass), None),
    "momentum": (_of_sum(kinematics.momentum), None),
    "pt": (_of_sum(kinematics.transverse_momentum), None),
    "energy": (_of_sum(lambda p4: p4[:, 0]), None),
    "cos_theta": (_of_sum(kinematics.cos_theta), None),
    "with_mass": (lambda p4, mass: kinematics.on_shell(p4[:, 1:], mass), 2),
}
_CONSTANTS: dict[str, Callable[[str], float]] = {
    "pdg_mass": lambda name: species(name).mass,
    "decay": _decay,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.true_divide,
    ast.Mod: np.fmod,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.Invert: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
# ROOT's ! binds as tightly as Python's ~, not as loosely as its `not`.
_ROOT_SPELLING = {"&&": " and ", "||": " or ", "!": "~", "^": "**", "\n": " "}
_TOKENS = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|(?:TMath|std)::\w+|&&|\|\||!(?!=)|\^|\n|#""")

Formula = Callable[[Table], Any]


def _python_spelling(match: re.Match[str]) -> str:
    token = match.group()
    if token == "#":
        raise ValueError("put a name that holds '#' between `backticks`")
    if token.startswith("`"):
        return f"branch({token[1:-1]!r})"
    if token.startswith(("TMath::", "std::")):
        return token.split("::")[1].lower()
    return _ROOT_SPELLING.get(token, token)


class Expression:
    """A parsed expression.

    >>> Expression("fabs(x) < 2 && !(x == 0)")({"x": np.array([-1, 0, 3])}).tolist()
    [True, False, False]
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.names: set[str] = set()
        try:
            tree = ast.parse(_TOKENS.sub(_python_spelling, text).strip(), mode="eval")
            self._formula = self._build(tree.body)
        except SyntaxError:
            raise ValueError(f"cannot read '{text}'; check its operators and brackets") from None
        except ValueError as error:
            raise ValueError(f"cannot read '{text}': {error}") from None

    def __call__(self, table: Table) -> Array:
        """Return one number a row."""
        try:
            with np.errstate(all="ignore"):
                value = np.asarray(self._formula(table))
            if value.ndim > 1:
                raise ValueError("it gives several numbers a row; index it, or take its mass()")
        except (ValueError, IndexError, TypeError) as error:
            raise InputError(f"cannot evaluate '{self.text}': {error}") from None
        return np.broadcast_to(value, (length(table),))

    def number(self, values: Mapping[str, float]) -> float:
        """Evaluate an expression of named numbers."""
        return float(self({"": np.zeros(1)} | {key: np.array([n]) for key, n in values.items()})[0])

    def passes(self, table: Table) -> Array:
        value = self(table)
        return (value != 0) & (value == value)

    def columns(self, available: Collection[str]) -> set[str]:
        """Return the columns that the expression reads, or raise ValueError if one is missing."""
        needed = set()
        for name in sorted(self.names):
            if name in available:
                needed.add(name)
            elif all(column in available for column in kinematics.vector_columns(name)):
                needed.update(kinematics.vector_columns(name))
            else:
                vectors = [column[:-3] for column in available if column.endswith("_px")]
                raise ValueError(f"'{name}' is missing; {suggest(name, [*available, *vectors])}")
        return needed

    def _build(self, node: ast.expr) -> Formula:
        match node:
            case ast.Constant(value=int() | float() as number):
                return lambda _: number
            case ast.Name(id="true" | "false" as word):
                return lambda _: word == "true"
            case ast.Name(id=name) | ast.Call(ast.Name("branch"), [ast.Constant(str(name))], []):
                self.names.add(name)
                return lambda table: _look_up(table, name)
            case ast.Subscript(value=array, slice=ast.Constant(value=int(index))):
                return self._apply(lambda values: _element(values, index), [array])
            case ast.UnaryOp(op=operator, operand=operand):
                return self._apply(_OPERATORS[type(operator)], [operand])
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._apply(_OPERATORS[type(operator)], [left, right])
            case ast.BoolOp(op=operator, values=values):
                return self._apply(lambda *each: reduce(_OPERATORS[type(operator)], each), values)
            case ast.Compare(left, operators, rest) if {*map(type, operators)} <= {*_OPERATORS}:
                return self._apply(lambda *each: _compare(operators, each), [left, *rest])
            case ast.Call(ast.Name(name), [ast.Constant(str(text))], []) if name in _CONSTANTS:
                constant = _CONSTANTS[name](text)
                return lambda _: constant
            case ast.Call(ast.Name(name), arguments, []) if name not in _CONSTANTS:
                return self._apply(_function(name, len(arguments)), arguments)
            case ast.BinOp(op=ast.BitAnd() | ast.BitOr()):
                raise ValueError("& and | bind too tightly for cuts; write && and ||")
        raise ValueError(f"'{ast.unparse(node)}' is not allowed in an expression")

    def _apply(self, function: Callable[..., Any], nodes: list[ast.expr]) -> Formula:
        arguments = [self._build(node) for node in nodes]
        return lambda table: function(*(argument(table) for argument in arguments))


def _function(name: str, count: int) -> Callable[..., Any]:
    if name not in _FUNCTIONS:
        raise ValueError(f"unknown function '{name}'; {suggest(name, [*_FUNCTIONS, *_CONSTANTS])}")
    function, wanted = _FUNCTIONS[name]
    if count == 0 or wanted not in (None, count):
        raise ValueError(f"{name} takes {wanted or 'one or more'} arguments, not {count}")
    return function


def _element(values: Array, index: int) -> Array:
    """Index each row; past the end of a row there is NaN, which passes no cut."""
    if np.ndim(values) < 2:
        raise ValueError("it indexes a plain number; remove an index")
    if index < values.shape[1]:
        return values[:, index]
    return np.full((len(values), *values.shape[2:]), np.nan)


def _compare(operators: list[ast.cmpop], values: tuple[Any, ...]) -> Any:
    steps = zip(operators, values, values[1:], strict=False)
    return reduce(np.logical_and, [_OPERATORS[type(op)](a, b) for op, a, b in steps])


def _look_up(table: Table, name: str) -> Array:
    if name not in table:
        return kinematics.vector_from(table, name)
    column = table[name]
    # Small and unsigned integers would overflow, and single precision would round the limits.
    return column.astype(float if column.dtype.kind == "f" else np.int64, copy=False)


@cache
def parse(text: str) -> Expression:
    return Expression(text)


_ALIASES: ContextVar[Mapping[str, object]] = ContextVar("aliases")
_WORDS = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|(?<![\w.:])[A-Za-z_]\w*\b(?!\s*[(:])""")


@contextmanager
def using_aliases(aliases: Mapping[str, object]) -> Iterator[None]:
    """Write the aliases out in every expression of the settings that are checked meanwhile."""
    token = _ALIASES.set(aliases)
    try:
        yield
    finally:
        _ALIASES.reset(token)


def _written_out(text: str, outer: tuple[str, ...] = ()) -> str:
    aliases = _ALIASES.get({})

    def replaced(match: re.Match[str]) -> str:
        name = match.group()
        if name in outer:
            raise ValueError(f"the alias '{name}' uses itself; remove the loop")
        if name not in aliases:
            return name
        return f"({_written_out(str(aliases[name]), (*outer, name))})"

    return _WORDS.sub(replaced, text)


def _readable(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError("this must be an expression; put it in quotes")
    return parse(_written_out(str(value).lower() if isinstance(value, bool) else str(value))).text


# An expression in a settings file.
Formulated = Annotated[str, pydantic.BeforeValidator(_readable)]
