"""Where an axis has its ticks, and how their numbers are written."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from charmtag.core.arrays import Array

Limits = Sequence[float] | Array


def round_ticks(limits: Limits, most: int) -> tuple[Array, Array]:
    """Return the major and the minor ticks."""
    low, high = sorted(limits)
    major = np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high))
    step = major[1] - major[0]
    parts = 4 if f"{step:.0e}".startswith("2") else 5
    minor = np.linspace(major[0], major[-1], parts * (len(major) - 1) + 1)
    slack = 1e-6 * step
    major, minor = (
        ticks[(ticks > low - slack) & (ticks < high + slack)] for ticks in (major, minor)
    )
    return major, minor


def tick_labels(ticks: Array) -> list[str]:
    """Give each the decimals that their distance needs."""
    if np.abs(ticks).max(initial=0) >= 1e6:
        return [f"{tick:.3g}".replace("+0", "").replace("-", "−") for tick in ticks]
    step = np.ptp(ticks) / (len(ticks) - 1) if len(ticks) > 1 else 1
    decimals = max(-int(np.floor(np.log10(step) + 1e-6)), 0)
    return [f"{round(tick, decimals) + 0.0:.{decimals}f}".replace("-", "−") for tick in ticks]
