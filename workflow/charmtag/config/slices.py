"""Each step's share of the configuration. A step reruns when its share changes, and only then.

A function is named after its step, and takes the wildcards of that step's rule.
"""

from pathlib import Path
from typing import Any

from charmtag.amplitude.model import Model
from charmtag.config.columns import sample_columns
from charmtag.config.project import Project
from charmtag.descriptors import parse_decay
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC
from charmtag.particles import conjugate
from charmtag.selection.settings import Cut
from charmtag.simulation import plan
from charmtag.simulation.settings import Dataset, ForcedSample, Physics, ReplacedDecay
from charmtag.subsets import Counted
from charmtag.yields.settings import SpectrumSettings

Slice = dict[str, Any]


def _fields(settings: Any, *names: str) -> Slice:
    return {name: getattr(settings, name) for name in names}


class Slices:
    def __init__(self, project: Project) -> None:
        self.seed, self.datasets, self.analyses = project.seed, project.datasets, project.analyses

    # What there is to do.

    def dataset_of(self, analysis: str) -> Dataset:
        return self.datasets[str(self.analyses[analysis].dataset)]

    def inclusive_jobs(self, dataset: str, sample: str) -> list[list[plan.Block]]:
        own = self.datasets[dataset]
        size = own.inclusive_mc_size if sample == INCLUSIVE_MC else 1.0
        return plan.jobs(plan.inclusive_counts(own, size), own.events_per_job)

    def forced_jobs(self, analysis: str) -> list[list[plan.Block]]:
        dataset = self.dataset_of(analysis)
        return plan.jobs(
            plan.forced_counts(dataset, self._forced(analysis)), dataset.events_per_job
        )

    def ntuple_jobs(self, analysis: str, sample: str) -> list[list[Path]]:
        ntuples = self.analyses[analysis].ntuples
        assert ntuples is not None
        paths, size = getattr(ntuples, sample).paths(), ntuples.files_per_job
        return [paths[start : start + size] for start in range(0, len(paths), size)]

    def chunks(self, analysis: str, sample: str) -> range:
        own = self.analyses[analysis]
        if not own.is_toy:
            return range(len(self.ntuple_jobs(analysis, sample)))
        if sample == SIGNAL_MC:
            return range(len(self.forced_jobs(analysis)))
        return range(len(self.inclusive_jobs(str(own.dataset), sample)))

    def truth(self, analysis: str) -> ReplacedDecay | None:
        """Return how the toy data generate the signal, unless the decay table does."""
        own = self.analyses[analysis]
        signal = parse_decay(own.amplitude.model.decay)
        for each in self.dataset_of(analysis).decays.values() if own.is_toy else ():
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

    def _channels(self, analysis: str) -> Slice:
        return _fields(self.analyses[analysis], "reconstruction", "signal", "modes")

    def _windows(self, analysis: str, spectrum: SpectrumSettings) -> list[Cut | None]:
        return [self.analyses[analysis].cuts.get(axis.window or "") for axis in spectrum.axes]

    def _counted(self, analysis: str, spectrum: SpectrumSettings) -> Counted:
        windows = [
            (axis.variable, (cut and cut.window) or axis.range)
            for axis, cut in zip(spectrum.axes, self._windows(analysis, spectrum), strict=True)
        ]
        regions = [(region.keep, region.factor) for region in spectrum.regions.values()]
        return Counted(spectrum.selection, windows, regions or [("true", 1)], spectrum.signal.keep)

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
        return own | {"stream": f"{dataset}/{sample}"}

    def simulate_signal(self, analysis: str, chunk: str) -> Slice:
        own = self._simulation(
            self.dataset_of(analysis), self.forced_jobs(analysis)[int(chunk)], False
        )
        channels = self.analyses[analysis].channels()
        forced = {
            "sample": self._forced(analysis),
            "signal": channels.signal,
            "tags": [*channels.tags.values()],
        }
        return own | {"stream": f"{analysis}/{SIGNAL_MC}", "forced": forced}

    def reconstruct(self, analysis: str, sample: str, chunk: str) -> Slice:
        dataset = self.dataset_of(analysis)
        return self._channels(analysis) | {
            "sample": sample,
            "file": int(chunk),
            "crossing_angle": dataset.beam.crossing_angle,
            "weight": 1 / dataset.inclusive_mc_size if sample == INCLUSIVE_MC else 1.0,
        }

    def import_ntuples(self, analysis: str, sample: str, chunk: str) -> Slice:
        own = self.analyses[analysis]
        assert own.ntuples is not None
        return {
            "sample": sample,
            # The files are the job's inputs; the patterns that found them do not matter.
            "ntuples": getattr(own.ntuples, sample).model_copy(update={"files": ["*"]}),
            "first_file": int(chunk) * own.ntuples.files_per_job,
            "momenta": own.amplitude.momenta,
            "masses": [daughter.mass for daughter in own.amplitude.model.daughters],
        }

    # Selection and yields.

    def select(self, analysis: str, sample: str) -> Slice:
        own = self.analyses[analysis]
        used = {name: own.cuts[name] for each in own.selections.values() for name in each.cuts}
        counts = getattr(getattr(own.ntuples, sample, None), "generated_counts", {})
        columns = sample_columns(own, sample)._asdict()
        return (
            _fields(own, "selections", "mode_ids", "energies")
            | columns
            | {
                "sample": sample,
                "cuts": used,
                "generated_counts": counts,
            }
        )

    def fit_yields(self, analysis: str, kind: str) -> Slice:
        own = self.analyses[analysis]
        spectrum = getattr(own.yields, kind)
        return _fields(own, "mode_ids", "energy_groups") | {
            "kind": kind,
            "spectrum": spectrum.without_labels(),
            "windows": self._windows(analysis, spectrum),
            "data": self._origin(analysis),
        }

    def plot_yields(self, analysis: str, kind: str) -> Slice:
        own = self.analyses[analysis]
        spectrum = getattr(own.yields, kind)
        decays = {name: mode.decay for name, mode in own.modes.items()}
        return {
            "labels": [axis.label or axis.variable for axis in spectrum.axes],
            "decays": decays,
            "signal": own.signal,
        }

    # The amplitude fit and its toys.

    def amplitude_samples(self, analysis: str) -> Slice:
        own = self.analyses[analysis]

        return (
            _fields(own, "energy_groups", "corrections")
            | _fields(own.amplitude, "momenta", "background")
            | {
                "decay": own.amplitude.model.decay,
                "counted": self._counted(analysis, own.yields.purity),
            }
        )

    def overlaps(self, analysis: str, model: str) -> Slice:
        own = self.analyses[analysis].amplitude
        chosen = self.truth_model(analysis) if model == "truth" else own.model
        return {"model": chosen, "events": own.phase_space_events, "seed": self.seed}

    def fit_amplitudes(self, analysis: str) -> Slice:
        return _fields(
            self.analyses[analysis].amplitude, "model", "starts", "phase_space_events"
        ) | {"seed": self.seed}

    def amplitude_results(self, analysis: str) -> Slice:
        own = _fields(self.analyses[analysis].amplitude, "goodness", "zooms", "bias_correction")
        return own | {"truth": self.truth_model(analysis), "data": self._origin(analysis)}

    def plot_amplitudes(self, analysis: str) -> Slice:
        return {}

    def profiles(self, analysis: str) -> Slice:
        own = _fields(self.analyses[analysis].amplitude, "intervals", "scans")
        return own | {"data": self._origin(analysis)}

    def build_model(self, analysis: str, task: str) -> Slice:
        own = self.analyses[analysis].amplitude.model_building
        used = {"significances": ["starts"], "candidates": ["candidates"]}.get(task, dict(own))
        return {
            "task": task,
            "building": _fields(own, *used),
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
        return {"study": study}

    # Results.

    def branching(self, analysis: str) -> Slice:
        own, truth = self.analyses[analysis], self.truth(analysis)

        return _fields(
            own, "branching", "published", "corrections", "energy_groups", "mode_ids"
        ) | {
            "name": analysis,
            "single_tag_selection": own.yields.single_tags.selection,
            "counted": self._counted(analysis, own.yields.double_tags),
            "generated": truth.branching_fraction if truth else None,
            "data": self._origin(analysis),
        }

    def summary(self, analysis: str) -> Slice:
        own = self.analyses[analysis]
        scales = {}
        if own.is_toy:
            scales = {
                name: each.scale for name, each in self.dataset_of(analysis).processes.items()
            }
        return _fields(own, "published", "signal", "corrections") | {
            "name": analysis,
            "scales": scales,
        }
