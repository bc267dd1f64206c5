"""What a release offered and what it stored, against today's code.

Only the public interface is used: Snakemake, the command, and the documented Python names. The
folders beside this file come from freeze.py. A failure here is mended in the product, never there.
"""

import csv
import json
import shutil
import tarfile
from pathlib import Path

import freeze
import pytest

import charmtag
from charmtag import location

RELEASES = sorted(Path(__file__).parent.glob("format_*"))
# Each group is made again from the stored files. None of its files needs another of the group.
STAGES = {
    "candidates": ["*/selected/*.npz", "*/selected/diagnosis.json", "untagged/*/selected/*.npz"],
    "selected": ["tagged/yields/*.json", "untagged/*/yields/*.json"],
    "samples and yields": [
        "tagged/amplitude/fit.json",
        "tagged/yield_toys/*/*.npz",
        "untagged/*/branching.json",
    ],
    "fits and toys": [
        "tagged/branching.json",
        "tagged/amplitude/results.json",
        "tagged/toys/*.json",
        "untagged/*/summary.json",
    ],
    "results": ["tagged/summary.json", "untagged/summary.json"],
}
# Random starts, or how a file was made.
NOT_PROMISED = ("provenance", "checksum", "minima")


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def interface(release):
    return json.loads((release / "interface.json").read_text())


@pytest.fixture
def unpacked(release, tmp_path):
    def unpack(name):
        with tarfile.open(release / f"{name}.tar.xz") as archive:
            archive.extractall(tmp_path / name, filter="data")
        return tmp_path / name

    return unpack


def lost(then, now, place=""):
    """Yield each key that is gone, and each estimate that moved by over a fifth of its error."""
    if isinstance(then, list) and then and isinstance(then[0], dict) and len(then) == len(now):
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if not isinstance(then, dict):
        return
    if not isinstance(now, dict):
        yield f"{place} is no mapping"
        return
    if then.get("stat") and not abs(now["value"] - then["value"]) < 0.2 * then["stat"]:
        yield f"{place} was {then['value']}, and is {now['value']}"
    for key, own in then.items():
        if key not in now:
            yield f"{place}.{key} is gone"
        elif key not in NOT_PROMISED:
            yield from lost(own, now[key], f"{place}.{key}")


def test_python_takes_the_released_calls(interface):
    today = freeze.python_names()

    assert [name for name in interface["location"] if not hasattr(location, name)] == []
    for name, arguments in interface["python"].items():
        by_position = [own for own in arguments if own[1] != "KEYWORD_ONLY"]
        added = [own for own in today[name] if own not in arguments]
        assert today[name][: len(by_position)] == by_position, name
        assert [own for own in arguments if own not in today[name]] == [], name
        assert [own for own in added if own[2] is None] == [], f"{name} needs more arguments"


def test_python_fits_the_stored_model_and_events(release, unpacked):
    folder, printed = unpacked("project"), json.loads((release / "commands.json").read_text())
    model = charmtag.load_model(folder / freeze.MODEL)
    data, norm = (charmtag.read_events(model, folder / own) for own in ("events.root", "flat.npy"))
    result = charmtag.fit(model, data, norm, starts=2)
    result.summary["phases"]["NR"] |= result.interval("phases.NR")
    intensities, fitted = (
        next(own for command, own in printed.items() if command.startswith(word))
        for word in ("intensity", "fit")
    )

    assert list(charmtag.intensity(model, data)) == pytest.approx(intensities["intensity"], 1e-8)
    assert list(lost({k: own for k, own in fitted.items() if k != "format"}, result.summary)) == []
    assert result.interference.keys() == result.correlations.keys() == {"names", "matrix"}
    assert data.weights.shape == data.generator_density.shape == data.momenta.shape[:1]
    for name in ("exports/models/tagged/model", "tagged/model_building/selected_model"):
        assert "Kst" in charmtag.load_model(folder / f"results/{name}.yaml").amplitudes


def test_commands_keep_their_flags(interface):
    for command, flags in interface["flags"].items():
        assert {*flags} <= {*freeze.flags_of(*command.split())}, command


def test_commands_print_what_they_printed(release, unpacked):
    folder = unpacked("project")

    for command, printed in json.loads((release / "commands.json").read_text()).items():
        assert list(lost(printed, freeze.printed_json(folder, command), command)) == []


def test_every_config_key_is_known(interface, tmp_path):
    assert {*interface["config_keys"]} - {*freeze.config_keys(tmp_path)} == set()


@pytest.mark.parametrize("name", ["examples", "init"])
def test_released_configs_keep_their_targets(interface, unpacked, name):
    assert {*interface["targets"][name]} - {*freeze.targets_of(unpacked(name))} == set()


def test_rules_keep_their_names(interface, unpacked):
    assert {*interface["rules"]} - {*freeze.rules_of(unpacked("examples"))} == set()


def remake(folder, *targets):
    freeze.run(folder, "snakemake", *targets, "--cores", "2", "--rerun-triggers", "mtime")


@pytest.mark.parametrize("patterns", STAGES.values(), ids=STAGES)
def test_stored_files_give_the_stored_results(unpacked, patterns):
    folder = unpacked("project")
    paths = [path for pattern in patterns for path in folder.glob(f"results/{pattern}")]
    kept = {path: path.stat().st_mtime for path in folder.glob("results/*/candidates/*/*")}
    flows = folder.glob("results/**/selected/*_cut_flow.json")
    stored = {own: json.loads(own.read_text()) for own in (*paths, *flows) if own.suffix == ".json"}
    for path in paths:
        path.unlink()
    remake(folder, *(str(path.relative_to(folder)) for path in paths))

    assert kept == {path: path.stat().st_mtime for path in kept}
    for path, content in stored.items():
        today = json.loads(path.read_text())
        assert list(lost(content, today, str(path.relative_to(folder)))) == []
        assert today.get("selections") == content.get("selections")


def test_stored_results_give_the_report_and_the_exports(unpacked):
    folder = unpacked("project")
    exports = folder / "results/exports"

    def values():
        rows = csv.DictReader((exports / "csv/results.csv").read_text().splitlines())
        keys = ("analysis", "signal", "data", "quantity", "name", "value")
        return {tuple(map(row.get, keys)) for row in rows}

    stored = values()
    names = {path.relative_to(exports) for path in exports.glob("[!h]*/**/*.*")}
    shutil.rmtree(exports)
    remake(folder, "report", "export")

    assert stored <= values()
    assert {name for name in names if not (exports / name).exists()} == set()
    assert "42 ± 4" in (folder / "results/report/index.html").read_text("utf-8")
