"""The operators and functions that an expression may use. Nothing else is allowed."""

import ast
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import suggest
from charmtag.expressions import rows, vectors
from charmtag.expressions.differences import Operation, note_inverted_flag, unlike_root
from charmtag.expressions.spelling import OF_A_LIBRARY
from charmtag.expressions.vectors import FourVector
from charmtag.physics import angles, kinematics
from charmtag.physics.descriptors import parse_decay
from charmtag.physics.particles import species
from charmtag.physics.topology import decay_code


def _of_numbers(function: Operation, keeps_conditions: bool = False) -> Operation:
    """Wrap an operation so that it refuses four-vectors and broadcasts its arguments by row.

    Conditions become 0 or 1 unless `keeps_conditions` is set, because NumPy would add two of them
    as a logical or.
    """

    def applied(*values: Any) -> Any:
        if any(isinstance(value, FourVector) for value in values):
            raise ValueError("it takes a four-vector for a number; take its mass() or momentum()")
        if not keeps_conditions:
            values = tuple(value * 1 if rows.holds_conditions(value) else value for value in values)
        return function(*rows.aligned(*values))

    return applied


def _also_of_vectors(
    function: Operation, *patterns: str, keeps_conditions: bool = False
) -> Operation:
    """Wrap an operation that may also act on four-vectors, component by component.

    Each pattern is an allowed list of arguments, with v for a four-vector and n for a number.
    """
    plain = _of_numbers(function, keeps_conditions)

    def applied(*values: Any) -> Any:
        if "".join("v" if isinstance(value, FourVector) else "n" for value in values) in patterns:
            return vectors.by_component(plain, *values)
        return plain(*values)

    return applied


def is_true(value: Any) -> Any:
    """Mark the values that are neither 0 nor NaN."""
    if isinstance(value, np.ndarray) and value.dtype == bool:
        return value
    return (value != 0) & (value == value)


def _differs(a: Any, b: Any) -> Any:
    return np.not_equal(a, b) & (a == a) & (b == b)


def _bitwise(function: Operation) -> Operation:
    def applied(*values: Any) -> Any:
        if any(rows.dimensions(value) > 1 for value in values) or all(
            map(rows.holds_conditions, values)
        ):
            return function(*values)
        return function(*(np.nan_to_num(value).astype(np.int64) for value in values))

    return applied


def _inverted(value: Any) -> Any:
    """Apply ~: bitwise to integers, and logically to anything else.

    Reals count as conditions because candidate tables and text files store flags as reals.
    """
    kind = value.type if hasattr(value, "layout") else np.asarray(value).dtype
    if "int" not in str(kind):
        return np.logical_not(value)
    note_inverted_flag(value)
    return np.invert(value)


def _zero(*values: Any) -> float:
    return 0.0


def _not_positive(value: Any) -> Any:
    return value <= 0


def _beyond_one(value: Any) -> Any:
    return abs(value) > 1


def _sign(value: Any, of: Any = None) -> Any:
    return np.sign(value) if of is None else np.where(of >= 0, abs(value), -abs(value))


def _chi2_probability(chi2: Any, ndof: Any) -> Any:
    """Like TMath::Prob, it is 0 where it is not defined."""
    from scipy.special import chdtrc  # slow to import

    return np.where((chi2 < 0) | (ndof < 1), 0.0, chdtrc(np.trunc(ndof), chi2))


def _extreme_where(name: str) -> Operation:
    return lambda values, test: rows.over_rows(name, 0)(rows.those_where(values, is_true(test)))


tilde = _of_numbers(_inverted, keeps_conditions=True)
_divide = unlike_root(np.true_divide, "x/0 is not 0", lambda _, by: by == 0, _zero)
_remainder = unlike_root(
    np.fmod,
    "% does not round to whole numbers first",
    lambda a, b: (a % 1 > 0) | (b % 1 > 0),
    lambda a, b: np.fmod(np.trunc(a), np.trunc(b)),
)
_LOGICAL: dict[type, Operation] = {
    ast.Not: np.logical_not,
    ast.Invert: np.logical_not,
    ast.And: lambda *values: reduce(np.logical_and, map(is_true, values)),
    ast.Or: lambda *values: reduce(np.logical_or, map(is_true, values)),
    ast.BitAnd: _bitwise(np.bitwise_and),
    ast.BitOr: _bitwise(np.bitwise_or),
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: _differs,
}
OPERATORS = {
    kind: _of_numbers(operation, keeps_conditions=True) for kind, operation in _LOGICAL.items()
} | {
    ast.LShift: _of_numbers(_bitwise(np.left_shift)),
    ast.RShift: _of_numbers(_bitwise(np.right_shift)),
    ast.Mod: _of_numbers(_remainder),
    ast.Pow: _of_numbers(np.float_power),
    ast.Add: _also_of_vectors(np.add, "vv"),
    ast.Sub: _also_of_vectors(np.subtract, "vv"),
    ast.Mult: _also_of_vectors(np.multiply, "nv", "vn"),
    ast.Div: _also_of_vectors(_divide, "vn"),
    ast.USub: _also_of_vectors(np.negative, "v"),
    ast.UAdd: _also_of_vectors(np.positive, "v"),
}
where = _also_of_vectors(
    lambda test, a, b: np.where(is_true(test), a, b), "nvv", keeps_conditions=True
)


