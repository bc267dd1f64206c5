"""Turning a formula, written as for NumPy arrays, into a program for the interpreter.

The formula runs once, on symbols that record each operation. An operation that was recorded
before is not repeated, so a formula need not avoid repeating itself.

>>> trace = Trace()
>>> x, y = trace.inputs(2)
>>> trace.program([np.sqrt(x**2 + y**2), 2 * x - 1])(np.array([[3.0, 4.0]])).tolist()
[[5.0, 5.0]]
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from charmtag.compute import interpreter

Real = Any  # a symbol, a number, or an array with a number an event
_FUNCTIONS = {
    np.sqrt: interpreter.SQRT,
    np.absolute: interpreter.ABSOLUTE,
    np.log: interpreter.LOG,
    np.arctan: interpreter.ARCTAN,
    np.tan: interpreter.TAN,
    np.maximum: interpreter.MAXIMUM,
}


class Step(NamedTuple):
    """`operands` are the numbers of earlier steps."""

    operation: int
    operands: tuple[int, ...] = ()
    k: float = 0.0
    m: float = 0.0


class Symbol:
    """`scale` times the result of a step, so that constant factors cost no instruction."""

    __slots__ = ("scale", "step", "trace")

    def __init__(self, trace: "Trace", step: int, scale: float = 1.0) -> None:
        self.trace, self.step, self.scale = trace, step, scale

    def _times(self, factor: float) -> Real:
        return Symbol(self.trace, self.step, self.scale * float(factor)) if factor else 0.0

    def _applied(self, operation: int, m: float = 0.0) -> "Symbol":
        return self.trace.record(Step(operation, (self.step,), self.scale, float(m)))

    def __add__(self, other: Real) -> Real:
        if not isinstance(other, Symbol):
            return self._applied(interpreter.SHIFT, other) if other else self
        if other.step == self.step:
            return Symbol(self.trace, self.step)._times(self.scale + other.scale)
        a, b = (self, other) if self.step < other.step else (other, self)
        step = Step(interpreter.SUM, (a.step, b.step), 1.0, b.scale / a.scale)
        return self.trace.record(step, a.scale)

    def __mul__(self, other: Real) -> Real:
        if not isinstance(other, Symbol):
            return self._times(other)
        step = Step(interpreter.PRODUCT, tuple(sorted((self.step, other.step))))
        return self.trace.record(step, self.scale * other.scale)

    def __truediv__(self, other: Real) -> Real:
        if not isinstance(other, Symbol):
            return self._times(np.divide(1, other))
        step = Step(interpreter.QUOTIENT, (self.step, other.step))
        return self.trace.record(step, self.scale / other.scale)

    def __rtruediv__(self, number: float) -> Real:
        return self.trace.record(Step(interpreter.INVERSE, (self.step,)))._times(
            number / self.scale
        )

    def __pow__(self, power: int) -> Real:
        return self * self ** (power - 1) if power else 1.0

    def __neg__(self) -> Real:
        return self._times(-1)

    def __sub__(self, other: Real) -> Real:
        return self + -other

    def __rsub__(self, other: Real) -> Real:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def __array_ufunc__(self, function: Any, method: str, first: Real, *rest: Real) -> Real:
        if first is self:
            return self._applied(_FUNCTIONS[function], *rest)
        # A NumPy number on the left of an operator.
        name = {np.add: "add", np.subtract: "sub", np.multiply: "mul", np.divide: "truediv"}
        return getattr(self, f"__r{name[function]}__")(first)


class Trace:
    def __init__(self) -> None:
        self._numbers: dict[Step, int] = {}
        self._inputs = 0

    def record(self, step: Step, scale: float = 1.0) -> Symbol:
        return Symbol(self, self._numbers.setdefault(step, len(self._numbers)), scale)

    def inputs(self, count: int) -> list[Symbol]:
        """Return the next columns of the program's input."""
        first, self._inputs = self._inputs, self._inputs + count
        return [
            self.record(Step(interpreter.LOAD, k=column)) for column in range(first, self._inputs)
        ]

    def program(self, outputs: Sequence[Real]) -> interpreter.Program:
        stores = []
        for column, own in enumerate(outputs):
            symbol = own if isinstance(own, Symbol) else self.record(Step(interpreter.FILL, k=own))
            stores.append(Step(interpreter.STORE, (symbol.step,), symbol.scale, column))
        steps = _needed(dict(enumerate([*self._numbers, *stores])))
        code, numbers = map(np.array, zip(*_instructions(_needed(_fused(steps))), strict=True))
        registers = int(code[:, 1].max()) + 1
        return interpreter.Program(
            code.astype(np.uint32), numbers.astype(float), registers, self._inputs, len(outputs)
        )


def _needed(steps: dict[int, Step]) -> dict[int, Step]:
    """Return the steps that lead to a store, each as late as it can be."""
    ordered: dict[int, Step] = {}
    pending = [number for number, step in steps.items() if step.operation == interpreter.STORE][
        ::-1
    ]
    while pending:
        step = steps[pending[-1]]
        missing = [each for each in step.operands if each not in ordered]
        if missing:
            pending.append(missing[0])
        else:
            ordered[pending.pop()] = step
    return ordered


def _uses(steps: dict[int, Step]) -> Counter[int]:
    return Counter(each for step in steps.values() for each in set(step.operands))


def _fused(steps: dict[int, Step]) -> dict[int, Step]:
    """Merge each product into the sum that alone uses it, which saves a store and a load."""
    uses, fused = _uses(steps), dict(steps)
    for number, (operation, operands, k, m) in steps.items():
        if operation == interpreter.SUM:
            for (a, b), factors in ((operands, (k, m)), (operands[::-1], (m, k))):
                if steps[a].operation == interpreter.PRODUCT and uses[a] == 1:
                    fused[number] = Step(interpreter.PRODUCT_SUM, (*steps[a].operands, b), *factors)
    return fused


def _instructions(steps: dict[int, Step]) -> Iterator[tuple[list[int], tuple[float, float]]]:
    """Give each result a register, and take it back after its last use."""
    uses, free = _uses(steps), list(reversed(range(len(steps))))
    registers: dict[int, int] = {}
    for number, (operation, operands, k, m) in steps.items():
        registers[number] = free.pop()
        sources = [registers[each] for each in operands]
        yield [operation, registers[number], *sources, *[0] * (3 - len(sources))], (k, m)
        uses.subtract(set(operands))
        free += [registers[each] for each in dict.fromkeys((*operands, number)) if not uses[each]]
