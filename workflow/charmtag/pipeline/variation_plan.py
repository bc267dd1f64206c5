"""Which stages a variation repeats. For all others it reads the nominal files."""

from typing import Any

from pydantic_core import to_jsonable_python

from charmtag.config.analysis import Analysis
from charmtag.config.project import Project
from charmtag.core.errors import SettingError
from charmtag.formats.candidates import DATA, SAMPLES, SIGNAL_MC
from charmtag.pipeline.slices import Slice, Slices
from charmtag.pipeline.stages import (
    FIT,
    OVERLAPS,
    Stage,
    candidate_files,
    nominal_stages,
    result_files,
    stages,
)
from charmtag.systematics.expansion import Variation

_FIXED = ("signal", "dataset", "reconstruction", "tag_modes")


class Plan:
    """Raises SettingError for a variation that changes nothing, or that needs the raw data."""

    def __init__(
        self, project: Project, folder: str, variation: Variation, varied: Analysis
    ) -> None:
        self.folder, self.variation = folder, variation
        self.before, self.after = project.signals[folder], varied
        self._refuse_new_data()
        self.nominal, self.varied = Slices(project), Slices(project, {folder: varied})
        # New candidates are those of the nominal tags and energies, from the same random streams.
        sources = {key: getattr(varied, key) for key in ("signal_mc", "ntuples", "amplitude")}
        self.candidates = Slices(project, {folder: self.before.model_copy(update=sources)})
        self.new_samples = [sample for sample in varied.samples if self._is_new(sample)]
        self._own = f"results/{folder}/variations/{variation.name}"
        self._paths: dict[str, str] = {}
        self.stages = self._repeated()
        # Intermediate branching fractions follow from the results, without a stage.
        if not self.stages and self.before.branching.intermediate == varied.branching.intermediate:
            raise SettingError((), "this changes no result; check its keys, its values and affects")

    def _refuse_new_data(self) -> None:
        before, after = self.before, self.after
        changed = [key for key in _FIXED if getattr(before, key) != getattr(after, key)]
        changed += [
            key for key in ("tags", "energies") if {*getattr(after, key)} - {*getattr(before, key)}
        ]
        if changed:
            raise SettingError(
                (),
                f"changing {changed[0]} needs the raw events; reconstruct loosely, and vary a cut",
            )
        if not before.is_toy and before.signal_mc != after.signal_mc:
            raise SettingError((), "signal_mc is for toy data; vary ntuples.signal_mc instead")
        if before.blind != after.blind:
            raise SettingError((), "blind holds for all variations; remove it here")
        for part in sorted(_parts(before) ^ _parts(after)):
            raise SettingError((), f"{part} cannot come or go; make this another analysis")

    def _is_new(self, sample: str) -> bool:
        if self.before.is_toy:
            return sample == SIGNAL_MC and self.before.signal_mc != self.after.signal_mc
        old, new = (
            (own.ntuple_jobs(self.folder, sample), own.import_ntuples(self.folder, sample, "0"))
            for own in (self.nominal, self.candidates)
        )
        return old != new

    def path(self, name: str) -> str:
        return self._paths.get(name, f"results/{self.folder}/{name}")

    def _repeated(self) -> list[tuple[Stage, Slice]]:
        files = {
            sample: candidate_files(self.candidates, self.folder, sample) for sample in SAMPLES
        }
        self._paths = {
            name: f"{self._own}/{name}" for sample in self.new_samples for name in files[sample]
        }
        known = {stage.label for stage in nominal_stages(self.nominal, self.folder)}
        repeated = []
        for stage in stages(self.varied, self.folder, files):
            if self.variation.affects != "both" and stage.part not in (
                "both",
                self.variation.affects,
            ):
                continue
            settings = self._settings(self.varied, stage)
            if stage.label not in known or self._differs(stage, settings):
                repeated.append((stage, settings))
                self._paths |= {
                    name: f"{self._own}/stages/{name}" for name in stage.outputs.values()
                }
        return repeated

    def _settings(self, share: Slices, stage: Stage) -> Slice:
        settings: Slice = to_jsonable_python(
            getattr(share, stage.step)(self.folder, **stage.wildcards)
        )
        return settings

    def _differs(self, stage: Stage, settings: Slice) -> bool:
        nominal = self._settings(self.nominal, stage)
        if (
            stage.step == "optimise"
        ):  # the chosen cuts stay, like any others, unless they are varied
            return any(
                nominal["cuts"].get(name) != settings["cuts"][name] for name in settings["order"]
            )
        if stage.step == "select" and _has_the_columns(nominal["reading"], settings["reading"]):
            nominal["reading"] |= {key: settings["reading"][key] for key in ("read", "kept")}
        has_new_input = any(
            name in self._paths for names in stage.inputs.values() for name in names
        )
        return has_new_input or nominal != settings

    @property
    def labels(self) -> list[str]:
        return [
            *(f"candidates {own}" for own in self.new_samples),
            *(s.label for s, _ in self.stages),
        ]

    def _changes_the_sample(self) -> bool:
        def chosen(share: Slices) -> Any:
            selection = share.select(self.folder, DATA) | {"reading": None}
            return selection, [
                own._replace(signal="") for own in share.counted(self.folder).values()
            ]

        return DATA in self.new_samples or chosen(self.nominal) != chosen(self.varied)

    def _job(self, stage: Stage, settings: Slice) -> Slice:
        inputs = {key: [*map(self.path, names)] for key, names in stage.inputs.items()}
        if stage.step == "overlaps":
            inputs["nominal"] = [f"results/{self.folder}/{OVERLAPS}"]
            settings = settings | {"nominal_model": self.before.amplitude_fit.model}
        elif stage.step == "fit_amplitudes":
            inputs["nominal"] = [f"results/{self.folder}/{FIT}"]
            settings = settings | {"starts": self.after.amplitude_fit.variation_starts}
        outputs = {key: [self.path(name)] for key, name in stage.outputs.items()}
        return {"step": stage.step, "settings": settings, "inputs": inputs, "outputs": outputs}

    def _results(self, own: Analysis, is_nominal: bool) -> Slice:
        paths = {
            key: [f"results/{self.folder}/{n}" if is_nominal else self.path(n) for n in names]
            for key, names in result_files(own).items()
        }
        return {"paths": paths, "branching": own.branching}

    def settings(self) -> Slice:
        return {
            "name": self.folder.rpartition("/")[2],
            "about": {
                "variation": self.variation.name,
                "check" if self.variation.is_check else "source": self.variation.source,
                "group": self.variation.group,
                "stages": self.labels,
                "data": "toy" if self.before.is_toy else "user",
            },
            "blinding": self.nominal.blinding(self.folder),
            "folder": f"{self._own}/stages",
            "seed": self.nominal.seed,
            "jobs": [self._job(*each) for each in self.stages],
            "nominal": self._results(self.before, is_nominal=True),
            "varied": self._results(self.after, is_nominal=False),
            "changes_sample": self._changes_the_sample(),
        }

    def inputs(self) -> list[str]:
        """Return the files that other jobs make for it."""
        jobs = [self._job(*each) for each in self.stages]
        read, made = (
            {path for job in jobs for paths in job[key].values() for path in paths}
            for key in ("inputs", "outputs")
        )
        nominal = self._results(self.before, is_nominal=True)["paths"].values()
        return sorted((read - made).union(*nominal))


def _parts(own: Analysis) -> set[str]:
    present = {"ntuples": own.ntuples, "amplitude": own.amplitude, "branching": own.has_branching}
    return {*own.samples, *(key for key, given in present.items() if given)}


def _has_the_columns(nominal: Slice, varied: Slice) -> bool:
    return all({*own} <= {*nominal["kept"].get(name, [])} for name, own in varied["kept"].items())
