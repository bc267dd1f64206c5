"""One decay in its parent's rest frame.

`p4` holds the four-momenta of the `n` daughters in its first rows, and `masses` their masses.
`mass` is the parent's. All are in GeV.
"""

import numpy as np

from charmtag.compute.jit import kernel_in_place, kernel_inlined
from charmtag.core.arrays import Array

ALPHA = 1 / 137.036
_SOFTEST_PHOTON = 0.002  # GeV
_WIDEST_SPAN = 9.0  # in ln E, from there to 16 GeV
# Accept-reject for exact phase space gets slow beyond this many daughters.
_MOST_EXACT = 5


@kernel_inlined
def breakup(mass: float, a: float, b: float) -> float:
    """Return the momentum of the daughters, of masses a and b, in a two-body decay at rest."""
    return np.sqrt(max((mass**2 - (a + b) ** 2) * (mass**2 - (a - b) ** 2), 0.0)) / (2 * mass)


@kernel_inlined
def direction(alpha: float, rng: np.random.Generator) -> tuple[float, float, float]:
    """Draw a unit vector from 1 + alpha cos²θ."""
    while True:
        u, v = 2 * rng.random() - 1, 2 * rng.random() - 1
        square = u * u + v * v
        z = 1 - 2 * square
        if square < 1 and (alpha == 0 or rng.random() * max(1, 1 + alpha) < 1 + alpha * z * z):
            return 2 * u * np.sqrt(1 - square), 2 * v * np.sqrt(1 - square), z


@kernel_inlined
def boost(p4: Array, n: int, mass: float, e: float, x: float, y: float, z: float) -> None:
    """Boost from the rest frame of (e, x, y, z) to the frame in which that is given."""
    over_mass, over_sum = 1 / mass, 1 / (e + mass)
    for k in range(n):
        energy = (p4[k, 0] * e + p4[k, 1] * x + p4[k, 2] * y + p4[k, 3] * z) * over_mass
        share = (p4[k, 0] + energy) * over_sum
        p4[k, 0] = energy
        p4[k, 1] += share * x
        p4[k, 2] += share * y
        p4[k, 3] += share * z


@kernel_in_place
def rescale(p4: Array, masses: Array, n: int, total: float) -> None:
    """Scale momenta that add up to zero until their energies add up to `total`."""
    for _ in range(50):
        energy = slope = 0.0
        for k in range(n):
            square = p4[k, 1] ** 2 + p4[k, 2] ** 2 + p4[k, 3] ** 2
            p4[k, 0] = np.sqrt(square + masses[k] ** 2)
            energy += p4[k, 0]
            slope += square / p4[k, 0]
        if abs(energy - total) < 1e-12:
            return
        for k in range(n):
            for axis in range(1, 4):
                p4[k, axis] *= 1 + (total - energy) / slope


@kernel_in_place
def _rambo(p4: Array, masses: Array, n: int, mass: float, rng: np.random.Generator) -> None:
    """RAMBO, Comput. Phys. Commun. 40, 359 (1986), without its weight for the masses."""
    e = x = y = z = 0.0
    for k in range(n):
        energy = -np.log((1 - rng.random()) * (1 - rng.random()))
        u, v, w = direction(0.0, rng)
        p4[k, 0], p4[k, 1], p4[k, 2], p4[k, 3] = energy, energy * u, energy * v, energy * w
        e, x, y, z = e + energy, x + energy * u, y + energy * v, z + energy * w
    boost(p4, n, np.sqrt(e * e - x * x - y * y - z * z), e, -x, -y, -z)
    rescale(p4, masses, n, mass)


@kernel_in_place
def _draw_systems(
    systems: Array, masses: Array, n: int, mass: float, rng: np.random.Generator
) -> None:
    """Draw the masses of the first 1, 2, ... n daughters (James, CERN 68-15)."""
    free, threshold, ceiling = mass, masses[0], 1.0
    for k in range(n):
        free -= masses[k]
    systems[0], systems[n - 1] = masses[0], mass
    for k in range(1, n):
        ceiling *= breakup(threshold + masses[k] + free, threshold, masses[k])
        threshold += masses[k]
    while True:
        for k in range(1, n - 1):  # sorted uniform numbers, by insertion
            uniform, j = rng.random(), k
            while j > 1 and systems[j - 1] > uniform:
                systems[j] = systems[j - 1]
                j -= 1
            systems[j] = uniform
        weight, threshold = 1.0, masses[0]
        for k in range(1, n):
            threshold += masses[k]
            if k < n - 1:
                systems[k] = threshold + free * systems[k]
            weight *= breakup(systems[k], systems[k - 1], masses[k])
        if rng.random() * ceiling <= weight:
            return


@kernel_inlined
def two_bodies(
    p4: Array, a: float, b: float, mass: float, alpha: float, rng: np.random.Generator
) -> None:
    """Decay to the masses a and b, following 1 + alpha cos²θ."""
    q, energy = breakup(mass, a, b), (mass**2 + a * a - b * b) / (2 * mass)
    x, y, z = direction(alpha, rng)
    p4[0, 0], p4[0, 1], p4[0, 2], p4[0, 3] = energy, -q * x, -q * y, -q * z
    p4[1, 0], p4[1, 1], p4[1, 2], p4[1, 3] = mass - energy, q * x, q * y, q * z


