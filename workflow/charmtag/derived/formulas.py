"""Results that the config defines as formulas of other results."""

import math
from collections.abc import Iterator, Mapping
from itertools import count

from charmtag.core.errors import InputError, suggest
from charmtag.derived.propagation import extended
from charmtag.derived.settings import EXACT, Formula
from charmtag.expressions import Expression, parse
from charmtag.results.kinds import BRANCHING_FRACTIONS, FRACTIONS, PARTS
from charmtag.systematics.budget import ErrorBudget
from charmtag.systematics.shifts import Shifts

Keys = dict[str, str]  # each result's key, by its name in a formula
_STEP = 1e-6  # relative


def _instances(name: str, names: Keys, budget: ErrorBudget) -> Iterator[tuple[str, Keys]]:
    """A formula that names a whole binning, such as partial_rates.q2, gives one result a bin."""
    binned = [used for used, key in names.items() if key not in budget.values]
    for used in binned:
        if f"{names[used]}_1" not in budget.values:
            remedy = suggest(names[used], budget.values)
            raise InputError(f"derived.{name}: there is no result '{used}'; {remedy}")
    if not binned:
        yield name, names
        return
    for number in count(1):
        in_bin = {used: f"{names[used]}_{number}" for used in binned}
        exists = [key in budget.values for key in in_bin.values()]
        if not any(exists):
            return
        if not all(exists):
            raise InputError(f"derived.{name}: its binnings differ; give them the same edges")
        yield f"{name}_{number}", names | in_bin


def _require_known_correlations(
    name: str, keys: set[str], budget: ErrorBudget, is_joint: bool
) -> None:
    """Different signals are independent, and so are a branching fraction and a fit fraction."""
    by_signal: dict[str, set[str]] = {}
    for key in keys & {key for family in budget.families for key in family}:
        by_signal.setdefault(key.partition(".")[0] if is_joint else "", set()).add(key)
    for used in by_signal.values():
        kinds = {key.split(".")[is_joint] for key in used}
        is_product = len(used) == 2 and any(
            kinds == {BRANCHING_FRACTIONS.key, share.key} for share in (FRACTIONS, PARTS)
        )
        if not (is_product or any(used <= {*family} for family in budget.families)):
            raise InputError(
                f"derived.{name}: the statistical correlation of {' and '.join(sorted(used))} is "
                "not known; use results of one fit or of one binning"
            )


def _value(formula: Expression, names: Keys, values: Mapping[str, float]) -> float:
    return formula.number(EXACT | {used: values[key] for used, key in names.items()})


def _slopes(formula: Expression, names: Keys, values: dict[str, float]) -> Shifts:
    def slope(key: str) -> float:
        step = _STEP * (abs(values[key]) or 1)
        up, down = (_value(formula, names, values | {key: values[key] + s}) for s in (step, -step))
        return (up - down) / (2 * step)

    return {key: slope(key) for key in names.values()}


def with_formula(
    budget: ErrorBudget, name: str, derived: Formula, synonyms: Keys, is_joint: bool
) -> tuple[ErrorBudget, list[str]]:
    """Return the budget with the formula's results, and their names; or raise InputError."""
    formula, results = parse(derived.formula), []
    keys = {used: synonyms.get(used, used) for used in sorted(formula.names - EXACT.keys())}
    for result, names in list(_instances(name, keys, budget)):
        _require_known_correlations(name, {*names.values()}, budget, is_joint)
        key, value = f"{derived.kind.key}.{result}", _value(formula, names, budget.values)
        slopes = _slopes(formula, names, budget.values)
        if not all(map(math.isfinite, (value, *slopes.values()))):
            inputs = ", ".join(f"{used} = {budget.values[k]:.4g}" for used, k in names.items())
            raise InputError(f"derived.{name}: it is not finite for {inputs}; check the formula")
        budget = extended(budget, {key: value}, {key: slopes})
        if {*names.values()} <= budget.generated.keys():
            generated = {key: _value(formula, names, budget.generated)}
            budget = budget.replace(generated=budget.generated | generated)
        results.append(result)
    return budget, results
