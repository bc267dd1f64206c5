"""No result outlives what it was made from, and nothing runs again without need."""

import os
import re
import shutil
import sys
import time

import pytest
import yaml

import made_up
from charmtag.compute.jit import kernel
from charmtag.core.errors import InputError
from charmtag.formats import digests
from charmtag.pipeline.snakemake_hooks import check_internals
from helpers import ROOT, read_json, run_in

SUMMARY = "results/mine/summary.json"


def run(folder, *words, **options):
    return run_in(folder, "snakemake", *words, "--cores", "2", **options)


def planned(folder, *words, **options):
    return set(re.findall(r"^rule (\w+):", run(folder, *words, "--dry-run", **options), re.M))


def change(folder, **analyses):
    path = folder / "config/config.yaml"
    config = yaml.safe_load(path.read_text())
    mine = config["analyses"]["mine"]
    config["analyses"] |= {name: mine | changes for name, changes in analyses.items()}
    path.write_text(yaml.safe_dump(config))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = made_up.new_folder(tmp_path_factory.mktemp("finished"))
    run_in(folder, "snakemake", "--cores", "8")
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def value(folder):
    return read_json(folder / SUMMARY)["branching_fractions"]["mine"]["value"]


def test_the_whole_workflow_gives_the_true_value(finished):
    assert value(finished) == pytest.approx(made_up.FRACTIONS[made_up.K_PI], rel=0.05)


def test_an_ntuple_is_known_by_its_content_and_not_by_its_date(folder):
    data, other = folder / "ntuples/data.root", folder / "other.root"
    state = data.stat()
    for path in (folder / "ntuples").iterdir():
        path.touch()
    assert planned(folder) == set()

    made_up.write_data(other, 5, events=20_000)
    os.utime(other, ns=(state.st_atime_ns, state.st_mtime_ns - 10**12))
    other.replace(data)
    before = read_json(folder / SUMMARY)["signal_yield"]["value"]
    run(folder, SUMMARY)
    assert read_json(folder / SUMMARY)["signal_yield"]["value"] == pytest.approx(
        before / 2, rel=0.1
    )


def test_a_file_is_read_again_only_if_it_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".snakemake").mkdir()
    path, read, sha256_of = tmp_path / "a.dat", [], digests.sha256_of
    monkeypatch.setattr(digests, "sha256_of", lambda file: read.append(file) or sha256_of(file))
    monkeypatch.setattr(digests, "_CLOCK_TICK", 0)
    path.write_text("1")
    state, first = path.stat(), digests.digests_of([path])
    digests._known.cache_clear()  # as in a later run

    assert (digests.digests_of([path]), len(read)) == (first, 1)
    time.sleep(0.05)
    path.write_text("2")
    os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert digests.digests_of([path]) != first


def test_without_metadata_the_results_tell_what_is_stale(folder):
    shutil.rmtree(folder / ".snakemake")
    before = value(folder)
    assert planned(folder, SUMMARY) == set()

    change(folder, mine={"branching": {"subdecays": 0.5}})
    assert planned(folder, SUMMARY) == {"branching", "summary"}
    run(folder, SUMMARY)
    assert value(folder) == pytest.approx(2 * before)

    shutil.rmtree(folder / ".snakemake")
    change(folder, mine={"cuts": {"best": {"best": "-rank"}}})
    assert planned(folder, SUMMARY) == {"select", "fit_yields", "branching", "summary"}


def test_moving_the_code_or_its_environment_reruns_nothing(folder, tmp_path):
    clone = tmp_path / "clone"
    for name in ("workflow", "resources"):
        shutil.copytree(ROOT / name, clone / name)
    shutil.copy(ROOT / "Snakefile", clone)
    (tmp_path / "environment").symlink_to(sys.prefix)
    env = os.environ | {"PYTHONPATH": str(clone / "workflow")}
    python = str(tmp_path / "environment/bin/python")

    assert planned(folder, env=env, python=python) == set()
    with (clone / "workflow/charmtag/branching/double_tag.py").open("a") as file:
        file.write("EDITED = 1\n")
    assert "branching" in planned(folder, env=env, python=python)


