"""The conventions of docs/spins.md in plain NumPy, with explicit tensors.

It shares no code with charmtag: it reads a model as a dict, and takes masses from `particle`. So it
checks the parser, the symmetrisation, the formulas and the interpreter at once.
"""

import re
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
from particle import Particle

METRIC = np.diag([1.0, -1, -1, -1])
EPSILON = np.zeros((4, 4, 4, 4))  # with lower indices
for _order in permutations(range(4)):
    EPSILON[_order] = -np.linalg.det(np.eye(4)[list(_order)])


class Node(NamedTuple):
    """`p` is (events, 4). `wave` is None until it is known."""

    name: str
    spin: int
    p: np.ndarray
    wave: int | None = None
    daughters: tuple = ()


def dot(a, b):
    return np.einsum("em,mn,en->e", a, METRIC, b)


def projector(p):
    """The metric across `p`, with upper indices."""
    return METRIC - np.einsum("em,en,e->emn", p, p, 1 / dot(p, p))


def contracted(tensor, vector):
    return np.einsum("emn,nr,er->em", tensor, METRIC, vector)


def t1(node):
    a, b = node.daughters
    return contracted(projector(node.p), a.p - b.p)


def t2(node):
    t = t1(node)
    return np.einsum("em,en->emn", t, t) - dot(t, t)[:, None, None] * projector(node.p) / 3


def epsilon(*vectors):
    return np.einsum("mnrs,em,en,er,es->e", EPSILON, *vectors, optimize=True)


def by_spin(node):
    return sorted(node.daughters, key=lambda daughter: -daughter.spin)


def current(node):
    """Of a vector or an axial vector, unless it decays to a vector in a P-wave."""
    inner = by_spin(node)[0]
    if inner.spin == 0:
        return t1(node)
    return contracted({0: projector(node.p), 2: t2(node)}[node.wave], current(inner))


def spin_factor(parent):
    heavy, light = by_spin(parent)
    if heavy.spin == 0:
        return 1.0
    if heavy.spin == 2:
        return np.einsum("emn,mr,ns,ers->e", t2(parent), METRIC, METRIC, t2(heavy), optimize=True)
    if light.spin == 1:
        first, second = map(current, parent.daughters)
        if parent.wave == 1:
            return epsilon(parent.p, t1(parent), first, second)
        return dot(first, second if parent.wave == 0 else contracted(t2(parent), second))
    inner = by_spin(heavy)[0]
    if inner.spin == 1 and heavy.wave == 1:
        return epsilon(heavy.p, t1(heavy), light.p, current(inner))
    return dot(t1(parent), current(heavy))


def q_squared(s, node):
    sa, sb = (dot(daughter.p, daughter.p) for daughter in node.daughters)
    return (s**2 + sa**2 + sb**2 - 2 * (s * sa + s * sb + sa * sb)) / (4 * s)


def barrier(q2, wave, radius):
    z2 = q2 * radius**2
    return np.sqrt([np.ones_like(z2), 2 / (1 + z2), 13 / (9 + 3 * z2 + z2**2)][wave])


def mass_of(name, model):
    defined = model.get("particles", {}).get(name)
    return defined["mass"] if defined else Particle.from_evtgen_name(name).mass / 1000


