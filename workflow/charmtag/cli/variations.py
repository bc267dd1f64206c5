"""The `variations` command. A dry run of Snakemake tells which variations are up to date."""

import re
import subprocess
import sys
from pathlib import Path

from charmtag.cli.output import VariationRow
from charmtag.cli.working_folder import Call
from charmtag.core.errors import InputError, suggest
from charmtag.formats.results import read_record
from charmtag.location import SNAKEFILE
from charmtag.pipeline.variations import plan_of, variations_of
from charmtag.results.uncertainties import VariationResult


def _pending(targets: list[str], call: Call) -> set[str]:
    """Return the targets that Snakemake would make."""
    if not targets:
        return set()
    command = [sys.executable, "-P", "-m", "snakemake", *targets, "--dry-run", "--nocolor"]
    snakefile = call.home / SNAKEFILE.name
    command += ["--snakefile", str(snakefile if snakefile.is_file() else SNAKEFILE)]
    command += ["--configfile", *map(str, call.overlays)] if call.overlays else []
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    printed = done.stdout + done.stderr
    if done.returncode:
        raise InputError(f"snakemake --dry-run fails: {' '.join(printed.splitlines()[-3:])}")
    return set(re.findall(r"^\s+output: ([^,\s]+)", printed, re.MULTILINE))


def listed(analyses: list[str], call: Call) -> list[VariationRow]:
    """Return a row for each variation of `analyses`, or of all if that is empty."""
    project, signals = call.pipeline.project, call.pipeline.signals
    known = [*project.analyses, *signals]
    for name in (name for name in analyses if name not in known):
        raise InputError(f"unknown analysis '{name}'; {suggest(name, known)}")
    wanted = {folder for name in analyses for folder in project.signals_of(name)}
    rows: list[VariationRow] = [
        {
            "analysis": folder,
            "variation": name,
            "source": variation.source,
            "in_total": project.runs(variation.quick) and not variation.is_check,
            "stages": plan_of(signal, name).labels,
            "target": f"results/{folder}/variations/{name}/result.json",
            "state": "not run",
        }
        for folder, signal in signals.items()
        if not analyses or folder in wanted
        for name, variation in variations_of(signal).items()
    ]
    made = [row for row in rows if Path(row["target"]).is_file()]
    pending = _pending([row["target"] for row in made], call)
    for row in made:
        result = read_record(Path(row["target"]), VariationResult)
        state = "up to date" if result.valid else "FAILED"
        if any(fit.rejected for fit in result.goodness.values()):
            state = "REJECTED"
        row["state"] = "stale" if row["target"] in pending else state
    return rows
