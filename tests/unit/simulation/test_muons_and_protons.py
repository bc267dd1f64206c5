"""Identification of muons and protons, with particles shot across the beam."""

import numpy as np
import pytest
from scipy import stats

from charmtag.reconstruction.settings import Reconstruction
from charmtag.simulation.detector.tracking import OPTIONAL, measure_tracks
from charmtag.simulation.events import detect
from charmtag.simulation.final_state import from_columns
from helpers import gun


@pytest.fixture(scope="module")
def card(project):
    return project.datasets["ds"].detectors.mc


def tracks_of(name, momentum, card, rng):
    return measure_tracks(from_columns(gun(name, 20_000, momentum)), card, rng)


@pytest.mark.parametrize(("name", "key"), [("p+", "pid_proton"), ("mu-", "pid_muon")])
def test_the_right_hypothesis_has_a_chi2_of_two_measurements(card, rng, name, key):
    exact = {"curvature_resolution": 1e-9, "scattering_resolution": 0.0}
    gaussian = {"tail_share": 0.0, "tof_efficiency": 1.0}
    parts = {
        "tracking": card.tracking.model_copy(update=exact),
        "identification": card.identification.model_copy(update=gaussian),
    }
    tracks = tracks_of(name, 0.7, card.model_copy(update=parts), rng)

    assert stats.kstest(-2 * tracks[key], stats.chi2(2).cdf).pvalue > 0.001


def test_protons_are_told_from_kaons_and_pions(card, rng):
    def share_of_protons(name):
        tracks = tracks_of(name, 0.8, card, rng)
        return np.mean(tracks["pid_proton"] > np.maximum(tracks["pid_kaon"], tracks["pid_pion"]))

    assert min(map(share_of_protons, ("p+", "anti-p-"))) > 0.97
    assert 0 < share_of_protons("K+") < 0.02
    assert share_of_protons("pi+") < 0.01


def test_only_the_muon_counter_tells_fast_muons_from_pions(card, rng):
    muons, pions, electrons = (tracks_of(name, 0.93, card, rng) for name in ("mu+", "pi+", "e+"))
    pid = card.identification

    assert 0.3 < np.mean(pions["pid_muon"] > pions["pid_pion"]) < 0.5
    for tracks, reach, attenuation in (
        (muons, pid.muon_reach, pid.muon_attenuation),
        (pions, pid.hadron_reach, pid.hadron_attenuation),
    ):
        deep, chance = np.sum(tracks["muon_depth"] > 30), reach * np.exp(-30 / attenuation)
        assert stats.binomtest(deep, len(tracks), chance).pvalue > 0.001
    assert muons["muon_depth"].max() == pytest.approx((0.93 - pid.muon_momentum) / pid.iron_loss)
    assert not electrons["muon_depth"].any()
    assert not tracks_of("mu+", 0.45, card, rng)["muon_depth"].any()


def test_leaving_out_the_optional_columns_changes_nothing_else(card):
    particles = from_columns(gun("pi+", 1000, 0.9))
    (full, showers), (short, same_showers) = (
        detect(particles, 1000, card, np.random.default_rng(1), wanted) for wanted in (True, False)
    )

    assert full.columns.keys() - short.columns.keys() == OPTIONAL
    np.testing.assert_equal(short.columns, {name: full.columns[name] for name in short.columns})
    np.testing.assert_equal(same_showers.columns, showers.columns)


def test_the_variables_in_use_are_those_of_every_cut_and_stored_column():
    lambda0 = {"decay": "Lambda0 -> p+ pi-", "mass": [1.1, 1.2], "tracks": "z0 < 20"}
    settings = Reconstruction(
        kaons="pid_kaon > 0",
        pions="pid_muon < 0",
        extra_tracks="pt > 0.1",
        photons="energy > 0.1",
        particles={"lambda0": lambda0 | {"tracks_by_kind": {"protons": "pid_proton > 0"}}},
        signal={"mass": [0, 3], "track_columns": ["muon_depth"]},
    )

    assert settings.track_variables == {"pid_kaon", "pt", "z0", *OPTIONAL}
