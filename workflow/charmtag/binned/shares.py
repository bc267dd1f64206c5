"""How the generated decays are shared among the bins."""

import numpy as np

from charmtag.amplitude.model.schema import phase_space_model
from charmtag.core.arrays import Array, Table
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.formats.candidates import daughter_vectors
from charmtag.physics import kinematics
from charmtag.simulation.generator.semileptonic import SemileptonicDecays
from charmtag.simulation.generator.sources import ModelDecays
from charmtag.simulation.settings import GeneratedDecay

DECAYS = 2_000_000
_CHUNK = 100_000
_MOVING_FRAME = np.array([1.2, 0.3, -0.4, 0.2])


def _as_table(decays: Array) -> Table:
    names = daughter_vectors("true", decays.shape[1])
    columns = (kinematics.as_columns(name, decays[:, k]) for k, name in enumerate(names))
    return {key: values for vector in columns for key, values in vector.items()}


def _source(decay: GeneratedDecay) -> SemileptonicDecays | ModelDecays:
    if decay.form_factor:
        return SemileptonicDecays(decay.decay, decay.form_factor)
    return ModelDecays(decay.model or phase_space_model(str(decay.phase_space)))


def drawn_shares(
    decay: GeneratedDecay, order: list[int], formula: str, edges: Array, rng: np.random.Generator
) -> Array:
    """Return the share of a model's decays in each bin of `formula`, a function of true1, true2, …

    `order` gives the place of each of those among the model's daughters.
    """
    source, variable, counts = _source(decay), parse(formula), np.zeros(len(edges) - 1)
    few = source.draw(10, rng)[:, order]
    moving = kinematics.to_rest_frame(few, _MOVING_FRAME)
    if not np.allclose(variable(_as_table(few)), variable(_as_table(moving)), atol=1e-6):
        raise InputError(
            f"binned: the true_variable '{formula}' depends on the parent's motion, which a decay "
            "model does not know; use in_frame, or give generated_counts"
        )
    for _ in range(DECAYS // _CHUNK):
        counts += np.histogram(variable(_as_table(source.draw(_CHUNK, rng)[:, order])), edges)[0]
    return counts / DECAYS
