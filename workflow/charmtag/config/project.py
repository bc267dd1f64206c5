"""The whole configuration: loaded, merged and checked before any job starts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, PrivateAttr

from charmtag.branching.settings import BranchingRatio
from charmtag.config.analysis import Analysis, Key
from charmtag.config.checks import CheckedAnalysis
from charmtag.config.columns import sample_columns
from charmtag.config.doubts import doubts_about
from charmtag.core.errors import SettingError, checked_at, require_known, warn
from charmtag.formats.candidates import DATA, SINGLE_TAGS
from charmtag.importing.samples import check_copies
from charmtag.location import CONFIG, SHIPPED
from charmtag.settings import yaml_files
from charmtag.settings.documents import (
    Document,
    Name,
    Tree,
    load_yaml,
    overlay,
    resolve_includes,
    validate,
)
from charmtag.simulation.settings import BUNDLED_TABLES, Dataset

_RESERVED = ("all", "datasets", "exports", "report", "variations")
# Snakemake reads these in a path as a wildcard or as a variable, and a step as an option.
_NO_PLAIN_PATH = re.compile(r"\{.*\}|<[a-z][a-z0-9_]*>|^-")


@cache
def reserved_names() -> set[str]:
    """An analysis's name is that of a folder below results/, and that of a rule."""
    rules = "".join(path.read_text("utf-8") for path in SHIPPED.glob("workflow/rules/*.smk"))
    return {*_RESERVED, *re.findall(r"^(?:rule|use rule \w+ as) (\w+)", rules, re.MULTILINE)}


class SeveralSignals(Document):
    """In a file, the keys beside `signals` and `ratios` hold for every signal."""

    signals: dict[Name, CheckedAnalysis] = Field(min_length=1)
    ratios: dict[Name, BranchingRatio] = {}

    @pydantic.model_validator(mode="after")
    def _divides_measured_signals(self) -> Self:
        for name in (name for name, own in self.signals.items() if not own.has_branching):
            message = "each of several signals needs this; add it, or make it an analysis alone"
            raise SettingError(("signals", name, "branching"), message)
        measured = [name for name, own in self.signals.items() if not own.branching.limit]
        for name, ratio in self.ratios.items():
            for key in ("numerator", "denominator"):
                require_known(
                    ("ratios", name, key), "measured signal", getattr(ratio, key), measured
                )
        return self


def _has_signals(tree: Any) -> bool:
    return isinstance(tree, dict) and "signals" in tree


def _of_its_kind(tree: Any) -> Analysis | SeveralSignals:
    return (SeveralSignals if _has_signals(tree) else CheckedAnalysis).model_validate(tree)


