"""Efficiencies from MC. Their denominator is the number of true tag decays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Table, group_labels
from charmtag.core.errors import InputError
from charmtag.formats.candidates import EVENT_KEY
from charmtag.formats.subsets import subset
from charmtag.results.quantity import Quantity

_SIGMAS = 3  # a fitted or weighted count may exceed its true one by chance


class Generated(NamedTuple):
    """A number of true decays. Unless it `is_exact`, it is only their expected number.

    The candidates' count then varies as a Poisson number, and not as a binomial one.
    """

    number: float
    is_exact: bool = True


def generated_decays(
    table: Table, energies: Sequence[float], mode: int, charge: int | None = None
) -> Generated:
    """Return the decays of one `mode` in the table `generated`, perhaps of one `charge` only.

    If the table does not tell the charges apart, each is expected to have half of them.
    """
    rows = subset(table, energies, mode)
    if charge is None:
        return Generated(rows["count"].sum())
    if "charge" not in rows:
        return Generated(rows["count"].sum() / 2, is_exact=False)
    return Generated(rows["count"][rows["charge"] == charge].sum())


def efficiency(found: float, error: float, generated: float, weight: float, what: str) -> Quantity:
    """Turn a weighted yield in MC, with its Poisson error, into a binomial share.

    `weight` is what a typical event adds to `generated`. `what` names the efficiency and the
    sample's key, in case it exceeds 1.
    """
    share = found / generated
    if found - _SIGMAS * error > generated:
        raise InputError(
            f"{what} is {100 * share:.0f}%, since {found:.6g} of {generated:.6g} generated decays "
            "are found; count all generated decays with the candidates' weights, and keep one "
            "candidate for each"
        )
    variance = error**2 - weight * generated * share**2
    return Quantity(share, mc_stat=np.sqrt(max(variance, 0)) / generated)


def counted_efficiency(
    table: Table, generated: float, what: str, decays_per_event: int = 1, is_exact: bool = True
) -> Quantity:
    """Return the sum of the table's column `counted`, as a share of the `generated` decays."""
    counted = table["counted"]
    if not len(counted):
        return Quantity(0.0, mc_stat=0.0)
    if decays_per_event > 1:  # an event's candidates are found or lost together
        counted = np.bincount(group_labels([table[key] for key in EVENT_KEY]), counted)
    weight = decays_per_event * table["weight"].mean() * is_exact
    return efficiency(counted.sum(), float(np.linalg.norm(counted)), generated, weight, what)
