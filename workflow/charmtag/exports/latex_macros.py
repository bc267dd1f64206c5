"""A LaTeX macro for every result, with the digits and the unit that its table has."""

from collections.abc import Iterator, Sequence

from charmtag.exports.latex_text import command_names
from charmtag.exports.results import LIMITS, Folder, Kind
from charmtag.report.tables.cells import Summary, rounded_result, signed
from charmtag.report.tables.rounding import fixed, rounded_limit

Key = tuple[str, ...]  # folder, kind, name, and any part such as "stat"

_UNITS = {
    "": "",
    "%": r"\,\%",
    "10⁻⁵": r"\times10^{-5}",
    "rad": r"\,\mathrm{rad}",
    "σ": r"\,\sigma",
}
_OPENING = r"""% Every run writes this file again. Each macro works in text and in formulas.
% \ResultMark follows each toy or blind number.
\providecommand{\ResultMark}[1]{\,[\mbox{#1}]}
"""


def _formulas(kind: Kind, own: Summary) -> Iterator[tuple[Key, str]]:
    unit = _UNITS[kind.unit]
    if kind.key in LIMITS:
        limit = rounded_limit(kind.scale * own["value"])
        yield (), f"{'{}<' if kind.key == 'limits' else ''}{limit}{unit}"
        yield ("value",), limit
        return
    shown = rounded_result(own, kind.scale)
    if kind.unit == "σ":
        shown["value"] = fixed(own["value"], 1)
    stat = shown["stat"] if "stat" in own else shown["other"]
    errors = rf"\pm{stat}" if stat else ""
    if shown["lower"] and shown["upper"]:
        errors = f"^{{{signed(shown['upper'])}}}_{{{shown['lower']}}}"
    errors += rf"\pm{shown['syst']}" if float(shown["syst"] or 0) else ""
    number = shown["value"] + errors
    yield (), f"({number}){unit}" if errors and unit else number + unit
    parts = {"value": shown["value"], "stat": stat, "syst": shown["syst"]}
    yield from (((part,), text) for part, text in parts.items() if text and errors)


def macros(folders: Sequence[Folder]) -> dict[Key, tuple[str, str]]:
    """Return each macro's name and body."""
    bodies = {}
    for folder in folders:
        mark = rf"\ResultMark{{{' '.join(folder.marks)}}}" if folder.marks else ""
        for kind in folder.kinds():
            for name, own in kind.results.items():
                for part, formula in _formulas(kind, own):
                    key = (folder.path, kind.key, name, *part)
                    bodies[key] = rf"\ensuremath{{{formula}{mark}}}"
    # A signal's main result has the signal's name, which the folder spells already.
    short = {key: (*key[:2], "", *key[3:]) if _is_main(key) else key for key in bodies}
    names = command_names(list(short.values()))
    return {key: (names[short[key]], body) for key, body in bodies.items()}


def _is_main(key: Key) -> bool:
    return key[1].endswith(("limits", "branching_fractions")) and key[2] == key[0].split("/")[-1]


def macro_file(folders: Sequence[Folder]) -> str:
    lines = (rf"\newcommand{{\{name}}}{{{body}}}" for name, body in macros(folders).values())
    return _OPENING + "".join(f"{line}\n" for line in lines)
