"""The command of every job. See pipeline/launch/command.py for its arguments."""

import os
import sys

from charmtag.pipeline.launch.client import run_on_server


def main() -> None:
    status = run_on_server(sys.argv[1:])
    if status is None:
        from charmtag.pipeline.launch.command import run_step

        run_step(sys.argv[1:])
    # Every output is closed. Taking numba and matplotlib apart would take longer than many a step.
    os._exit(status or 0)


if __name__ == "__main__":
    main()
