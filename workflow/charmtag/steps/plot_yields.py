"""Plot a signal's yield fits, failed ones too."""

from typing import Any

import numpy as np

from charmtag.core.arrays import Table
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, SINGLE_TAGS
from charmtag.formats.results import read_json, read_tables
from charmtag.formats.subsets import passing, subset
from charmtag.report.plots.figure_folder import Album
from charmtag.report.plots.spectra import plot_yield_fits
from charmtag.steps.job import Job


def _add_mc_background(fits: list[dict[str, Any]], mc: Table, tags: dict[str, Any]) -> None:
    background = passing(mc, f"!({tags['signal']})")
    for fit in (own for own in fits if own["sample"] == DATA):
        own = subset(background, tags["energy_groups"][fit["group"]], tags["mode_ids"][fit["mode"]])
        for plot in fit.get("plots", [])[:1]:
            values = parse(tags["variable"])(own)
            plot["mc_background"] = np.histogram(values, plot["edges"], weights=own["weight"])[0]


def run(job: Job) -> None:
    album = Album(job.output("plots"), job["data"])
    for (kind, labels), path in zip(job["labels"].items(), job.inputs["fits"], strict=True):
        fits = read_json(path)["fits"]
        if kind == SINGLE_TAGS and (tags := job["tag_background"]):
            name = tags["selection"]
            _add_mc_background(fits, read_tables(job.input("inclusive_mc"), name)[name], tags)
        plot_yield_fits(album, kind, fits, labels, job["signal"], job["decays"])
