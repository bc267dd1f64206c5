"""What charmtag inspect proposes must work as it is printed."""

import json

import awkward as ak
import numpy as np
import pytest
import uproot
from typer.testing import CliRunner

import charmtag
from charmtag.cli.main import app
from charmtag.importing.diagnosis import diagnose
from charmtag.importing.settings import NtupleSample
from charmtag.physics import kinematics
from event_writers import (
    EVENTS,
    MASSES,
    MODEL,
    SIGNS,
    boss_matrix,
    in_flight,
    scalars,
    write_rntuple,
    write_tree,
    write_trees,
)
from helpers import REFERENCE

NAMES = ("KMinus", "KPlus", "PiPlus", "Pi0")


def inspect(*words):
    done = CliRunner().invoke(app, ["inspect", *map(str, words)], catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


def boss(path, events):
    header = {"run": np.full(20, -45000), "evtNo": np.arange(20), "mode": np.full(20, 401)}
    header |= {"Ecms": np.full(20, 4178.0), "charm": SIGNS, "mKs": np.full(20, -999.0)}
    mirrored = 1000 * kinematics.mirror(events, SIGNS)
    matrices = {"rawp4": boss_matrix(1.004 * mirrored), "p4": boss_matrix(mirrored, columns=4)}
    return write_trees(path / "a.root", {"Gen": {"n": np.ones(2)}, "DT": header | matrices})


def boss_scalars(path, events):
    names = [[f"Signal{name}{axis}" for axis in ("energy", "px", "py", "pz")] for name in NAMES]
    names.append([f"TagK{axis}" for axis in ("energy", "px", "py", "pz")])
    with_tag = np.concatenate([events, events[::-1, 1:2]], axis=1)
    return write_tree(path / "a.root", "T", scalars(names, with_tag))


def lhcb(path, events):
    flying = 1000 * in_flight(events, 40)
    names = [[f"{name}_{axis}" for axis in ("M", "PX", "PY", "PZ")] for name in ("Ds", *"abcd")]
    everyone = np.concatenate([flying.sum(axis=1, keepdims=True), flying], axis=1)
    everyone[..., 0] = kinematics.mass(everyone)
    return write_tree(path / "a.root", "Tuple/DecayTree", scalars(names, everyone))


def angles(path, events):
    columns = {
        "pt": kinematics.transverse_momentum(events),
        "eta": np.arctanh(kinematics.cos_theta(events)),
        "phi": np.arctan2(events[..., 2], events[..., 1]),
        "mass": kinematics.mass(events),
    }
    lists = {f"Track_{key}": ak.from_regular(ak.Array(values)) for key, values in columns.items()}
    return write_rntuple(path / "a.root", "Events", lists)


def text(path, events):
    np.savetxt(path / "a.dat", 1000 * events[..., [1, 2, 3, 0]].reshape(-1, 4))
    return path / "a.dat"


@pytest.mark.parametrize("write", [boss, boss_scalars, lhcb, angles, text])
@pytest.mark.parametrize("with_model", [False, True])
def test_the_output_is_a_layout_that_reads_the_events(tmp_path, write, with_model):
    path = write(tmp_path, EVENTS[:, [3, 0, 2, 1]] if with_model else EVENTS)
    model = ["--model", REFERENCE / "ds_kkpipi0.yaml"] if with_model else []
    (tmp_path / "layout.yaml").write_text(printed := inspect(path, *model))
    events = charmtag.read_events(MODEL, path, tmp_path / "layout.yaml")

    assert "like a D_s+" in printed
    assert charmtag.intensity(MODEL, events) == pytest.approx(
        charmtag.intensity(MODEL, EVENTS), rel=1e-6
    )


def test_the_proposal_for_a_boss_tree_also_suits_the_workflow(tmp_path):
    path = boss(tmp_path, EVENTS)
    found = json.loads(inspect(path, "--json"))
    sample = NtupleSample(files=str(path), single_tags=found["layout"])

    assert [(tree["name"], tree["entries"]) for tree in found["trees"]] == [("Gen", 2), ("DT", 20)]
    assert found["trees"][1]["branches"]["rawp4"] == "float[6][6]"
    assert found["layout"]["missing"] == [-999]
    assert diagnose(sample, "data", "sig", MASSES, MODEL.parent.mass) == [
        f"{path}: tree 'DT': data.single_tags: 20 rows; of the 20 read, 20 are kept"
    ]


def test_a_tree_without_momenta_is_only_shown(tmp_path):
    printed = inspect(boss(tmp_path, EVENTS), "--tree", "Gen")

    assert "tree Gen: 2 entries" in printed
    assert "no layout to propose" in printed


def as_json(charmtag, path):
    return charmtag("inspect", path, "--json")[0]


def test_inspect_knows_a_dalitz_table_without_a_header(charmtag, rng):
    np.savetxt("d.dat", np.c_[np.arange(840), rng.uniform(0.8, 1.2, 840), rng.uniform(1.3, 2, 840)])

    assert as_json(charmtag, "d.dat")["layout"] == {
        "unit": "GeV",
        "dalitz": {"s12": "column2", "s13": "column3"},
    }


@pytest.mark.parametrize(("mass", "name"), [(0.10566, "mu+"), (0.000511, "e+"), (0, "gamma")])
def test_inspect_leaves_a_parent_out_and_knows_light_particles(charmtag, rng, mass, name):
    pair = {key: kinematics.on_shell(rng.normal(0, 4, (500, 3)), mass) for key in ("l1", "l2")}
    vectors = {"X": pair["l1"] + pair["l2"]} | pair
    write_tree(
        "t.root",
        "t",
        {k: v for n, p4 in vectors.items() for k, v in kinematics.as_columns(n, p4).items()},
    )
    (tree,) = as_json(charmtag, "t.root")["trees"]

    assert [daughter["px"] for daughter in tree["layout"]["daughters"]] == ["l1_px", "l2_px"]
    assert tree["notes"][0].endswith(f"like a {name}")


def test_a_dst_and_a_file_without_trees_are_called_that(charmtag):
    with uproot.recreate("none.root") as file:
        file["h"] = np.histogram([1.0, 2.0])
    with uproot.recreate("dst.root") as file:
        file.mktree("Event", {"TEvtHeader": "i4", "TDstEvent": "i4"})

    for path, words in [("none.root", "has no tree, only TH1D"), ("dst.root", "is a DST of BOSS")]:
        assert words in charmtag("inspect", path)[0]
        assert words in charmtag("intensity", "peaks.yaml", path, status=2)[1]
