"""Where ROOT's TTreeFormula would give another result than we do.

ROOT turns undefined values into numbers that pass cuts, and drops a row whose index is past the
end. We keep NaN and infinity. So an expression that meets such a value is evaluated once more, in
ROOT's way, and the rows that come out otherwise are counted.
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
    """One pass over an expression: what it `met`, and in ROOT's way, which rows are `dropped`."""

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


def unlike_root(ours: Operation, why: str, is_odd: Operation, roots: Operation) -> Operation:
    """Return `ours`, whose result for arguments that are odd ROOT takes from `roots`."""

    def applied(*values: Any) -> Any:
        if (now := _EVALUATION.get()) is None or not np.any(odd := is_odd(*values)):
            return ours(*values)
        now.met.add(why)
        return np.where(odd, roots(*values), ours(*values)) if now.as_root else ours(*values)

    return applied


def note_past_the_end(rows: Any) -> None:
    if (now := _EVALUATION.get()) is not None and np.any(rows):
        now.met.add(PAST_THE_END)
        now.dropped = now.dropped | rows


def note_inverted_flag(values: Any) -> None:
    now = _EVALUATION.get()
    if now is not None and np.ndim(values) and np.all((values == 0) | (values == 1)):
        now.met.add(INVERTED_FLAG)


@contextmanager
def keeping_rows() -> Iterator[None]:
    """Inside Alt$, an index past the end drops no row."""
    now = _EVALUATION.get()
    before = now and now.dropped
    yield
    if now is not None:
        now.dropped = before


def watched(text: str, evaluate: Callable[[], Any], dropped_as: Any) -> Any:
    """Return `evaluate()`, and count its rows that ROOT has otherwise, if anybody listens."""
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
    """Warn once for each expression that is evaluated meanwhile; without a `place`, of none."""
    counts: Counter[tuple[str, str]] = Counter()
    token = _COUNTS.set(counts if place else None)
    try:
        yield
    finally:
        _COUNTS.reset(token)
    for (text, why), rows in (+counts).items():
        warn(f"{place}: '{shortened(text, 80)}': in {rows} rows {why}")
