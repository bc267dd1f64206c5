"""The step server, which imports the libraries once and then forks for each local job.

Importing takes longer than most steps do. The server never runs a step itself, so no job sees
anything of another. It ends with the Snakemake that started it. Without it, as on a cluster, each
job runs its step in its own process.
"""

import gc
import marshal
import os
import select
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from typing import NoReturn

from charmtag.pipeline.launch.client import ACCEPTED, STREAMS, is_same_user
from charmtag.pipeline.launch.command import run_step
from charmtag.pipeline.launch.preloading import Preloader

_SECONDS_TO_CLEAN_UP = 5


def serve(descriptor: int) -> NoReturn:
    """Take jobs from a listening socket until the standard input closes."""
    listener, preloader = socket.socket(fileno=descriptor), Preloader()
    gc.disable()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        # After a failure the connection closes, and the client runs the step itself.
        with suppress(OSError, EOFError), listener.accept()[0] as connection:
            if is_same_user(connection):
                _take_job(connection, listener, preloader)
        _collect_children(os.WNOHANG)
    listener.close()
    _collect_children(0)
    os._exit(0)


def _collect_children(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _take_job(connection: socket.socket, listener: socket.socket, preloader: Preloader) -> None:
    streams = socket.recv_fds(connection, 1, len(STREAMS))[1]
    try:
        with connection.makefile("rb") as request:
            words, folder, environment = marshal.load(request)
        preloader.load_for(words[0])
        # The collector would otherwise visit, and so copy, every object of the libraries.
        gc.freeze()
        if os.fork() == 0:
            status = 1
            try:
                listener.close()
                _take_the_clients_place(streams, folder, environment)
                connection.sendall(ACCEPTED)
                with preloader.reporting():
                    status = _status_of_step(words, connection)
                connection.sendall(bytes([status]))
            finally:
                os._exit(status)
    finally:
        for stream in streams:
            os.close(stream)


def _take_the_clients_place(streams: list[int], folder: str, environment: dict[str, str]) -> None:
    for stream, number in zip(streams, STREAMS, strict=True):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # the job may have its own TMPDIR
    gc.enable()


def _status_of_step(words: list[str], connection: socket.socket) -> int:
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=_end_with_client, args=[connection], daemon=True).start()
    try:
        run_step(words)
    except SystemExit as end:
        return end.code % 256 if isinstance(end.code, int) else 1
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def _end_with_client(connection: socket.socket) -> NoReturn:
    """Interrupt the step first, so that it removes its scratch files."""
    with suppress(OSError):
        connection.recv(1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
    time.sleep(_SECONDS_TO_CLEAN_UP)
    os._exit(1)
