"""Amplitudes against independent values: reference numbers, published tables, symmetries."""

import numpy as np
import pytest
import vector

import charmtag
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.schema import Model, load_model
from charmtag.amplitude.sampling.overlaps import amplitude_overlaps, phase_space_overlaps
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.core.errors import InputError
from charmtag.physics import kinematics
from charmtag.results.kinds import FRACTIONS
from charmtag.settings.documents import load_yaml, overlay, validate
from helpers import (
    REFERENCE,
    ROOT,
    amplitudes,
    read_json,
    reference_events,
    reference_model,
    two_peaks,
)

MODELS = ["ds_kkpipi0", "ds_kskpipi", "dp_kskspi", "tensor"]


def changed(name, **changes):
    return validate(Model, overlay(load_yaml(REFERENCE / f"{name}.yaml"), changes), "model.yaml")


def with_chain(name, chain, **resonances):
    added = {"new": {"chain": chain, "magnitude": 1, "phase": 0}}
    return changed(name, amplitudes=added, resonances=resonances)


@pytest.mark.parametrize("name", MODELS)
def test_reference_values(name):
    model, events = reference_model(name), reference_events(name)
    expected = read_json(REFERENCE / f"{name}.json")
    columns = [np.array(expected["amplitudes"][key]) @ [1, 1j] for key in model.amplitudes]

    np.testing.assert_allclose(amplitudes(model, events), np.transpose(columns), rtol=5e-9)
    np.testing.assert_allclose(
        amplitude_model(model).intensity(events), expected["intensity"], rtol=5e-9
    )


@pytest.mark.slow
def test_the_printed_table_gives_the_printed_groups_and_parts():
    model = load_model(ROOT / "config/models/ds_kkpipi0.yaml")
    parts = phase_space_overlaps(model, 4_000_000)
    observables = Observables(model, parts)
    couplings = stated_couplings(model, parts)
    percent = {
        name: 100 * value
        for (kind, name), value in zip(observables.keys, observables.values(couplings), strict=True)
    }

    assert sum(percent[name] for name in model.amplitudes) == pytest.approx(109.89, abs=0.3)
    assert [percent[name] for name in model.groups] == pytest.approx([50.86, 23.10, 5.43], abs=0.15)
    own_parts = [percent[chain.part] for chain in model.chains if chain.part != chain.amplitude]
    assert own_parts == pytest.approx([1.40, 2.60, 0.45, 0.86, 2.89, 5.37, 1.57, 1.56], abs=0.03)
    assert percent["K1270_Kstpi_over_Krho"] == pytest.approx(33.3, abs=0.3)
    np.testing.assert_allclose(
        couplings, stated_couplings(reference_model("ds_kkpipi0")), rtol=0.01
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "total", "groups", "parts"),
    [("ds_kskpipi", 111.4, [40.7], [2.2, 2.2]), ("dp_kskspi", 102.2, [], [])],
)
def test_the_other_printed_tables(name, total, groups, parts):
    model = load_model(ROOT / f"config/models/{name}.yaml")
    found = charmtag.fractions(model)

    assert 100 * found["sum"] == pytest.approx(total, abs=0.3)
    assert [100 * found["fractions"][key]["value"] for key in model.groups] == pytest.approx(
        groups, abs=0.15
    )
    assert [100 * part["value"] for part in found["parts"].values()] == pytest.approx(
        parts, abs=0.03
    )


def test_constructive_interference_lowers_a_fraction():
    # Rate: 1 + 1 + 1 from interference. Swapped conjugation would give 1.
    observables = Observables(
        two_peaks(groups={"both": ["r", "v"]}), np.array([[1, 0.5j], [-0.5j, 1]])
    )
    fractions = observables.quote(np.array([1, -1j]))[FRACTIONS]

    assert fractions["r"].value == pytest.approx(1 / 3)
    assert fractions["both"].value == pytest.approx(1)


def test_a_fraction_beside_a_magnitude_is_met():
    model = two_peaks(amplitudes={"v": {"magnitude": None, "fraction": 0.3}})
    parts = phase_space_overlaps(model, 50_000)
    observables, couplings = Observables(model, parts), stated_couplings(model, parts)

    assert couplings[0] == 1
    assert observables.quote(couplings)[FRACTIONS]["v"].value == pytest.approx(0.3)


