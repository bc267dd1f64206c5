"""Turn a chunk of events into the candidates of each analysis that reads it."""

from contextlib import ExitStack

from charmtag.formats.candidates import DATA
from charmtag.formats.raw import read_raw
from charmtag.formats.trees import write_root
from charmtag.reconstruction.detected import Detected
from charmtag.reconstruction.tables import BlockReconstruction, Reader
from charmtag.steps.job import Job


def run(job: Job) -> None:
    readers = job.parsed("readers", list[Reader])
    with ExitStack() as files:
        writers = [files.enter_context(write_root(path)) for path in job.outputs["candidates"]]
        for raw in read_raw(job.input("events")):
            detected = Detected(raw, job["crossing_angle"], is_mc=job["sample"] != DATA)
            block = BlockReconstruction(detected, job["sample"], job["weight"], job["file"])
            for tables, writer in zip(block.all_tables(readers), writers, strict=True):
                for name, table in tables.items():
                    writer.gather(name, table)
