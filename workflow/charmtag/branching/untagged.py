"""The single-tag method: Eq. 1 of Phys. Rev. Lett. 133, 121801 (2024).

B = N / (2 N_pairs ε B_sub), with ε averaged over the energies by their numbers of pairs.
"""

from collections.abc import Mapping

import numpy as np

from charmtag.results.estimates import Estimate


def mean_efficiency(
    pairs: Mapping[float, float], efficiencies: Mapping[float, tuple[float, float]]
) -> Estimate:
    shares = np.array([*pairs.values()]) / sum(pairs.values())
    values, errors = np.array([efficiencies[energy] for energy in pairs]).T
    return {"value": float(shares @ values), "mc_stat": float(np.linalg.norm(shares * errors))}


def sensitivity(pairs: float, efficiency: float, subdecays: float) -> float:
    """Return the branching fraction that gives one signal event."""
    return 1 / (2 * pairs * efficiency * subdecays)


def branching_fraction(
    signal: Estimate, pairs: float, efficiency: Estimate, subdecays: float
) -> Estimate:
    unit = sensitivity(pairs, efficiency["value"], subdecays)
    result = {key: unit * number for key, number in signal.items()}
    from_efficiency = result["value"] * efficiency.get("mc_stat", 0) / efficiency["value"]
    return result | {"mc_stat": float(np.hypot(result.get("mc_stat", 0), from_efficiency))}
