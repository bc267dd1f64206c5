"""Zemach's factors for a spinless parent → R c, R → a b, as CLEO, BaBar and EvtGen write them."""

from charmtag.amplitude.model.chains import Node
from charmtag.amplitude.spin.momenta import Momenta
from charmtag.compute.symbols import Real


def zemach_factor(momenta: Momenta, tree: Node, pole_mass: float | None) -> Real:
    """Return Z_L, which is (−4 p_a p_c)^L times the monic Legendre polynomial in R's frame.

    The angle is that between a and c. With a `pole_mass`, its square stands for R's squared mass
    in the projectors, as in Phys. Rev. D 63, 092001 (2001).
    """
    c, resonance = sorted(tree.children, key=lambda child: len(child.leaves))
    s, sa, sb = momenta.masses_squared(resonance)
    parent, sc = momenta.mass_squared(tree.leaves), momenta.mass_squared(c.leaves)
    with_a, with_b = (
        momenta.mass_squared(tuple(sorted(child.leaves + c.leaves))) for child in resonance.children
    )
    inverse = 1 / (s if pole_mass is None else pole_mass**2)
    product = with_a - with_b - (parent - sc) * (sa - sb) * inverse
    squares = (s - 2 * parent - 2 * sc + (parent - sc) ** 2 * inverse) * (
        s - 2 * sa - 2 * sb + (sa - sb) ** 2 * inverse
    )
    lower, current = 0.0, 1.0
    for n in range(round(resonance.spin)):
        lower, current = current, product * current - squares * lower * (n**2 / (4 * n**2 - 1))
    return current
