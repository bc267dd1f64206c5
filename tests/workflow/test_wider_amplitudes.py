"""Amplitude fits that none of the examples is, from ntuples to the report."""

import numpy as np
import pytest
import uproot
import yaml

import charmtag
from charmtag.core.errors import InputError
from charmtag.pipeline.loading import load_project
from charmtag.settings.documents import overlay
from helpers import ROOT, read_json, snakemake
from wider_models import LAMBDA_PI_PI, model_of, three_pions

# The Ds violates CP, and shares its spline and its ρ–ω mixing with the D+.
DS = overlay(three_pions(5), {"amplitudes": {"rho": {"cp_violation": {"phase": 0.3}}}})
DP = yaml.safe_load(yaml.safe_dump(three_pions(5)).replace("D_s+", "D+"))
MODELS, EVENTS = {"ds": DS, "dp": DP, "lc": LAMBDA_PI_PI}, 2000
PARTS = ("e", "px", "py", "pz")


def write_ntuple(path, by_charge, sideband=0):
    """The last `sideband` events of each charge lie in the sidebands."""
    events = np.concatenate([p4 * [1, q, q, q] for q, p4 in by_charge.items()])
    rows = np.arange(len(events))
    columns = {"charge": np.repeat([*by_charge], len(rows) // 2), "event": rows}
    columns["side"] = (rows % (len(rows) // 2) >= len(rows) // 2 - sideband).astype(int)
    for number, p4 in enumerate(events.transpose(1, 2, 0), 1):
        columns |= {f"{part}{number}": x for part, x in zip(PARTS, p4, strict=True)}
    with uproot.recreate(path) as file:
        file["events"] = columns


def analysis(name, tree):
    count = len(tree["decay"].split()) - 2
    layout = {
        "charge": "charge",
        "columns": {"run": 1, "event": "event", "energy": 4.6, "mode": 0, "side": "side"},
        "daughters": [{part: f"{part}{n + 1}" for part in PARTS} for n in range(count)],
    }
    masses = {"masses": [[1, 2], [2, 3]] if count == 3 else [[3, 4], [1, 2, 3]]}
    return {
        "signal": tree["decay"],
        "energy_groups": {"all": [4.6]},
        "ntuples": {
            sample: {"files": f"{name}_{sample}.root", "single_tags": layout}
            for sample in ("data", "signal_mc")
        },
        "selections": {"events": {"table": "single_tags"}},
        "amplitude": {
            "model": tree,
            "momenta": "sig",
            "starts": 2,
            "variation_starts": 0,
            "phase_space_events": 100_000,
            "sample": {"selection": "events", "keep": "side == 0", "purity": 0.9},
            "background": masses | {"sidebands": "side == 1"},
            "goodness": masses,
            "model_building": {"starts": 0},
        },
    }


def config():
    radius = {"vary": {"amplitude": {"model": {"barrier": {"radius": 1.5}}}}}
    more = {
        "ds": {
            "amplitude": {"together_with": ["dp"], "intervals": ["cp_phases.rho"]},
            "toys": {"few": {"toys": 10}},
            "systematics": {"radius": radius},
        },
        "lc": {"systematics": {"radius": radius}},
    }
    analyses = {k: overlay(analysis(k, tree), more.get(k, {})) for k, tree in MODELS.items()}
    examples = dict.fromkeys(["ds_kkpipi0", "ds_kskpipi", "dp_kskspi"])
    return {"variations": "all", "analyses": examples | analyses}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wider")
    for name, tree in MODELS.items():
        model, data, mc = model_of(tree), {}, {}
        for seed, charge in enumerate((1, -1)):
            signal = charmtag.generate(model, EVENTS * 9 // 10, seed, charge=charge)
            flat = charmtag.generate(model, EVENTS * 6 // 10, seed, flat=True)
            data[charge] = np.concatenate([signal, flat])
            mc[charge] = charmtag.generate(model, 25 * EVENTS, seed + 2, flat=True)
        write_ntuple(folder / f"{name}_data.root", data, EVENTS // 2)
        write_ntuple(folder / f"{name}_signal_mc.root", mc)
    (folder / "mine.yaml").write_text(yaml.safe_dump(config(), sort_keys=False))
    targets = ["all", "results/lc/model_building/lasso.json"]
    snakemake(folder, *targets, configs=[folder / "mine.yaml"])
    return folder / "results"


def pull(quantity, truth):
    return (quantity["value"] - truth) / np.hypot(quantity["stat"], quantity["mc_stat"])


def test_two_decays_share_a_spline_and_one_violates_cp(results):
    ds, dp = (read_json(results / name / "summary.json") for name in ("ds", "dp"))
    true = DS["resonances"]["S"]["terms"]["knot2"]

    for kind in ("magnitudes", "phases"):
        assert abs(pull(ds[kind]["S.knot2"], true[kind[:-1]])) < 3.5
        for key in ("value", "stat"):
            assert dp[kind]["S.knot2"][key] == pytest.approx(ds[kind]["S.knot2"][key])
    assert abs(pull(ds["cp_phases"]["rho"], 0.3)) < 3.5 < pull(ds["cp_phases"]["rho"], 0)
    assert ds["cp_asymmetries"]["rho"]["syst"] > 0
    assert "cp_phases" not in dp
    assert ds["fit"]["unbinned_goodness"]["probability"] > 1e-3


def test_a_baryon_has_its_asymmetries_and_its_polarisation(results):
    found = read_json(results / "lc/summary.json")
    true = charmtag.fractions(model_of(LAMBDA_PI_PI), 100_000)

    assert abs(pull(found["polarisation"]["y"], LAMBDA_PI_PI["polarisation"]["y"])) < 3.5
    for name, alpha in true["decay_asymmetries"].items():
        if name.startswith("Lambda_c+"):
            assert abs(pull(found["decay_asymmetries"][name], alpha["value"])) < 3.5
    selected = read_json(results / "lc/model_building/lasso.json")["lasso"]["selected"]
    assert selected == list(LAMBDA_PI_PI["amplitudes"])


def test_the_report_shows_all_of_it(results):
    page = (results / "report/index.html").read_text("utf-8")

    for text in ("Decay asymmetries", "CP violation in the phases", "argand", "without bins"):
        assert text in page


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"together_with": ["d"]}, "unknown signal with an amplitude fit 'd'"),
        ({"together_with": ["lc"]}, "shares nothing that floats"),
        ({"model": {"resonances": {"S": {"interpolation": "linear"}}}}, "state it differently"),
    ],
)
def test_partners_that_do_not_fit_together_are_refused(
    results, monkeypatch, tmp_path, change, message
):
    monkeypatch.chdir(results.parent)
    changed = overlay(config(), {"analyses": {"ds": {"amplitude": change}}})
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(changed))

    with pytest.raises(InputError, match=f"together_with.*{message}"):
        load_project(ROOT, [tmp_path / "mine.yaml"])
