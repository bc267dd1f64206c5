"""The manual's examples, run as they are printed."""

import ast
import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pydantic
import pytest
import yaml

import charmtag
from charmtag.config.analysis import Analysis
from charmtag.physics.kinematics import wrap
from charmtag.settings.documents import resolve_includes
from charmtag.yields.settings import Peak
from helpers import ROOT, run_in


def block(page, language, number=0):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)[number]


def test_a_new_decay_is_typed_in_and_fitted(tmp_path):
    (tmp_path / "d0.yaml").write_text(block("new-model.md", "yaml"))
    printed = [
        subprocess.run(
            [sys.executable, "-m", *shlex.split(line), "--json"],
            cwd=tmp_path,
            capture_output=True,
            check=True,
        ).stdout
        for line in block("new-model.md", "sh").splitlines()
    ]
    model, result = charmtag.load_model(tmp_path / "d0.yaml"), json.loads(printed[2])
    truth = {
        "phases": {
            name: amplitude.phase
            for name, amplitude in model.amplitudes.items()
            if name != model.reference
        }
    }
    truth["parameters"] = {
        name: model.parameters[name] for name in ("K*.mass", "K*.width", "K1.mass")
    }

    for kind, values in truth.items():
        for name, value in values.items():
            assert (
                abs(wrap(result[kind][name]["value"] - value))
                < 3.5 * result[kind][name]["stat"]
                < 0.7
            )
    assert result["phases"]["K1_pi"]["lower"] < 0 < result["phases"]["K1_pi"]["upper"]
    assert len(charmtag.read_events(model, tmp_path / "again.root").momenta) == 3000


@pytest.mark.parametrize(
    ("page", "number"),
    [*(("models.md", n) for n in range(3)), ("spins.md", 0), ("lineshapes.md", 1)],
)
def test_the_models_of_the_reference_pages_fit_their_own_toys(page, number):
    model = charmtag.load_model(yaml.safe_load(block(page, "yaml", number)))
    drawn = [charmtag.generate(model, 3000, charge=charge) for charge in (1, -1)]
    data = charmtag.Events(np.concatenate(drawn), charge=np.repeat([1, -1], 3000))

    result = charmtag.fit(model, data, charmtag.generate(model, 200_000, flat=True), starts=0)

    for name, true in charmtag.fractions(model, 500_000)["fractions"].items():
        fitted = result.summary["fractions"][name]
        assert abs(fitted["value"] - true["value"]) < 3.5 * fitted["stat"]


def test_the_examples_of_the_configuration_follow_their_schemas():
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "config/README.md").read_text(), re.S)
    schemas = {key: field.annotation for key, field in Analysis.model_fields.items()}
    schemas["peaking"] = dict[str, Peak]

    assert examples
    for text in examples:
        settings = resolve_includes(yaml.safe_load(text), [ROOT / "config/analyses"])
        for key, value in settings.items():
            pydantic.TypeAdapter(schemas[key]).validate_python(value)


def test_the_python_example_runs(tmp_path):
    (tmp_path / "config").symlink_to(ROOT / "config")
    subprocess.run([sys.executable, "-c", block("python.md", "python")], cwd=tmp_path, check=True)

    assert list(charmtag.load_model(tmp_path / "selected.yaml").amplitudes) == ["Kst", "KpiS"]


def test_the_python_example_of_yield_fits_runs(tmp_path):
    command = [sys.executable, "-c", block("python.md", "python", 1)]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)

    assert ast.literal_eval(printed.splitlines()[-1])["value"] == pytest.approx(0.05, rel=0.15)
    assert (tmp_path / "fit.png").is_file()


def test_the_example_for_users_of_roofit_runs():
    command = [sys.executable, "-c", block("coming-from.md", "python")]

    assert float(subprocess.check_output(command)) == pytest.approx(500, rel=0.15)


def test_the_api_reference_has_every_public_name():
    listed = re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs/api.md").read_text(), re.M)

    assert sorted(listed) == charmtag.__all__


def test_the_catalogs_snakefile_runs_everything_by_default(tmp_path):
    (tmp_path / "config").symlink_to(ROOT / "config")
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    words = ("snakemake", "--dry-run", "--quiet", "rules", "--configfile", "config/more.yaml")
    printed = run_in(tmp_path, *words, "--snakefile", ROOT / "workflow/Snakefile")

    assert {"all", "select", "report"} <= {*printed.split()}


def test_every_public_name_is_documented():
    text = (ROOT / "docs/python.md").read_text()

    assert [
        name for name in charmtag.__all__ if f"`{name}" not in text or not getattr(charmtag, name)
    ] == []
