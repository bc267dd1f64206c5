"""Which columns a formula needs, and whether a sample has them."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json

from charmtag.config.analysis import Analysis, Key, ntuples_key
from charmtag.core.errors import SettingError
from charmtag.expressions import parse
from charmtag.formats import candidates
from charmtag.formats.candidates import DATA, SIGNAL_MC
from charmtag.reconstruction.columns import Channels
from charmtag.yields.settings import SpectrumSettings

_CHANNELS = TypeAdapter(Channels)


class Use(NamedTuple):
    """The setting at `key` evaluates `formula` on a selection's candidates of some modes.

    If the user did not write the formula, its `purpose` says why it is needed and how to give it.
    """

    key: Key
    selection: str
    formula: str
    modes: list[str] | None = None
    parameters: Sequence[str] = ()
    purpose: str = ""


@cache
def _reconstructed(channels: bytes, sample: str) -> dict[str, set[str]]:
    """Hundreds of variations ask for the same."""
    tables = _CHANNELS.validate_json(channels).columns(sample)
    return {name: set(columns) for name, columns in tables.items()}


def _available(analysis: Analysis, sample: str, table: str, mode: str) -> set[str]:
    """Return the columns that a sample's table of candidates has for one mode."""
    if analysis.ntuples is None:
        return _reconstructed(to_json(analysis.channels([mode])), sample)[table]
    sources = getattr(analysis.ntuples_of(sample), table)
    holders = [source for source in sources if source.holds_mode(analysis.mode_ids[mode])]
    if not holders:
        key = (*ntuples_key(sample), table)
        raise SettingError(key, f"no tree holds the mode {mode}; add one")
    return set.intersection(*(set(source.provides(analysis.momenta)) for source in holders))


def _cut_uses(analysis: Analysis) -> Iterator[Use]:
    for name, selection in analysis.selections.items():
        for cut_name in selection.cuts:
            cut, key = analysis.cuts[cut_name], ("cuts", cut_name)
            yield Use(key, name, cut.formula or "tag_candidate", cut.modes, cut.parameters)
            if cut.among is not None:
                yield Use(key, cut.among, "tag_candidate", cut.modes)


def optimiser_uses(analysis: Analysis, sample: str) -> Iterator[Use]:
    for name, selection in analysis.optimised_cuts.items():
        cut, key = analysis.cuts[name], ("cuts", name, "optimise")
        kind = "signal" if sample == SIGNAL_MC else "background"
        yield Use(key, selection, str(cut.formula), cut.modes, cut.parameters)
        yield Use((*key, kind), selection, getattr(cut.optimise, kind), cut.modes)


def spectrum_uses(key: Key, spectrum: SpectrumSettings, with_signal: bool = True) -> Iterator[Use]:
    """Yield what says which candidates a yield fit counts, and perhaps which of them are signal."""
    yield Use((*key, "keep"), spectrum.selection, spectrum.keep)
    for axis in spectrum.axes:
        yield Use((*key, "variable"), spectrum.selection, axis.variable)
    for label, region in spectrum.regions.items():
        yield Use((*key, "regions", label), spectrum.selection, region.keep)
    if with_signal:
        yield Use((*key, "signal", "keep"), spectrum.selection, spectrum.signal.keep)


def fit_uses(key: Key, spectrum: SpectrumSettings, sample: str) -> Iterator[Use]:
    """Yield all that the yield fit at `key` evaluates on one of its samples."""
    selection = spectrum.selection
    yield from spectrum_uses(key, spectrum, with_signal=sample == spectrum.signal.sample)
    if spectrum.background and sample == spectrum.background.sample:
        yield Use((*key, "background", "keep"), selection, spectrum.background.keep)
    for label, peak in spectrum.peaking.items():
        for formula in (peak.keep, peak.relative_to):
            if formula is not None and sample == peak.sample:
                yield Use((*key, "peaking", label), selection, formula, peak.modes)
    for label, factor in spectrum.factors.items():
        for formula in (factor.keep, factor.numerator, factor.denominator):
            if sample == factor.sample:
                yield Use((*key, "factors", label), selection, formula)


def correction_uses(analysis: Analysis, selection: str) -> Iterator[Use]:
    for name, correction in analysis.corrections.items():
        if not correction.particles:
            yield Use(("corrections", name, "ratio"), selection, correction.ratio)
        for vector in correction.particles:
            yield Use(("corrections", name, "particles"), selection, vector)


class ColumnResolver:
    """Finds the columns of formulas in one sample, and raises SettingError for a missing one."""

    def __init__(self, analysis: Analysis, sample: str) -> None:
        self._analysis, self._sample = analysis, sample
        self._available = cache(partial(_available, analysis, sample))

    def columns(self, use: Use) -> set[str]:
        table, columns = self._analysis.selections[use.selection].table, set()
        for mode in self._analysis.tags_among(use.modes):
            place = f"the {table} of {self._sample}"
            columns |= _resolved(use, self._available(table, mode), place, mode)
        return columns

    def cut_columns(self) -> dict[str, set[str]]:
        """Return, by table, the columns that the selections need."""
        selections = self._analysis.selections
        tables: list[str] = sorted({selection.table for selection in selections.values()})
        for table, mode in product(tables, self._analysis.mode_ids):
            self._available(table, mode)  # refuses a mode that no tree holds
        read = {table: set(candidates.COMMON) for table in tables}
        for use in _cut_uses(self._analysis):
            read[selections[use.selection].table] |= self.columns(use)
        return read


def _resolved(use: Use, offered: set[str], place: str, mode: str) -> set[str]:
    for name in offered.intersection(use.parameters):
        raise SettingError(use.key, f"a column is named {name}; rename the parameter")
    try:
        known = offered | {*use.parameters} if use.parameters else offered
        return parse(use.formula).columns(known) - {*use.parameters}
    except ValueError as error:
        purpose = f". {use.purpose}" if use.purpose else ""
        hint = " (data have no truth columns)" if place.endswith(DATA) else ""
        raise SettingError(
            use.key, f"in {place}{hint}, for the mode {mode}: the column {error}{purpose}"
        ) from None
