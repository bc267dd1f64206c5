"""The double-tag method: Eq. 33 of Phys. Rev. D 104, 032011 (2021).

B = N_DT / (B_sub Σ N_ST ε_DT/ε_ST), summed over tag modes and energy groups.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from charmtag.results.estimates import Estimate


class Tag(NamedTuple):
    """One mode in one energy group: its yield and efficiencies, each as (value, error)."""

    group: str
    mode: str
    yield_: tuple[float, float]
    single: tuple[float, float]
    double: tuple[float, float]
    key: str = ""  # the same for every signal that uses this tag

    @property
    def expected(self) -> float:
        """The double tags that a branching fraction of 1 would give."""
        return self.yield_[0] * self.double[0] / self.single[0]

    def as_json(self) -> dict[str, Any]:
        return {
            "group": self.group,
            "mode": self.mode,
            "yield": {"value": self.yield_[0], "stat": self.yield_[1]},
            "single_tag_efficiency": {"value": self.single[0], "mc_stat": self.single[1]},
            "double_tag_efficiency": {"value": self.double[0], "mc_stat": self.double[1]},
        }


def signal_efficiency(tags: Sequence[Tag]) -> Estimate:
    """Return ε_DT/ε_ST averaged with the tag yields as weights."""
    yields = np.array([tag.yield_[0] for tag in tags])
    (single, single_error), (double, double_error) = (
        np.array([getattr(tag, key) for tag in tags]).T for key in ("single", "double")
    )
    shares = yields / yields.sum() / single
    errors = shares * np.hypot(double_error, double * single_error / single)
    return {"value": float(shares @ double), "mc_stat": float(np.linalg.norm(errors))}


def branching_fraction(double_tags: Estimate, tags: Sequence[Tag], subdecays: float) -> Estimate:
    """As in the papers, `stat` is the double-tag yield's error; the others are kept apart."""
    efficiency = signal_efficiency(tags)
    expected = efficiency["value"] * sum(tag.yield_[0] for tag in tags)
    unit = 1 / (subdecays * expected)
    value = double_tags["value"] * unit
    tag_error = np.linalg.norm([tag.yield_[1] * tag.double[0] / tag.single[0] for tag in tags])
    mc_errors = [
        value * efficiency["mc_stat"] / efficiency["value"],
        unit * double_tags.get("mc_stat", 0),
    ]
    return {
        "value": value,
        "stat": double_tags["stat"] * unit,
        "tag_stat": float(abs(value) * tag_error / expected),
        "mc_stat": float(np.linalg.norm(mc_errors)),
    }


def shared_errors(tags: Sequence[Tag]) -> dict[str, dict[str, float]]:
    """Return the relative shifts from each single tag's yield and efficiency.

    Every signal that is measured against a tag has them in common.
    """
    expected = np.array([tag.expected for tag in tags])
    shares = dict(zip(tags, expected / expected.sum(), strict=True))
    return {
        "tag_stat": {t.key: -share * t.yield_[1] / t.yield_[0] for t, share in shares.items()},
        "mc_stat": {t.key: share * t.single[1] / t.single[0] for t, share in shares.items()},
    }
