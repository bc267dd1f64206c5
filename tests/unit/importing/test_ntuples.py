"""BOSS-like ntuples on their way into the candidate tables, and out of them in batches."""

import os
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import uproot
import yaml

from charmtag.amplitude.samples.preparation import momenta_from
from charmtag.core.errors import InputError, StorageError
from charmtag.formats import digests
from charmtag.formats.trees import Tree
from charmtag.importing import reader
from charmtag.importing.diagnosis import diagnose
from charmtag.importing.reader import check_files
from charmtag.importing.settings import McNtuples
from charmtag.physics import kinematics
from charmtag.pipeline.execution import execute
from charmtag.pipeline.job import USERS_FILES, Job
from charmtag.selection import batches
from charmtag.selection.cuts import Selector
from charmtag.selection.files import Reading, select_files
from charmtag.selection.settings import Cut, Selection, Smearing
from event_writers import (
    EVENTS,
    MASSES,
    MODEL,
    SIGNS,
    boss_matrix,
    in_flight,
    matrix_rows,
    write_trees,
)
from helpers import ROOT

ENERGY = 4.178
KEYS = {"run": "run", "event": "evt", "energy": "Ecms", "mode": "mode"}
TAGS = {"tree": "DT", "charge": "charm", "columns": KEYS}
PAIRS = TAGS | {"daughters": matrix_rows("p4")}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tree(events=EVENTS, **more):
    count = len(events)
    same = {"run": -9999.0, "mode": 401, "Ecms": ENERGY}
    columns = {"evt": np.arange(count), "charm": np.resize(SIGNS, count), "p4": boss_matrix(events)}
    return {key: np.full(count, value) for key, value in same.items()} | columns | more


def sample(pairs=PAIRS, **keys):
    counted = {} if "generated" in keys else {"generated_counts": {ENERGY: {"a": 1}}}
    given = {"files": "n*.root", "single_tags": TAGS, "double_tags": pairs} | counted | keys
    return McNtuples.model_validate(given)


def diagnosed(ntuples):
    return diagnose(ntuples, "mc", "sig", MASSES, MODEL.parent.mass)


def imported(ntuples):
    settings = {
        "sample": "inclusive_mc",
        "ntuples": ntuples.model_dump(mode="json"),
        "first_file": 0,
        "momenta": "sig",
        "masses": MASSES,
        "parent_mass": MODEL.parent.mass,
        "digests": {},
        "side_files": {},
    }
    path = ntuples.paths()[0].with_name("candidates.root")
    execute(Job("import_ntuples", settings, {USERS_FILES: ntuples.paths()}, {"candidates": [path]}))
    with uproot.open(path) as file:
        return {name: file[name].arrays(library="np") for name, _, _ in ntuples.sources()}


def with_columns(**columns):
    return PAIRS | {"columns": KEYS | columns}


@pytest.mark.parametrize("read", [diagnosed, imported])
@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (PAIRS | {"unit": "MeV"}, "daughters: .*the momenta are in GeV"),
        (TAGS | {"daughters": matrix_rows("p4", axes=kinematics.COMPONENTS)}, "energy comes last"),
        (TAGS | {"daughters": matrix_rows("p4", [2, 1, 0, 3])}, "list them as 3, 2, 1, 4"),
        (TAGS | {"daughters": matrix_rows("p4", [0, 1, 2, 5])}, "20 of 20 events hold NaN"),
        (TAGS | {"vectors": {"tag1": matrix_rows("mev")[0]}}, "vectors.tag1: .* are in MeV"),
        (
            TAGS | {"vectors": {"tag1": matrix_rows("p4", axes=kinematics.COMPONENTS)[0]}},
            "vectors.tag1: the component order is wrong",
        ),
        (with_columns(energy="1000 * Ecms"), "columns.energy: .*divide it by 1000"),
        (with_columns(sig_mass="1968 + evt"), "columns.sig_mass: .*divide it by 1000"),
        (with_columns(chi2="p4[0]"), "cannot evaluate .* several numbers a row"),
    ],
    ids=range(9),
)
def test_the_check_and_the_import_refuse_the_same_mistakes(tmp_path, read, pairs, message):
    write_trees("n.root", {"DT": tree(mev=1000 * boss_matrix())})

    with pytest.raises(InputError, match=f"n.root: tree 'DT': (mc.)?double_tags: .*{message}"):
        read(sample(pairs))
    assert [path.name for path in tmp_path.iterdir()] == ["n.root"]


def test_files_too_small_to_judge_are_judged_together():
    for number, part in enumerate(np.split(EVENTS[:, [0, 1, 3, 2]], 4)):
        write_trees(f"n{number}.root", {"DT": tree(part)})

    with pytest.raises(InputError, match="with 3 more files: daughters: the daughter order"):
        diagnosed(sample())


