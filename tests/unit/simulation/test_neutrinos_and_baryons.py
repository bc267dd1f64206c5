"""Generated decays with neutrinos, and pairs of charm baryons."""

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from charmtag.core.errors import InputError
from charmtag.physics import kinematics
from charmtag.physics.descriptors import parse_decay
from charmtag.physics.modes import DecayTree
from charmtag.physics.particles import species
from charmtag.physics.topology import decay_code, decay_of_code
from charmtag.physics.truth import tree_key
from charmtag.reconstruction.record import Record
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.generator.evtgen import read_decay_table
from charmtag.simulation.generator.semileptonic import SemileptonicDecays
from charmtag.simulation.generator.sources import ForcedDecays
from charmtag.simulation.generator.table_fractions import TableFractions, ToySignal
from charmtag.simulation.settings import ForcedSample, GeneratedDecay, Physics
from wider_models import LAMBDA_PI

POLE = {"form": "pole", "pole": 2.01, "scalar_pole": 2.3}
METRIC = np.array([1, -1, -1, -1])


@pytest.fixture(scope="module")
def table():
    return read_decay_table("belle2", ["D+", "D-", "Lambda_c+", "anti-Lambda_c-"])


def physics(pair, **decays):
    process = {"final_states": {pair: 1}, "cross_section": 1}
    beam = {"energy_spread": 0, "initial_state_radiation": False}
    return Physics(beam=beam, processes={"pairs": process}, decays=decays)


def dot(a, b):
    return np.sum(a * b * METRIC, axis=-1)


def dirac_trace(hadron, lepton, neutrino, mass):
    """Return |M|² from the hadronic current and the leptons' trace, with no helicity amplitude."""
    parent, q = hadron + lepton + neutrino, lepton + neutrino
    q2 = dot(q, q)
    f_plus, f_zero = 1 / (1 - q2 / 2.01**2), 1 / (1 - q2 / 2.3**2)
    f_minus = (f_zero - f_plus) * (dot(parent, parent) - dot(hadron, hadron)) / q2
    current = f_plus[:, None] * (parent + hadron) + f_minus[:, None] * q
    return 2 * dot(current, lepton) * dot(current, neutrino) - dot(current, current) * (
        (q2 - mass**2) / 2
    )


@pytest.mark.parametrize("lepton", ["e", "mu"])
def test_semileptonic_decays_follow_the_dirac_trace(lepton, rng):
    decay = f"D+ -> nu_{lepton} pi0 {lepton}+"
    settings = GeneratedDecay(semileptonic=decay, form_factor=POLE)
    source = SemileptonicDecays(settings.decay, settings.form_factor)
    drawn = source.draw(40_000, rng)
    flat = ForcedSample(phase_space=decay, process="", events=1)
    reference = ForcedDecays(flat, DecayTree("D+"), []).draw(150_000, rng)
    weights = dirac_trace(*reference[:, [1, 2, 0]].transpose(1, 0, 2), species(f"{lepton}+").mass)

    def cells(decays, weights=None):  # of the Dalitz plot
        edges = np.linspace(0, 0.94, 9)
        return np.histogram2d(*decays[:, 1:, 0].T, [edges, edges], weights=weights)[0].ravel()

    scale = len(drawn) / weights.sum()
    expected = scale * cells(reference, weights)
    variance, filled = expected + scale**2 * cells(reference, weights**2), expected > 10
    chi2 = np.sum((cells(drawn) - expected)[filled] ** 2 / variance[filled])
    assert stats.chi2.sf(chi2, filled.sum() - 1) > 0.001
    assert drawn.sum(axis=1) == pytest.approx(np.tile([species("D+").mass, 0, 0, 0], (40_000, 1)))
    assert stats.kstest(kinematics.cos_theta(drawn[:, 2]), "uniform", (-1, 2)).pvalue > 0.001
    density = source.density(reference[:1000])
    assert density == pytest.approx(weights[:1000] / weights.mean(), rel=0.01)


