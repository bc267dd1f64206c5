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
from copy import copy

import numpy as np

from charmtag.compute import operations
from charmtag.compute.program import Program
from charmtag.compute.symbols import Complex, ComplexSymbol, Real, Step, Symbol
from charmtag.core.arrays import Array


class Trace:
    """The operations of one formula, in the order in which it first did them."""

    def __init__(self) -> None:
        self._numbers: dict[Step, int] = {}
        self._inputs = 0
        self._tables: list[float] = []
        self._table_starts: dict[bytes, int] = {}

    def branched(self) -> "Trace":
        """Return a trace that has done the same so far, and goes on by itself."""
        branch = copy(self)
        branch._numbers, branch._tables = dict(self._numbers), list(self._tables)
        branch._table_starts = dict(self._table_starts)
        return branch

    def adopted(self, value: Complex) -> Complex:
        """Return a value of the trace from which this one has `branched`, as one of its own."""
        if isinstance(value, ComplexSymbol):
            return ComplexSymbol(self.adopted(value.real), self.adopted(value.imag))
        return Symbol(self, value.step, value.scale) if isinstance(value, Symbol) else value

    def record(self, step: Step, scale: float = 1.0) -> Symbol:
        return Symbol(self, self._numbers.setdefault(step, len(self._numbers)), scale)

    def as_symbol(self, value: Real) -> Symbol:
        if isinstance(value, Symbol):
            return value
        return self.record(Step(operations.FILL, k=float(value)))

    def table(self, points: Array, values: Array) -> int:
        """Store a table as its length, its points and its values, and return where it starts."""
        table = np.concatenate([[len(points)], points, values], dtype=float)
        if table.tobytes() not in self._table_starts:
            self._table_starts[table.tobytes()] = len(self._tables)
            self._tables += table.tolist()
        return self._table_starts[table.tobytes()]

    def inputs(self, count: int) -> list[Symbol]:
        """Return the next columns of the program's input."""
        first, self._inputs = self._inputs, self._inputs + count
        return [
            self.record(Step(operations.LOAD, k=column)) for column in range(first, self._inputs)
        ]

    def program(self, outputs: Sequence[Real]) -> Program:
        """Return the program whose columns are the real `outputs`."""
        stores = []
        for column, symbol in enumerate(map(self.as_symbol, outputs)):
            stores.append(Step(operations.STORE, (symbol.step,), symbol.scale, column))
        steps = _needed(dict(enumerate([*self._numbers, *stores])))
        code, numbers = map(np.array, zip(*_instructions(_needed(_fused(steps))), strict=True))
        registers = int(code[:, 1].max()) + 1
        return Program(
            code.astype(np.uint32),
            numbers.astype(float),
            np.array(self._tables, dtype=float),
            registers,
            self._inputs,
            len(outputs),
        )


def _needed(steps: dict[int, Step]) -> dict[int, Step]:
    """Return the steps that some output needs, each placed as late as possible."""
    ordered: dict[int, Step] = {}
    pending = [number for number, step in steps.items() if step.operation == operations.STORE][::-1]
    while pending:
        step = steps[pending[-1]]
        for operand in step.operands:
            if operand not in ordered:
                pending.append(operand)
                break
        else:
            ordered[pending.pop()] = step
    return ordered


def _uses(steps: dict[int, Step]) -> Counter[int]:
    return Counter([operand for step in steps.values() for operand in set(step.operands)])


def _fused(steps: dict[int, Step]) -> dict[int, Step]:
    """Merge a product into a sum if nothing else uses it, which saves a store and a load."""
    uses, fused = _uses(steps), dict(steps)
    for number, (operation, operands, k, m) in steps.items():
        if operation == operations.SUM:
            for (a, b), factors in ((operands, (k, m)), (operands[::-1], (m, k))):
                if steps[a].operation == operations.PRODUCT and uses[a] == 1:
                    fused[number] = Step(operations.PRODUCT_SUM, (*steps[a].operands, b), *factors)
    return fused


def _instructions(steps: dict[int, Step]) -> Iterator[tuple[list[int], tuple[float, float]]]:
    """Yield the instructions. Each result gets a register, which is freed after its last use."""
    uses, free = _uses(steps), list(reversed(range(len(steps))))
    registers: dict[int, int] = {}
    for number, (operation, operands, k, m) in steps.items():
        registers[number] = free.pop()
        sources = [registers[operand] for operand in operands]
        yield [operation, registers[number], *sources, *[0] * (3 - len(sources))], (k, m)
        for operand in dict.fromkeys(operands):
            uses[operand] -= 1
            if not uses[operand]:
                free.append(registers[operand])
        if number not in uses:
            free.append(registers[number])
