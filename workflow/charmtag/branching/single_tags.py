"""The yields and efficiencies of the single tags: fitted, or taken from a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from charmtag.branching.efficiency import efficiency, generated_decays
from charmtag.branching.setup import BranchingSetup
from charmtag.core.arrays import Table
from charmtag.core.errors import InputError
from charmtag.formats.candidates import DATA, GENERATED, INCLUSIVE_MC
from charmtag.formats.subsets import subset
from charmtag.results.quantity import Quantity
from charmtag.yields.results import YieldFit


class SingleTag(NamedTuple):
    group: str
    mode: str
    in_data: Quantity
    efficiency: Quantity


def given_tags(setup: BranchingSetup) -> Iterator[SingleTag]:
    for group in setup.energy_groups:
        for mode in setup.mode_ids:
            tag = setup.branching.tag_table[group][mode]
            share = Quantity(tag.efficiency[0], mc_stat=tag.efficiency[1])
            yield SingleTag(group, mode, Quantity(tag.count[0], stat=tag.count[1]), share)


def fitted_tags(
    setup: BranchingSetup,
    fits: Sequence[YieldFit],
    inclusive: Mapping[str, Table],
    charge: int | None = None,
) -> Iterator[SingleTag]:
    """An efficiency is the fitted yield in the `inclusive` MC over the decays generated in it.

    With a `charge`, the tags are those of that charge.
    """
    yields = {(fit.sample, fit.group, fit.mode): fit.signal for fit in fits if fit.charge == charge}
    candidates = inclusive[setup.single_tag_selection]
    candidates = {key: candidates[key] for key in ("energy", "mode", "weight")}
    for group, energies in setup.energy_groups.items():
        for mode, mode_id in setup.mode_ids.items():
            generated, is_exact = generated_decays(inclusive[GENERATED], energies, mode_id, charge)
            in_mc = yields[INCLUSIVE_MC, group, mode]
            if not (generated > 0 and in_mc.value > 0):
                raise InputError(
                    f"the inclusive MC has no generated or no selected {mode} tags in {group}; "
                    "add MC, or drop the mode"
                )
            weight = subset(candidates, energies, mode_id)["weight"].mean() * is_exact
            what = f"{INCLUSIVE_MC}: the efficiency of the single tag {mode} in {group}"
            share = efficiency(in_mc.value, in_mc.error(), generated, weight, what)
            in_data = yields[DATA, group, mode]
            yield SingleTag(group, mode, Quantity(in_data.value, stat=in_data.stat), share)