class Project(Document):
    seed: int = 1
    variations: Literal["all", "quick"] = "all"
    unreviewed: list[str] | None = None  # keys of the analyses that hold an example's numbers
    datasets: dict[Name, Dataset] = {}
    analyses: dict[
        Name, Annotated[Analysis | SeveralSignals, pydantic.PlainValidator(_of_its_kind)]
    ] = Field(min_length=1)
    _tree: Tree = PrivateAttr()

    def _signals(self) -> Iterator[tuple[str, Key, Analysis]]:
        for name, own in self.analyses.items():
            if isinstance(own, Analysis):
                yield name, ("analyses", name), own
            else:
                for signal, analysis in own.signals.items():
                    yield f"{name}/{signal}", ("analyses", name, "signals", signal), analysis

    @cached_property
    def signals(self) -> dict[str, Analysis]:
        """Every signal's analysis, by its folder below results/."""
        return {folder: analysis for folder, _, analysis in self._signals()}

    @cached_property
    def combinations(self) -> dict[str, SeveralSignals]:
        return {name: own for name, own in self.analyses.items() if isinstance(own, SeveralSignals)}

    def signals_of(self, name: str) -> dict[str, Analysis]:
        """Return those of an analysis, or the one whose folder is `name`."""
        return {
            folder: own
            for folder, own in self.signals.items()
            if name in (folder, folder.partition("/")[0])
        }

    def folders(self, analyses: Iterable[str]) -> list[str]:
        """Return those that hold a summary, each analysis's before its signals'."""
        return [*{own: None for name in analyses for own in (name, *self.signals_of(name))}]

    def runs(self, is_quick: bool) -> bool:
        """Whether the default target includes a variation or a check."""
        return is_quick or self.variations == "all"

    def written(self, folder: str) -> tuple[Tree, Key]:
        """Return the whole config as the files have it, and the key of a signal in it."""
        return self._tree, next(key for own, key, _ in self._signals() if own == folder)

    def config_of(self, folder: str) -> Tree:
        """Return a config without includes that gives one analysis, or one of its signals."""
        name, _, signal = folder.partition("/")
        written = self._tree["analyses"][name]
        used = {own.dataset for own in self.signals_of(folder).values() if own.is_toy}
        return {
            "format": self.format,
            "seed": self.seed,
            "variations": self.variations,
            "datasets": {key: self._tree["datasets"][key] for key in self.datasets if key in used},
            "analyses": {
                name: {"signals": {signal: written["signals"][signal]}} if signal else written
            },
        }

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name, dataset in self.datasets.items():
            if (
                dataset.decay_table not in BUNDLED_TABLES
                and not Path(dataset.decay_table).is_file()
            ):
                message = (
                    f"no such file; give an EvtGen table's path, or {', '.join(BUNDLED_TABLES)}"
                )
                raise SettingError(("datasets", name, "decay_table"), message)
        for name in self.unreviewed or ():
            require_known(("unreviewed",), "key of an analysis", name, Analysis.model_fields)
        for _, key, analysis in self._signals():
            if key[1] in reserved_names() or key[-1] in _RESERVED:
                raise SettingError(key, "the workflow uses this name itself; choose another")
            if key[-1] in analysis.branching.intermediate:
                raise SettingError(
                    (*key, "branching", "intermediate", key[-1]),
                    "the analysis has this name; choose another",
                )
            checked_at(key, self._check_reviewed, analysis)
            checked_at(key, self.check_inputs, analysis)
        return self

    def _check_reviewed(self, analysis: Analysis) -> None:
        written = [name for name in analysis.model_fields_set if getattr(analysis, name)]
        left = [name for name in self.unreviewed or () if name in written]
        if left and not analysis.is_toy:
            raise SettingError(
                (left[0],),
                f"the example's numbers must not enter a result on your ntuples; enter yours or "
                f"delete them in {', '.join(left)}, then strike each key from unreviewed",
            )

    def check_inputs(self, analysis: Analysis) -> None:
        (self._check_dataset if analysis.is_toy else _check_ntuples)(analysis)
        for sample in analysis.samples:
            sample_columns(analysis, sample)
            if analysis.optimised_cuts and sample != DATA:
                sample_columns(analysis, sample, to_optimise=True)

    def _check_dataset(self, analysis: Analysis) -> None:
        assert analysis.signal_mc is not None
        require_known(("dataset",), "dataset", str(analysis.dataset), self.datasets)
        dataset, process = self.datasets[str(analysis.dataset)], analysis.signal_mc.process
        require_known(("signal_mc", "process"), "process", process, dataset.processes)
        for energy in analysis.energies:
            require_known(("energy_groups",), "energy", str(energy), map(str, dataset.luminosities))
            if not round(
                dataset.processes[process].scale * dataset.expected_events(process, energy)
            ):
                raise SettingError(
                    ("energy_groups",),
                    f"the dataset has no {process} events at {energy}; raise its scale",
                )


