"""Each step's share of the configuration. A step reruns when its share changes, and only then.

A function is named after its step, and takes the wildcards of that step's rule.
"""

import hashlib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from charmtag.amplitude.model.schema import Model
from charmtag.config.analysis import Analysis
from charmtag.config.columns import sample_columns
from charmtag.config.doubts import doubts_about
from charmtag.config.figures import FigurePlan, has_tag_background, plot_folders
from charmtag.config.project import Project
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS
from charmtag.formats.digests import digests_of
from charmtag.formats.subsets import Counted
from charmtag.physics.particles import conjugate
from charmtag.report.settings import TEMPLATE
from charmtag.results.blinding import Blinding
from charmtag.selection.settings import Cut
from charmtag.simulation import plan
from charmtag.simulation.generator.table_fractions import ToySignal
from charmtag.simulation.settings import (
    BUNDLED_TABLES,
    Dataset,
    ForcedSample,
    Physics,
    ReplacedDecay,
)
from charmtag.yields.settings import SpectrumSettings

Slice = dict[str, Any]


def _fields(settings: Any, *names: str) -> Slice:
    return {name: getattr(settings, name) for name in names}


class Slices:
    """An `analysis` is a signal's folder. `varied` analyses take the place of the project's."""

    def __init__(self, project: Project, varied: Mapping[str, Analysis] | None = None) -> None:
        self.seed, self.datasets, self.project = project.seed, project.datasets, project
        self.analyses = {**project.signals, **(varied or {})}
        self.ntuple_jobs = cache(self._ntuple_jobs)  # each job asks, and globs are slow

    # What there is to do.

    def dataset_of(self, analysis: str) -> Dataset:
        return self.datasets[str(self.analyses[analysis].dataset)]

    def inclusive_jobs(self, dataset: str, sample: str) -> list[list[plan.Block]]:
        own = self.datasets[dataset]
        size = own.inclusive_mc_size if sample == INCLUSIVE_MC else 1.0
        return plan.jobs(plan.inclusive_counts(own, size), own.events_per_job)

    def forced_jobs(self, analysis: str) -> list[list[plan.Block]]:
        dataset = self.dataset_of(analysis)
        counts = plan.forced_counts(
            dataset, self._forced(analysis), self.analyses[analysis].energies
        )
        return plan.jobs(counts, dataset.events_per_job)

    def readers(self, dataset: str) -> list[str]:
        return [
            name for name, own in self.analyses.items() if own.is_toy and own.dataset == dataset
        ]

    def _ntuple_jobs(self, analysis: str, sample: str) -> list[list[Path]]:
        ntuples = self.analyses[analysis].ntuples
        assert ntuples is not None
        paths, size = getattr(ntuples, sample).paths(), ntuples.files_per_job
        return [paths[start : start + size] for start in range(0, len(paths), size)]

    def chunks(self, analysis: str, sample: str) -> range:
        own = self.analyses[analysis]
        if sample not in own.samples:
            return range(0)
        if not own.is_toy:
            return range(len(self.ntuple_jobs(analysis, sample)))
        if sample == SIGNAL_MC:
            return range(len(self.forced_jobs(analysis)))
        return range(len(self.inclusive_jobs(str(own.dataset), sample)))

    def truth(self, analysis: str) -> ReplacedDecay | None:
        """Return how the toy data generate the signal, unless the decay table does."""
        own = self.analyses[analysis]
        for each in self.dataset_of(analysis).decays.values() if own.is_toy else ():
            signal = self._forced(analysis).decay
            if each.decay.same_as(signal) or each.decay.same_as(signal.conjugate()):
                return each
        return None

    def truth_model(self, analysis: str) -> Model | None:
        truth = self.truth(analysis)
        return truth.model if truth else None

    def _forced(self, analysis: str) -> ForcedSample:
        forced = self.analyses[analysis].signal_mc
        assert forced is not None
        return forced

    def _pairs(self, analysis: str) -> dict[float, float]:
        own = self.analyses[analysis]
        if own.tags or own.branching.pairs:
            return {e: count for e, count in own.branching.pairs.items() if e in own.energies}
        counts, process = (
            plan.inclusive_counts(self.dataset_of(analysis), 1),
            self._forced(analysis).process,
        )
        return {energy: counts[process, energy] for energy in own.energies}

    def _windows(self, analysis: str, spectrum: SpectrumSettings) -> list[Cut | None]:
        return [self.analyses[analysis].cuts.get(axis.window or "") for axis in spectrum.axes]

    def _counted(self, analysis: str, spectrum: SpectrumSettings) -> Counted:
        windows = [
            (axis.variable, (cut and cut.window) or axis.range)
            for axis, cut in zip(spectrum.axes, self._windows(analysis, spectrum), strict=True)
        ]
        regions = [region.keep for region in spectrum.regions.values()] or ["true"]
        return Counted(spectrum.selection, windows, regions, spectrum.signal.keep, spectrum.keep)

    def counted(self, analysis: str) -> dict[str, Counted]:
        """Return what the signal's yield counts, and what an amplitude fit takes."""
        own = self.analyses[analysis]
        fits = {"signal": own.signal_kind, "amplitude": "purity"}
        found = {
            key: self._counted(analysis, own.yields.spectra[kind])
            for key, kind in fits.items()
            if kind in own.yields.spectra
        }
        if given := own.amplitude and own.amplitude.sample:
            found["amplitude"] = Counted(given.selection, [], ["true"], given.signal, given.keep)
        return found

    def blinding(self, analysis: str) -> Blinding | None:
        own = self.analyses[analysis]
        if own.blind is False:
            return None
        return Blinding(str(own.blind), analysis, own.branching.limit is not None)

    def _given_purities(self, analysis: str) -> Slice:
        own = self.analyses[analysis]
        given = own.amplitude and own.amplitude.sample
        return {group: given.purity_of(group) for group in own.energy_groups} if given else {}

    def _origin(self, analysis: str) -> str:
        return "toy" if self.analyses[analysis].is_toy else "user"

    # Simulation and candidates.

    def decay_table(self, dataset: str) -> Slice:
        own = self.datasets[dataset]
        names = {
            n for each in own.processes.values() for text in each.final_states for n in text.split()
        }
        names |= {name for each in own.decays.values() for name in each.decay.daughters}
        return {"table": own.decay_table, "particles": sorted(names | set(map(conjugate, names)))}

    def own_decay_table(self, dataset: str) -> list[Path]:
        table = self.datasets[dataset].decay_table
        return [] if table in BUNDLED_TABLES else [Path(table)]

    def decay_table_with_digest(self, dataset: str) -> Slice:
        return self.decay_table(dataset) | {"digests": digests_of(self.own_decay_table(dataset))}

    def _simulation(self, dataset: Dataset, blocks: list[plan.Block], is_data: bool) -> Slice:
        unsized = {"cross_section": 0.0, "cross_section_at": {}, "scale": 0.0}
        processes = {
            b.process: dataset.processes[b.process].model_copy(update=unsized) for b in blocks
        }
        return {
            "physics": _fields(dataset, *Physics.model_fields) | {"processes": processes},
            "card": dataset.detectors.data if is_data else dataset.detectors.mc,
            "blocks": blocks,
            "seed": self.seed,
        }

    def simulate(self, dataset: str, sample: str, chunk: str) -> Slice:
        blocks = self.inclusive_jobs(dataset, sample)[int(chunk)]
        own = self._simulation(self.datasets[dataset], blocks, sample == DATA)
        own |= self._reconstruction(self.datasets[dataset], self.readers(dataset), sample, chunk)
        return own | {"stream": f"{dataset}/{sample}"}

    def simulate_signal(self, analysis: str, chunk: str) -> Slice:
        own = self._simulation(
            self.dataset_of(analysis), self.forced_jobs(analysis)[int(chunk)], False
        )
        own |= self._reconstruction(self.dataset_of(analysis), [analysis], SIGNAL_MC, chunk)
        channels = self.analyses[analysis].channels()
        forced = {
            "sample": self._forced(analysis),
            "signal": channels.signal,
            "tags": [*channels.tags.values()],
        }
        return own | {"stream": f"{analysis}/{SIGNAL_MC}", "forced": forced}

    def _reconstruction(
        self, dataset: Dataset, readers: list[str], sample: str, chunk: str
    ) -> Slice:
        return {
            "readers": [
                (own.channels(), sorted(own.energies))
                for own in map(self.analyses.__getitem__, readers)
            ],
            "sample": sample,
            "file": int(chunk),
            "crossing_angle": dataset.beam.crossing_angle,
            "weight": 1 / dataset.inclusive_mc_size if sample == INCLUSIVE_MC else 1.0,
        }

    def import_step(self, analysis: str, sample: str, chunk: str) -> str:
        given = getattr(self.analyses[analysis].ntuples, sample)
        return (
            "import_modelled_ntuples"
            if getattr(given, "generated_with", None)
            else "import_ntuples"
        )

    def import_ntuples(self, analysis: str, sample: str, chunk: str) -> Slice:
        own = self.analyses[analysis]
        assert own.ntuples is not None
        ntuples, (masses, parent_mass) = getattr(own.ntuples, sample), own.masses
        paths = self.ntuple_jobs(analysis, sample)[int(chunk)]
        # The files are the job's inputs; the patterns that found them do not matter.
        layouts = ntuples.model_dump(exclude={"generated_per", "generated_with"})
        return {
            "sample": sample,
            "digests": digests_of(paths),
            "ntuples": layouts | {"files": "*"},
            "generated_with": getattr(ntuples, "generated_with", None),
            "side_files": digests_of(ntuples.side_paths(paths)),
            "first_file": int(chunk) * own.ntuples.files_per_job,
            "momenta": own.momenta,
            "masses": masses,
            "parent_mass": parent_mass,
        }

    # Selection and yields.

    def _selections(self, analysis: str) -> Slice:
        own = self.analyses[analysis]
        used = {name: own.cuts[name] for each in own.selections.values() for name in each.cuts}
        return _fields(own, "selections", "mode_ids") | {
            "energies": sorted(own.energies),
            "cuts": used,
        }

    def _reading(self, analysis: str, sample: str, to_optimise: bool = False) -> Slice:
        own = self.analyses[analysis]
        given = getattr(own.ntuples, sample, None)
        by_event = getattr(given, "generated_per", None) == "event"
        doubled_tags = own.tags_like_the_signal if by_event else []
        return sample_columns(own, sample, to_optimise)._asdict() | {
            "sample": sample,
            "generated_counts": getattr(given, "generated_counts", {}),
            "counted_by_event": [own.mode_ids[tag] for tag in doubled_tags],
            "has_generated": sample != DATA and bool(getattr(given, "generated", True)),
            "smearing": own.mc_smearing if sample == SIGNAL_MC else {},
            "seed": self.seed,
            "ntuples": [path for job in self.ntuple_jobs(analysis, sample) for path in job]
            if given
            else [],
        }

    def optimise(self, analysis: str) -> Slice:
        own = self.analyses[analysis]
        return self._selections(analysis) | {
            "readings": [self._reading(analysis, key, True) for key in (INCLUSIVE_MC, SIGNAL_MC)],
            "order": own.optimised_cuts,
            "pairs": self._pairs(analysis),
            "subdecays": own.branching.subdecays,
            "data": self._origin(analysis),
        }

    def select(self, analysis: str, sample: str) -> Slice:
        own, is_blind = self.analyses[analysis], sample == DATA and self.blinding(analysis)
        return self._selections(analysis) | {
            "reading": self._reading(analysis, sample),
            "hidden_table": own.signal_table if is_blind else None,
        }

    def diagnose(self, analysis: str) -> Slice:
        plan = FigurePlan(self.analyses[analysis]).settings()
        return self._selections(analysis) | plan | {"data": self._origin(analysis)}

    def fitted_samples(self, analysis: str, kind: str) -> list[str]:
        own = self.analyses[analysis]
        spectrum = own.yields.spectra[kind]
        more = [INCLUSIVE_MC] if kind == SINGLE_TAGS else [SIGNAL_MC] if spectrum.second else []
        return sorted({DATA, *spectrum.shape_samples, *(more if own.has_branching else [])})

    def _spectrum(self, analysis: str, kind: str) -> Slice:
        spectrum = self.analyses[analysis].yields.spectra[kind]
        return {"spectrum": spectrum.without_labels(), "windows": self._windows(analysis, spectrum)}

    def fit_yields(self, analysis: str, kind: str) -> Slice:
        own = self.analyses[analysis]
        cp_tags = {key: [own.mode_ids[tag] for tag in tags] for key, tags in own.cp_tags.items()}
        return (
            _fields(own, "mode_ids", "energy_groups")
            | self._spectrum(analysis, kind)
            | {
                "kind": kind,
                "samples": self.fitted_samples(analysis, kind),
                "cp_tags": cp_tags if kind == own.signal_kind else {},
                "symmetric_modes": [own.mode_ids[tag] for tag in own.tags_like_the_signal],
                "for_efficiencies": own.has_branching,
                "blinding": None if kind == SINGLE_TAGS else self.blinding(analysis),
                "data": self._origin(analysis),
            }
        )

    def plot_selection(self, analysis: str) -> Slice:
        own = self.analyses[analysis]
        axes = [axis for fit in own.yields.spectra.values() for axis in fit.axes]
        given = own.figures.distributions
        return {
            "fit_labels": {axis.variable: axis.label for axis in reversed(axes) if axis.label},
            "figure_labels": {k: [n.x.label, n.y and n.y.label] for k, n in given.items()},
            "daughters": own.decay.daughters,
            "regions": {name: each.regions for name, each in given.items()},
        }

    def plot_yields(self, analysis: str) -> Slice:
        own, background = self.analyses[analysis], None
        if has_tag_background(own):
            fit = own.yields.spectra[SINGLE_TAGS]
            background = _fields(own, "energy_groups", "mode_ids") | {"signal": fit.signal.keep}
            background |= _fields(fit, "selection", "variable")
        return {
            "labels": {
                kind: [axis.label or axis.variable for axis in fit.axes]
                for kind, fit in own.yields.spectra.items()
            },
            "decays": {name: mode.decay for name, mode in own.modes.items()},
            "signal": " ".join([own.measured_decay.parent, "->", *own.measured_decay.daughters]),
            "tag_background": background,
            "data": self._origin(analysis),
        }

    def yield_toys(self, analysis: str, study: str, batch: str) -> Slice:
        own = self.analyses[analysis]
        settings = own.yield_toys[study]
        cp_tags = [] if settings.mode else [tag for tags in own.cp_tags.values() for tag in tags]
        return self._spectrum(analysis, settings.fit) | {
            "study": settings.model_copy(update={"toys": 2, "toys_per_job": 1}),
            "indices": list(settings.batches()[int(batch)]),
            "energies": own.energies,
            "mode_id": own.mode_ids.get(settings.mode or ""),
            "cp_tag_ids": [own.mode_ids[tag] for tag in cp_tags],
            "stream": f"{analysis}/{study}",
            "seed": self.seed,
        }

    # The amplitude fit and its toys.

    def amplitude_samples(self, analysis: str) -> Slice:
        own = self.analyses[analysis]
        return (
            _fields(own, "energy_groups", "corrections")
            | _fields(own.amplitude, "momenta", "background")
            | {
                "decay": own.amplitude_fit.model.decay,
                "counted": self.counted(analysis)["amplitude"],
                "blinding": self.blinding(analysis),
                "purities": self._given_purities(analysis),
            }
        )

    def overlaps(self, analysis: str) -> Slice:
        own = self.analyses[analysis].amplitude_fit
        sizes = {"events": own.phase_space_events, "batches": own.overlap_batches()}
        return {"model": own.model, "seed": self.seed} | sizes

    def overlap_batch(self, analysis: str, batch: str) -> Slice:
        own = self.analyses[analysis].amplitude_fit
        events = own.overlap_batches()[int(batch)]
        return {"model": own.model, "seed": self.seed, "events": events, "batch": int(batch)}

    def fit_amplitudes(self, analysis: str) -> Slice:
        return _fields(
            self.analyses[analysis].amplitude, "model", "starts", "phase_space_events"
        ) | {"seed": self.seed, "blinding": self.blinding(analysis)}

    def amplitude_results(self, analysis: str) -> Slice:
        own = _fields(self.analyses[analysis].amplitude, "goodness", "zooms", "bias_correction")
        return own | {
            "truth": None if self.blinding(analysis) else self.truth_model(analysis),
            "blinding": self.blinding(analysis),
            "seed": self.seed,
            "data": self._origin(analysis),
        }

    def plot_amplitudes(self, analysis: str) -> Slice:
        return {}

    def profiles(self, analysis: str) -> Slice:
        own = _fields(self.analyses[analysis].amplitude, "intervals", "scans")
        return own | {"data": self._origin(analysis)}

    def build_model(self, analysis: str, task: str) -> Slice:
        own = self.analyses[analysis].amplitude_fit.model_building
        used = {"significances": ["starts"], "candidates": ["candidates"]}.get(task, dict(own))
        return {
            "task": task,
            "building": _fields(own, *used),
            "blinding": self.blinding(analysis) if task == "stepwise" else None,
            "seed": self.seed,
            "data": self._origin(analysis),
        }

    def select_model(self, analysis: str) -> Slice:
        return self.build_model(analysis, "stepwise")

    def toys(self, analysis: str, study: str, batch: str) -> Slice:
        own = self.analyses[analysis]
        settings = own.toys[study]
        return _fields(settings, "events", "random_start_toys", "random_starts") | {
            "indices": list(settings.batches()[int(batch)]),
            "stream": f"{analysis}/{study}",
            "seed": self.seed,
        }

    def pulls(self, analysis: str, study: str) -> Slice:
        is_data_sized = self.analyses[analysis].toys[study].events is None
        return {"study": study, "hides_size": is_data_sized and bool(self.blinding(analysis))}

    # Results.

    def branching(self, analysis: str) -> Slice:
        own = self.analyses[analysis]
        used = {"pairs": self._pairs(analysis), "intermediate": {}, "limit": None}
        return _fields(own, "corrections", "energy_groups", "mode_ids", "cp_tags") | {
            "branching": own.branching.model_copy(update=used),
            "tag_decays": {name: mode.decay for name, mode in own.modes.items()},
            "single_tag_selection": own.yields.single_tags and own.yields.single_tags.selection,
            "counted": self.counted(analysis)["signal"],
            # The toy's signal MC counts only its forced meson, on both sides of the ratio.
            "doubly_generated": [] if own.is_toy else own.tags_like_the_signal,
            "data": self._origin(analysis),
        }

    def _toy_signal(self, analysis: str) -> ToySignal:
        decays = self.dataset_of(analysis).decays.values()
        return ToySignal(
            self._forced(analysis).decay,
            self.analyses[analysis].channels().signal,
            [(own.decay, own.branching_fraction) for own in decays],
        )

    def summary(self, analysis: str) -> Slice:
        own = self.analyses[analysis]
        signal_mc = own.ntuples and own.ntuples.signal_mc
        processes = self.dataset_of(analysis).processes if own.is_toy else {}
        sources = {
            k: s
            for k, s in own.systematics.items()
            if s.kind != "varied" or self.project.runs(s.quick)
        }
        is_compared = own.has_branching and not (own.branching.limit or self.blinding(analysis))
        return _fields(own, "published", "signal", "corrections", "branching") | {
            "name": analysis.rpartition("/")[2],
            "daughters": own.decay.daughters,
            "is_compared": is_compared,
            "toy_signal": self._toy_signal(analysis) if own.is_toy and own.has_branching else None,
            "warnings": list(doubts_about(own)),
            "counts_forced_only": bool(signal_mc and not own.tags and not signal_mc.generated_per),
            "largest_study": max(
                own.toys, key=lambda n: (own.toys[n].events or 0, n), default=None
            ),
            "purities": self._given_purities(analysis),
            "blinded": bool(self.blinding(analysis)),
            "data": self._origin(analysis),
            "scales": {name: each.scale for name, each in processes.items()},
            "yield_toys": {
                name: (each.fit, len(each.batches())) for name, each in own.yield_toys.items()
            },
            "sources": {
                name: each.model_dump(exclude_unset=True) for name, each in sources.items()
            },
            "left_out": [name for name in own.systematics if name not in sources],
            "config": self.project.config_of(analysis),
        }

    def plot_results(self, analysis: str) -> Slice:
        studies = self.analyses[analysis].toys
        return {"batches": {name: len(own.batches()) for name, own in studies.items()}}

    def _savings(self, dataset: str) -> Slice:
        own, decays = self.datasets[dataset], {}
        for name, decay in own.decays.items():
            readers = [self.analyses[k] for k in self.readers(dataset) if self.truth(k) is decay]
            printed = [each.published and each.published.branching_fraction for each in readers]
            is_blind = any(each.blind is not False for each in readers)
            decays[name] = (
                None if is_blind else decay.branching_fraction,
                next((each[0] for each in printed if each), None),
            )
        scales = {name: each.scale for name, each in own.processes.items()}
        return {"scales": scales, "mc_size": own.inclusive_mc_size, "decays": decays}

    def report(self, analyses: Collection[str]) -> Slice:
        signals = {
            folder: {
                "decay": (own.measured_decay.parent, own.measured_decay.daughters),
                "fits": list(own.yields.spectra),
                "plots": plot_folders(own),
                "figures_left_out": FigurePlan(own).left_out(),
            }
            for folder, own in self.analyses.items()
        }
        return {
            "folders": self.project.folders(analyses),
            "failures": {},
            "signals": signals,
            "published": {folder: own.published for folder, own in self.analyses.items()},
            "ratios": {name: own.ratios for name, own in self.project.combinations.items()},
            "datasets": {name: self._savings(name) for name in self.datasets if self.readers(name)},
            "template": hashlib.sha256(TEMPLATE.read_bytes()).hexdigest(),
        }

    def combine(self, analysis: str) -> Slice:
        return self.combine_variation(analysis) | {"config": self.project.config_of(analysis)}

    def combine_variation(self, analysis: str, variation: str | None = None) -> Slice:
        own = self.project.combinations[analysis]
        published = {name: each.published for name, each in own.signals.items()}
        return {"name": analysis, "ratios": own.ratios, "published": published}
