"""Loading the configuration, with every check that can be made before a job starts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from charmtag.config.checks.ntuples import check_ntuple_files
from charmtag.config.checks.warnings import warnings_about, warnings_about_dataset
from charmtag.config.project import Project, SeveralSignals, has_signals
from charmtag.core.errors import SettingError, warn
from charmtag.location import CONFIG, SHIPPED
from charmtag.pipeline.columns import check_columns
from charmtag.settings import yaml_files
from charmtag.settings.documents import (
    Tree,
    load_yaml,
    located,
    overlay,
    resolve_includes,
    validate,
)


def _with_shared_keys(analysis: Any) -> Any:
    """Lay each signal's keys over those that stand beside `signals`."""
    if not (has_signals(analysis) and isinstance(analysis["signals"], dict)):
        return analysis
    joint = {key: value for key, value in analysis.items() if key in SeveralSignals.model_fields}
    shared = {key: value for key, value in analysis.items() if key not in joint}
    signals = {
        name: overlay(shared, signal) if isinstance(signal, dict) else signal
        for name, signal in analysis["signals"].items()
    }
    return joint | {"signals": signals}


def load_project(
    root: Path, overlays: Sequence[Path] = (), changes: Tree | None = None, again: bool = False
) -> Project:
    """Load and check the config/config.yaml below `root`, with overlays applied.

    The files `overlays` are applied in order, and then `changes`, which come from --config. A job
    on a cluster passes `again`, because the main process has already printed the warnings and
    opened every ntuple.
    """
    search = [Path.cwd(), root, SHIPPED]
    tree = load_yaml(root / CONFIG, search)
    for path in overlays:
        tree = overlay(tree, load_yaml(path, search))
    tree = overlay(tree, resolve_includes(_with_origin(changes or {}, "--config"), search))
    return _checked(tree, root / CONFIG, again)


def project_from(
    settings: Tree, origin: str, folders: Sequence[Path], again: bool = False
) -> Project:
    """Check `settings` as the whole config.

    `origin` names their source in messages, and includes are looked for in `folders`. `again` is as
    for `load_project`.
    """
    return _checked(
        resolve_includes(_with_origin(settings, origin), [*folders, SHIPPED]), origin, again
    )


def _checked(tree: Tree, source: Path | str, again: bool) -> Project:
    if isinstance(tree.get("analyses"), dict):
        tree["analyses"] = {
            name: _with_shared_keys(entry) for name, entry in tree["analyses"].items()
        }
    project = validate(Project, tree, source)
    project._tree = tree
    for folder, analysis in project.signals.items():
        try:
            check_columns(analysis)
        except SettingError as error:
            key = (*project.written(folder)[1], *error.key)
            raise located(tree, key, str(error), source) from None
    for name, dataset in () if again else project.datasets.items():
        for text in warnings_about_dataset(dataset):
            warn(f"datasets.{name}.{text}")
    for folder, analysis in () if again else project.signals.items():
        place = ".".join(map(str, project.written(folder)[1]))
        for text in warnings_about(analysis):
            warn(f"{place}.{text}")
        check_ntuple_files(analysis, place)
    return project


def _with_origin(value: Any, origin: str) -> Any:
    """Mark each key with `origin` for messages, and turn the text "null" into None.

    Snakemake's --config passes a nested null on as text.
    """
    if not isinstance(value, dict):
        return None if value in ("null", "~") else value
    tree: Tree = {}
    for name, item in value.items():
        key = yaml_files.Key(name)
        key.origin = origin
        tree[key] = _with_origin(item, origin)
    return tree
