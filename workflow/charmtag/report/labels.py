"""What people read in place of the configuration's names."""

import re
from dataclasses import dataclass, field

from charmtag.report.variable_labels import Notation

_ABBREVIATIONS = {
    **{"ks": "$K_S^0$", "pi0": r"$\pi^0$", "etap": r"$\eta^\prime$", "ds_star": "$D_s^*$"},
    **{letter: f"$\\{letter}$" for letter in ("pi", "eta", "rho", "omega", "phi")},
    **{"delta_e": r"$\Delta E$", "mbc": r"$M_\mathrm{BC}$", "chi2": r"$\chi^2$", "sig": "signal"},
    **{"ds": "$D_s$", "a0": "$a_0$", "f0": "$f_0$", "dalitz": "Dalitz", "q2": "$q^2$"},
    **{"breit_wigner": "Breit-Wigner", "mrec": r"$M_\mathrm{rec}$", "dm": r"$\Delta M$"},
    **{word: word.upper() for word in ("mc", "argus", "lass", "pid")},
}

_OF_AMPLITUDES = {
    **{"magnitudes": "magnitude", "phases": "phase", "fractions": "fraction", "parts": "fraction"},
    **{"ratios": "ratio", "cp_asymmetries": "CP asymmetry"},
}


@dataclass(frozen=True)
class Labels:
    """Each label is text with math between dollar signs, and is looked up by its name.

    Attributes:
        amplitudes: of amplitudes, their parts, groups and ratios, without the parent.
        decays: the same with the parent, for tables, which also have derived results.
        processes: of the intermediate processes that get a branching fraction.
        signals: of the signal by its name, or of all signals of an analysis.
        daughters: the signal's, as math without dollar signs.
        tag_daughters: by cut, those of the tags that it applies to. Where they differ, one is "".
        variables: those that the user gave to columns and expressions.
        bins: of each binning's variable, and of each bin, by names like q2 and q2_1. Results that
            are derived in each bin are here too.
        components: of those peaking backgrounds that are one true decay.
        units: of each yield fit's variables, if they share one.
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
    tag_daughters: dict[str, list[str]] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    bins: dict[str, str] = field(default_factory=dict)
    components: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    def of_parameter(self, key: str) -> str:
        """Return the label of an amplitude, or of a key like phases.NAME or NAME.mass."""
        kind, _, name = key.partition(".")
        if kind in _OF_AMPLITUDES and name in self.amplitudes:
            return f"{self.amplitudes[name]}, {_OF_AMPLITUDES[kind]}"
        resonance, _, quantity = key.removeprefix("parameters.").rpartition(".")
        if resonance in self.resonances:
            return f"{self.resonances[resonance]}, {in_words(quantity)}"
        return self.amplitudes.get(key, key)

    def notation(self, cut: str = "") -> Notation:
        """Return the notation of variables, in a `cut` if one is named."""
        return Notation(self.daughters, self.tag_daughters.get(cut, ()), self.variables)


def in_words(name: str) -> str:
    r"""Return the label of a name that has none, with the field's abbreviations typeset.

    >>> in_words("signal_shape"), in_words("tag_ks_mass")
    ('signal shape', 'tag $K_S^0$ mass')
    """
    if "$" in name or ("_" not in name and name not in _ABBREVIATIONS):
        return name
    words = re.findall("(?:delta_e|ds_star|breit_wigner)(?![^_])|[^_]+", name)
    return " ".join(_ABBREVIATIONS.get(word, word) for word in words) or name
