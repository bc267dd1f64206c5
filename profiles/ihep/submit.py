#!/usr/bin/env python3
"""Submit a Snakemake job script with hep_sub, and print CLUSTER-NAME for status.py.

hep_q forgets finished jobs, so the job leaves its exit status in .snakemake/ihep/NAME.exit.
"""

import json
import re
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

FOLDER = Path(".snakemake/ihep").absolute()
OPTIONS = {"-g": "hep_group", "-mem": "mem_mb", "-wt": "hep_walltime"}


def options_for(job: Path) -> list[str]:
    properties = job.read_text("utf-8").partition("# properties = ")[2].splitlines()[0]
    resources = json.loads(properties)["resources"]
    if "hep_group" not in resources:
        sys.exit("hep_sub needs a group: set hep_group under default-resources in the profile")
    given = {flag: str(resources[key]) for flag, key in OPTIONS.items() if key in resources}
    return [word for pair in given.items() for word in pair]


def write_script(job: Path, name: str) -> Path:
    script, status = FOLDER / f"{name}.sh", shlex.quote(str(FOLDER / f"{name}.exit"))
    FOLDER.mkdir(parents=True, exist_ok=True)
    script.write_text(
        "#!/bin/sh\n"
        f"/bin/sh {shlex.quote(str(job.absolute()))} 2>&1\n"
        "status=$?\n"
        f"echo $status >{status}.new && mv {status}.new {status}\n"
        "exit $status\n",
        "utf-8",
    )
    script.chmod(0o755)
    return script


def main(job: Path) -> None:
    name, options = uuid.uuid4().hex[:12], options_for(job)
    script = write_script(job, name)
    log = str(script.with_suffix(".log"))
    command = ["hep_sub", *options, "-o", log, "-e", "/dev/null", str(script)]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    except (OSError, subprocess.TimeoutExpired) as error:
        script.unlink()
        sys.exit(f"hep_sub cannot be run: {error}")
    cluster = re.search(r"submitted to cluster (\d+)", done.stdout)
    if done.returncode or not cluster:
        script.unlink()
        print(f"hep_sub refused the job: {done.stdout}{done.stderr}", file=sys.stderr)
        sys.exit(done.returncode or 1)
    print(f"{cluster[1]}-{name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
