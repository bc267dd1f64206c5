"""Analyses without some of the stages, and single tags that come as a table."""

import pytest
import uproot

from charmtag.branching.tag_table import read_tag_table
from charmtag.core.errors import InputError
from helpers import example_alone, read_json, snakemake

CLEAN = """group,mode,count,count_error,efficiency,efficiency_error
4178,ks_k,31668,315,0.469,0.001
4178,k_k_pi,135867,610,0.39,0.0005
"""
IN_PERCENT = """Single tags of 2021
Energy group;Tag;Yield;Yield error;Efficiency (%);Efficiency error (%)

4178;ks_k;31668;315;46,9;0,1
4178;k_k_pi;135867;610;39;0,05;;
"""


def flat(table):
    return {
        (g, m, k): entry[k]
        for g, modes in table.items()
        for m, entry in modes.items()
        for k in entry
    }


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "  ").replace("0.001", "1e-3 # assumed").encode(),
        CLEAN.replace("ks_k", '"ks_k"').replace("count", "Count").encode(),
        IN_PERCENT.encode(),
    ],
)
def test_a_tag_table_reads_alike_however_it_is_saved(tmp_path, saved):
    (tmp_path / "saved.csv").write_bytes(saved)

    assert flat(read_tag_table(tmp_path / "saved.csv")) == {
        ("4178", "ks_k", "count"): (31668, 315),
        ("4178", "ks_k", "efficiency"): pytest.approx((0.469, 0.001)),
        ("4178", "k_k_pi", "count"): (135867, 610),
        ("4178", "k_k_pi", "efficiency"): pytest.approx((0.39, 0.0005)),
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.469", "46.9", r"t.csv:2: an efficiency lies between 0 and 1"),
        ("31668", '"31,668"', r"t.csv:2: count: '31,668' is ambiguous"),
        ("31668,315,0.469", '31.668,315,"0,469"', r"t.csv:2: count: '31.668' is ambiguous"),
        ("610", "n/a", r"t.csv:3: count_error: 'n/a' is no number"),
        ("k_k_pi", "ks_k", r"t.csv:3: this group and mode appear twice"),
        ("0.0005", "0,0005", r"t.csv:3: more cells than the header"),
        ("count_error", "sigma", r"t.csv: has no header; name the columns"),
    ],
)
def test_a_bad_tag_table_names_its_line(tmp_path, old, new, message):
    (tmp_path / "t.csv").write_text(CLEAN.replace(old, new))

    with pytest.raises(ValueError, match=message):
        read_tag_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("branching: null", r"checks.by_tag: this needs a branching fraction"),
        ("yields: {single_tags: null}", r"yields.single_tags: .* or give branching.tag_table"),
        ("yields: {purity: null}", r"yields.purity: .* or give amplitude.sample"),
        ("amplitude: {background: null}", r"amplitude.background: only a sample of purity 1"),
        ("branching: {tag_table: t.csv}", r"yields.single_tags: branching.tag_table gives its"),
        ("branching: {tag_table: no.csv}", r"c.yaml:1: .*tag_table: .*no.csv: No such file"),
        (
            "branching: {tag_table: t.csv}, yields: {single_tags: null}",
            r"tag_table: 4178 has ks_k, k_k_pi, but no ks_k_pi0",
        ),
    ],
)
def test_a_missing_part_is_named(tmp_path, change, message):
    (tmp_path / "t.csv").write_text(CLEAN)
    (tmp_path / "c.yaml").write_text(f"analyses: {{ds_kkpipi0: {{{change}}}}}")

    with pytest.raises(InputError, match=message):
        example_alone("ds_kkpipi0", tmp_path / "c.yaml")


def vectors(prefix):
    keys = ("px", "py", "pz", "e")
    return ["{" + ", ".join(f"{k}: {prefix}{n}_{k}" for k in keys) + "}" for n in (1, 2, 3)]


