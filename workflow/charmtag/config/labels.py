"""The labels of an analysis, gathered for the steps that write figures and tables."""

from dataclasses import replace

from charmtag.amplitude.model.labels import amplitude_labels, resonance_labels
from charmtag.config.analysis import Analysis
from charmtag.config.project import Project
from charmtag.physics.descriptors import parse_chain
from charmtag.physics.notation import chains_math, decay_math, particle_math
from charmtag.report.labels import Labels, in_words


def labels_of(analysis: Analysis) -> Labels:
    """Labels are in no other settings of a step, so a changed one repeats no selection or fit."""
    model = analysis.amplitude.model if analysis.amplitude else None
    decays = amplitude_labels(model, with_parent=True) if model else {}
    processes = analysis.branching.intermediate.items()
    return Labels(
        signal=analysis.label or f"${decay_math(analysis.decay.text)}$",
        tags={
            name: analysis.modes[name].label or f"${decay_math(decay)}$"
            for name, decay in _tag_decays(analysis).items()
        },
        cuts={name: cut.label or in_words(name) for name, cut in analysis.cuts.items()},
        sources={name: one.label or in_words(name) for name, one in analysis.systematics.items()},
        amplitudes=amplitude_labels(model) if model else {},
        decays=_candidates(analysis) | decays,
        processes={name: decays.get(process.fraction, name) for name, process in processes},
        daughters=[particle_math(name) for name in analysis.decay.daughters],
        resonances=resonance_labels(model) if model else {},
    )


def _candidates(analysis: Analysis) -> dict[str, str]:
    """Return the labels of the further amplitudes that are tried."""
    if not analysis.amplitude:
        return {}
    model, candidates = analysis.amplitude.model, analysis.amplitude.model_building.candidates
    parent = particle_math(model.parent.name)
    chains = {
        name: chains_math([*map(parse_chain, wave.coefficients)], {}, in_full=True)
        for name, wave in candidates.amplitudes.items()
    }
    return {name: rf"${parent} \to {math}$" for name, math in chains.items()}


def labels_by_folder(project: Project, folders: list[str]) -> dict[str, Labels]:
    """Return the labels of each folder below results/, which is a signal's or an analysis's."""
    found = {}
    for folder in folders:
        parts = {path: labels_of(one) for path, one in project.signals_of(folder).items()}
        signals = {path.rpartition("/")[2]: labels.signal for path, labels in parts.items()}
        sources = {key: text for labels in parts.values() for key, text in labels.sources.items()}
        found[folder] = replace(parts.get(folder, Labels(sources=sources)), signals=signals)
    return found


def _tag_decays(analysis: Analysis) -> dict[str, str]:
    """A toy's tag may name a particle by its key in `reconstruction`, which is resolved here."""
    if not (analysis.is_toy and analysis.tags):
        return {name: mode.decay for name, mode in analysis.modes.items()}
    decays = {name: tree.decay for name, tree in analysis.channels().tags.items()}
    return {name: one.text for name, one in decays.items()}
