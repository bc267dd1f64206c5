"""The double-tag method: Eq. 33 of Phys. Rev. D 104, 032011 (2021).

B = N_DT / (B_sub Σ N_ST ε_DT/ε_ST), summed over tag modes and energy groups.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from charmtag.branching.settings import Branching, Published
from charmtag.estimates import Estimate, weighted_sum


class Tag(NamedTuple):
    """One mode in one energy group: its yield and efficiencies, each as (value, error)."""

    group: str
    mode: str
    yield_: tuple[float, float]
    single: tuple[float, float]
    double: tuple[float, float]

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


def product(total: Estimate, fraction: Estimate, subdecays: float = 1.0) -> Estimate:
    """Return the branching fraction of a share of the decay. The two fits are independent."""
    result = {"value": total["value"] * fraction["value"] / subdecays}
    for key in ("stat", "tag_stat", "mc_stat"):
        terms = total.get(key, 0) * fraction["value"], fraction.get(key, 0) * total["value"]
        result[key] = float(np.hypot(*terms)) / subdecays
    if "generated" in total and "generated" in fraction:
        result["generated"] = total["generated"] * fraction["generated"] / subdecays
    return result


def with_intermediates(
    name: str, total: Estimate, fractions: Mapping[str, Estimate], settings: Branching
) -> dict[str, Estimate]:
    return {name: total} | {
        process: product(total, fractions[own.fraction], own.subdecays)
        for process, own in settings.intermediate.items()
        if own.fraction in fractions
    }


def printed_tags(paper: Published) -> list[Tag]:
    return [
        Tag(group, mode, tag.count, tag.single, tag.double)
        for group, modes in paper.tags.items()
        for mode, tag in modes.items()
    ]


def _estimate(printed: tuple[float, float]) -> Estimate:
    return {"value": printed[0], "stat": printed[1]}


def _printed_total(paper: Published, settings: Branching) -> Estimate:
    """Compute the total from the printed tags, or take the printed one where there are none."""
    if not paper.tags:
        return _estimate(paper.branching_fraction)
    double_tags = _estimate(paper.double_tag_yield)
    if paper.region_yields:
        factors, yields = zip(
            *((each.factor, each.count) for each in paper.region_yields), strict=True
        )
        double_tags = weighted_sum(factors, [*map(_estimate, yields)])
    divisor = settings.subdecays * paper.efficiency_correction
    return branching_fraction(double_tags, printed_tags(paper), divisor)


def from_printed_inputs(name: str, paper: Published, settings: Branching) -> dict[str, Estimate]:
    fractions = {key: _estimate(printed) for key, printed in paper.fractions.items()}
    results = with_intermediates(name, _printed_total(paper, settings), fractions, settings)
    return {key: own for key, own in results.items() if paper.tags or key != name}


def printed_products(paper: Published, settings: Branching) -> dict[str, Estimate]:
    total = _printed_total(paper, settings)
    return {key: product(total, _estimate(printed)) for key, printed in paper.fractions.items()}
