"""Fit one kind of spectrum: the single tags, the double tags, or the amplitude sample's purity."""

from charmtag.errors import warn
from charmtag.formats.candidates import DATA, DOUBLE_TAGS, INCLUSIVE_MC, SINGLE_TAGS
from charmtag.formats.results import read_tables, write_json
from charmtag.selection.settings import Cut
from charmtag.steps.job import Job
from charmtag.subsets import subset
from charmtag.yields.measure import measure
from charmtag.yields.results import fit_name
from charmtag.yields.settings import SpectrumSettings


def run(job: Job) -> None:
    settings, cuts = (
        job.parsed("spectrum", SpectrumSettings),
        job.parsed("windows", list[Cut | None]),
    )
    groups, modes, fitted = job["energy_groups"], {None: None}, [DATA]
    if job["kind"] == SINGLE_TAGS:
        modes, fitted = job["mode_ids"], [DATA, INCLUSIVE_MC]
    elif job["kind"] == DOUBLE_TAGS:
        groups = {None: [energy for group in groups.values() for energy in group]}
    name = settings.selection
    tables = {
        key: read_tables(job.input(key), name)[name] for key in settings.shape_samples | {*fitted}
    }
    fits = []
    for group, energies in groups.items():
        for mode, mode_id in modes.items():
            samples = {key: subset(table, energies, mode_id) for key, table in tables.items()}
            windows = [None if cut is None else cut.window_of(mode) for cut in cuts]
            for sample in fitted:
                names = {"sample": sample, "group": group, "mode": mode}
                fits.append(names | measure(settings, samples, sample, windows, mode))
    for fit in fits:
        if count := fit.get("beyond_endpoint"):
            warn(
                f"{fit_name(fit)}: {count} candidates lie past the ARGUS endpoint, and are left out"
            )
        for peak, count in fit.get("peaks_without_mc", {}).items():
            warn(f"{fit_name(fit)}: {count} MC candidates give {peak} no shape, so it is left out")
    write_json(job.outputs["fits"], {"data": job["data"], "fits": fits})
