"""Lepton pairs, material, the omega and the quantum correlation, against analytic distributions."""

import numpy as np
import pytest
from scipy import integrate, stats

from charmtag.core.arrays import take
from charmtag.formats.subsets import passing
from charmtag.physics import kinematics
from charmtag.physics.topology import decay_code
from charmtag.reconstruction.record import Record
from charmtag.reconstruction.vertex import conversion_radius
from charmtag.simulation.detector import material
from charmtag.simulation.events import detect
from charmtag.simulation.final_state import from_columns
from charmtag.simulation.generator import rest_frame
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.generator.sources import ModelDecays
from charmtag.simulation.settings import ReplacedDecay
from helpers import forced_tables, gun, particles_of


@pytest.fixture(scope="module")
def card(project):
    return project.datasets["ds"].detectors.mc


def helicity_cosine(decays, daughter, pair):
    total = decays[:, pair].sum(axis=1)
    p3 = kinematics.to_rest_frame(decays[:, daughter], total)[:, 1:]
    return (
        np.sum(p3 * total[:, 1:], axis=1) / np.linalg.norm(p3, axis=1) / kinematics.momentum(total)
    )


def test_leptons_of_a_longitudinal_phi_follow_sine_squared(project, rng):
    source = ModelDecays(project.datasets["ds"].decays["ds_pi_phi_ee"].model)
    decays = source.draw(10_000, rng)
    cosine = helicity_cosine(decays, 1, [1, 2])
    near = np.abs(kinematics.mass(decays[:, 1:].sum(axis=1)) - 1.019461) < 2e-4

    assert stats.kstest(cosine, lambda x: 0.5 + 0.75 * (x - x**3 / 3)).pvalue > 0.001
    assert np.abs(decays.sum(axis=1) - [1.96835, 0, 0, 0]).max() < 1e-8
    shape = source.intensity(decays)[near] / (1 - cosine[near] ** 2)
    assert shape.std() < 0.01 * shape.mean()


def test_the_rho_and_the_leptons_share_one_polarisation(project, rng):
    # With the longitudinal share f, <cos²θ> is (1 + 2f)/5 for pions and (2 − f)/5 for leptons.
    decays = ModelDecays(project.datasets["ds"].decays["ds_rho_phi_ee"].model).draw(40_000, rng)
    from_pions = (5 * np.mean(helicity_cosine(decays, 0, [0, 1]) ** 2) - 1) / 2
    from_leptons = 2 - 5 * np.mean(helicity_cosine(decays, 2, [2, 3]) ** 2)

    assert from_leptons == pytest.approx(from_pions, abs=0.03)
    assert abs(from_pions - 1 / 3) > 0.06  # so that isotropic decays would fail


def test_a_dalitz_pair_has_the_kroll_wada_spectrum(rng):
    parent, electron = 0.134977, 0.000511
    p4, scratch = np.empty((5000, 3, 4)), np.empty(3)
    for row in p4:
        rest_frame.dalitz_decay(row, np.array([0, electron, electron]), 3, parent, scratch, rng)
    x = np.geomspace(4 * electron**2, parent**2, 2000)
    rate = (
        (1 - x / parent**2) ** 3
        * (1 + 2 * electron**2 / x)
        * np.sqrt(np.abs(1 - 4 * electron**2 / x))
        / x
    )
    cumulative = integrate.cumulative_trapezoid(rate, x, initial=0)
    squares = kinematics.mass(p4[:, 1:].sum(axis=1)) ** 2

    assert 2 / 137.036 / (3 * np.pi) * cumulative[-1] == pytest.approx(
        0.01185, abs=2e-5
    )  # as known
    assert (
        stats.kstest(squares, lambda s: np.interp(s, x, cumulative / cumulative[-1])).pvalue > 0.001
    )
    assert np.abs(p4.sum(axis=1) - [parent, 0, 0, 0]).max() < 1e-12


def test_electrons_lose_what_the_radiation_length_says(card, rng):
    after = material.traverse(from_columns(gun("e-", 400_000, 1.0)), card, rng)
    electrons, photons = after[after["charge"] != 0], after[after["charge"] == 0]
    loss, pions = 1 - electrons["p4"][:, 1], from_columns(gun("pi-", 100, 1.0))

    assert loss.mean() == pytest.approx(1 - np.exp(-0.01), abs=4 * stats.sem(loss))
    assert photons["p4"][:, 0].sum() == pytest.approx(loss.sum(), rel=0.01)
    assert np.array_equal(material.traverse(pions, card, rng), pions)


