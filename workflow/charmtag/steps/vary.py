"""Run the stages that one variation changes, and compare its results with the nominal ones."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from charmtag.branching.derived import Measured, fitted_results
from charmtag.branching.settings import Branching
from charmtag.core.errors import FitError, InputError, StorageError, warn
from charmtag.formats.candidates import DATA, SIGNAL_MC
from charmtag.formats.results import read_optional, write_json
from charmtag.pipeline.execution import execute
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import Need
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage, VariedStage, are_equal
from charmtag.pipeline.variation_plan import VariationPlan
from charmtag.pipeline.variations import plan_of, variations_in_use
from charmtag.results.blinding import Blinding
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.uncertainties import VariationResult
from charmtag.settings.documents import Tree
from charmtag.steps.amplitude_samples import AmplitudeSamples
from charmtag.steps.branching import MeasureBranching
from charmtag.steps.fit_amplitudes import FitAmplitudes
from charmtag.steps.fit_yields import FitYields, windows_of
from charmtag.steps.named_fit import FitByName
from charmtag.steps.select import Select
from charmtag.systematics.goodness import compared_fits
from charmtag.systematics.repeated_fits import AmplitudeFit, RepeatedFits, SignalFit
from charmtag.systematics.variation import shifts_as_text, variation_result


class ResultFiles(NamedTuple):
    """The files that hold a signal's results, and the settings that derive more from them."""

    paths: dict[str, list[Path]]
    branching: Branching


@dataclass(frozen=True)
class StepSettings:
    name: str
    about: dict[str, str | list[str]]  # the start of result.json
    blinding: Blinding | None
    folder: Path  # of the repeated stages' outputs
    jobs: list[Job[Tree]]
    nominal: ResultFiles
    varied: ResultFiles
    fits: RepeatedFits


