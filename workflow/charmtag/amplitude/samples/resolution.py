"""The detector's resolution in one invariant mass, as incoherent states of an amplitude basis.

Relative to accepted flat MC at its reconstructed momenta, the density of reconstructed decays is
the mean intensity of the true decays that are reconstructed there. So each event gets a few
possible true masses, with their probabilities in that MC, and each of them is a state. The same
states normalise the fit. Fractions and efficiencies belong to the true decays, and use none.
"""

from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist
from typing import Self

import numpy as np

from charmtag.amplitude.model.basis import Basis
from charmtag.amplitude.samples.variables import Combination, masses
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError
from charmtag.physics.kinematics import mass, momentum, on_shell, to_rest_frame

# The MC is cut into slices of the reconstructed mass, since the resolution depends on that.
_EVENTS_PER_SLICE, _MOST_SLICES = 2000, 30
_REACH = 3.0  # in Gaussian σ; the points are spread evenly up to this quantile
_MARGIN = 1e-6  # in GeV; at the very ends of phase space, some directions are undefined
_NEWTON_STEPS = 6


@dataclass(frozen=True)
class MassResolution:
    """The true minus the reconstructed mass of some `daughters`, as a discrete distribution.

    Attributes:
        centres: the reconstructed masses at which it is known, in GeV, with shape (slices,).
            Between them it is interpolated.
        offsets: its points in GeV, with shape (slices, points).
        shares: their probabilities, with the same shape.
    """

    daughters: Combination
    centres: Array
    offsets: Array
    shares: Array

    @classmethod
    def from_mc(
        cls, reconstructed: Array, true: Array, weights: Array, daughters: Combination, points: int
    ) -> Self:
        """Measure it in signal MC, whose `weights` make it accepted flat phase space.

        Four-momenta have the shape (events, daughters, 4). The number of `points` is even.
        """
        seen, generated = (masses(events, [daughters])[:, 0] for events in (reconstructed, true))
        if not (generated > 0).all():
            raise InputError(
                "amplitude.resolution: some true momenta of the signal MC give no mass; check "
                "the mapping of true1, true2, ..."
            )
        counted = np.flatnonzero(weights > 0)
        count = int(np.clip(len(counted) // _EVENTS_PER_SLICE, 1, _MOST_SLICES))
        slices = np.array_split(counted[np.argsort(seen[counted])], count)
        centres = np.array([np.average(seen[rows], weights=weights[rows]) for rows in slices])
        rules = [_quadrature((generated - seen)[rows], weights[rows], points) for rows in slices]
        offsets, shares = np.stack(rules, axis=1)
        return cls(daughters, centres, offsets, shares)

    def smeared(self, basis: Basis) -> Basis:
        """Return the basis of reconstructed decays, with each state repeated for each point."""

        def at_each_point(events: Array) -> Array:
            seen = masses(events, [self.daughters])[:, 0]
            offsets, shares = (
                np.array([np.interp(seen, self.centres, column) for column in table.T])
                for table in (self.offsets, self.shares)
            )
            moved = with_mass(events, self.daughters, seen + offsets)
            states = [
                np.sqrt(share)[:, None, None] * basis(true)
                for share, true in zip(shares, moved, strict=True)
            ]
            return np.concatenate(states, axis=1)

        return at_each_point


def _quadrature(values: Array, weights: Array, points: int) -> Array:
    """Return points and their probabilities, with shape (2, points), that stand for the `values`.

    The values are cut at quantiles. Each piece gives the two points of Gauss's rule, which keep its
    mean, variance and skewness. So tails of any form count, and take few points from the core.
    """
    order = np.argsort(values)
    values, cumulative = values[order], np.append(0, np.cumsum(weights[order])) / weights.sum()
    edges = [0, *map(NormalDist().cdf, np.linspace(-_REACH, _REACH, points // 2 + 1)[1:-1]), 1]
    pairs = []
    for low, high in pairwise(edges):
        inside = np.diff(cumulative.clip(low, high)) / (high - low)
        mean = inside @ values
        spread = np.sqrt(inside @ (values - mean) ** 2) + 1e-12
        half_skewness = inside @ ((values - mean) / spread) ** 3 / 2
        nodes = half_skewness + np.array([-1, 1]) * np.hypot(1, half_skewness)
        pairs.append([mean + spread * nodes, (high - low) / (1 + nodes**2)])
    return np.concatenate(pairs, axis=1)


def with_mass(events: Array, daughters: Combination, wanted: Array) -> Array:
    """Return the decays at rest, changed so that the `daughters` together have the masses `wanted`.

    The parent's mass, that of the other daughters and all decay angles stay as they are. A mass
    beyond phase space is taken at its end. `events` has the shape (events, daughters, 4), `wanted`
    the shape (points, events), and the result the shape (points, events, daughters, 4).
    """
    inside, parent = np.isin(np.arange(events.shape[1]), daughters), events.sum(axis=1)
    events, parent_mass = to_rest_frame(events, parent[:, None]), mass(parent)
    system, recoil = events[:, inside].sum(axis=1), events[:, ~inside].sum(axis=1)
    members = to_rest_frame(events[:, inside], system[:, None])
    # Rounding can leave a photon's squared mass below 0.
    member_masses, recoil_mass = np.maximum(mass(members), 0), np.maximum(mass(recoil), 0)
    wanted = wanted.clip(member_masses.sum(axis=1) + _MARGIN, parent_mass - recoil_mass - _MARGIN)

    energy = (parent_mass**2 + wanted**2 - recoil_mass**2) / (2 * parent_mass)
    flight = (np.sqrt(energy**2 - wanted**2) / momentum(system))[..., None] * system[:, 1:]
    new_system, new_recoil = on_shell(flight, wanted), on_shell(-flight, recoil_mass)
    moved = np.empty((len(wanted), *events.shape))
    members = _with_total_energy(members, member_masses, wanted)
    moved[:, :, inside] = _from_rest_frame(members, new_system)
    if np.sum(~inside) == 1:  # it may be massless, and then has no rest frame
        moved[:, :, ~inside] = new_recoil[:, :, None]
    else:
        others = to_rest_frame(events[:, ~inside], recoil[:, None])
        moved[:, :, ~inside] = _from_rest_frame(others, new_recoil)
    return moved


def _with_total_energy(members: Array, rest_masses: Array, wanted: Array) -> Array:
    """Scale the momenta of particles in their common rest frame, all by the same factor."""
    squares = momentum(members) ** 2
    # The energy is concave in the factor's square, so Newton's method nears it from below.
    kinetic = wanted - rest_masses.sum(axis=1)
    scale_squared = (kinetic / np.sqrt(squares).sum(axis=1)) ** 2
    for _ in range(_NEWTON_STEPS):
        energies = np.sqrt(rest_masses**2 + scale_squared[..., None] * squares)
        scale_squared += 2 * (wanted - energies.sum(axis=2)) / (squares / energies).sum(axis=2)
    return on_shell(np.sqrt(scale_squared)[..., None, None] * members[..., 1:], rest_masses)


def _from_rest_frame(particles: Array, frame: Array) -> Array:
    return to_rest_frame(particles, (frame * [1, -1, -1, -1])[:, :, None])
