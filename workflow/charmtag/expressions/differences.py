"""Finding the rows in which ROOT's TTreeFormula would give a different result from ours.

ROOT turns undefined values into numbers that pass cuts, and drops a row whose index is past the end
of an array. We keep NaN and infinity instead. So if an expression meets such a value, we evaluate
it a second time by ROOT's rules, and count the rows that differ.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from charmtag.core.errors import shortened, warn

Operation = Callable[..., Any]
PAST_THE_END = "an index past the end is NaN, and ROOT drops the row"
INVERTED_FLAG = "~ inverts the bits of 0 and 1, which makes both true; for not, write !"


@dataclass
class Evaluation:
    """The state of one evaluation of an expression.

    `as_root` says whether ROOT's rules apply. `met` collects the special cases that occurred, and
    `dropped` marks the rows that ROOT would drop.
    """

    as_root: bool = False
    met: set[str] = field(default_factory=set)
    dropped: Any = False


_EVALUATION: ContextVar[Evaluation | None] = ContextVar("evaluation", default=None)
_COUNTS: ContextVar[Counter[tuple[str, str]] | None] = ContextVar("differences", default=None)


@contextmanager
def evaluating(evaluation: Evaluation | None) -> Iterator[None]:
    token = _EVALUATION.set(evaluation)
    try:
        yield
    finally:
        _EVALUATION.reset(token)


def unlike_root(ours: Operation, why: str, is_special: Operation, roots: Operation) -> Operation:
    """Wrap the operation `ours`, for which ROOT has special cases.

    `is_special` marks the arguments that ROOT treats specially, and `roots` gives ROOT's result for
    them. `why` explains the difference in the warning.
    """

    def applied(*values: Any) -> Any:
        if (evaluation := _EVALUATION.get()) is None or not np.any(special := is_special(*values)):
            return ours(*values)
        evaluation.met.add(why)
        return (
            np.where(special, roots(*values), ours(*values))
            if evaluation.as_root
            else ours(*values)
        )

    return applied


def note_past_the_end(rows: Any) -> None:
    """Record the mask of the rows whose index is past the end of an array."""
    if (evaluation := _EVALUATION.get()) is not None and np.any(rows):
        evaluation.met.add(PAST_THE_END)
        evaluation.dropped = evaluation.dropped | rows


def note_inverted_flag(values: Any) -> None:
    """Record a use of ~ on a column of zeros and ones, where ! was probably meant."""
    evaluation = _EVALUATION.get()
    if evaluation is not None and np.ndim(values) and np.all((values == 0) | (values == 1)):
        evaluation.met.add(INVERTED_FLAG)


@contextmanager
def keeping_rows() -> Iterator[None]:
    """Inside Alt$, an index past the end drops no row."""
    evaluation = _EVALUATION.get()
    before = evaluation and evaluation.dropped
    yield
    if evaluation is not None:
        evaluation.dropped = before


def watched(text: str, evaluate: Callable[[], Any], dropped_as: Any) -> Any:
    """Return `evaluate()`. Inside `warning_of_differences`, also count where ROOT differs.

    `text` is the expression, and `dropped_as` stands for the result in a row that ROOT drops.
    """
    if (counts := _COUNTS.get()) is None:
        return evaluate()
    with evaluating(first := Evaluation()):
        ours = evaluate()
    if INVERTED_FLAG in first.met:
        counts[text, INVERTED_FLAG] += len(ours)
    if reasons := sorted(first.met - {INVERTED_FLAG}):
        with evaluating(second := Evaluation(as_root=True)):
            roots = evaluate()
        roots = np.where(second.dropped, dropped_as, roots)
        differs = (ours != roots) & ((ours == ours) | (roots == roots))
        why = f"the result differs from ROOT's, since here {', and '.join(reasons)}"
        counts[text, why] += int(differs.sum())
    return ours


@contextmanager
def warning_of_differences(place: str | None) -> Iterator[None]:
    """After the block, warn of each expression whose result differed from ROOT's.

    `place` starts each warning. None turns the comparison off.
    """
    counts: Counter[tuple[str, str]] = Counter()
    token = _COUNTS.set(counts if place else None)
    try:
        yield
    finally:
        _COUNTS.reset(token)
    for (text, why), rows in (+counts).items():
        warn(f"{place}: '{shortened(text, 80)}': in {rows} rows {why}")
