"""MINOS intervals and likelihood scans of the requested parameters."""

from charmtag.amplitude.fitting.profiles import Profiler
from charmtag.amplitude.fitting.stored import read_result, read_samples
from charmtag.formats.results import write_json
from charmtag.results.amplitude_fit import Profiles
from charmtag.steps.job import Job


def run(job: Job) -> None:
    profiler = Profiler(read_result(job.input("fit")), read_samples(job.input("samples")))
    intervals = {name: profiler.interval(name) for name in job["intervals"]}
    scans = {name: profiler.scan(name) for name in job["scans"]}
    write_json(job.output("profiles"), Profiles(data=job["data"], intervals=intervals, scans=scans))
