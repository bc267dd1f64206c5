#!/usr/bin/env python3
"""Cancel the jobs CLUSTER-NAME of submit.py."""

import subprocess
import sys

if __name__ == "__main__":
    # Snakemake kills this script after two seconds; as a child, a slow hep_rm still finishes.
    sys.exit(subprocess.call(["hep_rm", *(job.partition("-")[0] for job in sys.argv[1:])]))
