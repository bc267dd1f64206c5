"""Fit one kind of spectrum: single tags, double tags, a purity, or a signal without tags."""

from collections.abc import Iterator
from typing import Any

from charmtag.core.arrays import Table
from charmtag.core.errors import FitError, warn
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS
from charmtag.formats.results import read_tables, write_json
from charmtag.formats.subsets import passing, subset
from charmtag.selection.settings import Cut
from charmtag.steps.job import Job
from charmtag.yields.blinded import blinded_fit
from charmtag.yields.measure import Measurement, measure
from charmtag.yields.repeats import variance_factor, with_variance_factor
from charmtag.yields.results import YieldFit, YieldFits
from charmtag.yields.settings import SpectrumSettings

Fits = Iterator[dict[str, Any]]


def _by_group(job: Job, settings: SpectrumSettings, tables: dict[str, Table]) -> Fits:
    cuts, is_tag = job.parsed("windows", list[Cut | None]), job["kind"] == SINGLE_TAGS
    for group, energies in job["energy_groups"].items():
        for mode, mode_id in (job["mode_ids"] if is_tag else {None: None}).items():
            samples = {key: subset(table, energies, mode_id) for key, table in tables.items()}
            windows = [cut.window_of(mode) if cut else None for cut in cuts]
            for sample in [DATA, INCLUSIVE_MC] if is_tag and job["for_efficiencies"] else [DATA]:
                names = {"sample": sample, "group": group, "mode": mode}
                yield names | measure(settings, samples, sample, windows, mode)


def _of_the_signal(job: Job, settings: SpectrumSettings, tables: dict[str, Table]) -> Fits:
    """Fit the signal against the ordinary tags, then against each kind of CP tag."""
    windows = [cut.window if cut else None for cut in job.parsed("windows", list[Cut | None])]
    cp_ids = [own for ids in job["cp_tags"].values() for own in ids]
    parts = {None: f"({settings.keep}) && mode not in {cp_ids}" if cp_ids else settings.keep}
    parts |= {group: f"mode in {ids}" for group, ids in job["cp_tags"].items()}
    has_fixed_peak = any(own.size == "fixed" for own in settings.peaking.values())
    names = {"sample": DATA, "group": None, "mode": None}
    try:
        measurement, extra = Measurement(settings, tables, DATA, windows), {}
        if settings.second and job["for_efficiencies"]:
            plain = settings.model_copy(update={"gaussians": 0})
            extra["responses"] = Measurement(plain, tables, DATA, windows).responses(
                tables[SIGNAL_MC]
            )
    except FitError as error:
        yield names | {"valid": False, "problem": str(error)}
        return
    for group, keep in parts.items():
        if cp_ids and has_fixed_peak:  # each part has only its own share of that
            measurement = Measurement(
                settings.model_copy(update={"keep": keep}), tables, DATA, windows
            )
        data = passing(tables[DATA], keep)
        repeats = variance_factor(measurement.in_windows(data), job["symmetric_modes"])
        fit = with_variance_factor(measurement.fit(data), repeats)
        yield names | (extra if group is None else {"group": group}) | fit


def run(job: Job) -> None:
    settings = job.parsed("spectrum", SpectrumSettings)
    name = settings.selection
    tables = {key: read_tables(job.input(key), name)[name] for key in job["samples"]}
    is_grouped = job["kind"] in (SINGLE_TAGS, "purity")
    found = (_by_group if is_grouped else _of_the_signal)(job, settings, tables)
    fits = [YieldFit.model_validate(fit) for fit in found]
    for fit in fits:
        if count := fit.beyond_endpoint:
            warn(f"{fit.name}: {count} candidates lie past the ARGUS endpoint, and are left out")
        for peak, count in fit.peaks_without_mc.items():
            fate = "taken as flat" if settings.replaces_smooth_background(peak) else "left out"
            warn(f"{fit.name}: {count} MC candidates give {peak} no shape, so it is {fate}")
    if blinding := job.blinding:
        scaling = ["signal", *(k for k, own in settings.peaking.items() if own.size == "relative")]
        fits = [blinded_fit(fit, blinding, scaling, job["kind"] == "purity") for fit in fits]
    write_json(job.output("fits"), YieldFits(data=job["data"], fits=fits))
