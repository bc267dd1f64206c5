"""A signal's branching fraction, with tags or without, from its fits and its signal MC."""

from collections.abc import Sequence

from charmtag.branching import coherence, double_tag, untagged
from charmtag.branching.derived import require_possible
from charmtag.branching.setup import BranchingSetup
from charmtag.branching.signal_mc import SignalMC
from charmtag.branching.single_tags import SingleTag
from charmtag.branching.weights import Reweighting
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.formats.candidates import SIGNAL_MC
from charmtag.results import kinds
from charmtag.results.branching_fraction import BranchingResults, RegionYield, Tag
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.yields.results import YieldFit


def _tags(
    setup: BranchingSetup, single_tags: Sequence[SingleTag], mc: SignalMC, weights: Array
) -> list[Tag]:
    tags = mc.tags(single_tags, weights)
    for tag in tags:
        if not (tag.double_tag_efficiency.value > 0 or setup.counted.keep != "true"):
            raise InputError(
                f"the signal MC has no selected {tag.mode} tags in {tag.group}; add MC, or drop "
                "the mode"
            )
    return tags


def _checked_efficiency(tags: Sequence[Tag]) -> Quantity:
    if not sum(tag.expected for tag in tags) > 0:
        raise InputError("yields.double_tags.keep: no signal MC passes; check it")
    efficiency = double_tag.signal_efficiency(tags)
    if efficiency.value - 3 * efficiency.error("mc_stat") > 1:
        raise InputError(
            f"{SIGNAL_MC}: the signal's efficiency is {100 * efficiency.value:.0f}%, since "
            "double tags are found more often than single tags; check the generated counts of "
            "both MC samples, and that the double tags pass the single tags' cuts"
        )
    return efficiency


def _coherence(setup: BranchingSetup, all_tags: list[Tag], cp_fits: Sequence[YieldFit]) -> Results:
    if (settings := setup.branching.coherence) is None:
        return Results()
    if settings.cp_even_fraction is not None:
        fraction = Quantity(settings.cp_even_fraction[0], stat=settings.cp_even_fraction[1])
    else:
        fraction = coherence.cp_even_fraction(
            {str(fit.group): fit.signal for fit in cp_fits},
            {cp: [t for t in all_tags if t.mode in modes] for cp, modes in setup.cp_tags.items()},
        )
    ordinary = [tag for tag in all_tags if tag.mode not in setup.cp_modes]
    factor = coherence.correction(ordinary, settings.tags, fraction)
    return Results(
        {kinds.CP_EVEN_FRACTION: {"": fraction}, kinds.COHERENCE_CORRECTION: {"": factor}}
    )


def _with_tags(
    setup: BranchingSetup,
    fits: Sequence[YieldFit],
    single_tags: Sequence[SingleTag],
    mc: SignalMC,
    weights: Array,
) -> BranchingResults:
    all_tags = _tags(setup, single_tags, mc, weights)
    tags = [tag for tag in all_tags if tag.mode not in setup.cp_modes]
    results = Results({kinds.SIGNAL_EFFICIENCY: {"": _checked_efficiency(tags)}})
    results |= _coherence(setup, all_tags, fits[1:])
    factor = results.single(kinds.COHERENCE_CORRECTION)
    divisor = setup.branching.subdecays * (factor.value if factor else 1)
    total = double_tag.branching_fraction(fits[0].signal, tags, divisor)
    if factor:
        total = total.with_numbers(coherence_stat=abs(total.value) * factor.error() / factor.value)
    if setup.branching.dalitz:
        flat = _tags(setup, single_tags, mc, 1 / mc.table["generator_density"].astype(float))
        ordinary = [tag for tag in flat if tag.mode not in setup.cp_modes]
        results |= Results({kinds.FLAT_EFFICIENCY: {"": double_tag.signal_efficiency(ordinary)}})
    expected = sum(tag.expected for tag in tags)
    return BranchingResults(
        data=setup.data,
        branching_fraction=total,
        sensitivity=1 / (divisor * expected),
        results=results,
        tags=all_tags,
        shared_errors=double_tag.shared_errors(tags, setup.tag_decays),
        tag_shares={
            mode: sum(tag.expected for tag in tags if tag.mode == mode) / expected
            for mode in setup.mode_ids
        },
    )


def _without_tags(
    setup: BranchingSetup, signal: Quantity, mc: SignalMC, weights: Array
) -> BranchingResults:
    points, subdecays = mc.energy_points(weights), setup.branching.subdecays
    efficiency, pairs = untagged.mean_efficiency(points), sum(point.pairs for point in points)
    if not efficiency.value > 0:
        raise InputError("yields.untagged.keep: no signal MC passes; check it")
    return BranchingResults(
        data=setup.data,
        branching_fraction=untagged.branching_fraction(signal, pairs, efficiency, subdecays),
        sensitivity=untagged.sensitivity(pairs, efficiency.value, subdecays),
        results=Results({kinds.SIGNAL_EFFICIENCY: {"": efficiency}}),
        energies=points,
    )


def measure_branching_fraction(
    setup: BranchingSetup,
    fits: Sequence[YieldFit],
    single_tags: Sequence[SingleTag],
    mc: SignalMC,
    reweighting: Reweighting,
) -> BranchingResults:
    """Return the branching fraction with all that went into it.

    `fits` are the signal's fit, followed by any against CP tags. Without tags, `single_tags` is
    empty. `reweighting` takes the signal `mc` to how the data decay.
    """
    fit, weights = fits[0], reweighting.weights
    if single_tags:
        collected = _with_tags(setup, fits, single_tags, mc, weights)
    else:
        collected = _without_tags(setup, fit.signal, mc, weights)
    total = require_possible("branching", collected.branching_fraction)
    if reweighting.error:
        total = total.with_numbers(model_stat=abs(total.value) * reweighting.error)
    if fit.factors:
        total = total.with_numbers(factor_stat=abs(total.value) * mc.factor_error(weights))
    results = collected.results | Results({kinds.SIGNAL_YIELD: {"": fit.signal}})
    if fit.regions:
        results |= Results({kinds.FACTORS: fit.factors})
    if fit.look_alikes:
        results |= Results({kinds.LOOK_ALIKES: fit.look_alikes})
    return collected.replace(
        **fit.given("significance", "likelihood", "blinded"),
        branching_fraction=total,
        results=results.blinded(setup.blinding),
        region_yields={
            name: RegionYield(count=region.signal, factor=region.factor)
            for name, region in fit.regions.items()
        },
        projections=[] if fit.blinded else reweighting.projections,
    )
