"""What people read in place of the configuration's names."""

import re
from dataclasses import dataclass, field

_ABBREVIATIONS = {
    **{"ks": "$K_S^0$", "pi0": r"$\pi^0$", "etap": r"$\eta^\prime$", "ds_star": "$D_s^*$"},
    **{letter: f"$\\{letter}$" for letter in ("eta", "rho", "omega", "phi")},
    **{"delta_e": r"$\Delta E$", "mbc": r"$M_\mathrm{BC}$", "chi2": r"$\chi^2$", "sig": "signal"},
    **{word: word.upper() for word in ("mc", "argus", "lass", "pid")},
}


@dataclass(frozen=True)
class Labels:
    """Each label is text with math between dollar signs, and is looked up by its name.

    Attributes:
        amplitudes: of amplitudes, their parts, groups and ratios, without the parent.
        decays: the same with the parent, for tables.
        processes: of the intermediate processes that get a branching fraction.
        signals: of the signal by its name, or of all signals of an analysis.
        daughters: the signal's, as math without dollar signs.
    """

    signal: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    cuts: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    amplitudes: dict[str, str] = field(default_factory=dict)
    decays: dict[str, str] = field(default_factory=dict)
    resonances: dict[str, str] = field(default_factory=dict)
    processes: dict[str, str] = field(default_factory=dict)
    signals: dict[str, str] = field(default_factory=dict)
    daughters: list[str] = field(default_factory=list)


def in_words(name: str) -> str:
    r"""Return the label of a name that has none, with the field's abbreviations typeset.

    >>> in_words("signal_shape"), in_words("tag_ks_mass")
    ('signal shape', 'tag $K_S^0$ mass')
    """
    if "$" in name or ("_" not in name and name not in _ABBREVIATIONS):
        return name
    words = re.findall("delta_e(?![^_])|ds_star(?![^_])|[^_]+", name)
    return " ".join(_ABBREVIATIONS.get(word, word) for word in words) or name
