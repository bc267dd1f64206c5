"""A blind analysis, beside the same analysis with the blinding lifted."""

import re
import shutil

import numpy as np
import pytest

from charmtag.results.blinding import Blinding
from charmtag.results.quantity import Quantity
from helpers import read_json, snakemake

RESULTS = "results/dp_kskspi"
VARIATION = f"{RESULTS}/variations/narrower/result.json"
CONFIG = """
analyses:
  dp_kskspi:
    blind: BLIND
    systematics:
      mine:
        quick: true
        variations: {narrower: {cuts: {sig_delta_e: {window: [-0.012, 0.012]}}}}
"""


def run(folder, blind, targets=(f"{RESULTS}/summary.json", f"{RESULTS}/fitted_model.yaml")):
    (folder / "c.yaml").write_text(CONFIG.replace("BLIND", blind))
    return snakemake(folder, *targets, configs=[folder / "c.yaml"])


@pytest.fixture(scope="module")
def lifted(toy):
    run(toy, "false")
    return toy


@pytest.fixture(scope="module")
def blind(lifted, tmp_path_factory):
    folder = shutil.copytree(lifted, tmp_path_factory.mktemp("blind") / lifted.name)
    (folder / RESULTS / "amplitude/profiles.json").unlink()  # made before the blinding
    done = run(folder, "until the review", ["dp_kskspi", "report"])
    (folder / "logs/dp_kskspi/terminal.log").write_text(done.stdout + done.stderr)
    return folder


def test_results_are_offset_and_their_relative_errors_are_not(lifted, blind):
    true, shown = (read_json(run / RESULTS / "summary.json") for run in (lifted, blind))
    before, after = (summary["branching_fractions"]["dp_kskspi"] for summary in (true, shown))
    factor = after["value"] / before["value"]
    shifts = [
        read_json(run / VARIATION)["results"]["branching_fractions"]["dp_kskspi"]["shift"]
        for run in (lifted, blind)
    ]

    assert (true["blinded"], shown["blinded"]) == (False, True)
    assert 0.1 <= abs(np.log(factor)) <= 0.4
    assert after == pytest.approx({k: factor * before[k] for k in before if k != "generated"})
    assert shifts[1] == pytest.approx(factor * shifts[0])
    assert shown["phases"]["KpiS"]["syst"] == pytest.approx(true["phases"]["KpiS"]["syst"])
    assert abs(shown["phases"]["KpiS"]["value"] - true["phases"]["KpiS"]["value"]) >= 0.2
    assert shown["tags"] == true["tags"]
    assert not shown["closure"]
    assert "<td>dp_kskspi</td><td>blind</td>" in re.sub(
        r' class="\w+"', "", (blind / "results/report/index.html").read_text("utf-8")
    )
    assert "**Blind:**" in (blind / RESULTS / "tables.md").read_text()


def numbers_in(folder):
    files = [*(folder / RESULTS).rglob("*"), *(folder / "logs/dp_kskspi").rglob("*")]
    texts = (path.read_text() for path in files if path.suffix in (".json", ".yaml", ".md", ".log"))
    found = (re.findall(r"\d+\.\d{3,}(?:e-?\d+)?", text) for text in texts)
    return np.array([float(number) for match in found for number in match])


def test_no_text_file_or_log_holds_a_true_result(lifted, blind):
    true = read_json(lifted / RESULTS / "summary.json")
    kinds = ("branching_fractions", "fractions", "phases", "magnitudes", "parameters")
    secrets = [
        result["value"] for kind in kinds for result in true[kind].values() if "stat" in result
    ]
    secrets += [true["signal_yield"]["value"], true["fit"]["signal_events"]]
    secrets += [true["region_yields"]["signal_region"]["value"]]

    def found(folder):
        numbers = numbers_in(folder)
        return [secret for secret in secrets if np.isclose(numbers, abs(secret), 1e-9, 0).any()]

    assert found(lifted) == secrets
    assert found(blind) == []
    assert list(read_json(blind / RESULTS / "selected/data_cut_flow.json")["selections"]) == [
        "single_tags"
    ]


