"""Signals with a neutrino, a K_L or a neutron, reconstructed against a tag."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from charmtag.amplitude.samples.preparation import momenta_from
from charmtag.core.arrays import length, take
from charmtag.core.errors import SettingError
from charmtag.formats.subsets import passing
from charmtag.physics import kinematics
from charmtag.physics.modes import TagMode
from charmtag.physics.particles import species
from charmtag.reconstruction.columns import Channels
from charmtag.reconstruction.settings import Reconstruction
from charmtag.simulation.settings import ForcedSample
from helpers import candidate_tables, forced_tables, particles_of

SETTINGS = {
    "kaons": "pid_kaon > pid_pion",
    "pions": "pid_pion >= pid_kaon",
    "electrons": "e_over_p > 0.7",
    "muons": "0 < deposit < 0.3",
    "photons": "0 <= time <= 700 && isolation > 0.17 && energy > 0.025",
    "particles": {"pi0": {"decay": "pi0 -> gamma gamma", "mass": [0.11, 0.155], "fit": "mass"}},
    "tag": {"mass": [1.8, 2.02]},
    "signal": {"mass": [0, 2], "extras": ["spare_tracks"]},
}
# By the signal's parent: the dataset, process, energy and tag.
PAIRS = {
    "D0": ("psi3770", "neutral_pairs", 3.773, "anti-D0 -> K+ pi-"),
    "D+": ("psi3770", "charged_pairs", 3.773, "D- -> K+ pi- pi-"),
    "D_s+": ("ds", None, 4.178, "D_s- -> K+ K- pi-"),
}


def channels_of(signal, tag, generated=None, **changes):
    daughters = len((generated or signal).split()) - 2
    tags = {"tag": TagMode(id=1, decay=tag)} if tag else {}
    return Channels(Reconstruction(**SETTINGS | changes), signal, tags, daughters)


@pytest.fixture(scope="module")
def simulate(project):
    decay_table = cache(lambda name: particles_of(project.datasets[name]))

    def simulated(signal, generated=None, events=3000, ideal=False, **changes):
        name, process, energy, tag = PAIRS[signal.split()[0]]
        dataset = project.datasets[name].model_copy(update={"decays": {}})
        if ideal:  # Gaussian errors, and a known initial state
            card = dataset.detectors.mc
            card = card.model_copy(
                update={"tracking": card.tracking.model_copy(update={"tail_share": 0.0})}
            )
            beam = {"energy_spread": 0.0, "initial_state_radiation": False}
            dataset = dataset.model_copy(
                update={
                    "beam": dataset.beam.model_copy(update=beam),
                    "final_state_radiation": False,
                    "detectors": dataset.detectors.model_copy(update={"mc": card}),
                }
            )
        process = process or project.analyses["ds_kkpipi0"].signal_mc.process
        sample = ForcedSample(process=process, events=1, phase_space=generated or signal)
        channels = channels_of(signal, tag, generated, **changes)
        raw, tables = forced_tables(dataset, decay_table(name), channels, sample, energy, events)
        return raw, channels, passing(tables["double_tags"], "tag_matched && weight > 0")

    return simulated


@pytest.mark.parametrize(
    "signal",
    ["D0 -> K- e+ nu_e", "D+ -> mu+ nu_mu", "D+ -> K_L0 pi+", "D0 -> nu_mu K- pi0 mu+"],
)
def test_the_missing_mass_peaks_at_the_missing_particles(simulate, signal):
    _, channels, table = simulate(signal)
    table, position = passing(table, "sig_matched"), channels.signal.missing
    mass = species(channels.signal.daughters[position].name).mass

    assert length(table) > 300
    assert len(np.unique(table["event"])) == length(table)
    assert table["sig_generated"].all()
    assert np.median(table["m2_miss"]) == pytest.approx(mass**2, abs=0.008)
    assert np.median(table["q2"] - table["true_q2"]) == pytest.approx(0, abs=0.008)
    assert np.median(np.abs(table["q2"] - table["true_q2"])) < 0.03
    np.testing.assert_array_equal(table["miss_pz"], table[f"sig{position + 1}_pz"])
    parent = momenta_from(table, "sig", len(channels.signal.daughters)).sum(axis=1)
    assert kinematics.mass(parent) == pytest.approx(species(channels.signal.name).mass, abs=1e-5)


def test_an_omega_is_matched_through_its_daughters(simulate):
    table = simulate("D+ -> pi+ pi- pi0 e+ nu_e", "D+ -> omega e+ nu_e")[2]

    assert table["sig_matched"].sum() > 100
    assert np.median(table["u_miss"][table["sig_matched"]]) == pytest.approx(0, abs=0.01)


def test_hadronic_decays_fake_a_neutrino_and_are_never_matched(simulate):
    pi0 = simulate("D+ -> mu+ nu_mu", "D+ -> pi+ pi0")[2]
    kl = simulate("D+ -> mu+ nu_mu", "D+ -> K_L0 pi+")[2]
    true = simulate("D+ -> mu+ nu_mu")[2]

    def shift(table, name):
        """The muon's mass takes energy from the pion, and M²miss gains 2 E_miss times that."""
        parent, pion, muon, other = (species(n).mass ** 2 for n in ("D+", "pi+", "mu+", name))
        expected = other + (pion - muon) * (parent + other - pion) / (parent - other + pion)
        near = np.abs(table["m2_miss"] - expected) < 0.15
        return np.median(table["m2_miss"][near]) - expected

    assert not pi0["sig_matched"].any() and not kl["sig_matched"].any()
    assert [shift(pi0, "pi0"), shift(kl, "K_L0")] == pytest.approx([0, 0], abs=0.004)
    assert (
        np.mean(pi0["extra_energy_max"] > 0.3)
        > 0.85
        > 0.1
        > np.mean(true["extra_energy_max"] > 0.3)
    )


