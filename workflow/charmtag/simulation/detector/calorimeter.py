"""Showers of photons, hadronic split-offs and noise, and what tracks deposit."""

import numpy as np

from charmtag.compute.jit import kernel_in_place, kernel_inlined
from charmtag.core.arrays import Array
from charmtag.simulation.detector.card import Calorimeter, DetectorCard, FakeShowers, as_record
from charmtag.simulation.final_state import (
    ELECTRON,
    LAST_ELEMENTARY,
    PHOTON,
    Row,
    is_hadron,
    momentum_of,
    origin_of,
    shuffle_within_events,
)
from charmtag.simulation.generator.rest_frame import direction as random_direction
from charmtag.simulation.vectors import (
    Vector,
    deflected,
    dot,
    moved,
    norm,
    scaled,
    transverse,
    unit,
)

_MEASURED = ("px", "py", "pz", "sigma_along", "sigma_across", "isolation", "time")
SHOWER = np.dtype(
    [("event", "i4"), *((name, "f4") for name in _MEASURED), ("mc", "i1")], align=True
)
_SOFTEST_PHOTON = 1e-3  # GeV


def measure_showers(
    particles: Array, tracks: Array, events: int, card: DetectorCard, rng: np.random.Generator
) -> Array:
    """Return the showers, as SHOWER records in event order.

    `particles` holds the PARTICLE records of `events` events, and `tracks` their TRACK records.
    """
    emc, fakes, field = (
        as_record(card.calorimeter),
        as_record(card.fake_showers),
        card.tracking.field,
    )
    pdg_id, is_charged = particles["pdg_id"].copy(), particles["charge"] != 0
    photons, hadronic = np.flatnonzero(pdg_id == PHOTON), np.abs(pdg_id) > LAST_ELEMENTARY
    shuffle_within_events(particles, photons, rng)
    charged = _repeated(np.flatnonzero(hadronic & is_charged), fakes.per_charged_hadron, rng)
    neutral = _repeated(np.flatnonzero(hadronic & ~is_charged), fakes.per_neutral_hadron, rng)
    splitting = np.sort(np.concatenate([charged, neutral], dtype=np.int32))
    noise = np.bincount(_repeated(np.arange(events), fakes.noise_per_event, rng), minlength=events)
    showers = np.empty(len(photons) + len(splitting) + noise.sum(), dtype=SHOWER)
    starts = np.zeros(events + 1, dtype=np.int64)
    _measure_showers(particles, photons, splitting, noise, emc, fakes, field, showers, starts, rng)
    showers, nearest = showers[: starts[-1]], np.full(starts[-1], -np.inf)
    _nearest_tracks(showers, starts, tracks, emc.radius, field, nearest)
    _fill_errors(showers, emc, nearest)
    showers["isolation"] = np.arccos(nearest)
    return showers


def _repeated(rows: Array, mean: float, rng: np.random.Generator) -> Array:
    """Return each row a Poisson number of times, in random order."""
    return rng.choice(rows, rng.poisson(mean * len(rows)))


@kernel_inlined
def half_turn_sine(pt: float, radius: float, field: float) -> float:
    """Return the sine of half the angle turned up to `radius`; above 1 a track curls inside."""
    return 0.003 * field * radius / (2 * pt)


@kernel_inlined
def _impact(p3: Vector, charge: int, radius: float, field: float) -> tuple[Vector, bool]:
    """Return where a particle from the origin meets the calorimeter, and whether it does."""
    sine = -charge * half_turn_sine(transverse(p3), radius, field)
    cosine = np.sqrt(max(1 - sine**2, 0.0))
    turned = cosine * p3[0] - sine * p3[1], sine * p3[0] + cosine * p3[1], p3[2]
    return scaled(turned, 1 / norm(p3)), cosine > 0


@kernel_inlined
def _resolution(energy: float, cos_theta: float, card: Calorimeter) -> float:
    factor = card.end_cap_factor if abs(cos_theta) > card.barrel[1] else 1.0
    stochastic = card.stochastic_resolution**2 / np.sqrt(energy)
    return factor * np.sqrt(stochastic + (card.noise / energy) ** 2)


@kernel_in_place
def _response(
    energy: float, cos_theta: float, card: Calorimeter, rng: np.random.Generator
) -> float:
    """Return the measured over the true energy of an electromagnetic shower."""
    leaked = (rng.random() < card.leaking_share) * card.leakage * rng.standard_exponential()
    return 1 + _resolution(energy, cos_theta, card) * rng.standard_normal() - leaked


@kernel_inlined
def _is_covered(cos_theta: float, card: Calorimeter) -> bool:
    cos = abs(cos_theta)
    in_barrel = (card.barrel[0] <= cos) & (cos < card.barrel[1])
    return in_barrel | (card.end_cap[0] <= cos) & (cos < card.end_cap[1])


@kernel_inlined
def measured_momentum(seen: Row) -> Vector:
    return np.float64(seen["px"]), np.float64(seen["py"]), np.float64(seen["pz"])


