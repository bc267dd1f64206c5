"""The whole configuration: loaded, merged and checked before any job starts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pydantic
from pydantic import Field

from charmtag.config.analysis import Analysis
from charmtag.config.columns import sample_columns
from charmtag.documents import Document, Name, Tree, load_yaml, overlay, resolve_includes, validate
from charmtag.errors import SettingError, checked_at, require_known, warn
from charmtag.formats.candidates import DOUBLE_TAGS, SAMPLES
from charmtag.simulation.settings import BUNDLED_TABLES, Dataset

_RESERVED = ("all", "datasets", "report")


class Project(Document):
    seed: int = 1
    datasets: dict[Name, Dataset] = {}
    analyses: dict[Name, Analysis] = Field(min_length=1)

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
        for name, analysis in self.analyses.items():
            key = ("analyses", name)
            if name in _RESERVED:
                raise SettingError(key, "the workflow uses this name itself; choose another")
            if name in analysis.branching.intermediate:
                raise SettingError(
                    (*key, "branching", "intermediate", name),
                    "the analysis has this name; choose another",
                )
            checked_at(key, self._check_dataset if analysis.is_toy else _check_ntuples, analysis)
            for sample in SAMPLES:
                checked_at(key, sample_columns, analysis, sample)
        return self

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
    count = len(analysis.amplitude.model.daughters)
    for name in SAMPLES:
        sample, key = getattr(analysis.ntuples, name), ("ntuples", name)
        checked_at(key, sample.paths)
        for table, position, source in sample.sources():
            if source.daughters and (table != DOUBLE_TAGS or len(source.daughters) != count):
                message = (
                    f"these are the signal's {count} daughters, in double_tags; list just those"
                )
                raise SettingError((*key, table, position, "daughters"), message)
        for counts in getattr(sample, "generated_counts", {}).values():
            for mode in counts:
                require_known((*key, "generated_counts"), "tag mode", mode, analysis.tag_modes)


def load_project(root: Path, overlays: Sequence[Path] = (), changes: Tree | None = None) -> Project:
    """Lay the files `overlays`, then `changes`, over the config/config.yaml below `root`."""
    search = [Path.cwd(), root]
    default = root / "config" / "config.yaml"
    tree = load_yaml(default, search)
    for path in overlays:
        tree = overlay(tree, load_yaml(path, search))
    tree = overlay(tree, resolve_includes(_plain(changes or {}), search))
    project = validate(Project, tree, default)
    for name, analysis in project.analyses.items():
        for warning in analysis.amplitude.model.warnings():
            warn(f"analyses.{name}.amplitude.model.{warning}")
        if analysis.ntuples is not None:
            from charmtag.importing.reader import check_files  # uproot is slow to import

            for sample in SAMPLES:
                check_files(getattr(analysis.ntuples, sample), f"analyses.{name}.ntuples.{sample}")
    return project


def _plain(value: Any) -> Any:
    """Undo what Snakemake's --config does to nested values: null arrives as text."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return None if value in ("null", "~") else value
