"""Guessing what a column holds from its name."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from charmtag.core.errors import InputError
from charmtag.physics.particles import conjugate, species

_LOOKS_LIKE = {
    "weight": re.compile(r".*(weight|wgt).*|(.*_)?(s_?w|wt)|w", re.IGNORECASE),
    "charge": re.compile(r"(.*_)?(charge|charm|flavou?r)|q", re.IGNORECASE),
}
_AMPGEN_NAMES = {
    "K0S0": "K_S0",
    "K0L0": "K_L0",
    "eta0": "eta",
    "eta'(958)0": "eta'",
    "gamma0": "gamma",
}


def spelled(name: str, branches: Collection[str]) -> str | None:
    """Return the branch called `name`, or else one that differs from it only in letter case."""
    alike = (branch for branch in branches if branch.lower() == name.lower())
    return name if name in branches else next(alike, None)


def unused_look_alikes(unmapped: Iterable[str], unused: Iterable[str]) -> Iterator[str]:
    """Warn of `unused` branches that look like a weight or a charge that is `unmapped`."""
    names = list(unused)
    for key in (key for key in unmapped if key in _LOOKS_LIKE):
        if matches := [name for name in names if _LOOKS_LIKE[key].fullmatch(name)]:
            yield (
                f"{', '.join(matches[:5])} may be a {key}, but is not used; in the layout, write "
                f"{key}: {matches[0]}, or {key}: 1 if it is none"
            )


def ampgen_order(stems: Sequence[str], wanted: Sequence[str], place: str) -> tuple[list[str], int]:
    """Order AmpGen's names, such as _1_K~ and _2_K#, as the `wanted` daughters are.

    Also return 1 if they name those daughters, and −1 if their conjugates. Particles that the PDG
    tables lack keep the file's order.
    """
    plain = [stem.split("_", 2)[2].replace("~", "+").replace("#", "-") for stem in stems]
    names = [_AMPGEN_NAMES.get(name, name) for name in plain]
    try:
        choices = {1: list(wanted), -1: [conjugate(name) for name in wanted]}
        names = [species(name).name for name in names]
    except ValueError:
        return list(stems), 1
    for charge, daughters in choices.items() if wanted else ():
        if sorted(daughters) == sorted(names):
            return _in_order(stems, names, daughters), charge
    if wanted:
        raise InputError(
            f"{place}: its branches name {' '.join(names)}, but the model has {' '.join(wanted)}; "
            "check the file, or list the daughters in a layout"
        )
    return list(stems), 1


def _in_order(stems: Sequence[str], names: Sequence[str], daughters: Sequence[str]) -> list[str]:
    left = list(zip(names, stems, strict=True))
    return [left.pop([name for name, _ in left].index(daughter))[1] for daughter in daughters]