def test_unusable_rows_and_empty_trees_are_reported(capsys):
    events = np.concatenate([EVENTS, 0.8 * EVENTS[:3], np.zeros((2, 4, 4))])
    write_trees("n1.root", {"DT": tree(events, chi2=np.resize([-999.0, 1, 2], 25))})
    write_trees("n2.root", {"DT": tree(EVENTS[:0], chi2=np.zeros(0))})
    ntuples = sample(with_columns(chi2="chi2"))
    report, table = "\n".join(diagnosed(ntuples)), imported(ntuples)["double_tags"]

    assert len(table["event"]) == 25
    assert "double_tags, with 1 more files: 25 rows" in report
    for text in (report, capsys.readouterr().err):
        assert "double_tags: empty, so it counts as 0" in text
        assert "2 of 25 events hold NaN" in text
        assert "3 of 25 events have a parent mass near 1.575" in text
        assert "columns.chi2: cuts take [-999] for measured values" in text


def test_sentinels_become_nan_but_runs_stay():
    write_trees("n.root", {"DT": tree(mKs=np.resize([-9999.0, 497], 20))})
    pairs = with_columns(ks_mass="mKs / 1000") | {"missing": [-9999, 9999]}
    table = imported(sample(pairs))["double_tags"]

    np.testing.assert_equal(table["ks_mass"][:2], [np.nan, 0.497])
    assert set(table["run"]) == {-9999}


def test_a_missing_tree_stops_the_run():
    write_trees("n1.root", {"DT": tree()})
    write_trees("n2.root", {"ST": tree()})

    with pytest.raises(InputError, match=r"n2.root: has no tree 'DT'"):
        check_files(sample(), "mc")


def test_a_checked_file_is_opened_again_only_if_it_or_its_layout_changed(monkeypatch):
    opened, open_file = [], reader.open_file
    monkeypatch.setattr(reader, "open_file", lambda path: opened.append(path) or open_file(path))
    monkeypatch.setattr(digests, "_CLOCK_TICK", 0)
    Path(".snakemake").mkdir()
    write_trees("older.root", {"ST": tree()})
    write_trees("n1.root", {"DT": tree()})
    write_trees("n2.root", {"DT": tree()})
    ntuples = sample()
    check_files(ntuples, "mc")
    digests._known.cache_clear()  # as in a later run
    check_files(ntuples, "mc")
    assert opened == [Path("n1.root"), Path("n2.root")]

    other_tree = ntuples.double_tags[0].model_copy(update={"tree": "ST"})
    with pytest.raises(InputError, match=r"n1.root: has no tree 'ST'"):
        check_files(ntuples.model_copy(update={"double_tags": [other_tree]}), "mc")

    Path("older.root").replace("n2.root")
    with pytest.raises(InputError, match=r"n2.root: has no tree 'DT'"):
        check_files(ntuples, "mc")

    before = Path("n1.root").stat()
    Path("n1.root").write_bytes(bytes(before.st_size))
    os.utime("n1.root", ns=(before.st_atime_ns, before.st_mtime_ns))
    for _ in range(2):
        with pytest.raises(InputError, match=r"n1.root: damaged"):
            check_files(ntuples, "mc")


def test_momenta_in_the_centre_of_mass_reach_the_lab_and_give_recoil_masses():
    write_trees("n.root", {"DT": tree()})
    total = "daughter1 + daughter2 + daughter3 + daughter4"
    pairs = with_columns(recoil=f"mass(beams(Ecms) - ({total}))") | {"frame": "CMS"}
    table = imported(sample(pairs))["double_tags"]
    lab, mass = momenta_from(table, "sig", 4).sum(axis=1), MODEL.parent.mass

    # The parent is at rest in the centre of mass, so it moves with the beams' velocity.
    assert lab[:, 1] / lab[:, 0] == pytest.approx(np.sin(0.011))
    assert table["recoil"] == pytest.approx(ENERGY - mass, abs=1e-4)


def test_the_manuals_recoil_and_beam_constrained_masses():
    page = (ROOT / "docs/own-data.md").read_text()
    example = yaml.safe_load(re.search(r"```yaml\n(aliases:.*?)```", page, re.S)[1])
    tag, mass = in_flight(EVENTS, 0.5), MODEL.parent.mass
    three = np.concatenate([tag[:, :2], tag[:, 2:].sum(axis=1, keepdims=True)], axis=1)
    write_trees("n.root", {"DT": tree(three)})
    vectors = {f"tag{k}": row for k, row in enumerate(matrix_rows("p4", range(3)), 1)}
    pairs = TAGS | example | {"columns": KEYS | example["columns"], "vectors": vectors}
    table = imported(sample(pairs | {"frame": "cms"}))["double_tags"]

    assert table["tag_mbc"] == pytest.approx(np.sqrt(ENERGY**2 / 4 - 0.5**2))
    assert table["tag_mrec"] == pytest.approx(np.sqrt((ENERGY - np.hypot(mass, 0.5)) ** 2 - 0.5**2))


