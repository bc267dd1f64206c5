"""The generator and the detector, on conservation laws and distributions."""

import numpy as np
import pytest
from scipy import stats

from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.expressions import parse
from charmtag.formats.raw import in_batches
from charmtag.physics import kinematics
from charmtag.physics.topology import decay_code
from charmtag.physics.truth import tree_key
from charmtag.reconstruction.record import Record
from charmtag.simulation import plan
from charmtag.simulation.events import detect, simulate_block
from charmtag.simulation.final_state import from_columns
from charmtag.simulation.generator import rest_frame
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.generator.momenta import collisions
from charmtag.simulation.generator.sources import ForcedDecays
from helpers import gun, two_peaks

ENERGY = 4.178


@pytest.fixture(scope="module")
def dataset(project):
    return project.datasets["ds"]


@pytest.fixture(scope="module")
def generator(dataset, particles):
    return EventGenerator(dataset, particles)


def quiet(dataset, **changes):
    beam = dataset.beam.model_copy(update={"energy_spread": 0.0, "initial_state_radiation": False})
    return dataset.model_copy(update={"beam": beam, **changes})


@pytest.mark.parametrize("process", ["ds_star_ds", "open_charm", "continuum"])
def test_events_conserve_four_momentum_and_charge(dataset, particles, process, rng):
    stable = EventGenerator(quiet(dataset), particles).generate(process, ENERGY, 10_000, rng).stable
    totals = np.stack(
        [np.bincount(stable["event"], component) for component in stable["p4"].T], axis=1
    )

    assert np.abs(totals - [ENERGY / np.cos(0.011), ENERGY * np.tan(0.011), 0, 0]).max() < 1e-7
    assert not np.bincount(stable["event"], stable["charge"]).any()
    assert (
        np.abs(np.sum(stable["p4"] ** 2 * [1, -1, -1, -1], axis=1) - stable["mass"] ** 2).max()
        < 1e-7
    )
    assert 0.02 < np.sum(stable["mc"] < 0) / 10_000 < 0.3  # radiated photons an event


def test_a_replaced_decay_has_exactly_its_branching_fraction(dataset, particles, rng):
    # The table reaches this final state through φρ, K*K* and more, at about 6.5%.
    rare = {"signal": dataset.decays["ds_kkpipi0"].model_copy(update={"branching_fraction": 0.01})}
    events = EventGenerator(quiet(dataset, decays=rare), particles).generate(
        "ds_star_ds", ENERGY, 40_000, rng
    )
    code = decay_code("D_s+", ["K-", "K+", "pi+", "pi0"])

    for codes in Record(events.record).codes.values():
        assert codes.all()
        assert stats.binomtest(int(np.sum(codes == code)), 40_000, 0.01).pvalue > 0.001


def test_short_lived_kaons_fly_their_lifetime(generator, rng):
    events = generator.generate("ds_star_ds", ENERGY, 20_000, rng)
    record, stable = Record(events.record), events.stable
    mothers = record.mothers[record.number(stable["event"], stable["mc"])]
    rows = (record.ids[mothers] == 310) & (np.abs(stable["pdg_id"]) == 211)
    _, first, which = np.unique(mothers[rows], return_index=True, return_inverse=True)
    momenta = np.stack(
        [np.bincount(which, component) for component in stable["p4"][rows].T], axis=1
    )
    proper = (
        np.linalg.norm(stable["origin"][rows][first], axis=1)
        * 0.4976
        / kinematics.momentum(momenta)
    )

    assert stats.kstest(proper, stats.expon(scale=2.684).cdf).pvalue > 0.001


def test_the_beam_spreads_and_radiates(dataset, rng):
    thresholds = np.full(50_000, 4.08)
    spread = dataset.beam.model_copy(update={"initial_state_radiation": False})
    radiating = dataset.beam.model_copy(update={"energy_spread": 0.0})
    smeared, lowered = (
        kinematics.mass(collisions(b, ENERGY, thresholds, rng)) for b in (spread, radiating)
    )
    above = [np.sum(ENERGY - lowered > loss) for loss in (1e-6, 1e-5, 1e-4)]

    assert stats.kstest(smeared, stats.norm(ENERGY, 0.0018).cdf).pvalue > 0.001
    assert lowered.min() > 4.08
    # The share below a loss x grows as x^β, with β = (2α/π)(ln s/m² − 1) = 0.079.
    assert np.log((50_000 - above[2]) / (50_000 - above[0])) / np.log(100) == pytest.approx(
        0.079, abs=0.003
    )


