"""Compute the efficiencies and the branching fractions, ours and those of the printed inputs."""

from collections.abc import Iterator

import numpy as np

from charmtag.amplitude.preparation import model_density
from charmtag.amplitude.stored import read_result
from charmtag.arrays import Table
from charmtag.branching import double_tag
from charmtag.branching.double_tag import Tag
from charmtag.branching.efficiency import efficiency
from charmtag.branching.settings import Branching, Published
from charmtag.errors import InputError
from charmtag.estimates import closure
from charmtag.formats.candidates import DATA, GENERATED, INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.results import read_json, read_tables, write_json
from charmtag.selection.corrections import corrected_weights
from charmtag.selection.settings import Correction
from charmtag.steps.job import Job
from charmtag.subsets import Counted, passing, subset
from charmtag.yields.results import valid_fits


def _weighted_signal(job: Job, counted: Counted, selected: Table) -> Table:
    """Return the signal MC that the double-tag yield counts, with its weights to the fit."""
    table = passing(counted.in_windows(selected), counted.signal)
    result = read_result(job.input("fit"))
    density = model_density(result.model, result.fit.couplings, result.parts, table)
    if not np.isfinite(density).all():
        raise InputError(
            "signal_mc: some true momenta are no decay of the model; check their mapping"
        )
    weights = corrected_weights(table, job.parsed("corrections", dict[str, Correction]))
    return table | {
        "to_model": counted.factors(table) * weights * density / table["generator_density"]
    }


def _tags(job: Job) -> Iterator[Tag]:
    fits = {
        (f["sample"], f["group"], f["mode"]): f["yield"]
        for f in valid_fits(job.input("single_tags"))
    }
    inclusive = read_tables(job.input(INCLUSIVE_MC), job["single_tag_selection"], GENERATED)
    counted = job.parsed("counted", Counted)
    forced = read_tables(job.input(SIGNAL_MC), counted.selection, GENERATED)
    signal = _weighted_signal(job, counted, forced[counted.selection])
    for group, energies in job["energy_groups"].items():
        for mode, mode_id in job["mode_ids"].items():
            counts = [
                subset(each[GENERATED], energies, mode_id)["count"].sum()
                for each in (inclusive, forced)
            ]
            single = subset(inclusive[job["single_tag_selection"]], energies, mode_id)
            double, mc, data = (
                subset(signal, energies, mode_id),
                fits[INCLUSIVE_MC, group, mode],
                fits[DATA, group, mode],
            )
            if not (min(counts) > 0 and mc["value"] > 0 and len(double["to_model"])):
                raise InputError(
                    f"the MC has no generated or no selected {mode} tags in {group}; "
                    "add MC, or drop the mode"
                )
            weights = double["to_model"]
            yield Tag(
                group,
                mode,
                (data["value"], data["stat"]),
                efficiency(mc["value"], mc["stat"], counts[0], single),
                efficiency(weights.sum(), float(np.linalg.norm(weights)), counts[1], double),
            )


def run(job: Job) -> None:
    (fit,) = valid_fits(job.input("double_tags"))
    settings, tags = job.parsed("branching", Branching), list(_tags(job))
    total = double_tag.branching_fraction(fit["yield"], tags, settings.subdecays)
    tests = {}
    if job["generated"] is not None:
        total["generated"] = job["generated"]
        variance = sum(total[key] ** 2 for key in ("stat", "tag_stat", "mc_stat"))
        tests["branching_fraction"] = closure(
            np.array([total["value"] - job["generated"]]), np.array([[variance]])
        )
    amplitudes = read_json(job.input("amplitudes"))
    fractions = amplitudes["fractions"] | amplitudes["parts"]
    result = {
        "data": job["data"],
        "branching_fractions": double_tag.with_intermediates(
            job["name"], total, fractions, settings
        ),
        "product_branching_fractions": {
            key: double_tag.product(total, own) for key, own in fractions.items()
        },
        "closure": tests,
        "double_tag_yield": fit["yield"],
        "signal_efficiency": double_tag.signal_efficiency(tags),
        "tags": [tag.as_json() for tag in tags],
    }
    if paper := job.optional("published", Published):
        result["from_printed_inputs"] = double_tag.from_printed_inputs(job["name"], paper, settings)
        result["products_from_printed_inputs"] = double_tag.printed_products(paper, settings)
    write_json(job.outputs["results"], result)
