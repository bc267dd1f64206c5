"""The intensity of an amplitude-serialization file, straight from the format's definition.

It follows Mikhasenko et al., Phys. Rev. D 101, 034033 (2020), and shares no code with the product.
"""

from fractions import Fraction
from itertools import product
from math import factorial

import numpy as np

CYCLIC = {1: (2, 3), 2: (3, 1), 3: (1, 2)}
METRIC = np.array([1, -1, -1, -1])


def number(text):
    return float(Fraction(text))


def states(spin):
    return np.arange(-spin, spin + 1)


def fact(*values):
    return np.prod([float(factorial(round(value))) for value in values])


def wigner(j, m, n, angle):
    cos, sin = np.cos(angle / 2), np.sin(angle / 2)
    return fact(j + m, j - m, j + n, j - n) ** 0.5 * sum(
        (-1) ** round(k + m - n)
        * cos ** round(2 * j + n - m - 2 * k)
        * sin ** round(m - n + 2 * k)
        / fact(j + n - k, k, j - k - m, k + m - n)
        for k in range(round(max(0, n - m)), round(min(j + n, j - m)) + 1)
    )


def clebsch(a, x, b, y, j):
    if abs(x + y) > j or abs(y) > b:
        return 0.0
    size = (2 * j + 1) * fact(j + a - b, j - a + b, a + b - j) / fact(a + b + j + 1)
    terms = [
        (k, a + b - j - k, a - x - k, b + y - k, j - b + x + k, j - a - y + k) for k in range(20)
    ]
    total = sum((-1) ** term[0] / fact(*term) for term in terms if min(term) >= 0)
    return total * (size * fact(j + x + y, j - x - y, a - x, a + x, b - y, b + y)) ** 0.5


def coupling(vertex, j, a, x, b, y):
    if vertex["type"] == "ls":
        orbital, spin = number(vertex["l"]), number(vertex["s"])
        h = clebsch(a, x, b, -y, spin) * clebsch(orbital, 0, spin, x - y, j)
        h *= ((2 * orbital + 1) / (2 * j + 1)) ** 0.5
    else:
        stated = tuple(map(number, vertex["helicities"]))
        opposite = vertex["type"] == "parity" and stated == (-x, -y)
        h = 1 if stated == (x, y) else opposite * int(vertex.get("parity_factor", "+") + "1")
    return h * (-1) ** round(b - y)


def momentum(s, a, b):
    return np.sqrt((s - (a + b) ** 2) * (s - (a - b) ** 2) / (4 * s) + 0j)


def barrier(q, wave, radius):
    z = (q * radius) ** 2
    weights = [
        fact(2 * wave - n, 2 * wave - 2 * n) / fact(n, wave - n, wave - n) / 4 ** (wave - n)
        for n in range(wave + 1)
    ]
    return z**wave / sum(weight * z**n for n, weight in enumerate(weights))


def form_factor(function, q):
    if function and function["type"] == "BlattWeisskopf":
        return np.sqrt(barrier(q, function["l"], function["radius"]))
    return q ** function["l"] if function else 1


def lineshape(function, s):
    def rho(channel, s):
        q = momentum(s, channel["ma"], channel["mb"])
        return 2 * q / s**0.5 * barrier(q, channel["l"], channel["d"])

    if function["type"] == "Polynomial":
        return np.polyval(function["coefficients"][::-1], s)
    if function["type"] == "generic_function":  # the tests' own text
        names = {"σ": s, "i": 1j, "sqrt": np.emath.sqrt, "exp": np.exp, "log": np.log}
        return eval(function["expression"].replace("^", "**").replace("im", "j"), names)
    mass = function["mass"]
    if function["type"] == "BreitWigner":
        width = function["width"] * rho(function, s) / rho(function, mass**2)
    else:
        width = sum(channel["gsq"] * rho(channel, s) for channel in function["channels"])
    return 1 / (mass**2 - s - 1j * mass * width)


def angle(frame, a, b):
    """Between two momenta, in the rest frame of a third."""
    ab, fa, fb, ff, aa, bb = (
        x @ (METRIC * y)
        for x, y in [(a, b), (frame, a), (frame, b), (frame, frame), (a, a), (b, b)]
    )
    cosine = (fa * fb - ff * ab) / np.sqrt((fa**2 - ff * aa) * (fb**2 - ff * bb))
    return np.arccos(np.clip(cosine, -1, 1))


def alignment(p, n, k, is_massless):
    """The angle from the chain with the spectator k to that with the spectator 1."""
    if k == 1 or is_massless:
        return 0.0
    sign = 1 if k == 3 else -1
    if n == 0:
        return sign * angle(p[0], p[k], p[1])
    mothers = [p[0] if n == spectator else p[0] - p[spectator] for spectator in (k, 1)]
    return (-sign if n in (k, 1) else sign) * angle(p[n], *mothers)


def intensity(content, event):
    """`event` has the daughters' four-momenta, with the energy first."""
    description = content["distributions"][0]["decay_description"]
    functions = {function["name"]: function for function in content["functions"]}
    particles = [
        description["kinematics"]["initial_state"],
        *description["kinematics"]["final_state"],
    ]
    spins, masses = [number(one["spin"]) for one in particles], [one["mass"] for one in particles]
    p, total = [event.sum(axis=0), *event], 0
    for chain in description["chains"]:
        (i, j), k = chain["topology"]
        (top, low), spin = chain["vertices"], number(chain["propagators"][0]["spin"])
        pair = p[i] + p[j]
        s, theta = pair @ (METRIC * pair), np.pi - angle(pair, p[i], p[k])
        size = complex(chain["weight"].replace(" ", "").replace("i", "j")) * (2 * spin + 1) ** 0.5
        size *= lineshape(functions[chain["propagators"][0]["parametrization"]], s)
        size *= form_factor(
            functions.get(top["formfactor"]), momentum(masses[0] ** 2, s**0.5, masses[k])
        )
        size *= form_factor(functions.get(low["formfactor"]), momentum(s, masses[i], masses[j]))
        amplitude = np.zeros([len(states(one)) for one in spins], complex)
        for place in np.ndindex(amplitude.shape):
            h = [n - one for n, one in zip(place, spins, strict=True)]
            if max(abs(h[0] + h[k]), abs(h[i] - h[j])) <= spin:
                amplitude[place] = (
                    coupling(top, spins[0], spin, h[0] + h[k], spins[k], h[k])
                    * wigner(spin, h[0] + h[k], h[i] - h[j], theta)
                    * coupling(low, spin, spins[i], h[i], spins[j], h[j])
                )
        turns = []
        for n, one in enumerate(spins):
            zeta = alignment(p, n, k, not masses[n])
            entries = [wigner(one, x, y, zeta) for x, y in product(states(one), repeat=2)]
            turns.append(np.reshape(entries, (len(states(one)), -1)))
        total = total + size * np.einsum("ax,xyzw,yb,zc,wd", turns[0], amplitude, *turns[1:])
    return np.sum(np.abs(total) ** 2)
