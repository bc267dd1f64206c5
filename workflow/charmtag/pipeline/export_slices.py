"""The shares of the configuration that the tables and the exports show."""

from collections.abc import Collection

from charmtag.config.project import Project
from charmtag.pipeline.slices import Slice, Slices


def summary_with_setup(share: Slices, analysis: str) -> Slice:
    own = share.analyses[analysis]
    windows = [axis.window for fit in own.yields.spectra.values() for axis in fit.axes]
    used = {*windows, *(name for each in own.selections.values() for name in each.cuts)}
    setup = {
        "energy_groups": own.energy_groups,
        "luminosities": share.dataset_of(analysis).luminosities if own.is_toy else {},
        "tags": {name: mode.decay for name, mode in own.modes.items()},
        "cuts": {name: cut for name, cut in own.cuts.items() if name in used},
        "selections": own.selections,
        "model": own.amplitude.model if own.amplitude else None,
    }
    return share.summary(analysis) | {"setup": setup}


def exported_models(project: Project, analyses: Collection[str]) -> list[str]:
    """The folders with an amplitude fit. A blind one's never reaches the step."""
    signals = (each for name in analyses for each in project.signals_of(name).items())
    return [folder for folder, own in signals if own.amplitude and own.blind is False]


def export(project: Project, analyses: Collection[str]) -> Slice:
    folders = {}
    for folder in project.folders(analyses):
        signals = project.signals_of(folder).values()
        folders[folder] = {
            "decays": [" ".join([own.decay.parent, "->", *own.decay.daughters]) for own in signals],
            "energies": sorted({energy for own in signals for energy in own.energies}),
        }
    models = exported_models(project, analyses)
    return {"folders": folders, "models": models, "seed": project.seed, "failures": {}}
