"""Text with math between dollar signs, as HTML and as LaTeX.

Labels come from users. So math is parsed and written anew, and only the commands listed here reach
LaTeX. A text with any other command, or with faulty math, is printed as it is written.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from markupsafe import Markup, escape

_SMALL = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SYMBOLS = {
    name: unicodedata.lookup(f"greek {size} letter {name.lower().replace('lambda', 'lamda')}")
    for size, names in (("small", _SMALL), ("capital", _CAPITAL))
    for name in names.split()
} | {
    **{"to": " → ", "rightarrow": " → ", "pm": "±", "mp": "∓", "times": "×", "cdot": "·"},
    **{"le": " ≤ ", "leq": " ≤ ", "ge": " ≥ ", "geq": " ≥ ", "approx": " ≈ ", "sim": "∼"},
    **{"prime": "′", "ast": "*", "ell": "ℓ", "varepsilon": "ε", "varphi": "φ", "circ": "∘"},
    **{"langle": "⟨", "rangle": "⟩", "perp": "⊥", "parallel": "∥", "infty": "∞", "sum": "Σ"},
    **{",": "\u2009", ";": " ", " ": " ", "!": "", "quad": " ", "%": "%", "_": "_"},
    **{name: f"{name} " for name in ("cos", "sin", "tan", "ln", "log", "exp", "min", "max")},
}
_OVERLINED = '<span class="bar">{}</span>'
_WITH_AN_ARGUMENT = {
    **dict.fromkeys(("mathrm", "mathit", "mathcal", "mathbf", "text"), "{}"),
    **{"overline": _OVERLINED, "bar": _OVERLINED, "sqrt": "√" + _OVERLINED},
    **{"hat": "{}\u0302", "tilde": "{}\u0303", "vec": "{}\u20d7"},
}
_SCRIPTS = {"^": "<sup>{}</sup>", "_": "<sub>{}</sub>"}
_PLAIN = re.compile(r"[A-Za-z0-9()\[\]+\-*/=<>|,.:;!?']")
_DEEPEST = 12


class _Typeset(NamedTuple):
    html: str
    latex: str


def _row(tokens: list[str], depth: int) -> _Typeset:
    """Take tokens from the end of the list, up to a closing brace."""
    html = latex = scripts = ""
    while tokens and tokens[-1] != "}":
        if (sign := tokens[-1]) in _SCRIPTS:
            tokens.pop()
            inner = _item(tokens, depth + 1)
            html += _SCRIPTS[sign].format(inner.html)
            latex += "{}" * (sign in scripts) + f"{sign}{{{inner.latex}}}"
            scripts = sign if sign in scripts else scripts + sign
        else:
            item, scripts = _item(tokens, depth + 1), ""
            html, latex = html + item.html, latex + item.latex
    return _Typeset(html, latex)


def _item(tokens: list[str], depth: int) -> _Typeset:
    token = tokens.pop() if tokens and depth < _DEEPEST else ""
    if token == "{":
        inner = _row(tokens, depth)
        if not tokens:
            raise ValueError("a brace is not closed")
        tokens.pop()
        return _Typeset(inner.html, f"{{{inner.latex}}}")
    if token == "'":
        return _Typeset("′", "{}'{}")
    if token == ",":
        return _Typeset(",", r",\allowbreak ")
    if _PLAIN.fullmatch(token):
        return _Typeset(str(escape(token.replace("-", "−"))), token)
    name = token[1:] if token.startswith("\\") else ""
    if name in _SYMBOLS:
        return _Typeset(_SYMBOLS[name], token + " " * name.isalpha())
    if name in _WITH_AN_ARGUMENT:
        inner, command = _item(tokens, depth + 1), name.replace("text", "mathrm")
        command = "bar" if name == "overline" and len(inner.html) == 1 else command
        return _Typeset(_WITH_AN_ARGUMENT[name].format(inner.html), rf"\{command}{{{inner.latex}}}")
    raise ValueError(f"'{token}' is not known")


@cache
def _math(text: str) -> _Typeset:
    tokens = re.findall(r"\\[A-Za-z]+|\\.|\S", text)[::-1]
    found = _row(tokens, 0)
    if tokens or not found.latex:
        raise ValueError("it is empty, or a brace is not opened")
    return found


def _pieces(text: str) -> list[str | _Typeset]:
    pieces = text.split("$")
    if len(pieces) % 2 == 0:
        return [text]
    try:
        return [_math(piece) if k % 2 else piece for k, piece in enumerate(pieces)]
    except ValueError:
        return [text]


def as_html(text: str) -> Markup:
    r"""Return a text as HTML.

    >>> str(as_html(r"$\pi^+$ & more")), str(as_html(r"$\input{x}$"))
    ('π<sup>+</sup> &amp; more', '$\\input{x}$')
    """
    pieces = (escape(p) if isinstance(p, str) else Markup(p.html) for p in _pieces(str(text)))
    return Markup().join(pieces)


@cache
def as_plain(text: str) -> str:
    """Return a text as it reads on the page, with its scripts in line."""
    return as_html(text).striptags()


def as_latex(text: str, escaped: Callable[[str], str]) -> str:
    """Return a text as LaTeX. `escaped` does that for the parts outside math."""

    def outside(part: str) -> str:
        return " " * part[:1].isspace() + escaped(part) + " " * part[-1:].isspace()

    pieces = (outside(p) if isinstance(p, str) else f"${p.latex}$" for p in _pieces(text))
    return "".join(pieces).strip()
