"""Each signal's analysis within its project, with the facts that several stages need."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

from charmtag.config.analysis import Analysis
from charmtag.config.project import Project
from charmtag.config.shared_tags import tag_digest
from charmtag.config.splits import modes_with_flavour
from charmtag.core.errors import InputError, suggest
from charmtag.formats.subsets import CountedCandidates
from charmtag.results.blinding import Blinding
from charmtag.results.records import Origin
from charmtag.selection.settings import Cut
from charmtag.simulation import plan
from charmtag.simulation.settings import Dataset, ForcedSample, ReplacedDecay
from charmtag.yields.named.categories import CategoryRows, FitSetup
from charmtag.yields.named.settings import NamedFit
from charmtag.yields.settings import SpectrumSettings

CANDIDATES = "results/{analysis}/candidates/{sample}/{chunk}.root"


@dataclass(frozen=True, eq=False)
class Signal:
    """`folder` is its place below results/: NAME, or NAME/SIGNAL in an analysis of several.

    In a variation, `analysis` is the varied one, and it reads the candidates of `source`.
    """

    project: Project
    folder: str
    analysis: Analysis
    source: "Signal | None" = None

    @property
    def name(self) -> str:
        return self.folder.rpartition("/")[2]

    @property
    def seed(self) -> int:
        return self.project.seed

    @property
    def origin(self) -> Origin:
        return "toy" if self.analysis.is_toy else "user"

    @property
    def blinding(self) -> Blinding | None:
        if self.analysis.blind is False:
            return None
        is_search = self.analysis.branching.limit is not None
        return Blinding(str(self.analysis.blind), self.folder, is_search)

    @property
    def partners(self) -> list["Signal"]:
        """The other signals of its amplitude fit, without any variation."""
        project = self.project
        return [Signal(project, k, project.signals[k]) for k in project.partners_of(self.folder)]

    @property
    def shares_tags(self) -> bool:
        """Whether, without any variation, another signal has the same single-tag fits."""
        return self.folder in self.project.tag_digests

    @cached_property
    def tag_digest(self) -> str | None:
        return tag_digest(self.analysis)

    @property
    def modes_with_flavour(self) -> dict[str, int]:
        return modes_with_flavour(self.analysis)

    @property
    def dataset(self) -> Dataset:
        return self.project.datasets[str(self.analysis.dataset)]

    @property
    def forced_sample(self) -> ForcedSample:
        assert self.analysis.signal_mc is not None
        return self.analysis.signal_mc

    @property
    def truth(self) -> ReplacedDecay | None:
        """How the toy data generate the signal, unless the decay table does."""
        for replaced in self.dataset.decays.values() if self.analysis.is_toy else ():
            decay = self.forced_sample.decay
            if replaced.decay.same_as(decay) or replaced.decay.same_as(decay.conjugate()):
                return replaced
        return None

    def toy_jobs(self, sample: str) -> list[list[plan.Block]]:
        """Return the blocks of events that each job of a toy sample generates."""
        if (forced := self.analysis.forced_samples.get(sample)) is None:
            return plan.inclusive_jobs(self.dataset, sample)
        counts = plan.forced_counts(self.dataset, forced, self.analysis.energies)
        return plan.jobs(counts, self.dataset.events_per_job)

    @cached_property  # each job asks, and patterns are slow to expand
    def ntuple_jobs(self) -> dict[str, list[list[Path]]]:
        """For each sample, the files that each job imports. Toy data have none."""
        if self.source:
            return self.source.ntuple_jobs
        ntuples, jobs = self.analysis.ntuples, {}
        for sample in self.analysis.samples if ntuples else ():
            assert ntuples is not None
            paths, size = ntuples.samples[sample].paths(), ntuples.files_per_job
            jobs[sample] = [paths[start : start + size] for start in range(0, len(paths), size)]
        return jobs

    def candidates(self, sample: str) -> list[str]:
        """Return the paths of a sample's candidate files."""
        if self.source:
            return self.source.candidates(sample)
        jobs = self.toy_jobs(sample) if self.analysis.is_toy else self.ntuple_jobs.get(sample, [])
        return [
            CANDIDATES.format(analysis=self.folder, sample=sample, chunk=chunk)
            for chunk in range(len(jobs))
        ]

    @property
    def pairs(self) -> dict[float, float]:
        """The number of meson pairs in the data at each energy, where no tags count them."""
        analysis = self.analysis
        if analysis.tags or analysis.branching.pairs:
            stated = analysis.branching.pairs.items()
            return {energy: count for energy, count in stated if energy in analysis.energies}
        counts = plan.inclusive_counts(self.dataset, 1)
        return {energy: counts[self.forced_sample.process, energy] for energy in analysis.energies}

    @property
    def given_purities(self) -> dict[str, dict[str, float]]:
        """The purity of each energy group, if the config states it in place of a fit."""
        sample = self.analysis.amplitude and self.analysis.amplitude.sample
        if not sample:
            return {}
        groups = self.analysis.energy_groups
        return {group: sample.purity_of(group) for group in groups}

    def windows(self, spectrum: SpectrumSettings) -> list[Cut | None]:
        """Return, for each axis of a fit, the cut within which its yield counts."""
        return [self.analysis.cuts.get(axis.window or "") for axis in spectrum.axes]

    @property
    def counted(self) -> dict[str, CountedCandidates]:
        """Which candidates the "signal" yield counts, and which an "amplitude" fit takes."""
        analysis = self.analysis
        counted = {
            purpose: self._counted_by(analysis.yields.spectra[kind])
            for purpose, kind in {"signal": analysis.signal_kind, "amplitude": "purity"}.items()
            if kind in analysis.yields.spectra
        }
        if given := analysis.amplitude and analysis.amplitude.sample:
            counted["amplitude"] = CountedCandidates(
                given.selection, [], ["true"], given.signal, given.keep
            )
        if name := analysis.amplitude_sweights:
            fit, keep = analysis.fits[name], counted["amplitude"].keep
            counted["amplitude"] = counted["amplitude"]._replace(
                windows=[(axis.variable, axis.range) for axis in fit.axes],
                keep=f"({keep}) && ({fit.covered})",
            )
        return counted

    def named_fit(self, name: str) -> NamedFit:
        """Refuse a target of a fit that this signal lacks, or that would lift its blinding."""
        fits = self.analysis.open_fits
        if name in self.analysis.fits and name not in fits:
            raise InputError(
                f"{self.folder}: fits.{name} could show the blind signal; lift blind first"
            )
        if name not in fits:
            raise InputError(f"{self.folder} has no fit '{name}'; {suggest(name, fits)}")
        return fits[name]

    def fit_setup(self, name: str, **unused: object) -> FitSetup:
        """Return a named fit with its categories. `unused` resets keys that a step ignores."""
        analysis, fit = self.analysis, self.named_fit(name)
        cp_tags = {tag for tags in analysis.cp_tags.values() for tag in tags}
        modes = [m for m in analysis.mode_ids if not (fit.branching_fraction and m in cp_tags)]
        is_by_energy = fit.categories in ("energy", "tag_and_energy")
        cuts = {label: category.keep for label, category in fit.stated_categories.items()}
        parts = {}
        for (group, energies), mode, (label, keep) in product(
            (analysis.energy_groups if is_by_energy else {"": analysis.energies}).items(),
            modes if fit.is_by_tag else [None],
            (cuts or {"": "true"}).items(),
        ):
            ids = [analysis.mode_ids[tag] for tag in ([mode] if mode else modes)]
            windows = [cut.window_of(mode) if cut else None for cut in self.windows(fit)]
            category = "_".join(filter(None, [group, mode, label]))
            parts[category] = CategoryRows(energies, ids, keep, mode, windows)
        settings = fit.without_labels().model_copy(update=unused)
        return FitSetup(name, settings, parts, analysis.energy_groups, analysis.mode_ids)

    def _counted_by(self, spectrum: SpectrumSettings) -> CountedCandidates:
        windows = [
            (axis.variable, (cut and cut.window) or axis.range)
            for axis, cut in zip(spectrum.axes, self.windows(spectrum), strict=True)
        ]
        regions = [region.keep for region in spectrum.regions.values()] or ["true"]
        return CountedCandidates(
            spectrum.selection, windows, regions, spectrum.signal.keep, spectrum.keep
        )


class Pipeline:
    """A project with its signals, by their folders."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.signals = {
            folder: Signal(project, folder, analysis)
            for folder, analysis in project.signals.items()
        }

    def signals_of(self, *names: str) -> list[Signal]:
        """Return the signals of these analyses. A name may also be one signal's folder."""
        return [self.signals[folder] for name in names for folder in self.project.signals_of(name)]

    def readers(self, dataset: str) -> list[Signal]:
        """Return the signals that are analysed in a toy dataset."""
        return [
            signal
            for signal in self.signals.values()
            if signal.analysis.is_toy and signal.analysis.dataset == dataset
        ]