@kernel_in_place
def phase_space(
    p4: Array,
    masses: Array,
    n: int,
    mass: float,
    alpha: float,
    systems: Array,
    rng: np.random.Generator,
) -> None:
    """Decay uniformly in phase space; two daughters follow 1 + alpha cos²θ."""
    if n > _MOST_EXACT:
        _rambo(p4, masses, n, mass, rng)
        return
    if n == 1:
        p4[0, 0], p4[0, 1], p4[0, 2], p4[0, 3] = mass, 0.0, 0.0, 0.0
        return
    if n > 2:
        _draw_systems(systems, masses, n, mass, rng)
    two_bodies(p4, masses[0], masses[1], mass if n == 2 else systems[1], alpha * (n == 2), rng)
    for k in range(2, n):
        q = breakup(systems[k], systems[k - 1], masses[k])
        x, y, z = direction(0.0, rng)
        recoil = np.sqrt(q * q + systems[k - 1] ** 2)
        boost(p4, k, systems[k - 1], recoil, -q * x, -q * y, -q * z)
        p4[k, 0], p4[k, 1], p4[k, 2], p4[k, 3] = systems[k] - recoil, q * x, q * y, q * z


@kernel_in_place
def dalitz_decay(
    p4: Array, masses: Array, n: int, mass: float, systems: Array, rng: np.random.Generator
) -> None:
    """Decay through a virtual photon that makes the last two daughters.

    The pair's mass follows Kroll and Wada, Phys. Rev. 98, 1355 (1955), without a form factor. That
    is exact if the only other daughter is a photon, and approximate otherwise. The pair decays
    isotropically.
    """
    lepton, heaviest = masses[n - 1], mass
    for k in range(n - 2):
        heaviest -= masses[k]
    while True:
        pair = 2 * lepton * (heaviest / (2 * lepton)) ** rng.random()
        ratio = (lepton / pair) ** 2
        chance = (1 + 2 * ratio) * np.sqrt(1 - 4 * ratio) * (1 - (pair / heaviest) ** 2) ** 3
        if rng.random() < chance:
            break
    masses[n - 2] = pair
    phase_space(p4, masses, n - 1, mass, 0.0, systems, rng)
    masses[n - 2] = lepton
    e, px, py, pz = p4[n - 2, 0], p4[n - 2, 1], p4[n - 2, 2], p4[n - 2, 3]
    two_bodies(p4[n - 2 :], lepton, lepton, pair, 0.0, rng)
    boost(p4[n - 2 :], 2, pair, e, px, py, pz)


@kernel_inlined
def most_radiation(energy: float, mass: float) -> float:
    """Return an upper bound on the probability in `radiate` that needs no logarithm.

    It uses rapidity / β < γ.
    """
    return 2 * ALPHA / np.pi * (energy / mass - 1) * _WIDEST_SPAN


@kernel_in_place
def radiate(
    p4: Array, masses: Array, n: int, mass: float, k: int, uniform: float, rng: np.random.Generator
) -> bool:
    """Let charged daughter `k` emit a photon into row `n`, if `uniform` is below the chance.

    The photon has the soft spectrum. The daughters shrink their momenta and recoil together,
    which conserves four-momentum.
    """
    momentum, threshold = np.sqrt(p4[k, 1] ** 2 + p4[k, 2] ** 2 + p4[k, 3] ** 2), 1e-3
    for j in range(n):
        threshold += masses[j]
    hardest = min(momentum, (mass**2 - threshold**2) / (2 * mass))
    if hardest < 2 * _SOFTEST_PHOTON:
        return False
    beta, rapidity = momentum / p4[k, 0], np.log((p4[k, 0] + momentum) / masses[k])
    span = np.log(hardest / _SOFTEST_PHOTON)
    if uniform > ALPHA / np.pi * (2 * rapidity / beta - 2) * span:
        return False
    energy = _SOFTEST_PHOTON * np.exp(span * rng.random())
    if rng.random() < energy / hardest:
        return False
    # The angle to the emitter follows 1/(1 − β cos θ).
    cos = (1 - (1 + beta) * np.exp(-2 * rapidity * rng.random())) / beta
    ax, ay, az = p4[k, 1] / momentum, p4[k, 2] / momentum, p4[k, 3] / momentum
    x, y, z = direction(0.0, rng)
    along = x * ax + y * ay + z * az
    sin = np.sqrt(max(1 - cos * cos, 0.0) / (1 - along * along))
    x, y, z = (
        energy * (cos * ax + sin * (x - along * ax)),
        energy * (cos * ay + sin * (y - along * ay)),
        energy * (cos * az + sin * (z - along * az)),
    )
    remaining = np.sqrt(mass * (mass - 2 * energy))
    rescale(p4, masses, n, remaining)
    boost(p4, n, remaining, mass - energy, -x, -y, -z)
    p4[n, 0], p4[n, 1], p4[n, 2], p4[n, 3] = energy, x, y, z
    return True
