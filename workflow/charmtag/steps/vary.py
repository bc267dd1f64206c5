"""Run the stages that one variation changes, and compare its results with the nominal ones."""

from pathlib import Path
from typing import Any

from charmtag.branching.derived import Results, all_results
from charmtag.branching.settings import Branching
from charmtag.core.errors import FitError, InputError, StorageError, warn
from charmtag.formats.results import plain, read_json, write_json
from charmtag.report.tables.shifts import shift_table
from charmtag.stats.limits import upper_limit
from charmtag.steps.execution import execute
from charmtag.steps.job import Job
from charmtag.systematics.shifts import compared
from charmtag.yields.results import named_yields


def _results(
    job: Job, paths: dict[str, list[str]], branching: Any
) -> tuple[dict[str, Any], Results]:
    settings, amplitudes = Branching(**branching), {}
    measured: dict[str, Any] = {"yields": plain(named_yields(map(Path, paths["yields"])))}
    for path in paths["branching"]:
        measured = read_json(Path(path))
    for path in paths["fit"]:
        from charmtag.amplitude.fitting.stored import read_result  # numba is slow to import

        amplitudes = read_result(Path(path)).quoted().blinded(job.blinding).as_json()
    results = all_results(job["name"], measured, amplitudes, settings)
    if settings.limit is not None and not job.blinding:
        count = upper_limit(measured["likelihood"], settings.limit.confidence)
        results["statistical_limits"] = {job["name"]: {"value": count * measured["sensitivity"]}}
    return measured, results


def _varied(job: Job) -> dict[str, Any]:
    _, nominal = _results(job, **job["nominal"])
    for own in job["jobs"]:
        inputs, outputs = (
            {key: [*map(Path, paths)] for key, paths in own[kind].items()}
            for kind in ("inputs", "outputs")
        )
        execute(own["step"], Job(own["settings"], inputs, outputs, job.code))
    measured, varied = _results(job, **job["varied"])
    kept: dict[str, Any] = {
        key: measured[key]
        for key in ("branching_fraction", "sensitivity", "likelihood")
        if key in measured
    }
    return {
        "results": compared(nominal, varied, job["changes_sample"] and "source" in job["about"]),
        **kept,
    }


def run(job: Job) -> None:
    folder = Path(job["folder"])
    folder.mkdir(parents=True, exist_ok=True)
    about = job["about"] | ({"blinded": True} if job.blinding else {})
    try:
        result = about | {"valid": True} | _varied(job)
        print(shift_table(result))
    except StorageError:
        raise
    except (FitError, InputError) as error:  # the summary names it, and gives no total
        result = about | {"valid": False, "problem": str(error)}
        warn(f"the variation {result['variation']} of {job['name']} FAILED: {error}")
    for path in folder.rglob("*.npz"):  # large, and quick to make again
        path.unlink()
    write_json(job.output("result"), result)
