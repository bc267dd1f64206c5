"""The `check` command, which tests a config and its input files before any job runs."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from charmtag.amplitude.model.schema import Model
from charmtag.cli.output import CheckedSignal, CheckReport
from charmtag.cli.working_folder import Call
from charmtag.config.analysis import Analysis, Key
from charmtag.config.project import Project
from charmtag.core.errors import InputError
from charmtag.core.progress import progress_bar, tracked
from charmtag.formats.candidates import DATA, sample_key
from charmtag.location import CONFIG
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variations import plan_of, variations_in_use, variations_of
from charmtag.settings.documents import located
from charmtag.simulation.settings import BUNDLED_TABLES
from charmtag.systematics.expansion import Variation

_TRIAL_EVENTS = 2000


def _try_model(model: Model) -> None:
    """Evaluate the model on a few events, to find amplitudes that cancel or failing lineshapes."""
    from charmtag.amplitude.model.couplings import stated_couplings  # numba is slow to import
    from charmtag.amplitude.sampling.overlaps import phase_space_overlaps, require_amplitudes

    parts = phase_space_overlaps(model, _TRIAL_EVENTS)
    require_amplitudes(model, parts)
    stated_couplings(model, parts)


class _InputChecks:
    """Tries each distinct model and sample of a signal once, however many variations share it."""

    def __init__(self, project: Project, folder: str) -> None:
        self._tree, self._place = project.written(folder)
        self._seen: set[bytes] = set()

    def _is_new(self, settings: Any) -> bool:
        count = len(self._seen)
        self._seen.add(to_json(settings))
        return len(self._seen) > count

    def _error_at(self, key: Key, message: str) -> InputError:
        return located(self._tree, (*self._place, *key), message, "the config")

    def _check_ntuples(self, analysis: Analysis) -> Iterator[str]:
        from charmtag.importing.diagnosis import diagnose  # uproot is slow to import

        decay = analysis.momenta, *analysis.masses, analysis.decay.daughters
        for name in analysis.samples:
            sample = analysis.ntuples_of(name)
            if self._is_new((sample, decay)):
                key = ".".join([*map(str, self._place), "ntuples", sample_key(name)])
                lines = diagnose(sample, key, *decay)
                is_blind = name == DATA and analysis.blind is not False
                yield from [f"{key}: checked; its counts are blind"] if is_blind else lines

    def notes(self, analysis: Analysis) -> list[str]:
        if analysis.amplitude and self._is_new(analysis.amplitude.model):
            try:
                _try_model(analysis.amplitude.model)
            except InputError as error:
                raise self._error_at(("amplitude", "model"), str(error)) from None
        return [] if analysis.is_toy else [*self._check_ntuples(analysis)]

    def notes_of_variation(self, variation: Variation, varied: Analysis) -> list[str]:
        try:
            return [f"in {variation.name}: {note}" for note in self.notes(varied)]
        except InputError as error:
            raise self._error_at(variation.key, f"in {variation.name}: {error}") from None


def _check_decay_tables(pipeline: Pipeline) -> None:
    for name, dataset in pipeline.project.datasets.items():
        if pipeline.readers(name) and dataset.decay_table not in BUNDLED_TABLES:
            from charmtag.simulation.generator.evtgen import read_decay_table  # slow to import

            read_decay_table(dataset.decay_table, dataset.named_particles)


def checked(call: Call) -> CheckReport:
    """Check every signal and each of its variations, and return what was found.

    The first fault raises InputError.
    """
    project = call.pipeline.project
    _check_decay_tables(call.pipeline)
    report: dict[str, CheckedSignal] = {}
    for folder, signal in call.pipeline.signals.items():
        checks = _InputChecks(project, folder)
        with progress_bar(f"Checking {folder}"):
            notes = checks.notes(signal.analysis)
        for name, variation in tracked(f"Variations of {folder}", variations_of(signal).items()):
            notes += checks.notes_of_variation(variation, plan_of(signal, name).varied.analysis)
        report[folder] = {
            "data": signal.origin,
            "variations": len(variations_of(signal)),
            "variations_in_use": len(variations_in_use(signal)),
            "inputs": notes,
        }
    return {"config": [*map(str, (call.home / CONFIG, *call.overlays))], "analyses": report}
