"""The signal MC, counted as the signal's yield counts the data."""

from collections.abc import Mapping, Sequence

import numpy as np

from charmtag.branching.efficiency import counted_efficiency, generated_decays
from charmtag.branching.setup import BranchingSetup
from charmtag.branching.single_tags import SingleTag
from charmtag.core.arrays import Array, Table, take
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.formats.candidates import COMMON, GENERATED, SIGNAL_MC
from charmtag.formats.subsets import passing, subset
from charmtag.results.branching_fraction import EnergyPoint, Tag
from charmtag.results.quantity import Quantity
from charmtag.selection.corrections import corrected_weights
from charmtag.yields.results import YieldFit


class SignalMC:
    """The true signal candidates inside the windows of the data's `fit`.

    With a `charge`, only the candidates of that charge and of the modes in use count.

    Attributes:
        table: those candidates. Their `weight` holds the data/MC corrections.
        contributions: (candidates,), what each adds to the net yield, as the MC was generated.
    """

    def __init__(
        self,
        setup: BranchingSetup,
        tables: Mapping[str, Table],
        fit: YieldFit,
        charge: int | None = None,
    ) -> None:
        self.charge = charge
        self._setup, self._fit, self._generated = setup, fit, tables[GENERATED]
        counted = setup.counted
        table = passing(counted.in_windows(tables[counted.selection]), counted.signal)
        weights = corrected_weights(table, setup.corrections)
        # The cut `keep` of the signal's yield is not applied to the CP tags.
        is_cp_tag = np.isin(table["mode"], [setup.mode_ids[mode] for mode in setup.cp_modes])
        is_kept = parse(counted.keep).passes(table) | is_cp_tag
        if charge is not None:
            is_kept &= (table["charge"] == charge) & np.isin(
                table["mode"], [*setup.mode_ids.values()]
            )
        self._by_region = counted.membership(table) * is_kept * weights
        self._uncorrected = {key: table[key] for key in COMMON}
        self.table = table | {"weight": weights}
        self.contributions = fit.region_factors() @ self._by_region

    def efficiency(self, weights: Array, energies: list[float], mode: str) -> Quantity:
        """Return one mode's efficiency at some energies, given each candidate's decay weight."""
        mode_id, counted = self._setup.mode_ids[mode], self.contributions * weights
        rows = subset(self._uncorrected | {"counted": counted}, energies, mode_id)
        generated, is_exact = generated_decays(self._generated, energies, mode_id, self.charge)
        if not generated > 0:
            raise InputError(
                f"the signal MC has no generated {mode} at {energies}; add MC, or drop it"
            )
        decays = 2 if mode in self._setup.doubly_generated and self.charge is None else 1
        what = f"{SIGNAL_MC}: the efficiency of {mode} at {', '.join(map(str, energies))} GeV"
        rows = take(rows, rows["counted"] != 0)
        return counted_efficiency(rows, generated, what, decays, is_exact)

    def tags(self, single_tags: Sequence[SingleTag], weights: Array) -> list[Tag]:
        """Return the single tags, each with the efficiency of its double tags."""
        groups = self._setup.energy_groups
        return [
            Tag(
                group=group,
                mode=mode,
                count=count,
                single_tag_efficiency=single,
                double_tag_efficiency=self.efficiency(weights, groups[group], mode),
            )
            for group, mode, count, single in single_tags
        ]

    def energy_points(self, weights: Array) -> list[EnergyPoint]:
        """Return the number of pairs and the efficiency at each energy, without tags."""
        (mode,) = self._setup.mode_ids
        return [
            EnergyPoint(energy=energy, pairs=n, efficiency=self.efficiency(weights, [energy], mode))
            for energy, n in self._setup.branching.pairs.items()
        ]

    def factor_error(self, weights: Array) -> float:
        """Return the branching fraction's relative error from the measured sideband factors."""
        return float(np.linalg.norm(self.factor_shifts(weights)))

    def factor_shifts(self, weights: Array) -> Array:
        """Return the branching fraction's relative shift as each factor is raised by its error.

        They enter both the yield and the efficiency, and partly cancel in the ratio.
        """
        regions, responses = self._fit.regions.values(), self._fit.responses
        in_data = np.array([region.signal.value for region in regions])
        in_mc = self._by_region @ weights * (1 if responses is None else responses)
        nominal = [region.factor for region in regions]
        factors = np.array([nominal, *self._fit.raised_factors.values()])
        rates = (factors @ in_data) / (factors @ in_mc)
        return np.asarray(rates[1:] / rates[0] - 1)
