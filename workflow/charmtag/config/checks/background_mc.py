"""Checks of an analysis's MC samples of single backgrounds, and of the settings that read them."""

from charmtag.config.analysis import Analysis, Key
from charmtag.core.errors import SettingError, require_known
from charmtag.formats.candidates import BACKGROUND_MC, INCLUSIVE_MC, SAMPLES, SIGNAL_MC


def check_background_mc(analysis: Analysis) -> None:
    """Raise SettingError for a sample that cannot be made, or that cannot serve a fit."""
    for name in {*analysis.backgrounds} & {*SAMPLES}:
        within = () if analysis.is_toy else ("ntuples",)
        raise SettingError(
            (*within, BACKGROUND_MC, name), "a standard sample has this name; choose another"
        )
    for name, sample in analysis.background_mc.items() if analysis.is_toy else ():
        if sample.decay.parent != analysis.decay.parent:
            raise SettingError(
                (BACKGROUND_MC, name, sample.decay_key),
                f"it takes the signal's place; write it for {analysis.decay.parent}",
            )
    for key, fit in analysis.fits_by_key.items():
        for place, read in fit.samples_by_key.items():
            _check_sample(analysis, (*key, *place, "sample"), read)
        if fit.signal.sample in analysis.backgrounds:
            raise SettingError(
                (*key, "signal", "sample"),
                f"this is a background's MC; write {SIGNAL_MC} or {INCLUSIVE_MC}",
            )
        for name, peak in fit.peaking.items() if analysis.is_toy else ():
            if peak.sample in analysis.backgrounds and peak.size in ("fixed", "relative"):
                raise SettingError(
                    (*key, "peaking", name, "size"),
                    f"{peak.sample} is not scaled to the data; write floating, or state the size",
                )


def _check_sample(analysis: Analysis, key: Key, sample: str) -> None:
    if sample in analysis.background_mc and sample not in analysis.backgrounds:
        raise SettingError(
            key,
            f"only the toy has {sample}; add ntuples.{BACKGROUND_MC}.{sample}, "
            f"or write {INCLUSIVE_MC}",
        )
    require_known(key, "MC sample", sample, [INCLUSIVE_MC, SIGNAL_MC, *analysis.backgrounds])