@pytest.mark.parametrize("name", MODELS)
def test_amplitudes_are_lorentz_invariant(name):
    model, events = reference_model(name), reference_events(name)
    p = vector.array(dict(zip(("E", "px", "py", "pz"), events.reshape(-1, 4).T, strict=True)))
    p = p.rotateX(0.7).boost_beta3(vector.obj(x=0.3, y=-0.2, z=0.5))
    moved = np.stack([p.E, p.px, p.py, p.pz], axis=1).reshape(events.shape)

    np.testing.assert_allclose(amplitudes(model, moved), amplitudes(model, events), rtol=1e-7)


def test_parity_flips_the_p_wave_of_two_vectors_alone():
    model, events = reference_model("ds_kkpipi0"), reference_events("ds_kkpipi0")
    signs = [-1 if name in ("phi_rho_P", "Kst_Kst_P") else 1 for name in model.amplitudes]
    mirrored = kinematics.mirror(events, -np.ones(20))

    np.testing.assert_allclose(amplitudes(model, mirrored), signs * amplitudes(model, events))


def test_identical_daughters_can_be_swapped():
    model, events = reference_model("ds_kskpipi"), reference_events("ds_kskpipi")

    np.testing.assert_allclose(
        amplitudes(model, events[:, [0, 1, 3, 2]]), amplitudes(model, events)
    )


def test_a_vector_to_vector_chain_is_the_printed_determinant():
    flat = {"jp": "1-", "shape": "flat"}
    model = with_chain("tensor", "D_s+{V1{V2{K-,pi0},K+},pi+}", V1=flat, V2=flat)
    model = model.model_copy(
        update={"barrier": model.barrier.model_copy(update={"radius": 0.0, "parent_radius": 0.0})}
    )
    events = reference_events("tensor")
    km, kp, pip, pi0 = events.transpose(1, 0, 2)
    rows = np.stack([km + pi0 + kp, km + pi0 - kp, pip, km - pi0], axis=1)

    np.testing.assert_allclose(
        amplitudes(model, events)[:, -1], -np.linalg.det(rows) * np.sqrt(2) ** 3, rtol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "chain", "resonance", "message"),
    [
        ("dp_kskspi", "D+{R{K_S0,K_S0},pi+}", "1-", "R -> K_S0 K_S0: Bose symmetry"),
        ("dp_kskspi", "D+{R{K_S0,pi+},K_S0}", "1+", "R -> K_S0 pi+: parity"),
        ("dp_kskspi", "D+[S]{R{K_S0,pi+},K_S0}", "1-", "angular momentum forbids"),
        ("dp_kskspi", "D+{R{K_S0,pi-},K_S0}", "1-", "the chain ends in"),
        ("dp_kskspi", "D+{R{K_S0,pi+},K_S0", "1-", "brace is not closed"),
        ("dp_kskspi", "D+{K*{K_S0,pi+},K_S0}", "1-", "did you mean 'K*+'"),
        ("ds_kkpipi0", "D_s+{R{K-,K+},rho+{pi+,pi0}}", "1-", "write the wave"),
        ("ds_kkpipi0", "D_s+{R[P]{rho+{pi+,pi0},K-},K+}", "1+", "use [S] or [D]"),
    ],
)
def test_impossible_chains_are_refused_on_loading(name, chain, resonance, message):
    with pytest.raises(InputError) as refusal:
        with_chain(name, chain, R={"jp": resonance, "mass": 1.2, "width": 0.1})

    assert "amplitudes.new.chain" in str(refusal.value)
    assert message in str(refusal.value)


def test_charge_must_be_conserved():
    with pytest.raises(InputError, match="decay: charge is not conserved"):
        changed("dp_kskspi", decay="D+ -> K_S0 K_S0 pi-")


def test_chains_that_cancel_are_refused():
    both = {"chain": None, "chains": {"X{V{A,C},B}": 1, "X{V{C,A},B}": 1}}
    model = two_peaks(amplitudes={"v": both})

    with pytest.raises(InputError, match=r"amplitudes\.v is zero everywhere"):
        amplitude_overlaps(model, phase_space_overlaps(model, 1000))


def test_a_pole_below_threshold_is_finite_and_warned_of(rng):
    a0 = {"shape": "breit_wigner", "channels": None, "mass": 0.98, "width": 0.075}
    model = changed("ds_kskpipi", resonances={"a0": a0})

    assert np.isfinite(amplitudes(model, Sampler(model).draw(20_000, rng))).all()
    assert "flatte" in model.warnings()[0]
    assert not reference_model("ds_kskpipi").warnings()
