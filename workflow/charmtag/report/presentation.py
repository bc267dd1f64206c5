"""Stored tables as the report and the note show them, with labels in place of names.

tables.md and tables.json keep the names, which are those that the configuration needs.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from charmtag.formats.candidates import DOUBLE_TAGS, INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS
from charmtag.physics.descriptors import parse_chain
from charmtag.physics.notation import chains_math, particle_math
from charmtag.report.labels import Labels, in_words
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.results import kinds

# A table that holds what some others do. Those stay only where they compare it with something.
_SUMS_UP = {"amplitudes": ("fractions", "phases", "significances"), "modes": ("signals",)}
_COMPARISONS = ("generated", "published", "before the bias correction")
_OF_AMPLITUDES = {
    **{"magnitudes": "magnitude", "phases": "phase", "fractions": "fraction", "parts": "fraction"},
    **{"ratios": "ratio", "cp_asymmetries": "CP asymmetry"},
}
_WORDS = {name: in_words(name) for name in (INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS, DOUBLE_TAGS)}
_FORM_FACTORS = {"f_plus_V": "$f_+(0) |V|$", "f_plus": "$f_+(0)$", "r_V": "$r_V$", "r_2": "$r_2$"}
_SHAPES = {
    **{"breit_wigner": "Breit-Wigner", "gounaris_sakurai": "Gounaris-Sakurai", "lass": "LASS"},
    **{"flatte": "Flatté", "dispersive_flatte": "dispersive Flatté", "bugg": "Bugg"},
    **{"rho_omega": "ρ–ω mixing", "k_matrix": "K-matrix", "pipi_k_matrix": "ππ K-matrix"},
}
_OPERATORS = {"&&": "and", "||": "or", "<=": "≤", ">=": "≥", "!=": "≠", "==": "=", " - ": " − "}
_COLUMNS = {"mbc": r"M_\mathrm{BC}", "delta_e": r"\Delta E", "mass": "M", "mrec": r"M_\mathrm{rec}"}
_NAME = re.compile(r"[^\s,;:]+")

Rewriting = Callable[[str], str]


def _by_words(names: Mapping[str, str], otherwise: Rewriting = str) -> Rewriting:
    """Return a function that replaces a whole text, or else each word, that is among `names`."""

    def rewritten(text: str) -> str:
        return names.get(text) or _NAME.sub(lambda m: names.get(m[0]) or otherwise(m[0]), text)

    return rewritten


def _of_results(names: Mapping[str, str], labels: Labels) -> Rewriting:
    """Besides the `names`, it knows keys like phases.NAME and RESONANCE.mass."""

    def dotted(word: str) -> str:
        kind, _, name = word.partition(".")
        if kind in _OF_AMPLITUDES and name in labels.amplitudes:
            return f"{_OF_AMPLITUDES[kind]} of {labels.amplitudes[name]}"
        if kind == kinds.BRANCHING_FRACTIONS.key:
            return (labels.processes | labels.signals).get(name, word)
        if found := re.fullmatch(rf"(?:(\w+)_)?({'|'.join(_FORM_FACTORS)})", word):
            return _FORM_FACTORS[found[2]] + (f" ({in_words(found[1])})" if found[1] else "")
        if found := re.fullmatch(r"(\w+)_(?:r(\d)|alpha)", word):  # a form factor's shape
            return (f"$r_{found[2]}$" if found[2] else r"$\alpha$") + f" ({in_words(found[1])})"
        resonance, _, key = word.removeprefix(f"{kinds.PARAMETERS.key}.").rpartition(".")
        if resonance in labels.resonances:
            return f"{in_words(key)} of {labels.resonances[resonance]}"
        return word

    return _by_words(names, dotted)


def in_sentence(text: str, labels: Labels) -> str:
    """Return a caption or a remark with the labels in place of the names in it."""
    named = (labels.sources | labels.cuts | labels.tags | labels.signals).items()
    own = {name: label for name, label in named if "_" in name}  # No plain word has that sign.
    rewritten = _of_results(_WORDS | own, labels)
    return ". ".join(map(rewritten, text.removesuffix(".").split(". "))) + "." * text.endswith(".")


def result_label(kind: str, name: str, labels: Labels) -> str:
    """Return what to call the result `name` of the kind with the key `kind`."""
    return _of_results(_names_of(kind, labels), labels)(name)


def _names_of(key: str, labels: Labels) -> dict[str, str]:
    """Return the labels that the rows of the table `key` may take."""
    if key in (kinds.BRANCHING_FRACTIONS.key, "from_printed_inputs"):
        return labels.processes | labels.signals
    if key in ("interference", "pulls") or key.startswith("systematics_of_"):
        return labels.amplitudes | labels.signals
    return labels.decays | labels.signals


def _condition(text: str, labels: Labels) -> str:
    """Write a cut's expression more like a paper does. Unknown columns keep their names."""
    daughters = labels.daughters

    def daughter(name: str) -> str:
        """Identical ones are told apart by their positions in the signal."""
        symbol = daughters[int(name[3:]) - 1]
        return symbol if daughters.count(symbol) == 1 else f"{{{symbol}}}_{{[{name[3:]}]}}"

    def mass(match: re.Match[str]) -> str:
        names = match[1].split(", ")
        is_known = all(0 < int(name[3:]) <= len(daughters) for name in names)
        return f"$M({' '.join(map(daughter, names))})$" if is_known else match[0]

    text = re.sub(r"\bmass\((sig\d(?:, sig\d)+)\)", mass, text)
    text = re.sub(r'pdg_mass\("([^"]+)"\)', lambda m: f"$m_{{{particle_math(m[1])}}}$", text)
    text = re.sub(
        rf"\b(tag|sig)_({'|'.join(_COLUMNS)})\b",
        lambda m: rf"${_COLUMNS[m[2]]}^\mathrm{{{m[1]}}}$",
        text,
    )
    for operator, sign in _OPERATORS.items():
        text = text.replace(operator, sign)
    text = re.sub(r"\babs\(((?:[^()]|\([^()]*\))*)\)", r"|\1|", text.replace("!", "not "))
    return _by_words(_WORDS)(text)


