"""A paper's printed inputs, put through the code that gives our results."""

import numpy as np

from charmtag.branching import double_tag, untagged
from charmtag.branching.derived import product, with_intermediates
from charmtag.branching.double_tag import Tag
from charmtag.branching.settings import Branching, Published
from charmtag.results.estimates import Estimate, weighted_sum


def printed_tags(paper: Published) -> list[Tag]:
    return [
        Tag(group, mode, tag.count, tag.single, tag.double)
        for group, modes in paper.tags.items()
        for mode, tag in modes.items()
    ]


def printed_systematic(paper: Published) -> float:
    """Return the relative total of the printed sources."""
    return float(np.linalg.norm([*paper.systematics.values()]))


def _estimate(printed: tuple[float, float]) -> Estimate:
    return {"value": printed[0], "stat": printed[1]}


def _computed_total(paper: Published, settings: Branching) -> Estimate | None:
    if paper.region_yields:
        factors = [each.factor for each in paper.region_yields]
        signal = weighted_sum(factors, [_estimate(each.count) for each in paper.region_yields])
    elif paper.signal_yield:
        signal = _estimate(paper.signal_yield)
    else:
        return None
    divisor = settings.subdecays * paper.efficiency_correction
    if paper.tags:
        total = double_tag.branching_fraction(signal, printed_tags(paper), divisor)
    elif paper.pairs and paper.signal_efficiency:
        efficiency = {"value": paper.signal_efficiency}
        total = untagged.branching_fraction(signal, paper.pairs, efficiency, divisor)
    else:
        return None
    return total | (
        {"syst": total["value"] * printed_systematic(paper)} if paper.systematics else {}
    )


def _total(paper: Published, settings: Branching) -> Estimate | None:
    printed = _estimate(paper.branching_fraction) if paper.branching_fraction else None
    return _computed_total(paper, settings) or printed


def from_printed_inputs(name: str, paper: Published, settings: Branching) -> dict[str, Estimate]:
    """A total that is only printed gives its intermediate processes, but is no result itself."""
    if (total := _total(paper, settings)) is None:
        return {}
    fractions = {key: _estimate(printed) for key, printed in paper.fractions.items()}
    results = with_intermediates(name, total, fractions, settings)
    return {
        key: own for key, own in results.items() if _computed_total(paper, settings) or key != name
    }


def printed_products(paper: Published, settings: Branching) -> dict[str, Estimate]:
    total = _total(paper, settings)
    return {key: product(total, _estimate(own)) for key, own in paper.fractions.items() if total}
