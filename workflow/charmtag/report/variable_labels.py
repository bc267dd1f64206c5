"""Variables and cuts in the notation of papers, from the expressions that the config gives."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from charmtag.expressions.spelling import BRANCH, OF_A_LIBRARY, THEN, syntax_tree
from charmtag.physics.notation import particle_math, upright

GEV, _GEV2 = "GeV", "GeV²"
_PARTICLES = {"ks": "K_S0", "pi0": "pi0", "etap": "eta'", "lambda": "Lambda0"}
# The candidate tables' columns, each with its symbol and its unit. SIDE stands for tag or sig.
_OF_A_SIDE = {
    "mass": ("M_SIDE", GEV),
    "mbc": (r"M_\mathrm{BC}^SIDE", GEV),
    "mrec": (r"M_\mathrm{rec}^SIDE", GEV),
    "delta_e": (r"\Delta E^SIDE", GEV),
    "delta_m": (r"\Delta M^SIDE", GEV),
    "pion_p": (r"p_\mathrm{min}^SIDE(\pi)", GEV),
    "direct_pion_p": (r"p_\mathrm{min}^SIDE(\mathrm{direct}\ \pi)", GEV),
    "vertex_chi2": (r"\chi^2_SIDE(\mathrm{vertex})", ""),
    "conversion_radius": (r"R_{xy}^SIDE(e^+ e^-)", "cm"),
    "partner_flight": (r"(L/\sigma_L)_SIDE(\pi\ \mathrm{and\ a\ spare\ track})", ""),
    "spare_tracks": (r"N_\mathrm{spare\ tracks}^SIDE", ""),
    "spare_energy": (r"E_{\mathrm{spare}\ \gamma}^SIDE", GEV),
}
_OF_A_PARTICLE = {
    "mass": ("M_SIDE(PARTICLE)", GEV),
    "chi2": (r"\chi^2_SIDE(PARTICLE)", ""),
    "flight": (r"(L/\sigma_L)_SIDE(PARTICLE)", ""),
    "cos_theta": (r"|\cos\theta|_\mathrm{min}^SIDE(PARTICLE)", ""),
}
_OF_AN_EVENT = {
    "u_miss": (r"U_\mathrm{miss}", GEV),
    "m2_miss": (r"M_\mathrm{miss}^2", _GEV2),
    "q2": ("q^2", _GEV2),
    "energy": (r"\sqrt{s}", GEV),
    "extra_tracks": (r"N_\mathrm{extra\ tracks}", ""),
    "extra_photons": (r"N_{\mathrm{extra}\ \gamma}", ""),
    "extra_energy": (r"\Sigma E_{\mathrm{extra}\ \gamma}", GEV),
    "extra_energy_max": (r"E_{\mathrm{extra}\ \gamma}^\mathrm{max}", GEV),
}
_OF_VECTORS = {
    **{"mass": ("M", GEV), "mass2": ("M^2", _GEV2), "momentum": ("p", GEV), "energy": ("E", GEV)},
    **{"pt": (r"{p_\mathrm{T}}", GEV), "cos_theta": (r"\cos\theta", "")},
}
_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _POWER, _ATOM = range(8)  # how tightly they bind
_OPERATORS: dict[type, tuple[str, int]] = {
    **{ast.Or: (" or ", _OR), ast.And: (" and ", _AND), ast.Pow: ("^", _POWER)},
    **{ast.Add: (" + ", _SUM), ast.Sub: (" − ", _SUM)},
    **{ast.Mult: (" × ", _PRODUCT), ast.Div: (" / ", _PRODUCT)},
}
_SIGNS = {ast.Lt: "<", ast.LtE: "≤", ast.Gt: ">", ast.GtE: "≥", ast.Eq: "=", ast.NotEq: "≠"}
_MEANINGS = {
    r"\(\d\)": "Identical particles are numbered in the order in which the decay lists them.",
    r"\]_\\mathrm\{tag": r"Particles in $[\,]_\mathrm{tag}$ are the tag's.",
    r"X_\{\d": "$X_n$ is the tag's daughter number $n$.",
    r"\\sigma_L": r"$L/\sigma_L$ is a flight distance over its error.",
}
_WITH_A_UNIT = re.compile(r"(.*\S) \(((?:[kMG]eV|[cm]m|[np]s|rad)[^()]*)\)")


class Term(NamedTuple):
    """Text with math between dollar signs. `binding` says how tightly its last operator binds."""

    text: str
    unit: str = ""
    binding: int = _ATOM

    def inside(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    @property
    def with_unit(self) -> str:
        return self.text + f" ({self.unit})" * bool(self.unit)

    def per_bin(self, width: float) -> str:
        """Return the label of the counts in bins of that `width`."""
        if self.unit.replace("$", "") in (GEV, f"{GEV}/c", f"{GEV}/c^2"):
            return f"Candidates / {1000 * width:.3g} M{self.unit[1:]}"
        return f"Candidates / {width:.3g} {self.unit}".strip()


def _from_label(label: str) -> Term:
    found = _WITH_A_UNIT.fullmatch(label)
    return Term(found[1], found[2]) if found else Term(label)


def _numbered(daughters: Sequence[str], position: int) -> str:
    """Identical daughters are numbered in their order. One that is not known is called X."""
    if not (0 < position <= len(daughters) and (symbol := daughters[position - 1])):
        return f"X_{{{position}}}"
    return symbol + f"({daughters[:position].count(symbol)})" * (daughters.count(symbol) > 1)


def _column(name: str) -> Term:
    side, _, rest = name.partition("_")
    found = re.fullmatch(rf"([a-z]+0?)(\d?)_({'|'.join(_OF_A_PARTICLE)})", rest)
    if name in _OF_AN_EVENT:
        symbol, unit = _OF_AN_EVENT[name]
    elif side == "chi2" and rest:
        symbol, unit = rf"\chi^2({upright(rest)})", ""
    elif side in ("tag", "sig") and rest in _OF_A_SIDE:
        symbol, unit = _OF_A_SIDE[rest]
    elif side in ("tag", "sig") and found:
        symbol, unit = _OF_A_PARTICLE[found[3]]
        particle = particle_math(_PARTICLES.get(found[1], found[1]))
        symbol = symbol.replace("PARTICLE", particle + f"({found[2]})" * bool(found[2]))
    else:
        return Term(name)
    return Term("$" + symbol.replace("SIDE", rf"{{\mathrm{{{side}}}}}") + "$", unit)


@dataclass(frozen=True)
class Notation:
    r"""Typesets expressions of the candidates' columns.

    Attributes:
        signal, tag: the daughters as math. Where the tag modes differ, a daughter is "".
        given: the user's labels of columns and of whole expressions. A unit ends one, in brackets.

    >>> Notation(["K^-", r"\pi^+"]).term("abs(mass(sig1, sig2) - 1.5) < 0.1 && !mine").text
    '|$M(K^- \\pi^+)$ − 1.5| < 0.1 GeV and not mine'
    """

    signal: Sequence[str] = ()
    tag: Sequence[str] = ()
    given: Mapping[str, str] = field(default_factory=dict)

    def term(self, expression: str, label: str | None = None) -> Term:
        """Return the `label`, or else the expression's notation, or else it as it is written."""
        if label:
            return _from_label(label)
        try:
            return self._term(syntax_tree(expression))
        except ValueError:
            return Term(expression)

    def _given(self, node: ast.expr) -> Term | None:
        for expression, label in self.given.items():
            if ast.dump(syntax_tree(expression)) == ast.dump(node):
                return _from_label(label)
        return None

    def _term(self, node: ast.expr) -> Term:
        if given := self._given(node):
            return given
        match node:
            case ast.Constant(bool(value)):
                return Term(str(value).lower())
            case ast.Constant(int(value) | float(value)):
                return Term(f"{value:.10g}")
            case ast.Name(name):
                return _column(name)
            case ast.Call(ast.Name(function), [ast.Constant(str(name))]) if function == BRANCH:
                return _column(name)
            case ast.UnaryOp(ast.USub(), operand):
                inner = self._term(operand)
                return Term(f"−{inner.inside(_POWER)}", inner.unit, _PRODUCT)
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return Term(f"not {self._term(operand).inside(_SUM)}", "", _NOT)
            case ast.BoolOp(operator, parts):
                word, binding = _OPERATORS[type(operator)]
                return Term(word.join(self._term(p).inside(_NOT) for p in parts), "", binding)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._arithmetic(self._term(left), type(operator), self._term(right))
            case ast.Compare(left, operators, rest) if {*map(type, operators)} <= _SIGNS.keys():
                sides = [self._term(side) for side in (left, *rest)]
                signs = ["", *(f" {_SIGNS[type(operator)]} " for operator in operators)]
                text = "".join(s + side.inside(_SUM) for s, side in zip(signs, sides, strict=True))
                has_a_number = any(re.fullmatch(r"−?[\d.e-]+", side.text) for side in sides)
                unit = _unit(sides) * has_a_number
                return Term(f"{text} {unit}".strip(), "", _COMPARISON)
            case ast.Call(ast.Name(name), arguments) if name != THEN:
                return self._call(name.removeprefix(OF_A_LIBRARY), arguments)
        raise ValueError("it has no notation")

    @staticmethod
    def _arithmetic(left: Term, operator: type, right: Term) -> Term:
        sign, binding = _OPERATORS[operator]
        # An alias that a variation moves is often 0, as in 0.99 * (1 + tilt / p).
        if operator in (ast.Mult, ast.Div) and left.text == "0":
            return left
        if right.text == {_SUM: "0", _PRODUCT: "1"}.get(binding):
            return left
        if operator is ast.Pow and right.text == "2":
            return Term(f"({left.text})²", _GEV2 * (left.unit == GEV), binding)
        text = left.inside(binding + (operator is ast.Pow)) + sign + right.inside(binding + 1)
        is_halved = operator is ast.Div and right.text.isdigit()
        return Term(text, _unit([left, right]) * (binding == _SUM or is_halved), binding)

    def _call(self, name: str, arguments: Sequence[ast.expr]) -> Term:
        match name, arguments:
            case "pdg_mass", [ast.Constant(str(particle))]:
                return Term(f"$m_{{{particle_math(particle)}}}$", GEV)
            case _, [_, *_] if name in _OF_VECTORS:
                return self._of_vectors(*_OF_VECTORS[name], arguments)
        terms = [self._term(argument) for argument in arguments]
        if name in ("abs", "fabs", "Abs") and terms:
            return Term(f"|{terms[0].text}|", terms[0].unit)
        unit = _unit(terms) * (name in ("min", "max", "where"))
        return Term(f"{name}({', '.join(term.text for term in terms)})", unit)

    def _vector(self, node: ast.expr) -> tuple[bool, str]:
        """Return whether a four-vector is of the tag, and its particle."""
        match node:
            case ast.Call(ast.Name("with_mass"), [inner, ast.Call(_, [ast.Constant(str(name))])]):
                is_of_the_tag, symbol = self._vector(inner)
                return is_of_the_tag, rf"({symbol}\ \mathrm{{as}}\ {particle_math(name)})"
            case ast.Name(name) if found := re.fullmatch(r"(?:\w+_)?(tag|sig)(_gamma)?(\d+)", name):
                daughters, number = self.tag if found[1] == "tag" else self.signal, int(found[3])
                symbol = rf"\gamma_{{{number}}}" if found[2] else _numbered(daughters, number)
                return found[1] == "tag", symbol
            case ast.Name(name) if name == "transition" or name.endswith("_photon"):
                return False, r"\gamma_\mathrm{transition}"
            case ast.Name(name):
                return False, upright(name) + r"\,"
        raise ValueError("it has no notation")

    def _of_vectors(self, symbol: str, unit: str, vectors: Sequence[ast.expr]) -> Term:
        found = [self._vector(vector) for vector in vectors]
        of_signal, of_tag = (" ".join(s for side, s in found if side == k) for k in (False, True))
        if not of_signal:
            return Term(rf"${symbol}_\mathrm{{tag}}({of_tag})$", unit)
        of_tag = rf"\, [{of_tag}]_\mathrm{{tag}}" * bool(of_tag)
        return Term(f"${symbol}({of_signal}{of_tag})$", unit)


def explained(texts: Iterable[str]) -> str:
    """Return the sentences that a caption needs for the symbols in these texts, after a space."""
    joined = " ".join(texts)
    return "".join(f" {words}" for symbol, words in _MEANINGS.items() if re.search(symbol, joined))


def _unit(terms: Sequence[Term]) -> str:
    return next((term.unit for term in terms if term.unit), "")
