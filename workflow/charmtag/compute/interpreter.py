"""A compiled interpreter of arithmetic on many events at once.

Each instruction is one SIMD loop over some events whose values stay in the processor's cache. It
is compiled once, so a new formula costs no compilation. `tracing` writes the instructions.

The memory has a row for each register, then for each input, and then for each output.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from charmtag.compute import operations, vector_math
from charmtag.compute.jit import kernel_in_place
from charmtag.compute.lanes import LANES, SPARE_ROWS, add_products, load_lanes, weigh_lanes
from charmtag.core.arrays import Array


class Instructions(NamedTuple):
    """Each row of `code` is an operation, the register of its result, and the registers a, b, c.

    The same row of `numbers` holds its constants k and m; see `operations`. `tables` holds the
    tables of np.interp. Machine code lies at `addresses`, and reads its `constants`.
    """

    code: Array
    numbers: Array
    tables: Array
    addresses: Array
    constants: Array
    first_input: int
    first_output: int


@intrinsic
def _fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a b + c. Left to itself, the compiler might round otherwise than `native` does."""

    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 3)
        function = builder.module.declare_intrinsic("llvm.fmuladd", [ir.DoubleType()], kind)
        return builder.call(function, arguments)

    return types.float64(*[types.float64] * 3), generate


@intrinsic
def _call(_: Any, function: Any, memory: Any, constants: Any) -> Any:
    """Call machine code. All three arguments are addresses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.DoubleType().as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer] * 2).as_pointer()
        arrays = [builder.inttoptr(address, pointer) for address in arguments[1:]]
        builder.call(builder.inttoptr(arguments[0], kind), arrays)
        return context.get_dummy_value()

    return types.void(*[types.uintp] * 3), generate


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
def _run(program: Instructions, memory: Array) -> None:
    code, numbers, tables = program.code, program.numbers, program.tables
    for step in range(len(code)):
        operation, k, m = code[step, 0], numbers[step, 0], numbers[step, 1]
        out, a = memory[code[step, 1]], memory[code[step, 2]]
        b, c = memory[code[step, 3]], memory[code[step, 4]]
        if operation == operations.PRODUCT_SUM:
            for i in range(LANES):
                out[i] = _fused(k * a[i], b[i], m * c[i])
        elif operation == operations.PRODUCT:
            for i in range(LANES):
                out[i] = a[i] * b[i]
        elif operation == operations.SUM:
            for i in range(LANES):
                out[i] = _fused(k, a[i], m * b[i])
        elif operation == operations.SHIFT:
            for i in range(LANES):
                out[i] = _fused(k, a[i], m)
        elif operation == operations.QUOTIENT:
            for i in range(LANES):
                out[i] = a[i] / b[i]
        elif operation == operations.INVERSE:
            for i in range(LANES):
                out[i] = 1 / a[i]
        elif operation == operations.MAXIMUM:
            for i in range(LANES):
                out[i] = m if k * a[i] < m else k * a[i]
        elif operation == operations.SQRT:
            for i in range(LANES):
                out[i] = np.sqrt(k * a[i])
        elif operation == operations.ABSOLUTE:
            for i in range(LANES):
                out[i] = abs(k * a[i])
        elif operation == operations.LOG:
            for i in range(LANES):
                out[i] = vector_math.log(k * a[i])
        elif operation == operations.ARCTAN:
            for i in range(LANES):
                out[i] = vector_math.arctan(k * a[i])
        elif operation == operations.TAN:
            for i in range(LANES):
                out[i] = vector_math.tan(k * a[i])
        elif operation == operations.EXP:
            for i in range(LANES):
                out[i] = vector_math.exp(k * a[i])
        elif operation == operations.SIN:
            for i in range(LANES):
                out[i] = vector_math.sin(k * a[i])
        elif operation == operations.COS:
            for i in range(LANES):
                out[i] = vector_math.cos(k * a[i])
        elif operation == operations.POSITIVE:
            for i in range(LANES):
                out[i] = k * a[i] > 0
        elif operation == operations.NOT_NEGATIVE:
            for i in range(LANES):
                out[i] = k * a[i] >= 0
        elif operation == operations.SELECT:
            for i in range(LANES):
                out[i] = k * a[i] if c[i] != 0 else m * b[i]
        elif operation == operations.LOOK_UP:
            for i in range(LANES):
                out[i] = _looked_up(tables, int(m), k * a[i])
        elif operation == operations.FILL:
            out[:] = k
        elif operation == operations.LOAD:
            a = memory[program.first_input + int(k)]
            for i in range(LANES):
                out[i] = a[i]
        elif operation == operations.STORE:
            out = memory[program.first_output + int(m)]
            for i in range(LANES):
                out[i] = k * a[i]
        else:
            _call(program.addresses[int(k)], memory.ctypes.data, program.constants.ctypes.data)


@kernel_in_place
def evaluate(
    program: Instructions, memory: Array, inputs: Array, mixing: Array, results: Array
) -> None:
    """Fill `results` with each event's outputs, times the matrix `mixing` unless that is empty."""
    outputs, spare = memory[program.first_output :], memory[-1]
    for start in range(0, len(inputs), LANES):
        load_lanes(inputs[start : start + LANES], memory[program.first_input :])
        _run(program, memory)
        rows = results[start : start + LANES]
        for column in range(results.shape[1]):
            if len(mixing):
                spare[:] = 0.0
                for output in range(len(mixing)):
                    factor, values = mixing[output, column], outputs[output]
                    for i in range(LANES if factor else 0):
                        spare[i] += factor * values[i]
            values = spare if len(mixing) else outputs[column]
            for i in range(len(rows)):
                rows[i, column] = values[i]


@kernel_in_place
def sum_products(
    program: Instructions, memory: Array, inputs: Array, weights: Array, groups: int, sums: Array
) -> None:
    """Add Σ w x xᵀ to `sums`, over the events and over `groups` of consecutive outputs x.

    The memory needs rows for one more group. `sums` is as in `add_products`.
    """
    size = len(sums) - SPARE_ROWS
    weighted = memory[program.first_output + groups * size :]
    for start in range(0, len(inputs), LANES):
        given = inputs[start : start + LANES]
        load_lanes(given, memory[program.first_input :])
        _run(program, memory)
        for group in range(groups):
            outputs = memory[program.first_output + group * size :]
            weigh_lanes(outputs[:size], weights[start : start + LANES], weighted)
            add_products(weighted, outputs, len(given), sums)
