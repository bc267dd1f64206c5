"""Choosing the parameters of cuts in turn, on the MC that passes all other cuts."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import cast

import numpy as np

from charmtag.core.arrays import Array, Table, length, take
from charmtag.core.errors import InputError
from charmtag.formats.candidates import GENERATED, INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.subsets import passing
from charmtag.selection.cuts import ChosenValues, Selector, belonging
from charmtag.selection.files import select_files
from charmtag.selection.optimise import optimise
from charmtag.selection.settings import Reading, Selecting

Samples = Mapping[str, Mapping[str, Table]]  # selected tables, by sample and selection


def _scaled_to_the_data(
    signal: Table, samples: Samples, selecting: Selecting, pairs: Mapping[float, float]
) -> Array:
    """Return the weights of the signal MC if every tag, or every meson, had a signal decay."""
    parents = samples[INCLUSIVE_MC][GENERATED]  # the true tags
    if pairs:
        counts = 2 * np.array([*pairs.values()])
        parents = {"energy": np.array([*pairs]), "mode": np.zeros(len(pairs)), "count": counts}
    weights = signal["weight"].copy()
    for energy, mode in product(selecting.energies, selecting.mode_ids.values()):
        group = {"energy": energy, "mode": mode}
        in_data, generated = (
            counts["count"][belonging(counts, group)].sum()
            for counts in (parents, samples[SIGNAL_MC][GENERATED])
        )
        weights[belonging(signal, group)] *= in_data / generated if generated else 0.0
    return weights


def _optima(
    name: str, selecting: Selecting, signal: Table, background: Table
) -> list[ChosenValues]:
    """Optimise one cut, in each energy or mode if it asks for that."""
    cut = selecting.cuts[name]
    assert cut.optimise is not None
    ids = [n for mode, n in selecting.mode_ids.items() if cut.modes is None or mode in cut.modes]
    choices: dict[str, Sequence[float]] = {"energy": selecting.energies, "mode": ids}
    signal = signal | {"weight": signal["weight"] * (cut.optimise.branching_fraction or 1)}
    signal, background = (take(mc, np.isin(mc["mode"], ids)) for mc in (signal, background))
    optima: list[ChosenValues] = []
    for values in product(*(choices[key] for key in cut.optimise.per)):
        group: dict[str, float] = dict(zip(cut.optimise.per, values, strict=True))
        true, false = (take(mc, belonging(mc, group)) for mc in (signal, background))
        if cut.optimise.pool_background and length(background):
            share = true["weight"].sum() / signal["weight"].sum()
            false = background | {"weight": share * background["weight"]}
        if not length(true):
            raise InputError(f"cuts.{name}.optimise: no signal MC for {group}; add MC, or drop per")
        optima.append(cast(ChosenValues, {"for": group, **optimise(cut, true, false)}))
    return optima


def choose_cuts(
    selecting: Selecting,
    order: Mapping[str, str],
    candidates: Sequence[tuple[Reading, Sequence[Path]]],
    pairs: Mapping[float, float],
    subdecays: float,
) -> dict[str, list[ChosenValues]]:
    """Return the optima of each cut. Cuts that are still to be chosen are left out meanwhile.

    Args:
        order: the cuts to optimise, each with the selection in which that is done.
        candidates: the files of the inclusive MC and of the signal MC, and how to read them.
        pairs: the number of meson pairs at each energy, in an analysis without tags.
        subdecays: the branching fraction of the sub-decays that the signal MC forces.
    """
    optimised: dict[str, list[ChosenValues]] = {}
    for name, selection_name in order.items():
        settings, pending = selecting.cuts[name].optimise, order.keys() - optimised.keys()
        assert settings is not None
        selections = {
            key: selection.model_copy(
                update={"cuts": [cut for cut in selection.cuts if cut not in pending]}
            )
            for key, selection in selecting.selections.items()
        }
        selector = Selector(selecting.cuts, selecting.mode_ids, selecting.energies, optimised)
        samples = {
            reading.sample: select_files(paths, reading, selector, selections)[0]
            for reading, paths in candidates
        }
        signal = passing(samples[SIGNAL_MC][selection_name], settings.signal)
        signal["weight"] = subdecays * _scaled_to_the_data(signal, samples, selecting, pairs)
        background = passing(samples[INCLUSIVE_MC][selection_name], settings.background)
        optimised[name] = _optima(name, selecting, signal, background)
    return optimised
