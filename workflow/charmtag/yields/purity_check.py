"""The purity's fit, tried on inclusive MC, where the truth is known."""

import math
from collections.abc import Mapping, Sequence

from charmtag.core.arrays import Table
from charmtag.core.errors import warn
from charmtag.formats.candidates import INCLUSIVE_MC
from charmtag.formats.subsets import CountedCandidates, passing, subset
from charmtag.results.collection import Results
from charmtag.results.quantity import SHOWN, Kind, Quantity
from charmtag.yields.results import YieldFit

PURITY_CHECKS = Kind(
    "purity_checks",
    "Purities that the same fit finds in the inclusive MC",
    "%",
    blinding=SHOWN,
    topic="checks",
    is_varied=False,
)


def true_purity(candidates: Table, counted: CountedCandidates) -> float:
    """Return the weighted share of true signal among the MC candidates in the signal region."""
    region = passing(counted.in_signal_region(candidates), counted.keep)
    total = region["weight"].sum(dtype=float)
    signal = passing(region, counted.signal)["weight"].sum(dtype=float)
    return float(signal / total) if total > 0 else math.nan


def purity_checks(
    fits: Sequence[YieldFit],
    inclusive_mc: Table,
    counted: CountedCandidates,
    energy_groups: Mapping[str, Sequence[float]],
) -> Results:
    """Set the purity of each energy group's fit beside the true one. A failed fit gives none."""
    checks = {}
    for fit, (group, energies) in zip(fits, energy_groups.items(), strict=True):
        if fit.purity is None:
            warn(f"the purity of {group} cannot be checked in {INCLUSIVE_MC}: {fit.problem}")
        else:
            truth = true_purity(subset(inclusive_mc, energies), counted)
            checks[group] = Quantity(fit.purity.value, stat=fit.purity.stat, generated=truth)
    return Results({PURITY_CHECKS: checks} if checks else {})
