"""Combinatorics, vertices, and the candidate tables of simulated events."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from charmtag.amplitude.samples.preparation import momenta_from
from charmtag.core.arrays import length, take
from charmtag.formats.subsets import passing
from charmtag.physics import kinematics
from charmtag.physics.modes import TagMode
from charmtag.physics.topology import decay_code
from charmtag.reconstruction.columns import Channels
from charmtag.reconstruction.combinatorics import Combinable, combine
from charmtag.reconstruction.settings import Reconstruction
from charmtag.reconstruction.vertex import common_vertex_chi2, fit_vertex
from charmtag.selection.cuts import Selector
from charmtag.simulation.detector.tracking import measure_tracks
from charmtag.simulation.final_state import from_columns
from charmtag.simulation.settings import ForcedSample, Process
from helpers import amplitudes, candidate_tables, forced_tables, reference_model

OBJECTS = st.lists(
    st.tuples(st.integers(0, 2), st.integers(1, 31), st.integers(1, 4)), max_size=7
).map(sorted)


@given(OBJECTS, OBJECTS)
def test_combinations_equal_brute_force(twins, others):
    lists = [np.array(entries, dtype=int).reshape(-1, 3) for entries in (twins, others, twins)]
    twin, other = (
        Combinable(
            {
                "event": entries[:, 0].copy(),
                "mask": entries[:, 1].astype(np.uint64),
                "p4": np.outer(entries[:, 2], [1.0, 0, 0, 0]),
            }
        )
        for entries in lists[:2]
    )
    found = combine([twin, other, twin], (4.5, 9.5))
    expected = [
        [i, j, k]
        for (i, a), (j, b), (k, c) in product(*map(enumerate, lists))
        if i < k
        and a[0] == b[0] == c[0]
        and not (a[1] & b[1] or a[1] & c[1] or b[1] & c[1])
        and 4.5 < a[2] + b[2] + c[2] < 9.5
    ]

    assert found["links"].tolist() == expected
    assert found["mass"].tolist() == [
        sum(entries[row, 2] for entries, row in zip(lists, rows, strict=True)) for rows in expected
    ]


def test_prompt_tracks_have_unit_vertex_errors_and_displaced_ones_a_flight(project, rng):
    card, count = project.datasets["ds"].detectors.mc, 5000
    ideal = {
        "tail_share": 0.0,
        "plateau": 1.0,
        "decay_radius": 0.0,
        "production_radius": 1e6,
        "half_efficiency_pt": 1e-3,
        "turn_on_width": 1e-3,
    }

    def track(p3, origin):
        same = {"charge": 1, "mass": 0.14, "decay_length": 0.0, "mc": 0, "event": 0, "pdg_id": 211}
        particles = {key: np.full(count, value) for key, value in same.items()}
        particles |= {
            "p4": kinematics.on_shell(np.tile(p3, (count, 1)), 0.14),
            "origin": np.tile(origin, (count, 1)),
        }
        changed = card.model_copy(update={"tracking": card.tracking.model_copy(update=ideal)})
        return measure_tracks(from_columns(particles), changed, rng)

    def vertex(distance):
        origin = distance * np.array([0.8, 0.0, 0.6])
        return fit_vertex(track([0.6, 0.2, 0.45], origin), track([0.2, -0.2, 0.15], origin))

    (chi2, prompt), (_, displaced) = vertex(0), vertex(2)

    assert stats.kstest(chi2, stats.chi2(1).cdf).pvalue > 0.001
    assert stats.kstest(prompt, stats.norm.cdf).pvalue > 0.001
    assert displaced.min() > 5

    momenta = [[0.6, 0.2, 0.45], [0.2, -0.2, 0.15], [-0.3, 0.1, 0.0], [0.1, 0.5, -0.4]]
    tracks = [track(p3, [0.1, -0.05, 2.0]) for p3 in momenta]
    stray = track(momenta[0], [0.1, -0.05, 3.0])

    assert common_vertex_chi2(tracks[:2]) == pytest.approx(fit_vertex(*tracks[:2])[0], abs=1e-3)
    assert stats.kstest(common_vertex_chi2(tracks), stats.chi2(5).cdf).pvalue > 0.001
    assert common_vertex_chi2([stray, *tracks[1:]]).min() > 50
    assert common_vertex_chi2([stray, stray]) == pytest.approx(0, abs=1e-3)


@pytest.fixture(scope="module")
def analysis(project):
    return project.analyses["ds_kkpipi0"]


@pytest.fixture(scope="module")
def simulated(project, particles, analysis):
    return forced_tables(
        project.datasets["ds"], particles, analysis.channels(), analysis.signal_mc, 4.178, 100_000
    )


@pytest.fixture(scope="module")
def matched(simulated):
    return passing(simulated[1]["double_tags"], "tag_matched && sig_matched")


def test_each_true_tag_is_counted_once_and_matched_at_most_once(simulated):
    tables = simulated[1]
    tags = passing(tables["single_tags"], "tag_matched")

    assert tables["generated"]["count"].sum() == 100_000
    assert len(np.unique(tags["event"])) == length(tags)
    assert tags["tag_generated"].all()
    assert set(tags["tag_decay"][tags["mode"] == 460]) == {decay_code("D_s-", ["pi-", "eta'"])}


def test_efficiencies_resemble_the_papers(simulated, analysis):
    tables = simulated[1]
    selector, selected = Selector(analysis.cuts, analysis.mode_ids, [4.178]), {}
    for name, selection in analysis.selections.items():
        selected[name], _ = selector.select(tables[selection.table], selection.cuts, selected)
    tags, _ = selector.select(
        passing(selected["single_tags"], "tag_matched"), ["tag_mass_window"], {}
    )

    for mode, mode_id in analysis.mode_ids.items():
        generated = tables["generated"]["count"][tables["generated"]["mode"] == mode_id].sum()
        printed = analysis.published.tags["4178"][mode].single[0]
        assert np.sum(tags["mode"] == mode_id) / generated == pytest.approx(printed, rel=0.25), mode
    assert selected["double_tags"]["sig_matched"].sum() / length(tags) == pytest.approx(
        0.185, rel=0.25
    )


def test_masses_peak_where_the_particles_are(matched):
    direct = take(matched, (matched["c2_excited_tag"] == 0) & (matched["chi2_c2"] < 20))

    assert np.median(matched["tag_mass"]) == pytest.approx(1.9683, abs=0.001)
    assert np.median(matched["sig_mass"]) == pytest.approx(1.9683, abs=0.002)
    assert np.nanmedian(matched["tag_ks_mass"]) == pytest.approx(0.4976, abs=0.0003)
    assert np.nanmedian(matched["tag_etap_mass"]) == pytest.approx(0.9578, abs=0.001)
    assert np.median(direct["tag_mrec"]) == pytest.approx(2.1122, abs=0.002)


def test_a_sides_vertex_has_its_prompt_tracks_and_none_of_a_ks(matched):
    def median(mode):
        return np.median(matched["tag_vertex_chi2"][matched["mode"] == mode])

    # K_S0 K-, K+ K- pi- and K_S0 K+ pi- pi- have one, three and three prompt tracks.
    assert median(400) == 0
    assert median(406) == pytest.approx(median(401), rel=0.1)
    assert 1 < median(401) / stats.chi2(3).median() < 1.6  # the errors leave out the tails


def test_each_fit_meets_its_own_constraints_alone(matched):
    table = take(
        matched, (matched["chi2_c1"] < 50) & (matched["chi2_c3"] < 50) & (matched["mode"] == 401)
    )

    def misses(fit, side, count):
        return (
            np.abs(
                kinematics.mass(momenta_from(table, f"{fit}_{side}", count).sum(axis=1)) - 1.96835
            ).max()
            > 1e-5
        )

    assert [misses(fit, "sig", 4) for fit in ("c1", "c2", "c3", "fit2c")] == [
        False,
        True,
        True,
        False,
    ]
    assert [misses(fit, "tag", 3) for fit in ("c1", "c2", "c3")] == [False, False, True]
    assert (table["chi2_c1"] > table["chi2_c2"] - 0.01).all()
    assert np.mean(table["c2_excited_tag"]) == pytest.approx(0.5, abs=0.05)
    assert np.isnan(table["chi2_c1_moved_pi0"]).all()


def test_moving_the_pi0_spoils_the_fit_of_true_signal(matched):
    table = take(matched, (matched["chi2_c1"] < 50) & (matched["mode"] == 502))

    assert length(table) > 50
    assert (table["chi2_c1_moved_pi0"] > table["chi2_c1"]).all()


@pytest.mark.parametrize("charge", [1, -1])
def test_mirrored_candidates_have_the_handedness_that_was_generated(matched, analysis, charge):
    table = take(matched, matched["charge"] == charge)
    measured = kinematics.mirror(momenta_from(table, "fit2c_sig", 4), table["charge"])
    odd = [
        amplitudes(analysis.amplitude.model, p4)[:, 4]
        for p4 in (measured, momenta_from(table, "true", 4))
    ]

    assert np.mean((odd[0] / odd[1]).real > 0) > 0.95


def test_data_have_the_same_candidates_without_any_truth(simulated, analysis):
    raw, tables = simulated
    data = candidate_tables(raw, analysis.channels(), "data")

    assert set(data) == {"single_tags", "double_tags"}
    for name, table in data.items():
        assert not [
            key
            for key in table
            if any(word in key for word in ("true", "match", "generat", "decay"))
        ]
        np.testing.assert_equal(table, {key: tables[name][key] for key in table})


def test_a_three_body_decay_at_threshold_needs_only_settings(project, particles, analysis):
    pairs = {"pairs": Process(final_states={"D+ D-": 1}, alpha=-1, cross_section=2.8)}
    dataset = project.datasets["ds"].model_copy(update={"processes": pairs})
    side = {"mass": [1.7, 2.0], "keep": "mbc > 1.83 && abs(delta_e) < 0.1"}
    side |= {"extras": ["direct_pion_p"]}
    fits = {"fit3c": {"constraints": ["signal", "ks"], "signal_only": True}}
    settings = Reconstruction(
        **analysis.reconstruction.model_dump()
        | {"tag": side, "signal": side, "excited": None, "fits": fits}
    )
    channels = Channels(
        settings, "D+ -> K_S0 K_S0 pi+", {"kpipi": TagMode(id=1, decay="D- -> K+ pi- pi-")}, 3
    )
    sample = ForcedSample(process="pairs", events=1, model=reference_model("dp_kskspi"))
    table = passing(
        forced_tables(dataset, particles, channels, sample, 3.773, 5000)[1]["double_tags"],
        "sig_matched",
    )
    fitted = momenta_from(table, "fit3c_sig", 3)

    assert np.median(table["sig_mbc"]) == pytest.approx(1.8697, abs=0.0005)
    assert -0.002 < np.median(table["sig_delta_e"]) < 0  # radiation only takes energy away
    pion = kinematics.momentum(kinematics.vector_from(table, "sig3"))
    assert table["sig_direct_pion_p"] == pytest.approx(pion, rel=1e-5)
    assert np.mean(table["sig_pion_p"] < pion - 1e-3) > 0.5
    assert np.median(table["sig_ks2_mass"]) == pytest.approx(0.4976, abs=0.0005)
    assert np.abs(kinematics.mass(fitted[:, :2]) - 0.497611).max() < 1e-5
