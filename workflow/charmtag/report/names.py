"""Particles and decays, typeset."""

from charmtag.physics.particles import species


def latex_name(name: str) -> str:
    """Raises ValueError for a particle that only a model defines."""
    return species(name).latex.replace("(958)", "").replace("(782)", "")
