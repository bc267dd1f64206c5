"""Collect an analysis's results, as JSON and as tables for people."""

from charmtag.branching.settings import Published
from charmtag.formats.results import read_json, write_json, write_text
from charmtag.report.tables import tables
from charmtag.steps.job import Job
from charmtag.yields.results import valid_fits


def run(job: Job) -> None:
    branching, amplitudes = read_json(job.input("branching")), read_json(job.input("amplitudes"))
    del amplitudes["projections"], amplitudes["dalitz"]
    for profiles in map(read_json, job.inputs["profiles"]):
        for key, interval in profiles["intervals"].items():
            kind, name = key.split(".", 1)
            amplitudes[kind][name] |= interval
    for path in job.inputs["building"]:
        amplitudes |= read_json(path)
    summary = {
        "analysis": job["name"],
        **branching,
        **amplitudes,
        "closure": branching["closure"] | amplitudes["closure"],
        "purities": {fit["group"]: fit["purity"] for fit in valid_fits(job.input("purity"))},
        "corrections": job["corrections"],
        "luminosity_scales": job["scales"],
    }
    studies = [read_json(path) for path in job.inputs["pulls"]]
    if studies:
        summary["pulls"] = studies[0]["pulls"]
        summary["pull_studies"] = {study["study"]: study for study in studies}
    flows = {own["sample"]: own["selections"] for own in map(read_json, job.inputs["cut_flows"])}
    write_json(job.outputs["summary"], summary)
    write_text(
        job.outputs["tables"],
        tables(summary, job["signal"], job.optional("published", Published), flows),
    )
