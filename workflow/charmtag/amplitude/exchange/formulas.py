"""Pieces of formulas, for what another program has and the built-in shapes do not."""

from charmtag.amplitude.lineshapes.barriers import damping, damping_coefficients


def complex_root(square: str) -> str:
    """Return the root of a real number, which is +i|·| where that is negative."""
    return f"sqrt({square} + 0 * i)"


def breakup_text(a: float, b: float) -> str:
    """Return the squared momentum of two particles with these masses, at s."""
    return f"(s - {(a + b) ** 2:.14g}) * (s - {(a - b) ** 2:.14g}) / (4 * s)"


def damping_text(z2: str, wave: int) -> str:
    """Return the Blatt-Weisskopf polynomial.

    >>> damping_text("z2", 2)
    '((z2)^2 + 3 * (z2) + 9)'
    """
    terms = [
        " * ".join([f"{c:.0f}"] * (c != 1 or not n) + [f"({z2})" + f"^{n}" * (n > 1)] * (n > 0))
        for n, c in zip(range(wave, -1, -1), damping_coefficients(wave), strict=True)
    ]
    return f"({' + '.join(terms)})"


def blatt_weisskopf(z2: str, wave: int, has_power: bool) -> str:
    """Return the squared barrier. It is 1 at z = 0, or with the power z^2L at z = 1."""
    top = f"{damping(float(has_power), wave):.0f}" + f" * ({z2})^{wave}" * has_power
    return f"{top} / {damping_text(z2, wave)}"
