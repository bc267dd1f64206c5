"""Checks that the named fits suit the rest of their analysis."""

from charmtag.config.analysis import Analysis
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.formats.candidates import COMMON
from charmtag.stats.weights import SWEIGHT
from charmtag.yields.named.settings import NamedFit
from charmtag.yields.settings import SpectrumSettings, Yields


def check_named_fits(analysis: Analysis) -> None:
    for name, fit in analysis.fits.items():
        if name in Yields.model_fields:
            raise SettingError(("fits", name), "a fit under yields has this name; choose another")
        if fit.is_by_tag and not analysis.tags:
            raise SettingError(("fits", name, "categories"), "there are no tags; write energy")
        for column in fit.sweighted:
            if column in COMMON or column.startswith(SWEIGHT):
                raise SettingError(
                    ("fits", name, "sweighted", column), "the file has this already; rename it"
                )
        if fit.branching_fraction:
            checked_at(("fits", name, "branching_fraction"), _check_shared_rate, analysis, fit)
    if name := analysis.amplitude_sweights or "":
        checked_at(("amplitude", "sample", "sweights"), _check_sweights, analysis, name)


def _counted(fit: SpectrumSettings) -> dict[str, object]:
    axes = [(axis.variable, axis.window or axis.range) for axis in fit.axes]
    return {"selection": fit.selection, "keep": fit.keep, "variable, range or window": axes}


def _check_shared_rate(analysis: Analysis, fit: NamedFit) -> None:
    """The efficiencies are those of the signal's summed fit, so this one must count the same."""
    if not analysis.has_branching:
        raise ValueError("this needs the efficiencies; add branching, or remove it")
    summed, place = analysis.signal_fit, f"yields.{analysis.signal_kind}"
    if summed.regions or summed.is_two_mbc:
        raise ValueError(
            f"the efficiencies of {place} include its sidebands or responses; remove it"
        )
    if analysis.tags_like_the_signal:
        raise ValueError(
            f"the tag {analysis.tags_like_the_signal[0]} is the signal's own decay, so events "
            "would count twice; drop that tag, or remove this"
        )
    for key, value in _counted(summed).items():
        if _counted(fit)[key] != value:
            raise ValueError(
                f"its {key} must be that of {place}; write like: {analysis.signal_kind}"
            )


def _check_sweights(analysis: Analysis, name: str) -> None:
    require_known((), "named fit", name, analysis.fits)
    if analysis.fits[name].selection != analysis.amplitude_selection:
        raise ValueError(f"fits.{name} has another selection; give both the same")
    if analysis.blind is not False:
        raise ValueError("they would show a blind yield; use a purity fit until that is lifted")
    if analysis.toys:
        raise ValueError("the amplitude fit's toys have no mass to take sWeights from; remove toys")
