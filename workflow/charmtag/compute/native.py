"""Turning runs of a program's arithmetic into machine code, with the LLVM that numba brings.

The interpreter stores each result and loads it again. Machine code keeps it in the processor's
registers, and is several times as fast. It does the same operations in the same order, so it gives
the same bits. Elementary functions and tables stay with the interpreter.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from charmtag.compute import operations
from charmtag.compute.interpreter import Instructions
from charmtag.compute.lanes import LANES, ROW

_WIDTH = 4  # events in a SIMD register
_LONGEST_RUN = 600  # LLVM's time grows faster than a function's length
_VECTOR, _MASK = f"<{_WIDTH} x double>", f"<{_WIDTH} x i1>"
_INTERPRETED = {
    *(operations.LOG, operations.EXP, operations.LOOK_UP),
    *(operations.ARCTAN, operations.SIN, operations.COS, operations.TAN),
}
_OPERANDS = {operations.LOAD: 0, operations.FILL: 0, operations.PRODUCT_SUM: 3}
_OPERANDS |= {operations.SELECT: 3, operations.SUM: 2, operations.PRODUCT: 2}
_OPERANDS |= {operations.QUOTIENT: 2}  # all others have one
_INTRINSICS = {"fmuladd": 3, "sqrt": 1, "fabs": 1}


class NativeInstructions:
    """`instructions` that call machine code, which lives as long as this object does."""

    def __init__(self, plain: Instructions) -> None:
        code, numbers = plain.code.tolist(), plain.numbers.tolist()
        kept: list[tuple[list[int], list[float]]] = []
        functions: list[str] = []
        constants: list[float] = []
        lasting = _lasting_results(code, runs := list(_runs(code)))
        for run in runs:
            if code[run[0]][0] in _INTERPRETED:
                kept += [(code[step], numbers[step]) for step in run]
                continue
            function = _Function(plain, constants)
            for step in run:
                function.add(code[step], numbers[step], is_lasting=step in lasting)
            kept.append(([operations.NATIVE, 0, 0, 0, 0], [len(functions), 0]))
            functions.append(function.text(f"run{len(functions)}"))
        self._engine, addresses = _compiled(tuple(functions))
        self.instructions = plain._replace(
            code=np.array([row for row, _ in kept], np.uint32),
            numbers=np.array([row for _, row in kept], float),
            addresses=np.array(addresses, np.uintp),
            constants=np.array(constants, float).repeat(_WIDTH),
        )


def _runs(code: list[list[int]]) -> Iterator[list[int]]:
    for _, group in groupby(range(len(code)), lambda step: code[step][0] in _INTERPRETED):
        steps = list(group)
        yield from (steps[k : k + _LONGEST_RUN] for k in range(0, len(steps), _LONGEST_RUN))


def _lasting_results(code: list[list[int]], runs: list[list[int]]) -> set[int]:
    """Return the steps whose results a later run reads."""
    lasting, writers = set(), dict[int, int]()
    for run in runs:
        for step in run:
            operation, result, *operands = code[step]
            read = (writers[register] for register in operands[: _OPERANDS.get(operation, 1)])
            lasting |= {writer for writer in read if writer < run[0]}
            writers[result] = step
    return lasting


class _Function:
    """One run as LLVM's text: a loop over the lanes. Values are names in that text.

    Numbers are appended to `constants` and read from there. So programs that differ only in their
    numbers, as in a fit of a mass, have the same text and are compiled once.
    """

    def __init__(self, program: Instructions, constants: list[float]) -> None:
        self._program, self._constants = program, constants
        self._lines: list[str] = []
        self._values: dict[int, str] = {}  # by the rows of the memory

    def text(self, name: str) -> str:
        return "\n".join(
            [
                f"define void @{name}(double* %memory, double* %constants) {{",
                "start: br label %loop",
                "loop: %lane = phi i64 [0, %start], [%next, %loop]",
                "%lanes = getelementptr double, double* %memory, i64 %lane",
                *self._lines,
                f"%next = add i64 %lane, {_WIDTH}",
                f"%more = icmp ult i64 %next, {LANES}",
                "br i1 %more, label %loop, label %end",
                "end: ret void }",
            ]
        )

    def add(self, code: list[int], numbers: list[float], is_lasting: bool) -> None:
        (operation, result, *registers), (k, m) = code, numbers
        operands = map(self._read, registers[: _OPERANDS.get(operation, 1)])
        self._values[result] = value = self._result(operation, k, m, *operands)
        if operation == operations.STORE:
            self._write(self._program.first_output + int(m), value)
        elif is_lasting:
            self._write(result, value)

    def _result(
        self, operation: int, k: float, m: float, a: str = "", b: str = "", c: str = ""
    ) -> str:
        times, zero = self._times, "zeroinitializer"
        match operation:
            case operations.LOAD:
                return self._read(self._program.first_input + int(k))
            case operations.FILL:
                return self._number(k)
            case operations.SHIFT:
                return self._plus(k, a, self._number(m))
            case operations.SUM:
                return self._plus(k, a, times(m, b))
            case operations.PRODUCT:
                return self._new(f"fmul {_VECTOR} {a}, {b}")
            case operations.PRODUCT_SUM:
                return self._called("fmuladd", times(k, a), b, times(m, c))
            case operations.QUOTIENT:
                return self._new(f"fdiv {_VECTOR} {a}, {b}")
            case operations.INVERSE:
                return self._new(f"fdiv {_VECTOR} {self._number(1.0)}, {a}")
            case operations.MAXIMUM:
                value, least = times(k, a), self._number(m)
                return self._chosen(value, "olt", least, least, value)
            case operations.SELECT:
                return self._chosen(c, "une", zero, times(k, a), times(m, b))
            case operations.POSITIVE | operations.NOT_NEGATIVE:
                comparison = "ogt" if operation == operations.POSITIVE else "oge"
                return self._chosen(times(k, a), comparison, zero, self._number(1.0), zero)
            case operations.SQRT | operations.ABSOLUTE:
                return self._called("sqrt" if operation == operations.SQRT else "fabs", times(k, a))
        assert operation == operations.STORE
        return times(k, a)

    def _new(self, expression: str) -> str:
        self._lines.append(f"%v{len(self._lines)} = {expression}")
        return f"%v{len(self._lines) - 1}"

    def _place(self, array: str, index: int) -> str:
        first = self._new(f"getelementptr double, double* {array}, i64 {index}")
        return f"{_VECTOR}* {self._new(f'bitcast double* {first} to {_VECTOR}*')}, align 8"

    def _read(self, row: int) -> str:
        if row not in self._values:
            self._values[row] = self._new(f"load {_VECTOR}, {self._place('%lanes', ROW * row)}")
        return self._values[row]

    def _write(self, row: int, value: str) -> None:
        self._lines.append(f"store {_VECTOR} {value}, {self._place('%lanes', ROW * row)}")

    def _number(self, value: float) -> str:
        place = self._place("%constants", _WIDTH * len(self._constants))
        self._constants.append(value)
        return self._new(f"load {_VECTOR}, {place}")

    def _times(self, factor: float, value: str) -> str:
        if abs(factor) == 1:
            return value if factor == 1 else self._new(f"fneg {_VECTOR} {value}")
        return self._new(f"fmul {_VECTOR} {self._number(factor)}, {value}")

    def _plus(self, factor: float, value: str, other: str) -> str:
        if abs(factor) == 1:
            return self._new(f"{'fadd' if factor == 1 else 'fsub'} {_VECTOR} {other}, {value}")
        return self._called("fmuladd", self._number(factor), value, other)

    def _called(self, intrinsic: str, *values: str) -> str:
        arguments = ", ".join(f"{_VECTOR} {value}" for value in values)
        return self._new(f"call {_VECTOR} @llvm.{intrinsic}.v{_WIDTH}f64({arguments})")

    def _chosen(self, left: str, comparison: str, right: str, yes: str, no: str) -> str:
        holds = self._new(f"fcmp {comparison} {_VECTOR} {left}, {right}")
        return self._new(f"select {_MASK} {holds}, {_VECTOR} {yes}, {_VECTOR} {no}")


@lru_cache(maxsize=64)
def _compiled(functions: tuple[str, ...]) -> tuple[Any, list[int]]:
    """Return what holds the machine code, and each function's address."""
    declarations = [
        f"declare {_VECTOR} @llvm.{name}.v{_WIDTH}f64({', '.join([_VECTOR] * count)})"
        for name, count in _INTRINSICS.items()
    ]
    with global_compiler_lock:  # LLVM serves one thread at a time
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(
            llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=1, jit=True
        )
        module = llvm.parse_assembly("\n".join([*declarations, *functions]))
        engine = llvm.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        return engine, [engine.get_function_address(f"run{k}") for k in range(len(functions))]
