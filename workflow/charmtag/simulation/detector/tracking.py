"""Charged particles in the drift chamber and the time-of-flight system.

Near the beam a track is a straight line. The field bends it only on its way to the
time-of-flight counters and the calorimeter.
"""

import numpy as np

from charmtag.compute.jit import kernel_in_place, kernel_inlined
from charmtag.core.arrays import Array
from charmtag.physics.particles import species
from charmtag.simulation.detector.calorimeter import (
    energy_over_momentum,
    half_turn_sine,
    measured_momentum,
)
from charmtag.simulation.detector.card import (
    Calorimeter,
    DetectorCard,
    Identification,
    Tracking,
    as_record,
)
from charmtag.simulation.final_state import (
    KAON,
    MUON,
    Row,
    is_hadron,
    momentum_of,
    origin_of,
    shuffle_within_events,
)
from charmtag.simulation.vectors import deflected, moved, norm, scaled, scatter_across, transverse

_MEASURED = (
    *("px", "py", "pz", "d0", "z0", "sigma_along", "sigma_across", "sigma_position"),
    *("time", "pid_pion", "pid_kaon", "pid_electron", "pid_muon", "pid_proton"),
    *("e_over_p", "muon_depth"),
)
TRACK = np.dtype(
    [
        ("event", "i4"),
        *((name, "f4") for name in _MEASURED),
        ("charge", "i1"),
        ("muon", "i1"),
        ("mc", "i1"),
    ],
    align=True,
)
# Most analyses read none of these, and they would cost a fifth of the time of a track.
OPTIONAL = frozenset(("pid_muon", "pid_proton", "muon_depth"))
_LIGHT = 29.9792458  # cm/ns
_PION_MASS, _KAON_MASS, _ELECTRON_MASS, _MUON_MASS, _PROTON_MASS = (
    species(name).mass for name in ("pi+", "K+", "e+", "mu+", "p+")
)


def measure_tracks(
    particles: Array, card: DetectorCard, rng: np.random.Generator, with_optional: bool = True
) -> Array:
    """Return the tracks that are found of the PARTICLE records, as TRACK records in event order.

    Leaving out the OPTIONAL fields changes neither the others nor the random stream.
    """
    tracking, pid, emc = map(as_record, (card.tracking, card.identification, card.calorimeter))
    rows = np.flatnonzero(particles["charge"] != 0)
    rows = rows[: _keep_found(particles, rows, tracking, rng)]
    shuffle_within_events(particles, rows, rng)
    tracks = np.empty(len(rows), dtype=TRACK)
    _measure_tracks(particles, rows, tracking, pid, emc, with_optional, tracks, rng)
    if with_optional:
        return tracks
    return tracks[[name for name in TRACK.names or () if name not in OPTIONAL]]


@kernel_inlined
def _efficiency(particle: Row, card: Tracking) -> float:
    p3, origin = momentum_of(particle), origin_of(particle)
    inside = abs(p3[2]) < card.max_cos_theta * norm(p3)
    pt, length = transverse(p3), particle["decay_length"]
    turn_on = 1 / (1 + np.exp((card.half_efficiency_pt - pt) / card.turn_on_width))
    decays = card.decay_radius * particle["mass"] / (pt * length) if length > 0 else 0.0
    late = (origin[0] ** 2 + origin[1] ** 2) / card.production_radius**2
    plateau = card.plateau * (card.kaon_factor if abs(particle["pdg_id"]) == KAON else 1.0)
    return inside * plateau * turn_on * np.exp(-decays - late)


@kernel_in_place
def _keep_found(particles: Array, rows: Array, card: Tracking, rng: np.random.Generator) -> int:
    """Move the rows that give a track to the front, and return their number."""
    end = 0
    for i in range(len(rows)):
        rows[end] = rows[i]
        end += rng.random() < _efficiency(particles[rows[i]], card)
    return end


@kernel_inlined
def _in_quadrature(a: float, b: float) -> float:
    return np.sqrt(a * a + b * b)


