"""Data events with the accepted MC that normalises them, and their background."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from charmtag.amplitude.model.amplitude_model import AmplitudeModel
from charmtag.amplitude.samples.resolution import MassResolution
from charmtag.core.arrays import Array, evenly_resampled
from charmtag.core.errors import InputError
from charmtag.core.spill import picked

# With negative weights, the likelihood has no bound wherever the amplitude has a zero. So a small
# flat component, the floor, is added to the model. The data get it too, as weighted MC events.
FLOOR_SHARE, FLOOR_EVENTS = 0.05, 2000
# So many MC events for each data event, and some more, have a small error beside the data's.
_AMPLE_MC, _AMPLE_MC_MORE = 20, 30_000


class FittedEvents(NamedTuple):
    """The events in a likelihood's sum. The `background` density averages to 1 over the MC."""

    momenta: Array
    weights: Array
    purity: float
    background: Array | float
    weight_modes: Array | None = None


def with_floor(weights: Array) -> Array:
    """Append the weights of FLOOR_EVENTS flat events, along the first axis."""
    floor = weights.sum(axis=0) * FLOOR_SHARE / (1 - FLOOR_SHARE)
    return np.concatenate([weights, np.full((FLOOR_EVENTS, *floor.shape), floor / FLOOR_EVENTS)])


@dataclass(frozen=True)
class Sample:
    """Events that share an acceptance and a purity, such as those of one energy group.

    `data`, `mc` and `control` are four-momenta in GeV, with shape (events, daughters, 4). They are
    of the decay as written, in any frame. The other arrays have one entry for each event.

    Attributes:
        mc_weights: they turn the MC into accepted flat phase space. Their scale does not matter.
        purity: the signal's share of the data.
        data_background, mc_background: the background's density relative to accepted flat phase
            space, in any common scale.
        control: background events. If there are any, the fit subtracts them and does not use the
            density.
        weight_modes: how the data's weights move together, if they are sWeights. See
            stats/weights.py.
        resolution: that of a narrow mass, if the fit includes it.
        charge: 1 if it holds only the decay as written, -1 if only its conjugate, or 0 for both.
    """

    data: Array
    data_weights: Array
    mc: Array
    mc_weights: Array
    purity: float
    data_background: Array
    mc_background: Array
    control: Array = field(default_factory=lambda: np.empty(0))
    control_weights: Array = field(default_factory=lambda: np.empty(0))
    weight_modes: Array | None = None
    resolution: MassResolution | None = None
    charge: int = 0

    @classmethod
    def pure(cls, data: Array, data_weights: Array, mc: Array, mc_weights: Array) -> "Sample":
        """Return a sample without background."""
        flat = np.ones(len(data)), np.broadcast_to(1.0, len(mc))
        return cls(data, data_weights, mc, mc_weights, 1.0, *flat)

    def with_density(self, purity: float, density: Callable[[Array], Array]) -> "Sample":
        """Return the sample with a background whose `density` is a function of the four-momenta."""
        at_data, at_mc = density(self.data), density(self.mc)
        return replace(self, purity=purity, data_background=at_data, mc_background=at_mc)

    def with_control(self, purity: float, events: Array, weights: Array) -> "Sample":
        """Return the sample with background events to subtract."""
        return replace(self, purity=purity, control=events, control_weights=weights)

    def by_charge(self, data: Array, mc: Array, control: Array) -> list["Sample"]:
        """Split the sample by the charges of its three kinds of events.

        MC or control events that have one charge alone stand for both, and each gets half of them.
        """
        if not ((data > 0).any() and (data < 0).any()):
            raise InputError(
                "cp_violation: the data hold only one charge; give each event's charge, or "
                "remove that key from the model"
            )
        mc, control = (
            signs if len({*np.sign(signs)}) > 1 else (-1) ** np.arange(len(signs))
            for signs in (mc, control)
        )
        return [self._taken(q, q * data > 0, q * mc > 0, q * control > 0) for q in (1, -1)]

    def _taken(self, charge: int, data: Array, mc: Array, control: Array) -> "Sample":
        masks = {"data": data, "mc": mc, "control": control, "weight": data}
        arrays = {key: value for key, value in vars(self).items() if isinstance(value, np.ndarray)}
        rows = {key: np.flatnonzero(mask) for key, mask in masks.items()}
        taken: dict[str, Any] = {k: picked(x, rows[k.split("_")[0]]) for k, x in arrays.items()}
        return replace(self, charge=charge, **taken)

    def thinned_mc(self, most: float = np.inf) -> tuple[Array, Array]:
        """Return the rows of an ample part of the MC, and for how many events each stands.

        They are at `most` so many, picked in proportion to their weights. It is all of the MC
        unless that is twice as large.
        """
        count = int(min(_AMPLE_MC * len(self.data) + _AMPLE_MC_MORE, most))
        if len(self.mc) < 2 * count:
            return np.arange(len(self.mc)), np.ones(len(self.mc))
        sizes = np.abs(self.mc_weights)
        rows, picks = np.unique(evenly_resampled(sizes, count), return_counts=True)
        return rows, picks * sizes.sum() / (count * sizes[rows])

    def observed(self, model: AmplitudeModel) -> AmplitudeModel:
        """Return the model of the reconstructed decays. With a resolution, its basis is fixed."""
        model = model.for_charge(self.charge)
        if self.resolution is None:
            return model
        return AmplitudeModel(self.resolution.smeared(model.basis), model.coefficients)

    def fitted_events(self) -> FittedEvents:
        """Return the data, with any control events, and with the floor if weights are negative."""
        events, weights = self.data, self.data_weights
        if len(self.control):
            scale = (1 - self.purity) * weights.sum() / self.control_weights.sum()
            events = np.concatenate([events, self.control])
            weights = np.append(weights, -scale * self.control_weights)
        elif self.purity < 1 or (weights >= 0).all():
            mean = np.einsum("e,e", self.mc_background, self.mc_weights) / self.mc_weights.sum()
            background = self.data_background / mean
            return FittedEvents(events, weights, self.purity, background, self.weight_modes)
        floor = picked(self.mc, evenly_resampled(self.mc_weights, FLOOR_EVENTS))
        modes = None if self.weight_modes is None else with_floor(self.weight_modes)
        return FittedEvents(
            np.concatenate([events, floor]), with_floor(weights), 1 - FLOOR_SHARE, 1.0, modes
        )

    def expectation(self, model: AmplitudeModel) -> tuple[Array, Array]:
        """Return the numbers of signal and of background events for which each MC event stands."""
        signal = self.mc_weights * self.observed(model).intensity(self.mc)
        background = self.mc_weights * self.mc_background
        total = self.data_weights.sum()
        return (
            total * self.purity * signal / signal.sum(),
            total * (1 - self.purity) * background / background.sum(),
        )
