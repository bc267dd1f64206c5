"""Particles, decays and chains in the notation of papers.

All functions return math without dollar signs, which both LaTeX and matplotlib's mathtext read.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from charmtag.physics.descriptors import Descriptor, parse_decay
from charmtag.physics.particles import species

_GREEK = "pi|eta|rho|omega|phi|sigma|kappa|chi|psi|Delta|Lambda|Sigma|Xi|Omega"
_HADRON = re.compile(
    rf"(?P<anti>anti-)?(?P<letter>{_GREEK}|[abfhDKNX])(?P<bar>bar)?_?\(?(?P<index>[sc]?\d?)\)?"
    r"(?P<star>\*|'|)(?P<second_bar>bar|~)?(?P<mass>\(\d{3,4}\)|)(?P<third_bar>bar|~)?"
    r"(?P<charge>\+\+|--|[-+0]|)"
)
_MASSES_OF_GROUND_STATES = re.compile(r"\((770|782|892|958|1020|1232)\)")


def upright(name: str) -> str:
    """Return a name that is no particle's, in upright letters."""
    return r"\mathrm{" + re.sub(r"[^A-Za-z0-9()+*'-]+", r"\\ ", name) + "}"


def _hadron(name: str) -> str | None:
    try:
        latex = _MASSES_OF_GROUND_STATES.sub("", species(name).latex)
        return re.sub(r"(\^\{[^{}]*)\}\^\{", r"\1", latex)  # joins two superscripts
    except ValueError:
        if not (match := _HADRON.fullmatch(name)):
            return None
    letter = "\\" * (len(match["letter"]) > 1) + match["letter"]
    if any(match[key] for key in ("anti", "bar", "second_bar", "third_bar")):
        letter = rf"\overline{{{letter}}}"
    star, charge = match["star"].replace("'", r"\prime"), match["charge"]
    inner, outer = (star, charge) if match["mass"] else (star + charge, "")
    return (
        letter
        + f"_{{{match['index']}}}" * bool(match["index"])
        + f"^{{{inner}}}" * bool(inner)
        + match["mass"]
        + f"^{{{outer}}}" * bool(outer)
    )


def particle_math(name: str) -> str:
    r"""Typeset a name of EvtGen, or a resonance's name of the usual form.

    >>> particle_math("rho+"), particle_math("K*bar0"), particle_math("K1(1270)")
    ('\\rho^{+}', '\\overline{K}^{*0}', 'K_{1}(1270)')
    """
    return _hadron(name) or upright(name)


def final_state_math(names: Iterable[str]) -> str:
    return " ".join(map(particle_math, names))


def decay_math(text: str) -> str:
    r"""Typeset a decay like `D0 -> K- pi+`."""
    decay = parse_decay(text)
    return rf"{particle_math(decay.parent)} \to {final_state_math(decay.daughters)}"


def as_descriptor(label: str) -> str:
    r"""Return a label in plain letters, for a place that shows no math.

    >>> as_descriptor(r"$D_s^+ \to \pi^+ \phi,\ \phi \to e^+ e^-$")
    'D_s+ -> pi+ phi, phi -> e+ e-'
    """
    text = re.sub(r"\\(to|rightarrow)\b", " -> ", label)
    text = re.sub(r"\\(overline|bar)\b\s*", " anti-", re.sub(r"\\(math\w+|text)\b", "", text))
    return " ".join(re.sub(r"[$^{}]", "", re.sub(r"\\[,;!]?", " ", text)).split())


def chains_math(
    chains: Sequence[Descriptor], resonances: Mapping[str, str], *, in_full: bool = False
) -> str:
    r"""Typeset what the parent of some chains decays to, and say once what they share.

    A resonance is followed by its daughters in brackets if one of those is unstable, or if
    `in_full`. The wave is a subscript. `resonances` gives the math for names of the user's choice.

    >>> from charmtag.physics.descriptors import parse_chain
    >>> chains_math([parse_chain("D0[P]{phi{K+,K-},V{pi+,pi-}}")], {})
    '[\\phi (\\pi^{+} \\pi^{-})_{V}]_{P}'
    """

    def wave(nodes: Sequence[Descriptor]) -> str:
        waves = {node.wave for node in nodes}
        return f"_{{{nodes[0].wave}}}" if len(waves) == 1 and nodes[0].wave else ""

    def daughters(nodes: Sequence[Descriptor]) -> str:
        alike: dict[tuple[str, ...], list[Descriptor]] = {}
        for node in nodes:
            alike.setdefault(tuple(one.name for one in node.daughters), []).append(node)
        return r",\, ".join(
            " ".join(map(particle, zip(*(node.daughters for node in same), strict=True)))
            for same in alike.values()
        )

    def particle(nodes: Sequence[Descriptor]) -> str:
        name = nodes[0].name
        if not nodes[0].daughters:
            return particle_math(name)
        if not (symbol := resonances.get(name) or _hadron(name)):
            # Names like S, V or Kpi_S stand for a wave of their daughters.
            kind = name.rpartition("_")[2]
            index = kind if re.fullmatch("[A-Z]", kind) else upright(name)
            return f"({daughters(nodes)})_{{{index}}}"
        if in_full or any(node.resonances() for node in nodes):
            return f"{symbol}[{daughters(nodes)}]{wave(nodes)}"
        return symbol

    return f"[{daughters(chains)}]{wave(chains)}" if wave(chains) else daughters(chains)
