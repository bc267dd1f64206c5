"""Loading and checking the configuration, and what each step is handed of it."""

from types import SimpleNamespace

import pytest
from pydantic_core import to_json
from snakemake.cli import get_argument_parser
from snakemake.settings.types import SchedulingSettings

from charmtag.config.project import Project
from charmtag.core.errors import InputError
from charmtag.pipeline.code_hash import PACKAGE
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.snakemake_hooks import lift_default_rate_limit
from charmtag.settings.documents import Settings, load_yaml
from charmtag.simulation.plan import inclusive_jobs
from charmtag.steps.simulate import Simulate, SimulateSignal
from helpers import ROOT, example_alone


@pytest.fixture
def load(tmp_path):
    def with_overlay(text):
        (tmp_path / "mine.yaml").write_text(text)
        return example_alone("ds_kkpipi0", tmp_path / "mine.yaml")

    return with_overlay


def analysis(text):
    return f"analyses:\n  ds_kkpipi0:\n    {text}\n"


def test_exponents_are_numbers_and_keys_stay_as_written(tmp_path):
    (tmp_path / "a.yaml").write_bytes("\ufeffsmall: 1e-5\r\n4.180: on\r\nno: 2E3\r\n".encode())

    assert load_yaml(tmp_path / "a.yaml") == {"small": 1e-5, "4.180": True, "no": 2000.0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2\n", "mine.yaml:2: the key 'seed' appears twice"),
        ("seed: [1\n", "not valid YAML"),
        ("", "holds no settings"),
        ("format: 2\nnovel: 1\n", "mine.yaml:1: format: this release reads format 1 only"),
        ("sead: 2\n", "mine.yaml:1: sead: unknown key 'sead'; did you mean 'seed'?"),
        ("datasets: {ds: {from: nowhere.yaml}}", "mine.yaml:1: from: no file 'nowhere.yaml'"),
        ("datasets: {ds: {from: mine.yaml}}", "includes itself"),
        ("datasets: {ds: {processes: {continuum: {scale: -1}}}}", "scale: input should be greater"),
        ("datasets: {ds: {luminosities: {3.9: 1}}}", "ds_star_ds: closed at 3.9 GeV"),
        (
            analysis("amplitude: {strats: 3}"),
            "mine.yaml:3: analyses.ds_kkpipi0.amplitude.strats: unknown key",
        ),
        (analysis("amplitude: {model: {resonances: {phi: {shape: flat}}}}"), "does not use this"),
        (
            analysis("amplitude: {model: {amplitudes: {a0_rho: {fraction: 3.46}}}}"),
            "not in percent",
        ),
        (analysis("amplitude: {background: {masses: [[1, 5]]}}"), "daughters 1 to 4"),
        (analysis("cuts: {c3_fit: {keep: chi2_c4 < 9}}"), "'chi2_c4' is missing; did you mean"),
        (analysis("cuts: {c3_fit: {keep: sig_matched}}"), "data have no truth columns"),
        (
            analysis("cuts: {ks_vertex: {modes: null}}"),
            "for the mode k_k_pi: the column 'tag_ks_chi2'",
        ),
        (analysis("cuts: {ks_vertex: {modes: [ksk]}}"), "did you mean 'ks_k'"),
        (analysis("cuts: {ks_mass: {window: [0.5, 0.4]}}"), "write the lower edge first"),
        (analysis("cuts: {tag_mass_window: {by_mode: {ks_k: null}}}"), "no window for ks_k"),
        (analysis("selections: {amplitude: {cuts: [veto_z]}}"), "unknown cut 'veto_z'"),
        (analysis("tag_modes: {ks_k: {decay: D_s- -> K_S0 K+}}"), "charge is not conserved"),
        (analysis("tag_modes: {ks_k: {decay: D_s- -> omega K-}}"), "omega is not detected"),
        (analysis("signal: D_s+ -> K+ K- pi+ pi0"), "this must be the signal, in its order"),
        (analysis("energy_groups: {more: [4.3]}"), "no window for 4.3"),
        (analysis("signal_mc: {process: pairs}"), "unknown process 'pairs'"),
        (analysis("yields: {purity: {range: [1.95, 2.0]}}"), "inside the fit's range"),
        (analysis("reconstruction: {fits: {c1: {constraints: [pion]}}}"), "unknown constraint"),
    ],
)
def test_a_fault_gives_one_line_that_says_where_and_what(load, text, message):
    with pytest.raises(InputError) as refusal:
        load(text)

    assert message in str(refusal.value)
    assert ".yaml" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_numbers_from_the_command_line_may_be_text():
    changes = {"datasets": {"ds": {"processes": {"continuum": {"scale": "1e-3"}}}}}

    assert load_project(ROOT, [], changes).datasets["ds"].processes["continuum"].scale == 0.001


def test_the_papers_sample_sizes_load():
    dataset = load_project(ROOT, [ROOT / "config/paper.yaml"]).datasets["ds"]
    blocks = [block for job in inclusive_jobs(dataset, "data") for block in job]

    assert sum(b.events for b in blocks if b.process == "ds_star_ds") == pytest.approx(
        6.47e6, rel=0.01
    )


def test_the_fit_model_is_not_the_truth(load):
    varied = Pipeline(load(analysis("amplitude: {model: {resonances: {phi: {width: 0.005}}}}")))

    def handed(pipeline):
        return to_json(
            [
                Simulate(pipeline, "ds", "data", 0).settings(),
                SimulateSignal(pipeline.signals["ds_kkpipi0"], "signal_mc", 0).settings(),
            ]
        )

    assert handed(varied) == handed(Pipeline(example_alone("ds_kkpipi0")))


def test_no_code_names_an_analysis(project):
    sources = [*PACKAGE.rglob("*.py"), *(ROOT / "workflow/rules").glob("*.smk"), ROOT / "Snakefile"]

    assert not [path for path in sources for name in project.analyses if name in path.read_text()]


def test_every_key_is_documented():
    def schemas(base):
        return {
            schema
            for subclass in base.__subclasses__()
            for schema in (subclass, *schemas(subclass))
        }

    pages = ["config/README.md", *(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
    text = "".join((ROOT / page).read_text() for page in pages)
    ours = [schema for schema in schemas(Settings) if schema.__module__.startswith("charmtag.")]
    keys = {key for schema in ours for key in schema.model_fields}

    assert set(Project.model_fields) < keys
    assert not sorted(key for key in keys if f"`{key}`" not in text)


@pytest.mark.parametrize("words", [[], ["--max-jobs-per-timespan", "5/1m"]])
def test_only_snakemakes_default_rate_limit_is_lifted(words):
    limit = get_argument_parser().parse_args(words).max_jobs_per_timespan
    workflow = SimpleNamespace(scheduling_settings=SchedulingSettings(max_jobs_per_timespan=limit))
    lift_default_rate_limit(workflow)

    assert workflow.scheduling_settings.max_jobs_per_timespan is (limit if words else None)
