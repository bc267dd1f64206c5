"""Quote a valid amplitude fit: fractions, goodness of fit, projections and the fitted model."""

import yaml

from charmtag.amplitude.comparison import closure_tests, generated_values
from charmtag.amplitude.couplings import reference_index, with_couplings
from charmtag.amplitude.goodness import Comparison
from charmtag.amplitude.model import Model
from charmtag.amplitude.observables import Observables
from charmtag.amplitude.settings import Goodness, Zoom
from charmtag.amplitude.stored import read_overlaps, read_samples, read_valid_fit
from charmtag.formats.results import write_json, write_text
from charmtag.steps.job import Job


def run(job: Job) -> None:
    fit, mc_covariance = read_valid_fit(job.input("fit"))
    model, couplings = job.parsed("model", Model), fit.couplings
    observables = Observables(model, read_overlaps(job.input("overlaps")))
    quoted = observables.quote(
        {
            "value": observables.values(couplings),
            "stat": observables.errors(couplings, fit.covariance),
            "mc_stat": observables.errors(couplings, mc_covariance),
        }
    )
    closure = {}
    if truth := job.optional("truth", Model):
        reference = couplings[reference_index(model)]
        generated = generated_values(
            truth, read_overlaps(job.input("truth")), model.reference, reference
        )
        for kind, values in generated.items():
            for name in values.keys() & quoted[kind].keys():
                quoted[kind][name]["generated"] = values[name]
        closure = closure_tests(
            model, observables, couplings, fit.covariance + mc_covariance, generated
        )
    comparison = Comparison(model, couplings, read_samples(job.input("samples")))
    result = {
        "data": job["data"],
        **quoted,
        "closure": closure,
        "fit": {
            "nll": fit.nll,
            **comparison.sizes(),
            "goodness": comparison.goodness(job.parsed("goodness", Goodness)),
            "minima": fit.minima,
        },
        "projections": comparison.projections(job.parsed("zooms", dict[str, Zoom]).values()),
    }
    write_json(job.outputs["results"], result)
    fitted = with_couplings(model, couplings).model_dump(mode="json", exclude_none=True)
    heading = f"# Fitted to {job['data']} data.\n"
    write_text(job.outputs["model"], heading + yaml.safe_dump(fitted, sort_keys=False))
