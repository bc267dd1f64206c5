"""Efficiencies from MC, each as (value, error). They count against true tag decays."""

import numpy as np

from charmtag.arrays import Table


def efficiency(found: float, error: float, generated: float, table: Table) -> tuple[float, float]:
    """Turn a weighted yield from the MC `table`, with its Poisson error, into a binomial share."""
    share = found / generated
    variance = error**2 - table["weight"].mean() * generated * share**2
    return share, float(np.sqrt(max(variance, 0))) / generated


def counted_efficiency(table: Table, generated: float) -> tuple[float, float]:
    """Return the share that the table's weights `counted` add up to."""
    weights = table["counted"]
    if not len(weights):
        return 0.0, 0.0
    return efficiency(weights.sum(), float(np.linalg.norm(weights)), generated, table)
