"""Draw and fit a batch of toys of one yield fit."""

import numpy as np

from charmtag.core.arrays import take
from charmtag.core.seeds import stream
from charmtag.formats.candidates import INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.results import read_tables, write_tables
from charmtag.formats.subsets import passing, subset
from charmtag.selection.settings import Cut
from charmtag.steps.job import Job
from charmtag.toys.settings import YieldStudy
from charmtag.toys.yields import Injected, Resampled
from charmtag.yields.measure import Measurement
from charmtag.yields.results import valid_fits
from charmtag.yields.settings import SpectrumSettings


def run(job: Job) -> None:
    study, settings = job.parsed("study", YieldStudy), job.parsed("spectrum", SpectrumSettings)
    name, mode_id = settings.selection, job["mode_id"]
    mc = {
        key: subset(read_tables(job.input(key), name)[name], job["energies"], mode_id)
        for key in {INCLUSIVE_MC, *settings.shape_samples, *([SIGNAL_MC] if study.injected else [])}
    }
    windows = [
        cut.window_of(study.mode) if cut else None
        for cut in job.parsed("windows", list[Cut | None])
    ]
    measurement = Measurement(settings, mc, INCLUSIVE_MC, windows, study.mode)
    data_fit = valid_fits(job.input("fits"))[0]
    source: Injected | Resampled
    if study.injected:
        source = Injected(measurement, study, mc, data_fit)
    else:
        pool = passing(mc[INCLUSIVE_MC], settings.keep)
        pool = take(pool, ~np.isin(pool["mode"], job["cp_tag_ids"]))
        source = Resampled(measurement, study, pool, data_fit.region_factors())
    streams = (stream(job["seed"], job["stream"], index) for index in job["indices"])
    toys = [toy for rng in streams for toy in source.toys(rng)]
    tables = {
        "toys": {key: np.array([toy[key] for toy in toys]) for key in toys[0]},
        "constants": {key: np.array(value) for key, value in source.constants.items()},
    }
    write_tables(job.output("batch"), tables)
