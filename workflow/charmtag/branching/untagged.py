"""The single-tag method: Eq. 1 of Phys. Rev. Lett. 133, 121801 (2024).

B = N / (2 N_pairs ε B_sub), with ε averaged over the energies by their numbers of pairs.
"""

import math
from collections.abc import Sequence

from charmtag.results.branching_fraction import EnergyPoint
from charmtag.results.quantity import Quantity, weighted_sum


def mean_efficiency(points: Sequence[EnergyPoint]) -> Quantity:
    pairs = sum(point.pairs for point in points)
    return weighted_sum([p.pairs / pairs for p in points], [p.efficiency for p in points])


def sensitivity(pairs: float, efficiency: float, subdecays: float) -> float:
    """Return the branching fraction that gives one signal event."""
    return 1 / (2 * pairs * efficiency * subdecays)


def branching_fraction(
    signal: Quantity, pairs: float, efficiency: Quantity, subdecays: float
) -> Quantity:
    """Return B from the yield N of the `signal`, with B_sub as `subdecays`."""
    result = signal.scaled(sensitivity(pairs, efficiency.value, subdecays))
    from_efficiency = result.value * efficiency.relative_error("mc_stat")
    return result.with_numbers(mc_stat=math.hypot(result.error("mc_stat"), from_efficiency))
