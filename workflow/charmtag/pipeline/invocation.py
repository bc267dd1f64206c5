"""Which configuration and settings a call of Snakemake means."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from charmtag.config.project import Project
from charmtag.core.errors import InputError
from charmtag.location import CONFIG
from charmtag.pipeline.loading import load_project, project_from


def home_among(folders: Iterable[Path]) -> Path | None:
    """Return the first folder that has a config of its own."""
    return next((folder for folder in folders if (folder / CONFIG).is_file()), None)


def project_for(workflow: Any) -> Project:
    """Read the files again, since Snakemake's loader misreads 1e-5 and hides repeated keys."""
    folders, modifier = [Path.cwd(), Path(workflow.basedir)], workflow.modifier
    again = not workflow.is_main_process
    if modifier.path_modifier.replace_prefix("results/") != "results/":
        raise InputError(
            f"{workflow.main_snakefile}: the module charmtag cannot move its results; remove "
            "prefix or replace_prefix, and name the analyses apart or use --directory"
        )
    if modifier.skip_configfile:  # a module that was given `config:`
        folders += [Path(path).absolute().parent for path in workflow.configfiles]
        return project_from(modifier.globals["config"], "the module's config", folders, again)
    if (home := home_among(folders)) is None:
        raise InputError(
            f"{workflow.main_snakefile}: there is no {CONFIG} beside it or in the working "
            "directory; write one, or give the module a config"
        )
    given = workflow.config_settings
    return load_project(home, [Path(path) for path in given.configfiles], dict(given.config), again)
