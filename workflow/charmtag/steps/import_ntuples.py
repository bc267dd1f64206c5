"""Turn some of a user's ntuples into candidates."""

from collections.abc import Callable

from charmtag.core.arrays import Array, Table
from charmtag.core.errors import warn
from charmtag.expressions import warning_of_differences
from charmtag.formats.trees import write_root
from charmtag.importing.reader import Importer
from charmtag.importing.settings import McNtuples
from charmtag.steps.job import Job


def run(job: Job, density: Callable[[Table], Array] | None = None) -> None:
    sample = job.parsed("ntuples", McNtuples)
    importer = Importer(sample, job["momenta"], job["masses"], job["parent_mass"], density)
    with (
        write_root(job.output("candidates")) as writer,
        warning_of_differences(f"ntuples.{job['sample']}"),
    ):
        for number, path in enumerate(job.inputs["ntuples"], job["first_file"]):
            for name, table in importer.read(path, number):
                writer.gather(name, table)
        for note in importer.finish():
            warn(note)
