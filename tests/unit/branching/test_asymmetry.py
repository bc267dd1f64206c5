"""CP asymmetries, from ntuples in which the true one is known."""

from pathlib import Path

import numpy as np
import pytest

from charmtag.branching.asymmetry import ASYMMETRIES, Rate, asymmetry
from charmtag.core.errors import FitError, InputError
from charmtag.pipeline.execution import execute
from charmtag.pipeline.variations import variations_of
from charmtag.results.blinding import Blinding
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.settings.documents import overlay
from charmtag.steps.plot_yields import PlotYields
from charmtag.steps.summary import Summarise
from charmtag.steps.vary import Vary
from helpers import read_json
from made_up_modes import K_PI, SIGNAL, configure, run_stages, tagged, untagged, write_samples

EVENTS = 100_000


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def measured(analysis):
    run_stages(configure(mine=analysis).signals["mine"])
    stored = read_json(Path("results/mine/asymmetry/results.json"))
    return Quantity.from_json(stored["asymmetries"]["mine"])


def assert_near(found, truth):
    assert abs(found.value - truth) < 3 * found.statistical_error() < 0.075  # half the injected one


def test_an_injected_asymmetry_is_recovered_with_tags_and_without():
    write_samples(EVENTS, {SIGNAL: 0.15})
    with_tags, without = measured(tagged()), measured(untagged(EVENTS))

    assert_near(with_tags, 0.15)
    assert_near(without, 0.15)
    # The error of a count's asymmetry is √((1 − A²)/N), and the background adds a little.
    for found, count in ((with_tags, 2 * 0.3 * 0.6 * 0.2 * 0.5), (without, 2 * 0.2 * 0.5)):
        assert 1 < found.stat / np.sqrt((1 - 0.15**2) / (count * EVENTS)) < 1.15
    assert with_tags.tag_stat > 0 and without.tag_stat is None

    # If the generated counts have no charges, how many each charge got is a matter of chance.
    unsplit = {"ntuples": {"signal_mc": {"generated": {"charge": None}}}}
    halved = measured(overlay(untagged(EVENTS), unsplit))
    assert_near(halved, 0.15)
    assert halved.mc_stat / without.mc_stat == pytest.approx((1 - 0.5) ** -0.5, rel=0.05)


def test_the_sign_is_that_of_the_particle_however_the_signal_is_written():
    write_samples(20_000, {SIGNAL: 0.15})
    conjugate = {"single_tags": {"charge": "-charm"}}
    samples = {"data": conjugate, "signal_mc": conjugate | {"generated": {"charge": "-charm"}}}
    changes = {"signal": "anti-D0 -> K+ pi- pi0", "ntuples": samples}

    assert_near(measured(overlay(untagged(20_000), changes)), 0.15)


@pytest.mark.slow
def test_an_asymmetry_of_the_tags_alone_gives_none():
    """Their decay and their detection both favour the D0, of which the MC knows nothing."""
    write_samples(EVENTS, {K_PI: 0.2}, {"tag_detection": 0.2})

    assert_near(measured(tagged()), 0)


@pytest.mark.slow
def test_asymmetries_that_the_mc_has_too_give_none():
    world = {"asymmetries": {K_PI: -0.2}, "detector": {"signal_detection": 0.3}}
    write_samples(EVENTS, **world, mc=world)

    assert_near(measured(tagged()), 0)


def test_a_signal_that_is_its_own_tag_has_its_asymmetry_in_the_single_tags():
    """Each double tag counts for both charges, so their number has no part in the error."""
    write_samples(30_000, {K_PI: 0.15}, signals=[K_PI])
    found = measured(overlay(tagged(K_PI), {"ntuples": {"signal_mc": {"generated_per": "decay"}}}))

    assert_near(found, 0.15)
    assert found.stat < 0.5 / np.sqrt(2 * 30_000 * (0.3 * 0.6) ** 2)


