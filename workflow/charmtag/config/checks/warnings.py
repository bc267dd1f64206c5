"""Settings that are allowed, but that often give a wrong result."""

from collections.abc import Iterator

from charmtag.config.analysis import Analysis
from charmtag.core.units import doubts_about_phase
from charmtag.formats.candidates import sample_key
from charmtag.simulation.settings import Dataset

_WIDEST_SMEARING = 0.5  # GeV


def warnings_about_dataset(dataset: Dataset) -> Iterator[str]:
    """Yield warnings, each of which starts with its key in the dataset."""
    for name, decay in dataset.decays.items():
        if decay.model:
            yield from (f"decays.{name}.model.{text}" for text in decay.model.warnings())


def warnings_about(analysis: Analysis) -> Iterator[str]:
    """Yield warnings, each of which starts with its key in the analysis."""
    for name, sample in analysis.forced_samples.items():
        if sample.model:
            yield from (f"{sample_key(name)}.model.{text}" for text in sample.model.warnings())
    if model := analysis.ntuples and getattr(analysis.ntuples.signal_mc, "generated_with", None):
        yield from (f"ntuples.signal_mc.generated_with.{text}" for text in model.warnings())
    if analysis.amplitude:
        yield from (f"amplitude.model.{text}" for text in analysis.amplitude.model.warnings())
        for name, resonance in analysis.amplitude.model_building.candidates.resonances.items():
            key = f"amplitude.model_building.candidates.resonances.{name}"
            yield from (f"{key}.{text}" for text in resonance.unit_warnings())
    signal_mc = analysis.ntuples and analysis.ntuples.signal_mc
    if analysis.has_branching and signal_mc and not signal_mc.generated_per:
        for tag in analysis.tags_like_the_signal:
            yield (
                f"ntuples.signal_mc: the signal is also the tag {tag}, so each of its events holds "
                "two tag decays, and the generated count is taken to count both; add "
                "generated_per: event if it counts events, or else generated_per: decay"
            )
    for name, check in analysis.checks.items():
        if check.split == "charge" and analysis.branching.tag_table:
            yield (
                f"checks.{name}: branching.tag_table is not split by charge, so an asymmetry of "
                "the tags would look like one of the signal; fit the single tags instead"
            )
    for kind, spectrum in analysis.yields.spectra.items():
        if len(candidates := spectrum.possible_signal_regions) > 1:
            yield (
                f"yields.{kind}.regions: {' and '.join(candidates)} have the factor 1, and the "
                "first is taken for the signal region; name that one signal_region"
            )
    for name in (name for name in analysis.fits if name not in analysis.open_fits):
        yield f"fits.{name}: it could show the blind signal, so it runs once the blinding is lifted"
    for column, smearing in analysis.mc_smearing.items():
        size = max(smearing.width, abs(smearing.shift))
        if column.endswith(("_mass", "_mbc", "_mrec", "_delta_e")) and size >= _WIDEST_SMEARING:
            yield f"mc_smearing.{column}: {size:g} looks like MeV; write it in GeV"
    for name, (phase, *_) in analysis.published.phases.items() if analysis.published else ():
        yield from (f"published.phases.{name}: {text}" for text in doubts_about_phase(phase))
