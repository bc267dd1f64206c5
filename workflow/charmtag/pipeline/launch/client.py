"""A job's side of the step server. Every job imports this, so it imports next to nothing."""

import marshal
import os
import socket
import struct

ADDRESS = "CHARMTAG_SERVER"  # the environment variable with the name of the server's socket
OFF = "off"  # as its value: every step gets a process of its own
STREAMS = (0, 1, 2)
ACCEPTED = b"+"
_KILLED = 137  # the status that a shell gives after SIGKILL
_CREDENTIALS = struct.Struct("iII")  # process, user and group


def is_same_user(connection: socket.socket) -> bool:
    """The socket has no file, and so no permissions. Each side checks the other instead."""
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return bool(_CREDENTIALS.unpack(peer)[1] == os.geteuid())


def run_on_server(words: list[str]) -> int | None:
    """Return the exit status of the step with these arguments, or None if no server took it.

    The step gets this process's streams, folder and environment, and stops if this process ends.
    """
    if (name := os.environ.get(ADDRESS) or OFF) == OFF or not words:
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(f"\0{name}")
            if not is_same_user(connection):
                return None
            socket.send_fds(connection, [b"\0"], STREAMS)
            folder = os.getcwd()  # noqa: PTH109 (pathlib is slow to import)
            connection.sendall(marshal.dumps((words, folder, dict(os.environ))))
            if connection.recv(1) != ACCEPTED:
                return None
        except OSError:
            return None
        status = connection.recv(1)
    return status[0] if status else _KILLED