def test_the_errors_are_those_of_repeated_counts(rng):
    counts = rng.poisson([300, 100], (4000, 2))
    found = [
        asymmetry(*(Rate(Quantity(n, stat=np.sqrt(n)), np.empty(0)) for n in pair))
        for pair in counts
    ]

    assert np.std([(one.value - 0.5) / one.stat for one in found]) == pytest.approx(1, abs=0.04)
    with pytest.raises(FitError, match="show no signal"):
        asymmetry(*(Rate(Quantity(n, stat=3), np.empty(0)) for n in (2, -1)))


def test_blinding_hides_the_sign_and_the_size():
    def blind(phrase, value):
        results = Results({ASYMMETRIES: {"mine": Quantity(value, stat=0.01)}})
        return results.blinded(Blinding(phrase, "mine", False))[ASYMMETRIES]["mine"]

    offsets = np.array([blind(str(n), 0).value for n in range(200)])
    signs = np.array([blind(str(n), 0.5).value for n in range(200)]) * 2 - 2 * offsets

    assert np.abs(signs) == pytest.approx(1)
    assert np.all(np.abs(offsets) >= 0.05) and blind("a", 0.5).stat == 0.01
    for coin in (signs, np.sign(offsets), signs * np.sign(offsets)):
        assert abs(coin.mean()) < 3 / np.sqrt(200)


@pytest.mark.slow
def test_a_blind_asymmetry_has_its_systematics_and_shows_no_charge(capsys):
    write_samples(20_000, {SIGNAL: 0.15})
    studies = {
        "systematics": {
            "tracking": {"quoted": 0.05},
            "charge": {
                "variations": {"up": {"corrections": {"k": {"ratio": "1 + 0.02 * charge"}}}}
            },
        },
        "checks": {"by_charge": {"split": "charge"}},
    }
    true = measured(tagged() | studies)
    assert "by_charge_plus" in variations_of(configure(mine=tagged() | studies).signals["mine"])
    signal = configure(mine=tagged() | studies | {"blind": "a phrase"}).signals["mine"]
    run_stages(signal)
    for stage in (*Vary.jobs(signal), Summarise(signal)):
        execute(stage.job())
    summary = read_json(Path("results/mine/summary.json"))
    blind, sources = summary["asymmetries"]["mine"], summary["systematics"]["sources"]

    assert abs(abs(blind["value"]) - true.value) > 1e-6 and blind["stat"] == true.stat
    assert blind["syst"] == pytest.approx(0.02 * (1 - true.value**2), rel=0.01)
    assert "asymmetries.mine" not in sources["tracking"]["errors"]
    assert summary["checks"] == {} and PlotYields(signal).inputs()["by_charge"] == []
    texts = [path.read_text() for path in Path("results").rglob("*.json")]
    for text in (*texts, *capsys.readouterr()):
        assert '"charge": -1' not in text and f"{true.value:.5f}"[:-1] not in text


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        (tagged() | {"tags": ["k_k"]}, "every tag is a CP tag or its own conjugate"),
        (untagged(10) | {"signal": "D0 -> pi+ pi- pi0"}, "the signal is its own conjugate"),
        (overlay(tagged(), {"branching": {"limit": {}}}), "a search has no asymmetry"),
        (
            overlay(
                tagged(),
                {"yields": {"double_tags": {"peaking": {"a": {"keep": "true", "size": 9}}}}},
            ),
            "a stated size is that of both",
        ),
    ],
)
def test_what_has_no_asymmetry_is_refused(analysis, message):
    with pytest.raises(InputError, match=message):
        configure(mine=analysis)


def test_signal_mc_of_one_charge_is_refused():
    write_samples(5000)
    one_charge = {"ntuples": {"signal_mc": {"single_tags": {"cut": "charm > 0"}}}}

    with pytest.raises(InputError, match="no candidate has the charge -1"):
        measured(overlay(untagged(5000), one_charge))
