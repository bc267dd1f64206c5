"""The allow-list: all that an expression can do."""

import ast
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array
from charmtag.descriptors import parse_decay
from charmtag.errors import suggest
from charmtag.expressions import rows, vectors
from charmtag.expressions.vectors import FourVector
from charmtag.particles import species
from charmtag.topology import decay_code

Operation = Callable[..., Any]


def _of_numbers(function: Operation) -> Operation:
    def applied(*values: Any) -> Any:
        if any(isinstance(value, FourVector) for value in values):
            raise ValueError("it takes a four-vector for a number; take its mass() or momentum()")
        return function(*rows.aligned(*values))

    return applied


def _also_of_vectors(function: Operation, *patterns: str) -> Operation:
    """A pattern says which arguments may be four-vectors (v) and which numbers (n)."""
    plain = _of_numbers(function)

    def applied(*values: Any) -> Any:
        if "".join("v" if isinstance(each, FourVector) else "n" for each in values) in patterns:
            return vectors.by_component(plain, *values)
        return plain(*values)

    return applied


def _counting(function: Operation) -> Operation:
    """Conditions count as 0 or 1; NumPy would add them up as a logical or."""
    return lambda first, *rest: function(np.multiply(first, 1), *rest)


def is_true(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == bool:
        return value
    return (value != 0) & (value == value)


def _differs(a: Any, b: Any) -> Any:
    return np.not_equal(a, b) & (a == a) & (b == b)


def _bitwise(function: Operation) -> Operation:
    def applied(*values: Any) -> Any:
        if any(rows.dimensions(value) > 1 for value in values):
            return function(*values)
        return function(*(np.nan_to_num(value).astype(np.int64) for value in values))

    return applied


_NUMERIC: dict[type, Operation] = {
    ast.Mod: np.fmod,
    ast.Pow: np.float_power,
    ast.Not: np.logical_not,
    ast.Invert: np.logical_not,
    ast.And: lambda *values: reduce(np.logical_and, map(is_true, values)),
    ast.Or: lambda *values: reduce(np.logical_or, map(is_true, values)),
    ast.BitAnd: _bitwise(np.bitwise_and),
    ast.BitOr: _bitwise(np.bitwise_or),
    ast.LShift: _bitwise(np.left_shift),
    ast.RShift: _bitwise(np.right_shift),
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: _differs,
}
OPERATORS = {kind: _of_numbers(function) for kind, function in _NUMERIC.items()} | {
    ast.Add: _also_of_vectors(_counting(np.add), "vv"),
    ast.Sub: _also_of_vectors(_counting(np.subtract), "vv"),
    ast.Mult: _also_of_vectors(np.multiply, "nv", "vn"),
    ast.Div: _also_of_vectors(np.true_divide, "vn"),
    ast.USub: _also_of_vectors(_counting(np.negative), "v"),
    ast.UAdd: _also_of_vectors(_counting(np.positive), "v"),
}
where = _also_of_vectors(lambda test, a, b: np.where(is_true(test), a, b), "nvv")


def element(values: Any, index: Any, from_end: bool = False) -> Any:
    indexed = partial(rows.element, index=vectors.one_number(index), from_end=from_end)
    return (
        vectors.by_component(indexed, values) if isinstance(values, FourVector) else indexed(values)
    )


def _size(values: Any) -> Any:
    return rows.size(values.parts[0] if isinstance(values, FourVector) else values)


def _extreme(function: Operation, of_a_row: Operation) -> Operation:
    def extreme(first: Any, *rest: Any) -> Any:
        is_array = not rest and rows.dimensions(first) > 1
        return of_a_row(first) if is_array else reduce(function, rest, first)

    return _of_numbers(extreme)


def _of_sum(quantity: Callable[[Array], Array]) -> Operation:
    return lambda *each: quantity(vectors.total(*each))


class Function(NamedTuple):
    operation: Operation
    least: int = 1
    most: int | None = 1


_OF_ONE_NUMBER: dict[str, Operation] = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "floor", "ceil")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "sign")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    "int": np.trunc,
    "sq": np.square,
    "isnan": np.isnan,
    "isfinite": np.isfinite,
    **{name: rows.over_rows(name) for name in ("sum", "any", "all")},
    "length": rows.over_rows("count"),
}
_OF_TWO_NUMBERS: dict[str, Operation] = {
    "atan2": np.arctan2,
    "hypot": np.hypot,
    "pow": np.float_power,
    "alt": lambda value, other: np.where(value == value, value, other),
}
_OF_VECTORS: dict[str, Callable[[Array], Array]] = {
    "mass": kinematics.mass,
    "mass2": lambda p4: p4[..., 0] ** 2 - kinematics.momentum(p4) ** 2,
    "momentum": kinematics.momentum,
    "pt": kinematics.transverse_momentum,
    "cos_theta": kinematics.cos_theta,
    "theta": lambda p4: np.arccos(kinematics.cos_theta(p4)),
    "eta": lambda p4: np.arctanh(kinematics.cos_theta(p4)),
    "phi": lambda p4: np.arctan2(p4[..., 2], p4[..., 1]),
    **{
        name: partial(np.take, indices=position, axis=-1)
        for position, name in enumerate(("energy", "px", "py", "pz"))
    },
}
_FUNCTIONS: dict[str, Function] = {
    **{name: Function(_of_numbers(each)) for name, each in _OF_ONE_NUMBER.items()},
    **{name: Function(_of_numbers(each), 2, 2) for name, each in _OF_TWO_NUMBERS.items()},
    **{name: Function(_of_sum(each), 1, None) for name, each in _OF_VECTORS.items()},
    "pi": Function(lambda: np.pi, 0, 0),
    "min": Function(_extreme(np.minimum, rows.over_rows("min")), 1, None),
    "max": Function(_extreme(np.maximum, rows.over_rows("max")), 1, None),
    "where": Function(where, 3, 3),
    "size": Function(_size),
    "at": Function(element, 2, 2),
    "vector": Function(_of_numbers(vectors.cartesian), 4, 4),
    "with_mass": Function(vectors.with_mass, 2, 2),
    "in_frame": Function(vectors.in_frame, 2, 2),
    "beams": Function(vectors.beams, 1, 2),
}
# What C, NumPy, TMath and TLorentzVector call them, in lower case.
_SYNONYMS = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2")},
    **{"fabs": "abs", "power": "pow", "finite": "isfinite", "len": "size"},
    **{"minimum": "min", "maximum": "max", "tlorentzvector": "vector", "pxpypzevector": "vector"},
    **{"m": "mass", "mag": "mass", "m2": "mass2", "mag2": "mass2", "costheta": "cos_theta"},
    **{"p": "momentum", "rho": "momentum", "perp": "pt", "e": "energy", "t": "energy"},
    **{axis: f"p{axis}" for axis in "xyz"},
}


def _decay(text: str) -> int:
    decay = parse_decay(text)
    return decay_code(decay.parent, decay.daughters)


# These take a text in quotes.
CONSTANTS: dict[str, Callable[[str], float]] = {
    "pdg_mass": lambda name: species(name).mass,
    "decay": _decay,
}


def function(name: str, count: int) -> Operation:
    """Return the function `name`, in any letter case, if it takes `count` arguments."""
    if name in CONSTANTS:
        raise ValueError(f"{name} takes one text in quotes")
    found = _FUNCTIONS.get(_SYNONYMS.get(name.lower(), name.lower()))
    if found is None:
        raise ValueError(f"unknown function '{name}'; {suggest(name, [*_FUNCTIONS, *CONSTANTS])}")
    if not found.least <= count <= (count if found.most is None else found.most):
        wanted = (
            found.least if found.least == found.most else f"{found.least} or {found.most or 'more'}"
        )
        raise ValueError(f"{name} takes {wanted} arguments, not {count}")
    return found.operation
