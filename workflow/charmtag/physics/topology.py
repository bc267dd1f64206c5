"""A charm meson's true final state as one integer, for tables and cuts.

Only the particles listed below count; any other resonance is replaced by its daughters. The code
has three bits for the number of each listed particle and two for the parent, so a float64 holds it
exactly. The decay of an anticharm meson has the code of its conjugate.
"""

from collections.abc import Iterable

from charmtag.physics.particles import conjugate, species

PARENTS = ("D0", "D+", "D_s+")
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
    ("p+", "anti-p-", "n0", "anti-n0"),
)
UNITS = {name: 8**slot for slot, names in enumerate(_SLOTS) for name in names}
PARENT_UNIT = 8 ** len(_SLOTS)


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
        raise ValueError(f"'{parent}' is no weakly decaying charm meson; use D0, D+ or D_s+")
    return (PARENTS.index(parent) + 1) * PARENT_UNIT + final_state_code(daughters)
