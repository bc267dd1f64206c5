"""Fit one kind of spectrum: single tags, double tags, a purity, or a signal without tags."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, fit_uses
from charmtag.config.shared_tags import tag_candidates
from charmtag.core.arrays import Table
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS
from charmtag.formats.results import read_json, read_selected, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.results.blinding import Blinding
from charmtag.results.records import Origin
from charmtag.selection.settings import Cut
from charmtag.settings.documents import Tree
from charmtag.steps.select import Select
from charmtag.yields.blinded import blinded_fit
from charmtag.yields.results import YieldFit, YieldFits
from charmtag.yields.settings import SpectrumSettings

SHARED_TAGS = "results/{analysis}/shared_tags/{digest}/{fits}.json"


@dataclass(frozen=True)
class StepSettings:
    kind: str
    spectrum: SpectrumSettings
    windows: list[Cut | None]  # one for each axis
    mode_ids: dict[str, int]
    energy_groups: dict[str, list[float]]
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
    HAS_RESULTS = True
    SHARED: ClassVar[str] = SINGLE_TAGS  # the name of its file among shared tags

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
            if sample in (DATA, INCLUSIVE_MC, *spectrum.shape_samples):
                yield from fit_uses(("yields", kind), spectrum, sample)

    @property
    def part(self) -> Part:
        return "amplitude" if self.kind == "purity" else "branching"

    @property
    def samples(self) -> list[str]:
        spectrum = self.analysis.yields.spectra[self.kind]
        samples = {DATA, *spectrum.shape_samples}
        if self.analysis.has_branching and (self.kind == SINGLE_TAGS or spectrum.is_two_mbc):
            samples.add(INCLUSIVE_MC if self.kind == SINGLE_TAGS else SIGNAL_MC)
        return sorted(samples)

    def inputs(self) -> Paths:
        if self.signal.source is None and (shared := self.shared_file(self.signal)):
            return {"shared": [shared]}
        return Select.tables(self.signal, self.samples)

    def shared_file(self, nominal: Signal) -> str | None:
        """Return the file of single-tag fits that serves other signals too, if there is one.

        `nominal` is this job's signal without any variation. The file's name follows from the
        settings, so variations share it too, unless they have tag candidates of their own.
        """
        if self.kind != SINGLE_TAGS or not (nominal.shares_tags and self.signal.tag_digest):
            return None
        if self.signal.source and tag_candidates(self.analysis) != tag_candidates(nominal.analysis):
            return None
        analysis = nominal.folder.partition("/")[0]
        return SHARED_TAGS.format(
            analysis=analysis, digest=self.signal.tag_digest, fits=self.SHARED
        )

    def job_in_variation(self, nominal: Signal) -> tuple[Job[Tree], Paths]:
        shared = self.shared_file(nominal)
        return self.job(inputs={"shared": [shared]} if shared else None), {}

    def settings(self) -> StepSettings:
        analysis, ids = self.analysis, self.analysis.mode_ids
        spectrum = analysis.yields.spectra[self.kind]
        if self.kind == analysis.signal_kind and (limit := analysis.branching.limit):
            profile = "cls" if limit.method == "cls" else True
            spectrum = spectrum.model_copy(update={"profile": profile})
        cp_tags = analysis.cp_tags if self.kind == analysis.signal_kind else {}
        symmetric = [] if self.kind == SINGLE_TAGS else analysis.tags_like_the_signal
        return StepSettings(
            self.kind,
            spectrum.without_labels(),
            self.signal.windows(spectrum),
            ids,
            analysis.energy_groups,
            cp_tags={cp: [ids[tag] for tag in tags] for cp, tags in cp_tags.items()},
            symmetric_modes=[ids[tag] for tag in symmetric],
            for_efficiencies=analysis.has_branching,
            blinding=None if self.kind == SINGLE_TAGS else self.signal.blinding,
            data=self.signal.origin,
        )


def fitted(settings: StepSettings, tables: Mapping[str, Table]) -> list[YieldFit]:
    """Return the fits to the selected `tables`, which are by sample. None of them is blind yet."""
    from charmtag.yields.tagging import by_group, of_the_signal, warn_of

    spectrum = settings.spectrum
    if settings.kind == SINGLE_TAGS:
        samples = [DATA, INCLUSIVE_MC] if settings.for_efficiencies else [DATA]
        modes = {
            mode: (k, windows_of(settings.windows, mode)) for mode, k in settings.mode_ids.items()
        }
        found = by_group(spectrum, tables, samples, settings.energy_groups, modes.items())
    elif settings.kind == "purity":
        all_modes = [(None, (None, windows_of(settings.windows, None)))]
        found = by_group(spectrum, tables, [DATA], settings.energy_groups, all_modes)
    else:
        found = of_the_signal(
            spectrum,
            tables,
            windows_of(settings.windows, None),
            settings.cp_tags,
            settings.symmetric_modes,
            settings.for_efficiencies,
        )
    fits = list(found)
    for fit in fits:
        warn_of(fit, spectrum)
    return fits


def run(job: Job[StepSettings]) -> None:
    settings, spectrum = job.settings, job.settings.spectrum
    if job.inputs.get("shared"):
        write_json(job.output("fits"), read_json(job.input("shared")))
        return
    fits = fitted(settings, read_selected(job.inputs, spectrum.selection))
    if blinding := settings.blinding:
        scaling, is_purity = spectrum.scaling_components, settings.kind == "purity"
        fits = [blinded_fit(fit, blinding, scaling, is_purity) for fit in fits]
    write_json(job.output("fits"), YieldFits(data=settings.data, fits=fits))


def windows_of(cuts: list[Cut | None], mode: str | None) -> list[tuple[float, float] | None]:
    return [cut.window_of(mode) if cut else None for cut in cuts]