def test_a_forced_semileptonic_decay_keeps_its_true_q2(table, rng):
    sample = ForcedSample(
        semileptonic="D+ -> pi0 mu+ nu_mu", form_factor=POLE, process="pairs", events=1
    )
    pi0 = DecayTree("pi0", "", (DecayTree("gamma"),) * 2)
    signal = DecayTree("D+", "", (pi0, DecayTree("mu+"), DecayTree("nu_mu")))
    settings = physics("D+ D-").model_copy(update={"final_state_radiation": False})
    generator = EventGenerator(settings, table, ForcedDecays(sample, signal, []))

    events = generator.generate("pairs", 3.773, 2000, rng)

    record, stable, charge = Record(events.record), events.stable, events.header["forced_charge"]
    for sign in (1, -1):
        keys = record.decay_keys[sign][charge == sign]
        assert set(keys) == {tree_key(signal.with_charge(sign))}
    mothers = record.ids[record.mothers[record.number(stable["event"], stable["mc"])]]
    leptons = stable[mothers == np.where(charge > 0, 411, -411)[stable["event"]]]["p4"].reshape(
        -1, 2, 4
    )
    true = sum(kinematics.vector_from(events.header, name) for name in ("true2", "true3"))
    assert kinematics.mass(true) == pytest.approx(kinematics.mass(leptons.sum(axis=1)), abs=1e-5)


def test_a_replaced_decay_to_a_tau_takes_the_place_of_the_tables(table, rng):
    # The table's own 0.1% would double the first fraction.
    for fraction, count in ((0.001, 50_000), (0.3, 5000)):
        tau = {"branching_fraction": fraction, "phase_space": "D+ -> tau+ nu_tau"}
        events = EventGenerator(physics("D+ D-", tau=tau), table).generate(
            "pairs", 3.773, count, rng
        )
        taus = np.sum(np.abs(events.stable["pdg_id"]) == 16) // 2
        assert stats.binomtest(int(taus), 2 * count, fraction).pvalue > 0.001

    decay = parse_decay("D+ -> pi+ nu_tau anti-nu_tau")
    replaced = [(parse_decay(tau["phase_space"]), fraction)]
    expected = TableFractions(table).branching_fraction(ToySignal(decay, DecayTree(""), replaced))
    found = np.sum(Record(events.record).codes[-1] == decay_code("D+", decay.daughters))
    assert expected == pytest.approx(0.3 * 0.1082, rel=0.01)  # the PDG's τ → πν
    assert stats.binomtest(int(found), count, expected).pvalue > 0.001


def test_a_cp_asymmetry_splits_the_rates_of_the_two_charges(table, rng):
    decay = {"phase_space": "D- -> K_L0 pi-", "branching_fraction": 0.1, "cp_asymmetry": 0.4}
    events = EventGenerator(physics("D+ D-", kl_pi=decay), table).generate(
        "pairs", 3.773, 5000, rng
    )
    codes = Record(events.record).codes

    for charm, fraction in ((-1, 0.14), (1, 0.06)):
        count = np.sum(codes[charm] == decay_code("D+", ["K_L0", "pi+"]))
        assert stats.binomtest(int(count), 5000, fraction).pvalue > 0.001


def test_a_vector_model_gives_both_charges_their_harder_neutrino(table, rng):
    # V − A makes the lepton of c → s l+ ν softer than the neutrino. CP keeps that for anticharm.
    model = {
        "decay": "D+ -> K- pi+ e+ nu_e",
        "formalism": "semileptonic",
        "form_factors": {"r_V": 1.5, "r_2": 0.8, "m_V": 2.1, "m_A": 2.5},
        "resonances": {"K*": {"jp": "1-", "mass": 0.8955, "width": 0.0473}},
        "reference": "V",
        "amplitudes": {"V": {"chain": "D+{K*{K-,pi+},e+,nu_e}", "magnitude": 1, "phase": 0}},
    }
    settings = physics("D+ D-", kst={"model": model, "branching_fraction": 1})
    stable = EventGenerator(settings, table).generate("pairs", 3.773, 2000, rng).stable

    for sign in (1, -1):
        lepton, neutrino = (stable["p4"][stable["pdg_id"] == sign * n, 0] for n in (-11, 12))
        assert stats.ttest_rel(neutrino, lepton, alternative="greater").pvalue < 1e-6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"semileptonic": "D0 -> K- e+ nu_e"}, "needs it"),
        ({"phase_space": "D0 -> K- e+ nu_e", "form_factor": POLE}, "write semileptonic"),
        ({"semileptonic": "D0 -> K- e+ nu_mu", "form_factor": POLE}, "does not match"),
        ({"semileptonic": "D0 -> K- e+ anti-nu_e", "form_factor": POLE}, "does not match"),
        ({"semileptonic": "D+ -> omega e+ nu_e", "form_factor": POLE}, "without spin"),
        ({"semileptonic": "D0 -> K- e+ nu_e", "form_factor": POLE | {"pole": 1.2}}, "above 1.37"),
        ({"model": LAMBDA_PI}, "Lambda0 would decay without flying"),
        ({"model": LAMBDA_PI | {"polarisation": {"y": 0.5}}}, "unpolarised"),
        ({"phase_space": "Lambda_c+ -> K+ pi0"}, "baryon number"),
        ({"phase_space": "Sigma_c+ -> p+ pi0"}, "no weakly decaying charm hadron"),
    ],
)
def test_an_impossible_generated_decay_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        GeneratedDecay(**settings)


