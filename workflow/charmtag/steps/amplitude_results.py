"""Quote a valid amplitude fit: fractions, matrices, goodness, projections and the fitted model."""

from charmtag.amplitude.fitting.comparison import closure_tests, generated_values
from charmtag.amplitude.fitting.goodness import Comparison
from charmtag.amplitude.fitting.stored import read_result, read_samples, write_model
from charmtag.amplitude.model.couplings import reference_index
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import overlaps_near
from charmtag.amplitude.settings import BiasCorrection, Goodness, Zoom
from charmtag.formats.results import read_json, write_json
from charmtag.steps.job import Job
from charmtag.toys.summary import correct_biases


def run(job: Job) -> None:
    result = read_result(job.input("fit"))
    model, couplings, quoted = result.model, result.fit.couplings, result.quoted()
    if correction := job.optional("bias_correction", BiasCorrection):
        correct_biases(quoted, read_json(job.input("pulls"))["pulls"], correction.threshold)
    closure = {}
    if truth := job.optional("truth", Model):
        parts = overlaps_near(truth, model, result.parts, job["seed"])
        reference = couplings[reference_index(model)]
        generated = generated_values(truth, parts, model.reference, reference)
        for kind, values in generated.items():
            for name in values.keys() & quoted[kind].keys():
                quoted[kind][name]["generated"] = values[name]
        closure = closure_tests(result, generated)
    comparison = Comparison(model, couplings, read_samples(job.input("samples")))
    fit = {
        "nll": result.fit.nll,
        "goodness": comparison.goodness(job.parsed("goodness", Goodness)),
        "minima": result.fit.minima,
    }
    if blinding := job.blinding:
        content = {"blinded": True, **blinding.amplitudes(quoted), "fit": fit}
    else:
        content = {
            **quoted,
            "fit": fit | comparison.sizes(),
            "interference": result.interference(),
            "projections": comparison.projections(job.parsed("zooms", dict[str, Zoom]).values()),
            "dalitz": comparison.dalitz(),
        }
    always = {"closure": closure, "correlations": result.correlations()}
    write_json(job.output("results"), {"data": job["data"], **content, **always})
    write_model(job.output("model"), model, f"Fitted to {job['data']} data.", bool(blinding))
