"""A traced formula, ready to run on many events."""

from collections.abc import Callable
from functools import cached_property
from threading import Lock
from typing import TypeVar

import numpy as np

from charmtag.compute.interpreter import Instructions, evaluate, sum_products
from charmtag.compute.lanes import SPARE_ROWS, symmetric, zeroed_lanes
from charmtag.compute.native import NativeInstructions
from charmtag.core.arrays import Array
from charmtag.core.spill import map_blocks

BLOCK = 4096  # events in a thread's share of work
_LONG_BLOCK = 8 * BLOCK  # where a block's results take no memory
# Compiling a program takes about as long as interpreting it for this many events.
_WORTH_COMPILING = 150_000
_COMPILING = Lock()
Result = TypeVar("Result")


class Program:
    """`code`, `numbers` and `tables` are those of `Instructions`, and the rest are counts.

    It is interpreted at first, and compiled once it has been given many events. No result depends
    on when that happens.
    """

    def __init__(
        self, code: Array, numbers: Array, tables: Array, registers: int, inputs: int, outputs: int
    ) -> None:
        self.code, self.numbers, self.tables = code, numbers, tables
        self.registers, self.inputs, self.outputs = registers, inputs, outputs
        self._instructions = Instructions(
            code, numbers, tables, np.empty(0, np.uintp), np.empty(0), registers, registers + inputs
        )
        self._events = 0

    def expect(self, events: int) -> None:
        """Say how many events are to come, so that it is compiled before the first of them."""
        if self._events + events >= _WORTH_COMPILING:
            with _COMPILING:
                self._instructions = self._native.instructions

    def __call__(
        self, inputs: Array, mixing: Array | None = None, out: Array | None = None
    ) -> Array:
        """Run on `inputs` of shape (events, inputs), and return shape (events, outputs).

        With `mixing`, of shape (outputs, results), it returns the outputs times that matrix. The
        results go into `out` if that is given, which must be C-contiguous.
        """
        matrix = np.empty((0, self.outputs)) if mixing is None else _plain(mixing)
        results = np.empty((len(inputs), matrix.shape[1])) if out is None else out

        def run(given: Array, rows: slice) -> None:
            evaluate(self._instructions, self._memory(1), given, matrix, results[rows])

        self._in_blocks(run, inputs)
        return results

    def summed_products(self, inputs: Array, weights: Array, groups: int = 1) -> Array:
        """Return Σ w x xᵀ over the events, and over `groups` of consecutive outputs x."""
        size = self.outputs // groups

        def run(given: Array, rows: slice) -> Array:
            sums, memory = np.zeros([size + SPARE_ROWS] * 2), self._memory(size + SPARE_ROWS)
            sum_products(self._instructions, memory, given, _plain(weights[rows]), groups, sums)
            symmetric(sums)
            return sums[:size, :size]

        return sum(self._in_blocks(run, inputs), np.zeros((size, size)))

    @cached_property
    def _native(self) -> NativeInstructions:
        return NativeInstructions(self._instructions)

    def _in_blocks(self, run: Callable[[Array, slice], Result], inputs: Array) -> list[Result]:
        if inputs.shape[1:] != (self.inputs,):
            raise ValueError(f"expected {self.inputs} numbers an event, not {inputs.shape[1:]}")
        self.expect(len(inputs))
        self._events += len(inputs)
        return map_blocks(lambda rows: run(_plain(inputs[rows]), rows), inputs, _LONG_BLOCK)

    def _memory(self, more_rows: int) -> Array:
        return zeroed_lanes(self.registers + self.inputs + self.outputs + more_rows)


def _plain(values: Array) -> Array:
    """Each other type or layout would compile the kernels again."""
    plain = np.ascontiguousarray(values, float)
    return plain if plain.flags.writeable else plain.copy()
