"""All that changes how Snakemake itself works. It reaches into internals, and checks them first."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from charmtag.core.errors import require_internals
from charmtag.core.memory import collect_garbage_rarely
from charmtag.formats import recipes

# What we use of Snakemake beyond its documented interface, as attributes of its modules.
_OF_MODULES = (
    "persistence.ParamsChange",
    *(f"persistence.PersistenceBase.{name}" for name in ("finished", "cleanup")),
    *(f"persistence.PersistenceBase.{name}" for name in ("has_metadata", "params_changed")),
    "dag.DAG.needrun_jobs",
    "workflow.Workflow.scheduler",
)
_OF_THE_WORKFLOW = (
    *("_onerror", "is_main_process", "parent_groupids", "group_settings.group_components"),
    *("modifier.path_modifier.replace_prefix", "modifier.skip_configfile", "modifier.globals"),
    *("config_settings.configfiles", "scheduling_settings", "deployment_settings"),
)


def check_internals(workflow: Any) -> None:
    """Refuse a Snakemake in which our changes would come to nothing, and leave stale results."""
    import snakemake.api  # it imports the others

    require_internals("this Snakemake", snakemake, _OF_MODULES)
    require_internals("this Snakemake", workflow, _OF_THE_WORKFLOW)


def install(workflow: Any) -> None:
    check_internals(workflow)
    collect_garbage_rarely()
    with suppress(OSError):  # Snakemake makes it too late for what the first check of files stores
        Path(".snakemake").mkdir(exist_ok=True)
    _find_a_writable_cache()
    lift_default_rate_limit(workflow)
    _trust_only_provenance_without_metadata()
    if not workflow.is_main_process:
        _leave_jobs_incomplete()


def _find_a_writable_cache() -> None:
    """Batch nodes often have no writable home, without which a job's own Snakemake would die."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        folder = Path(".snakemake", "cache").absolute()
        os.environ["XDG_CACHE_HOME"] = str(folder)
        os.environ.setdefault("MPLCONFIGDIR", str(folder / "matplotlib"))


def lift_default_rate_limit(workflow: Any) -> None:
    """Keep Snakemake from taking ever more of a core while jobs wait.

    Under a limit, each finished job starts one more timer that wakes the scheduler every second.
    The default of 100 jobs a second is never reached. Any other limit is the user's, and stays.
    """
    limit = getattr(workflow.scheduling_settings, "max_jobs_per_timespan", None)
    if limit is not None and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduling_settings.max_jobs_per_timespan = None


def _leave_jobs_incomplete() -> None:
    """Let only the main process call a job finished.

    A job on a cluster marks its outputs as incomplete, and would clear the marks without storing
    its params. If the main process had died meanwhile, its records would be of an earlier run.
    """
    from snakemake.persistence import PersistenceBase

    async def leave_incomplete(records: Any, job: Any) -> None:
        pass

    PersistenceBase.finished = leave_incomplete


def _is_ours(job: Any) -> bool:
    """Tell a job of our rules from one of a user's own."""
    return {"settings", "code"} <= {*job.params.keys()}


def _trust_only_provenance_without_metadata() -> None:
    """Without .snakemake/, Snakemake would take every output for up to date. Ask the outputs."""
    from snakemake.persistence import ParamsChange, PersistenceBase

    has_metadata, params_changed = PersistenceBase.has_metadata, PersistenceBase.params_changed
    if has_metadata.__module__ == __name__:  # a workflow may use our module twice
        return

    def can_tell(records: Any, job: Any) -> bool:
        return _is_ours(job) or has_metadata(records, job)

    def changed(records: Any, job: Any, file: Any = None) -> Any:
        if has_metadata(records, job) or not _is_ours(job):
            return params_changed(records, job, file)
        settings, code = job.params.settings, job.params.code
        recipe = recipes.recipe_of(Path(settings), code, map(Path, job.input))
        if recipes.follow(recipe, map(Path, job.output)):
            return ParamsChange()
        return ParamsChange(only_new={settings}, files={*job.output})

    PersistenceBase.has_metadata, PersistenceBase.params_changed = can_tell, changed


def on_failure(workflow: Any, handle: Callable[[], None]) -> None:
    """Call `handle` after a failed run, before any `onerror` of the user's.

    Snakemake ignores the `onerror` of a module, and keeps only the last of the others.
    """
    register = workflow.onerror

    def put_ours_first() -> None:
        theirs = workflow._onerror

        def both(log: Any) -> None:
            handle()
            theirs(log)

        workflow._onerror = both

    def onerror(handler: Callable[[Any], None]) -> None:
        before = workflow._onerror
        register(handler)
        if workflow._onerror is not before:
            put_ours_first()

    put_ours_first()
    workflow.onerror = onerror
