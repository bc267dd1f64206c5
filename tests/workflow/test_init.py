"""charmtag init, and the folder that it writes."""

import re
import shutil
from pathlib import Path

import pytest

from charmtag.cli.init import new_analysis
from charmtag.cli.new_files import write_new
from charmtag.core.errors import InputError
from charmtag.formats.candidates import GENERATED_COLUMNS
from charmtag.formats.trees import write_root
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.settings.documents import load_yaml
from helpers import ODD_NAME, ROOT, run_in

EXAMPLES = list(load_yaml(ROOT / "config/config.yaml")["analyses"])
MORE = ROOT / "config/more.yaml"
MORE_EXAMPLES = [name for name, entry in load_yaml(MORE)["analyses"].items() if entry]
STUDIES = {"toys", "yield_toys"}


@pytest.fixture(scope="module", params=EXAMPLES)
def started(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("init") / ODD_NAME
    new_analysis(folder, request.param, "mine")
    return folder, request.param


@pytest.fixture(scope="module")
def copy(started):
    return load_project(started[0])


def edit(path, old, new):
    assert re.search(old, path.read_text(), re.M)
    path.write_text(re.sub(old, new, path.read_text(), flags=re.M))


def test_snakemake_plans_only_the_new_analysis(started):
    folder, _ = started
    planned = run_in(folder, "snakemake", "--dry-run")

    assert set(re.findall(r"\bresults/([\w-]+)/", planned)) == {
        "mine",
        "datasets",
        "exports",
        "report",
    }
    assert len(set(re.findall(r"results/datasets/(\w+)/", planned))) == 1
    assert "results/mine/summary.json" in planned
    assert "profiles/default" in planned


def test_the_copy_is_the_example_with_fewer_toys_and_files_of_its_own(started, copy, project):
    folder, example = started

    def origins(tree):
        items = tree.items() if isinstance(tree, dict) else ()
        return {origin for key, value in items for origin in (key.origin, *origins(value))}

    for name, analysis in copy.signals.items():
        whole = example + name.removeprefix("mine")
        shipped = project.signals[whole]
        assert analysis.model_dump(exclude=STUDIES) == shipped.model_dump(exclude=STUDIES)
        assert all(
            study.toys <= 30 for study in (*analysis.toys.values(), *analysis.yield_toys.values())
        )
        assert Pipeline(copy).signals[name].dataset == Pipeline(project).signals[whole].dataset
    assert all(origin.startswith(str(folder)) for origin in origins(copy.written(name)[0]))


def test_ntuples_are_refused_until_the_examples_numbers_are_reviewed(
    started, copy, tmp_path, monkeypatch, rng
):
    folder = shutil.copytree(started[0], tmp_path / "copy")
    monkeypatch.chdir(folder)
    config = folder / "config/config.yaml"
    for name, analysis in copy.signals.items():
        for sample in analysis.samples:
            tables = analysis.channels().columns(sample) | {"generated": GENERATED_COLUMNS}
            with write_root(Path("ntuples", name.partition("/")[2], sample, "0.root")) as writer:
                for table, columns in tables.items():
                    writer.extend(table, {column: rng.random(0) for column in columns})
    edit(config, r"^    # (ntuples:|signals:|  )", r"    \1")
    if not analysis.tags:  # real data must state their number of meson pairs
        pairs = dict.fromkeys(analysis.energies, 1000)
        edit(config, r"^(    from: .*)$", rf"\1\n    branching: {{pairs: {pairs}}}")

    refusal = r"\.yaml:\d+: analyses\.mine\.\S*corrections: .* corrections, systematics, published"
    with pytest.raises(InputError, match=refusal):
        load_project(folder)
    edit(config, r"^  - .*\n", "")
    assert not any(analysis.is_toy for analysis in load_project(folder).signals.values())


@pytest.mark.parametrize("example", MORE_EXAMPLES)
def test_an_example_outside_the_default_run_starts_a_folder_of_its_own(example, tmp_path):
    new_analysis(tmp_path, example, "mine")
    copy, shipped = load_project(tmp_path), load_project(ROOT, [MORE])
    mine, dataset = copy.signals["mine"], shipped.signals[example].dataset

    assert mine.model_dump(exclude=STUDIES) == shipped.signals[example].model_dump(exclude=STUDIES)
    assert copy.datasets == {dataset: shipped.datasets[dataset]}
    assert (tmp_path / f"config/datasets/{dataset}.yaml").exists()


def test_the_default_is_the_smallest_example_and_no_file_is_overwritten(charmtag, tmp_path):
    made, _ = charmtag("init", ".", "--json")
    for name in made["files"][:-1]:
        (tmp_path / name).unlink()
    last = tmp_path / made["files"][-1]
    last.write_text("mine")
    before = sorted(tmp_path.rglob("*"))

    assert made["analysis"] == "dp_kskspi"
    assert (
        f"{last.name}: exists already"
        in charmtag("init", ".", "--example", "dp_kskspi", status=2)[1]
    )
    assert (sorted(tmp_path.rglob("*")), last.read_text()) == (before, "mine")


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--example", "ds", ", ".join(EXAMPLES + MORE_EXAMPLES)),
        ("--name", "my $decay", "use a letter, then letters"),
        ("--name", "select", "the workflow uses 'select' itself"),
    ],
)
def test_a_bad_option_writes_nothing(charmtag, tmp_path, option, value, message):
    assert message in charmtag("init", "new", "--example", EXAMPLES[0], option, value, status=2)[1]
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(28, "No space"), InputError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_a_failure_midway_leaves_nothing(tmp_path, fault, raised):
    def fail(path):
        path.write_text("half")
        raise fault

    with pytest.raises(raised):
        write_new(tmp_path / "a/b", {Path("c/first"): Path.touch, Path("d/second"): fail})
    assert not list(tmp_path.iterdir())
