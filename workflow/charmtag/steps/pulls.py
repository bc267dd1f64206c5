"""Sum up the pulls of one toy study."""

from charmtag.core.arrays import concatenate
from charmtag.formats.results import read_tables, write_json
from charmtag.steps.job import Job
from charmtag.toys.summary import summarise_pulls, summarise_random_starts


def run(job: Job) -> None:
    batches = [read_tables(path) for path in job.inputs["batches"]]
    toys, study = concatenate([batch["toys"] for batch in batches]), batches[0]["study"]
    result = {
        "data": "toy",
        "study": job["study"],
        "events": None if job["hides_size"] else int(study["events"]),
        "start": "truth",
        "random_starts": summarise_random_starts(toys["excess"]),
        "pulls": summarise_pulls(study["names"].tolist(), toys["pulls"]),
    }
    write_json(job.output("pulls"), result)
