"""Weights that bring the MC's efficiency to that of the data."""

from collections.abc import Iterator, Mapping

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.physics import kinematics
from charmtag.selection.settings import Correction


def _variables(table: Table, correction: Correction) -> Iterator[tuple[str, Table]]:
    if not correction.particles:
        yield "candidate", table
    for particle in correction.particles:
        p4 = kinematics.vector_from(table, particle)
        yield (
            particle,
            {
                "p": kinematics.momentum(p4),
                "pt": kinematics.transverse_momentum(p4),
                "cos_theta": kinematics.cos_theta(p4),
            },
        )


def corrected_weights(table: Table, corrections: Mapping[str, Correction]) -> Array:
    """Return each candidate's weight times the product of its data/MC ratios."""
    weights = table["weight"].astype(float)
    for name, correction in corrections.items():
        for subject, variables in _variables(table, correction):
            ratio = parse(correction.ratio)(variables)
            if not (np.isfinite(ratio) & (ratio >= 0)).all():
                raise InputError(
                    f"corrections.{name}.ratio: negative or not finite for some {subject}; "
                    "make it valid everywhere"
                )
            weights = weights * ratio
    return weights
