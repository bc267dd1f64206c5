"""Which columns an analysis reads from each sample, and whether the sample has them."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json

from charmtag.config.analysis import Analysis, Key
from charmtag.core.errors import SettingError, require_known
from charmtag.expressions import parse
from charmtag.formats import candidates
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, daughter_vectors
from charmtag.reconstruction.columns import Channels

_CHANNELS = TypeAdapter(Channels)


class Use(NamedTuple):
    """The setting at `key` evaluates `formula` on a selection's candidates of some modes."""

    key: Key
    selection: str
    formula: str
    modes: list[str] | None = None
    parameters: Sequence[str] = ()


@cache
def _reconstructed(channels: bytes, sample: str) -> dict[str, set[str]]:
    """Hundreds of variations ask for the same."""
    tables = _CHANNELS.validate_json(channels).columns(sample)
    return {name: set(columns) for name, columns in tables.items()}


def available(analysis: Analysis, sample: str, table: str, mode: str) -> set[str]:
    if analysis.ntuples is None:
        return _reconstructed(to_json(analysis.channels([mode])), sample)[table]
    sources = getattr(getattr(analysis.ntuples, sample), table)
    holders = [each for each in sources if each.holds_mode(analysis.mode_ids[mode])]
    if not holders:
        raise SettingError(("ntuples", sample, table), f"no tree holds the mode {mode}; add one")
    return set.intersection(*(set(each.provides(analysis.momenta)) for each in holders))


def _cut_uses(analysis: Analysis) -> Iterator[Use]:
    for name, selection in analysis.selections.items():
        for cut_name in selection.cuts:
            cut, key = analysis.cuts[cut_name], ("cuts", cut_name)
            yield Use(key, name, cut.formula or "tag_candidate", cut.modes, cut.parameters)
            if cut.among is not None:
                yield Use(key, cut.among, "tag_candidate", cut.modes)


def _optimiser_uses(analysis: Analysis, sample: str) -> Iterator[Use]:
    for name, selection in analysis.optimised_cuts.items():
        cut, key = analysis.cuts[name], ("cuts", name, "optimise")
        kind = "signal" if sample == SIGNAL_MC else "background"
        yield Use(key, selection, str(cut.formula), cut.modes, cut.parameters)
        yield Use((*key, kind), selection, getattr(cut.optimise, kind), cut.modes)


def _yield_uses(analysis: Analysis, sample: str, kind: str) -> Iterator[Use]:
    spectrum, key = analysis.yields.spectra[kind], ("yields", kind)
    selection = spectrum.selection
    # Efficiencies, the amplitude fit and toys apply the definition of signal to more samples.
    matched: set[str] = {spectrum.signal.sample}
    if kind == "purity" or (kind == analysis.signal_kind and analysis.has_branching):
        matched.add(SIGNAL_MC)
    studies = {name: own for name, own in analysis.yield_toys.items() if own.fit == kind}
    is_subtracted = kind == "purity" or (kind == analysis.signal_kind and analysis.branching.dalitz)
    if any(own.injected for own in studies.values()):
        matched.add(SIGNAL_MC)
    if is_subtracted or any(own.truth is None for own in studies.values()):
        matched.add(INCLUSIVE_MC)
    if sample in (DATA, INCLUSIVE_MC, *spectrum.shape_samples, *matched):
        yield Use((*key, "keep"), selection, spectrum.keep)
        for axis in spectrum.axes:
            yield Use((*key, "variable"), selection, axis.variable)
        for label, region in spectrum.regions.items():
            yield Use((*key, "regions", label), selection, region.keep)
    if sample in matched:
        yield Use((*key, "signal", "keep"), selection, spectrum.signal.keep)
    for label, peak in spectrum.peaking.items():
        for formula in (peak.keep, peak.relative_to):
            if formula is not None and sample == peak.sample:
                yield Use((*key, "peaking", label), selection, formula, peak.modes)
    for label, factor in spectrum.factors.items():
        for formula in (factor.keep, factor.numerator, factor.denominator):
            if sample == factor.sample:
                yield Use((*key, "factors", label), selection, formula)
    for name, study in studies.items():
        if study.truth and sample == INCLUSIVE_MC:
            yield Use(("yield_toys", name, "truth"), selection, study.truth)


