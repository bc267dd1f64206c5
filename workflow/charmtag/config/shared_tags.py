"""Which of an analysis's signals have the same single tags, so that those are fitted once.

That is decided before any job starts, by comparing all settings and inputs that lead to the fits.
"""

import hashlib

from pydantic_core import to_json

from charmtag.config.analysis import Analysis
from charmtag.config.splits import modes_with_flavour
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SINGLE_TAGS

_SAMPLES = (DATA, INCLUSIVE_MC)  # any other is the signal's own
_OF_THE_SIGNAL = {"signal", "excited", "fits", "hopeless_chi2"}  # keys of `reconstruction`


def with_only_tag_selections(analysis: Analysis) -> Analysis:
    """Return it with only the selection of its single-tag fits, and those that this refers to."""
    names = [analysis.yields.spectra[SINGLE_TAGS].selection]
    for name in names:  # which grows
        earlier = (analysis.cuts[cut].among for cut in analysis.selections[name].cuts)
        names += [other for other in earlier if other and other not in names]
    return analysis.model_copy(update={"selections": {k: analysis.selections[k] for k in names}})


def tag_candidates(analysis: Analysis) -> bytes:
    """Return all that decides the single-tag candidates in the data and the inclusive MC."""
    if analysis.ntuples:
        used = {"files", "merged_jobs", SINGLE_TAGS}
        samples = analysis.ntuples.samples
        return to_json({k: samples[k].model_dump(include=used) for k in _SAMPLES if k in samples})
    channels = analysis.channels()
    in_tags = {node.label for tree in channels.tags.values() for node in tree.descendants()}
    settings = channels.settings.model_dump(exclude=_OF_THE_SIGNAL)
    settings["particles"] = {k: settings["particles"][k] for k in sorted(in_tags - {""})}
    return to_json([analysis.dataset, settings, analysis.modes, sorted(analysis.energies)])


def tag_digest(analysis: Analysis) -> str | None:
    """Return a hash of all that decides the single-tag fits, or None if they cannot be shared.

    They cannot if the signal has a part in them: by its MC, by its candidates, or by a cut that is
    optimised for it.
    """
    fit = analysis.yields.single_tags
    if fit is None or not fit.shape_samples <= {*_SAMPLES}:
        return None
    selecting = with_only_tag_selections(analysis).selecting
    if any(selection.table != SINGLE_TAGS for selection in selecting.selections.values()):
        return None
    if any(cut.optimise for cut in selecting.cuts.values()):
        return None
    windows = [analysis.cuts.get(axis.window or "") for axis in fit.axes]
    settings = [selecting, fit.without_labels(), windows, analysis.modes, analysis.energy_groups]
    by_charge = [modes_with_flavour(analysis), analysis.blind is False]
    text = tag_candidates(analysis) + to_json([settings, by_charge])
    return hashlib.sha256(text).hexdigest()[:16]
