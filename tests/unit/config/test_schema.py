"""The JSON Schemas, against the files that users and the examples write."""

import json
import re

import pytest
from jsonschema import Draft7Validator

from charmtag.cli.init import new_analysis
from charmtag.config.schema import schemas
from charmtag.settings.yaml_files import parse_yaml
from helpers import ROOT

SHIPPED = {
    "config": ["config/*.yaml", "resources/practice.yaml", "tests/*.yaml"],
    "analysis": ["config/analyses/**/*.yaml"],
    "model": ["config/models/*.yaml", "resources/decays/[dh]*.yaml", "tests/reference/*.yaml"],
    "dataset": ["config/datasets/*.yaml"],
    "systematics": ["config/systematics/*.yaml"],
    "tags": ["resources/tags/*.yaml"],
}


@pytest.fixture(scope="module")
def validators():
    return {kind: Draft7Validator(json.loads(text)) for kind, text in schemas().items()}


def faults(validator, path):
    return [f"{e.json_path}: {e.message[:200]}" for e in validator.iter_errors(parse_yaml(path))]


@pytest.mark.parametrize("kind", SHIPPED)
def test_the_shipped_files_are_valid(validators, kind):
    for pattern in SHIPPED[kind]:
        found = {path.name: faults(validators[kind], path) for path in ROOT.glob(pattern)}
        assert found and found == {name: [] for name in found}


@pytest.mark.parametrize(
    ("kind", "text", "key"),
    [
        ("config", "analyses: {a: {from: a.yaml, cuts: {b: null, c: {%s: 1}}}}", "keep"),
        ("config", "{datasets: null, %s: quick}", "variations"),
        ("analysis", "signals: {a: {yields: {single_tags: {%s: [1, 2]}}}}", "range"),
        ("analysis", "systematics: {a: {variations: {b: {amplitude: {%s: 1}}}}}", "starts"),
        ("analysis", "ntuples: {data: {files: a.root, single_tags: {%s: MeV}}}", "unit"),
        ("ntuples", "data: {files: [a.root], single_tags: [{%s: null}]}", "unit"),
        ("model", "resonances: {from: a.yaml, R: {jp: 1-, %s: 1e-2}}", "width"),
        ("layout", "daughters: [{px: 'p[0]', py: 0, %s: z}]", "pz"),
    ],
)
def test_parts_and_overlays_pass_and_a_mistyped_key_does_not(validators, tmp_path, kind, text, key):
    path = tmp_path / "part.yaml"
    path.write_text(text % key)
    assert faults(validators[kind], path) == []
    path.write_text(text % f"{key}x")
    assert len(faults(validators[kind], path)) == 1


def test_the_command_writes_sound_schemas(charmtag, tmp_path):
    written, _ = charmtag("schema", "here", "--json")

    assert {"config", "analysis", "model", "layout"} <= written.keys()
    Draft7Validator.check_schema(json.loads((tmp_path / written["config"]).read_text()))


@pytest.mark.slow
def test_a_new_folders_files_name_schemas_that_they_meet(tmp_path):
    new_analysis(tmp_path, "ds_kkpipi0", None)

    for path in (*tmp_path.glob("config/**/*.yaml"), *tmp_path.glob("resources/tags/*")):
        schema = re.match(r"# yaml-language-server: \$schema=(.*)", path.read_text())[1]
        assert faults(Draft7Validator(json.loads((path.parent / schema).read_text())), path) == []
