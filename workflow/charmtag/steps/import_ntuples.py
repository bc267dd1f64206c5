"""Turn some of a user's ntuples into candidates."""

from functools import partial

from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.samples.preparation import model_density
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps
from charmtag.core.errors import warn
from charmtag.expressions import warning_of_differences
from charmtag.formats.trees import write_root
from charmtag.importing.reader import Importer
from charmtag.importing.settings import SAMPLE_SCHEMAS
from charmtag.steps.job import Job


def run(job: Job) -> None:
    sample = job.parsed("ntuples", SAMPLE_SCHEMAS[job["sample"]])
    density = None
    if model := getattr(sample, "generated_with", None):
        parts = phase_space_overlaps(model)
        density = partial(model_density, model, stated_couplings(model, parts), parts)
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