def element(values: Any, index: Any, from_end: bool = False) -> Any:
    index = index if rows.dimensions(index) > 1 else vectors.one_number(index)
    indexed = partial(rows.element, index=index, from_end=from_end)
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
    return lambda *terms: quantity(vectors.total(*terms))


def _of_each(quantity: Operation) -> Operation:
    return lambda *arguments: quantity(*map(vectors.total, arguments))


def _legendre(order: Any, x: Any) -> Any:
    from scipy.special import eval_legendre  # slow to import

    return eval_legendre(order, x)


class Function(NamedTuple):
    operation: Operation
    least: int = 1
    most: int | None = 1


_OF_ONE_NUMBER: dict[str, Operation] = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "floor", "ceil")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan")},
    "int": np.trunc,
    "nint": np.rint,
    **{f"_{name}": rows.over_rows(name, if_empty=0) for name in ("max", "min")},  # Max$ and Min$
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
    "fmod": np.fmod,
    "prob": _chi2_probability,
    "legendre": _legendre,
    **{f"{name}if": _extreme_where(name) for name in ("max", "min")},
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
    **{name: Function(_of_numbers(operation)) for name, operation in _OF_ONE_NUMBER.items()},
    **{name: Function(_of_numbers(operation), 2, 2) for name, operation in _OF_TWO_NUMBERS.items()},
    **{name: Function(_of_sum(operation), 1, None) for name, operation in _OF_VECTORS.items()},
    "sign": Function(_of_numbers(_sign), 1, 2),
    "rho": Function(vectors.rho),
    "pxpypzevector": Function(_of_numbers(vectors.as_genvector(vectors.cartesian)), 4, 4),
    "pi": Function(lambda: np.pi, 0, 0),
    "min": Function(_extreme(np.minimum, rows.over_rows("min")), 1, None),
    "max": Function(_extreme(np.maximum, rows.over_rows("max")), 1, None),
    "where": Function(where, 3, 3),
    "size": Function(_size),
    "at": Function(element, 2, 2),
    "vector": Function(_of_numbers(vectors.cartesian), 4, 4),
    "with_mass": Function(vectors.with_mass, 2, 2),
    "in_frame": Function(vectors.in_frame, 2, 2),
    "cos_helicity": Function(_of_each(angles.cos_helicity), 3, 3),
    "plane_angle": Function(_of_each(angles.plane_angle), 4, 4),
    "beams": Function(vectors.beams, 1, 2),
}
# ROOT gives these functions special cases, unless they are written with TMath::. Each entry holds
# the text of our warning, the test for the special case, and ROOT's value there.
_UNLIKE_ROOT: dict[str, tuple[str, Operation, Operation]] = {
    "sqrt": ("the root of a negative is NaN", lambda x: x < 0, lambda x: np.sqrt(abs(x))),
    "sign": ("sign(0) is 0", lambda x, *of: not of and x == 0, np.ones_like),
    **{name: (f"{name}(x) is not 0 for x <= 0", _not_positive, _zero) for name in ("log", "log10")},
    **{name: (f"{name} is NaN beyond 1", _beyond_one, _zero) for name in ("asin", "acos")},
}
# What C, NumPy, TMath and TLorentzVector call them, in lower case.
_SYNONYMS = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2")},
    **{"fabs": "abs", "power": "pow", "finite": "isfinite", "len": "size"},
    **{"minimum": "min", "maximum": "max", "tlorentzvector": "vector"},
    **{"m": "mass", "mag": "mass", "m2": "mass2", "mag2": "mass2", "costheta": "cos_theta"},
    **{"p": "momentum", "r": "momentum", "perp": "pt", "e": "energy", "t": "energy"},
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
    has_special_cases, name = name.lower() in _UNLIKE_ROOT, name.removeprefix(OF_A_LIBRARY)
    entry = _FUNCTIONS.get(_SYNONYMS.get(name.lower(), name.lower()))
    if entry is None:
        known = [
            candidate for candidate in (*_FUNCTIONS, *CONSTANTS) if not candidate.startswith("_")
        ]
        raise ValueError(f"unknown function '{name}'; {suggest(name, known)}")
    if not entry.least <= count <= (count if entry.most is None else entry.most):
        wanted = (
            entry.least if entry.least == entry.most else f"{entry.least} or {entry.most or 'more'}"
        )
        raise ValueError(f"{name} takes {wanted} arguments, not {count}")
    if has_special_cases:
        return _of_numbers(unlike_root(entry.operation, *_UNLIKE_ROOT[name.lower()]))
    return entry.operation
