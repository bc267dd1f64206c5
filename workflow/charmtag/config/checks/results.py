"""What the results, the toy studies and the systematics need of the rest of an analysis."""

from charmtag.config.analysis import Analysis
from charmtag.config.splits import modes_with_flavour, parts_of
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.formats.candidates import SINGLE_TAGS
from charmtag.physics.particles import conjugate
from charmtag.systematics.settings import Source
from charmtag.toys.settings import YieldStudy


def check_results(analysis: Analysis) -> None:
    """Raise SettingError if the branching fraction, a toy study or a systematic lacks an input."""
    if analysis.has_branching:
        checked_at(("branching",), _check_branching, analysis)
    if analysis.branching.asymmetry:
        _check_asymmetry(analysis)
    if analysis.toys and not analysis.amplitude:
        raise SettingError(("toys",), "these are toys of an amplitude fit; write yield_toys")
    if analysis.amplitude and (bias := analysis.amplitude.bias_correction):
        require_known(
            ("amplitude", "bias_correction", "study"), "toy study", bias.study, analysis.toys
        )
    for name, study in analysis.yield_toys.items():
        if name in analysis.toys:
            raise SettingError(("yield_toys", name), "another study has this name; rename it")
        checked_at(("yield_toys", name), _check_study, analysis, study)
    counted: dict[tuple[str, str | None], str] = {}
    for name, source in analysis.systematics.items():
        checked_at(("systematics", name), _check_source, analysis, source)
        if source.computed and counted.setdefault((source.computed, source.study), name) != name:
            first = counted[source.computed, source.study]
            raise SettingError(("systematics", name), f"{first} counts this already; remove one")
    for name, check in analysis.checks.items():
        if len(parts_of(analysis, check.split)) < 2 or analysis.branching.limit:
            raise SettingError(("checks", name), "there is nothing to compare; remove the check")


def _check_branching(analysis: Analysis) -> None:
    settings, model = analysis.branching, analysis.amplitude and analysis.amplitude.model
    for name, process in settings.intermediate.items():
        known = [*model.amplitudes, *model.groups] if model else []
        require_known(
            ("intermediate", name, "fraction"), "amplitude or group", process.fraction, known
        )
    if settings.dalitz and model:
        raise SettingError(("dalitz",), "the amplitude fit reweights the MC already; remove one")
    if settings.limit and model:
        raise SettingError(("limit",), "a search has no amplitude fit; remove one")
    if settings.pairs and analysis.tags:
        raise SettingError(("pairs",), "the tags count the mesons; remove this")
    if not analysis.tags and (settings.pairs or not analysis.is_toy):
        for energy in (energy for energy in analysis.energies if energy not in settings.pairs):
            raise SettingError(("pairs",), f"there is no number of pairs at {energy}; add it")
    if coherence := settings.coherence:
        if not analysis.tags:
            raise SettingError(("coherence",), "this corrects double tags; remove it")
        for tag in (tag for tag in analysis.tags if tag not in coherence.tags):
            raise SettingError(("coherence", "tags"), f"there is no C for {tag}; add it")
        if len(analysis.cp_modes) == len(analysis.tags):
            raise SettingError(("coherence", "tags"), "all tags are CP tags; add a flavour tag")
        if coherence.cp_even_fraction is None and len(analysis.cp_tags) < 2:
            raise SettingError(
                ("coherence",), "give cp_even_fraction, or use tags with C of 1 and -1"
            )


def _check_asymmetry(analysis: Analysis) -> None:
    key = ("branching", "asymmetry")
    if analysis.branching.limit:
        raise SettingError(key, "a search has no asymmetry; remove this or limit")
    if analysis.branching.tag_table:
        message = "tag_table is not split by charge; fit the tags with yields.single_tags instead"
        raise SettingError(key, message)
    if not modes_with_flavour(analysis):
        fault = "every tag is a CP tag or" if analysis.tags else "the signal is"
        raise SettingError(
            key, f"{fault} its own conjugate, which cannot tell the flavour; add a flavour tag"
        )
    for kind in (kind for kind in analysis.yields.spectra if kind != "purity"):
        for name, peak in analysis.yields.spectra[kind].peaking.items():
            if not (isinstance(peak.size, str) or peak.is_floating or peak.is_relative):
                raise SettingError(
                    ("yields", kind, "peaking", name, "size"),
                    "branching.asymmetry fits each charge alone, and a stated size is that of "
                    "both; write fixed, relative or floating",
                )


def _check_study(analysis: Analysis, study: YieldStudy) -> None:
    require_known(("fit",), "fit", study.fit, analysis.yields.spectra)
    if (study.fit == SINGLE_TAGS) != (study.mode is not None):
        raise SettingError(("mode",), "name one for single_tags, and only there")
    if study.mode is not None:
        require_known(("mode",), "tag", study.mode, analysis.tags)
    spectrum = analysis.yields.spectra[study.fit]
    has_mc = all(peak.keep is not None for peak in spectrum.peaking.values())
    if study.injected and (study.mode or spectrum.regions or not has_mc):
        raise SettingError(
            ("injected",), "this needs a signal fit without regions, and MC for each peak"
        )


def _check_source(analysis: Analysis, source: Source) -> None:
    if source.computed == "fit_bias":
        require_known(("study",), "toy study", str(source.study), analysis.toys)
    elif source.computed == "method_bias":
        usable = [
            name
            for name, study in analysis.yield_toys.items()
            if study.fit == analysis.signal_kind and not study.injected
        ]
        require_known(("study",), "resampled study of the signal fit", str(source.study), usable)
    if source.rule == "largest_limit" and not analysis.branching.limit:
        raise SettingError(("rule",), "this signal has no limit; choose another rule")
    if source.affects == "amplitude" and not analysis.amplitude:
        raise SettingError(("affects",), "there is no amplitude fit; remove this")
    keys = list(source.quoted) if isinstance(source.quoted, dict) else []
    for key in keys:
        if key not in analysis.tag_modes:
            partner = checked_at(("quoted", key), conjugate, key)
            if partner != key and partner in keys:
                raise SettingError(("quoted", key), "both charges count already; list one")
