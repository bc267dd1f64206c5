"""The charmtag command, as a user calls it."""

import subprocess
import sys

import awkward as ak
import numpy as np
import pytest
import yaml

from charmtag.settings.documents import overlay
from event_writers import scalars, write_tree
from helpers import REFERENCE, TWO_PEAKS, read_json, reference_events

MODEL = REFERENCE / "ds_kkpipi0.yaml"
EVENTS = reference_events("ds_kkpipi0")
INTENSITY = read_json(REFERENCE / "ds_kkpipi0.json")["intensity"]


@pytest.mark.slow
def test_the_module_runs_as_a_program():
    command = [sys.executable, "-m", "charmtag", "intensity", MODEL, REFERENCE / "ds_kkpipi0.dat"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert list(map(float, lines)) == pytest.approx(INTENSITY, rel=1e-7)
    assert len(lines[0].split("e")[0].replace(".", "")) == 10


OTHER_FITTERS = {
    "nt": scalars([[f"{axis}P{k}" for axis in ("En", "Px", "Py", "Pz")] for k in range(1, 5)]),
    "kin": {
        f"{axis}_FinalState": ak.from_regular(ak.Array(EVENTS[:, :, mu]))
        for mu, axis in enumerate(("E", "Px", "Py", "Pz"))
    },
    "DalitzEventList": scalars(
        [
            [f"_{name}_{axis}" for axis in ("E", "Px", "Py", "Pz")]
            for name in ("1_K#", "2_K~", "3_pi~", "4_pi0")
        ]
    ),
    "events": scalars(
        [
            [f"{name}_{axis}" for axis in ("e", "px", "py", "pz")]
            for name in ("km", "kp", "pip", "pi0")
        ]
    ),
}


@pytest.mark.parametrize("tree", OTHER_FITTERS)
def test_other_fitters_layouts_are_recognised(charmtag, tree):
    write_tree("events.root", tree, OTHER_FITTERS[tree])

    assert charmtag("intensity", MODEL, "events.root", "--json")[0]["intensity"] == pytest.approx(
        INTENSITY, rel=1e-7
    )


def test_a_layout_reads_matrices_in_mev_and_mirrors_conjugates(charmtag, tmp_path):
    charm = np.where(np.arange(20) % 2, -1, 1)
    p4 = 1000 * EVENTS[:, :, [1, 2, 3, 0]]
    p4[:, :, :3] *= charm[:, None, None]
    write_tree("boss.root", "STD", {"p4": p4, "charm": charm, "chi2": np.arange(20.0)})
    daughters = [
        {axis: f"p4[{k}][{mu}]" for mu, axis in enumerate(("px", "py", "pz"))} for k in range(4)
    ]
    layout = {
        "tree": "STD",
        "unit": "MeV",
        "daughters": daughters,
        "charge": "charm",
        "cut": "chi2 < 12 && !(chi2 == 0)",
    }
    (tmp_path / "layout.yaml").write_text(yaml.safe_dump(layout))
    (tmp_path / "typo.yaml").write_text(yaml.safe_dump(layout | {"charge": "charn"}))
    result, _ = charmtag("intensity", MODEL, "boss.root", "--layout", "layout.yaml", "--json")

    # The energies come from the PDG's masses, which the reference events round.
    assert result["intensity"] == pytest.approx(INTENSITY[1:12], rel=1e-3)
    assert "--layout" in charmtag("intensity", MODEL, "boss.root", status=2)[1]
    _, message = charmtag("intensity", MODEL, "boss.root", "--layout", "typo.yaml", status=2)
    assert (
        "boss.root: tree 'STD': charge: the branch 'charn' is missing; did you mean 'charm'?"
        in message
    )


def test_generation_is_seeded_and_the_same_in_every_format(charmtag):
    def intensities(name, seed):
        charmtag("generate", "peaks.yaml", "--events", 50, "--seed", seed, "--output", name)
        return charmtag("intensity", "peaks.yaml", name, "--json")[0]["intensity"]

    first = intensities("a.npy", 1)

    assert len(first) == 50
    assert intensities("b.dat", 1) == pytest.approx(first, rel=1e-10)
    assert intensities("c.root", 1) == pytest.approx(first, rel=1e-12)
    assert not set(intensities("d.npy", 2)) & set(first)


@pytest.fixture
def toy_files(charmtag):
    charmtag("generate", "peaks.yaml", "--events", 4000, "--seed", 1, "--output", "data.npy")
    charmtag("generate", "peaks.yaml", "--events", 100_000, "--flat", "--output", "flat.npy")
    return "--data", "data.npy", "--norm", "flat.npy"


def test_a_fit_recovers_couplings_and_floated_parameters(charmtag, toy_files, tmp_path):
    start = {
        "resonances": {"V": {"mass": 1.57, "width": 0.2}},
        "amplitudes": {"v": {"magnitude": -1, "phase": 0}},
    }
    (tmp_path / "start.yaml").write_text(yaml.safe_dump(overlay(TWO_PEAKS, start)))
    result, _ = charmtag(
        "fit", "start.yaml", *toy_files, "--float", "V.mass", "--float", "V.width", "--json"
    )
    fractions, _ = charmtag("fractions", "peaks.yaml", "--events", 500_000, "--json")
    expected = {
        ("magnitudes", "v"): 3.0,
        ("phases", "v"): 1.0,
        ("parameters", "V.mass"): 1.6,
        ("parameters", "V.width"): 0.15,
        ("fractions", "v"): fractions["fractions"]["v"]["value"],
    }

    assert result["valid"]
    assert result["magnitudes"]["r"] == {"value": 1.0}
    for (kind, name), truth in expected.items():
        estimate = result[kind][name]
        assert abs(estimate["value"] - truth) < 3.5 * estimate["stat"] < 0.4 * truth


def test_impossible_events_are_reported_and_left_out(charmtag, toy_files):
    clean, _ = charmtag("fit", "peaks.yaml", *toy_files, "--starts", 2, "--json")
    data = np.load("data.npy")
    np.save("data.npy", np.concatenate([data, data[:30] * 2 / 3, np.full((2, 3, 4), np.nan)]))
    result, warnings = charmtag("fit", "peaks.yaml", *toy_files, "--starts", 2, "--json")

    assert "30 of 4032 events have a parent mass near 2, not 3" in warnings
    assert "2 of 4032 events hold NaN" in warnings
    assert result["events"]["data"] == {"used": 4000, "left_out": 32}
    assert result["nll"] == pytest.approx(clean["nll"])


def test_an_invalid_fit_exits_with_status_one_and_no_numbers(charmtag, toy_files, tmp_path):
    twins = overlay(TWO_PEAKS, {"amplitudes": {"twin": TWO_PEAKS["amplitudes"]["v"]}})
    (tmp_path / "twins.yaml").write_text(yaml.safe_dump(twins))
    result, message = charmtag("fit", "twins.yaml", *toy_files, "--starts", 2, "--json", status=1)

    assert result["valid"] is False
    assert "fractions" not in result
    assert "not valid" in message


@pytest.mark.slow
def test_toys_give_unit_pulls(charmtag):
    result, _ = charmtag(
        "toys", "peaks.yaml", "--events", 1000, "--toys", 300, "--seed", 1, "--json"
    )

    assert set(result["pulls"]) == {"magnitudes.v", "phases.v", "fractions.r", "fractions.v"}
    for pull in result["pulls"].values():
        assert (pull["toys"], pull["failed"]) == (300, 0)
        assert abs(pull["mean"]) < 0.25
        assert 0.85 < pull["width"] < 1.15


def test_tables_show_percent(charmtag):
    out, _ = charmtag("fractions", REFERENCE / "dp_kskspi.yaml", "--events", 200_000)
    row = next(line.split() for line in out.splitlines() if "Kst" in line)

    assert "fractions (%)" in out
    assert float(row[1]) == pytest.approx(97.8, abs=0.5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.npy", None, "no file matches"),
        ("events.xls", b"1,2", "unknown kind of event file"),
        ("empty.dat", b"", "holds no events"),
        ("words.dat", b"1 2 3 4\nE px py pz\n", "words.dat:2"),
        ("short.dat", b"1 2 3 4\n", "no whole events of 4"),
        ("text.npy", b"1 2 3 4\n", "damaged"),
        ("text.root", b"not a ROOT file" * 100, "not a ROOT file"),
        ("mev.npy", 1000 * EVENTS, "the momenta are in MeV"),
        ("order.npy", EVENTS[:, [2, 1, 0, 3]], "K- of mass near 0.1396"),
        ("three.npy", EVENTS[:, :3], "the model needs (events, 4, 4)"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_bad_event_files_give_one_message(charmtag, tmp_path, name, content, message):
    if isinstance(content, bytes):
        (tmp_path / name).write_bytes(content)
    elif content is not None:
        np.save(name, content)
    out, err = charmtag("intensity", MODEL, name, status=2)

    assert (out, err.count("\n")) == ("", 1)
    assert name in err
    assert message in err


def test_half_a_root_file_is_named(charmtag, tmp_path):
    charmtag("generate", "peaks.yaml", "--events", 5000, "--output", "half.root")
    whole = (tmp_path / "half.root").read_bytes()
    (tmp_path / "half.root").write_bytes(whole[: len(whole) // 2])

    assert "half.root: truncated" in charmtag("intensity", "peaks.yaml", "half.root", status=2)[1]


def test_an_unwritable_output_leaves_nothing_behind(charmtag, tmp_path):
    (tmp_path / "taken.npy").mkdir()
    _, message = charmtag(
        "generate", "peaks.yaml", "--events", 5, "--output", "taken.npy", status=2
    )

    assert "taken.npy: cannot be written" in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["peaks.yaml", "taken.npy"]
