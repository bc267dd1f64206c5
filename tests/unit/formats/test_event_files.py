"""Event files as other people write them. Each must give back the reference events."""

import tracemalloc
from types import SimpleNamespace

import awkward as ak
import numpy as np
import pytest
import uproot

import charmtag
from charmtag.core.errors import InputError
from charmtag.formats import members
from charmtag.physics import kinematics
from event_writers import (
    EVENTS,
    MODEL,
    SIGNS,
    boss_matrix,
    in_flight,
    matrix_rows,
    scalars,
    write_rntuple,
    write_tree,
    write_trees,
)
from helpers import reference_events, reference_model

PARTICLES = EVENTS.reshape(-1, 4)
BOSS = {"tree": "STD", "daughters": matrix_rows("p4")}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, layout=None, model=MODEL):
    return charmtag.read_events(model, path, layout)


def assert_events(found, expected=EVENTS, tolerance=1e-12):
    np.testing.assert_allclose(found.momenta, expected, atol=tolerance, rtol=0)


def lines(separator=" ", rows=PARTICLES):
    return "".join(separator.join(f"{value:.15e}" for value in row) + "\n" for row in rows)


TEXTS = {
    "commas": lines(", "),
    "tabs and trailing ones": lines("\t").replace("\n", "\t\t\n"),
    "decimal commas": lines(";").replace(".", ",") + ";;;\n",
    "decimal commas and spaces": lines().replace(".", ","),
    "Windows": "\ufeff" + lines().replace("\n", "\r\n\r\n"),
    "old Mac": lines().replace("\n", "\r"),
    "title and header": "Toy sample 3\n\nE (GeV);px (GeV);py (GeV);pz (GeV)\n" + lines(";"),
    "comments": "# toy events of today\n// more\n" + lines().replace("\n", " # a track\n"),
    "quotes": '"' + lines('","').replace("\n", '"\n"')[:-1],
    "Fortran": lines().replace("e", "D"),
    "energy last by its header": "Px,Py,Pz,E\n" + lines(",", PARTICLES[:, [1, 2, 3, 0]]),
    "NumPy's header": "# px py pz E\n" + lines(" ", PARTICLES[:, [1, 2, 3, 0]]),
    "a column of words": "name E px py pz\n" + "".join(f"K {x}\n" for x in lines().splitlines()),
    "joined files": "".join("E px py pz\n" + lines(" ", part) for part in np.split(PARTICLES, 2)),
    "an event a line": lines(" ", EVENTS.reshape(20, 16)),
    "named columns after an index": ",".join(
        ["", *(f"{name}_{axis}" for name in "abcd" for axis in kinematics.COMPONENTS)]
    )
    + "\n"
    + lines(",", np.column_stack([np.arange(20), EVENTS.reshape(20, 16)])),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_files_as_people_save_them(tmp_path, kind):
    (tmp_path / "events.CSV").write_bytes(TEXTS[kind].encode())

    assert_events(read("events.CSV"))


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_text_in_other_encodings(tmp_path, encoding):
    (tmp_path / "events.txt").write_text("Données\n" + lines("\t"), encoding=encoding)

    assert_events(read("events.txt"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 x 4\n" + lines(), "a.dat:1: 'x' is no number"),
        (lines() + "1 2 3\n", "a.dat:81: 3 columns, but line 1 has 4"),
        ("1,234.5;2;3;4\n", "'1,234.5' is no number"),
        ("1 2 3 4 5\n", "no known layout for 4 daughters"),
        ("E px py\n1 2 3\n", "no known layout"),
        ("words\n" * 200, "no numbers in its first"),
    ],
    ids=range(6),
)
def test_a_faulty_line_is_named(tmp_path, text, message):
    (tmp_path / "a.dat").write_text(text)

    with pytest.raises(InputError, match=message):
        read("a.dat")


def test_an_empty_cell_or_a_spreadsheets_error_is_nan(tmp_path):
    (tmp_path / "a.csv").write_text("#N/A,1,2,3\n1,,2,3\n1,2,3,4\n1,2,3,\n")

    assert np.argwhere(np.isnan(read("a.csv").momenta[0])).tolist() == [[0, 0], [1, 1], [3, 3]]


@pytest.mark.parametrize("shape", [(20, 4, 4), (80, 4), (20, 16)])
@pytest.mark.parametrize("first", [0, 1])
def test_arrays_of_any_usual_shape_with_or_without_energies(shape, first):
    np.save("a.npy", EVENTS[..., first:].reshape(*shape[:-1], -1))

    assert_events(read("a.npy"), tolerance=1e-5 if first else 0)


def test_tf_pwa_keeps_weights_and_charges_in_files_of_their_own(tmp_path):
    (tmp_path / "in").mkdir()
    np.savetxt("in/data.dat", kinematics.mirror(EVENTS, SIGNS).reshape(-1, 4))
    np.savetxt("in/data_weight.dat", np.arange(20) - 2.5)
    np.save("in/signs.npy", SIGNS)
    (tmp_path / "in/data.yaml").write_text(
        "files: data.dat\nside_files: {weight: '{stem}_weight.dat', charge: signs.npy}\n"
    )
    found = read("in/data.yaml")

    assert_events(found)
    assert found.weights.tolist() == (np.arange(20) - 2.5).tolist()
    np.save("in/signs.npy", SIGNS[1:])
    with pytest.raises(InputError, match=r"signs.npy: has fewer numbers than in/data.dat"):
        read("in/data.yaml")


def test_ampgen_brings_its_weights_and_generator_density():
    stems = ("_1_K#", "_2_K~", "_3_pi~", "_4_pi0")
    names = [[f"{stem}_{axis}" for axis in ("E", "Px", "Py", "Pz")] for stem in stems]
    more = {"weight": np.full(20, 2.0), "genPdf": np.arange(1.0, 21)}
    write_tree("a.root", "DalitzEventList", scalars(names, 1000 * EVENTS) | more)
    found = read("a.root", {"unit": "mev", "aliases": {"e1": "`_1_K#_E`"}, "cut": "e1 > 0"})

    assert_events(found)
    assert (found.weights[3], found.generator_density[3]) == (2, 4)


def test_lhcb_has_mev_in_a_subfolder_and_no_energies():
    flying = in_flight(EVENTS, 60)
    names = [[f"{name}_P{axis}" for axis in "XYZ"] for name in ("Km", "Kp", "pi", "pi0")]
    write_tree("a.root", "Tuple/DecayTree", scalars(names, 1000 * flying[..., 1:]))
    layout = {
        "tree": "Tuple/DecayTree",
        "unit": "MeV",
        "daughters": [
            dict(zip(("px", "py", "pz"), components, strict=True)) for components in names
        ],
    }

    assert charmtag.intensity(MODEL, read("a.root", layout)) == pytest.approx(
        charmtag.intensity(MODEL, EVENTS), rel=1e-3
    )
    with pytest.raises(InputError, match="did you mean 'Tuple/DecayTree'"):
        read("a.root", layout | {"tree": "DecayTree"})


def test_conjugates_that_are_stored_by_their_charge_are_reordered_and_mirrored():
    stored = kinematics.mirror(EVENTS, SIGNS)
    stored[SIGNS < 0] = stored[SIGNS < 0][:, [1, 0, 2, 3]]
    write_tree("a.root", "STD", {"p4": boss_matrix(stored), "charm": SIGNS})

    assert_events(read("a.root", BOSS | {"charge": "charm", "conjugate_order": [2, 1, 3, 4]}))
    with pytest.raises(InputError, match="charge is 0 or NaN"):
        read("a.root", BOSS | {"charge": "charm > 0"})


def test_a_cut_sees_the_daughters_and_no_sentinels():
    chi2 = np.where(np.arange(20) < 5, -999, 10).astype(np.float32)
    write_tree("a.root", "STD", {"p4": 1000 * boss_matrix(), "chi2": chi2})
    cut = 'chi2 < 200 && mass(daughter1, with_mass(daughter2, pdg_mass("pi+"))) > 0.9'
    pion = kinematics.on_shell(EVENTS[:, 1, 1:], 0.13957)
    passes = (chi2 > 0) & (kinematics.mass(EVENTS[:, 0] + pion) > 0.9)

    assert 0 < passes.sum() < 15
    assert_events(
        read("a.root", BOSS | {"unit": "MeV", "missing": -999, "cut": cut}), EVENTS[passes]
    )


def test_an_rntuple_with_objects_and_lists_of_rows():
    space = ak.zip({f"f{axis}": EVENTS[:, ::-1, mu] for mu, axis in enumerate("XYZ", 1)})
    objects = ak.from_regular(ak.zip({"fP": space, "fE": EVENTS[:, ::-1, 0]}))
    counts = 4 + np.arange(20) % 3
    matrix = boss_matrix(columns=4)[np.arange(6) < counts[:, None]]
    write_rntuple("a.root", "STD", {"tracks": objects, "p4": ak.unflatten(matrix, counts)})
    daughters = [
        {"px": f"{p}.Px()", "py": f"{p}.fP.fY", "pz": f"pz({p})", "e": f"{p}->E()"}
        for p in (f"tracks[-{k}]" for k in range(1, 5))
    ]

    assert_events(read("a.root", {"daughters": daughters}))
    assert_events(read("a.root", BOSS))
    with pytest.raises(InputError, match="'track' is missing; did you mean 'tracks'"):
        read("a.root", BOSS | {"cut": "track.size() > 1"})


def test_split_objects_are_named_as_in_root():
    """uproot cannot write them."""

    def branch(name, *branches):
        return SimpleNamespace(name=name, branches=branches)

    tree = [
        branch("a", branch("fP", branch("fP.fX")), branch("hits[10]")),
        branch("b.", branch("b.fP", branch("b.fP.fX")), branch("b.fE")),
    ]

    assert [name for name, _, _ in members._split(tree)] == ["a.fP.fX", "a.hits", "b.fP.fX", "b.fE"]


def test_the_latest_cycle_is_read_unless_another_is_named():
    with uproot.recreate("a.root") as file:
        for events in (EVENTS[:5], EVENTS):
            file.mktree("STD", {"p4": np.dtype(("f8", (6, 6)))}).extend({"p4": boss_matrix(events)})

    assert_events(read("a.root", BOSS))
    assert_events(read("a.root", BOSS | {"tree": "STD;1"}), EVENTS[:5])


def test_patterns_and_lists_join_files_and_an_empty_tree_counts_as_nothing(tmp_path, capsys):
    folder = tmp_path / "run [1] $x"
    folder.mkdir()
    for name, rows in {"a": slice(7), "b": slice(0), "c": slice(7, None)}.items():
        write_tree(folder / f"{name}.root", "STD", {"p4": boss_matrix(EVENTS[rows])})
    (folder / "all.txt").write_bytes(b"\xef\xbb\xbf# good runs\r\na.root\r\n\r\n[bc].root\r\n")
    (folder / "twice.list").write_text("a.root\n*.root\n")
    (folder / "lost.list").write_text("a.root\nd.root\n")

    assert_events(read("run*/*.root", BOSS))
    assert_events(read(folder / "all.txt", BOSS))
    assert "b.root: tree 'STD': empty, so it counts as 0" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"a.root would count twice"):
        read(folder / "twice.list", BOSS)
    with pytest.raises(InputError, match=r"lost.list:2: no file matches 'd.root'"):
        read(folder / "lost.list", BOSS)