def _chain(text: str, labels: Labels) -> str:
    try:
        chain = parse_chain(text)
    except ValueError:
        return text
    own = {
        k: v.strip("$") for k, v in labels.resonances.items() if re.fullmatch(r"\$[^$(][^$]*\$", v)
    }
    return rf"${particle_math(chain.name)} \to {chains_math([chain], own, in_full=True)}$"


def _rewritings(table: TextTable, labels: Labels) -> tuple[Rewriting, dict[str | int, Rewriting]]:
    """Return how to rewrite the headings, and some columns by their position or heading."""
    key = table.key
    words, tags = _by_words({}, in_words), _by_words(labels.tags)
    cuts, sources = _by_words(labels.cuts | _WORDS), _by_words(labels.sources)
    if key == "cuts":
        tags = _by_words({k: re.sub(r"^\$[^$]*?\\to ", "$", v) for k, v in labels.tags.items()})
        return str, {0: cuts, 1: lambda x: _condition(x, labels), "only for": tags, -1: words}
    if key.startswith("cut_flow_"):
        return words, {0: cuts}
    if key in ("energies", "tag_modes"):
        return cuts, {"mode": tags, "decay": lambda _: ""}
    if key == "model":
        groups = _by_words(labels.amplitudes)
        return str, {"chain": lambda text: _chain(text, labels), "groups": groups}
    if key == "resonances":
        columns: dict[str | int, Rewriting] = {0: _by_words(labels.resonances)}
        return str, columns | {"shape": _by_words(_SHAPES, in_words), "other parameters": words}
    if key == "systematics":
        return _by_words(labels.amplitudes | labels.processes | labels.signals), {0: sources}
    if key in ("shifts", "variation_goodness"):
        return str, {0: words, "source": sources, "fit": _by_words(labels.tags, in_words)}
    if key.startswith(("consistency_", "parameters_")):
        parts = _by_words(labels.tags, in_words)
        return parts, {0: parts}
    if key == "corrections":
        daughters = {f"sig{k}": f"${math}$" for k, math in enumerate(labels.daughters, 1)}
        return str, {0: words, 1: _by_words(daughters)}
    if key == "candidates":  # An enumerated one has its chain for a name.
        return str, {0: lambda name: labels.decays.get(name) or _chain(name, labels)}
    if key in ("regions", "signal", "pull_studies", "yield_toys"):
        return str, {0: words}
    heading = sources if key.startswith("systematics_of_") else words
    return heading, {0: _of_results(_names_of(key, labels), labels), "mode": tags}


def labelled(table: TextTable, labels: Labels) -> TextTable:
    """Return a table with labels. If there are none at all, it stays as it is."""
    if not (labels.signals and table.rows):
        return table
    heading, columns = _rewritings(table, labels)
    last = len(table.header) - 1
    rules = [
        columns.get(title) or columns.get(k) or (k == last and columns.get(-1)) or str
        for k, title in enumerate(table.header)
    ]
    rows = [[rule(cell) for rule, cell in zip(rules, row, strict=True)] for row in table.rows]
    title = in_sentence(table.title, labels)
    return text_table(table.key, table.topic, title, [*map(heading, table.header)], rows)


def without_repetitions(tables: Sequence[TextTable]) -> list[TextTable]:
    """Leave out the tables that another sums up. One that compares moves to the checks."""
    keys = {table.key for table in tables}
    repeated = {key for whole, parts in _SUMS_UP.items() if whole in keys for key in parts}
    return [
        _as_comparison(table) if table.key in repeated else table
        for table in tables
        if table.key not in repeated or (table.topic == "amplitudes" and _compared(table))
    ]


def _compared(table: TextTable) -> Iterable[str]:
    return [word for word in _COMPARISONS if any(h.startswith(word) for h in table.header)]


def _as_comparison(table: TextTable) -> TextTable:
    words = (word.replace("before the bias correction", "uncorrected") for word in _compared(table))
    title = f"{table.title}, beside the {' and the '.join(words)} values"
    return table._replace(topic="checks", title=title)