def test_true_momenta_of_conjugates_are_mirrored_and_measured_ones_are_not():
    stored = kinematics.mirror(EVENTS, SIGNS)
    write_trees("n.root", {"DT": tree(stored)})
    true = {f"true{k}": row for k, row in enumerate(matrix_rows("p4"), 1)}
    table = imported(sample(PAIRS | {"vectors": true}))["double_tags"]

    np.testing.assert_equal(momenta_from(table, "true", 4), EVENTS)
    np.testing.assert_equal(momenta_from(table, "sig", 4), stored)


def test_generated_decays_are_summed_with_their_weights():
    write_trees("n.root", {"DT": tree(mode=np.resize([400, 401, 401, 401], 20))})
    counts = {"tree": "DT", "weight": 0.5, "columns": KEYS | {"count": 1}}

    np.testing.assert_equal(
        imported(sample(generated=counts))["generated"],
        {"energy": [ENERGY] * 2, "mode": [400, 401], "count": [2.5, 7.5]},
    )


def test_a_text_file_with_side_files_is_imported_too():
    np.savetxt("n.dat", EVENTS.reshape(-1, 4))
    np.savetxt("n_charge.dat", SIGNS)
    layout = {
        "lines_per_event": 4,
        "side_files": {"charge": "{stem}_charge.dat"},
        "daughters": [
            {axis: f"column{mu}[{k}]" for mu, axis in enumerate(kinematics.COMPONENTS, 1)}
            for k in range(4)
        ],
        "columns": {"run": 1, "event": "Entry$", "energy": ENERGY, "mode": 0},
    }
    table = imported(sample([], files="n.dat", single_tags=layout))["single_tags"]

    np.testing.assert_equal(momenta_from(table, "sig", 4), EVENTS)
    np.testing.assert_equal([table["event"], table["charge"]], [np.arange(20), SIGNS])


def test_batches_keep_events_whole_across_trees(rng, monkeypatch, tmp_path):
    def candidates(mode):
        numbers = {"run": -rng.integers(1, 4, 1000), "evt": rng.integers(29, size=1000)}
        more = {"mode": np.full(1000, mode), "chi2": rng.random(1000), "k": np.arange(1000) % 5}
        return tree(np.tile(EVENTS, (50, 1, 1)), **numbers, **more)

    for name in ("n1.root", "n2.root"):
        write_trees(name, {"A": candidates(1), "B": candidates(2), "DT": candidates(1)})
    layout = TAGS | {"columns": KEYS | {"chi2": "chi2", "tag_candidate": "k"}}
    imported(sample(layout, single_tags=[layout | {"tree": name} for name in "AB"]))
    columns = [*KEYS, "file", "charge", "weight", "chi2", "tag_candidate"]
    selections = {
        "tags": Selection(table="single_tags", cuts=["best"]),
        "pairs": Selection(table="double_tags", cuts=["tagged"]),
    }
    read = {selection.table: columns for selection in selections.values()}
    smearing = {"chi2": Smearing(width=0.1)}
    reading = Reading("data", read, dict.fromkeys(selections, columns), {}, False, smearing, 1)
    selector = Selector(
        {"best": Cut(best="chi2"), "tagged": Cut(among="tags")}, {"a": 1, "b": 2}, [ENERGY]
    )

    def selected():
        tables, done = select_files([tmp_path / "candidates.root"], reading, selector, selections)
        return tables, done.cut_flows()

    def read_and_measured(self, *arguments):
        table = read_whole(self, *arguments)
        sizes.append(len(table["run"]))
        return table

    at_once, sizes, read_whole = selected(), [], Tree.read
    monkeypatch.setattr(batches, "CELLS", 20_000)
    monkeypatch.setattr(Tree, "read", read_and_measured)

    np.testing.assert_equal(selected(), at_once)
    assert max(sizes) * len(columns) <= 20_000
    # An event is a file, a run and a number, and it counts once.
    assert at_once[1]["tags"]["best"] == {"candidates": 2 * 3 * 29, "events": 2 * 3 * 29}
    assert at_once[1]["pairs"]["tagged"]["candidates"] > 50


def test_a_full_temporary_disk_is_no_fault_of_the_analysis(monkeypatch):
    def fill(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(batches, "_spill", fill)
    trees = {"t": SimpleNamespace(entries=2 * batches.CELLS)}
    with pytest.raises(StorageError, match="No space left on device; set TMPDIR"):
        next(batches.whole_events(trees, {"t": ["run"]}, {"t": dict}))