def test_no_file_holds_the_phrase(blind):
    files = [path for path in blind.rglob("*") if path.is_file() and path.name != "c.yaml"]

    assert any(path.parent.name == "settings" for path in files)
    assert [path for path in files if b"until the review" in path.read_bytes()] == []


def test_no_purity_or_curve_leads_back_to_the_yield(lifted, blind):
    def odds(purity):
        return purity["value"] / (1 - purity["value"])

    true, shown = (read_json(run / RESULTS / "summary.json") for run in (lifted, blind))
    factor = shown["signal_yield"]["value"] / true["signal_yield"]["value"]
    fits = [read_json(run / RESULTS / "yields/purity.json")["fits"][0] for run in (lifted, blind)]
    files = [
        path for path in (blind / RESULTS).rglob("yields/*.json") if path.stem != "single_tags"
    ]
    regions = [
        region
        for path in files
        for fit in read_json(path)["fits"]
        for region in fit["regions"].values()
    ]

    # With the true background, each purity gives the blind yield.
    assert odds(fits[1]["purity"]) == pytest.approx(factor * odds(fits[0]["purity"]))
    assert list(shown["purities"].values()) == [fits[1]["purity"]]
    assert not np.isclose(numbers_in(blind), fits[0]["purity"]["value"], 1e-9, 0).any()
    assert len(regions) > 6 and not any(
        "purity" in region or "in_window" in region for region in regions
    )
    for plots in zip(*(fit["regions"]["signal_region"]["plots"] for fit in fits), strict=True):
        background = np.sum([*plots[1]["components"].values()], axis=0)
        before, after = (np.array(plot["total"], dtype=float) - background for plot in plots)
        tails = np.isfinite(after)
        assert after[tails].sum() == pytest.approx(factor * before[tails].sum())


@pytest.mark.parametrize("kind", ["double_tags", "purity"])
def test_plots_show_the_sidebands_and_not_the_signal_region(lifted, blind, kind):
    true, shown = (
        read_json(run / RESULTS / f"yields/{kind}.json")["fits"][0]["regions"]["signal_region"]
        for run in (lifted, blind)
    )

    for before, after in zip(true["plots"], shown["plots"], strict=True):
        counts, edges = np.array(after["counts"]), np.array(after["edges"])
        hidden = (edges[:-1] >= after["hidden"][0]) & (edges[1:] <= after["hidden"][1])
        assert not counts[hidden].any()
        assert counts[~hidden].tolist() == np.array(before["counts"])[~hidden].tolist()
        assert 0 < counts.sum() < 0.1 * sum(before["counts"])
        assert "signal" not in after["components"]
    assert [path.name for path in (blind / RESULTS / "plots/amplitude").glob("*.png")] == [
        "correlations.png"
    ]


def test_distributions_show_only_the_data_of_single_tags(lifted, blind):
    def with_data(folder):
        diagnosis = read_json(folder / RESULTS / "selected/diagnosis.json")
        return {
            plot["selection"]
            for plot in diagnosis["cuts"] + diagnosis["panels"]
            if "data" in plot["series"]
        }

    assert (with_data(lifted), with_data(blind)) == (
        {"single_tags", "double_tags"},
        {"single_tags"},
    )
    assert not (blind / RESULTS / "plots/selection/planes.png").exists()


def test_lifting_it_gives_the_true_results(lifted, blind, tmp_path):
    folder = shutil.copytree(blind, tmp_path / "copy")
    run(folder, "false")

    for name in ("summary.json", "fitted_model.yaml", "tables.md"):
        assert (folder / RESULTS / name).read_text() == (lifted / RESULTS / name).read_text()


def test_a_search_hides_whether_its_yield_is_zero():
    none = Quantity(0.0, stat=2.0)
    shown = [Blinding(str(n), "search", True).signal_yield(none) for n in range(50)]
    values = np.array([blind.value for blind in shown])

    assert {blind.stat for blind in shown} == {2.0}
    assert values.min() < -6 and values.max() > 6 and np.abs(values).min() >= 2