def _check_ntuples(analysis: Analysis) -> None:
    count = len(analysis.decay.daughters)
    holder = analysis.signal_table
    for name in analysis.samples:
        sample, key = getattr(analysis.ntuples, name), ("ntuples", name)
        for path in checked_at(key, sample.paths):
            if found := _NO_PLAIN_PATH.search(str(path)):
                message = f"the workflow cannot take the '{found[0]}' in {path}; rename or link it"
                raise SettingError((*key, "files"), message)
        for table, position, source in sample.sources():
            if source.daughter_count and (table != holder or source.daughter_count != count):
                message = f"these are the signal's {count} daughters, in {holder}; list just those"
                raise SettingError((*key, table, position, "daughters"), message)
        if getattr(sample, "generated_per", None) == "event" and not analysis.tags:
            message = "without tags, count every true signal decay of both mesons; then write decay"
            raise SettingError((*key, "generated_per"), message)
        for counts in getattr(sample, "generated_counts", {}).values():
            for mode in counts:
                known = analysis.tag_modes if holder != SINGLE_TAGS else analysis.mode_ids
                require_known((*key, "generated_counts"), "tag mode", mode, known)


def check_ntuple_files(analysis: Analysis, place: str) -> None:
    if analysis.ntuples is not None:
        from charmtag.importing.reader import check_files  # uproot is slow to import

        for sample in analysis.samples:
            check_files(getattr(analysis.ntuples, sample), f"{place}.ntuples.{sample}")
        check_copies(analysis.ntuples, f"{place}.ntuples")


def _with_shared_keys(analysis: Any) -> Any:
    """Lay each signal's keys over those that stand beside `signals`."""
    if not (_has_signals(analysis) and isinstance(analysis["signals"], dict)):
        return analysis
    own = {key: value for key, value in analysis.items() if key in SeveralSignals.model_fields}
    shared = {key: value for key, value in analysis.items() if key not in own}
    signals = {
        name: overlay(shared, signal) if isinstance(signal, dict) else signal
        for name, signal in analysis["signals"].items()
    }
    return own | {"signals": signals}


def load_project(
    root: Path, overlays: Sequence[Path] = (), changes: Tree | None = None, again: bool = False
) -> Project:
    """Lay the files `overlays`, then `changes`, over the config/config.yaml below `root`.

    A job on a cluster loads it `again`, and so neither warns nor opens every ntuple.
    """
    search = [Path.cwd(), root, SHIPPED]
    tree = load_yaml(root / CONFIG, search)
    for path in overlays:
        tree = overlay(tree, load_yaml(path, search))
    tree = overlay(tree, resolve_includes(_plain(changes or {}, "--config"), search))
    return _checked(tree, root / CONFIG, again)


def project_from(
    settings: Tree, origin: str, folders: Sequence[Path], again: bool = False
) -> Project:
    """Take `settings` as the whole config. Its includes are looked for in `folders`."""
    return _checked(resolve_includes(_plain(settings, origin), [*folders, SHIPPED]), origin, again)


def _checked(tree: Tree, source: Path | str, again: bool) -> Project:
    if isinstance(tree.get("analyses"), dict):
        tree["analyses"] = {name: _with_shared_keys(own) for name, own in tree["analyses"].items()}
    project = validate(Project, tree, source)
    project._tree = tree
    for name, dataset in () if again else project.datasets.items():
        for key, decay in dataset.decays.items():
            for text in decay.model.warnings() if decay.model else ():
                warn(f"datasets.{name}.decays.{key}.model.{text}")
    for folder, analysis in () if again else project.signals.items():
        place = ".".join(map(str, project.written(folder)[1]))
        for text in doubts_about(analysis):
            warn(f"{place}.{text}")
        check_ntuple_files(analysis, place)
    return project


def _plain(value: Any, origin: str) -> Any:
    """Give keys an origin, and undo what --config does to nested values: null arrives as text."""
    if not isinstance(value, dict):
        return None if value in ("null", "~") else value
    tree: Tree = {}
    for name, item in value.items():
        key = yaml_files.Key(name)
        key.origin = origin
        tree[key] = _plain(item, origin)
    return tree
