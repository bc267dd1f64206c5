"""Fits that a config names, on made-up ntuples whose truth is known."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import uproot
import yaml

import charmtag
import made_up
from charmtag.amplitude.fitting.stored import read_result, read_samples
from charmtag.branching.derived import fitted_results
from charmtag.branching.settings import Limit
from charmtag.core.errors import InputError
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variations import plan_of
from charmtag.results.branching_fraction import BranchingResults
from charmtag.steps.named_fit import FitByName
from charmtag.steps.sweights import WriteSWeights
from charmtag.systematics.limits import limit_of
from helpers import ROOT, read_json, run_in

TRUTH = made_up.FRACTIONS[made_up.K_PI]
# Under another name, the first tag is no longer the signal's own decay.
TWO_TAGS = {
    "tag_modes": {"k_pi": {"id": made_up.K_PI, "decay": "anti-D0 -> K+ pi+ pi- pi-"}},
    "cuts": {"best": {"per": ["charge"]}},
    "ntuples": {
        "signal_mc": {"generated_per": "decay", "generated_counts": {"3.773": {"k_pi": 40_000}}}
    },
}
BY_TAG = {"like": "double_tags", "categories": "tag", "branching_fraction": True}
PEAK = {"shape": "gaussian", "sample": None, "parameters": {"mean": {"shared": "mass"}}}
HALVES = {"plus": "charge > 0", "minus": "charge < 0"}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    return made_up.new_folder(tmp_path_factory.mktemp("named"))


@pytest.fixture(autouse=True)
def folder(written, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(written, tmp_path / "copy"))
    return Path.cwd()


def test_a_simultaneous_fit_gives_the_branching_fraction_with_its_systematics(folder):
    fits = {
        "by_tag": BY_TAG | {"limit": {"method": "cls"}, "toys": 20},
        "halves": {"like": "double_tags", "categories": HALVES, "signal": PEAK}
        | {"intervals": ["mass"], "sweighted": {"order": "rank"}},
    }
    rebinned = {"variations": {"fine": {"yields": {"double_tags": {"bins": 80}}}}}
    changes = TWO_TAGS | {"fits": fits, "systematics": {"pid": {"quoted": 0.02}, "bins": rebinned}}
    (folder / "c.yaml").write_text(yaml.safe_dump({"analyses": {"mine": changes}}))
    run_in(folder, "snakemake", "--cores", "3", "--configfile", "c.yaml")
    summary = read_json(folder / "results/mine/summary.json")
    rate, summed = (
        summary["simultaneous_branching_fractions"]["by_tag"],
        summary["branching_fractions"]["mine"],
    )
    mass, yields = summary["fit_parameters"]["halves.mass"], summary["fit_yields"]
    table = uproot.open(folder / "results/mine/sweights/halves.root")["sweights"].arrays(
        library="np"
    )

    assert abs(rate["value"] - TRUTH) < 3 * np.hypot(rate["stat"], rate["tag_stat"]) < 0.1 * TRUTH
    assert rate["value"] == pytest.approx(summed["value"], abs=0.1 * summed["stat"])
    assert rate["syst"] / rate["value"] == pytest.approx(0.02, rel=0.02)
    limit = summary["simultaneous_limits"]["by_tag"]["value"]
    assert limit == pytest.approx(rate["value"] + 1.28 * rate["stat"], abs=0.2 * rate["stat"])
    assert abs(mass["value"] - made_up.PEAK) < 3 * mass["upper"] < 1e-4
    assert table["sweight"][table["charge"] > 0].sum() == pytest.approx(
        yields["halves.plus.signal"]["value"], rel=0.01
    )
    assert "| by_tag | < 31 at 90% CL |" in (folder / "results/mine/tables.md").read_text("utf-8")
    assert "Parameters of the fit “halves”" in (folder / "results/report/index.html").read_text(
        "utf-8"
    )
    assert 0 < table["order"].max() < 1
    assert "by_tag.branching_fraction" in summary["fit_pull_widths"]
    assert (
        "simultaneous_branching_fractions"
        in (folder / "results/exports/csv/results.csv").read_text()
    )
    assert (folder / "results/mine/plots/yields/halves_data.png").is_file()


def test_a_cls_limit_on_a_large_branching_fraction_lies_where_a_gaussian_puts_it():
    limit = {"branching": {"limit": {"method": "cls"}}}
    found = BranchingResults.model_validate(made_up.measured(**TWO_TAGS | limit))
    rate = found.branching_fraction

    for systematic in (0, 0.02):
        error = np.hypot(rate.stat, systematic * rate.value)
        assert limit_of(found, Limit(method="cls"), systematic) == pytest.approx(
            rate.value + 1.28 * error, abs=0.1 * error
        )


def test_a_consistency_check_leaves_the_named_fits_alone(folder):
    changes = TWO_TAGS | {"fits": {"by_tag": BY_TAG}, "checks": {"tags": {"split": "tag"}}}
    signal = Pipeline(load_project(folder, (), {"analyses": {"mine": changes}})).signals["mine"]

    assert plan_of(signal, "tags_k_pi").labels == ["fit_yields double_tags", "branching"]


def test_a_failed_fit_feeds_no_summary():
    twin = {"peaking": {"twin": {"shape": "same_as:signal", "size": "floating"}}}
    made_up.measured(fits={"bad": {"like": "double_tags"} | twin})
    path = Path("results/mine/yields/bad.json")

    assert read_json(path)["fits"][0]["plots"]
    with pytest.raises(charmtag.FitError, match=r"fits.bad: .*twin.yield"):
        fitted_results([], [path])


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        ({"like": "double_tag"}, r"like: unknown yield fit 'double_tag'; did you mean"),
        ({"categories": "tags"}, r"categories: unknown split 'tags'; did you mean 'tag'"),
        ({"categories": {"a": "mode ==="}}, r"categories.a.keep: "),
        ({"categories": {"a": "nothing > 1"}}, r"categories.a: in the double_tags of data"),
        ({"categories": {"a": "charge > 0", "b": "rank > 0.5"}}, r"categories a and b share"),
        ({"categories": "tag", "limit": {}}, r"limit: each category has its own signal"),
        ({"categories": {"a": {"keep": "true", "factor": 2}, "b": "false"}}, r"a factor, or none"),
        (BY_TAG | {"keep": "rank > 0.1"}, r"its keep must be that of yields.double_tags"),
        ({"intervals": ["signal.sigma"]}, r"fits.one: 'signal.sigma' is no floating parameter"),
    ],
)
def test_a_bad_fit_is_named(fit, message):
    with pytest.raises(InputError, match=message):
        made_up.measured(**TWO_TAGS, fits={"one": {"like": "double_tags"} | fit})


def test_a_blind_analysis_leaves_out_the_fits_of_its_signal(folder, capsys):
    fits = {kind[:-1]: {"like": kind} for kind in ("single_tags", "double_tags")}
    project = load_project(folder, (), {"analyses": {"mine": {"blind": "x", "fits": fits}}})

    assert [job.fit for job in FitByName.jobs(Pipeline(project).signals["mine"])] == ["single_tag"]
    with pytest.raises(InputError, match="could show the blind signal; lift blind first"):
        WriteSWeights(Pipeline(project).signals["mine"], "double_tag").job()
    assert "fits.double_tag: it could show the blind signal" in capsys.readouterr().err


def test_an_amplitude_fit_takes_the_sweights_of_a_named_fit(folder, rng):
    model = charmtag.load_model(ROOT / "config/models/dp_kskspi.yaml")

    def write(name, signal, background=0):
        momenta = [charmtag.generate(model, signal, flat=not background)]
        momenta += [charmtag.generate(model, background, 1, flat=True)] if background else []
        masses = np.append(rng.normal(1.87, 0.004, signal), rng.uniform(1.84, 1.9, background))
        made_up.write(
            folder / f"ntuples/{name}.root", {"T": {"m": masses, "p": np.vstack(momenta)}}
        )

    write("some", 3000, 6000)
    write("flat", 100_000)
    daughters = [
        dict(zip(["e", "px", "py", "pz"], [f"p[{n}][{k}]" for k in range(4)], strict=True))
        for n in range(3)
    ]
    columns = {"run": 1, "event": "Entry$", "energy": 3.773, "mode": 0, "m": "m"}
    rows = {"single_tags": {"tree": "T", "charge": 1, "columns": columns, "daughters": daughters}}
    peak = {"selection": "all", "variable": "m", "range": [1.84, 1.9], "chebyshev": 1}
    analysis = {
        "signal": model.decay,
        "energy_groups": {"all": [3.773]},
        "ntuples": {
            "data": rows | {"files": "ntuples/some.root"},
            "signal_mc": rows | {"files": "ntuples/flat.root"},
        },
        "selections": {"all": {"table": "single_tags"}},
        "fits": {"peak": peak | {"signal": {"shape": "gaussian"}}},
        "amplitude": {
            "model": {"from": "config/models/dp_kskspi.yaml"},
            "momenta": "sig",
            "starts": 2,
            "phase_space_events": 200_000,
            "sample": {"selection": "all", "sweights": "peak"},
            "goodness": {"masses": [[1, 2], [1, 3]]},
        },
    }
    (folder / "config/config.yaml").write_text(yaml.safe_dump({"analyses": {"mine": analysis}}))
    made_up.run_stages()
    (sample,) = read_samples(Path("results/mine/amplitude/samples.npz"))
    fractions = read_result(Path("results/mine/amplitude/fit.json")).quoted().as_json()["fractions"]

    assert sample.data_weights.sum() == pytest.approx(3000, rel=0.07)
    assert sample.weight_modes.shape[:2] == (len(sample.data), 2)
    for name, true in charmtag.fractions(model, 200_000)["fractions"].items():
        assert abs(fractions[name]["value"] - true["value"]) < 3.5 * fractions[name]["stat"] < 0.1
