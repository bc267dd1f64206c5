"""The labels of an analysis, gathered for the steps that write figures and tables."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import zip_longest

from charmtag.amplitude.model.labels import amplitude_labels, resonance_labels
from charmtag.config.analysis import Analysis
from charmtag.config.project import Project, SeveralSignals
from charmtag.derived.settings import Formula
from charmtag.physics.descriptors import parse_chain, parse_decay
from charmtag.physics.notation import chains_math, decay_math, particle_math
from charmtag.report.labels import Labels, in_words
from charmtag.report.variable_labels import Notation
from charmtag.results.binned import bin_names
from charmtag.results.kinds import PARTIAL_RATES

_ONE_DECAY = re.compile(r"""\(?\w+ *== *decay\("([^"]+)"\)\)?""")


def labels_of(analysis: Analysis) -> Labels:
    """Labels are in no other settings of a step, so a changed one repeats no selection or fit."""
    model = analysis.amplitude.model if analysis.amplitude else None
    decays = amplitude_labels(model, with_parent=True) if model else {}
    processes, notation = analysis.branching.intermediate.items(), _notation(analysis)
    tags, bins = _tag_decays(analysis), _bin_labels(analysis, notation)
    return Labels(
        signal=analysis.label or f"${decay_math(analysis.measured_decay.text)}$",
        tags={k: analysis.modes[k].label or f"${decay_math(decay)}$" for k, decay in tags.items()},
        cuts={name: cut.label or in_words(name) for name, cut in analysis.cuts.items()},
        sources={name: one.label or in_words(name) for name, one in analysis.systematics.items()},
        amplitudes=amplitude_labels(model) if model else {},
        decays=_candidates(analysis) | decays | _derived_labels(analysis.derived),
        processes={name: decays.get(process.fraction, name) for name, process in processes},
        daughters=list(notation.signal),
        resonances=resonance_labels(model) if model else {},
        tag_daughters={
            name: _shared_daughters([tags[mode] for mode in cut.modes or tags if mode in tags])
            for name, cut in analysis.cuts.items()
        },
        variables=dict(notation.given),
        bins=bins | _derived_in_bins(analysis.derived, bins),
        components=_true_decays(analysis),
    )


def _notation(analysis: Analysis) -> Notation:
    """A fit's label of its variable also serves wherever else that variable is shown."""
    axes = [axis for fit in analysis.yields.spectra.values() for axis in fit.axes]
    of_fits = {axis.variable: axis.label for axis in reversed(axes) if axis.label}
    daughters = [particle_math(name) for name in analysis.decay.daughters]
    return Notation(daughters, (), of_fits | analysis.figures.labels)


def _fit_units(analysis: Analysis, labels: Labels) -> dict[str, str]:
    """Only tables need them, so no plot is drawn again when they change."""
    term = labels.notation().term
    found = {
        name: {term(axis.variable, axis.label).unit for axis in fit.axes}
        for name, fit in analysis.plotted_fits.items()
    }
    return {name: units.pop() for name, units in found.items() if len(units) == 1}


def _true_decays(analysis: Analysis) -> dict[str, str]:
    peaks = (item for fit in analysis.yields.spectra.values() for item in fit.peaking.items())
    found = {name: _ONE_DECAY.fullmatch(peak.keep or "") for name, peak in peaks}
    return {name: f"${decay_math(match[1])}$" for name, match in found.items() if match}


def _shared_daughters(decays: list[str]) -> list[str]:
    """Return as math the daughter that all decays have at each position, or else ""."""
    positions = zip_longest(*(parse_decay(decay).daughters for decay in decays), fillvalue="")
    present = ({*names} - {""} for names in positions)
    return [particle_math(*names) if len(names) == 1 else "" for names in present]


def _bin_labels(analysis: Analysis, notation: Notation) -> dict[str, str]:
    labels = {}
    for name, binning in analysis.binned.items():
        labels[name] = symbol = binning.label or notation.term(binning.variable).text
        ranges = (f"{low:g} ≤ {symbol} < {high:g} {binning.unit}" for low, high in binning.bins)
        texts = (re.sub(r"(^| )-(?=\d)", r"\1−", text.strip()) for text in ranges)
        labels |= zip(bin_names(name, len(binning.bins)), texts, strict=True)
    return labels


def _derived_labels(derived: Mapping[str, Formula]) -> dict[str, str]:
    """A name like f_plus is left to those who know the form factors' symbols."""
    named = derived.items()
    return {k: one.label or in_words(k) for k, one in named if one.label or "f_plus" not in k}


def _derived_in_bins(derived: Mapping[str, Formula], bins: Mapping[str, str]) -> dict[str, str]:
    """A formula of a whole binning has a result for each bin."""
    return {
        f"{name}_{found[1]}": f"{one.label or in_words(name)}, {label}"
        for name, one in derived.items()
        for binning in re.findall(rf"{PARTIAL_RATES.key}\.(\w+)", one.formula)
        for key, label in bins.items()
        if (found := re.fullmatch(rf"{binning}_(\d+)", key))
    }


def _joint_labels(combination: SeveralSignals, parts: Mapping[str, Labels]) -> Labels:
    """`parts` are the labels of the signals, by their names."""
    derived = combination.joint.derived
    bins = {key: text for labels in parts.values() for key, text in labels.bins.items()}
    fractions = {name: rf"$\mathcal{{B}}$({labels.signal})" for name, labels in parts.items()}
    ratios = {
        name: f"{fractions[ratio.numerator]} / {fractions[ratio.denominator]}"
        for name, ratio in combination.ratios.items()
    }
    return Labels(
        sources={key: text for labels in parts.values() for key, text in labels.sources.items()},
        decays=ratios | _derived_labels(derived),
        bins=bins | _derived_in_bins(derived, bins),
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
    uses = Counter(chains.values())  # Two may differ only in a lineshape.
    return {
        name: rf"${parent} \to {math}$" + f" ({name})" * (uses[math] > 1)
        for name, math in chains.items()
    }


def labels_by_folder(project: Project, folders: list[str]) -> dict[str, Labels]:
    """Return the labels of each folder below results/, which is a signal's or an analysis's."""
    found = {}
    for folder in folders:
        analyses = project.signals_of(folder).items()
        parts = {path.rpartition("/")[2]: labels_of(analysis) for path, analysis in analyses}
        if folder in project.signals:
            (labels,) = parts.values()
            labels = replace(labels, units=_fit_units(project.signals[folder], labels))
        else:
            labels = _joint_labels(project.combinations[folder], parts)
        found[folder] = replace(labels, signals={name: one.signal for name, one in parts.items()})
    return found


def _tag_decays(analysis: Analysis) -> dict[str, str]:
    """A toy's tag may name a particle by its key in `reconstruction`, which is resolved here."""
    if not (analysis.is_toy and analysis.tags):
        return {name: mode.decay for name, mode in analysis.modes.items()}
    decays = {name: tree.decay for name, tree in analysis.channels().tags.items()}
    return {name: one.text for name, one in decays.items()}
