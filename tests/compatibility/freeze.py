"""Freeze the installed release: python tests/compatibility/freeze.py NEW_FOLDER.

What it writes is never edited or written again. A later release gets a folder of its own.
"""

import inspect
import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import charmtag
from charmtag import location

MODEL = "results/tagged/fitted_model.yaml"
COMMANDS = [
    f"generate {MODEL} --events 300 --seed 1 --output again.root",
    f"intensity {MODEL} events.root",
    f"fractions {MODEL} --events 200000",
    f"fit {MODEL} --data events.root --norm flat.npy --starts 2 --minos phases.NR",
    f"toys {MODEL} --events 200 --toys 3",
    "inspect events.root",
    "check",
    "variations",
    "verify",
    "schema schemas",
    "init new --example dp_kskspi --name mine",
]


def run(folder, module, *words):
    command = [sys.executable, "-m", module, *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-5000:]
    return done.stdout


def printed_json(folder, command):
    return json.loads(run(folder, "charmtag", *command.split(), "--json"))


def flags_of(*command):
    return sorted({*re.findall(r"^  (--[\w-]+)", run(".", "charmtag", *command, "--help"), re.M)})


def arguments_of(function):
    """Each argument's name, kind and default."""
    return [
        [own.name, own.kind.name, None if own.default is own.empty else repr(own.default)]
        for own in inspect.signature(function).parameters.values()
    ]


def python_names():
    methods = ("interval", "scan", "significances", "try_candidates", "stepwise")
    named = {name: getattr(charmtag, name) for name in charmtag.__all__}
    named |= {f"FitResult.{name}": getattr(charmtag.FitResult, name) for name in methods}
    return {
        name: [] if name.endswith(("Error", "FitResult")) else arguments_of(own)
        for name, own in named.items()
    }


def config_keys(folder):
    """The keys in the JSON Schemas, as dotted paths. A star stands for a name or a position."""

    def below(schema, definitions, path):
        if "$ref" in schema:
            definitions = dict(definitions)
            schema = definitions.pop(schema["$ref"].rpartition("/")[2], {})
        for choice in schema.get("anyOf", []) + schema.get("oneOf", []) + schema.get("allOf", []):
            yield from below(choice, definitions, path)
        for key, own in schema.get("properties", {}).items():
            yield f"{path}.{key}"
            # Below these stand the keys of an analysis again.
            if key not in ("signals", "variations", "vary", "changes"):
                yield from below(own, definitions, f"{path}.{key}")
        patterns = schema.get("patternProperties", {}).values()
        for own in (schema.get("additionalProperties"), schema.get("items"), *patterns):
            if isinstance(own, dict):
                yield from below(own, definitions, f"{path}.*")

    keys = set()
    for kind, path in printed_json(folder, "schema schemas").items():
        if kind in ("config", "layout"):
            schema = json.loads((folder / path).read_text())
            keys |= {*below(schema, schema.get("$defs") or schema.get("definitions"), kind)}
    return sorted(keys)


def rules_of(folder, *options):
    return sorted(re.findall(r"^\w+", run(folder, "snakemake", "--list-rules", *options), re.M))


def targets_of(folder, *options):
    planned = run(folder, "snakemake", "--dry-run", *options)
    outputs = re.findall(r"^\s+output: (.*)", planned, re.M)
    # How a sample or a study is divided among jobs is no part of the interface.
    return sorted({p for line in outputs for p in line.split(", ") if not Path(p).stem.isdigit()})


def write_ntuples(folder):
    rng = np.random.default_rng(1)
    for name, signal, background in [("data", 200, 300), ("inclusive", 0, 300), ("signal", 800, 0)]:
        mass = np.r_[rng.normal(1.968, 0.005, signal), rng.uniform(1.9, 2.03, background)]
        score = np.r_[rng.beta(3, 1, signal), rng.beta(1, 2, background)]
        np.savetxt(folder / f"{name}.csv", np.c_[mass, score], "%.5f", ",", header="m,score")


def pack(folder, archive):
    def anonymous(member):
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        return member

    with tarfile.open(archive, "w:xz") as file:
        for path in sorted(folder.iterdir()):
            file.add(path, path.name, filter=anonymous)


def freeze(frozen, work):
    project, new, examples = work / "project", work / "init", work / "examples"
    run(work, "charmtag", "init", new, "--example", "dp_kskspi", "--name", "mine")
    pack(new, frozen / "init.tar.xz")
    for name in ("config", "resources"):
        shutil.copytree(location.SHIPPED / name, examples / name)
    shutil.copy(new / "Snakefile", examples)
    pack(examples, frozen / "examples.tar.xz")

    shutil.copytree(Path(__file__).with_name("project"), project)
    shutil.copy(new / "Snakefile", project)
    write_ntuples(project)
    stepwise = "results/tagged/model_building/stepwise.json"
    run(project, "snakemake", "all", stepwise, "--cores", "2")
    printed_json(project, f"generate {MODEL} --events 300 --seed 1 --output events.root")
    printed_json(project, f"generate {MODEL} --events 2000 --flat --output flat.npy")
    printed = {command: printed_json(project, command) for command in COMMANDS}
    printed["check"]["config"] = ["config/config.yaml"]  # it is printed as an absolute path
    commands = re.findall(r"^  ([a-z]+)  ", run(work, "charmtag", "--help"), re.M)
    interface = {
        "python": python_names(),
        "location": [name for name in vars(location) if name.isupper()],
        "flags": {"": flags_of()} | {name: flags_of(name) for name in commands},
        "config_keys": config_keys(project),
        "rules": rules_of(examples),
        "targets": {"examples": targets_of(examples), "init": targets_of(new)},
    }
    for name, content in {"interface": interface, "commands": printed}.items():
        (frozen / f"{name}.json").write_text(json.dumps(content, indent=0) + "\n")
    # No step reads a picture or a page.
    for pattern in (".snakemake", "logs", "new", "schemas", "results/report", "results/**/plots"):
        for path in list(project.glob(pattern)):
            shutil.rmtree(path)
    (project / "again.root").unlink()
    pack(project, frozen / "project.tar.xz")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with TemporaryDirectory() as scratch:
        freeze(Path(sys.argv[1]), Path(scratch))
