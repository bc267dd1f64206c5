"""The double-tag method: Eq. 33 of Phys. Rev. D 104, 032011 (2021).

B = N_DT / (B_sub Σ N_ST ε_DT/ε_ST), summed over tag modes and energy groups.
"""

import math
from collections.abc import Mapping, Sequence

from charmtag.results.branching_fraction import Tag
from charmtag.results.quantity import Quantity, weighted_sum


def signal_efficiency(tags: Sequence[Tag]) -> Quantity:
    """Return ε_DT/ε_ST averaged with the tag yields as weights."""

    def ratio(tag: Tag) -> Quantity:
        single, double = tag.single_tag_efficiency, tag.double_tag_efficiency
        error = math.hypot(double.error("mc_stat"), tag.efficiency_ratio * single.error("mc_stat"))
        return Quantity(tag.efficiency_ratio, mc_stat=error / single.value)

    all_tags = sum(tag.count.value for tag in tags)
    return weighted_sum([tag.count.value / all_tags for tag in tags], [*map(ratio, tags)])


def branching_fraction(double_tags: Quantity, tags: Sequence[Tag], subdecays: float) -> Quantity:
    """Return B from the yield N_DT of `double_tags`, with B_sub as `subdecays`.

    As in the papers, `stat` is the error of N_DT alone, and the others are kept apart.
    """
    efficiency, expected = signal_efficiency(tags), sum(tag.expected for tag in tags)
    counted = double_tags.scaled(1 / (subdecays * expected))
    tag_error = math.hypot(*(tag.count.error() * tag.efficiency_ratio for tag in tags))
    from_efficiency = counted.value * efficiency.relative_error("mc_stat")
    return Quantity(
        counted.value,
        stat=counted.stat,
        tag_stat=abs(counted.value) * tag_error / expected,
        mc_stat=math.hypot(from_efficiency, counted.error("mc_stat")),
    )


def shared_errors(tags: Sequence[Tag], decays: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """Return the relative shifts of B from each single tag's yield and from its efficiency.

    Every signal that is measured against a tag has them in common. So they are named by the
    energy group and by the mode's decay in `decays`, which is the same for all signals.
    """
    expected = sum(tag.expected for tag in tags)
    shifts: dict[str, dict[str, float]] = {"tag_stat": {}, "mc_stat": {}}
    for tag in tags:
        name, share = f"{tag.group} {decays[tag.mode]}", tag.expected / expected
        efficiency = tag.single_tag_efficiency
        shifts["tag_stat"][name] = -share * tag.count.error() / tag.count.value
        shifts["mc_stat"][name] = share * efficiency.relative_error("mc_stat")
    return shifts
