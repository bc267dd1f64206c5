"""Carrying every error of some results, with its correlations, to functions of them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from charmtag.core.arrays import Array
from charmtag.results.quantity import STATISTICAL, Quantity
from charmtag.results.records import Matrix
from charmtag.systematics.budget import ErrorBudget, SignalShifts
from charmtag.systematics.combination import by_name, merged
from charmtag.systematics.rules import SourceShifts, covariance
from charmtag.systematics.shifts import Shifts


def _source(components: Mapping[str, Shifts]) -> SourceShifts:
    groups = {name: {name: shifts} for name, shifts in components.items()}
    return SourceShifts(kind="computed", rule="quadrature", correlated=True, groups=groups)


def _data_errors(errors: Mapping[str, float], matrices: Sequence[Matrix]) -> list[Shifts]:
    """Return independent shifts that give these errors, with the correlations that are known.

    A result that two matrices hold, as the branching fraction may be, follows the first.
    """
    components, left = [], dict(errors)
    for matrix in matrices:
        rows = [row for row, key in enumerate(matrix.names) if key in left]
        keys = [matrix.names[row] for row in rows]
        variances, axes = np.linalg.eigh(matrix.matrix[np.ix_(rows, rows)])
        scaled = (axes * np.sqrt(np.maximum(variances, 0))).T * [left.pop(key) for key in keys]
        components += [dict(zip(keys, shifts.tolist(), strict=True)) for shifts in scaled]
    return components + [{key: error} for key, error in left.items()]


def _other_errors(
    error: str, results: Iterable[Quantity], common: SourceShifts | None, signal: str
) -> SourceShifts:
    """Split an error into the part that scales all rates alike, and each result's remainder."""
    source = common.replace(holds=None) if common else _source({})
    remainders = {}
    for quantity in results:
        variance = quantity.error(error) ** 2 - np.sum(source.components([quantity.key]) ** 2)
        if variance > 1e-9 * quantity.error(error) ** 2:
            remainders[f"{signal} {quantity.key}"] = {quantity.key: math.sqrt(variance)}
    return source.replace(groups=source.groups | _source(remainders).groups)


def budget_of(
    signal: str, results: Sequence[Quantity], shifts: SignalShifts, matrices: Sequence[Matrix]
) -> ErrorBudget:
    """Return a signal's budget. `matrices` hold the known correlations of its `stat` errors."""
    errors = {quantity.key: quantity.error() for quantity in results if quantity.error() > 0}
    components = _data_errors(errors, matrices)
    statistical = {"stat": _source({f"{signal} {k}": c for k, c in enumerate(components)})}
    for error in STATISTICAL[1:]:
        statistical[error] = _other_errors(error, results, shifts.statistical.get(error), signal)
    families = [[key for key in matrix.names if key in errors] for matrix in matrices]
    return ErrorBudget(
        values={quantity.key: quantity.value for quantity in results},
        generated={q.key: q.generated for q in results if q.generated is not None},
        statistical=statistical,
        sources=shifts.sources,
        families=[*families, *([key] for key in errors)],
    )


def with_constant(
    budget: ErrorBudget, name: str, constant: tuple[float, float], moves: Shifts | None = None
) -> ErrorBudget:
    """Add a constant, whose uncertainty is a source. It `moves` the results that rest on it.

    Two signals share it if they give it the same name and value.
    """
    (value, error), sources = constant, dict(budget.sources)
    if error:
        source = name if name not in sources else f"{name}_constant"
        shifts = {name: error} | (moves or {})
        sources[source] = _source({repr(value): shifts}).replace(kind="quoted")
    return budget.replace(
        values=budget.values | {name: value},
        generated=budget.generated | {name: value},
        sources=sources,
    )


