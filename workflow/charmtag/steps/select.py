"""Apply every selection to one sample."""

from charmtag.expressions import warning_of_differences
from charmtag.formats.results import read_json, write_json, write_tables
from charmtag.selection.cuts import Selector
from charmtag.selection.files import Reading, select_files
from charmtag.selection.settings import Cut, Selection
from charmtag.steps.job import Job


def run(job: Job) -> None:
    optimised = read_json(job.input("optimised"))["cuts"] if job.inputs["optimised"] else {}
    cuts, reading = job.parsed("cuts", dict[str, Cut]), job.parsed("reading", Reading)
    selections = job.parsed("selections", dict[str, Selection])
    selector = Selector(cuts, job["mode_ids"], job["energies"], optimised)
    with warning_of_differences(f"the cuts on {reading.sample}"):
        tables, selection = select_files(job.inputs["candidates"], reading, selector, selections)
    write_tables(job.output("selected"), tables)
    flows = {
        name: flow
        for name, flow in selection.cut_flows().items()
        if selections[name].table != job["hidden_table"]
    }
    write_json(job.output("cut_flow"), {"sample": reading.sample, "selections": flows})