def test_a_lineshape_moves_with_its_analysis(tmp_path, monkeypatch):
    from pydantic_core import to_jsonable_python

    import charmtag
    from helpers import TWO_PEAKS

    shape = {"jp": "0+", "shape": "custom", "function": "shape.py:flat"}
    model = TWO_PEAKS | {"resonances": TWO_PEAKS["resonances"] | {"R": shape}}
    (tmp_path / "shape.py").write_text("def flat(s, sa, sb, wave):\n    return 1\n")
    monkeypatch.chdir(tmp_path)
    loaded = charmtag.load_model(model)
    charmtag.save_model(loaded, "elsewhere/model.yaml")

    assert to_jsonable_python(loaded)["resonances"]["R"]["function"] == "shape.py:flat"
    assert charmtag.load_model("elsewhere/model.yaml").resonances == loaded.resonances


def test_a_failure_heads_the_report_and_the_exports_of_the_others(folder):
    good = (folder / "config/config.yaml").read_text()
    nothing = {"cuts": {"best": {"keep": "sig_mbc < 0 && rank < 2"}}}
    change(folder, broken=nothing, mine={"branching": {"subdecays": 0.5}})
    with (folder / "Snakefile").open("a") as file:
        file.write("\nonerror:\n    print('my own handler')\n")
    printed = run(folder, status=1)
    page = (folder / "results/report/index.html").read_text("utf-8")
    exports = folder / "results/exports"

    assert (
        "logs/broken/select_data.log: selections.double_tags: no"
        in printed.partition("These jobs failed:")[2]
    )
    assert "my own handler" in printed
    assert page.index("broken FAILED") < page.index("no candidate of data") < page.index("<table")
    assert f"{100 * value(folder):.1f} ±" in page
    assert str(value(folder)) in (exports / "csv/results.csv").read_text()
    for name in ("latex/macros.tex", "csv/FAILED.txt", "hepdata/FAILED.txt"):
        assert "broken FAILED" in (exports / name).read_text().splitlines()[0]
    assert "broken FAILED" in (exports / "note_skeleton.tex").read_text()

    (folder / "config/config.yaml").write_text(good.replace("subdecays: 1", "subdecays: 0.5"))
    assert planned(folder) >= {"report", "export"}


def test_no_old_number_stays_when_the_only_analysis_fails(folder):
    before = f"{100 * value(folder):.1f} ±"
    assert before in (folder / "results/report/index.html").read_text("utf-8")
    change(folder, mine={"branching": {"subdecays": 0.01}})
    run(folder, status=1)
    page = (folder / "results/report/index.html").read_text("utf-8")

    assert "mine FAILED" in page and before not in page
    assert len((folder / "results/exports/csv/results.csv").read_text().splitlines()) == 1


def test_the_workflow_runs_without_a_writable_home(folder):
    env = {key: value for key, value in os.environ.items() if not key.startswith(("XDG_", "MPL"))}
    shutil.rmtree(folder / "results/mine/plots/yields")
    printed = run(folder, "mine", env=env | {"HOME": "/dev/null/home"})

    assert "rule plot_yields" in printed and "Matplotlib" not in printed


def test_a_snakemake_whose_internals_moved_is_refused(monkeypatch):
    monkeypatch.delattr("snakemake.persistence.PersistenceBase.params_changed")

    with pytest.raises(InputError, match=r"this Snakemake has no .*params_changed"):
        check_internals(None)


def test_a_numba_whose_internals_moved_is_refused(monkeypatch):
    monkeypatch.delattr("numba.core.caching.Cache._load_overload")

    with pytest.raises(InputError, match=r"numba .* has no _cache\._load_overload"):
        kernel(value)
