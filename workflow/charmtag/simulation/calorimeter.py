"""Showers of photons, hadronic split-offs and noise, and what tracks deposit."""

import numpy as np

from charmtag.arrays import Array, Table, concatenate, take
from charmtag.jit import kernel
from charmtag.particles import species
from charmtag.simulation.card import Calorimeter, DetectorCard
from charmtag.simulation.directions import deflected, unit
from charmtag.simulation.tracking import half_turn_sine

_LIGHTEST_HADRON = 0.12  # GeV; leptons and photons leave no split-offs


def impacts(p3: Array, charge: Array, card: DetectorCard) -> tuple[Array, Array]:
    """Return where particles from the origin meet the calorimeter, and which of them do."""
    pt = np.hypot(p3[0], p3[1])
    sine = -charge * half_turn_sine(pt, card.calorimeter.radius, card.tracking.field)
    cosine = np.sqrt(np.maximum(1 - sine**2, 0))
    turned = np.stack([cosine * p3[0] - sine * p3[1], sine * p3[0] + cosine * p3[1], p3[2]])
    return unit(turned), cosine > 0


def _deposits(event: Array, energy: Array, direction: Array, time: Array, mc: Array) -> Table:
    x, y, z = direction
    return {"event": event, "energy": energy, "x": x, "y": y, "z": z, "time": time, "mc": mc}


def _resolution(energy: Array, cos_theta: Array, card: Calorimeter) -> Array:
    factor = np.where(np.abs(cos_theta) > card.barrel[1], card.end_cap_factor, 1.0)
    return factor * np.hypot(
        card.stochastic_resolution / np.sqrt(np.sqrt(energy)), card.noise / energy
    )


def _response(
    energy: Array, cos_theta: Array, card: Calorimeter, rng: np.random.Generator
) -> Array:
    """Return the measured over the true energy of electromagnetic showers."""
    count = len(energy)
    leaked = (rng.random(count) < card.leaking_share) * rng.exponential(card.leakage, count)
    return 1 + _resolution(energy, cos_theta, card) * rng.standard_normal(count) - leaked


def _is_covered(cos_theta: Array, card: Calorimeter) -> Array:
    cos = np.abs(cos_theta)
    inside = [(cos >= low) & (cos < high) for low, high in (card.barrel, card.end_cap)]
    return inside[0] | inside[1]


def energy_over_momentum(tracks: Table, card: DetectorCard, rng: np.random.Generator) -> Array:
    """Return what each track leaves in the calorimeter, over its momentum.

    Electrons leave all that they have kept. A hadron that showers leaves a share x of its
    momentum, with the density 3(1 − x)²; the other tracks only ionise.
    """
    emc, kind = card.calorimeter, np.abs(tracks["pdg_id"])
    pt = np.hypot(tracks["px"], tracks["py"])
    p = np.hypot(pt, tracks["pz"])
    cos, chance = tracks["pz"] / p, rng.random(len(p))
    ratio = np.minimum(emc.ionisation / p, 0.5)
    showering = np.flatnonzero((kind > 100) & (chance < emc.interacting_share))
    ratio[showering] = 1 - np.cbrt(chance[showering] / emc.interacting_share)
    electrons = np.flatnonzero(kind == species("e-").pdg_id)
    ratio[electrons] = _response(p[electrons], cos[electrons], emc, rng)
    ratio[electrons] -= rng.exponential(emc.electron_loss, len(electrons)) / p[electrons]
    arrives = half_turn_sine(pt, emc.radius, card.tracking.field) < 1
    return np.maximum(ratio, 0) * (_is_covered(cos, emc) & arrives)


def _photons(photons: Table, card: Calorimeter, rng: np.random.Generator) -> Table:
    chance = -card.efficiency * np.expm1(-photons["p4"][:, 0] / card.turn_on_energy)
    photons = take(photons, (photons["p4"][:, 0] > 1e-3) & (rng.random(len(chance)) < chance))
    energy, count = photons["p4"][:, 0], len(photons["mc"])
    # Showers are taken to point at the origin, which shifts the photons of a KS → π0π0.
    seen = unit(photons["origin"].T + card.radius * photons["p4"].T[1:] / energy)
    direction = deflected(seen, card.angle_resolution / np.sqrt(energy), rng)
    response = _response(energy, direction[2], card, rng)
    return _deposits(photons["event"], energy * response, direction, np.zeros(count), photons["mc"])


def _split_offs(stable: Table, card: DetectorCard, rng: np.random.Generator) -> Table:
    fakes = card.fake_showers
    rows = np.flatnonzero(stable["mass"] > _LIGHTEST_HADRON)
    mean = np.where(stable["charge"][rows], fakes.per_charged_hadron, fakes.per_neutral_hadron)
    hadrons = take(stable, np.repeat(rows, rng.poisson(mean)))
    count = len(hadrons["mc"])
    centre, arrives = impacts(hadrons["p4"].T[1:], hadrons["charge"], card)
    direction = deflected(
        centre, rng.exponential(fakes.hadron_angle * np.sqrt(2 / np.pi), count), rng
    )
    energy = arrives * np.minimum(rng.exponential(fakes.hadron_energy, count), hadrons["p4"][:, 0])
    return _deposits(hadrons["event"], energy, direction, np.zeros(count), np.full(count, -1))


def _noise(events: int, card: DetectorCard, rng: np.random.Generator) -> Table:
    fakes = card.fake_showers
    event = np.repeat(np.arange(events), rng.poisson(fakes.noise_per_event, events))
    energy = card.calorimeter.threshold + rng.exponential(fakes.noise_energy, len(event))
    direction = unit(rng.standard_normal((3, len(event))))
    time = rng.uniform(*fakes.noise_times, len(event))
    return _deposits(event, energy, direction, time, np.full(len(event), -1))


@kernel
def _nearest_cosine(event: Array, direction: Array, track_event: Array, impact: Array) -> Array:
    """Both lists are ordered by event."""
    nearest, first = np.full(len(event), -1.0), 0
    for i in range(len(event)):
        while first < len(track_event) and track_event[first] < event[i]:
            first += 1
        j = first
        while j < len(track_event) and track_event[j] == event[i]:
            cosine = 0.0
            for axis in range(3):
                cosine += direction[axis, i] * impact[axis, j]
            nearest[i] = max(nearest[i], min(cosine, 1.0))
            j += 1
    return nearest


def measure_showers(
    photons: Table,
    stable: Table,
    tracks: Table,
    events: int,
    card: DetectorCard,
    rng: np.random.Generator,
) -> Table:
    emc = card.calorimeter
    found = concatenate(
        [_photons(photons, emc, rng), _split_offs(stable, card, rng), _noise(events, card, rng)]
    )
    rows = np.flatnonzero(_is_covered(found["z"], emc) & (found["energy"] > emc.threshold))
    found = take(found, rows[np.argsort(found["event"][rows], kind="stable")])
    energy, direction = found["energy"], np.stack([found[axis] for axis in "xyz"])
    p3 = np.stack([tracks[axis] for axis in ("px", "py", "pz")])
    impact, arrives = impacts(p3, tracks["charge"], card)
    impact = np.ascontiguousarray(impact[:, arrives])
    nearest = _nearest_cosine(found["event"], direction, tracks["event"][arrives], impact)
    return {
        "event": found["event"],
        **dict(zip(("px", "py", "pz"), energy * direction, strict=True)),
        "sigma_along": energy * _resolution(energy, found["z"], emc),
        "sigma_across": emc.angle_resolution * np.sqrt(energy),
        "isolation": np.arccos(nearest),
        "time": found["time"],
        "mc": found["mc"],
    }