def _amplitude_uses(analysis: Analysis, sample: str) -> Iterator[Use]:
    settings, selection = analysis.amplitude_fit, analysis.amplitude_selection
    if sample == INCLUSIVE_MC and not settings.has_mc_background:
        return
    if settings.sample:
        yield Use(("amplitude", "sample", "keep"), selection, settings.sample.keep)
    if settings.sample and sample != DATA:
        yield Use(("amplitude", "sample", "signal"), selection, settings.sample.signal)
    for vector in daughter_vectors(settings.momenta, len(settings.model.daughters)):
        yield Use(("amplitude", "momenta"), selection, vector)
    if sample == DATA and settings.background and (sidebands := settings.background.sidebands):
        yield Use(("amplitude", "background", "sidebands"), selection, sidebands)
    if sample == SIGNAL_MC:
        yield Use(("amplitude",), selection, "generator_density")
        yield from _correction_uses(analysis, selection)


def _correction_uses(analysis: Analysis, selection: str) -> Iterator[Use]:
    for name, correction in analysis.corrections.items():
        for vector in correction.particles:
            yield Use(("corrections", name, "particles"), selection, vector)


def _later_uses(analysis: Analysis, sample: str) -> Iterator[Use]:
    """Yield what the stages after the selection read."""
    for kind in analysis.yields.spectra:
        yield from _yield_uses(analysis, sample, kind)
    if analysis.amplitude:
        yield from _amplitude_uses(analysis, sample)
    if not analysis.has_branching:
        return
    selection, dalitz = analysis.signal_fit.selection, analysis.branching.dalitz
    for formula in (*dalitz.masses, dalitz.keep) if dalitz else ():
        yield Use(("branching", "dalitz"), selection, formula)
    if sample != SIGNAL_MC:
        return
    yield from _correction_uses(analysis, selection)
    if analysis.amplitude or dalitz:
        true = daughter_vectors("true", 3 if dalitz else len(analysis.decay.daughters))
        for formula in (*true, "generator_density"):
            yield Use(("ntuples", SIGNAL_MC), selection, formula)


class SampleColumns(NamedTuple):
    read: dict[str, list[str]]  # by table
    kept: dict[str, list[str]]  # by selection


def sample_columns(analysis: Analysis, sample: str, to_optimise: bool = False) -> SampleColumns:
    """Resolve every use to columns, or raise SettingError for one that the sample lacks."""
    tables = {selection.table for selection in analysis.selections.values()}
    offered = {
        (t, mode): available(analysis, sample, t, mode)
        for t in tables
        for mode in analysis.mode_ids
    }
    read = {table: set(candidates.COMMON) for table in sorted(tables)}
    kept: dict[str, set[str]] = {}
    later = (_optimiser_uses if to_optimise else _later_uses)(analysis, sample)
    for uses, is_later in ((_cut_uses(analysis), False), (later, True)):
        for use in uses:
            table = analysis.selections[use.selection].table
            for mode in analysis.tags_among(use.modes):
                columns = _resolved(use, offered[table, mode], f"the {table} of {sample}", mode)
                read[table] |= columns
                if is_later:
                    kept.setdefault(use.selection, set(candidates.COMMON)).update(columns)
    for name in analysis.mc_smearing if sample == SIGNAL_MC and not to_optimise else ():
        require_known(("mc_smearing", name), "column in use", name, set().union(*read.values()))
    return SampleColumns(
        *({key: sorted(own) for key, own in each.items()} for each in (read, kept))
    )


def resolved_for(analysis: Analysis, sample: str, use: Use) -> set[str]:
    """Return the columns of one use, or raise SettingError for one that the sample lacks."""
    table, columns = analysis.selections[use.selection].table, set()
    for mode in analysis.tags_among(use.modes):
        offered = available(analysis, sample, table, mode)
        columns |= _resolved(use, offered, f"the {table} of {sample}", mode)
    return columns


def cut_columns(analysis: Analysis, sample: str) -> dict[str, set[str]]:
    """Return, by table, the columns that the selections need."""
    tables: list[str] = sorted({own.table for own in analysis.selections.values()})
    read = {table: set(candidates.COMMON) for table in tables}
    for use in _cut_uses(analysis):
        read[analysis.selections[use.selection].table] |= resolved_for(analysis, sample, use)
    return read


def _resolved(use: Use, offered: set[str], place: str, mode: str) -> set[str]:
    for name in offered.intersection(use.parameters):
        raise SettingError(use.key, f"a column is named {name}; rename the parameter")
    try:
        known = offered | {*use.parameters} if use.parameters else offered
        return parse(use.formula).columns(known) - {*use.parameters}
    except ValueError as error:
        hint = " (data have no truth columns)" if place.endswith(DATA) else ""
        raise SettingError(
            use.key, f"in {place}{hint}, for the mode {mode}: the column {error}"
        ) from None
