"""The counting analyses in miniature, on toy data and on ntuples written from them."""

import shutil
from functools import partial

import numpy as np
import pytest
import uproot
from scipy import stats

from charmtag.expressions import parse
from charmtag.formats.candidates import SAMPLES
from charmtag.formats.results import read_tables
from charmtag.formats.subsets import passing
from helpers import TESTS, read_json, snakemake

counting = partial(snakemake, base=TESTS / "miniature_counting.yaml")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counting")
    counting(folder)
    return folder


@pytest.fixture(scope="module")
def summary(folder):
    return lambda name: read_json(folder / "results" / name / "summary.json")


def test_the_sideband_analysis_recovers_what_was_generated(summary):
    combined, neutral = summary("d_kpiomega"), summary("d_kpiomega/ks_pi0_omega")
    fraction, regions = neutral["cp_even_fraction"], neutral["region_yields"]

    assert combined["data"] == "toy"
    assert combined["closure"]["branching_fractions"]["probability"] > 0.001
    assert all(
        result["stat"] < 0.12 * result["value"]
        for result in combined["branching_fractions"].values()
    )
    assert fraction["value"] == pytest.approx(0.2, abs=3.3 * fraction["stat"])
    assert fraction["stat"] < 0.09
    assert regions["B"]["value"] > 3 * regions["B"]["stat"]  # it peaks without an omega
    assert regions["C"]["factor"] == pytest.approx(regions["A"]["factor"] * regions["B"]["factor"])


def test_a_background_mc_gives_the_factor_that_the_inclusive_mc_holds(folder, summary):
    factor = summary("d_kpiomega/ks_pi0_omega")["factors"]["f2"]
    selected = folder / "results/d_kpiomega/ks_pi0_omega/selected/inclusive_mc.npz"
    table = read_tables(selected)["double_tags"]
    table = passing(table, 'sig_decay == decay("D0 -> K_S0 pi+ pi- pi0 pi0")')
    misses = np.abs([parse(f"mass(sig{k}, sig4, sig5)")(table) - 0.78266 for k in (2, 3)])
    inside = (misses < 0.025).any(axis=0)
    counts = inside.sum(), np.sum((abs(misses - 0.0625) < 0.0125).any(axis=0) & ~inside)
    error = factor["value"] * np.sqrt(np.sum(1 / np.array(counts)))

    assert factor["value"] == pytest.approx(
        counts[0] / counts[1], abs=3.3 * np.hypot(error, factor["mc_stat"])
    )
    assert factor["mc_stat"] < error


def test_flat_mc_misses_the_resonance_and_reweighted_mc_does_not(folder):
    plot = read_json(folder / "results/d_kpiomega/k_pi_omega/branching.json")["projections"][0]

    def probability(expected):
        chi2 = np.sum((np.array(plot["counts"]) - expected) ** 2 / (np.array(expected) + 1))
        return stats.chi2.sf(chi2, len(expected) - 1)

    assert probability(plot["components"]["flat MC"]) < 1e-5
    assert probability(plot["total"]) > 0.001


def test_shared_uncertainties_cancel_in_the_ratio(summary):
    combined = summary("d_kpiomega")
    ratio, (below, above) = combined["ratios"]["R0"], combined["branching_fractions"].values()

    def relative(source):
        return (
            combined["systematics"]["sources"][source]["errors"].get("ratios.R0", 0)
            / ratio["value"]
        )

    assert ratio["value"] == pytest.approx(above["value"] / below["value"])
    assert (ratio["predicted"], ratio["generated"]) == (0.4, pytest.approx(0.12 / 0.13568))
    assert ratio["stat"] / ratio["value"] == pytest.approx(
        np.hypot(*(result["stat"] / result["value"] for result in (above, below))), rel=0.03
    )
    assert ratio["tag_stat"] / ratio["value"] < 0.2 * above["tag_stat"] / above["value"]
    assert relative("omega_decay") == pytest.approx(0, abs=1e-12)
    # Both have the same tags, in shares that differ by a percent. Each has 0.5% from them.
    assert relative("tag_yields") < 0.05 * 0.005
    assert relative("pi0_reconstruction") == pytest.approx(0.007, rel=0.02)  # two π0 against one


def test_one_variation_runs_in_every_signal(folder):
    target = "results/d_kpiomega/variations/eta_veto_up/result.json"
    counting(folder, target)
    results = read_json(folder / target)["results"]
    below, above = (result["value"] for result in results["branching_fractions"].values())

    assert results["ratios"]["R0"]["value"] == pytest.approx(above / below)
    assert results["ratios"]["R0"]["shift"] != 0