def test_decays_that_the_table_cannot_make_are_refused(table):
    with pytest.raises(InputError, match="Xi_c0 has no daughters"):
        read_decay_table("belle2", ["Xi_c0"])
    sample = ForcedSample(phase_space="Xi_c+ -> Omega- K+ pi+", process="pairs", events=1)
    with pytest.raises(InputError, match="makes Omega-, which the dataset never does"):
        EventGenerator(physics("D+ D-"), table, ForcedDecays(sample, DecayTree("D+"), []))


def test_the_mesons_keep_their_codes():
    # Three bits for each of K+, K-, KS, KL, π+, ..., the nucleons, and then the parent.
    assert decay_code("D0", ["K-", "pi+"]) == 0o1_00000000000010010
    assert decay_code("D+", ["mu+", "nu_mu"]) == 0o2_01010000000000000
    assert decay_code("D_s-", ["anti-p-", "n0"]) == 0o3_20000000000000000


@pytest.mark.parametrize(
    "text",
    [
        "D_s+ -> p+ anti-n0",
        "Lambda_c+ -> p+ K- pi+",
        "Lambda_c+ -> n0 pi+",
        "Lambda_c+ -> Lambda0 pi+",
        "Lambda_c+ -> Sigma0 pi+",
        "Lambda_c+ -> Xi- K+ pi+",
        "Xi_c0 -> Xi- pi+",
        "Omega_c0 -> Omega- e+ nu_e",
    ],
)
def test_a_baryonic_code_reads_back_from_a_float(text):
    decay = parse_decay(text)
    conjugate = decay.conjugate()

    assert decay_of_code(float(decay_code(conjugate.parent, conjugate.daughters))).same_as(decay)


@pytest.fixture(scope="module")
def baryon_pairs(table):
    generator = EventGenerator(physics("Lambda_c+ anti-Lambda_c-"), table)
    return generator.generate("pairs", 4.6, 20_000, np.random.default_rng(1))


def test_baryon_pairs_conserve_momentum_and_baryon_number(baryon_pairs):
    stable = baryon_pairs.stable
    totals = np.stack([np.bincount(stable["event"], part) for part in stable["p4"].T], axis=1)
    nucleons = stable[np.isin(np.abs(stable["pdg_id"]), [2212, 2112])]

    assert np.abs(totals - kinematics.collision(np.array(4.6), 0.011)).max() < 1e-7
    assert set(np.bincount(nucleons["event"])) == {2}
    assert not np.bincount(nucleons["event"], np.sign(nucleons["pdg_id"])).any()


@pytest.mark.parametrize("daughters", ["Lambda0 pi+", "Sigma0 pi+", "p+ K_S0", "p+ K- pi+"])
def test_baryons_decay_with_the_tables_fractions(table, baryon_pairs, daughters):
    decay = parse_decay(f"Lambda_c+ -> {daughters}")
    expected = TableFractions(table).branching_fraction(ToySignal(decay, DecayTree(""), []))

    for codes in Record(baryon_pairs.record).codes.values():
        count = np.sum(codes == decay_code(decay.parent, decay.daughters))
        assert stats.binomtest(int(count), len(codes), expected).pvalue > 0.001


@pytest.mark.parametrize(("pdg_id", "decay_length"), [(3122, 7.85), (3112, 4.43)])  # the PDG's cτ
def test_hyperons_fly_their_lifetime(baryon_pairs, pdg_id, decay_length):
    record, stable = Record(baryon_pairs.record), baryon_pairs.stable
    mothers = record.mothers[record.number(stable["event"], stable["mc"])]
    is_prompt = np.abs(record.ids[record.mothers[mothers]]) == 4122
    rows = (np.abs(record.ids[mothers]) == pdg_id) & is_prompt & (stable["mc"] >= 0)
    _, first, which = np.unique(mothers[rows], return_index=True, return_inverse=True)
    p4 = np.stack([np.bincount(which, part) for part in stable["p4"][rows].T], axis=1)
    is_whole = np.bincount(which) == 2  # a π0 has decayed on
    flight = np.linalg.norm(stable["origin"][rows][first], axis=1)
    proper = (flight * kinematics.mass(p4) / kinematics.momentum(p4))[is_whole]

    assert stats.kstest(proper, "expon", (0, decay_length)).pvalue > 0.001