def test_conversions_are_found_in_the_two_walls(card, rng):
    photons = from_columns(gun("gamma", 200_000, 0.6))
    after = material.traverse(photons, card, rng)
    left, pairs = after[after["charge"] == 0], after[after["charge"] != 0]
    tracks = detect(photons, 200_000, card, rng)[0]
    first = tracks.starts[:-1][tracks.counts == 2]
    radii = conversion_radius(take(tracks.columns, first), take(tracks.columns, first + 1), 1.0)

    assert stats.binomtest(len(pairs["mc"]) // 2, 200_000, 7 / 9 * 0.01).pvalue > 0.001
    assert len(left["mc"]) + len(pairs["mc"]) // 2 == 200_000
    assert np.median(radii[radii < 4.7]) == pytest.approx(3.2, abs=0.15)
    assert np.median(radii[radii > 4.7]) == pytest.approx(6.3, abs=0.15)


def test_electrons_are_identified_and_few_pions_pass_for_them(project, card, rng):
    def accepted(name, loss):
        calorimeter = card.calorimeter.model_copy(update={"electron_loss": loss})
        changed = card.model_copy(update={"calorimeter": calorimeter})
        tracks = detect(from_columns(gun(name, 50_000, 0.6)), 50_000, changed, rng)[0].columns
        p = np.sqrt(tracks["px"] ** 2 + tracks["py"] ** 2 + tracks["pz"] ** 2)
        cut = project.signals["ds_rare_ee/pi_phi"].reconstruction.electrons
        return len(passing(tracks | {"p": p, "cos_theta": tracks["pz"] / p}, cut)["p"]) / len(p)

    # Without a time of flight these look like kaons. Tails and bremsstrahlung take a tenth more.
    timed = card.identification.tof_efficiency
    assert 0.85 * timed < accepted("e+", 0) < timed
    # E/p > 0.8 allows a loss of 0.12 GeV, and a little less with the resolution.
    assert accepted("e+", 0.05) / accepted("e+", 0) == pytest.approx(1 - np.exp(-2.4), abs=0.04)
    assert accepted("pi+", 0) < 0.002


@pytest.mark.slow
def test_recovered_photons_bring_the_phi_back(project, particles):
    analysis, dataset = project.signals["ds_rare_ee/pi_phi"], project.datasets["ds"]

    def in_the_tail(settings):
        channels = analysis.model_copy(update={"reconstruction": settings}).channels()
        tables = forced_tables(dataset, particles, channels, analysis.signal_mc, 4.178, 20_000)[1]
        matched = passing(tables["single_tags"], "sig_matched")
        assert tables["generated"]["count"].sum() == 20_000
        return len(passing(matched, "mass(sig2, sig3) < 0.98")["mode"]) / len(matched["mode"])

    settings = analysis.reconstruction
    assert in_the_tail(settings) < 0.6 * in_the_tail(settings.model_copy(update={"recovery": None}))


@pytest.fixture(scope="module")
def neutral_particles(project):
    return particles_of(project.datasets["psi3770"])


def test_pairs_are_correlated_but_single_decays_are_not(project, neutral_particles, rng):
    finals = {"even": "K+ K-", "odd": "K_S0 pi0", "mixed": "K_S0 pi0 omega", "flavour": "K- pi+"}
    coherence = {"even": 1, "odd": -1, "mixed": -0.6, "flavour": -0.11}
    shares = {"even": 0.1, "odd": 0.15, "mixed": 0.2, "flavour": 0.2}
    decays = {
        key: ReplacedDecay(branching_fraction=shares[key], phase_space=f"D0 -> {daughters}")
        for key, daughters in finals.items()
    }
    dataset = project.datasets["psi3770"].model_copy(update={"decays": decays})
    events = EventGenerator(dataset, neutral_particles).generate(
        "neutral_pairs", 3.773, 60_000, rng
    )
    codes = Record(events.record).codes

    def is_a(kind, charm):
        return codes[charm] == decay_code("D0", finals[kind].split())

    for first in finals:
        for charm in (1, -1):
            assert (
                stats.binomtest(int(is_a(first, charm).sum()), 60_000, shares[first]).pvalue > 1e-4
            )
        for second in finals:
            rate = shares[first] * shares[second] * (1 - coherence[first] * coherence[second])
            count = int(np.sum(is_a(first, 1) & is_a(second, -1)))
            assert stats.binomtest(count, 60_000, rate).pvalue > 1e-4, (first, second)


@pytest.mark.slow
def test_an_omega_has_its_width_and_a_cp_tag_is_one_candidate(project, neutral_particles):
    analysis = project.signals["d_kpiomega/ks_pi0_omega"]
    channels, dataset = analysis.channels(["k_k"]), project.datasets["psi3770"]
    tables = forced_tables(dataset, neutral_particles, channels, analysis.signal_mc, 3.773, 20_000)[
        1
    ]
    tags, pairs = (
        passing(tables["single_tags"], "tag_matched"),
        passing(tables["double_tags"], "sig_matched"),
    )
    near = passing(
        pairs,
        "min(abs(mass(sig2, sig4, sig5) - 0.7827), abs(mass(sig3, sig4, sig5) - 0.7827)) < 0.025",
    )

    assert tables["generated"]["count"].sum() == 20_000
    assert len(np.unique(tags["event"])) == len(tags["event"]) > 0.55 * 20_000  # both flavours
    assert set(tags["charge"]) == {1}
    assert tags["tag_generated"].all()
    assert set(pairs["sig_decay"]) == {decay_code("D0", ["K_S0", "pi0", "omega"])}
    # A Breit-Wigner of 8.7 MeV alone has 9% beyond ±25 MeV; the other pairing brings some back.
    assert 0.85 < len(near["mode"]) / len(pairs["mode"]) < 0.95
