"""Toys whose signal is also a tag, has no tag, or comes from the stock decay table."""

import shutil

import numpy as np
import pytest

from charmtag.physics.descriptors import parse_decay
from charmtag.physics.modes import DecayTree, decay_tree
from charmtag.physics.topology import decay_code
from charmtag.pipeline.loading import load_project
from charmtag.reconstruction.record import Record
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.generator.table_fractions import TableFractions, ToySignal
from helpers import ROOT, TESTS, forced_tables, particles_of, read_json, run_in

CLOSING = ["k_pi", "k_pi_pi", "k_k_pi", "self_conjugate", "untagged"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("overlaps")
    (path / "config").mkdir()
    shutil.copy(TESTS / "overlaps.yaml", path / "config/config.yaml")
    return path


@pytest.fixture(scope="module")
def summaries(folder):
    paths = {name: f"results/{name}/summary.json" for name in [*CLOSING, "from_the_table"]}
    run_in(folder, "snakemake", *paths.values(), "--snakefile", ROOT / "Snakefile", "--cores", "2")
    return {name: read_json(folder / path) for name, path in paths.items()}


@pytest.mark.parametrize("name", CLOSING)
def test_it_closes_to_two_percent(summaries, name):
    result = summaries[name]["branching_fractions"][name]

    assert result["value"] == pytest.approx(result["generated"], rel=0.02)
    assert summaries[name]["closure"]["branching_fraction"]["passed"]
    assert summaries[name]["warnings"] == []


def test_either_way_of_counting_and_each_tag_close(summaries):
    per_charge = summaries["k_pi"]["systematics"]["variations"]["per_charge"]

    assert per_charge["value"] == pytest.approx(0.35, rel=0.02)
    for name in ("k_pi", "self_conjugate"):
        assert summaries[name]["checks"]["by_tag"]["probability"] > 0.003


def test_a_stock_decay_has_a_closure_test_and_wrong_subdecays_a_warning(summaries):
    summary = summaries["from_the_table"]
    result, (warning,) = summary["branching_fractions"]["from_the_table"], summary["warnings"]

    assert "it is 0.9, but the sub-decays that the toy forces have 0.9882" in warning
    assert result["value"] * 0.9 / 0.98823 == pytest.approx(
        result["generated"], abs=3 * result["stat"]
    )
    assert not summary["closure"]["branching_fraction"]["passed"]


@pytest.fixture(scope="module")
def neutral(folder):
    dataset = load_project(folder).datasets["neutral"]
    return dataset, particles_of(dataset)


def test_the_tables_fractions_are_those_that_the_generator_makes(neutral, rng):
    (dataset, particles), events = neutral, 150_000
    codes = Record(
        EventGenerator(dataset, particles).generate("pairs", 3.773, events, rng).record
    ).codes
    replaced = [
        (replacement.decay, replacement.branching_fraction)
        for replacement in dataset.decays.values()
    ]

    for daughters in ("K- pi+", "K- pi+ pi0", "K_S0 pi+ pi-", "K- pi+ omega", "K- e+ nu_e"):
        decay = parse_decay(f"D0 -> {daughters}")
        expected = TableFractions(particles).branching_fraction(
            ToySignal(decay, DecayTree(""), replaced)
        )
        count = sum(
            np.sum(of_charm == decay_code("D0", decay.daughters)) for of_charm in codes.values()
        )
        assert count == pytest.approx(2 * events * expected, abs=3.3 * count**0.5)


@pytest.mark.parametrize(
    ("forced", "reconstructed", "expected"),
    [
        ("K_S0 pi0", "ks pi0", 0.7 * 0.9),
        ("eta eta", "eta_gg eta_3pi", 2 * 0.4 * 0.2 * 0.9),
        ("eta eta", "eta_gg eta_gg", 0.4**2),
        ("K_S0 omega", "ks pi+ pi- pi0", 0.7 * 0.8 * 0.9),
    ],
)
def test_subdecays_multiply(forced, reconstructed, expected):
    channels = {
        "pi0": [(0.9, ["gamma", "gamma"]), (0.1, ["gamma", "e+", "e-"])],
        "K_S0": [(0.7, ["pi+", "pi-"]), (0.3, ["pi0", "pi0"])],
        "eta": [(0.4, ["gamma", "gamma"]), (0.2, ["pi+", "pi-", "pi0"]), (0.4, ["pi0"] * 3)],
        "omega": [(0.5, ["pi+", "pi-", "pi0"]), (0.3, ["rho0", "pi0"]), (0.2, ["pi0", "gamma"])],
        "rho0": [(1.0, ["pi+", "pi-"])],
    }
    names = [*channels, "pi+", "pi-", "gamma", "e+", "e-"]
    table = {name: {"particle": name, "channels": channels.get(name, [])} for name in names}
    labels = {"ks": "K_S0 -> pi+ pi-", "pi0": "pi0 -> gamma gamma"}
    labels |= {"eta_gg": "eta -> gamma gamma", "eta_3pi": "eta -> pi+ pi- pi0"}
    signal = ToySignal(
        parse_decay(f"D0 -> {forced}"), decay_tree(f"D0 -> {reconstructed}", labels), []
    )

    assert TableFractions(table).subdecays(signal) == pytest.approx(expected)


def test_like_sign_pairs_match_whichever_is_taken_for_the_tag(folder, neutral):
    changes = {"signal": "D0 -> K+ pi-", "tags": ["k_pi"], "checks": None}
    changes["signal_mc"] = {"phase_space": "D0 -> K+ pi-"}
    analysis = load_project(folder, (), {"analyses": {"k_pi": changes}}).signals["k_pi"]
    pairs = forced_tables(*neutral, analysis.channels(), analysis.signal_mc, 3.773, 1000)[1][
        "double_tags"
    ]

    assert len(pairs["event"]) > 500
    assert pairs["sig_matched"].mean() > 0.97 and pairs["weight"].min() == 1
