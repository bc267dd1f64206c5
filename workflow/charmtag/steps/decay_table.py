"""Parse the EvtGen table once for all jobs of a dataset."""

from charmtag.formats.results import write_json
from charmtag.simulation.generator.evtgen import read_decay_table
from charmtag.steps.job import Job


def run(job: Job) -> None:
    write_json(job.output("table"), {"particles": read_decay_table(job["table"], job["particles"])})
