"""What differs in the Snakemake process that runs a job on a cluster's node."""

import atexit
import shutil
import tempfile
from typing import Any


def keep_off_the_runs_records(workflow: Any) -> None:
    """Give the job records of its own, so that only the main process calls an output complete.

    A job would clear the output's mark as incomplete without storing its params. If the main
    process had died meanwhile, no later change of the config or the code would make that
    output again.
    """
    folder = tempfile.mkdtemp(prefix="charmtag-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    settings = workflow.workflow_settings
    settings.persistence_backend = type(settings.persistence_backend).DB
    settings.persistence_backend_db_url = f"sqlite:///{folder}/records.db"
