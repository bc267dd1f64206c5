"""Writing a lineshape as an expression in Julia's syntax, by running its formula on text."""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from charmtag.core.arrays import Array
from charmtag.expressions.spelling import MAX_LENGTH

_INFIX = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "^"}
_NEUTRAL = {"add": 0, "multiply": 1}


def text_of(value: Any) -> str:
    if isinstance(value, Written):
        return value.text
    number = complex(value)
    if number.imag:
        return f"({number.real!r} + {number.imag!r} * i)".replace("+ -", "- ")
    text = repr(number.real).removesuffix(".0")
    return f"({text})" if text.startswith("-") else text


class Written(NDArrayOperatorsMixin):
    """A function of s as `text`, with its `values` all over the range of s.

    Those decide the conditions that are the same everywhere, since the format has none.
    """

    def __init__(self, text: str, values: Array) -> None:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"as an expression it has more than {MAX_LENGTH} characters")
        self.text, self.values = text, values

    def __array_ufunc__(self, function: Any, method: str, *given: Any, **_: Any) -> Any:
        name, texts = function.__name__, [*map(text_of, given)]
        numbers = [getattr(operand, "values", operand) for operand in given]
        values = function(*numbers)
        if values.dtype == bool:
            return values
        for operand, other in zip(given, given[::-1], strict=True):
            if np.isscalar(other) and other == _NEUTRAL.get(name):
                return operand
        if name in _INFIX:
            return Written(f"({f' {_INFIX[name]} '.join(texts)})", values)
        if name in ("sqrt", "exp", "log"):
            return Written(f"{name}({texts[0]})", values)
        if name in ("negative", "square"):
            return given[0] * -1 if name == "negative" else given[0] ** 2
        if name in ("absolute", "maximum", "minimum") and not np.iscomplexobj(numbers[0]):
            return _chosen(name, values, *given)
        raise ValueError(f"the format has no {name}")

    def __array_function__(self, function: Any, _types: Any, given: Any, _keys: Any) -> Any:
        if function is not np.where or np.any(given[0]) != np.all(given[0]):
            raise ValueError("the format has neither tables nor conditions")
        return given[1] if np.all(given[0]) else given[2]


def _chosen(name: str, values: Array, a: Any, b: Any = None) -> Any:
    b = -a if name == "absolute" else b
    for operand in (a, b):
        if np.all(values == getattr(operand, "values", operand)):
            return operand
    if name == "absolute":
        return np.sqrt(a**2)
    return (a + b + (1 if name == "maximum" else -1) * np.sqrt((a - b) ** 2)) / 2
