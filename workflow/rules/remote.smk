# A job on a cluster marks its outputs as incomplete, and would clear the marks without storing its
# params. If the main process had died meanwhile, no later change of the config or the code would
# make those outputs again. So only the main process may call a job finished.
from snakemake.persistence import PersistenceBase


async def leave_incomplete(records, job):
    pass


if not workflow.is_main_process:
    PersistenceBase.finished = leave_incomplete
