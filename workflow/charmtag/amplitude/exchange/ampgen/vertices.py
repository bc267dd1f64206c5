"""AmpGen's spin factors and barriers, as waves of our formalisms."""

from typing import NamedTuple

from charmtag.amplitude.exchange.ampgen.decays import Decay
from charmtag.amplitude.exchange.formulas import blatt_weisskopf
from charmtag.amplitude.exchange.sources import unsupported
from charmtag.physics.descriptors import WAVES, WaveLabel, spin_text

_HIGHEST_WAVE = 3  # beyond it, AmpGen's barriers are wrong

# The spins of the mother and of the sorted daughters, and the waves in which AmpGen's tensors are
# those of `formalism: covariant` with `contraction: relative`.
_COVARIANT = {
    (0, 0, 0): "S",
    (0, 1, 0): "P",
    (0, 2, 0): "D",
    (0, 1, 1): "SPD",
    (0, 2, 1): "P",
    (0, 2, 2): "S",
    (1, 0, 0): "P",
    (1, 1, 0): "SPD",
    (1, 2, 0): "P",
    (2, 0, 0): "D",
    (2, 1, 0): "PD",
    (2, 2, 0): "S",
}

# Its Dirac spinors for 1/2 → 1 1/2 give helicity amplitudes that depend on the vector's mass. They
# hold the fermion's E + m, and the vector's γ if that is longitudinal.
_ENERGY = "((m + sqrt(sb))^2 - sa) / (2 * m)"
_GAMMA = "(s + sa - sb) / (2 * m * sqrt(sa))"
_TRANSVERSE, _LONGITUDINAL = ((1, 0.5), (-1, -0.5)), ((0, 0.5), (0, -0.5))
_DIRAC = {
    "S": [(_TRANSVERSE, (-(8**0.5), 8**0.5), "1"), (_LONGITUDINAL, (-2, 2), _GAMMA)],
    "P1": [(_TRANSVERSE, (-1j * 32**0.5, -1j * 32**0.5), "q * m")],
    "P3": [(_TRANSVERSE, (-1j * 32**0.5, 1j * 32**0.5), f"q^2 * m / ({_ENERGY})")],
    "D": [
        (_TRANSVERSE, (-(128**0.5) / 3, 128**0.5 / 3), "q^2"),
        (_LONGITUDINAL, (16 / 3, -16 / 3), f"q^2 * {_GAMMA}"),
    ],
}


class Piece(NamedTuple):
    """A vertex is a sum of waves, each times a `factor` and a `formula` of its masses."""

    wave: WaveLabel | None
    factor: complex = 1.0
    formula: str = ""


def pieces(decay: Decay, formalism: str) -> list[Piece]:
    """The `formalism` is AmpGen's: Canonical, or Covariant, which with fermions is called Dirac."""
    mother, wave = decay.particle, decay.wave
    spins = (mother.spin, *(daughter.particle.spin for daughter in decay.daughters))
    letter = WAVES[wave] + str(decay.variant or "")
    feature = f"{spin_text(spins[0])} -> {' '.join(map(spin_text, spins[1:]))} [{letter}]"
    if len(spins) > 3:
        if any(spins) or decay.lineshape:
            raise unsupported(f"the vertex {feature} of {mother.name}", "write it with resonances")
        return [Piece(None)]
    if wave > _HIGHEST_WAVE:
        raise unsupported(f"the wave {letter} of {mother.name}", "leave it out")
    if formalism == "Canonical":
        # AmpGen turns the second daughter about the x axis, where Jacob and Wick take y.
        spin = decay.total_spin if all(spins[1:]) else None
        return [Piece(WaveLabel(wave, spin), (-1j) ** round(2 * spins[2]))]
    is_meson = letter in tuple(_COVARIANT.get(spins, ""))  # type: ignore[arg-type]
    if formalism == "Covariant" and is_meson:
        return [Piece(WaveLabel(wave))]
    if formalism == "Dirac" and spins == (1, 0, 0) and is_meson:
        return [Piece(WaveLabel(wave))]
    if spins == (0.5, 1, 0.5) and letter in _DIRAC and mother.pdg_id > 0:
        norm = f"sqrt({_ENERGY} / (2 * sqrt(sb)))"
        return [
            Piece(WaveLabel(helicities=pair), factor, f"{norm} * {formula}".removesuffix(" * 1"))
            for pairs, factors, formula in _DIRAC[letter]
            for pair, factor in zip(pairs, factors, strict=True)
        ]
    raise unsupported(
        f"the covariant vertex {feature} of {mother.name}",
        "a model with Particle::SpinFormalism Canonical can",
    )


def barrier_formula(kind: str, wave: int, radius: str) -> str:
    z2 = f"q^2 * {radius}^2"
    if kind == "gaussian":
        return f"exp(-{z2} / 2)"
    return f"sqrt({blatt_weisskopf(z2, wave, kind != 'plain')})" if wave and kind != "none" else "1"
