"""What the names and kinds of a file's columns say."""

from pathlib import Path

import numpy as np
import pytest
import uproot

import charmtag
from charmtag.core.errors import InputError
from charmtag.formats.trees import open_root
from charmtag.physics import kinematics
from event_writers import EVENTS, MODEL, write_tree
from helpers import reference_events, reference_model

THREE, DECAYS = reference_model("dp_kskspi"), reference_events("dp_kskspi")
S12, S13 = (kinematics.mass(DECAYS[:, 0] + DECAYS[:, k]) ** 2 for k in (1, 2))
WEIGHTS = np.linspace(0.5, 2, 20)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(header, *columns, separator=","):
    rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
    Path("t.csv").write_text("\n".join([header, *rows]))
    return "t.csv"


@pytest.mark.parametrize("name", ["weight", "Weight", "WEIGHT"])
def test_a_weight_is_found_in_any_letter_case(name, capsys):
    vectors = ",".join(f"p{k}_{axis}" for k in range(3) for axis in ("E", "PX", "Py", "pz"))

    for header, columns in [("S12,s13", [S12, S13]), (vectors, DECAYS.reshape(20, -1).T)]:
        events = charmtag.read_events(THREE, table(f"{header},{name}", *columns, WEIGHTS))
        np.testing.assert_allclose(events.weights, WEIGHTS)
        assert kinematics.mass(events.momenta[:, :2].sum(axis=1)) ** 2 == pytest.approx(S12)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "key"),
    [("sWeight", "weight"), ("nsig_sw", "weight"), ("w", "weight"), ("Charm", "charge")],
)
def test_an_unused_look_alike_is_named_until_the_layout_decides(name, key, capsys):
    path = table(f"s12,s13,{name},width", S12, S13, WEIGHTS, WEIGHTS)
    charmtag.read_events(THREE, path)

    assert f"t.csv: {name} may be a {key}, but is not used" in capsys.readouterr().err
    for value in (1, name):
        charmtag.read_events(THREE, path, {key: value})
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    "units", ["-,-,-", "GeV^2,GeV^2,1", "[GeV2/c4],[GeV2/c4],", "(GeV/c²)²,(GeV/c²)²,none"]
)
def test_a_row_of_units_is_no_header(units):
    events = charmtag.read_events(THREE, table(f"s12,s13,weight\n{units}", S12, S13, WEIGHTS))

    np.testing.assert_allclose(events.weights, WEIGHTS)


@pytest.mark.parametrize("separator", [",", " ", ";"])
def test_text_columns_can_be_cut_on(separator):
    tags = np.resize(["KKpi", '"K pi, pi0"'], 20)
    header = separator.join(["tag", "file", "who", "s12", "s13"])
    path = table(
        f"Run 5\nToy sample{separator * 4}\n{header}",
        tags,
        ["a.dst"] * 20,
        ["me"] * 20,
        S12,
        S13,
        separator=separator,
    )
    events = charmtag.read_events(THREE, path, {"cut": 'tag == "K pi, pi0"'})

    assert kinematics.mass(events.momenta[:, :2].sum(axis=1)) ** 2 == pytest.approx(S12[1::2])


def ampgen_file(names, events):
    branches = [
        [f"_{k}_{name}_{axis}" for axis in ("E", "Px", "Py", "Pz")]
        for k, name in enumerate(names, 1)
    ]
    columns = dict(zip(np.ravel(branches), events.reshape(len(events), -1).T, strict=True))
    write_tree(
        "ampgen.root", "DalitzEventList", {str(key): values for key, values in columns.items()}
    )
    return "ampgen.root"


def test_ampgens_names_order_the_daughters_and_tell_the_charge():
    assert MODEL.daughter_names == ["K-", "K+", "pi+", "pi0"]
    turned, mirrored = EVENTS[:, [3, 1, 2, 0]], EVENTS * [1, -1, -1, -1]

    for names, stored in [
        (["pi0", "K~", "pi~", "K#"], turned),
        (["K~", "K#", "pi#", "pi0"], mirrored),
    ]:
        np.testing.assert_allclose(
            charmtag.read_events(MODEL, ampgen_file(names, stored)).momenta, EVENTS
        )
    with pytest.raises(
        InputError, match=r"its branches name K\+ K\+ pi- pi0, but the model has K- K\+"
    ):
        charmtag.read_events(MODEL, ampgen_file(["K~", "K~", "pi#", "pi0"], EVENTS))


def test_one_large_basket_is_unpacked_once(monkeypatch):
    values, unpacked = np.arange(10_000.0), []
    write_tree("one.root", "t", {"x": values})
    basket = uproot.TBranch.array
    monkeypatch.setattr(
        uproot.TBranch, "array", lambda *a, **k: unpacked.append(k) or basket(*a, **k)
    )
    with open_root(Path("one.root")) as file:
        chunks = [chunk["x"] for _, chunk in file.tree("t").read_in_chunks(["x"], 300)]

    np.testing.assert_array_equal(np.concatenate(chunks), values)
    assert len(unpacked) == 1


def test_a_copy_is_neither_more_events_nor_mc():
    for name in ("a.npy", "b.npy"):
        np.save(name, EVENTS)

    with pytest.raises(InputError, match=r"b\.npy: holds the same events as a\.npy"):
        charmtag.read_events(MODEL, "*.npy")
    with pytest.raises(InputError, match=r"b\.npy: holds the data's own events"):
        charmtag.fit(MODEL, *(charmtag.read_events(MODEL, name) for name in ("a.npy", "b.npy")))
