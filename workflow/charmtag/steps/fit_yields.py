"""Fit one kind of spectrum: single tags, double tags, a purity, or a signal without tags."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, spectrum_uses
from charmtag.core.arrays import Table
from charmtag.core.errors import FitError, warn
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS
from charmtag.formats.results import read_tables, write_json
from charmtag.formats.subsets import passing, subset
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.results.blinding import Blinding
from charmtag.results.records import Origin
from charmtag.selection.settings import Cut
from charmtag.steps.select import Select
from charmtag.yields.blinded import blinded_fit
from charmtag.yields.repeats import variance_factor, with_variance_factor
from charmtag.yields.results import YieldFit, YieldFits
from charmtag.yields.settings import SpectrumSettings

Fits = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class StepSettings:
    kind: str
    spectrum: SpectrumSettings
    windows: list[Cut | None]  # one for each axis
    mode_ids: dict[str, int]
    energy_groups: dict[str, list[float]]
    samples: list[str]
    cp_tags: dict[str, list[int]]  # the modes of each CP
    symmetric_modes: list[int]  # the tags that are the signal's own decay
    for_efficiencies: bool
    blinding: Blinding | None
    data: Origin


@dataclass(frozen=True)
class FitYields(VariedStage):
    kind: str

    OUTPUTS = {"fits": "results/{analysis}/yields/{kind}.json"}
    NEEDS = READS_TABLES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal, kind) for kind in signal.analysis.yields.spectra]

    @classmethod
    def of_kinds(cls, signal: Signal, *kinds: str) -> list[str]:
        """Return the files of those among these fits that a signal has."""
        spectra = signal.analysis.yields.spectra
        return [cls(signal, kind).output() for kind in kinds if kind in spectra]

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        for kind, spectrum in analysis.yields.spectra.items():
            key, selection = ("yields", kind), spectrum.selection
            if sample in (DATA, INCLUSIVE_MC, *spectrum.shape_samples):
                yield from spectrum_uses(analysis, kind, sample == spectrum.signal.sample)
            for label, peak in spectrum.peaking.items():
                for formula in (peak.keep, peak.relative_to):
                    if formula is not None and sample == peak.sample:
                        yield Use((*key, "peaking", label), selection, formula, peak.modes)
            for label, factor in spectrum.factors.items():
                for formula in (factor.keep, factor.numerator, factor.denominator):
                    if sample == factor.sample:
                        yield Use((*key, "factors", label), selection, formula)

    @property
    def part(self) -> Part:
        return "amplitude" if self.kind == "purity" else "branching"

    @property
    def _samples(self) -> list[str]:
        spectrum = self.analysis.yields.spectra[self.kind]
        samples = {DATA, *spectrum.shape_samples}
        if self.analysis.has_branching and (self.kind == SINGLE_TAGS or spectrum.second):
            samples.add(INCLUSIVE_MC if self.kind == SINGLE_TAGS else SIGNAL_MC)
        return sorted(samples)

    def inputs(self) -> Paths:
        return Select.tables(self.signal, self._samples)

    def settings(self) -> StepSettings:
        analysis, ids = self.analysis, self.analysis.mode_ids
        spectrum = analysis.yields.spectra[self.kind]
        cp_tags = analysis.cp_tags if self.kind == analysis.signal_kind else {}
        return StepSettings(
            self.kind,
            spectrum.without_labels(),
            self.signal.windows(spectrum),
            ids,
            analysis.energy_groups,
            self._samples,
            cp_tags={cp: [ids[tag] for tag in tags] for cp, tags in cp_tags.items()},
            symmetric_modes=[ids[tag] for tag in analysis.tags_like_the_signal],
            for_efficiencies=analysis.has_branching,
            blinding=None if self.kind == SINGLE_TAGS else self.signal.blinding,
            data=self.signal.origin,
        )


def _by_group(job: Job[StepSettings], settings: SpectrumSettings, tables: dict[str, Table]) -> Fits:
    from charmtag.yields.measure import measure

    cuts, is_tag = job.settings.windows, job.settings.kind == SINGLE_TAGS
    for group, energies in job.settings.energy_groups.items():
        for mode, mode_id in (job.settings.mode_ids if is_tag else {None: None}).items():
            samples = {key: subset(table, energies, mode_id) for key, table in tables.items()}
            windows = [cut.window_of(mode) if cut else None for cut in cuts]
            for sample in (
                [DATA, INCLUSIVE_MC] if is_tag and job.settings.for_efficiencies else [DATA]
            ):
                names = {"sample": sample, "group": group, "mode": mode}
                yield names | measure(settings, samples, sample, windows, mode)


def _of_the_signal(
    job: Job[StepSettings], settings: SpectrumSettings, tables: dict[str, Table]
) -> Fits:
    """Fit the signal against the ordinary tags, then against each kind of CP tag."""
    from charmtag.yields.measure import Measurement

    windows = [cut.window if cut else None for cut in job.settings.windows]
    cp_ids = [own for ids in job.settings.cp_tags.values() for own in ids]
    parts: dict[str | None, str] = {
        None: f"({settings.keep}) && mode not in {cp_ids}" if cp_ids else settings.keep
    }
    parts |= {group: f"mode in {ids}" for group, ids in job.settings.cp_tags.items()}
    has_fixed_peak = any(own.size == "fixed" for own in settings.peaking.values())
    names = {"sample": DATA, "group": None, "mode": None}
    try:
        measurement, extra = Measurement(settings, tables, DATA, windows), {}
        if settings.second and job.settings.for_efficiencies:
            plain = settings.model_copy(update={"gaussians": 0})
            extra["responses"] = Measurement(plain, tables, DATA, windows).responses(
                tables[SIGNAL_MC]
            )
    except FitError as error:
        yield names | {"valid": False, "problem": str(error)}
        return
    for group, keep in parts.items():
        if cp_ids and has_fixed_peak:  # each part has only its own share of that
            measurement = Measurement(
                settings.model_copy(update={"keep": keep}), tables, DATA, windows
            )
        data = passing(tables[DATA], keep)
        repeats = variance_factor(measurement.in_windows(data), job.settings.symmetric_modes)
        fit = with_variance_factor(measurement.fit(data), repeats)
        yield names | (extra if group is None else {"group": group}) | fit


def run(job: Job[StepSettings]) -> None:
    settings = job.settings.spectrum
    name = settings.selection
    tables = {key: read_tables(job.input(key), name)[name] for key in job.settings.samples}
    is_grouped = job.settings.kind in (SINGLE_TAGS, "purity")
    found = (_by_group if is_grouped else _of_the_signal)(job, settings, tables)
    fits = [YieldFit.model_validate(fit) for fit in found]
    for fit in fits:
        if count := fit.beyond_endpoint:
            warn(f"{fit.name}: {count} candidates lie past the ARGUS endpoint, and are left out")
        for peak, count in fit.peaks_without_mc.items():
            fate = "taken as flat" if settings.replaces_smooth_background(peak) else "left out"
            warn(f"{fit.name}: {count} MC candidates give {peak} no shape, so it is {fate}")
    if blinding := job.settings.blinding:
        scaling = ["signal", *(k for k, own in settings.peaking.items() if own.size == "relative")]
        fits = [blinded_fit(fit, blinding, scaling, job.settings.kind == "purity") for fit in fits]
    write_json(job.output("fits"), YieldFits(data=job.settings.data, fits=fits))
