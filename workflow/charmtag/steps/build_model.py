"""One task of model building: significances, the scan of candidates, or stepwise selection."""

from charmtag.amplitude.fitting.building import ModelBuilder
from charmtag.amplitude.fitting.stored import read_result, read_samples, write_model
from charmtag.amplitude.settings import ModelBuilding
from charmtag.core.seeds import stream
from charmtag.formats.results import write_json
from charmtag.results.amplitude_fit import AmplitudeSignificance, StepwiseSelection
from charmtag.steps.job import Job


def run(job: Job) -> None:
    settings, task = job.parsed("building", ModelBuilding), job["task"]
    model, samples = read_result(job.input("fit")).model, read_samples(job.input("samples"))
    builder = ModelBuilder(
        model, settings.candidates, samples, settings.starts, stream(job["seed"], task)
    )
    found: StepwiseSelection | dict[str, AmplitudeSignificance]
    if task == "stepwise":
        selected, steps = builder.stepwise(settings.start, settings.threshold)
        heading = f"Selected stepwise on {job['data']} data."
        write_model(job.output("model"), selected, heading, is_blind=bool(job.blinding))
        found = StepwiseSelection(steps=steps, selected=list(selected.amplitudes))
    else:
        found = builder.significances() if task == "significances" else builder.scan()
    write_json(job.output("table"), {"data": job["data"], task: found})
