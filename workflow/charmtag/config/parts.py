"""Which parts an analysis has, and whether it has the fits and samples that they need."""

from collections.abc import Iterator

from charmtag.config.analysis import Analysis, Key
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.formats.candidates import DOUBLE_TAGS, INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS


def check_parts(own: Analysis) -> None:
    if not (own.yields.spectra or own.amplitude):
        raise SettingError((), "there is nothing to fit; add yields or amplitude")
    _check_fits(own)
    if own.amplitude:
        checked_at(("amplitude", "sample"), _check_given_sample, own)
    if own.branching.tag_table:
        checked_at(("branching", "tag_table"), _check_tag_table, own)
    if not own.has_branching:
        for key in _needing_branching(own):
            raise SettingError(key, "this needs a branching fraction; add branching, or remove it")
    for sample, user in _samples_needed(own):
        if sample not in own.samples:
            raise SettingError(("ntuples", sample), f"{user} needs this sample; add it")
    for sample, user in _counts_needed(own) if own.ntuples else ():
        given = getattr(own.ntuples, sample)
        if not (given.generated or given.generated_counts):
            message = f"{user} needs the generated events; give generated or generated_counts"
            raise SettingError(("ntuples", sample), message)


def _check_fits(own: Analysis) -> None:
    """A fit that is not needed may still be made, unless something else gives its result."""
    given = own.amplitude and own.amplitude.sample
    refusals = {
        SINGLE_TAGS: "branching.tag_table gives its results" if own.branching.tag_table else None,
        "purity": "amplitude.sample gives the purity" if given else None,
    }
    if not own.amplitude:
        refusals["purity"] = "it serves an amplitude fit"
    if own.tags:
        refusals["untagged"] = "this analysis has tags"
    else:
        refusals |= dict.fromkeys([SINGLE_TAGS, DOUBLE_TAGS], "without tags, the fit is untagged")
    remedies = {
        SINGLE_TAGS: own.has_branching and "add it, or give branching.tag_table",
        own.signal_kind: own.has_branching and "add it, or remove branching",
        "purity": "add it, or give amplitude.sample",
    }
    for kind, spectrum in own.yields:
        if spectrum is not None and refusals.get(kind):
            raise SettingError(("yields", kind), f"{refusals[kind]}; remove it")
        if spectrum is None and remedies.get(kind) and not refusals.get(kind):
            raise SettingError(("yields", kind), f"the results need this fit; {remedies[kind]}")


def _check_given_sample(own: Analysis) -> None:
    if (given := own.amplitude_fit.sample) is None:
        return
    require_known(("selection",), "selection", given.selection, own.selections)
    if own.selections[given.selection].table != own.signal_table:
        raise SettingError(("selection",), f"name a selection of the table {own.signal_table}")
    for group in own.energy_groups if isinstance(given.purity, dict) else ():
        if group not in given.purity:  # type: ignore[operator]
            raise SettingError(("purity",), f"there is none for {group}; add it")


def _check_tag_table(own: Analysis) -> None:
    """The table may hold more modes and groups than are in use."""
    if not own.tags:
        raise ValueError("this analysis has no tags; remove it")
    for group in own.energy_groups:
        require_known((), "energy group", group, own.branching.tag_table)
        for mode in own.tags:
            if mode not in (modes := own.branching.tag_table[group]):
                raise ValueError(f"{group} has {', '.join(modes)}, but no {mode}; add it")


def _needing_branching(own: Analysis) -> Iterator[Key]:
    yield from (("checks", name) for name in own.checks)
    yield from (("cuts", name, "optimise") for name in own.optimised_cuts)
    for name, source in own.systematics.items():
        if source.kind != "varied" and source.computed != "fit_bias":
            yield "systematics", name


def _counts_needed(own: Analysis) -> Iterator[tuple[str, str]]:
    if own.has_branching:
        yield SIGNAL_MC, "branching"
        if own.yields.single_tags:
            yield INCLUSIVE_MC, "branching, without a tag_table,"
    for name in own.optimised_cuts if own.tags else ():
        yield INCLUSIVE_MC, f"cuts.{name}.optimise"


def _samples_needed(own: Analysis) -> Iterator[tuple[str, str]]:
    """Yield each MC sample with the setting that reads it."""
    yield from _counts_needed(own)
    for kind, spectrum in own.yields.spectra.items():
        yield from ((sample, f"yields.{kind}") for sample in sorted(spectrum.shape_samples))
    if own.amplitude:
        yield SIGNAL_MC, "the amplitude fit's normalisation"
        if own.amplitude.has_mc_background:
            yield INCLUSIVE_MC, "amplitude.background, without sidebands,"
    if own.branching.dalitz:
        yield INCLUSIVE_MC, "branching.dalitz"
    yield from ((INCLUSIVE_MC, f"cuts.{name}.optimise") for name in own.optimised_cuts)
    for name, study in own.yield_toys.items():
        for sample in (INCLUSIVE_MC, SIGNAL_MC)[: 1 + bool(study.injected)]:
            yield sample, f"yield_toys.{name}"
