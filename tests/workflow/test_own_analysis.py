"""An analysis that is none of the examples, from ntuples whose truth is known."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import uproot
import yaml

import made_up
from charmtag.core.errors import InputError
from charmtag.formats.results import read_tables
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.steps.summary import Summarise
from helpers import read_json, run_in
from made_up import FRACTIONS, K_PI, measured, new_folder

TRUTH = FRACTIONS[K_PI]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    return new_folder(tmp_path_factory.mktemp("made_up"))


@pytest.fixture(autouse=True)
def folder(written, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(written, tmp_path / "copy"))
    return Path.cwd()


def assert_true(result, truth=TRUTH):
    error = np.linalg.norm([result.get(key, 0) for key in ("stat", "tag_stat", "mc_stat")])
    assert abs(result["value"] - truth) < 3 * error < 0.15 * truth


def counts(sample, **numbers):
    return {sample: {"generated_counts": {"3.773": numbers}}}


@pytest.mark.parametrize("per", [[], ["charge"]], ids=["once an event", "once a tag"])
@pytest.mark.parametrize("tags", [["k_pi"], ["k_pi", "k_pi_pi0"]])
def test_a_signal_that_is_its_own_tag(tags, per):
    assert_true(measured(tags=tags, cuts={"best": {"per": per}})["branching_fraction"])


def test_an_event_that_counts_twice_is_no_more_precise():
    once, twice = (
        measured(tags=["k_pi"], cuts={"best": {"per": per}})["branching_fraction"]
        for per in ([], ["charge"])
    )
    events, share = 20_000, 0.7**2

    assert twice == pytest.approx(once, rel=0.01)
    assert once["stat"] / once["value"] == pytest.approx(
        (40_000 * 0.3**2 * share) ** -0.5, rel=0.05
    )
    assert once["mc_stat"] / once["value"] > np.sqrt((1 - share) / (events * share))


def test_generated_counts_are_of_decays_unless_they_say_otherwise(capsys):
    by_event = measured()["branching_fraction"]
    assert "also the tag" not in capsys.readouterr().err
    decays = counts("signal_mc", k_pi=40_000)
    decays["signal_mc"]["generated_per"] = None

    assert measured(ntuples=decays)["branching_fraction"] == pytest.approx(by_event)
    assert "signal is also the tag k_pi, " in capsys.readouterr().err


def test_checks_see_neither_a_tag_asymmetry_nor_a_fixed_peak(tmp_path):
    folder = new_folder(tmp_path / "asymmetric", 100_000, tag_losses=(0.3, 0), look_alikes=0.05)
    peak = {"peaking": {"look_alike": {"keep": "!sig_matched", "size": "fixed"}}}
    change = {"tags": ["k_pi_pi0"], "checks": {"by_charge": {"split": "charge"}}}
    by_tag = {"checks": {"by_tag": {"split": "tag"}}, "yields": {"double_tags": peak}}
    by_tag["ntuples"] = {"data": {"files": "ntuples/symmetric.root"}}
    made_up.write_data(folder / "ntuples/symmetric.root", 2, 100_000, look_alikes=0.05)
    made_up.write_data(folder / "ntuples/data.root", 1, 100_000, tag_losses=(0.3, 0))
    mine = yaml.safe_load((folder / "config/config.yaml").read_text())["analyses"]["mine"]
    (folder / "config/mine.yaml").write_text(yaml.safe_dump(mine))
    both = {"mine": {"from": "mine.yaml"} | change, "peaking": {"from": "mine.yaml"} | by_tag}
    (folder / "config/config.yaml").write_text(yaml.safe_dump({"analyses": both}))
    run_in(folder, "snakemake", *(f"results/{name}/summary.json" for name in both), "--cores", "2")

    for name, check in (("mine", "by_charge"), ("peaking", "by_tag")):
        found = read_json(folder / f"results/{name}/summary.json")["checks"][check]
        assert found["probability"] > 0.003
        assert len(found["parts"]) == 2
        for part in found["parts"].values():
            assert_true(part)


def test_a_check_that_cannot_split_says_so(capsys):
    table = {
        "all": {tag: {"count": [1e4, 1e2], "efficiency": [0.5, 0]} for tag in made_up.SIGNAL_MC}
    }
    check = {"checks": {"sign": {"split": "charge"}}}
    given = {"branching": {"tag_table": table}, "yields": {"single_tags": None}}
    load_project(Path(), (), {"analyses": {"mine": check | given}})

    assert "checks.sign: branching.tag_table is not split by charge" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"checks\.sign: there is nothing to compare"):
        measured(signal="D0 -> K+ K-", tags=["k_k"], **check)


def weights(sample, weight):
    return {sample: {table: {"weight": weight} for table in ("single_tags", "double_tags")}}


@pytest.mark.parametrize(
    ("ntuples", "message"),
    [
        (
            counts("signal_mc", k_pi_pi0=2000),
            r"signal_mc: the efficiency of k_pi_pi0 at 3.773 GeV is 2\d\d%",
        ),
        (counts("signal_mc", k_pi=5000, k_pi_pi0=7000), r"the signal's efficiency is 1\d\d%"),
        (counts("signal_mc", k_pi=2e5, k_pi_pi0=2e5), r"branching fraction would be \d\d\d%"),
        (
            weights("inclusive_mc", 4),
            "inclusive_mc: the efficiency of the single tag k_pi in all is 2",
        ),
        *(
            (weights(sample, weight), f"the weights of {sample} add up to 0 or less")
            for sample, weight in [("data", 0), ("inclusive_mc", -1), ("signal_mc", 0)]
        ),
        (
            {"data": {"files": "ntuples/*.root"}},
            "inclusive.root holds the same events as .* of data",
        ),
    ],
)
def test_impossible_input_stops_the_run(ntuples, message):
    with pytest.raises(InputError, match=message):
        measured(ntuples=ntuples)


def test_an_intermediate_branching_fraction_above_one_is_refused():
    from charmtag.branching.derived import with_intermediates
    from charmtag.branching.settings import Branching
    from charmtag.results.quantity import Quantity

    settings = Branching(subdecays=1, intermediate={"phi": {"fraction": "a", "subdecays": 0.005}})
    with pytest.raises(
        InputError, match=r"intermediate\.phi: the branching fraction would be 500%"
    ):
        with_intermediates("all", Quantity(0.05, stat=0.001), {"a": Quantity(0.5)}, settings)


@pytest.mark.parametrize(
    ("repeat", "message"),
    [
        (lambda path: shutil.copy("ntuples/data.root", path), "holds the same events as"),
        (lambda path: made_up.write_data(path, 1), "repeats events of"),  # a job that ran twice
    ],
)
def test_a_files_events_count_once(repeat, message):
    repeat(Path("ntuples/data_again.root"))

    with pytest.raises(InputError, match=f"data_again.root {message} ntuples/data.root"):
        measured()


def merge(path, *parts):
    """Join files as hadd does."""
    trees = {
        name: uproot.concatenate([f"{part}:{name}" for part in parts], library="np")
        for name in ("ST", "DT")
    }
    made_up.write(Path(path), trees)


def selected_data():
    tables = read_tables(Path("results/mine/selected/data.npz"))
    return {
        name: sorted(table["tag_mbc" if name == "single_tags" else "sig_mbc"])
        for name, table in tables.items()
    }


def test_merged_jobs_give_what_their_own_files_give(capsys):
    made_up.write_data(Path("ntuples/data_2.root"), 2)
    merge("ntuples/merged.root", "ntuples/data.root", "ntuples/data_2.root")
    linked = {"cuts": {"one": {"best": "abs(tag_mbc - 1.865)"}, "its": {"among": "single_tags"}}}
    linked["selections"] = {
        "single_tags": {"cuts": ["one"]},
        "double_tags": {"cuts": ["its", "best"]},
    }
    tables = {name: {"columns": {"tag_candidate": 0}} for name in ("single_tags", "double_tags")}

    def run(**data):
        samples = dict.fromkeys(("inclusive_mc", "signal_mc"), tables) | {"data": tables | data}
        measured(ntuples=samples, **linked)
        return selected_data(), capsys.readouterr().err

    (apart, quiet), (merged, warned) = run(), run(files="ntuples/merged.root")
    as_one, _ = run(files="ntuples/merged.root", merged_jobs=False)

    assert merged == apart
    assert "merged.root: run and event numbers come back" in warned and "come back" not in quiet
    assert len(as_one["single_tags"]) < 0.8 * len(apart["single_tags"])


def test_one_job_twice_in_a_merged_file_is_refused():
    merge("ntuples/twice.root", "ntuples/data.root", "ntuples/data.root")

    with pytest.raises(InputError, match=r"twice\.root holds a job's events twice"):
        measured(ntuples={"data": {"files": "ntuples/twice.root"}})


def rearranged(order):
    with uproot.open("ntuples/data.root") as file:
        trees = {name: file[name].arrays(library="np") for name in ("ST", "DT")}
    for name, columns in trees.items():
        trees[name] = {key: values[order(columns)] for key, values in columns.items()}
    made_up.write(Path("ntuples/data.root"), trees)


@pytest.mark.parametrize("key", ["mode", "charm", "mBC"])
def test_sorted_rows_are_no_merged_jobs(key, capsys):
    measured()
    before = selected_data()
    rearranged(lambda tree: np.argsort(tree[key], kind="stable"))
    measured()

    assert selected_data() == before
    assert "warning" not in capsys.readouterr().err


def test_numbers_that_tell_no_events_apart_are_named(capsys):
    for event, warning in [
        ("evt % 1000 * 7919 % 1000 * (rank > 0)", "come back in no order"),
        (0, "are of one event"),
    ]:
        change = {"data": {"double_tags": {"columns": {"event": event}}}}
        measured(ntuples=change, selections={"double_tags": {"cuts": []}})
        assert warning in capsys.readouterr().err


def test_jobs_that_only_one_tree_shows_are_refused():
    change = {"double_tags": {"columns": {"event": "evt % 20000"}}}

    with pytest.raises(InputError, match="the trees do not show alike where each job starts"):
        measured(ntuples={"data": change})


def test_a_weight_that_is_not_mapped_is_named(capsys):
    with uproot.open("ntuples/data.root") as file:
        trees = {name: file[name].arrays(library="np") for name in ("ST", "DT")}
    made_up.write(
        Path("ntuples/data.root"), trees | {"DT": trees["DT"] | {"sWeight": trees["DT"]["rank"]}}
    )
    measured()

    assert (
        "tree 'DT': double_tags: sWeight may be a weight, but is not used"
        in capsys.readouterr().err
    )


def reversed_keys(tree):
    if isinstance(tree, dict):
        return {key: reversed_keys(value) for key, value in reversed(tree.items())}
    return [*map(reversed_keys, tree)] if isinstance(tree, list) else tree


@pytest.mark.parametrize("name", ["ds_kkpipi0", "dp_kskspi", "d_kpiomega", "ds_rare_ee"])
def test_the_order_of_keys_decides_nothing(project, name, folder):
    (folder / "config/config.yaml").write_text(
        yaml.safe_dump(
            reversed_keys(yaml.safe_load(yaml.dump(as_plain(project.config_of(name))))),
            sort_keys=False,
        )
    )
    turned = load_project(folder)

    for key, analysis in project.signals_of(name).items():
        other, signals = (
            turned.signals[key],
            [Pipeline(version).signals[key] for version in (project, turned)],
        )
        assert other == analysis
        assert list(other.optimised_cuts.items()) == list(analysis.optimised_cuts.items())
        assert len({signal.counted["signal"].regions[0] for signal in signals}) == 1
        assert len({Summarise(signal).settings().summary.largest_study for signal in signals}) == 1
        order = other.reconstruction.fit_order()
        for fit, settings in other.reconstruction.fits.items():
            assert order.index(settings.photon_from or fit) <= order.index(fit)


def as_plain(tree):
    if isinstance(tree, dict):
        return {str(key): as_plain(value) for key, value in tree.items()}
    return [*map(as_plain, tree)] if isinstance(tree, list) else tree


def test_selections_in_a_loop_are_refused():
    loop = {"cuts": {"a": {"among": "double_tags"}}, "selections": {"double_tags": {"cuts": ["a"]}}}

    with pytest.raises(InputError, match="selections: among goes in a loop through double_tags"):
        measured(**loop)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"energy_groups": {"all": [3773]}}, "3773 looks like MeV; write it in GeV, as 3.773"),
        ({"mc_smearing": {"sig_mbc": {"width": 1.5}}}, "mc_smearing.sig_mbc: 1.5 looks like MeV"),
        ({"published": {"reference": "x", "phases": {"a": [45, 3]}}}, "in degrees, write 0.7854"),
    ],
)
def test_mev_and_degrees_in_a_config_are_named(charmtag, folder, change, message):
    (folder / "c.yaml").write_text(yaml.safe_dump({"analyses": {"mine": change}}))
    options = ["--directory", folder, "--configfile", folder / "c.yaml"]

    assert message in charmtag("check", *options, status=2 * ("energy_groups" in change))[1]
