"""Any text as LaTeX that prints it, with only the fonts that every installation has."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

from charmtag.report.math_text import as_latex

_GREEK = (
    *("alpha", "beta", "gamma", "delta", "varepsilon", "zeta", "eta", "theta", "iota", "kappa"),
    *("lambda", "mu", "nu", "xi", "mathit{o}", "pi", "rho", "varsigma", "sigma", "tau", "upsilon"),
    *("phi", "chi", "psi", "omega"),
)
_CAPITALS = ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega")
_IN_MATH = (
    {chr(ord("α") + n): f"\\{name}" for n, name in enumerate(_GREEK)}
    | {letter: f"\\{name}" for letter, name in zip("ΓΔΘΛΞΠΣΦΨΩ", _CAPITALS, strict=True)}
    | {
        character: f"{{}}^{{{plain}}}"
        for character, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)
    }
    | {character: f"{{}}_{{{n}}}" for n, character in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {"±": r"\pm", "∓": r"\mp", "×": r"\times", "→": r"\to", "−": "-", "≤": r"\le", "≥": r"\ge"}
    | {"≠": r"\ne", "≈": r"\approx", "⟨": r"\langle", "⟩": r"\rangle"}
    | {"√": r"\surd", "′": "{}'", "µ": r"\mu", "ϕ": r"\phi", "·": r"\cdot", "°": r"{}^\circ"}
    | {"\\": r"\backslash", "{": r"\{", "}": r"\}", "<": "<", ">": ">", "|": "|", "~": r"\sim"}
)
_IN_TEXT = (
    {character: f"\\{character}" for character in "#%&_"}
    | {
        character: f"{{{character}}}" for character in "[]*-`'"
    }  # or they would be options of \\, or ligatures
    | {"$": r"{\char36}", "^": r"\^{}", '"': r"{\ttfamily\char34}", "–": "{--}", "—": "{---}"}
    | {"“": "{``}", "”": "{''}"}
    | {"ß": r"{\ss}", "ø": r"{\o}", "Ø": r"{\O}", "æ": r"{\ae}", "Æ": r"{\AE}"}
    | {character: f"${{{math}}}$" for character, math in _IN_MATH.items()}
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030a\u030c\u0327", "`'^~=.\"rvc", strict=True)
)
_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_SPELLED = {"+": "Plus", "-": "Minus", "*": "Star", "'": "Prime"} | {
    str(n): word for n, word in enumerate(_DIGITS)
}
_SUFFIX_LETTERS = 6


def _character(character: str) -> str:
    if character in _IN_TEXT:
        return _IN_TEXT[character]
    if " " <= character <= "~":
        return character
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def escaped(text: str) -> str:
    """A character that those fonts lack is printed as its code, like [U+4E2D]."""
    plain = unicodedata.normalize("NFC", " ".join(text.split()))
    plain = re.sub(r"(?<![^ (])-(?=\d)", "−", plain.replace(" -> ", " → "))
    return "".join(map(_character, plain)).replace(r"${\surd}$s", r"$\sqrt{s}$")


def declared_signs() -> str:
    """Return the commands after which a user's own text may hold Greek letters and signs."""
    lines = (
        rf"\DeclareUnicodeCharacter{{{ord(sign):04X}}}{{\ensuremath{{{math}}}}}"
        for sign, math in _IN_MATH.items()
        if not sign.isascii()
    )
    return "\n".join([r"\ifdefined\DeclareUnicodeCharacter", *lines, r"\fi", ""])


def typeset(text: str) -> str:
    """Return a label as LaTeX. Its math between dollar signs stays math, if it is plain enough."""
    return as_latex(text, escaped)


def equation(formula: str, punctuation: str = ".") -> str:
    return f"\n\\begin{{equation}}\n{formula} \\,{punctuation}\n\\end{{equation}}\n"


def listed(items: Iterable[str]) -> str:
    """Join words as a sentence does.

    >>> listed("abc")
    'a, b and c'
    """
    *first, last = [*items] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _letters(text: str) -> str:
    def spelled(character: str) -> str:
        if character.isascii():
            return f" {_SPELLED[character]} " if character in _SPELLED else character
        return f" {unicodedata.name(character, '').rpartition(' LETTER ')[2].lower()} "

    words = re.findall("[A-Za-z]+", "".join(map(spelled, text)))
    return "".join(word[0].upper() + word[1:] for word in words)


def command_names(keys: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    """Spell each key in letters. Keys that read alike all get a suffix, which is a hash of the key.

    So a name never passes from one result to another when the configuration grows.

    >>> command_names([("ds_k2", "phases", "ρ+")])
    {('ds_k2', 'phases', 'ρ+'): 'DsKTwoPhasesRhoPlus'}
    """
    names = {key: _letters(" ".join(key)) for key in keys}
    uses = Counter(names.values())

    def suffix(key: tuple[str, ...]) -> str:
        digest = hashlib.sha256("\0".join(key).encode()).digest()[:_SUFFIX_LETTERS]
        return "X" + "".join(ascii_lowercase[byte % len(ascii_lowercase)] for byte in digest)

    return {key: name + (suffix(key) if uses[name] > 1 else "") for key, name in names.items()}
