"""What follows from the declaration of a stage."""

import subprocess
import sys
from dataclasses import dataclass
from importlib import import_module

import pytest
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from charmtag.config.columns import Use
from charmtag.core.errors import InputError
from charmtag.pipeline.columns import sample_columns
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import VariedStage, declared_stages
from charmtag.pipeline.variation_plan import varied_stages
from charmtag.pipeline.variations import plan_of
from charmtag.steps.select import Select
from charmtag.steps.summary import Summarise
from helpers import ROOT

SLOW = {"numba", "scipy", "matplotlib", "uproot", "awkward", "iminuit", "decaylanguage"}


@pytest.mark.slow
def test_the_declarations_import_no_slow_library():
    """The Snakefile imports every step, and so a step imports such libraries inside `run`."""
    code = "import sys, charmtag.pipeline.stage as s; s.declared_stages(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "charmtag.steps.simulate" in loaded
    assert SLOW & {*loaded} == set()


def test_a_step_reads_back_the_settings_that_its_stage_made(project):
    signals = Pipeline(project).signals_of("dp_kskspi", "d_kpiomega/k_pi_omega")
    for stage in (job for s in signals for job in (*varied_stages(s), Summarise(s))):
        job = stage.job()
        schema = TypeAdapter(import_module(f"charmtag.steps.{job.step}").StepSettings)

        assert to_jsonable_python(schema.validate_python(job.settings)) == job.settings, job.step


@pytest.fixture
def new_stage(monkeypatch):
    @dataclass(frozen=True)
    class Count(VariedStage):
        OUTPUTS = {"count": "results/{analysis}/count.json"}
        formula = "mass(sig1, sig2)"

        @classmethod
        def columns(cls, analysis, sample):
            yield Use(("count",), analysis.signal_fit.selection, cls.formula)

        def inputs(self):
            return Select.tables(self.signal, ["data"])

        def settings(self):
            return {"subdecays": self.analysis.branching.subdecays}

    Count.__module__ = "charmtag.steps.count"
    for module in ("columns", "variation_plan"):
        monkeypatch.setattr(
            f"charmtag.pipeline.{module}.declared_stages", lambda: [Count, *declared_stages()]
        )
    return Count


def test_a_new_stage_gets_its_columns_and_its_place_in_variations(project, new_stage):
    variations = {
        "rate": {"branching": {"subdecays": 0.5}},
        "shape": {"yields": {"single_tags": {"bins": 33}}},
        "tags": {"selections": {"single_tags": {"cuts": []}}},
    }
    changes = {"analyses": {"dp_kskspi": {"systematics": {"mine": {"variations": variations}}}}}
    signal = Pipeline(load_project(ROOT, [], changes)).signals["dp_kskspi"]
    kept = sample_columns(signal.analysis, "data").kept[signal.analysis.signal_fit.selection]
    after_cuts = plan_of(signal, "tags").labels

    assert {"sig1_px", "sig2_e"} <= {*kept}
    assert "count" in plan_of(signal, "rate").labels
    assert "count" not in plan_of(signal, "shape").labels
    assert after_cuts.index("count") > after_cuts.index("select data")


def test_a_column_that_a_new_stage_lacks_is_refused_before_any_job(new_stage):
    new_stage.formula = "sig_mbcc"

    with pytest.raises(InputError, match=r"count: in the .* of data .*sig_mbcc"):
        load_project(ROOT)
