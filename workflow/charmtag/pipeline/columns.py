"""The columns that an analysis reads from a sample: those of its cuts, and of all later stages."""

from collections.abc import Iterable
from typing import NamedTuple

from charmtag.config.analysis import Analysis
from charmtag.config.columns import ColumnResolver, Use, optimiser_uses
from charmtag.core.errors import require_known
from charmtag.formats.candidates import COMMON, INCLUSIVE_MC, SIGNAL_MC
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import SignalStage, declared_stages
from charmtag.selection.settings import Reading


class SampleColumns(NamedTuple):
    read: dict[str, list[str]]  # from each table of candidates
    kept: dict[str, list[str]]  # of each selection, for the stages after it


def columns_for(analysis: Analysis, sample: str, later_uses: Iterable[Use]) -> SampleColumns:
    """Return the columns of the cuts, and of these formulas on the selected candidates."""
    resolver = ColumnResolver(analysis, sample)
    read, kept = resolver.cut_columns(), dict[str, set[str]]()
    for use in later_uses:
        if analysis.tags_among(use.modes):
            columns = resolver.columns(use)
            read[analysis.selections[use.selection].table] |= columns
            kept.setdefault(use.selection, set(COMMON)).update(columns)
    return SampleColumns(
        {table: sorted(columns) for table, columns in read.items()},
        {
            selection: sorted(kept[selection])
            for selection in analysis.selections
            if selection in kept
        },
    )


def sample_columns(analysis: Analysis, sample: str) -> SampleColumns:
    """Return the selection's columns, or raise SettingError for one that the sample lacks."""
    stages = (stage for stage in declared_stages() if issubclass(stage, SignalStage))
    uses = (use for stage in stages for use in stage.columns(analysis, sample))
    columns = columns_for(analysis, sample, uses)
    for name in analysis.mc_smearing if sample == SIGNAL_MC else ():
        in_use = set[str]().union(*columns.read.values())
        require_known(("mc_smearing", name), "column in use", name, in_use)
    return columns


def optimiser_columns(analysis: Analysis, sample: str) -> SampleColumns:
    """Return the same for the optimisation of cuts, which reads the candidates itself."""
    return columns_for(analysis, sample, optimiser_uses(analysis, sample))


def check_columns(analysis: Analysis) -> None:
    """Raise SettingError for a formula with a column that its sample lacks."""
    for sample in analysis.samples:
        sample_columns(analysis, sample)
        if analysis.optimised_cuts and sample in (INCLUSIVE_MC, SIGNAL_MC):
            optimiser_columns(analysis, sample)


def reading_of(signal: Signal, sample: str, columns: SampleColumns) -> Reading:
    """Return how a step reads these columns from a sample's candidates."""
    analysis = signal.analysis
    given = None if analysis.is_toy else analysis.ntuples_of(sample)
    is_by_event = getattr(given, "generated_per", None) == "event"
    doubled_tags = analysis.tags_like_the_signal if is_by_event else []
    return Reading(
        sample,
        columns.read,
        columns.kept,
        generated_counts=getattr(given, "generated_counts", {}),
        has_generated=sample in (INCLUSIVE_MC, SIGNAL_MC)
        and bool(getattr(given, "generated", True)),
        smearing=analysis.mc_smearing if sample == SIGNAL_MC else {},
        seed=signal.seed,
        ntuples=[str(path) for job in signal.ntuple_jobs.get(sample, []) for path in job],
        counted_by_event=[analysis.mode_ids[tag] for tag in doubled_tags],
    )