@dataclass(frozen=True)
class Vary(SignalStage):
    variation: str

    OUTPUTS = {
        "result": "results/{analysis}/variations/{variation}/result.json",
        "stages": "results/{analysis}/variations/{variation}/stages/",
    }
    NEEDS = Need(1500, 10, 2000, 15)

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal, name) for name in variations_in_use(signal)]

    @staticmethod
    def _result_files(signal: Signal, path: Callable[[str], Path] = Path) -> ResultFiles:
        files = MeasureBranching.or_yields(signal, VariedStage)
        files["fit"] = FitAmplitudes.files(signal)
        paths = {name: [*map(path, names)] for name, names in files.items()}
        return ResultFiles(paths, signal.analysis.branching)

    @staticmethod
    def _fitted_sample(signal: Signal) -> object:
        """Return all that decides which of the data enter the results."""
        counted = [part._replace(signal="") for part in signal.counted.values()]
        return signal.analysis.selecting, counted

    @property
    def _plan(self) -> VariationPlan:
        return plan_of(self.signal, self.variation)

    @staticmethod
    def _signal_fit(signal: Signal, path: Callable[[str], Path]) -> SignalFit:
        stage = FitYields(signal, signal.analysis.signal_kind)
        fit, files = (
            stage.settings(),
            {**stage.inputs(), SIGNAL_MC: [Select(signal, SIGNAL_MC).output()]},
        )
        return SignalFit(
            fit.spectrum,
            windows_of(fit.windows, None),
            signal.counted["signal"],
            [mode for modes in fit.cp_tags.values() for mode in modes],
            {name: [*map(path, paths)] for name, paths in files.items()},
            path(stage.output()),
        )

    @staticmethod
    def _amplitude_fit(signal: Signal, path: Callable[[str], Path]) -> AmplitudeFit:
        fit, samples = FitAmplitudes(signal).output(), AmplitudeSamples(signal).output()
        return AmplitudeFit(path(fit), path(samples), signal.analysis.amplitude_fit.goodness)

    def _repeated_fits(self) -> RepeatedFits:
        signal, plan = self.signal, self._plan
        stages, signal_fits, amplitude_fits = {type(job) for job in plan.stages}, None, None
        yields = [job.output() for job in plan.stages if type(job) in (FitYields, FitByName)]
        nominal = {*FitYields.files(signal), *FitByName.files(signal)}
        if MeasureBranching in stages and not plan.variation.is_check:
            before, after = self._signal_fit(signal, Path), self._signal_fit(plan.varied, plan.path)
            if (before.tables, before.fit) != (after.tables, after.fit):
                signal_fits = before, after
        if FitAmplitudes in stages:
            amplitude_fits = (
                self._amplitude_fit(signal, Path),
                self._amplitude_fit(plan.varied, plan.path),
            )
        return RepeatedFits(
            ([Path(path) for path in yields if path in nominal], [*map(plan.path, yields)]),
            signal_fits,
            amplitude_fits,
            changes_sample=DATA in plan.new_samples
            or self._fitted_sample(signal) != self._fitted_sample(plan.varied),
            independent=[
                sample
                for sample in plan.new_samples
                if self.analysis.is_toy
                or not are_equal(signal.ntuple_jobs[sample], plan.candidates.ntuple_jobs[sample])
            ],
        )

    def inputs(self) -> Paths:
        jobs = self._plan.jobs()
        read = {path for job in jobs for paths in job.inputs.values() for path in paths}
        made = {path for job in jobs for paths in job.outputs.values() for path in paths}
        nominal = self._result_files(self.signal).paths.values()
        files = (read - made).union(*nominal, self._repeated_fits().nominal_files())
        return {"nominal": sorted(map(str, files))}

    def settings(self) -> StepSettings:
        signal, plan = self.signal, self._plan
        about: dict[str, str | list[str]] = {
            "variation": self.variation,
            "check" if plan.variation.is_check else "source": plan.variation.source,
            "group": plan.variation.group,
            "stages": plan.labels,
            "data": signal.origin,
        }
        return StepSettings(
            signal.name,
            about,
            signal.blinding,
            Path(self.output("stages")),
            plan.jobs(),
            nominal=self._result_files(signal),
            varied=self._result_files(plan.varied, plan.path),
            fits=self._repeated_fits(),
        )


def _measured(job: Job[StepSettings], files: ResultFiles) -> Measured:
    paths, blinding = files.paths, job.settings.blinding
    fitted = fitted_results(paths["yields"], paths["results"])
    for path in paths["fit"]:
        from charmtag.amplitude.fitting.stored import read_result  # numba is slow to import

        fitted |= read_result(path).quoted().blinded(blinding)
    branching = read_optional(paths["branching"], BranchingResults)
    return Measured(job.settings.name, files.branching, branching, fitted, blinding)


def run(job: Job[StepSettings]) -> None:
    from charmtag.systematics.noise import shift_errors

    settings, folder = job.settings, job.settings.folder
    folder.mkdir(parents=True, exist_ok=True)
    about = VariationResult.model_validate(settings.about)
    about = about.replace(blinded=True) if settings.blinding else about
    try:
        nominal = _measured(job, settings.nominal)
        for repeated in settings.jobs:
            execute(repeated)
        varied = _measured(job, settings.varied)
        errors = shift_errors(nominal, varied, settings.fits) if about.source else {}
        result = variation_result(about, nominal, varied, settings.fits.changes_sample, errors)
        result = result.replace(goodness=compared_fits(settings.fits))
        print(shifts_as_text(result))
    except StorageError:
        raise
    except (FitError, InputError) as error:  # The summary names it, and gives no total.
        result = about.replace(valid=False, problem=str(error))
        warn(f"the variation {about.variation} of {settings.name} FAILED: {error}")
    for path in folder.rglob("*.npz"):  # large, and quick to make again
        path.unlink()
    # The stages ran in place, so that their provenance names the right files.
    folder.rename(job.output("stages"))
    write_json(job.output("result"), result)
