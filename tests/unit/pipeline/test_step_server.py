import os
import subprocess
import sys
from hashlib import sha256

import psutil
import pytest

from charmtag.location import PACKAGE
from charmtag.pipeline.launch import starting
from charmtag.pipeline.launch.client import ADDRESS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")

# A step that runs the Python in its environment, and a site module that adds it to the steps.
TRIAL = """
import os, sys, time
from charmtag.core.errors import FitError, InputError
StepSettings, seen = dict, []
def run(job):
    exec(os.environ["BODY"])
    job.output("result").write_text("done")
"""
SITE = "import charmtag.steps, os; charmtag.steps.__path__.append(os.path.dirname(__file__))"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    (folder / "trial.py").write_text(TRIAL)
    (folder / "sitecustomize.py").write_text(SITE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{PACKAGE.parent}:{folder}")
        patch.setenv(ADDRESS, "")
        patch.setattr(starting, "_started", [])
        starting.start_server(os.environ)
        (server,), variables = starting._started, dict(os.environ)
    yield variables | {"SERVER": str(server.pid)}
    server.communicate(timeout=60)
    assert server.returncode == 0


@pytest.fixture
def start(environment, tmp_path):
    settings = tmp_path / f"{sha256(b'{}').hexdigest()}.json"
    settings.write_text("{}")

    def started(body, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", "charmtag.steps", "trial", settings, "--output", "result", "a"],
            env=environment | {"BODY": body} | variables,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return started


def test_each_job_has_its_own_folder_environment_and_state(start, environment, tmp_path):
    body = "seen.append(os.environ.get('WORD')); print(seen, os.getppid())"
    first, second = start(body, WORD="one").communicate()[0], start(body).communicate()[0]

    assert first.startswith(f"['one'] {environment['SERVER']}\nfinished trial")
    assert second.startswith(f"[None] {environment['SERVER']}\nfinished trial")
    assert (tmp_path / "a").read_text() == "done"


@pytest.mark.parametrize(
    ("body", "status", "ending"),
    [
        ("raise InputError('bad')", 2, "error: bad\n"),
        ("raise FitError('failed')", 1, "error: failed\n"),
        ("1 / 0", 1, "ZeroDivisionError: division by zero\n"),
        ("print('last', flush=True); os.kill(os.getpid(), 9)", 137, "last\n"),
    ],
)
def test_a_failure_reaches_the_command(start, tmp_path, body, status, ending):
    job = start(body)

    assert job.communicate()[0].endswith(ending)
    assert job.returncode == status
    assert not (tmp_path / "a").exists()


def test_a_step_ends_with_its_command_and_leaves_nothing(start, tmp_path):
    job = start("print(os.getpid(), flush=True); time.sleep(600)")
    step = psutil.Process(int(job.stdout.readline()))
    assert step.pid != job.pid
    job.kill()
    job.communicate(timeout=60)  # the step holds the pipe until it ends

    assert [path.suffix for path in tmp_path.iterdir()] == [".json"]


@pytest.mark.slow
def test_a_job_runs_its_step_itself_if_the_server_is_gone(start):
    job = start("print(os.getpid())", **{ADDRESS: "charmtag-test-of-a-server-that-is-gone"})

    assert job.communicate()[0].startswith(f"{job.pid}\nfinished trial")
    assert job.returncode == 0
