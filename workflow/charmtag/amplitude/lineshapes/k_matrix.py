"""K-matrices with a production vector: F = (1 − iKρ)⁻¹ P, Nucl. Phys. A 189, 417 (1972).

F is linear in the couplings of P, so each of those is a term. Units are powers of GeV.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, Self

import numpy as np
import pydantic
from pydantic import Field, PositiveFloat, PositiveInt

from charmtag.amplitude.lineshapes.barriers import breakup_squared, continued_root, penetration
from charmtag.amplitude.lineshapes.base import Daughter, Orbital, SumOfTerms, Vertex
from charmtag.compute.elimination import solved
from charmtag.compute.symbols import Complex, Real
from charmtag.core.errors import SettingError
from charmtag.settings.documents import Settings

# The four pions' phase space below 1 GeV², from the lowest power of s up.
_FOUR_PIONS = (0.00051, -0.01933, 0.13851, -0.20840, -0.29744, 0.13655, 1.07885)


class Channel(Settings):
    # Four daughters are pions.
    daughters: tuple[Daughter, Daughter] | tuple[Daughter, Daughter, Daughter, Daughter]
    wave: Orbital = 0


class BarePole(Settings):
    mass: PositiveFloat
    couplings: list[float]  # GeV, one for each channel


def _polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


def _phase_space(s: Real, masses: Sequence[float], is_simple: bool = False) -> Complex:
    """Return ρ, which is +i|ρ| below the threshold."""
    square = 1 - sum(masses) ** 2 / s
    if len(masses) == 4:
        return np.where(s < 1, _polynomial(s, _FOUR_PIONS), np.sqrt(np.abs(square)))
    if not is_simple:
        square = square * np.abs(1 - (masses[0] - masses[1]) ** 2 / s)
    return continued_root(square)


def _propagated(
    s: Real,
    rho: Sequence[Complex],
    poles: Sequence[BarePole],
    background: Sequence[Sequence[Real]],
    adler: Real,
    observed: int,
    regulator: complex = 0.0,
) -> tuple[list[Complex], list[Complex]]:
    """Return the `observed` row of (1 − iKρ)⁻¹, and its product with each pole's g/(m² − s).

    K is adler × (Σ g gᵀ/(m² − s) + background). Those products are unknowns of the equations too,
    so that nothing is divided by m² − s, which would lose all digits near a bare pole.
    """
    factors = [-1j * adler * one for one in rho]
    matrix = [
        [(j == k) + (0.0 if b is None else factor * b) for k, b in enumerate(background[j])]
        + [factor * pole.couplings[j] if pole.couplings[j] else 0.0 for pole in poles]
        for j, factor in enumerate(factors)
    ]
    matrix += [
        [-g for g in pole.couplings]
        + [pole.mass**2 + regulator - s if m == n else 0.0 for m in range(len(poles))]
        for n, pole in enumerate(poles)
    ]
    unknowns = solved(matrix, [float(k == observed) for k in range(len(matrix))])
    return unknowns[: len(rho)], unknowns[len(rho) :]


def _slow(s: Real, pole: float | None) -> Real:
    return 1.0 if pole is None else (1 - pole) / (s - pole)


class KMatrix(SumOfTerms):
    """Any channels and poles. Its terms are pole1, pole2, ... and production1, production2, ...

    The `background` is a symmetric matrix. A key that ends in `_pole` is an s0 in GeV², and gives
    its part the factor (1 − s0)/(s − s0). With an `adler_zero`, K has the factor s − that.
    A `regulator` in GeV² is an imaginary part of the squared bare masses.
    """

    NAME = "k_matrix"
    channels: list[Channel] = Field(min_length=1)
    poles: list[BarePole] = []
    background: list[list[float]] | None = None
    observed: PositiveInt = 1  # the channel into which the resonance decays here
    phase_space: Literal["two_body", "simple"] = "two_body"
    background_pole: float | None = None
    production_pole: float | None = None
    adler_zero: float | None = None
    adler_pole: float | None = None
    regulator: float | None = None

    def possible_terms(self) -> list[str]:
        counts = {"pole": len(self.poles), "production": len(self.channels)}
        return [f"{kind}{n + 1}" for kind, count in counts.items() for n in range(count)]

    def amplitudes(self, vertex: Vertex) -> Mapping[str, Complex]:
        s, rho = vertex.s, []
        for channel in self.channels:
            masses = [*map(vertex.mass_of, channel.daughters)]
            q2 = breakup_squared(s, masses[0] ** 2, masses[1] ** 2)
            barrier = penetration(q2, channel.wave, vertex.radius)
            rho.append(_phase_space(s, masses, self.phase_space == "simple") * barrier)
        slow, size = _slow(s, self.background_pole), len(self.channels)
        stated = self.background or [[0.0] * size] * size
        background = [[slow * f if f else None for f in row] for row in stated]
        adler = _slow(s, self.adler_pole) * (
            1.0 if self.adler_zero is None else s - self.adler_zero
        )
        regulator = 1j * self.regulator if self.regulator else 0.0
        row, of_poles = _propagated(
            s, rho, self.poles, background, adler, self.observed - 1, regulator
        )
        terms = [*of_poles, *(entry * _slow(s, self.production_pole) for entry in row)]
        return dict(zip(self.possible_terms(), terms, strict=True))

    def peak(self, term: str = "") -> tuple[float, float]:
        """The width is a rough one, with all phase-space factors taken as 1/3."""
        if not term.startswith("pole"):
            return 0.0, 0.0
        pole = self.poles[int(term.removeprefix("pole")) - 1]
        return pole.mass, sum(g**2 for g in pole.couplings) / (3 * pole.mass)

    def particles(self) -> Iterator[tuple[str, str]]:
        daughters = (one for channel in self.channels for one in channel.daughters)
        return (("channels", one) for one in daughters if isinstance(one, str))

    def values(self) -> dict[str, float]:
        values = super().values()
        for n, pole in enumerate(self.poles, 1):
            values[f"pole{n}_mass"] = pole.mass
            values |= {f"pole{n}_coupling{k}": g for k, g in enumerate(pole.couplings, 1)}
        return values

    def with_value(self, key: str, value: float) -> Self:
        if not (match := re.fullmatch(r"pole(\d+)_(?:mass|coupling(\d+))", key)):
            return super().with_value(key, value)
        poles, index = list(self.poles), int(match[1]) - 1
        couplings = list(poles[index].couplings)
        if match[2]:
            couplings[int(match[2]) - 1] = float(value)
        mass = poles[index].mass if match[2] else float(value)
        poles[index] = BarePole.model_construct(mass=mass, couplings=couplings)
        return self.model_copy(update={"poles": poles})

    @pydantic.model_validator(mode="after")
    def _matches_its_channels(self) -> Self:
        size = len(self.channels)
        for number, pole in enumerate(self.poles):
            if len(pole.couplings) != size or not any(pole.couplings):
                raise SettingError(("poles", str(number)), f"give {size} couplings, not all 0")
        rows = self.background or np.zeros((size, size)).tolist()
        if [*map(len, rows)] != [size] * size or not np.array_equal(rows, np.transpose(rows)):
            raise SettingError(("background",), f"give a symmetric matrix of {size} rows")
        if self.observed > size:
            raise SettingError(("observed",), f"there are {size} channels; name one by its number")
        return self


_SCATTERING = [0.23399, 0.15044, -0.20545, 0.32825, 0.35412]


class PiPiKMatrix(KMatrix):
    """The ππ S wave of Eur. Phys. J. A 16, 229 (2003), as in Phys. Rev. D 78, 034023 (2008)."""

    NAME = "pipi_k_matrix"
    channels: list[Channel] = [
        Channel(daughters=("pi+", "pi-")),
        Channel(daughters=("K+", "K-")),
        Channel(daughters=("pi+", "pi-", "pi+", "pi-")),
        Channel(daughters=("eta", "eta")),
        Channel(daughters=("eta", "eta'")),
    ]
    poles: list[BarePole] = [
        BarePole(mass=0.65100, couplings=[0.22889, -0.55377, 0.00000, -0.39899, -0.34639]),
        BarePole(mass=1.20360, couplings=[0.94128, 0.55095, 0.00000, 0.39065, 0.31503]),
        BarePole(mass=1.55817, couplings=[0.36856, 0.23888, 0.55639, 0.18340, 0.18681]),
        BarePole(mass=1.21000, couplings=[0.33650, 0.40907, 0.85679, 0.19906, -0.00984]),
        BarePole(mass=1.82206, couplings=[0.18171, -0.17558, -0.79658, -0.00355, 0.22358]),
    ]
    background: list[list[float]] | None = [
        _SCATTERING,
        *([f, 0, 0, 0, 0] for f in _SCATTERING[1:]),
    ]
    phase_space: Literal["two_body", "simple"] = "simple"
    background_pole: float | None = -3.92637
    production_pole: float | None = -0.07
    adler_zero: float | None = 0.13957**2 / 2
    adler_pole: float | None = -0.15

    def peak(self, term: str = "") -> tuple[float, float]:
        """The only narrow structure is the f0(980), which is none of the bare poles."""
        return (0.98, 0.06) if term.startswith("pole") else (0.0, 0.0)


class Focus(SumOfTerms):
    """The Kπ S wave of Phys. Lett. B 653, 1 (2007), with isospin 1/2 and 3/2.

    The terms of its production vector are the `pole`, and powers of s − 2 GeV² for each channel.
    `elastic` and `inelastic` are the scattering amplitudes from Kπ and from Kη′.
    """

    NAME = "focus"

    def possible_terms(self) -> list[str]:
        powers = [f"{name}_{n}" for name in ("kpi", "keta", "isospin32") for n in range(3)]
        return ["pole", *powers, "elastic", "inelastic"]

    def amplitudes(self, vertex: Vertex) -> Mapping[str, Complex]:
        s, (kaon, pion, eta) = vertex.s, map(vertex.mass_of, ("K+", "pi+", "eta'"))
        unit, rho = kaon**2 + pion**2, [_phase_space(s, (kaon, other)) for other in (pion, eta)]
        kpi, mixed, keta, exotic = (
            _polynomial(s / unit - 1, coefficients)
            for coefficients in (
                (0.79299, -0.15099, 0.00811),
                (0.15040, -0.038266, 0.0022596),
                (0.17054, -0.0219, 0.00085655),
                (-0.22147, 0.026637, -0.00092057),
            )
        )
        pole, adler = BarePole(mass=1.7919**0.5, couplings=[0.31072, -0.02323]), (s - 0.23) / unit
        background = [[kpi, mixed], [mixed, keta]]
        row, (of_pole,) = _propagated(s, rho, [pole], background, adler, 0)
        channels = [*row, 1 / (1 - 1j * rho[0] * (exotic * (s - 0.27) / unit))]
        scattered = [
            adler * (of_pole * g + row[0] * first + row[1] * second)
            for g, (first, second) in zip(pole.couplings, background, strict=True)
        ]
        powers = [channel * (s - 2) ** n for channel in channels for n in range(3)]
        return dict(zip(self.possible_terms(), [of_pole, *powers, *scattered], strict=True))
