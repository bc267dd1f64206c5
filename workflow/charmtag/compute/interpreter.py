"""A compiled interpreter of arithmetic on many events at once.

Each instruction is one SIMD loop over a block of events whose values stay in the processor's
cache. It is compiled once, so a new formula costs no compilation. `tracing` writes the
instructions.
"""

from typing import NamedTuple

import numpy as np

from charmtag.compute import operations, vector_math
from charmtag.compute.jit import kernel_in_place
from charmtag.core.arrays import Array, chunks
from charmtag.core.threads import mapped

BLOCK = 4096  # events in a thread's share of work
_LANES = 256  # events in a register
_ALIGNMENT = 64  # bytes


class Program(NamedTuple):
    """A traced formula, ready to run on many events.

    Each row of `code` is one instruction: the operation, the register of its result, and the
    registers a, b and c. The same row of `numbers` holds its constants k and m; see `operations`.
    `tables` holds the tables of np.interp. The last three fields are counts.
    """

    code: Array
    numbers: Array
    tables: Array
    registers: int
    inputs: int
    outputs: int

    def __call__(self, inputs: Array) -> Array:
        """Run on `inputs` of shape (events, inputs), and return shape (events, outputs)."""
        if inputs.shape[1:] != (self.inputs,):
            raise ValueError(f"expected {self.inputs} numbers an event, not {inputs.shape[1:]}")
        outputs = np.empty((len(inputs), self.outputs))

        def run(rows: slice) -> None:
            given = np.require(inputs[rows], float, ["C", "W"])
            _run(self.code, self.numbers, self.tables, given, outputs[rows], self._memory())

        mapped(run, chunks(len(inputs), BLOCK))
        return outputs

    def _memory(self) -> Array:
        size = self.registers * _LANES
        memory = np.empty(size + _ALIGNMENT)
        start = -memory.ctypes.data % _ALIGNMENT // memory.itemsize
        return memory[start : start + size].reshape(-1, _LANES)


@kernel_in_place
def _looked_up(tables: Array, start: int, x: float) -> float:
    """Interpolate linearly. Beyond the table's ends it returns the end values, like np.interp."""
    size = int(tables[start])
    low, high = start + 1, start + size
    if not tables[low] < x < tables[high]:
        return x if x != x else tables[(low if x <= tables[low] else high) + size]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if tables[middle] <= x else (low, middle)
    share = (x - tables[low]) / (tables[high] - tables[low])
    return tables[low + size] + share * (tables[high + size] - tables[low + size])


@kernel_in_place
def _run(
    code: Array, numbers: Array, tables: Array, inputs: Array, outputs: Array, memory: Array
) -> None:
    for start in range(0, len(inputs), _LANES):
        given, results = inputs[start : start + _LANES], outputs[start : start + _LANES]
        for step in range(len(code)):
            operation, k, m = code[step, 0], numbers[step, 0], numbers[step, 1]
            out, a = memory[code[step, 1]], memory[code[step, 2]]
            b, c = memory[code[step, 3]], memory[code[step, 4]]
            if operation == operations.PRODUCT_SUM:
                for i in range(_LANES):
                    out[i] = k * a[i] * b[i] + m * c[i]
            elif operation == operations.PRODUCT:
                for i in range(_LANES):
                    out[i] = a[i] * b[i]
            elif operation == operations.SUM:
                for i in range(_LANES):
                    out[i] = k * a[i] + m * b[i]
            elif operation == operations.SHIFT:
                for i in range(_LANES):
                    out[i] = k * a[i] + m
            elif operation == operations.QUOTIENT:
                for i in range(_LANES):
                    out[i] = a[i] / b[i]
            elif operation == operations.INVERSE:
                for i in range(_LANES):
                    out[i] = 1 / a[i]
            elif operation == operations.MAXIMUM:
                for i in range(_LANES):
                    out[i] = m if k * a[i] < m else k * a[i]
            elif operation == operations.SQRT:
                for i in range(_LANES):
                    out[i] = np.sqrt(k * a[i])
            elif operation == operations.ABSOLUTE:
                for i in range(_LANES):
                    out[i] = abs(k * a[i])
            elif operation == operations.LOG:
                for i in range(_LANES):
                    out[i] = vector_math.log(k * a[i])
            elif operation == operations.ARCTAN:
                for i in range(_LANES):
                    out[i] = vector_math.arctan(k * a[i])
            elif operation == operations.TAN:
                for i in range(_LANES):
                    out[i] = vector_math.tan(k * a[i])
            elif operation == operations.EXP:
                for i in range(_LANES):
                    out[i] = vector_math.exp(k * a[i])
            elif operation == operations.SIN:
                for i in range(_LANES):
                    out[i] = vector_math.sin(k * a[i])
            elif operation == operations.COS:
                for i in range(_LANES):
                    out[i] = vector_math.cos(k * a[i])
            elif operation == operations.POSITIVE:
                for i in range(_LANES):
                    out[i] = k * a[i] > 0
            elif operation == operations.NOT_NEGATIVE:
                for i in range(_LANES):
                    out[i] = k * a[i] >= 0
            elif operation == operations.SELECT:
                for i in range(_LANES):
                    out[i] = k * a[i] if c[i] != 0 else m * b[i]
            elif operation == operations.LOOK_UP:
                for i in range(_LANES):
                    out[i] = _looked_up(tables, int(m), k * a[i])
            elif operation == operations.FILL:
                out[:] = k
            elif operation == operations.LOAD:
                column = np.uintp(k)
                for i in range(len(given)):
                    out[i] = given[i, column]
                out[len(given) :] = out[0]  # spare lanes must hold no slow subnormal numbers
            else:
                column = np.uintp(m)
                for i in range(len(results)):
                    results[i, column] = k * a[i]
