"""A paper's printed inputs, put through the code that gives our results."""

import math

from charmtag.branching import double_tag, untagged
from charmtag.branching.derived import product, with_intermediates
from charmtag.branching.settings import Branching, PrintedResult, Published
from charmtag.results.branching_fraction import Tag
from charmtag.results.quantity import Quantity, weighted_sum


def printed_tags(paper: Published) -> list[Tag]:
    return [
        Tag(
            group=group,
            mode=mode,
            count=_quantity(tag.count),
            single_tag_efficiency=Quantity(tag.single[0], mc_stat=tag.single[1]),
            double_tag_efficiency=Quantity(tag.double[0], mc_stat=tag.double[1]),
        )
        for group, modes in paper.tags.items()
        for mode, tag in modes.items()
    ]


def printed_systematic(paper: Published) -> float:
    """Return the relative total of the printed sources."""
    return math.hypot(*paper.systematics.values())


def _quantity(printed: PrintedResult) -> Quantity:
    """Return the value with its statistical error, which is the mean of asymmetric ones."""
    value, error, *others = printed
    return Quantity(value, stat=(others[0] - error) / 2 if error < 0 else error)


def _computed_total(paper: Published, settings: Branching) -> Quantity | None:
    if regions := paper.region_yields:
        signal = weighted_sum([r.factor for r in regions], [_quantity(r.count) for r in regions])
    elif paper.signal_yield:
        signal = _quantity(paper.signal_yield)
    else:
        return None
    divisor = settings.subdecays * paper.efficiency_correction
    if paper.tags:
        total = double_tag.branching_fraction(signal, printed_tags(paper), divisor)
    elif paper.pairs and paper.signal_efficiency:
        efficiency = Quantity(paper.signal_efficiency)
        total = untagged.branching_fraction(signal, paper.pairs, efficiency, divisor)
    else:
        return None
    if not paper.systematics:
        return total
    return total.with_numbers(syst=total.value * printed_systematic(paper))


def _total(paper: Published, settings: Branching) -> Quantity | None:
    printed = _quantity(paper.branching_fraction) if paper.branching_fraction else None
    return _computed_total(paper, settings) or printed


def from_printed_inputs(name: str, paper: Published, settings: Branching) -> dict[str, Quantity]:
    """Return the total, under the signal's `name`, and the intermediate processes.

    If the paper lacks the inputs of the total, its printed total gives the intermediate processes.
    That total is left out, since we have not computed it.
    """
    if (total := _total(paper, settings)) is None:
        return {}
    fractions = {key: _quantity(printed) for key, printed in paper.fractions.items()}
    results = with_intermediates(name, total, fractions, settings)
    if _computed_total(paper, settings) is None:
        del results[name]
    return results


def printed_products(paper: Published, settings: Branching) -> dict[str, Quantity]:
    """Return the paper's total times each of its fit fractions."""
    if (total := _total(paper, settings)) is None:
        return {}
    return {name: product(total, _quantity(share)) for name, share in paper.fractions.items()}
