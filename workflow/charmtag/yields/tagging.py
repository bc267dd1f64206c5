"""The fits of an analysis: one for each energy group and tag mode, or one for each kind of tag."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from charmtag.core.arrays import Table
from charmtag.core.errors import FitError, warn
from charmtag.formats.candidates import DATA, SIGNAL_MC
from charmtag.formats.subsets import passing, subset
from charmtag.yields.measure import Measurement, measure
from charmtag.yields.model.components import Windows
from charmtag.yields.repeats import variance_factor, with_variance_factor
from charmtag.yields.results import YieldFit
from charmtag.yields.settings import SpectrumSettings


def by_group(
    settings: SpectrumSettings,
    tables: Mapping[str, Table],
    fitted: Sequence[str],
    energy_groups: Mapping[str, Sequence[float]],
    modes: Collection[tuple[str | None, tuple[int | None, Windows]]],
) -> Iterator[YieldFit]:
    """Fit each of the samples `fitted`. `modes` pairs names with ids and windows; None is all."""
    for group, energies in energy_groups.items():
        for mode, (mode_id, windows) in modes:
            samples = {key: subset(table, energies, mode_id) for key, table in tables.items()}
            for sample in fitted:
                fit = measure(settings, samples, sample, windows, mode)
                yield fit.replace(sample=sample, group=group, mode=mode)


def of_the_signal(
    settings: SpectrumSettings,
    tables: Mapping[str, Table],
    windows: Windows,
    cp_tags: Mapping[str, list[int]],
    symmetric_modes: Sequence[int],
    for_efficiencies: bool,
) -> Iterator[YieldFit]:
    """Fit the signal against the ordinary tags, then against each kind of CP tag.

    `cp_tags` has the modes' ids by their CP, and `symmetric_modes` those that are the signal's own
    decay. `for_efficiencies`, a fit of two M_BC also gets its responses.
    """
    cp_ids = [mode_id for ids in cp_tags.values() for mode_id in ids]
    parts: dict[str | None, str] = {
        None: f"({settings.keep}) && mode not in {cp_ids}" if cp_ids else settings.keep
    }
    parts |= {group: f"mode in {ids}" for group, ids in cp_tags.items()}
    has_fixed_peak = any(peak.size == "fixed" for peak in settings.peaking.values())
    try:
        measurement, responses = Measurement(settings, tables, DATA, windows), None
        if settings.is_two_mbc and for_efficiencies:
            plain = Measurement(settings.for_signal_mc(), tables, SIGNAL_MC, windows)
            responses = np.array(plain.responses(tables[SIGNAL_MC]))
    except FitError as error:
        yield YieldFit(sample=DATA, group=None, mode=None, valid=False, problem=str(error))
        return
    for group, keep in parts.items():
        if cp_ids and has_fixed_peak:  # each part has only its own share of that
            part = settings.model_copy(update={"keep": keep})
            measurement = Measurement(part, tables, DATA, windows)
        data = passing(tables[DATA], keep)
        repeats = variance_factor(measurement.in_windows(data), symmetric_modes)
        fit = with_variance_factor(measurement.fit(data), repeats)
        fit = fit.replace(sample=DATA, group=group, mode=None)
        yield fit if group or responses is None else fit.replace(responses=responses)


def warn_of(fit: YieldFit, settings: SpectrumSettings) -> None:
    if count := fit.beyond_endpoint:
        warn(f"{fit.name}: {count} candidates lie past the ARGUS endpoint, and are left out")
    for peak, count in fit.peaks_without_mc.items():
        fate = "taken as flat" if settings.replaces_smooth_background(peak) else "left out"
        warn(f"{fit.name}: {count} MC candidates give {peak} no shape, so it is {fate}")
