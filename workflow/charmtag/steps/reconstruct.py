"""Turn a chunk of events into candidates."""

from charmtag.formats.raw import read_raw
from charmtag.formats.trees import write_root
from charmtag.modes import TagMode
from charmtag.reconstruction.columns import Channels
from charmtag.reconstruction.settings import Reconstruction
from charmtag.reconstruction.tables import BlockReconstruction
from charmtag.steps.job import Job


def run(job: Job) -> None:
    settings = job.parsed("reconstruction", Reconstruction)
    channels = Channels(settings, job["signal"], job.parsed("modes", dict[str, TagMode]))
    sample = {key: job[key] for key in ("sample", "crossing_angle", "weight", "file")}
    with write_root(job.outputs["candidates"]) as writer:
        for raw in read_raw(job.input("events")):
            for name, table in BlockReconstruction(raw, channels, **sample).tables().items():
                writer.gather(name, table)
