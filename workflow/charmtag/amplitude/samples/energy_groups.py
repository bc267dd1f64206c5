"""Dividing the selected decays into one sample for each energy group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from charmtag.amplitude.samples.background import density_between
from charmtag.amplitude.samples.preparation import Decays
from charmtag.amplitude.samples.resolution import MassResolution
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.settings import Background, Resolution, positions
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.results.quantity import Quantity


class EnergyGroups:
    """The `data` and the accepted `flat_mc`, in `groups` that each list their energies in GeV."""

    def __init__(
        self, groups: Mapping[str, Sequence[float]], data: Decays, flat_mc: Decays
    ) -> None:
        self._groups, self._data, self._flat_mc = groups, data, flat_mc
        self.pure_samples = {
            group: Sample.pure(
                *self._of(group, data, "data"), *self._of(group, flat_mc, "signal MC")
            )
            for group in groups
        }
        if data.weight_modes is not None:
            for group, sample in self.pure_samples.items():
                modes = data.weight_modes[np.isin(data.energies, groups[group])]
                self.pure_samples[group] = replace(sample, weight_modes=modes)

    def include_resolution(self, settings: Resolution) -> None:
        """Measure it in the flat MC, which must have its true momenta. All groups share it."""
        mc = self._flat_mc
        assert mc.true_momenta is not None
        resolution = MassResolution.from_mc(
            mc.momenta, mc.true_momenta, mc.weights, positions(settings.mass), settings.points
        )
        for group, sample in self.pure_samples.items():
            self.pure_samples[group] = replace(sample, resolution=resolution)

    def samples_with(
        self,
        background: Decays,
        settings: Background,
        purities: Mapping[str, Quantity],
        daughters: Sequence[str],
    ) -> dict[str, Sample]:
        """Return the samples with their `purities` and background. All groups share its shape.

        `daughters` are texts for the decay's daughters, which are equal for identical ones.
        """
        density = density_between(
            (background.momenta, background.weights),
            (self._flat_mc.momenta, self._flat_mc.weights),
            settings.positions,
            list(daughters),
            settings.bandwidth,
        )
        samples = {}
        for group, pure in self.pure_samples.items():
            shifted = purities[group].value + settings.purity_shift * purities[group].error()
            # Rounding hides the last bits, which differ between a blind and an open analysis.
            purity = round(min(max(shifted, 0.0), 1.0), 10)
            samples[group] = pure.with_density(purity, density)
            if settings.method == "weights":
                control = self._of(group, background, "background to subtract")
                samples[group] = samples[group].with_control(purity, *control)
        return samples

    def by_charge(
        self, samples: Mapping[str, Sample], background: Decays | None
    ) -> dict[str, Sample]:
        """Split each group's sample into that of the decay and that of its conjugate."""
        split: dict[str, Sample] = {}
        for group, sample in samples.items():
            data, mc, control = (
                decays.charges[np.isin(decays.energies, self._groups[group])]
                for decays in (self._data, self._flat_mc, background or self._data)
            )
            halves = sample.by_charge(data, mc, control[: len(sample.control)])
            split |= {f"{group}{half.charge:+d}": half for half in halves}
        return split

    def _of(self, group: str, decays: Decays, what: str) -> tuple[Array, Array]:
        rows = np.isin(decays.energies, self._groups[group])
        if not rows.any():
            raise InputError(f"energy_groups.{group}: it has no {what}; merge it with another")
        return decays.momenta[rows], decays.weights[rows]
