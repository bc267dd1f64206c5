"""The quantities that a cut compares with fixed values."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from charmtag.expressions import parse
from charmtag.expressions.spelling import syntax_tree

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_ENERGY_FUNCTIONS = ("mass", "momentum", "pt", "energy", "pdg_mass")
_ENERGY_ENDINGS = ("_mass", "_mbc", "_mrec", "_delta_e", "_delta_m", "_energy", "_pion_p")


def _comparisons(node: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Look through the logic of a condition, but not into the arguments of functions."""
    match node:
        case ast.BoolOp(values=parts):
            for part in parts:
                yield from _comparisons(part)
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield from _comparisons(operand)
        case ast.Compare(left, operators, rest):
            for operator, sides in zip(operators, pairwise([left, *rest]), strict=True):
                if isinstance(operator, _ORDERINGS):
                    yield sides


def thresholds(condition: str, parameters: Sequence[Mapping[str, float]]) -> dict[str, list[float]]:
    """Return each quantity that `condition` compares, with the values it is compared to.

    `parameters` holds the sets of values that an optimised cut's parameters take.

    >>> thresholds("1 < x < 2 && !(y > top) || a < b", [{"top": 3}, {"top": 4}])
    {'x': [1.0, 2.0], 'y': [3.0, 4.0], 'a - b': [0.0]}
    """
    limits: dict[str, set[float]] = {}
    known = parameters[0].keys() if parameters else set()
    for left, right in _comparisons(syntax_tree(condition)):
        sides = [parse(ast.unparse(side)) for side in (left, right)]
        varying = [side for side in sides if side.names - known]
        if len(varying) == 2:
            limits.setdefault(ast.unparse(ast.BinOp(left, ast.Sub(), right)), set()).add(0.0)
        elif varying:
            fixed = sides[1 - sides.index(varying[0])]
            values = {fixed.number(chosen) for chosen in parameters or [{}]}
            limits.setdefault(varying[0].text, set()).update(values)
    return {quantity: sorted(values) for quantity, values in limits.items()}


def _is_energy(node: ast.expr) -> bool:
    match node:
        case ast.Name(name):
            return name.endswith(_ENERGY_ENDINGS)
        case ast.Call(ast.Name("abs" | "min" | "max"), arguments):
            return any(map(_is_energy, arguments))
        case ast.Call(ast.Name("where"), [_, chosen, _]):
            return _is_energy(chosen)
        case ast.Call(ast.Name(name)):
            return name in _ENERGY_FUNCTIONS
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _is_energy(left) or _is_energy(right)
    return False


def is_in_gev(quantity: str) -> bool:
    """Whether its functions and the candidate tables' names make it a mass, energy or momentum.

    >>> is_in_gev("abs(mass(sig1, sig2) - 0.5)"), is_in_gev("tag_mass / sig_mass")
    (True, False)
    """
    return _is_energy(syntax_tree(quantity))
