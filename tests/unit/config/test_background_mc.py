"""MC samples of single backgrounds: what they generate, and which settings are refused."""

import numpy as np
import pytest

from charmtag.core.errors import InputError
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variations import plan_of
from charmtag.reconstruction.record import Record
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.generator.sources import ForcedDecays
from charmtag.simulation.settings import ForcedBackground
from helpers import ROOT

SAMPLE = "{process: charged_pairs, events: 1000, phase_space: D+ -> K_S0 pi+ pi+ pi-}"
ONE_KS = f"background_mc: {{one_ks: {SAMPLE}}}"
OTHERS = "ds_kkpipi0: null, ds_kskpipi: null, ds_rare_ee: null, d_kpiomega: null"


@pytest.fixture
def load(tmp_path):
    def with_keys(*keys):
        (tmp_path / "a.yaml").write_text(
            f"analyses: {{{OTHERS}, dp_kskspi: {{{', '.join(keys)}}}}}"
        )
        return Pipeline(load_project(ROOT, [tmp_path / "a.yaml"])).signals["dp_kskspi"]

    return with_keys


def peak(keys):
    return f"yields: {{double_tags: {{peaking: {{fake: {{keep: sig_mbc > 0, {keys}}}}}}}}}"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ([ONE_KS, peak("sample: one_kz, size: floating")], "fake.sample: .*did you mean 'one_ks'"),
        ([ONE_KS, peak("sample: one_ks, size: fixed")], "fake.size: one_ks is not scaled"),
        ([ONE_KS, "yields: {purity: {signal: {sample: one_ks}}}"], "signal.sample: this is a back"),
        ([f"background_mc: {{data: {SAMPLE}}}"], "background_mc.data: a standard sample"),
        ([ONE_KS.replace("D+", "D_s+")], "one_ks.phase_space: .*write it for D\\+"),
        ([ONE_KS.replace("charged", "charge")], "one_ks.process: .*'charged_pairs'"),
    ],
)
def test_a_sample_that_cannot_serve_is_refused(load, keys, message):
    with pytest.raises(InputError, match=f"a.yaml:1: .*{message}"):
        load(*keys)


def test_a_variation_of_one_sample_generates_only_that(load):
    more = "systematics: {size: {variations: {more: {background_mc: {one_ks: {events: 2000}}}}}}"
    signal = load(ONE_KS, peak("sample: one_ks, size: floating"), more)

    assert plan_of(signal, "more").labels[:3] == [
        "candidates one_ks",
        "select one_ks",
        "fit_yields double_tags",
    ]


def test_another_final_state_than_the_signals_decays_by_the_table(project, particles, rng):
    dataset, channels = project.datasets["ds"], project.analyses["ds_kkpipi0"].channels()
    sample = ForcedBackground(process="ds_star_ds", events=1, phase_space="D_s+ -> K_S0 K+")
    forced = ForcedDecays(sample, channels.signal, list(channels.tags.values()))
    events = EventGenerator(dataset, particles, forced).generate("ds_star_ds", 4.178, 4000, rng)
    record = Record(events.record)
    keys = record.decay_keys[1][events.header["forced_charge"] == 1]
    counts = np.sort(np.unique(keys, return_counts=True)[1])

    assert len({*record.codes[1][events.header["forced_charge"] == 1]}) == 1
    assert counts[-1] / counts.sum() == pytest.approx(0.692, abs=0.035)  # KS -> pi+ pi-
