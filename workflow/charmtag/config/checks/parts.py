"""Which parts an analysis has, and whether it has the fits and samples that they need."""

from collections.abc import Iterator

from charmtag.config.analysis import Analysis, Key
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.formats.candidates import DOUBLE_TAGS, INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS


def check_parts(analysis: Analysis) -> None:
    """Raise SettingError if the analysis lacks a fit or a sample that its results need."""
    if not (analysis.yields.spectra or analysis.fits or analysis.amplitude):
        raise SettingError((), "there is nothing to fit; add yields, fits or amplitude")
    _check_fits(analysis)
    if analysis.amplitude:
        checked_at(("amplitude", "sample"), _check_given_sample, analysis)
    if analysis.branching.tag_table:
        checked_at(("branching", "tag_table"), _check_tag_table, analysis)
    if not analysis.has_branching:
        for key in _needing_branching(analysis):
            raise SettingError(key, "this needs a branching fraction; add branching, or remove it")
    for sample, needed_by in _samples_needed(analysis):
        if sample not in analysis.samples:
            raise SettingError(("ntuples", sample), f"{needed_by} needs this sample; add it")
    for sample, needed_by in _counts_needed(analysis) if analysis.ntuples else ():
        given = getattr(analysis.ntuples, sample)
        if not (given.generated or given.generated_counts):
            message = f"{needed_by} needs the generated events; give generated or generated_counts"
            raise SettingError(("ntuples", sample), message)


def _check_fits(analysis: Analysis) -> None:
    """Require the yield fits that the results need, and refuse those that have no place.

    A fit that no result needs is allowed, unless another setting already supplies its result.
    """
    given = analysis.amplitude and analysis.amplitude.sample
    refusals = {
        SINGLE_TAGS: "branching.tag_table gives its results"
        if analysis.branching.tag_table
        else None,
        "purity": "amplitude.sample gives the purity" if given else None,
    }
    if not analysis.amplitude:
        refusals["purity"] = "it serves an amplitude fit"
    if analysis.tags:
        refusals["untagged"] = "this analysis has tags"
    else:
        refusals |= dict.fromkeys([SINGLE_TAGS, DOUBLE_TAGS], "without tags, the fit is untagged")
    remedies = {
        SINGLE_TAGS: analysis.has_branching and "add it, or give branching.tag_table",
        analysis.signal_kind: analysis.has_branching and "add it, or remove branching",
        "purity": "add it, or give amplitude.sample",
    }
    for kind, spectrum in analysis.yields:
        if spectrum is not None and refusals.get(kind):
            raise SettingError(("yields", kind), f"{refusals[kind]}; remove it")
        if spectrum is None and remedies.get(kind) and not refusals.get(kind):
            raise SettingError(("yields", kind), f"the results need this fit; {remedies[kind]}")


def _check_given_sample(analysis: Analysis) -> None:
    if (given := analysis.amplitude_fit.sample) is None:
        return
    require_known(("selection",), "selection", given.selection, analysis.selections)
    if analysis.selections[given.selection].table != analysis.signal_table:
        raise SettingError(("selection",), f"name a selection of the table {analysis.signal_table}")
    for group in analysis.energy_groups if isinstance(given.purity, dict) else ():
        if group not in given.purity:  # type: ignore[operator]
            raise SettingError(("purity",), f"there is none for {group}; add it")


def _check_tag_table(analysis: Analysis) -> None:
    """The table may hold more modes and groups than are in use."""
    if not analysis.tags:
        raise ValueError("this analysis has no tags; remove it")
    for group in analysis.energy_groups:
        require_known((), "energy group", group, analysis.branching.tag_table)
        for mode in analysis.tags:
            if mode not in (modes := analysis.branching.tag_table[group]):
                raise ValueError(f"{group} has {', '.join(modes)}, but no {mode}; add it")


def _needing_branching(analysis: Analysis) -> Iterator[Key]:
    yield from (("checks", name) for name in analysis.checks)
    yield from (("cuts", name, "optimise") for name in analysis.optimised_cuts)
    for name, source in analysis.systematics.items():
        if source.kind != "varied" and source.computed != "fit_bias":
            yield "systematics", name


def _counts_needed(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Yield each MC sample whose generated events are needed, with the setting that needs them."""
    if analysis.has_branching:
        yield SIGNAL_MC, "branching"
        if analysis.yields.single_tags:
            yield INCLUSIVE_MC, "branching, without a tag_table,"
    for name in analysis.optimised_cuts if analysis.tags else ():
        yield INCLUSIVE_MC, f"cuts.{name}.optimise"


def _samples_needed(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Yield each MC sample with the setting that reads it."""
    yield from _counts_needed(analysis)
    for key, fit in analysis.fits_by_key.items():
        yield from ((sample, ".".join(key)) for sample in sorted(fit.shape_samples))
    if analysis.amplitude:
        yield SIGNAL_MC, "the amplitude fit's normalisation"
        if analysis.amplitude.has_mc_background:
            yield INCLUSIVE_MC, "amplitude.background, without sidebands,"
    if analysis.branching.dalitz:
        yield INCLUSIVE_MC, "branching.dalitz"
    yield from ((INCLUSIVE_MC, f"cuts.{name}.optimise") for name in analysis.optimised_cuts)
    for name, study in analysis.yield_toys.items():
        for sample in (INCLUSIVE_MC, SIGNAL_MC)[: 1 + bool(study.injected)]:
            yield sample, f"yield_toys.{name}"
