"""Stands in for hep_sub, hep_q or hep_rm, by the name under which it is called.

Its queue is the folder that it is copied to. A file `fates` there says what befalls each job.
"""

import argparse
import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

QUEUE = Path(sys.argv[0]).parent


def submit():
    parser = argparse.ArgumentParser()
    parser.add_argument("-g", required=True)
    for flag in ("-o", "-e", "-mem", "-wt", "script"):
        parser.add_argument(flag)
    given = parser.parse_args()
    if not os.access(given.script, os.X_OK):
        sys.exit("the script is not executable")
    with (QUEUE / "submitted").open("a+") as submitted, (QUEUE / "fates").open() as fates:
        fcntl.flock(submitted, fcntl.LOCK_EX)
        submitted.seek(0)
        cluster = len(submitted.readlines())
        fate = dict(enumerate(fates.read().split())).get(cluster, "run")
        print(json.dumps(vars(given)), file=submitted)
    if fate == "refuse":
        sys.exit("quota exceeded")
    if fate != "vanish":
        (QUEUE / str(cluster)).write_text("H" if fate == "hold" else "R")
    if fate == "run":
        subprocess.Popen(
            ["sh", "-c", '"$0" >"$1"; rm -f "$2"', given.script, given.o, QUEUE / str(cluster)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=QUEUE,
        )
    print(f"1 job(s) submitted to cluster {cluster}")


def query():
    if (QUEUE / "down").exists():
        sys.exit("no answer")
    if (QUEUE / "confused").exists():
        print("Error: failed to fetch ads from the schedd")
        return
    print("JOBID OWNER SUBMITTED RUN_TIME ST PRI SIZE CMD")
    try:
        print(
            f"{sys.argv[2]}.0 user 1/1 10:00 0+00:00:01 {(QUEUE / sys.argv[2]).read_text()} 0 1 job"
        )
    except FileNotFoundError:
        print("0 jobs; 0 completed, 0 removed, 0 idle, 0 running, 0 held, 0 suspended")


def remove():
    for cluster in sys.argv[1:]:
        (QUEUE / cluster).unlink(missing_ok=True)


if __name__ == "__main__":
    {"hep_sub": submit, "hep_q": query, "hep_rm": remove}[Path(sys.argv[0]).name]()
