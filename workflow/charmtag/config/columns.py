"""Which columns an analysis reads from each sample, and whether the sample has them."""

from collections.abc import Iterator
from typing import NamedTuple

from charmtag.config.analysis import Analysis, Key
from charmtag.errors import SettingError
from charmtag.expressions import parse
from charmtag.formats import candidates
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, daughter_vectors

# The efficiency and the amplitude fit apply a spectrum's definition of signal to these too.
_ALSO_MATCHED = {"single_tags": [], "double_tags": [SIGNAL_MC], "purity": [INCLUSIVE_MC, SIGNAL_MC]}


class Use(NamedTuple):
    """The setting at `key` evaluates `formula` on a selection's candidates of some modes."""

    key: Key
    selection: str
    formula: str
    modes: list[str] | None = None


def available(analysis: Analysis, sample: str, table: str, mode: str) -> set[str]:
    if analysis.ntuples is None:
        return set(analysis.channels([mode]).columns(sample)[table])
    sources = getattr(getattr(analysis.ntuples, sample), table)
    holders = [each for each in sources if each.holds_mode(analysis.mode_ids[mode])]
    if not holders:
        raise SettingError(("ntuples", sample, table), f"no tree holds the mode {mode}; add one")
    return set.intersection(*(set(each.provides(analysis.amplitude.momenta)) for each in holders))


def _cut_uses(analysis: Analysis) -> Iterator[Use]:
    for name, selection in analysis.selections.items():
        for cut_name in selection.cuts:
            cut, key = analysis.cuts[cut_name], ("cuts", cut_name)
            yield Use(key, name, cut.formula or "tag_candidate", cut.modes)
            if cut.among is not None:
                yield Use(key, cut.among, "tag_candidate", cut.modes)


def _later_uses(analysis: Analysis, sample: str) -> Iterator[Use]:
    """Yield what the stages after the selection read."""
    yields = analysis.yields
    for name, spectrum in yields:
        key, selection = ("yields", name), spectrum.selection
        if sample in (DATA, INCLUSIVE_MC, *spectrum.shape_samples, *_ALSO_MATCHED[name]):
            for axis in spectrum.axes:
                yield Use((*key, "variable"), selection, axis.variable)
            for label, region in spectrum.regions.items():
                yield Use((*key, "regions", label), selection, region.keep)
        if sample in (spectrum.signal.sample, *_ALSO_MATCHED[name]):
            yield Use((*key, "signal", "keep"), selection, spectrum.signal.keep)
        for label, peak in spectrum.peaking.items():
            for formula in (peak.keep, peak.relative_to):
                if formula is not None and sample == peak.sample:
                    yield Use((*key, "peaking", label), selection, formula, peak.modes)
    count = len(analysis.amplitude.model.daughters)
    for vector in daughter_vectors(analysis.amplitude.momenta, count):
        yield Use(("amplitude", "momenta"), yields.purity.selection, vector)
    if sample == DATA and (sidebands := analysis.amplitude.background.sidebands):
        yield Use(("amplitude", "background", "sidebands"), yields.purity.selection, sidebands)
    if sample != SIGNAL_MC:
        return
    for selection in (yields.purity.selection, yields.double_tags.selection):
        yield Use(("amplitude",), selection, "generator_density")
        for name, correction in analysis.corrections.items():
            for vector in correction.particles:
                yield Use(("corrections", name, "particles"), selection, vector)
    for vector in daughter_vectors("true", count):
        yield Use(("ntuples", SIGNAL_MC, "double_tags"), yields.double_tags.selection, vector)


class SampleColumns(NamedTuple):
    read: dict[str, list[str]]  # by table
    kept: dict[str, list[str]]  # by selection


def sample_columns(analysis: Analysis, sample: str) -> SampleColumns:
    """Resolve every use to columns, or raise SettingError for one that the sample lacks."""
    tables = {selection.table for selection in analysis.selections.values()}
    offered = {
        (t, mode): available(analysis, sample, t, mode) for t in tables for mode in analysis.tags
    }
    read = {table: set(candidates.COMMON) for table in sorted(tables)}
    kept: dict[str, set[str]] = {}
    for uses, is_later in ((_cut_uses(analysis), False), (_later_uses(analysis, sample), True)):
        for use in uses:
            table = analysis.selections[use.selection].table
            for mode in analysis.tags_among(use.modes):
                try:
                    columns = parse(use.formula).columns(offered[table, mode])
                except ValueError as error:
                    hint = " (data have no truth columns)" if sample == DATA else ""
                    place = f"in the {table} of {sample}{hint}, for the mode {mode}"
                    raise SettingError(use.key, f"{place}: the column {error}") from None
                read[table] |= columns
                if is_later:
                    kept.setdefault(use.selection, set(candidates.COMMON)).update(columns)
    return SampleColumns(
        *({key: sorted(own) for key, own in each.items()} for each in (read, kept))
    )
