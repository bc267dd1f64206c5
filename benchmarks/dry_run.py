"""The time that Snakemake takes to plan an analysis of many ntuples, when it has done so before."""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import uproot
import yaml

_RUN = 0x12345678  # a run number whose four bytes occur nowhere else in a file
_ROWS = 10
_SECONDS_TO_SETTLE = 2.1  # charmtag does not trust the dates of a file that has only just changed
_COLUMNS = {"run": "run", "event": "event", "energy": "ecms", "mode": "mode", "tag_mbc": "mbc"}
_COMPONENTS = ("px", "py", "pz", "e")


def _template(path: Path) -> bytes:
    """Return an uncompressed ROOT file with a tree of single tags, and one of double tags."""
    tags = {name: np.zeros(_ROWS) for name in ("ecms", "mbc")}
    tags |= {name: np.ones(_ROWS, "i4") for name in ("event", "mode", "charge", "matched")}
    tags["run"] = np.full(_ROWS, _RUN, "i4")
    momenta = {f"{name}{n}": np.zeros(_ROWS) for name in _COMPONENTS for n in (1, 2, 3)}
    with uproot.recreate(path, compression=None) as file:
        for name, table in {"single": tags, "double": tags | momenta}.items():
            file.mktree(name, {key: values.dtype for key, values in table.items()}).extend(table)
    return path.read_bytes()


def _config() -> dict[str, object]:
    columns = _COLUMNS | {"tag_matched": "matched"}
    single = {"tree": "single", "charge": "charge", "columns": columns}
    daughters = [{name: f"{name}{n}" for name in _COMPONENTS} for n in (1, 2, 3)]
    trees = {
        "single_tags": single,
        "double_tags": single | {"tree": "double", "daughters": daughters},
    }
    counts = {"generated_counts": {3.773: {"k_pi_pi": 1000}}}
    fit = {"variable": "tag_mbc", "range": [1.8365, 1.8865], "argus_endpoint": 1.8865}
    templates = {"single_tags": "inclusive_mc", "double_tags": "signal_mc"}
    analysis = {
        "signal": "D+ -> K- K+ pi+",
        "tag_modes": {"k_pi_pi": {"id": 1, "decay": "D- -> K+ pi- pi-"}},
        "tags": ["k_pi_pi"],
        "energy_groups": {"3773": [3.773]},
        "cuts": {"best_tag": {"best": "abs(tag_mbc - 1.87)", "per": ["mode", "charge"]}},
        "selections": {name: {"table": name, "cuts": ["best_tag"]} for name in trees},
        "yields": {
            name: fit | {"selection": name, "signal": {"sample": sample, "keep": "tag_matched"}}
            for name, sample in templates.items()
        },
        "branching": {"subdecays": 1},
        "ntuples": {
            "data": trees | {"files": "data/*.root"},
            **{name: trees | counts | {"files": f"{name}/*.root"} for name in templates.values()},
        },
    }
    return {"analyses": {"many": analysis}}


def make_analysis(folder: Path, ntuples: int) -> None:
    """Write a config and its ntuples: 30% data, 60% inclusive MC and 10% signal MC."""
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(yaml.safe_dump(_config()))
    template = _template(folder / "template.root")
    samples = 3 * ["data"] + 6 * ["inclusive_mc"] + ["signal_mc"]
    for run in range(ntuples):
        path = folder / samples[run % len(samples)] / f"{run}.root"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(template.replace(_RUN.to_bytes(4), run.to_bytes(4)))
    time.sleep(_SECONDS_TO_SETTLE)


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_of_second_dry_run(python: Path, checkout: Path, ntuples: int = 10_000) -> float:
    """Return the CPU time of the second `snakemake -n` with the Snakefile in `checkout`."""
    snakefile = checkout.absolute() / "Snakefile"
    command = [str(python.absolute()), "-m", "snakemake", "-n", "--snakefile", str(snakefile)]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as folder:
        make_analysis(Path(folder), ntuples)
        for _ in range(2):
            start = _seconds_of_children()
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, check=False
            )
            if done.returncode:
                raise RuntimeError(f"the dry run of {checkout} failed:\n{done.stderr[-2000:]}")
        return _seconds_of_children() - start
