"""A charm hadron's true final state as one integer, for tables and cuts.

Only the particles listed below count; any other resonance is replaced by its daughters, and so is
the τ. The code has three bits for the number of each listed particle. A charm baryon is too light
for more than one baryon among its daughters, so the nucleons' bits can also name a hyperon. Above
those stands the parent, as a signed number of three bits: the baryons' codes are negative, and a
float64 holds every code exactly. The decay of an anticharm hadron has the code of its conjugate.

Codes are stored in files, so none of this may be reordered.
"""

from collections.abc import Iterable
from typing import TypeVar

from charmtag.core.arrays import Array
from charmtag.physics.descriptors import Decay
from charmtag.physics.particles import conjugate, species, weakly_decaying_charm

Code = TypeVar("Code", int, Array)
# The parents come from the PDG tables. Their light quarks give their numbers, from 1.
_LIGHT_QUARKS = ("u", "d", "s", "du", "su", "ds", "ss")
PARENTS = tuple(weakly_decaying_charm()[quarks] for quarks in _LIGHT_QUARKS)
OMEGA = "omega"  # the one particle below that is too broad to be told from its daughters
_SLOTS = (
    ("K+",),
    ("K-",),
    ("K_S0",),
    ("K_L0",),
    ("pi+",),
    ("pi-",),
    ("pi0",),
    ("eta",),
    ("eta'",),
    (OMEGA,),
    ("gamma",),
    ("e+",),
    ("e-",),
    ("mu+",),
    ("mu-",),
    ("nu_e", "anti-nu_e", "nu_mu", "anti-nu_mu", "nu_tau", "anti-nu_tau"),
)
# These count 1, 2, ... in the last three bits. Charge conservation tells those of one row apart.
_BARYONS = (
    ("p+", "n0"),
    ("Lambda0",),
    ("Sigma0",),
    ("Sigma+", "Sigma-"),
    ("Xi0", "Xi-"),
    ("Omega-",),
)
# By their number and their charge. Searches for a violation of baryon number have single ones.
_NUCLEONS_OF_MESONS = {
    (0, 0): (),
    (1, 1): ("p+",),
    (1, 0): ("n0",),
    (1, -1): ("anti-p-",),
    (2, 1): ("p+", "anti-n0"),
    (2, 0): ("p+", "anti-p-"),
}
_BARYON_UNIT = 8 ** len(_SLOTS)
UNITS = {name: 8**slot for slot, names in enumerate(_SLOTS) for name in names} | {
    either: number * _BARYON_UNIT
    for number, names in enumerate(_BARYONS, 1)
    for name in names
    for either in (name, conjugate(name))
}
PARENT_UNIT = 8 * _BARYON_UNIT


def is_parent(name: str) -> bool:
    """Return whether this is a weakly decaying charm hadron, or its antiparticle."""
    return name in PARENTS or conjugate(name) in PARENTS


def is_hyperon(name: str) -> bool:
    """Return whether this is one of the listed strange baryons, such as the Λ or the Σ0."""
    return UNITS.get(name, 0) > _BARYON_UNIT


def signed_code(total: Code) -> Code:
    """Return the stored code, given the sum of the parent's term and its daughters' `UNITS`.

    The parent's term is PARENT_UNIT times its place in PARENTS, from 1. `total` is an integer or
    an array of them.
    """
    return (total + 4 * PARENT_UNIT) % (8 * PARENT_UNIT) - 4 * PARENT_UNIT


def final_state_code(daughters: Iterable[str]) -> int:
    """Return the daughters' part of a decay code, or raise ValueError for a resonance."""
    try:
        return sum(UNITS[name] for name in daughters)
    except KeyError as error:
        raise ValueError(
            f"{error} is a resonance, not a final-state particle; write its daughters instead"
        ) from None


def decay_code(parent: str, daughters: Iterable[str]) -> int:
    """Return the code of a decay, which its conjugate shares.

    >>> decay_code("D-", ["K_S0", "pi-"]) == decay_code("D+", ["pi+", "K_S0"])
    True
    """
    if species(parent).pdg_id < 0:
        return decay_code(conjugate(parent), [conjugate(name) for name in daughters])
    if parent not in PARENTS:
        raise ValueError(
            f"'{parent}' is no weakly decaying charm hadron; use one of {', '.join(PARENTS)}"
        )
    daughters = list(daughters)
    baryons = [name for name in daughters if UNITS.get(name, 0) >= _BARYON_UNIT]
    total = (PARENTS.index(parent) + 1) * PARENT_UNIT + final_state_code(daughters)
    if species(parent).spin % 1:
        if len(baryons) != 1 or species(baryons[0]).pdg_id < 0:
            raise ValueError("the baryon number is not conserved; check the daughters")
    elif any(map(is_hyperon, baryons)):
        raise ValueError("a charm meson is too light for a hyperon and its antibaryon; remove it")
    return signed_code(total)


def decay_of_code(code: float) -> Decay | None:
    """Return the decay that a code stands for, or None if it is not one of our codes.

    The code does not hold a neutrino's flavour, so each is called `nu_e`.

    >>> decay_of_code(decay_code("anti-Lambda_c-", ["pi-", "pi-", "anti-Sigma+"]))
    Decay(parent='Lambda_c+', daughters=('Sigma-', 'pi+', 'pi+'))
    """
    if not (abs(code) <= 4 * PARENT_UNIT and code == int(code)):
        return None
    number, final_state = divmod(int(code) % (8 * PARENT_UNIT), PARENT_UNIT)
    if not number:
        return None
    parent, baryons = PARENTS[number - 1], final_state // _BARYON_UNIT
    others = [
        names[0] for slot, names in enumerate(_SLOTS) for _ in range(final_state // 8**slot % 8)
    ]
    missing_charge = (species(parent).charge or 0) - sum(species(n).charge or 0 for n in others)
    if code > 0:
        nucleons = _NUCLEONS_OF_MESONS.get((baryons, missing_charge))
        return None if nucleons is None else Decay(parent, (*others, *nucleons))
    for name in _BARYONS[baryons - 1] if 1 <= baryons <= len(_BARYONS) else ():
        if species(name).charge == missing_charge:
            return Decay(parent, (name, *others))
    return None
