"""Choose the parameters of cuts in turn, each after all other cuts but those still to be chosen."""

from itertools import product
from typing import Any

import numpy as np

from charmtag.core.arrays import Table, length, take
from charmtag.core.errors import InputError
from charmtag.formats.candidates import GENERATED, INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.results import write_json
from charmtag.formats.subsets import passing
from charmtag.selection.cuts import Selector, belonging
from charmtag.selection.files import Reading, select_files
from charmtag.selection.optimise import optimise
from charmtag.selection.settings import Cut, Selection
from charmtag.steps.job import Job


def _signal_scale(job: Job, signal: Table, samples: dict[str, dict[str, Table]]) -> Table:
    """Weight the signal MC to the data, for a branching fraction of 1."""
    parents = samples[INCLUSIVE_MC][GENERATED]  # the true tags
    if pairs := job.parsed("pairs", dict[float, float]):
        counts = 2 * np.array([*pairs.values()])
        parents = {"energy": np.array([*pairs]), "mode": np.zeros(len(pairs)), "count": counts}
    weights = signal["weight"] * job["subdecays"]
    for energy, mode in product(job["energies"], job["mode_ids"].values()):
        group = {"energy": energy, "mode": mode}
        in_data, generated = (
            own["count"][belonging(own, group)].sum()
            for own in (parents, samples[SIGNAL_MC][GENERATED])
        )
        weights[belonging(signal, group)] *= in_data / generated if generated else 0.0
    return signal | {"weight": weights}


def _optima(job: Job, name: str, cut: Cut, signal: Table, background: Table) -> list[Any]:
    assert cut.optimise is not None
    ids = [own for mode, own in job["mode_ids"].items() if cut.modes is None or mode in cut.modes]
    choices = {"energy": job["energies"], "mode": ids}
    signal = signal | {"weight": signal["weight"] * (cut.optimise.branching_fraction or 1)}
    signal, background = (take(own, np.isin(own["mode"], ids)) for own in (signal, background))
    optima = []
    for values in product(*(choices[key] for key in cut.optimise.per)):
        group: dict[str, float] = dict(zip(cut.optimise.per, values, strict=True))
        own, others = (take(each, belonging(each, group)) for each in (signal, background))
        if cut.optimise.pool_background and length(background):
            share = own["weight"].sum() / signal["weight"].sum()
            others = background | {"weight": share * background["weight"]}
        if not length(own):
            raise InputError(f"cuts.{name}.optimise: no signal MC for {group}; add MC, or drop per")
        optima.append({"for": group} | optimise(cut, own, others))
    return optima


def run(job: Job) -> None:
    cuts, readings = job.parsed("cuts", dict[str, Cut]), job.parsed("readings", list[Reading])
    selections = job.parsed("selections", dict[str, Selection])
    optimised: dict[str, list[Any]] = {}
    for name, selection in job["order"].items():
        settings, pending = cuts[name].optimise, job["order"].keys() - optimised.keys()
        assert settings is not None
        others = {
            key: own.model_copy(update={"cuts": [c for c in own.cuts if c not in pending]})
            for key, own in selections.items()
        }
        selector = Selector(cuts, job["mode_ids"], job["energies"], optimised)
        samples = {
            own.sample: select_files(job.inputs[own.sample], own, selector, others)[0]
            for own in readings
        }
        signal = _signal_scale(
            job, passing(samples[SIGNAL_MC][selection], settings.signal), samples
        )
        background = passing(samples[INCLUSIVE_MC][selection], settings.background)
        optimised[name] = _optima(job, name, cuts[name], signal, background)
    write_json(job.output("optimised"), {"data": job["data"], "cuts": optimised})
