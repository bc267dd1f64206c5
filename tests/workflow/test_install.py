"""The workflow outside a checkout: from a wheel, in other folders, and as a module."""

import os
import re
import tomllib
import zipfile

import pytest
import yaml
from hatchling.builders.wheel import WheelBuilder

from charmtag.cli.init import new_analysis
from charmtag.formats.checksums import provenance_of
from helpers import ODD_NAME, ROOT, read_json, run_in

EXAMPLE = "dp_kskspi"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("analysis") / ODD_NAME
    new_analysis(path, EXAMPLE, "mine")
    return path


def test_a_wheel_in_an_odd_place_starts_an_analysis_and_runs_its_jobs(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site, work = tmp_path / f"site {ODD_NAME}", tmp_path / ODD_NAME
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    (site / "charmtag/core/version.py").write_text("VERSION = 'from the wheel'")
    env = os.environ | {"PYTHONPATH": str(site)}
    run_in(tmp_path, "charmtag", "init", work, "--example", EXAMPLE, env=env)
    (work / "decaylanguage.py").write_text("raise SystemExit('a file of the user was imported')")
    (work / "own $table.dec").write_text("Decay D+\n1.0 K- pi+ pi+ PHSP;\nEnddecay\nEnd\n")
    dataset = work / "config/datasets/psi3770.yaml"
    dataset.write_text(dataset.read_text().replace("belle2", "own $table.dec"))
    target = "results/datasets/psi3770/decay_table.json"
    run_in(work, "snakemake", target, "--cores", "1", env=env)

    assert len(read_json(work / target)["particles"]["D+"]["channels"]) == 1
    assert provenance_of(work / target)["versions"]["charmtag"] == "from the wheel"
    for name in ("docs/tutorial.md", "profiles/default/config.yaml", "resources/practice.yaml"):
        assert (site / "charmtag/shipped" / name).is_file()


def test_the_steps_conda_environment_has_the_packages_dependencies():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = yaml.safe_load((ROOT / "workflow/envs/steps.yaml").read_text())["dependencies"][-1]

    assert listed["pip"] == [
        requirement for requirement in needed if not requirement.startswith(("snakemake", "typer"))
    ]


def test_results_may_go_elsewhere_and_the_command_line_changes_the_config(folder, tmp_path):
    change = tmp_path / f"{ODD_NAME}.yaml"
    change.write_text("analyses: {mine: {toys: {tenfold: null}}}")
    options = ["--directory", tmp_path / "scratch", "--configfile", change]
    planned = run_in(folder, "snakemake", "--dry-run", *options)

    assert set(re.findall(r"results/(\w+)/toys/(\w+)", planned)) == {("mine", "paper_size")}


def host(tmp_path, *lines, status=0):
    module = "".join(f"    {line}\n" for line in ("snakefile: SNAKEFILE", *lines))
    (tmp_path / "Snakefile").write_text(
        f"from charmtag.location import SNAKEFILE\nmodule charm:\n{module}"
        "use rule * from charm as charm_*\n"
    )
    options = ["--config", "of_the_host=1"]
    return run_in(tmp_path, "snakemake", "--dry-run", *options, status=status)


def test_a_module_runs_the_config_that_it_is_given(folder, tmp_path):
    config = {"from": str(folder / "config/config.yaml"), "analyses": {"mine": {"checks": None}}}
    planned = host(tmp_path, f"config: {config}")

    assert set(re.findall(r"\bresults/([\w-]+)/", planned)) == {
        "mine",
        "datasets",
        "exports",
        "report",
    }
    assert "rule charm_vary:" in planned


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (['config: {"from": "a.yaml"}'], "a.yaml:2: sed: unknown key 'sed'; did you mean 'seed'?"),
        (['config: {"from": "a.yaml"}', 'prefix: "charm"'], "remove prefix"),
        ([], "write one, or give the module a config"),
    ],
)
def test_a_misused_module_gets_one_message(tmp_path, lines, message):
    (tmp_path / "a.yaml").write_text("format: 1\nsed: 2\n")
    printed = host(tmp_path, *lines, status=2)

    assert message in printed
    assert len(printed.splitlines()) == 1


def test_variations_are_listed_in_a_new_folder(folder, charmtag):
    result = folder / "results/mine/variations/endpoint_up/result.json"
    result.parent.mkdir(parents=True)
    result.write_text('{"variation": "endpoint_up", "stages": [], "data": "toy"}')
    (folder / "results/mine/branching.json").touch()  # an input that is newer
    os.utime(result, (1000, 1000))
    rows = charmtag("variations", "--directory", folder, "--json")[0]["variations"]
    states = {row["variation"]: row["state"] for row in rows}

    assert {row["analysis"] for row in rows} == {"mine"}
    assert (states["endpoint_up"], states["endpoint_down"]) == ("stale", "not run")
