"""Turning a syntax tree into a function of a table.

A name is a column, or a four-vector held in several, such as NAME_e, NAME_px, NAME_py, NAME_pz.
"""

import ast
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from charmtag.core.arrays import Array, length
from charmtag.core.errors import InputError, shortened, suggest
from charmtag.expressions import differences, functions, spelling, vectors
from charmtag.expressions.functions import CONSTANTS, OPERATORS

Values = dict[str, Any]  # a table, which may also hold lists and four-vectors
Formula = Callable[[Values], Any]


class Expression:
    """A parsed expression.

    >>> Expression("fabs(x) < 2 && !(x == 0)")({"x": np.array([-1, 0, 3])}).tolist()
    [True, False, False]
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.names: set[str] = set()
        try:
            self._formula = self._build(spelling.syntax_tree(text))
        except ValueError as error:
            raise ValueError(f"cannot read '{shortened(text)}': {error}") from None

    def __call__(self, table: Values) -> Array:
        """Evaluate the expression on a table, and return an array of shape (rows,)."""
        return differences.watched(self.text, partial(self._values, table), np.nan)

    def _values(self, table: Values) -> Array:
        try:
            with np.errstate(all="ignore"):
                value = np.asarray(vectors.one_number(self._formula(table)))
                return np.broadcast_to(value, (length(table),))
        except (ValueError, IndexError, TypeError, ArithmeticError) as error:
            raise InputError(f"cannot evaluate '{shortened(self.text)}': {_why(error)}") from None

    def number(self, values: Mapping[str, float]) -> float:
        """Evaluate an expression of named numbers."""
        return float(
            self({"": np.zeros(1)} | {key: np.array([value]) for key, value in values.items()})[0]
        )

    def passes(self, table: Values) -> Array:
        """Return the mask of the rows in which the expression is neither 0 nor NaN."""
        return differences.watched(self.text, lambda: functions.is_true(self._values(table)), False)

    def columns(self, available: Collection[str]) -> set[str]:
        """Return the columns that the expression reads, or raise ValueError if one is missing."""
        needed = set()
        for name in sorted(self.names):
            if name in available:
                needed.add(name)
            elif endings := vectors.stored_as(name, available):
                needed.update(name + ending for ending in endings)
            elif members := [column for column in available if column.startswith(f"{name}.")]:
                raise ValueError(f"'{name}' is an object; name a member, such as '{min(members)}'")
            else:
                known = [*available, *vectors.stored_names(available)]
                raise ValueError(f"'{name}' is missing; {suggest(name, known)}")
        return needed

    def _build(self, node: ast.expr, member: str = "") -> Formula:
        """Return the function that evaluates `node`.

        `member` is the text that follows the node, such as .fE, and is part of the column's name.
        """
        match node:
            case ast.Name(id=name) | ast.Call(
                ast.Name(spelling.BRANCH), [ast.Constant(str(name))], []
            ):
                self.names.add(name + member)
                return partial(vectors.look_up, name=name + member)
            case ast.Attribute(value=owner, attr=name) if not name.startswith("__"):
                return self._build(owner, f".{name}{member}")
            case ast.Subscript(value=array, slice=index):
                values, position = self._build(array, member), self._build(index)
                from_end = isinstance(index, ast.UnaryOp) and isinstance(index.op, ast.USub)
                return lambda table: functions.element(values(table), position(table), from_end)
        if member:
            raise ValueError(f"'{member}' follows no branch; a method needs brackets, as in .M()")
        return self._call(node) if isinstance(node, ast.Call) else self._operation(node)

    def _operation(self, node: ast.expr) -> Formula:
        match node:
            case ast.Constant(value=int() | float() as number):
                if isinstance(number, int) and number >= 2**63:
                    raise ValueError("a whole number is too large; write it like 1e20")
                return lambda _: number
            case ast.UnaryOp(operand=ast.UnaryOp(operand=operand)) if spelling.is_tilde(node):
                return self._apply(functions.tilde, [operand])
            case ast.UnaryOp(op=operator, operand=operand):
                return self._apply(OPERATORS[type(operator)], [operand])
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return self._apply(OPERATORS[type(operator)], [left, right])
            case ast.BoolOp(op=operator, values=values):
                return self._apply(OPERATORS[type(operator)], values)
            case ast.Compare(left, operators, rest) if {*map(type, operators)} <= {*OPERATORS}:
                sides = [self._compared(side) for side in (left, *rest)]
                return lambda table: _compare(operators, [side(table) for side in sides])
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [choices]):
                return self._membership(left, choices, isinstance(operator, ast.In))
            case ast.IfExp(ast.Call(ast.Name(spelling.THEN), [chosen]), test, other):
                return self._apply(functions.where, [test, chosen, other])
            case ast.IfExp(test, chosen, other):
                return self._apply(functions.where, [test, chosen, other])
        raise _not_allowed(node)

    def _call(self, node: ast.Call) -> Formula:
        match node:
            case ast.Call(ast.Name(name), [ast.Constant(str(text))], []) if name in CONSTANTS:
                constant = CONSTANTS[name](text)
                return lambda _: constant
            case ast.Call(ast.Name(name), [first, second], []) if name.lower() == "alt":
                value, other = differences.keeping_rows()(self._build(first)), self._build(second)
                return lambda table: functions.function(name, 2)(value(table), other(table))
            case ast.Call(ast.Name(name), arguments, []):
                return self._apply(functions.function(name, len(arguments)), arguments)
            case ast.Call(ast.Attribute(owner, name), arguments, []):
                method = functions.function(name, 1 + len(arguments))
                return self._apply(method, [owner, *arguments])
        raise _not_allowed(node)

    def _compared(self, node: ast.expr) -> Formula:
        if isinstance(node, ast.Constant) and isinstance(text := node.value, str):
            return lambda _: text
        return self._build(node)

    def _membership(self, left: ast.expr, choices: ast.expr, is_in: bool) -> Formula:
        # (401) is a number, not a tuple
        listed = choices.elts if isinstance(choices, ast.Tuple | ast.List | ast.Set) else [choices]
        value, others = self._build(left), [self._compared(choice) for choice in listed]
        join, test = (ast.Or, ast.Eq) if is_in else (ast.And, ast.NotEq)

        def is_member(table: Values) -> Any:
            values = value(table)
            return OPERATORS[join](
                not is_in, *(OPERATORS[test](values, other(table)) for other in others)
            )

        return is_member

    def _apply(self, function: Callable[..., Any], nodes: list[ast.expr]) -> Formula:
        arguments = [self._build(node) for node in nodes]
        return lambda table: function(*(argument(table) for argument in arguments))


def _not_allowed(node: ast.expr) -> ValueError:
    text = shortened(ast.unparse(node).replace(spelling.BRANCH, ""))
    return ValueError(f"{text} is not allowed in an expression")


def _compare(operators: list[ast.cmpop], values: list[Any]) -> Any:
    steps = zip(operators, values, values[1:], strict=False)
    first, *rest = (OPERATORS[type(op)](a, b) for op, a, b in steps)
    return OPERATORS[ast.And](first, *rest) if rest else first


def _why(error: Exception) -> str:
    if isinstance(error, TypeError):
        return "it mixes numbers with a text, an array or a four-vector"
    reason = str(error).strip().partition("\n")[0]
    return "it combines arrays of different lengths" if "broadcast" in reason else reason


@cache
def parse(text: str) -> Expression:
    """Return the parsed expression, from a cache, or raise ValueError with the remedy."""
    return Expression(text)