COLUMNS = "run: run, event: event, energy: energy, mode: mode"
PARTIAL = f"""
analyses:
  ds_kkpipi0: null
  ds_kskpipi: null
  dp_kskspi: null

  only_amplitudes:
    signal: D+ -> K_S0 K_S0 pi+
    energy_groups: {{all: [3.773]}}
    ntuples:
      data:
        files: data.root
        single_tags: &rows
          tree: double_tags
          charge: charge
          columns:
            {{run: run, event: event, energy: energy, mode: 0, sig_delta_e: sig_delta_e}}
          cut: >-
            abs(sig_mbc - 1.87) < 0.005 && abs(sig_delta_e) < 0.02 &&
            max(abs(sig_ks_mass - 0.4976), abs(sig_ks2_mass - 0.4976)) < 0.012 &&
            min(sig_ks_flight, sig_ks2_flight) > 2
          daughters: [{", ".join(vectors("fit3c_sig"))}]
      signal_mc:
        files: signal_mc.root
        single_tags: {{<<: *rows, generator_density: generator_density}}
    cuts: {{one: {{best: abs(sig_delta_e)}}}}
    selections: {{events: {{table: single_tags, cuts: [one]}}}}
    amplitude:
      model: {{from: config/models/dp_kskspi.yaml}}
      momenta: sig
      starts: 5
      phase_space_events: 200000
      sample: {{selection: events}}
      goodness: {{masses: [[1, 2], [1, 3]]}}
    systematics:
      radius: {{quick: true, vary: {{amplitude: {{model: {{barrier: {{radius: 1}}}}}}}}}}

  only_yields:
    signal: D+ -> K_S0 K_S0 pi+
    tag_modes: {{from: resources/tags/dp.yaml}}
    tags: [k_pi_pi]
    energy_groups: {{all: [3.773]}}
    ntuples:
      data:
        files: data.root
        single_tags:
          {{tree: single_tags, charge: charge, columns: {{{COLUMNS}, tag_mbc: tag_mbc}}}}
      inclusive_mc:
        files: inclusive_mc.root
        single_tags:
          tree: single_tags
          charge: charge
          weight: weight
          columns: {{{COLUMNS}, tag_mbc: tag_mbc, tag_matched: tag_matched}}
    cuts: {{window: {{variable: tag_mbc, window: [1.863, 1.877]}}}}
    selections: {{single_tags: {{table: single_tags}}}}
    yields:
      single_tags:
        selection: single_tags
        variable: tag_mbc
        range: [1.8365, 1.8865]
        bins: 100
        window: window
        signal: {{sample: inclusive_mc, keep: tag_matched}}
        argus_endpoint: 1.8865
    systematics:
      binning: {{quick: true, variations: {{finer: {{yields: {{single_tags: {{bins: 200}}}}}}}}}}
"""


def test_an_amplitude_fit_alone_and_yields_alone(toy, tmp_path):
    for sample in ("data", "inclusive_mc", "signal_mc"):
        (source,) = (toy / "results/dp_kskspi/candidates" / sample).iterdir()
        (tmp_path / f"{sample}.root").symlink_to(source)
    (tmp_path / "mine.yaml").write_text(PARTIAL)
    snakemake(tmp_path, configs=[tmp_path / "mine.yaml"])
    amplitudes, yields, whole = (
        read_json(folder / "results" / name / "summary.json")
        for folder, name in [
            (tmp_path, "only_amplitudes"),
            (tmp_path, "only_yields"),
            (toy, "dp_kskspi"),
        ]
    )
    with uproot.open(tmp_path / "inclusive_mc.root") as file:
        tags = file["single_tags"].arrays(
            ["mode", "tag_mbc", "tag_matched", "weight"], library="np"
        )
    mode = example_alone("dp_kskspi").signals["dp_kskspi"].mode_ids["k_pi_pi"]
    true = (
        (tags["mode"] == mode) & (tags["tag_matched"] > 0) & (abs(tags["tag_mbc"] - 1.87) < 0.007)
    )
    (count,) = yields["yields"].values()

    assert "branching_fractions" not in amplitudes | yields
    for kind, name in (("phases", "KpiS"), ("fractions", "Kst")):
        fitted = amplitudes[kind][name]
        assert fitted["value"] == pytest.approx(
            whole[kind][name]["generated"], abs=3.3 * fitted["stat"]
        )
        assert fitted["syst"] > 0
    assert count["value"] == pytest.approx(tags["weight"][true].sum(), rel=0.04)
    assert 0 < count["syst"] < count["stat"]
    page = (tmp_path / "results/report/index.html").read_text("utf-8")
    assert "fit fraction of D<sup>+</sup> → K<sup>*+</sup>" in page
    assert "yield of single_tags_all_k_pi_pi" in page
    assert "toy data" not in page
    assert "| single_tags_all_k_pi_pi |" in (tmp_path / "results/only_yields/tables.md").read_text()


def test_a_table_of_single_tags_gives_what_their_fits_give(toy):
    before = read_json(toy / "results/dp_kskspi/branching.json")
    rows = [
        [tag["group"], tag["mode"], *tag["yield"].values(), *tag["single_tag_efficiency"].values()]
        for tag in before["tags"]
    ]
    lines = [CLEAN.splitlines()[0], *(",".join(map(str, row)) for row in rows)]
    (toy / "tags.csv").write_text("\n".join(lines))
    (toy / "c.yaml").write_text(
        "analyses: {dp_kskspi: {branching: {tag_table: tags.csv}, yields: {single_tags: null}}}"
    )
    (toy / "results/dp_kskspi/yields/single_tags.json").unlink()
    done = snakemake(toy, "results/dp_kskspi/branching.json", configs=[toy / "c.yaml"])
    after = read_json(toy / "results/dp_kskspi/branching.json")

    assert "rule branching" in done.stderr
    assert not (toy / "results/dp_kskspi/yields/single_tags.json").exists()
    assert after["branching_fraction"] == pytest.approx(before["branching_fraction"])
