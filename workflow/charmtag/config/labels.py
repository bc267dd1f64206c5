"""The labels of an analysis, gathered for the steps that write figures and tables."""

from charmtag.amplitude.model.labels import amplitude_labels, resonance_labels
from charmtag.config.analysis import Analysis
from charmtag.physics.notation import decay_math
from charmtag.report.labels import Labels, in_words


def labels_of(analysis: Analysis) -> Labels:
    """Labels are in no other settings of a step, so a changed one repeats no selection or fit."""
    model = analysis.amplitude.model if analysis.amplitude else None
    return Labels(
        signal=analysis.label or f"${decay_math(analysis.decay_text)}$",
        tags={
            name: mode.label or f"${decay_math(_with_particles(analysis, name))}$"
            for name, mode in analysis.modes.items()
        },
        cuts={name: cut.label or in_words(name) for name, cut in analysis.cuts.items()},
        sources={name: one.label or in_words(name) for name, one in analysis.systematics.items()},
        amplitudes=amplitude_labels(model) if model else {},
        decays=amplitude_labels(model, with_parent=True) if model else {},
        resonances=resonance_labels(model) if model else {},
    )


def _with_particles(analysis: Analysis, tag: str) -> str:
    """Return a tag's decay. A toy's may name a particle by its key in `reconstruction`."""
    if not analysis.is_toy:
        return analysis.modes[tag].decay
    decay = analysis.channels().tags[tag].decay
    return " ".join([decay.parent, "->", *decay.daughters])