def lineshape(node, model, radius):
    keys, s = model["resonances"][node.name], dot(node.p, node.p)
    shape, m0, width = keys.get("shape", "breit_wigner"), keys.get("mass"), keys.get("width")
    if shape == "flat":
        return 1.0
    if shape == "constant_width":
        return 1 / (m0**2 - s - 1j * m0 * width)
    if shape == "flatte":
        total = 0
        for channel in keys["channels"]:
            a, b = (mass_of(name, model) for name in channel["daughters"])
            rho = np.emath.sqrt((s - (a + b) ** 2) * (s - (a - b) ** 2)) / s
            total = total + channel["coupling"] * rho
        return 1 / (m0**2 - s - 1j * total)
    m, q, q0 = np.sqrt(s), np.sqrt(q_squared(s, node)), np.sqrt(abs(q_squared(m0**2, node)))
    wave = 0 if shape == "lass" else node.wave
    ratio = barrier(q**2, wave, radius) / barrier(q0**2, wave, radius)
    running = width * (q / q0) ** (2 * wave + 1) * m0 / m * ratio**2
    if shape == "lass":
        cotangent = 1 / (keys["scattering_length"] * q) + keys["effective_range"] * q / 2
        smooth = keys["background_phase"] + np.arctan2(1, cotangent)
        peak = keys["resonance_phase"] + np.arctan2(m0 * running, m0**2 - s)
        background = keys["background_magnitude"] * np.sin(smooth) * np.exp(1j * smooth)
        return background + np.sin(peak) * np.exp(1j * (peak + 2 * smooth))
    if shape == "gounaris_sakurai":
        pion = mass_of("pi+", {})
        h, h0 = (
            2 * k / (np.pi * x) * np.log((x + 2 * k) / (2 * pion)) for x, k in [(m, q), (m0, q0)]
        )
        slope = h0 * (1 / (8 * q0**2) - 1 / (2 * m0**2)) + 1 / (2 * np.pi * m0**2)
        f = width * m0**2 / q0**3 * (q**2 * (h - h0) + (m0**2 - s) * q0**2 * slope)
        d = 3 * pion**2 / (np.pi * q0**2) * np.log((m0 + 2 * q0) / (2 * pion))
        d += m0 / (2 * np.pi * q0) - pion**2 * m0 / (np.pi * q0**3)
        return (1 + d * width / m0) / (m0**2 - s + f - 1j * m0 * running)
    assert shape == "breit_wigner"
    return 1 / (m0**2 - s - 1j * m0 * running)


def tree(tokens, model, momenta):
    """Take one particle off the `tokens`, with the next of the `momenta` for each stable one."""
    name, letter = re.fullmatch(r"(.+?)(?:\[(\w)\])?", tokens.pop(0)).groups()
    if tokens[:1] != ["{"]:
        return Node(name, 0, momenta.pop(0))
    daughters = []
    while tokens.pop(0) != "}":
        daughters.append(tree(tokens, model, momenta))
    spin = int(model["resonances"].get(name, {"jp": "0"})["jp"][0])
    # Where no wave is written, all but one of the three spins are 0, or else parity decides.
    spins = [spin, *(daughter.spin for daughter in daughters)]
    assert letter or spins.count(0) >= 2 or model["resonances"][name]["jp"] == "1-"
    wave = "SPD".index(letter) if letter else max(spins)
    return Node(name, spin, daughters[0].p + daughters[1].p, wave, tuple(daughters))


def vertices(node, model, is_parent=True):
    """The product of all barriers and lineshapes from `node` down."""
    if not node.daughters:
        return 1.0
    radii = {"form": "plain", "parent_radius": 5.0, "radius": 3.0} | model.get("barrier", {})
    radius, q2 = (
        radii["parent_radius" if is_parent else "radius"],
        q_squared(dot(node.p, node.p), node),
    )
    value = barrier(q2, node.wave, radius)
    if radii["form"] == "threshold":
        value = value * (np.sqrt(q2) * radius) ** node.wave
    if not is_parent:
        value = value * lineshape(node, model, radius)
        if node.spin == 0 and node.wave:
            vector, spinless = by_spin(node)
            value = value * dot(spinless.p, current(vector))
    for daughter in node.daughters:
        value = value * vertices(daughter, model, is_parent=False)
    return value


def chain(text, model, events):
    tokens = re.findall(r"[{},]|[^{},\s]+", text)
    names, total = model["decay"].split()[2:], 0
    leaves = [a for a, b in pairwise(tokens) if a not in "{}," and b != "{"]
    for order in permutations(range(len(names))):
        if [names[k] for k in order] == leaves:
            parent = tree(list(tokens), model, [events[:, k] for k in order])
            total = total + spin_factor(parent) * vertices(parent, model)
    return total + np.zeros(len(events))


def amplitudes(model, events):
    """Return (events, amplitudes) without the couplings, for events (events, daughters, 4)."""
    columns = []
    for keys in model["amplitudes"].values():
        chains = keys.get("chains") or {keys["chain"]: 1}
        columns.append(sum(factor * chain(text, model, events) for text, factor in chains.items()))
    return np.transpose(columns)