@kernel_in_place
def energy_over_momentum(
    particle: Row, track: Row, card: Calorimeter, field: float, rng: np.random.Generator
) -> float:
    """Return the energy that a track leaves in the calorimeter, over its momentum.

    An electron leaves all the energy that it has not lost before. A hadron that showers leaves a
    share x of its momentum with the density 3(1 − x)², which we draw as the smallest of three
    uniform numbers. All other tracks only ionise.
    """
    p3 = measured_momentum(track)
    p, arrives = norm(p3), half_turn_sine(transverse(p3), card.radius, field) < 1
    if abs(particle["pdg_id"]) == ELECTRON:
        lost = card.electron_loss * rng.standard_exponential()
        ratio = max(_response(p, p3[2] / p, card, rng) - lost / p, 0.0)
    elif is_hadron(particle) and rng.random() < card.interacting_share:
        ratio = min(rng.random(), rng.random(), rng.random())
    else:
        ratio = min(card.ionisation / p, 0.5)
    return ratio * (arrives & _is_covered(p3[2] / p, card))


@kernel_inlined
def _deposit(shower: Row, energy: float, direction: Vector, card: Calorimeter) -> bool:
    """Fill a shower's momentum, and return whether it is seen."""
    shower["px"], shower["py"], shower["pz"] = scaled(direction, energy)
    return (energy > card.threshold) & _is_covered(direction[2], card)


@kernel_in_place
def _photon(photon: Row, card: Calorimeter, shower: Row, rng: np.random.Generator) -> bool:
    energy = photon["p4"][0]
    turned_on = energy > max(card.turn_on_energy * rng.standard_exponential(), _SOFTEST_PHOTON)
    if not (turned_on and rng.random() < card.efficiency):
        return False
    # Showers are taken to point at the origin, which shifts the photons of a KS → π0π0.
    seen = unit(moved(origin_of(photon), momentum_of(photon), card.radius / energy))
    direction = deflected(seen, card.angle_resolution / np.sqrt(energy), rng)
    shower["time"], shower["mc"] = 0.0, photon["mc"]
    return _deposit(shower, energy * _response(energy, direction[2], card, rng), direction, card)


@kernel_in_place
def _split_off(
    hadron: Row,
    card: Calorimeter,
    fakes: FakeShowers,
    field: float,
    shower: Row,
    rng: np.random.Generator,
) -> bool:
    energy = min(fakes.hadron_energy * rng.standard_exponential(), hadron["p4"][0])
    if energy <= card.threshold:
        return False
    centre, arrives = _impact(momentum_of(hadron), hadron["charge"], card.radius, field)
    angle = fakes.hadron_angle * np.sqrt(2 / np.pi) * rng.standard_exponential()
    shower["time"], shower["mc"] = 0.0, -1
    return arrives & _deposit(shower, energy, deflected(centre, angle, rng), card)


@kernel_in_place
def _noise(card: Calorimeter, fakes: FakeShowers, shower: Row, rng: np.random.Generator) -> bool:
    energy = card.threshold + fakes.noise_energy * rng.standard_exponential()
    earliest, latest = fakes.noise_times[0], fakes.noise_times[1]
    shower["time"], shower["mc"] = earliest + (latest - earliest) * rng.random(), -1
    return _deposit(shower, energy, random_direction(0.0, rng), card)


@kernel_in_place
def _measure_showers(
    particles: Array,
    photons: Array,
    splitting: Array,
    noise: Array,
    card: Calorimeter,
    fakes: FakeShowers,
    field: float,
    showers: Array,
    starts: Array,
    rng: np.random.Generator,
) -> None:
    """Fill `showers` and each event's start. An unseen shower is overwritten by the next one."""
    end = photon = hadron = 0
    for event in range(len(noise)):
        while photon < len(photons) and particles[photons[photon]]["event"] == event:
            showers[end]["event"] = event
            end += _photon(particles[photons[photon]], card, showers[end], rng)
            photon += 1
        while hadron < len(splitting) and particles[splitting[hadron]]["event"] == event:
            showers[end]["event"] = event
            end += _split_off(particles[splitting[hadron]], card, fakes, field, showers[end], rng)
            hadron += 1
        for _ in range(noise[event]):
            showers[end]["event"] = event
            end += _noise(card, fakes, showers[end], rng)
        starts[event + 1] = end


@kernel_in_place
def _nearest_tracks(
    showers: Array, starts: Array, tracks: Array, radius: float, field: float, nearest: Array
) -> None:
    """Fill `nearest` with each shower's largest momentum component along any track's impact."""
    for row in range(len(tracks)):
        track = tracks[row]
        impact, arrives = _impact(measured_momentum(track), track["charge"], radius, field)
        if arrives:
            for i in range(starts[track["event"]], starts[track["event"] + 1]):
                nearest[i] = max(nearest[i], dot(measured_momentum(showers[i]), impact))


@kernel_in_place
def _fill_errors(showers: Array, card: Calorimeter, nearest: Array) -> None:
    """Fill the errors, and turn `nearest` into a cosine, which is −1 without any track."""
    for i in range(len(showers)):
        p3 = measured_momentum(showers[i])
        energy = norm(p3)
        showers[i]["sigma_along"] = energy * _resolution(energy, p3[2] / energy, card)
        showers[i]["sigma_across"] = card.angle_resolution * np.sqrt(energy)
        nearest[i] = min(max(nearest[i] / energy, -1.0), 1.0)
