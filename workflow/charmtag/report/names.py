"""Particles and decays, typeset."""

from collections.abc import Iterable

from markupsafe import Markup, escape
from particle import latex_to_html_name

from charmtag.physics.particles import species


def latex_name(name: str) -> str:
    """Raises ValueError for a particle that only a model defines."""
    return species(name).latex.replace("(958)", "").replace("(782)", "")


def _particle(name: str) -> Markup:
    try:
        return Markup(latex_to_html_name(latex_name(name)).replace("-", "−"))
    except ValueError:
        return escape(name)


def html_decay(parent: str, daughters: Iterable[str]) -> Markup:
    return _particle(parent) + " → " + Markup("\u2009").join(map(_particle, daughters))
