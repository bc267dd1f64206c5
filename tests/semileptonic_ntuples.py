"""Ntuples of D0 → π− ℓ+ ν as BOSS would write them, made without any of charmtag's code."""

import numpy as np
import uproot

D0, PION, LEPTONS = 1.86484, 0.13957039, {"e": 0.00051099895, "mu": 0.1056583755}
ROOT_S, CROSSING = 3.773, 0.011
POLE, SCALAR_POLE, ALPHA = 2.010, 2.32, 0.28
LIFETIME, HBAR, G_F = 410.3e-15, 6.582119569e-25, 1.1663788e-5
TAG_EFFICIENCY = 0.6


def dot(a, b):
    return a[:, 0] * b[:, 0] - (a[:, 1:] * b[:, 1:]).sum(axis=1)


def boosted(p4, frame):
    """Take `p4` from the rest frame of `frame` to the one in which that is given."""
    mass = np.sqrt(dot(frame, frame))
    energy = (p4[:, 0] * frame[:, 0] + (p4[:, 1:] * frame[:, 1:]).sum(axis=1)) / mass
    share = (p4[:, 0] + energy) / (frame[:, 0] + mass)
    return np.column_stack([energy, p4[:, 1:] + share[:, None] * frame[:, 1:]])


def two_bodies(mass, first, second, rng):
    size = np.sqrt((mass**2 - (first + second) ** 2) * (mass**2 - (first - second) ** 2)) / (
        2 * mass
    )
    direction = rng.standard_normal((len(size), 3))
    p3 = direction * (size / np.linalg.norm(direction, axis=1))[:, None]
    return [np.column_stack([np.hypot(size, m), s * p3]) for m, s in ((first, 1), (second, -1))]


def weighted_decays(count, lepton, alpha, rng):
    """Return the pion, lepton and neutrino at rest, and weights whose mean is Γ / |f+(0) Vcd|².

    The matrix element is the trace over the leptons' spinors, with no helicity amplitude in it.
    """
    low, high = lepton**2, (D0 - PION) ** 2
    q2 = rng.uniform(low, high, count)
    pion, pair = two_bodies(np.full(count, D0), PION, np.sqrt(q2), rng)
    charged, neutrino = (boosted(p4, pair) for p4 in two_bodies(np.sqrt(q2), lepton, 0.0, rng))
    f_plus = 1 / ((1 - q2 / POLE**2) * (1 - alpha * q2 / POLE**2))
    f_minus = (1 / (1 - q2 / SCALAR_POLE**2) - f_plus) * (D0**2 - PION**2) / q2
    current = f_plus[:, None] * (2 * pion + pair) + f_minus[:, None] * pair
    trace = 2 * dot(current, charged) * dot(current, neutrino)
    trace -= dot(current, current) * dot(charged, neutrino)
    first = np.linalg.norm(pion[:, 1:], axis=1) / (4 * np.pi * D0)
    second = (1 - lepton**2 / q2) / (8 * np.pi)
    weights = 4 * G_F**2 * trace * first * second * (high - low) / (2 * np.pi) / (2 * D0)
    return np.stack([pion, charged, neutrino], axis=1), weights


def decays(count, lepton, alpha, rng):
    drawn, weights = weighted_decays(8 * count, lepton, alpha, rng)
    kept = drawn[rng.random(len(weights)) * weights.max() < weights]
    assert len(kept) >= count
    return kept[:count]


def branching_fraction(lepton, f_plus_v):
    weights = weighted_decays(400_000, lepton, ALPHA, np.random.default_rng(0))[1]
    return f_plus_v**2 * weights.mean() * LIFETIME / HBAR


def _measured(p4, mass, resolution, rng):
    p3 = p4[:, 1:] + resolution * rng.standard_normal((len(p4), 3))
    return np.column_stack([np.sqrt((p3**2).sum(axis=1) + mass**2), p3])


def _as_boss(*vectors):
    """In MeV, with the energy last."""
    return 1000 * np.roll(np.stack(vectors, axis=1), -1, axis=2)


def write(path, true, lepton, rng, is_mc, background=0):
    """Write the double tags that are found among these `true` decays."""
    count = len(true)
    beams = np.tile([ROOT_S / np.cos(CROSSING), ROOT_S * np.tan(CROSSING), 0, 0], (count, 1))
    parent, tag = (boosted(p4, beams) for p4 in two_bodies(np.full(count, ROOT_S), D0, D0, rng))
    pion, charged, neutrino = (boosted(true[:, k], parent) for k in range(3))
    # Slow pions are lost more often, so the efficiency falls with q².
    chance = TAG_EFFICIENCY * (0.45 + 0.4 * np.linalg.norm(pion[:, 1:], axis=1))
    seen = _measured(pion, PION, 0.008, rng), _measured(charged, lepton, 0.008, rng)
    branches = {
        "run": np.full(count, 11414),
        "evt": np.arange(count),
        "charm": rng.choice([-1, 1], count),
        "nExtra": np.zeros(count, dtype=int),
        "p4": _as_boss(*seen),
        "tagp4": _as_boss(_measured(tag, D0, 0.004, rng))[:, 0],
    }
    if is_mc:
        branches["mcp4"] = _as_boss(pion, charged, neutrino)
    rows = np.flatnonzero(rng.random(count) < chance)
    branches = {key: values[rows] for key, values in branches.items()}
    if background:  # decays whose lepton is mismeasured, half of them with a further track
        more = {key: values[:background].copy() for key, values in branches.items()}
        more["evt"] += count
        more["p4"][:, 1, 3] += rng.uniform(-300, 300, background)
        more["nExtra"][::2] = 1
        branches = {key: np.concatenate([branches[key], more[key]]) for key in branches}
    with uproot.recreate(path) as file:
        file.mktree(
            "DT",
            {k: (v.dtype, v.shape[1:]) if v.ndim > 1 else v.dtype for k, v in branches.items()},
        )
        file["DT"].extend(branches)