@kernel_in_place
def _fit_track(particle: Row, card: Tracking, track: Row, rng: np.random.Generator) -> None:
    """Fill the track's parameters and their errors."""
    track["event"], track["mc"], track["charge"] = (
        particle["event"],
        particle["mc"],
        particle["charge"],
    )
    p3 = momentum_of(particle)
    p, pt = norm(p3), transverse(p3)
    slowness = particle["p4"][0] / p
    relative = _in_quadrature(card.curvature_resolution * pt, card.scattering_resolution * slowness)
    angle = _in_quadrature(card.angle_resolution, card.angle_scattering * slowness / p)
    position = _in_quadrature(card.position_resolution, card.position_scattering * slowness / p)
    spread = card.tail_factor if rng.random() < card.tail_share else 1.0
    measured = p * np.exp(spread * relative * rng.standard_normal())
    x, y, z = direction = deflected(scaled(p3, 1 / p), spread * angle, rng)
    point = moved(origin_of(particle), scatter_across(direction, rng), spread * position)
    track["px"], track["py"], track["pz"] = scaled(direction, measured)
    track["d0"] = (point[1] * x - point[0] * y) / transverse(direction)
    track["z0"] = point[2] - z * (point[0] * x + point[1] * y) / (x * x + y * y)
    track["sigma_along"], track["sigma_across"] = relative * measured, angle * measured
    track["sigma_position"] = position


@kernel_inlined
def _log(value: float) -> float:
    """Take the logarithm in single precision. It is faster, and far finer than the resolution."""
    return np.log(np.float32(value))


@kernel_inlined
def _signals(mass_over_p: float, time_scale: float, card: Identification) -> tuple[float, float]:
    """Return ln dE/dx, up to a constant, and the time of flight, both over their resolutions.

    The energy loss in a thin gas is Bethe's curve with a plateau.
    """
    square = mass_over_p**2
    rise = max(11 - _log(square + 1e-3), 1.0)
    return _log((1 + square) * rise - 1) / card.dedx_resolution, time_scale * np.sqrt(1 + square)


@kernel_inlined
def _muon_depth(particle: Row, p: float, card: Identification, uniform: float) -> float:
    """Return the depth of iron, in cm, that a track passes in the muon counter."""
    is_muon = abs(particle["pdg_id"]) == MUON
    reach = card.muon_reach if is_muon else card.hadron_reach * is_hadron(particle)
    if not ((p > card.muon_momentum) & (uniform < reach)):
        return 0.0
    attenuation = card.muon_attenuation if is_muon else card.hadron_attenuation
    full_range = min((p - card.muon_momentum) / card.iron_loss, card.iron_thickness)
    return min(-attenuation * _log(uniform / reach), full_range)


@kernel_in_place
def _identify(
    particle: Row,
    card: Identification,
    field: float,
    with_optional: bool,
    track: Row,
    rng: np.random.Generator,
) -> None:
    """Fill any time of flight, each hypothesis's log-likelihood, and the muon counter's signals."""
    p, pt = norm(momentum_of(particle)), transverse(momentum_of(particle))
    timed = (half_turn_sine(pt, card.tof_radius, field) < 1) & (rng.random() < card.tof_efficiency)
    # A steep track meets an end cap after less than twice the radius.
    path = card.tof_radius * min(p / pt, 2.0)
    time_scale = timed * path / (_LIGHT * card.tof_resolution)
    spread = card.tail_factor if rng.random() < card.tail_share else 1.0
    loss, time = _signals(particle["mass"] / p, time_scale, card)
    loss += spread * rng.standard_normal()
    time += timed * spread * rng.standard_normal()

    measured = norm(measured_momentum(track))

    def likelihood(mass: float) -> float:
        expected_loss, expected_time = _signals(mass / measured, time_scale, card)
        return -0.5 * ((loss - expected_loss) ** 2 + (time - expected_time) ** 2)

    track["time"] = time * card.tof_resolution if timed else np.nan
    track["pid_pion"], track["pid_kaon"] = likelihood(_PION_MASS), likelihood(_KAON_MASS)
    track["pid_electron"] = likelihood(_ELECTRON_MASS)
    uniform = rng.random()  # shared, so that the deepest hadrons are those that punch through
    if with_optional:
        track["pid_muon"], track["pid_proton"] = likelihood(_MUON_MASS), likelihood(_PROTON_MASS)
        track["muon_depth"] = _muon_depth(particle, p, card, uniform)
    punches = is_hadron(particle) & (uniform < card.punch_through)
    track["muon"] = (p > card.muon_momentum) & (punches | (abs(particle["pdg_id"]) == MUON))


@kernel_in_place
def _measure_tracks(
    particles: Array,
    rows: Array,
    card: Tracking,
    pid: Identification,
    emc: Calorimeter,
    with_optional: bool,
    tracks: Array,
    rng: np.random.Generator,
) -> None:
    # In short loops, the processor overlaps the roots and logarithms of successive tracks.
    for i in range(len(rows)):
        _fit_track(particles[rows[i]], card, tracks[i], rng)
    for i in range(len(rows)):
        _identify(particles[rows[i]], pid, card.field, with_optional, tracks[i], rng)
    for i in range(len(rows)):
        tracks[i]["e_over_p"] = energy_over_momentum(
            particles[rows[i]], tracks[i], emc, card.field, rng
        )
