"""A semileptonic analysis that none of the examples is, from ntuples and by config alone."""

import shutil

import numpy as np
import pytest
import yaml
from hepdata_validator.full_submission_validator import FullSubmissionValidator
from scipy.stats import chi2

import semileptonic_ntuples as ntuples
from charmtag.core.errors import InputError
from charmtag.pipeline.loading import project_from
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variations import check_variations_in_use
from charmtag.settings.documents import overlay
from helpers import ROOT, TESTS, read_json, run_in

F_PLUS_V, PARENTS = 0.1435, 2_400_000 / 0.6
EDGES = [-0.1, 0.4, 0.8, 1.3, 1.9, 3.1]


def q2_of(decays):
    pair = decays[:, 1] + decays[:, 2]
    return ntuples.dot(pair, pair)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("pilnu"), np.random.default_rng(1)
    config = (TESTS / "semileptonic_ntuples.yaml").read_text()
    for name, mass in ntuples.LEPTONS.items():
        count = rng.poisson(PARENTS * ntuples.branching_fraction(mass, F_PLUS_V))
        data = ntuples.decays(count, mass, ntuples.ALPHA, rng)
        ntuples.write(folder / f"{name}_data.root", data, mass, rng, is_mc=False, background=2000)
        mc = ntuples.decays(100_000, mass, 0.0, rng)
        ntuples.write(folder / f"{name}_mc.root", mc, mass, rng, is_mc=True)
    muons = np.histogram(q2_of(mc), EDGES)[0].tolist()
    config = config.replace("generated_counts: []", f"generated_counts: {muons}")
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(config)
    shutil.copy(ROOT / "resources/templates/Snakefile.in", folder / "Snakefile")
    return folder


@pytest.fixture(scope="module")
def results(written):
    run_in(written, "snakemake", "--cores", "2")
    return written / "results"


@pytest.mark.parametrize("lepton", ["e", "mu"])
def test_the_partial_rates_are_the_generated_ones(results, lepton):
    summary = read_json(results / f"pilnu/{lepton}/summary.json")
    rng = np.random.default_rng(2)
    decays, weights = ntuples.weighted_decays(10**6, ntuples.LEPTONS[lepton], ntuples.ALPHA, rng)
    true = np.histogram(q2_of(decays), EDGES, weights=weights)[0] / len(weights)

    rates = np.array([rate["value"] for rate in summary["partial_rates"].values()])
    miss = rates - true * F_PLUS_V**2 * 1e-9 / ntuples.HBAR
    covariance = np.array(summary["binned"]["q2"]["covariances"]["stat"])

    assert chi2.sf(miss @ np.linalg.solve(covariance, miss), 5) > 0.001
    assert np.all(np.diag(covariance, 1) < 0)  # as migration makes neighbours
    assert np.all(np.sqrt(covariance.diagonal()) < 0.07 * rates)


def test_both_leptons_give_one_form_factor(results):
    joint, alone = (read_json(results / f"pilnu/{part}summary.json") for part in ("", "e/"))
    size, alpha = (joint["form_factors"][f"both_{name}"] for name in ("f_plus_V", "alpha"))

    assert abs(size["value"] - F_PLUS_V) < 3.3 * size["stat"]
    assert abs(alpha["value"] - ntuples.ALPHA) < 3.3 * alpha["stat"]
    assert size["stat"] < 0.8 * alone["form_factors"]["modified_f_plus_V"]["stat"]
    assert joint["form_factor_fits"]["both"]["goodness"]["ndof"] == 8
    # The rate goes with the square.
    tracking = joint["systematics"]["sources"]["pion_tracking"]["errors"]
    assert tracking["form_factors.both_f_plus_V"] == pytest.approx(0.005 * size["value"], rel=0.02)
    f_plus = joint["derived"]["f_plus"]
    assert f_plus["value"] == pytest.approx(size["value"] / 0.2249)
    assert f_plus["syst"] / f_plus["value"] == pytest.approx(
        np.hypot(size["syst"] / size["value"], 0.0007 / 0.2249), rel=1e-4
    )


def test_what_the_leptons_share_cancels_in_their_ratios(results):
    joint = read_json(results / "pilnu/summary.json")
    sources, ratio = joint["systematics"]["sources"], joint["derived"]["ratio"]

    for error in ("value", "stat", "mc_stat", "syst"):
        assert ratio[error] == pytest.approx(joint["ratios"]["universality"][error], rel=0.03)
    for key in ("ratio", "ratio_in_q2_1", "ratio_in_q2_5"):
        errors = {name: found["errors"].get(f"derived.{key}", 0) for name, found in sources.items()}
        assert errors["pion_tracking"] + errors["lifetime"] < 1e-8
        assert joint["derived"][key].get("tag_stat", 0) < 1e-8
        relative = errors["lepton_identification"] / joint["derived"][key]["value"]
        assert relative == pytest.approx(0.005 * np.sqrt(2), rel=1e-4)


def test_hepdata_gets_the_bins_and_their_covariances(results):
    folder = results / "exports/hepdata/pilnu"
    rates, covariance = (
        yaml.safe_load(min(folder.glob(f"*_{name}_q2.yaml")).read_text())
        for name in ("partial_rates", "syst_covariance")
    )

    assert FullSubmissionValidator().validate(directory=str(folder))
    assert rates["independent_variables"][0]["values"][1] == {"low": 0.4, "high": 0.8}
    assert len(covariance["dependent_variables"][0]["values"]) == 25
    assert (results / "pilnu/e/plots/results/rates_q2.png").is_file()
    assert "joint fit “both”" in (results / "report/index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("binned: {q2: {edges: [0, 2, 1]}}", r"binned.q2.edges: they must rise"),
        ("binned: {q2: {edges: [0, 1, 3.5, 4]}}", r"modified.rates: q² runs from"),
        ("binned: {q2: {fit: {gausians: 1}}}", r"binned.q2.fit.gausians: .*gaussians"),
        ("binned: {q2: {fit: {keep: q2 > 1}}}", r"binned.q2.fit.keep: the bins must count"),
        ("binned: {q2: {generated_with: null}}", r"binned.q2: give generated_counts"),
        ("binned: {q2: {true_variable: q2}}", r"true_variable: write it with true1"),
        ("binned: {q2: {variable: q3}}", r"binned.q2.variable: .*'q3' is missing"),
        ("form_factors: {modified: {rates: q}}", r"modified.rates: unknown binning"),
        ("derived: {x: branching_fraction / Vud}", r"derived.x: unknown constant"),
        ("constants: {lifetime: 410.3}", r"constants.lifetime: give it in seconds"),
        ("systematics: {a: {variations: {b: {binned: {q2: {edges: [0, 1, 3]}}}}}}", "other bins"),
        ("systematics: {a: {variations: {b: {constants: {V: 1}}}}}", "constants holds for all"),
        ("ntuples: {data: {double_tags: {recoil: {tag: D}}}}", r"recoil.tag: unknown vector"),
        ("ntuples: {data: {double_tags: {daughters: []}}}", r"daughters: list only pi- e\+"),
    ],
)
def test_a_mistake_is_refused_before_any_job(written, monkeypatch, change, message):
    monkeypatch.chdir(written)
    config = yaml.safe_load((written / "config/config.yaml").read_text())
    changes = {"analyses": {"pilnu": {"signals": {"e": yaml.safe_load(change)}}}}

    with pytest.raises(InputError, match=message):
        check_variations_in_use(Pipeline(project_from(overlay(config, changes), "config.yaml", [])))