def test_the_vetoes_count_what_neither_side_uses(simulate):
    raw, channels, table = simulate("D0 -> K- mu+ nu_mu", "D0 -> K- pi+ pi+ pi- pi0", events=600)
    tracks, showers = raw.track.columns, raw.shower.columns
    is_good = (np.abs(tracks["d0"]) < 1) & (np.abs(tracks["z0"]) < 10)
    is_good &= np.abs(tracks["pz"]) < 0.93 * np.hypot(
        np.hypot(tracks["px"], tracks["py"]), tracks["pz"]
    )
    energies = np.sqrt(showers["px"] ** 2 + showers["py"] ** 2 + showers["pz"] ** 2)
    is_photon = (showers["time"] >= 0) & (showers["time"] <= 700) & (showers["isolation"] > 0.17)
    is_photon &= energies > 0.025
    clean = take(table, np.bincount(raw.track.event, ~is_good, 600)[table["event"]] == 0)

    assert length(clean) > 100
    np.testing.assert_array_equal(clean["extra_tracks"], raw.track.counts[clean["event"]] - 4)
    np.testing.assert_array_equal(clean["sig_spare_tracks"], clean["extra_tracks"] + 2)
    for row, event in enumerate(table["event"]):
        spare = energies[is_photon & (raw.shower.event == event)]
        assert table["extra_photons"][row] == len(spare)
        assert table["extra_energy"][row] == pytest.approx(spare.sum(), rel=1e-5)
        assert table["extra_energy_max"][row] == pytest.approx(spare.max(initial=0), rel=1e-5)
    data = candidate_tables(raw, channels, "data")["double_tags"]
    assert "u_miss" in data and not [name for name in data if "true" in name]


def test_the_transition_photon_belongs_to_neither_the_neutrino_nor_the_extra_energy(simulate):
    fits = {"all": {"constraints": ["four_momentum", "tag", "signal", "excited"]}}
    table = simulate("D_s+ -> mu+ nu_mu", excited="D_s*+", fits=fits)[2]
    table = passing(table, "sig_matched && abs(transition_mrec - 1.968) < 0.02")
    fitted = passing(table, "chi2_all < 20")

    assert length(fitted) > 0.7 * length(table) > 300
    assert np.median(table["m2_miss"]) == pytest.approx(0, abs=0.01)
    assert np.median(table["transition_e"]) == pytest.approx(0.14, abs=0.01)
    assert np.median(table["extra_energy_max"]) < 0.09
    assert np.mean(fitted["all_photon_e"] == fitted["transition_e"]) > 0.9
    assert kinematics.mass(momenta_from(fitted, "all_sig", 2).sum(axis=1)) == pytest.approx(
        species("D_s+").mass, abs=1e-5
    )


def test_a_fit_with_a_neutrino_loses_three_constraints_and_sharpens_q2(simulate):
    fits = {
        "c1": {"constraints": ["four_momentum"]},
        "c3": {"constraints": ["four_momentum", "tag", "signal"]},
    }
    table = passing(simulate("D0 -> K- mu+ nu_mu", ideal=True, fits=fits)[2], "sig_matched")
    q2 = kinematics.mass(momenta_from(table, "c3_sig", 3)[:, 1:].sum(axis=1)) ** 2

    assert stats.kstest(table["chi2_c1"], stats.chi2(1).cdf).pvalue > 0.001
    assert stats.kstest(table["chi2_c3"], stats.chi2(3).cdf).pvalue > 0.001
    assert stats.iqr(q2 - table["true_q2"]) < stats.iqr(table["q2"] - table["true_q2"])


@pytest.mark.parametrize(
    ("signal", "tag", "changes", "message"),
    [
        ("D+ -> K_L0 e+ nu_e", "D- -> K+ pi- pi-", {}, "only one missing"),
        ("D+ -> mu+ nu_mu", "D- -> K_L0 pi-", {}, "a tag must be fully reconstructed"),
        ("D+ -> mu+ nu_mu", None, {}, "only a tag determines"),
        ("D+ -> mu+ nu_mu", "D- -> K+ pi- pi-", {"muons": None}, "add reconstruction.muons"),
        (
            "D+ -> mu+ nu_mu",
            "D- -> K+ pi- pi-",
            {"fits": {"alone": {"constraints": ["signal"], "signal_only": True}}},
            "needs four_momentum",
        ),
        (
            "D+ -> tau+ nu_tau",
            "D- -> K+ pi- pi-",
            {"particles": {"tau": {"decay": "tau+ -> pi+ anti-nu_tau", "mass": [0, 2]}}},
            "has no measured mass",
        ),
    ],
)
def test_a_missing_particle_that_nothing_determines_is_refused(signal, tag, changes, message):
    with pytest.raises((SettingError, ValueError), match=message):
        channels_of(signal, tag, **changes).check_missing_particle()
