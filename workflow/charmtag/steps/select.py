"""Apply every selection to one sample."""

from charmtag.arrays import concatenate
from charmtag.formats.candidates import DATA, GENERATED, GENERATED_COLUMNS
from charmtag.formats.results import write_json, write_tables
from charmtag.formats.trees import open_root
from charmtag.selection.cuts import Selector, snapped_energies
from charmtag.selection.sample import SampleSelection, counts_as_table
from charmtag.selection.settings import Cut, Selection
from charmtag.steps.job import Job


def run(job: Job) -> None:
    selector = Selector(job.parsed("cuts", dict[str, Cut]), job["mode_ids"], job["energies"])
    selection = SampleSelection(
        selector, job.parsed("selections", dict[str, Selection]), job["kept"]
    )
    counts = job.parsed("generated_counts", dict[float, dict[str, float]])
    generated = [counts_as_table(counts, job["mode_ids"])] if counts else []
    for path in job.inputs["candidates"]:
        with open_root(path) as file:
            selection.add({name: file.tree(name).read(own) for name, own in job["read"].items()})
            if job["sample"] != DATA and not counts:
                generated.append(file.tree(GENERATED).read(GENERATED_COLUMNS))
    tables = selection.tables(job["sample"])
    if generated:
        table = concatenate(generated)
        tables[GENERATED] = table | {"energy": snapped_energies(table["energy"], job["energies"])}
    write_tables(job.outputs["selected"], tables)
    write_json(
        job.outputs["cut_flow"], {"sample": job["sample"], "selections": selection.cut_flows()}
    )