def extended(
    budget: ErrorBudget, values: Mapping[str, float], slopes: Mapping[str, Shifts]
) -> ErrorBudget:
    """Add results with these `values`, and these derivatives by the results that they use."""
    uncertain = {key for family in budget.families for key in family}
    used = uncertain & {key for by_input in slopes.values() for key in by_input}
    return budget.replace(
        values=budget.values | dict(values),
        statistical={k: s.propagated(slopes) for k, s in budget.statistical.items()},
        sources={k: s.propagated(slopes) for k, s in budget.sources.items()},
        families=[
            family + [*values] * bool(used and used <= {*family}) for family in budget.families
        ],
    )


def _prefixed(signal: str, sources: Mapping[str, SourceShifts]) -> dict[str, SourceShifts]:
    return {
        name: source.propagated(
            {f"{signal}.{key}": {key: 1.0} for key in source.moved_keys()}, keeps_inputs=False
        )
        for name, source in sources.items()
    }


def _held_errors(signals: Mapping[str, ErrorBudget]) -> Iterator[tuple[str, SourceShifts]]:
    """Yield the sources that count a statistical error as systematic, each with its name.

    The signals' parts of such an error may cancel, so they cannot be counted apart. The first
    source that holds it in any signal therefore takes it from all of them.
    """
    names: dict[str, str] = {}
    for budget in signals.values():
        for name, source in budget.sources.items():
            if source.holds:
                names.setdefault(source.holds, name)
    for error, name in names.items():
        parts: list[SourceShifts] = []
        for signal, budget in signals.items():
            holders = (source for source in budget.sources.values() if source.holds == error)
            parts += _prefixed(signal, {name: next(holders, budget.statistical[error])}).values()
        yield name, merged(parts).replace(holds=error)


def joined(signals: Mapping[str, ErrorBudget]) -> ErrorBudget:
    """Return the budget of several signals, whose keys start with their signal's name."""
    budgets = signals.items()
    statistical = by_name(_prefixed(signal, budget.statistical) for signal, budget in budgets)
    systematic = by_name(_prefixed(signal, budget.sources) for signal, budget in budgets)
    sources = {
        name: merged(plain)
        for name, parts in systematic.items()
        if (plain := [part for part in parts if not part.holds])
    }
    for name, source in _held_errors(signals):
        sources[f"{name}_{source.holds}" if name in sources else name] = source
    return ErrorBudget(
        values={f"{s}.{key}": n for s, budget in budgets for key, n in budget.values.items()},
        generated={f"{s}.{key}": n for s, budget in budgets for key, n in budget.generated.items()},
        statistical={name: merged(parts) for name, parts in statistical.items()},
        sources={name: sources[name] for name in systematic if name in sources} | sources,
        families=[[f"{s}.{key}" for key in f] for s, budget in budgets for f in budget.families],
    )


def covariances(budget: ErrorBudget, keys: Sequence[str]) -> dict[str, Array]:
    """Return the covariances of the results `keys`, of which the sum counts each error once."""
    held = covariance((source for source in budget.sources.values() if source.holds), keys)
    others = covariance((budget.statistical[error] for error in STATISTICAL[1:]), keys)
    return {
        "stat": covariance([budget.statistical["stat"]], keys),
        "other_stat": others - held,
        "syst": covariance(budget.sources.values(), keys),
    }


def quantity_of(budget: ErrorBudget, key: str) -> Quantity:
    """Return a result with all its errors."""
    errors = {name: np.linalg.norm(s.components([key])) for name, s in budget.statistical.items()}
    totals = {name: math.sqrt(max(c[0, 0], 0)) for name, c in covariances(budget, [key]).items()}
    result = Quantity(budget.values[key], generated=budget.generated.get(key))
    result = result.with_numbers(**{name: float(n) for name, n in errors.items() if n})
    if any(errors[name] for name in STATISTICAL[1:]):
        is_rounding = totals["other_stat"] < 1e-6 * result.statistical_error(STATISTICAL[1:])
        result = result.with_numbers(other_stat=0.0 if is_rounding else totals["other_stat"])
    return result.with_numbers(syst=totals["syst"] or None)
