"""Quote a valid amplitude fit: fractions, matrices, goodness, projections and the fitted model."""

from charmtag.amplitude.fitting.stored import read_result, read_samples, write_model
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.settings import BiasCorrection, Goodness, Zoom
from charmtag.amplitude.summary.closure import generated_values
from charmtag.amplitude.summary.record import amplitude_results
from charmtag.formats.results import read_json, write_json
from charmtag.steps.job import Job
from charmtag.toys.summary import correct_biases


def run(job: Job) -> None:
    result, truth = read_result(job.input("fit")), job.optional("truth", Model)
    quoted = result.quoted()
    if correction := job.optional("bias_correction", BiasCorrection):
        quoted = correct_biases(
            quoted, read_json(job.input("pulls"))["pulls"], correction.threshold
        )
    record = amplitude_results(
        result,
        read_samples(job.input("samples")),
        quoted,
        generated=generated_values(result, truth, job["seed"]) if truth else None,
        goodness=job.parsed("goodness", Goodness),
        zooms=job.parsed("zooms", dict[str, Zoom]).values(),
        blinding=job.blinding,
        data=job["data"],
    )
    write_json(job.output("results"), record)
    heading = f"Fitted to {job['data']} data."
    write_model(job.output("model"), result.model, heading, is_blind=bool(job.blinding))