def test_two_trees_of_a_known_layout_are_not_chosen_between():
    names = [[f"{axis}P{k}" for axis in ("En", "Px", "Py", "Pz")] for k in range(1, 5)]
    write_trees("a.root", {"data": scalars(names), "mc": scalars(names, EVENTS[:3])})

    assert_events(read("a.root", {"tree": "mc"}), EVENTS[:3])
    with pytest.raises(InputError, match="each of data, mc holds events"):
        read("a.root")


def test_dalitz_variables_give_the_intensities_of_the_momenta(capsys):
    model, events = reference_model("dp_kskspi"), reference_events("dp_kskspi")
    s13, s23 = (kinematics.mass(events[:, k] + events[:, 2]) ** 2 for k in (0, 1))
    np.savetxt("a.csv", [*zip(s13, s23, strict=True), (1.8, 1.8)], header="m13Sq m23Sq")
    write_tree("a.root", "T", {"x": 1e6 * s13, "y": 1000 * np.sqrt(s23)})
    layout = {"dalitz": {"s13": "x", "s23": "y^2"}}
    expected = charmtag.intensity(model, events).tolist()

    def intensities(*arguments):
        return charmtag.intensity(model, read(*arguments, model=model))

    assert intensities("a.csv") == pytest.approx([*expected, np.nan], rel=1e-3, nan_ok=True)
    assert "1 of 21 events lie outside the Dalitz plot" in capsys.readouterr().err
    assert intensities("a.root", layout | {"unit": "MeV"}) == pytest.approx(expected, rel=1e-3)
    with pytest.raises(InputError, match="20 of 20 events lie outside the Dalitz plot; check"):
        intensities("a.root", layout)


def test_memory_holds_only_a_chunk_and_the_events_that_pass():
    def peak(chunks):
        rows = np.lib.format.open_memmap("a.npy", "w+", np.float32, (100_000 * chunks, 16))
        rows[:20] = EVENTS.reshape(20, 16)
        tracemalloc.start()
        assert_events(read("a.npy", {"cut": "column1 > 0"}), tolerance=1e-6)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(8) < 1.1 * peak(2)