def rest_frame_decays(masses, parent, count, rng, alpha=0.0):
    p4, scratch = np.empty((count, len(masses), 4)), np.empty(len(masses))
    for row in p4:
        rest_frame.phase_space(row, np.array(masses), len(masses), parent, alpha, scratch, rng)
    return p4


def test_the_cascades_phase_space_equals_the_samplers(rng):
    ours = rest_frame_decays([0.2, 0.3, 0.4], 3.0, 10_000, rng)
    theirs = DecayGenerator(two_peaks(), None).draw(10_000, rng)

    for daughter in range(3):
        assert stats.ks_2samp(ours[:, daughter, 0], theirs[:, daughter, 0]).pvalue > 0.001


@pytest.mark.parametrize("alpha", [-1.0, 1.0])
def test_pairs_follow_their_angular_distribution(alpha, rng):
    cos = kinematics.cos_theta(rest_frame_decays([1.9, 2.1], ENERGY, 10_000, rng, alpha)[:, 0])

    assert (
        stats.kstest(cos, lambda x: 0.5 + (x + alpha * x**3 / 3) / (2 + 2 * alpha / 3)).pvalue
        > 0.001
    )


@pytest.mark.parametrize("density", ["importance", "mixed", "model", "flat"])
def test_forced_events_hold_a_signal_a_tag_and_a_normalised_density(
    project, dataset, particles, density, rng
):
    analysis = project.analyses["ds_kkpipi0"]
    channels, sample = (
        analysis.channels(),
        analysis.signal_mc.model_copy(update={"density": density}),
    )
    forced = ForcedDecays(sample, channels.signal, list(channels.tags.values()))
    events = EventGenerator(dataset, particles, forced).generate("ds_star_ds", ENERGY, 10_000, rng)
    record, charges = Record(events.record), events.header["forced_charge"]
    true = np.stack(
        [kinematics.vector_from(events.header, f"true{k}") for k in range(1, 5)], axis=1
    )
    weights = amplitude_model(sample.model).intensity(true) / events.header["generator_density"]
    flat = forced.generator.sampler.draw(400_000, rng)
    expected = amplitude_model(sample.model).intensity(flat) / forced.generator.sampler.density(
        flat
    )

    assert stats.binomtest(int(np.sum(charges > 0)), 10_000).pvalue > 0.001
    assert weights.mean() == pytest.approx(
        expected.mean(), abs=4 * np.hypot(stats.sem(weights), stats.sem(expected))
    )
    for charge in (1, -1):
        tags = {tree_key(tag.with_charge(charge)) for tag in channels.tags.values()}
        assert set(record.decay_keys[charge][charges == charge]) == {
            tree_key(channels.signal.with_charge(charge))
        }
        assert set(record.decay_keys[-charge][charges == charge]) == tags


def shoot(dataset, rng, name, momentum, origin=(0, 0, 0)):
    particles = from_columns(gun(name, 20_000, momentum, origin))
    return detect(particles, 20_000, dataset.detectors.mc, rng)


def test_tracks_have_the_published_resolution_and_know_their_errors(dataset, rng):
    tracks = shoot(dataset, rng, "pi+", 1.0, origin=(3, 1, -2))[0].columns
    p = np.sqrt(tracks["px"] ** 2 + tracks["py"] ** 2 + tracks["pz"] ** 2)

    assert np.median(tracks["sigma_along"]) == pytest.approx(0.005, rel=0.05)
    assert stats.iqr((p - 1) / tracks["sigma_along"], scale="normal") == pytest.approx(
        1.1, abs=0.05
    )  # with tails
    assert [np.mean(tracks["d0"]), np.mean(tracks["z0"])] == pytest.approx([1, -2], abs=0.01)


