"""Every signal's variations and consistency checks, as overlays of its analysis."""

from collections.abc import Iterator
from functools import cache

from charmtag.config.analysis import Analysis
from charmtag.config.checks import CheckedAnalysis
from charmtag.config.project import Project, check_ntuple_files
from charmtag.config.splits import parts_of
from charmtag.core.errors import InputError, SettingError, suggest
from charmtag.pipeline.variation_plan import Plan
from charmtag.settings.documents import located, overlay, validate
from charmtag.systematics.expansion import Variation, expand

# They study the analysis, and are no part of it.
_STUDIES = ("systematics", "checks", "toys", "yield_toys", "published")
_CONFIG = "the config"


def _checks(own: Analysis) -> Iterator[Variation]:
    for name, check in own.checks.items():
        for part, fits in parts_of(own, check.split).items():
            changes, key = overlay(check.changes, {"yields": fits}), ("checks", name)
            yield Variation(
                f"{name}_{part}", name, part, changes, "branching", check.quick, key, True
            )


class Variations:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.of = {folder: self._expanded(folder) for folder in project.signals}
        self.plan = cache(self._plan)

    def _refusal(self, folder: str, key: tuple[str | int, ...], message: str) -> InputError:
        tree, place = self.project.written(folder)
        return located(tree, (*place, *key), message, _CONFIG)

    def _expanded(self, folder: str) -> dict[str, Variation]:
        own, listed = self.project.signals[folder], []
        if own.systematics:
            settings = own.model_dump(mode="json", exclude=set(_STUDIES), exclude_none=True)
        for name, source in own.systematics.items():
            try:
                listed += expand(name, source, settings)
            except SettingError as error:
                raise self._refusal(folder, ("systematics", name, *error.key), str(error)) from None
        found: dict[str, Variation] = {}
        for each in (*listed, *_checks(own)):
            if found.setdefault(each.name, each) is not each:
                message = f"{found[each.name].source} has a variation {each.name} too; rename one"
                raise self._refusal(folder, each.key, message)
        return found

    def in_use(self, folder: str) -> list[str]:
        return [name for name, own in self.of[folder].items() if self.project.runs(own.quick)]

    def check_those_in_use(self) -> None:
        for folder in self.of:
            for name in self.in_use(folder):
                self.plan(folder, name)

    def signals_with(self, analysis: str, variation: str) -> list[str]:
        """Return the folders of an analysis's signals that have a variation, or refuse its name."""
        folders = self.project.signals_of(analysis)
        if found := [folder for folder in folders if variation in self.of[folder]]:
            return found
        remedy = suggest(variation, [name for folder in folders for name in self.of[folder]])
        raise InputError(f"{analysis} has no variation '{variation}'; {remedy}")

    def _plan(self, folder: str, name: str) -> Plan:
        self.signals_with(folder, name)
        variation, (tree, place) = self.of[folder][name], self.project.written(folder)
        for key in set(_STUDIES) & variation.changes.keys():
            raise self._refusal(folder, variation.key, f"{name} cannot vary {key}; remove that")
        nominal = tree
        for part in place:
            nominal = nominal[str(part)]
        kept = {key: own for key, own in nominal.items() if key not in _STUDIES or key == "toys"}
        written = overlay(kept, variation.changes)
        try:
            varied = validate(CheckedAnalysis, written, _CONFIG)
            self.project.check_inputs(varied)
            if "ntuples" in variation.changes:
                check_ntuple_files(varied, name)
            return Plan(self.project, folder, variation, varied)
        except SettingError as error:
            fault = located(written, error.key, str(error), _CONFIG) if error.key else error
            raise self._refusal(folder, variation.key, f"in {name}: {fault}") from None
        except InputError as error:
            raise self._refusal(folder, variation.key, f"in {name}: {error}") from None