def test_the_rare_decay_is_found_and_the_search_gives_a_limit(summary):
    combined, search = summary("ds_rare_ee"), summary("ds_rare_ee/k_pi0_ee")
    found, limit = combined["branching_fractions"]["pi_phi"], combined["limits"]["k_pi0_ee"]

    assert combined["closure"]["branching_fractions"]["probability"] > 0.001
    assert -0.1 * found["value"] < found["lower"] < 0 < -found["lower"] < found["upper"]
    assert combined["signals"]["pi_phi"]["significance"] > 10
    assert combined["from_printed_inputs"]["pi_phi"]["value"] == pytest.approx(1.176e-5, abs=1e-8)
    assert (limit["confidence"], list(combined["branching_fractions"])) == (0.9, ["pi_phi"])
    assert limit["value"] > limit["without_systematics"] > 2.3 * search["sensitivity"]
    assert list(limit["expected"].values()) == sorted(limit["expected"].values())
    assert (
        limit["systematic"]
        > search["systematics"]["sources"]["hadron_model"]["errors"]["sensitivities.k_pi0_ee"]
        / search["sensitivity"]
        > 0
    )


def test_the_yield_toys_have_unit_pulls(summary):
    pulls = summary("d_kpiomega")["pulls"] | summary("ds_rare_ee")["pulls"]

    assert len(pulls) == 4
    for name, pull in pulls.items():
        assert (pull["toys"], pull["failed"]) == (60, 0), name
        assert pull["mean"] == pytest.approx(0, abs=3.5 / np.sqrt(60)), name
        assert pull["width"] == pytest.approx(1, abs=3.5 / np.sqrt(120)), name


def test_every_kind_of_plot_is_made_and_a_second_run_has_nothing_to_do(folder):
    names = {path.name for path in folder.glob("results/*/*/plots/*/*.png")}
    done = counting(folder)

    assert {
        "limit.png",
        "scan_ds_star_windows.png",
        "dalitz_reweighting.png",
        "yield_pulls.png",
        "double_tags_data_cp_even.png",
        "distributions.png",
        "planes.png",
        "sidebands.png",
    } < names
    assert "Nothing to be done" in done.stdout + done.stderr


def test_a_blind_search_gives_only_its_expected_limit(folder, summary, tmp_path):
    copy, results = shutil.copytree(folder, tmp_path / "copy"), "results/ds_rare_ee"
    (copy / "c.yaml").write_text("analyses: {ds_rare_ee: {signals: {k_pi0_ee: {blind: true}}}}")
    counting(copy, "ds_rare_ee", configs=[copy / "c.yaml"])
    shown, true = read_json(copy / results / "summary.json"), summary("ds_rare_ee")
    limit = shown["limits"]["k_pi0_ee"]

    assert limit["value"] is None
    assert limit["expected"] == pytest.approx(true["limits"]["k_pi0_ee"]["expected"])
    assert "significance" not in shown["signals"]["k_pi0_ee"]
    assert shown["branching_fractions"] == true["branching_fractions"]
    assert not (copy / results / "k_pi0_ee/plots/results/limit.png").exists()
    for path in (copy / results / "k_pi0_ee").rglob("*.json"):
        assert "delta_nll" not in path.read_text(), path


NTUPLES = """
analyses:
  ds_rare_ee:
    signals:
      pi_phi:
        branching: {pairs: {4.178: 294000, 4.226: 130000}}
        ntuples:
          data: &data
            files: data.root
            single_tags: &rows
              tree: ee
              charge: charge
              weight: weight
              daughters:
                - {px: sig1_px, py: sig1_py, pz: sig1_pz, e: sig1_e}
                - {px: sig2_px, py: sig2_py, pz: sig2_pz, e: sig2_e}
                - {px: sig3_px, py: sig3_py, pz: sig3_pz, e: sig3_e}
              columns: &columns
                {run: run, event: event, energy: energy, mode: 0, sig_mass: sig_mass,
                 sig_mrec: sig_mrec, sig_delta_m: sig_delta_m,
                 sig_conversion_radius: sig_conversion_radius,
                 sig_partner_flight: sig_partner_flight}
          inclusive_mc: &mc
            files: inclusive_mc.root
            single_tags:
              <<: *rows
              columns: {<<: *columns, sig_matched: sig_matched, sig_generated: sig_generated}
            generated: {tree: all, columns: {energy: energy, mode: 0, count: count}}
          signal_mc: {<<: *mc, files: signal_mc.root}
          background_mc: {cross-feed: {<<: *mc, files: signal_mc.root}}
        yields: {untagged: {peaking: {self_cross_feed: {sample: cross-feed}}}}
"""


def test_ntuples_without_tags_give_the_toys_numbers(folder, summary, tmp_path):
    for sample in SAMPLES:
        (source,) = (folder / "results/ds_rare_ee/pi_phi/candidates" / sample).iterdir()
        with uproot.open(source) as ours, uproot.recreate(tmp_path / f"{sample}.root") as theirs:
            for old, new in {"single_tags": "ee", "generated": "all"}.items():
                if old in ours:
                    theirs.mktree(new, ours[old].arrays(library="np"))
    (tmp_path / "mine.yaml").write_text(NTUPLES)
    counting(tmp_path, "results/ds_rare_ee/pi_phi/summary.json", configs=[tmp_path / "mine.yaml"])
    imported = read_json(tmp_path / "results/ds_rare_ee/pi_phi/summary.json")
    expected = summary("ds_rare_ee/pi_phi")["branching_fractions"]["pi_phi"]
    del expected["generated"]

    assert imported["data"] == "user"
    assert imported["branching_fractions"]["pi_phi"] == pytest.approx(expected, rel=1e-5)
