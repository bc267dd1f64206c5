"""Stored tables as the report and the note show them, with labels in place of names.

tables.md and tables.json keep the names, which are those that the configuration needs.
"""

import re
from collections.abc import Callable, Mapping

from charmtag.formats.candidates import DOUBLE_TAGS, INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS
from charmtag.physics.descriptors import parse_chain
from charmtag.physics.notation import chains_math, particle_math
from charmtag.report.labels import Labels, in_words
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.report.variable_labels import Notation, explained
from charmtag.results import kinds

_WORDS = {name: in_words(name) for name in (INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS, DOUBLE_TAGS)}
_FORM_FACTORS = {"f_plus_V": "$f_+(0) |V|$", "f_plus": "$f_+(0)$", "r_V": "$r_V$", "r_2": "$r_2$"}
_SHAPES = {
    **{"breit_wigner": "Breit-Wigner", "gounaris_sakurai": "Gounaris-Sakurai", "lass": "LASS"},
    **{"flatte": "Flatté", "dispersive_flatte": "dispersive Flatté", "bugg": "Bugg"},
    **{"rho_omega": "ρ–ω mixing", "k_matrix": "K-matrix", "pipi_k_matrix": "ππ K-matrix"},
}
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
        if (label := labels.of_parameter(word)) != word and name:
            return label
        if kind == kinds.BRANCHING_FRACTIONS.key:
            return (labels.processes | labels.signals).get(name, word)
        if found := re.fullmatch(rf"(?:(\w+)_)?({'|'.join(_FORM_FACTORS)})", word):
            return _FORM_FACTORS[found[2]] + (f" ({in_words(found[1])})" if found[1] else "")
        if found := re.fullmatch(r"(\w+)_(?:r(\d)|alpha)", word):  # a form factor's shape
            return (f"$r_{found[2]}$" if found[2] else r"$\alpha$") + f" ({in_words(found[1])})"
        return word

    return _by_words(labels.bins | dict(names), dotted)


def in_sentence(text: str, labels: Labels) -> str:
    """Return a caption or a remark with the labels in place of the names in it."""
    named = (labels.sources | labels.cuts | labels.tags | labels.signals).items()
    known = {name: label for name, label in named if "_" in name}  # No plain word has that sign.
    rewritten = _of_results(_WORDS | known, labels)
    text = re.sub(
        "“(\\w+)”", lambda name: f"“{labels.cuts.get(name[1]) or in_words(name[1])}”", text
    )
    return ". ".join(map(rewritten, text.removesuffix(".").split(". "))) + "." * text.endswith(".")


def result_label(kind: str, name: str, labels: Labels) -> str:
    """Return what to call the result `name` of the kind with the key `kind`."""
    return _of_results(_names_of(kind, labels), labels)(name)


def _names_of(key: str, labels: Labels) -> dict[str, str]:
    """Return the labels that the rows of the table `key` may take."""
    if key in (kinds.BRANCHING_FRACTIONS.key, "from_printed_inputs"):
        return labels.processes | labels.signals
    if key in ("interference", "pulls") or key.startswith("systematics_of_"):
        return labels.decays | labels.amplitudes | labels.signals
    return labels.decays | labels.signals


def _requirement(text: str, notation: Notation) -> str:
    """Typeset the expression in one of the wordings that the table of cuts has."""
    if found := re.fullmatch(r"(.+) from (\S+) to (\S+)", text):
        term = notation.term(found[1])
        return f"{found[2]} ≤ {term.text} ≤ {found[3]} {term.unit}".strip()
    if text.startswith("among the "):
        return in_words(text)
    words = r"(veto: |the smallest |)(.+?)(, per [\w ]+| in the window of its [\w ]+|)"
    before, expression, after = re.findall(f"^{words}$", text, flags=re.DOTALL)[0]
    return before + notation.term(expression).text + after


def _chain(text: str, labels: Labels) -> str:
    try:
        chain = parse_chain(text)
    except ValueError:
        return text
    symbols = {
        k: v.strip("$") for k, v in labels.resonances.items() if re.fullmatch(r"\$[^$(][^$]*\$", v)
    }
    return rf"${particle_math(chain.name)} \to {chains_math([chain], symbols, in_full=True)}$"


def _rewritings(table: TextTable, labels: Labels) -> tuple[Rewriting, dict[str | int, Rewriting]]:
    """Return how to rewrite the headings, and some columns by their position or heading."""
    key = table.key
    words, tags = _by_words({}, in_words), _by_words(labels.tags)
    cuts, sources = _by_words(labels.cuts | _WORDS), _by_words(labels.sources)
    if key == "cuts":
        tags = _by_words({k: re.sub(r"^\$[^$]*?\\to ", "$", v) for k, v in labels.tags.items()})
        return str, {0: cuts, "only for": tags, -1: words}
    if key.startswith("cut_flow_"):
        return words, {0: cuts}
    if key in ("energies", "tag_modes"):
        return cuts, {"mode": tags, "decay": lambda _: ""}
    if key == "model":
        groups = _by_words(labels.amplitudes)
        names = [*dict.fromkeys(row[0].partition(".")[0] for row in table.rows)]

        def numbered(part: str) -> str:
            """The chain stands beside it, so only a label in words says more."""
            label = labels.amplitudes.get(name := part.partition(".")[0], "$")
            return str(names.index(name) + 1) + f" {label}" * (not label.startswith("$"))

        return str, {0: numbered, "chain": lambda text: _chain(text, labels), "groups": groups}
    if key == "resonances":
        columns: dict[str | int, Rewriting] = {0: _by_words(labels.resonances)}
        columns["spin and parity"] = lambda jp: re.sub(r"(.+)([-+])$", r"$\1^\2$", jp)
        columns["other parameters"] = lambda text: words(re.sub(r"coupling(\d)", r"$g_\1$", text))
        return str, columns | {"shape": _by_words(_SHAPES, in_words)}
    if key == "systematics":
        results = labels.decays | labels.amplitudes | labels.processes | labels.signals
        return _of_results(results, labels), {0: sources}
    if key == "form_factor_fits":
        signals = _by_words(labels.signals)
        return _of_results({}, labels), {0: words, "form": words, "signals": signals}
    if key in ("shifts", "variation_goodness"):
        return str, {0: words, "source": sources, "fit": _by_words(labels.tags, in_words)}
    if key.startswith(("consistency_", "parameters_")):
        parts = _by_words(labels.tags | labels.components, in_words)
        return parts, {0: parts}
    if key == "corrections":
        daughters = {f"sig{k}": f"${math}$" for k, math in enumerate(labels.daughters, 1)}
        return str, {0: words, 1: _by_words(daughters), 2: lambda x: Notation().term(x).text}
    if key == "candidates":  # An enumerated one has its chain for a name.
        return str, {0: lambda name: labels.decays.get(name) or _chain(name, labels)}
    if key in ("regions", "signal", "pull_studies", "yield_toys"):
        return str, {0: words}
    heading = sources if key.startswith("systematics_of_") else _by_words(labels.bins, in_words)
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
    if table.key == "cuts":
        for row, (name, requirement, *_) in zip(rows, table.rows, strict=True):
            row[1] = _requirement(requirement, labels.notation(name))
    title = in_sentence(table.title, labels)
    if table.key == "cuts":
        title = f"{title}.{explained(row[1] for row in rows)}".removesuffix(".")
    return text_table(table.key, table.topic, title, [*map(heading, table.header)], rows)
