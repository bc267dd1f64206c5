"""Charged particles in the drift chamber and the time-of-flight system.

Near the beam a track is a straight line. The field bends it only on its way to the
time-of-flight counters and the calorimeter.
"""

import numpy as np

from charmtag.arrays import Array, Table, take
from charmtag.particles import species
from charmtag.simulation.card import Identification, Tracking
from charmtag.simulation.directions import deflected, norm, scatter_across

_LIGHT = 29.9792458  # cm/ns
_HYPOTHESES = {"pid_pion": "pi+", "pid_kaon": "K+", "pid_electron": "e+"}


def half_turn_sine(pt: Array, radius: float, field: float) -> Array:
    """Return the sine of half the angle turned up to `radius`; above 1 a track curls inside."""
    return 0.003 * field * radius / (2 * pt)


def efficiency(particles: Table, card: Tracking) -> Array:
    p3, origin = particles["p4"].T[1:], particles["origin"].T
    pt = np.hypot(p3[0], p3[1])
    turn_on = 1 / (1 + np.exp((card.half_efficiency_pt - pt) / card.turn_on_width))
    lengths = particles["decay_length"]
    decays = card.decay_radius * particles["mass"] / (pt * np.where(lengths > 0, lengths, np.inf))
    late = (origin[0] ** 2 + origin[1] ** 2) / card.production_radius**2
    inside = np.abs(p3[2]) < card.max_cos_theta * norm(p3)
    is_kaon = np.abs(particles["pdg_id"]) == species("K+").pdg_id
    plateau = card.plateau * np.where(is_kaon, card.kaon_factor, 1.0)
    return inside * plateau * turn_on * np.exp(-decays - late)


def _spread(share: float, factor: float, count: int, rng: np.random.Generator) -> Array:
    return np.where(rng.random(count) < share, factor, 1.0)


def measure_tracks(
    charged: Table, card: Tracking, pid: Identification, rng: np.random.Generator
) -> Table:
    found = take(charged, rng.random(len(charged["mc"])) < efficiency(charged, card))
    p3 = np.ascontiguousarray(found["p4"].T[1:])
    p, pt = norm(p3), np.hypot(p3[0], p3[1])
    beta = p / found["p4"][:, 0]
    relative = np.hypot(card.curvature_resolution * pt, card.scattering_resolution / beta)
    angle = np.hypot(card.angle_resolution, card.angle_scattering / (beta * p))
    position = np.hypot(card.position_resolution, card.position_scattering / (beta * p))
    spread = _spread(card.tail_share, card.tail_factor, len(p), rng)
    measured = p * np.exp(spread * relative * rng.standard_normal(len(p)))
    x, y, z = direction = deflected(p3 / p, spread * angle, rng)
    point = found["origin"].T + spread * position * scatter_across(direction, rng)
    sine_squared = x**2 + y**2
    return {
        "event": found["event"],
        "px": measured * x,
        "py": measured * y,
        "pz": measured * z,
        "charge": found["charge"],
        "d0": (point[1] * x - point[0] * y) / np.sqrt(sine_squared),
        "z0": point[2] - z * (point[0] * x + point[1] * y) / sine_squared,
        "sigma_along": relative * measured,
        "sigma_across": angle * measured,
        "sigma_position": position,
        **_identify(p, pt, found["mass"], measured, pid, card.field, rng),
        "muon": _reaches_muon_counter(found["pdg_id"], p, pid, rng),
        "mc": found["mc"],
        "pdg_id": found["pdg_id"],
    }


def _reaches_muon_counter(
    pdg_id: Array, p: Array, card: Identification, rng: np.random.Generator
) -> Array:
    is_hadron, is_muon = np.abs(pdg_id) > 100, np.abs(pdg_id) == species("mu-").pdg_id
    punches = is_hadron & (rng.random(len(p)) < card.punch_through)
    return (p > card.muon_momentum) & (is_muon | punches)


def _log_energy_loss(p: Array, mass: Array | float) -> Array:
    """Return ln dE/dx in a thin gas, up to a constant: Bethe's curve with a plateau."""
    beta_gamma_squared = (p / mass) ** 2
    rise = 11 - np.log(1 / beta_gamma_squared + 1e-3)
    return np.log((1 + 1 / beta_gamma_squared) * np.maximum(rise, 1) - 1)


def _identify(
    p: Array,
    pt: Array,
    mass: Array,
    measured: Array,
    card: Identification,
    field: float,
    rng: np.random.Generator,
) -> Table:
    """Return the time of flight, if any, and each hypothesis's log-likelihood with dE/dx."""
    sine = half_turn_sine(pt, card.tof_radius, field)
    timed = (sine < 1) & (rng.random(len(p)) < card.tof_efficiency)
    # A steep track meets an end cap after less than twice the radius.
    path = card.tof_radius * np.minimum(p / pt, 2.0)
    time_scale = timed * path / (_LIGHT * card.tof_resolution)

    def signals(momentum: Array, rest_mass: Array | float) -> Array:
        slowness = np.sqrt(1 + (rest_mass / momentum) ** 2)
        loss = _log_energy_loss(momentum, rest_mass) / card.dedx_resolution
        return np.stack([loss, time_scale * slowness])

    noise = rng.standard_normal((2, len(p))) * _spread(
        card.tail_share, card.tail_factor, len(p), rng
    )
    noise[1] *= timed
    seen = signals(p, mass) + noise
    return {"time": np.where(timed, seen[1] * card.tof_resolution, np.nan)} | {
        column: -0.5 * np.sum((seen - signals(measured, species(name).mass)) ** 2, axis=0)
        for column, name in _HYPOTHESES.items()
    }