@pytest.mark.parametrize(("name", "collection"), [("pi+", 0), ("gamma", 1)])
def test_the_order_of_an_events_objects_says_nothing_of_the_truth(dataset, rng, name, collection):
    particles = from_columns(gun(name, 30_000, 1.0))
    particles["event"], particles["mc"] = np.divmod(np.arange(30_000), 3)
    found = detect(particles, 10_000, dataset.detectors.mc, rng)[collection]
    firsts = found.columns["mc"][found.starts[:-1][found.counts > 0]]

    assert stats.chisquare(np.bincount(firsts[firsts >= 0], minlength=3)).pvalue > 0.001


def test_identification_worsens_with_momentum(dataset, rng):
    def mistaken(name, momentum):
        tracks = shoot(dataset, rng, name, momentum)[0].columns
        return np.mean((tracks["pid_kaon"] > tracks["pid_pion"]) != (name == "K+"))

    for name in ("K+", "pi+"):
        assert mistaken(name, 0.4) < 0.02 < mistaken(name, 1.2) < 0.2


def test_photons_have_the_published_resolution_among_fake_showers(dataset, rng):
    showers = shoot(dataset, rng, "gamma", 1.0)[1].columns
    real = showers["mc"] == 0

    assert stats.iqr(showers["px"][real], scale="normal") == pytest.approx(0.027, abs=0.003)
    assert np.sum(~real) > 20_000


@pytest.mark.parametrize("name", ["ds", "psi3770"])
def test_the_corrections_are_the_ratios_of_the_two_cards(project, name):
    data, mc = project.datasets[name].detectors.data, project.datasets[name].detectors.mc
    pion = data.tracking.plateau / mc.tracking.plateau
    ratios = {"pi+": pion, "e+": pion, "K+": pion * data.tracking.kaon_factor, "K_S0": pion**2}
    ratios["pi0"] = (data.calorimeter.efficiency / mc.calorimeter.efficiency) ** 2

    for analysis in (signal for signal in project.signals.values() if signal.dataset == name):
        found = {
            particle: parse(correction.ratio).number({"p": 0.5})
            for correction in analysis.corrections.values()
            for particle in correction.particles
        }
        assert found == pytest.approx(
            {
                f"sig{k}": ratios[daughter.replace("-", "+")]
                for k, daughter in enumerate(analysis.decay.daughters, 1)
            },
            abs=5e-5,
        )


def test_blocks_are_seeded(generator, dataset):
    def simulated(first=0, seed=1, sample="data"):
        block = plan.Block("ds_star_ds", ENERGY, 1, first, 300)
        return simulate_block(generator, dataset.detectors.data, block, seed, sample)

    once, again = simulated(), simulated()

    np.testing.assert_equal(once.header, again.header)
    for name in ("track", "shower", "mc"):
        np.testing.assert_equal(getattr(once, name).columns, getattr(again, name).columns)
        np.testing.assert_equal(getattr(once, name).counts, getattr(again, name).counts)
    for other in (simulated(first=300), simulated(seed=2), simulated(sample="inclusive_mc")):
        assert (other.mc.counts != again.mc.counts).any()


def test_batches_hold_whole_blocks_in_order(generator, dataset):
    block = simulate_block(
        generator, dataset.detectors.mc, plan.Block("ds_star_ds", ENERGY, 1, 0, 300), 1, "mc"
    )
    parts = [batch.shower for batch in in_batches([block] * 3, 500)]

    assert [len(part.counts) for part in parts] == [600, 300]
    assert [part.counts.sum() for part in parts] == [len(part.columns["px"]) for part in parts]
    np.testing.assert_equal(
        np.concatenate([part.columns["px"] for part in parts]),
        np.tile(block.shower.columns["px"], 3),
    )


def test_the_size_of_jobs_changes_no_block():
    counts = {("a", 4.0): 35_000, ("b", 4.0): 0, ("a", 4.1): 12_000}
    (whole,), split = plan.jobs(counts, 100_000), plan.jobs(counts, 20_000)

    assert len(split) == 3
    assert [block for job in split for block in job] == whole
    assert sum(block.events for block in whole) == 47_000
