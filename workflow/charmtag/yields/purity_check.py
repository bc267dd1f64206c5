"""The purity's fit, tried on inclusive MC, where the truth is known."""

import math
from collections.abc import Mapping, Sequence

from charmtag.core.arrays import Table, effective_size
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


def _beside_the_truth(fitted: Quantity, mc: Table, counted: CountedCandidates) -> Quantity:
    """A fit gives the expected share of signal. The sample's own share scatters about that."""
    region = passing(counted.in_signal_region(mc), counted.keep)
    weights = region["weight"].astype(float)
    truth = float(passing(region, counted.signal)["weight"].sum(dtype=float) / weights.sum())
    scatter = math.sqrt(max(truth * (1 - truth), 0) / effective_size(weights))
    return Quantity(fitted.value, stat=math.hypot(fitted.error(), scatter), generated=truth)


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
            checks[group] = _beside_the_truth(fit.purity, subset(inclusive_mc, energies), counted)
    return Results({PURITY_CHECKS: checks} if checks else {})
