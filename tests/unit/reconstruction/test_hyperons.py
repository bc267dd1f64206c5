"""Λ, Σ0 and Σ+ as intermediate particles on both sides of a Λc pair."""

import numpy as np
import pytest

from charmtag.core.arrays import length
from charmtag.core.errors import SettingError
from charmtag.formats.subsets import passing
from charmtag.physics.modes import TagMode
from charmtag.physics.topology import decay_code
from charmtag.reconstruction.columns import Channels
from charmtag.reconstruction.settings import Reconstruction
from charmtag.simulation.settings import ForcedSample, Process
from helpers import forced_tables, particles_of

IS_PROTON = "pid_proton > pid_kaon && pid_proton > pid_pion"
LAMBDA = {"decay": "Lambda0 -> p+ pi-", "mass": [1.10, 1.13], "fit": "vertex", "tracks": "true"}
SETTINGS = {
    "kaons": "pid_kaon > pid_pion",
    "pions": "pid_pion >= pid_kaon && abs(d0) < 1",
    "electrons": "e_over_p > 0.6",
    "protons": f"{IS_PROTON} && abs(d0) < 1",
    "photons": "0 <= time <= 700 && energy > 0.025",
    "particles": {
        "lam": LAMBDA | {"tracks_by_kind": {"protons": IS_PROTON}},
        "pi0": {"decay": "pi0 -> gamma gamma", "mass": [0.11, 0.155], "fit": "mass"},
        "sigma0": {"decay": "Sigma0 -> Lambda0 gamma", "mass": [1.16, 1.22]},
        "sigmap": {"decay": "Sigma+ -> p+ pi0", "mass": [1.15, 1.23]},
    },
    "tag": {"mass": [2.2, 2.36]},
    "signal": {"mass": [0, 2.36]},
}
TAGS = {
    "p_k_pi": TagMode(id=1, decay="anti-Lambda_c- -> anti-p- K+ pi-"),
    "lambda_pi": TagMode(id=2, decay="anti-Lambda_c- -> anti-Lambda0 pi-"),
}


@pytest.fixture(scope="module")
def matched(project):
    pairs = Process(final_states={"Lambda_c+ anti-Lambda_c-": 1}, cross_section=0.2)
    dataset = project.datasets["ds"].model_copy(
        update={"processes": {"pairs": pairs}, "decays": {}}
    )
    particles = particles_of(dataset)

    def double_tags(signal):
        channels = Channels(Reconstruction(**SETTINGS), signal, TAGS, len(signal.split()) - 2)
        sample = ForcedSample(process="pairs", events=1, phase_space=signal)
        table = forced_tables(dataset, particles, channels, sample, 4.6, 6000)[1]["double_tags"]
        return passing(table, "tag_matched && sig_matched && weight > 0")

    return double_tags


@pytest.mark.parametrize(
    ("daughters", "column", "mass"),  # the PDG's masses
    [
        ("Lambda0 pi+", "sig_lam_mass", 1.11568),
        ("Sigma0 pi+", "sig_sigma0_mass", 1.19264),
        ("Sigma+ pi+ pi-", "sig_sigmap_mass", 1.18937),
    ],
)
def test_hyperons_and_their_parent_peak_at_their_masses(matched, daughters, column, mass):
    table = matched(f"Lambda_c+ -> {daughters}")

    assert length(table) > 200
    assert set(table["mode"]) == {1, 2} and set(table["charge"]) == {1, -1}
    assert set(table["sig_decay"]) == {decay_code("Lambda_c+", daughters.split())}
    assert np.median(table[column]) == pytest.approx(mass, abs=0.002)
    assert np.median(table["sig_mbc"]) == pytest.approx(2.28646, abs=0.0005)
    assert np.nanmedian(table["tag_lam_flight"]) > 10


@pytest.mark.parametrize(
    ("daughters", "mass"), [("Lambda0 e+ nu_e", 0.0), ("n0 pi+ pi+ pi-", 0.93957)]
)
def test_a_baryons_tag_finds_a_neutrino_or_a_neutron(matched, daughters, mass):
    table = matched(f"Lambda_c+ -> {daughters}")

    assert length(table) > 200
    assert np.median(table["m2_miss"]) == pytest.approx(mass**2, abs=0.008)


def test_a_cut_for_an_unknown_kind_of_track_is_refused():
    particles = {"lam": LAMBDA | {"tracks_by_kind": {"proton": IS_PROTON}}}

    with pytest.raises((SettingError, ValueError), match="did you mean 'protons'"):
        Reconstruction(**SETTINGS | {"particles": particles})
