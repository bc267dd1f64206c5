"""The CP asymmetry of a branching fraction.

A_CP = (B(D → f) − B(D̄ → f̄)) / (B(D → f) + B(D̄ → f̄)). Each branching fraction comes from the
signal yield, the single tags and the efficiencies of its own charge. So an asymmetry in the tags'
decays or detection cancels in the data, and one in the signal's detection is taken from the MC.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.branching import double_tag, untagged
from charmtag.branching.signal_mc import SignalMC
from charmtag.branching.single_tags import SingleTag
from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError
from charmtag.formats.candidates import SIGNAL_MC
from charmtag.results.quantity import BlindingRule, Kind, Quantity, weighted_sum
from charmtag.yields.results import YieldFit

ASYMMETRIES = Kind(
    "asymmetries",
    "CP asymmetries",
    "%",
    blinding=BlindingRule(offset=(0.05, 0.2), hides_sign=True),
    headline="CP asymmetry",
)


class Rate(NamedTuple):
    """The branching fraction of one charge, up to a factor that both charges have.

    `factor_shifts` has shape (factors,): how far each measured sideband factor's error moves it.
    """

    value: Quantity
    factor_shifts: Array


def rate_of_one_charge(
    fit: YieldFit, single_tags: Sequence[SingleTag], mc: SignalMC, weights: Array
) -> Rate:
    """The signal's `fit`, the `single_tags` and the signal `mc` are all of one charge.

    Without tags, `single_tags` is empty. `weights` take the MC to how the data decay.
    """
    if not (mc.contributions @ weights) > 0:
        raise InputError(
            f"{SIGNAL_MC}: no candidate has the charge {mc.charge:+}, so branching.asymmetry has "
            "no efficiency for it; generate both charges, and check the mapping of charge"
        )
    if single_tags:
        rate = double_tag.branching_fraction(fit.signal, mc.tags(single_tags, weights), subdecays=1)
    else:
        points = mc.energy_points(weights)
        efficiency, pairs = untagged.mean_efficiency(points), sum(point.pairs for point in points)
        rate = untagged.branching_fraction(fit.signal, pairs, efficiency, subdecays=1)
    return Rate(rate, rate.value * mc.factor_shifts(weights) if fit.factors else np.empty(0))


def asymmetry(particle: Rate, antiparticle: Rate, correlation: float = 0.0) -> Quantity:
    """Return A_CP with its errors, or raise FitError if there is no signal to compare.

    `correlation` is that of the two signal yields. They share the events in which both mesons
    decay to the signal, if that is a tag mode too.

    >>> rates = (Rate(Quantity(n, stat=n**0.5), np.empty(0)) for n in (80, 20))
    >>> {key: round(number, 3) for key, number in asymmetry(*rates).as_json().items()}
    {'value': 0.6, 'stat': 0.08}
    """
    rates = first, second = particle.value, antiparticle.value
    total = first.value + second.value
    if not total > math.hypot(first.error(), second.error()):
        raise FitError("branching.asymmetry: the two charges together show no signal; remove it")
    slopes = [2 * second.value / total**2, -2 * first.value / total**2]
    difference = weighted_sum(slopes, rates)
    covariance = correlation * slopes[0] * slopes[1] * first.error() * second.error()
    shifts = slopes[0] * particle.factor_shifts + slopes[1] * antiparticle.factor_shifts
    return Quantity(
        (first.value - second.value) / total,
        stat=math.sqrt(max(difference.error() ** 2 + 2 * covariance, 0)),
        tag_stat=difference.tag_stat,
        mc_stat=difference.mc_stat,
        factor_stat=float(np.linalg.norm(shifts)) if len(shifts) else None,
    )
