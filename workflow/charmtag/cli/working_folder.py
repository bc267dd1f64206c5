"""Finding the config that Snakemake would run with the same options."""

from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

from charmtag.core.errors import InputError
from charmtag.location import CONFIG, SHIPPED
from charmtag.pipeline.invocation import home_among
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline


class Call(NamedTuple):
    """The config that a command works on.

    `home` is the folder that holds config/config.yaml, and `overlays` are the files that were given
    with --configfile.
    """

    home: Path
    overlays: list[Path]
    pipeline: Pipeline


@contextmanager
def working_in(directory: Path | None, configs: Sequence[Path]) -> Iterator[Call]:
    """Enter `directory`. As for Snakemake, `configs` are relative to where the user stands."""
    here, overlays = Path.cwd(), [path.absolute() for path in configs]
    working = here / (directory or "")
    if not working.is_dir():
        raise InputError(f"--directory: {directory} is no folder; check the path")
    home = home_among([working, here])
    if home is None and not overlays:
        raise InputError(
            f"{working}: has no {CONFIG}; go to the folder of an analysis, "
            "make one with charmtag init, or give --configfile"
        )
    with chdir(working):
        yield Call(home or SHIPPED, overlays, Pipeline(load_project(home or SHIPPED, overlays)))
