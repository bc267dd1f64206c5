"""Starting the step server from Snakemake's main process."""

import atexit
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress

from charmtag.pipeline.launch.client import ADDRESS, OFF

_SECONDS_TO_END = 5
# Until a job comes, a few lines of Python wait in the server's place. So a dry run loads nothing.
_PROGRAM = """
import select, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches a step through its client
if sys.stdin not in select.select([int(sys.argv[1]), sys.stdin], [], [])[0]:
    from charmtag.pipeline.launch.server import serve
    serve(int(sys.argv[1]))
"""
_started: list[subprocess.Popen[bytes]] = []


def start_server(environment: Mapping[str, str]) -> None:
    """Start the server with `environment`, and give its address to this process's children.

    Only on Linux is it safe to fork once the numerical libraries are loaded.
    """
    if _started or sys.platform != "linux" or os.environ.get(ADDRESS) == OFF:
        return
    os.environ.pop(ADDRESS, None)
    name = f"charmtag-{secrets.token_hex(16)}"
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{name}")
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=environment,
            pass_fds=[listener.fileno()],
        )
        _started.append(server)
        atexit.register(_stop, server)
        os.environ[ADDRESS] = name


def _stop(server: subprocess.Popen[bytes]) -> None:
    """Wait for the server, so that `time snakemake` counts the steps too."""
    with suppress(subprocess.TimeoutExpired):
        server.communicate(timeout=_SECONDS_TO_END)
