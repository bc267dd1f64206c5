"""A LaTeX macro for every result, with the digits and the unit that its table has."""

from collections.abc import Iterator, Sequence

from charmtag.exports.latex_text import command_names, escaped
from charmtag.exports.results import Folder
from charmtag.report.tables.cells import Unit, rounded_result, signed, unit_of
from charmtag.report.tables.rounding import fixed, rounded_limit
from charmtag.results.kinds import EXPECTED_LIMITS
from charmtag.results.quantity import RATE, Quantity

Key = tuple[str, ...]  # folder, kind, name, and any part such as "stat"

_UNITS = {
    "": "",
    "%": r"\,\%",
    "10⁻⁵": r"\times10^{-5}",
    "rad": r"\,\mathrm{rad}",
    "ns⁻¹": r"\,\mathrm{ns}^{-1}",
    "σ": r"\,\sigma",
}
_OPENING = r"""% Every run writes this file again. Each macro works in text and in formulas.
% \ResultMark follows each toy or blind number.
\providecommand{\ResultMark}[1]{\,[\mbox{#1}]}
"""


def _formulas(quantity: Quantity, shown_in: Unit) -> Iterator[tuple[Key, str]]:
    """Yield the whole result, and then its value and errors as separate parts."""
    unit = _UNITS.get(shown_in.name, rf"\,\mbox{{{escaped(shown_in.name)}}}")
    if quantity.confidence is not None:
        limit = rounded_limit(shown_in.scale * quantity.value)
        yield (), "{}<" * (quantity.kind != EXPECTED_LIMITS) + limit + unit
        yield ("value",), limit
        return
    shown = rounded_result(quantity, shown_in.scale)
    value = fixed(quantity.value, 1) if shown_in.name == "σ" else shown.value
    # A result from MC alone has no error from the data, and the MC's takes its place.
    stat, other = (shown.other, "") if quantity.stat is None else (shown.symmetric, shown.other)
    errors, parts = rf"\pm{stat}" if stat else "", {"value": value, "stat": stat}
    if shown.upper:
        parts |= {"lower": f"-{shown.lower.lstrip('-')}", "upper": signed(shown.upper)}
    if shown.is_asymmetric:
        errors, parts["stat"] = f"^{{{parts['upper']}}}_{{{parts['lower']}}}", shown.stat
    errors += rf"\pm{other}_{{\mathrm{{other}}}}" if float(other or 0) else ""
    errors += rf"\pm{shown.syst}" if float(shown.syst or 0) else ""
    yield (), f"({value}{errors}){unit}" if errors and unit else value + errors + unit
    # An error that a new source moves into syst keeps its macro, so that no note breaks.
    parts |= {"other_stat": other or "0" * (quantity.other_stat == 0), "syst": shown.syst}
    yield from (((part,), text) for part, text in parts.items() if text and errors)


def macros(folders: Sequence[Folder]) -> dict[Key, tuple[str, str]]:
    """Return each macro's name and body."""
    bodies, spelled = {}, {}
    for folder in folders:
        marks = " ".join(folder.summary.marks)
        mark = rf"\ResultMark{{{marks}}}" if marks else ""
        for kind in folder.results.kinds:
            unit = unit_of(kind, folder.results[kind])
            for name, quantity in folder.results[kind].items():
                # A signal's total has the signal's name, which its folder spells already.
                is_total = kind.unit == RATE and name == folder.path.rpartition("/")[2]
                for part, formula in _formulas(quantity, unit):
                    key = (folder.path, kind.key, name, *part)
                    bodies[key] = rf"\ensuremath{{{formula}{mark}}}"
                    spelled[key] = (folder.path, kind.key, "" if is_total else name, *part)
    names = command_names(list(spelled.values()))
    return {key: (names[spelled[key]], body) for key, body in bodies.items()}


def macro_file(folders: Sequence[Folder]) -> str:
    lines = (rf"\newcommand{{\{name}}}{{{body}}}" for name, body in macros(folders).values())
    return _OPENING + "".join(f"{line}\n" for line in lines)
