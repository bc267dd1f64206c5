"""Ntuples of several D0 modes against the same tags, from coin flips, with a known CP asymmetry.

Column 0 of an event is the D0, and column 1 is the anti-D0. A candidate has the charge +1 if its
tag is the anti-D0, and so its signal the D0.
"""

import shutil
from pathlib import Path

import numpy as np
import yaml

from charmtag.pipeline.execution import execute
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variation_plan import varied_stages
from charmtag.steps.import_ntuples import ImportNtuples
from helpers import ROOT
from made_up import PEAK, RANGE, write

TAGS = {
    "k_pi": {"id": 1, "decay": "anti-D0 -> K+ pi-"},
    "k_k": {"id": 2, "decay": "anti-D0 -> K+ K-"},  # which has no flavour
}
K_PI, K_K, SIGNAL, SECOND, OTHER = 1, 2, 3, 4, 0
FRACTIONS = {K_PI: 0.3, K_K: 0.1, SIGNAL: 0.2, SECOND: 0.1}
TAG_EFFICIENCY, SIGNAL_EFFICIENCY = 0.6, 0.5
BY_MESON = np.array([1, -1])


def decays(rng, events, asymmetries=None):
    """Return the modes of both mesons. `asymmetries` gives a mode's A_CP by its number."""
    columns = []
    for sign in BY_MESON:
        shares = [n * (1 + sign * (asymmetries or {}).get(k, 0)) for k, n in FRACTIONS.items()]
        columns.append(rng.choice([*FRACTIONS, OTHER], events, p=[*shares, 1 - sum(shares)]))
    return np.transpose(columns)


def forced_decays(rng, events, signal=SIGNAL):
    return rng.permuted(np.c_[rng.choice([K_PI, K_K], events), np.full(events, signal)], axis=1)


def _masses(rng, is_true):
    peak, flat = rng.normal(PEAK, 0.0015, is_true.shape), rng.uniform(*RANGE, is_true.shape)
    return np.where(is_true, peak, flat)


def trees(rng, modes, signals, tag_detection=0.0, signal_detection=0.0):
    """The detector finds the D0 more often than the anti-D0 by these asymmetries.

    A twentieth of the mesons that are not found make flat background, and more of one charge.
    """
    is_tag = np.isin(modes, [K_PI, K_K])
    as_tag = rng.random(modes.shape) < TAG_EFFICIENCY * (1 + BY_MESON * tag_detection) * is_tag
    as_signal = rng.random(modes.shape) < SIGNAL_EFFICIENCY * (1 + BY_MESON * signal_detection)
    is_fake = rng.random(modes.shape) < 0.05 * (1 + BY_MESON * 0.5)

    def rows(is_kept, **columns):
        event, side = np.nonzero(is_kept)
        columns = {"charm": -BY_MESON, "mode": modes} | columns
        return {"evt": event} | {
            key: np.broadcast_to(values, modes.shape)[event, side]
            for key, values in columns.items()
        }

    tag = {"mode": np.where(as_tag, modes, K_PI)}
    tag["charm"] = np.where(tag["mode"] == K_K, 1, -BY_MESON)
    found = {"ST": rows(as_tag | is_fake, **tag, mBC=_masses(rng, as_tag), match=as_tag)}
    found["GEN"] = rows(is_tag)
    for signal in signals:
        is_true = as_signal & (modes == signal)
        if signal == K_PI:  # the same tracks as those of the tag
            is_true = as_tag & (modes == signal)
        side = {"mBC": _masses(rng, is_true), "match": is_true}
        opposite = {key: values[:, ::-1] for key, values in side.items()}
        found[f"DT{signal}"] = rows(as_tag & (is_true | is_fake)[:, ::-1], **tag, **opposite)
    is_true = as_signal & (modes == SIGNAL)
    untagged = {"charm": BY_MESON, "mode": 0}
    found["UT"] = rows(is_true | is_fake, **untagged, mBC=_masses(rng, is_true), match=is_true)
    found["UGEN"] = rows(modes == SIGNAL, **untagged)
    return found


def _layout(tree, **columns):
    keys = {"run": 1, "event": "evt", "energy": 3.773, "mode": "mode"}
    return {"tree": tree, "charge": "charm", "columns": keys | columns}


def _generated(tree):
    columns = {"energy": 3.773, "mode": "mode", "count": 1}
    return {"generated": {"tree": tree, "charge": "charm", "columns": columns}}


def _fit(selection, sample):
    shapes = {"signal": {"sample": sample, "keep": "matched"}, "gaussians": 0, "polynomial": 0}
    return {"selection": selection, "variable": "mbc", "range": RANGE, "bins": 40} | shapes


def tagged(signal=SIGNAL):
    layouts = {
        table: _layout(tree, mbc="mBC", matched="match")
        for table, tree in {"single_tags": "ST", "double_tags": f"DT{signal}"}.items()
    }
    return {
        "signal": "D0 -> K- pi+" + {K_PI: "", SIGNAL: " pi0", SECOND: " pi0 pi0"}[signal],
        "tag_modes": TAGS,
        "tags": [*TAGS],
        "energy_groups": {"all": [3.773]},
        "ntuples": {
            "data": layouts | {"files": "data.root"},
            "inclusive_mc": layouts | {"files": "inclusive.root"} | _generated("GEN"),
            "signal_mc": layouts | {"files": f"signal{signal}.root"} | _generated("GEN"),
        },
        "cuts": {"in_range": {"keep": "mbc > 1.83"}},
        "selections": {name: {"table": name, "cuts": ["in_range"]} for name in layouts},
        "yields": {
            "single_tags": _fit("single_tags", "inclusive_mc"),
            "double_tags": _fit("double_tags", "signal_mc"),
        },
        "branching": {"subdecays": 1, "asymmetry": True},
    }


def untagged(events):
    layout = {"single_tags": _layout("UT", mbc="mBC", matched="match")}
    return {
        "signal": "D0 -> K- pi+ pi0",
        "energy_groups": {"all": [3.773]},
        "ntuples": {
            "data": layout | {"files": "data.root"},
            "signal_mc": layout | {"files": f"signal{SIGNAL}.root"} | _generated("UGEN"),
        },
        "selections": {"found": {"table": "single_tags"}},
        "yields": {"untagged": _fit("found", "signal_mc")},
        "branching": {"subdecays": 1, "asymmetry": True, "pairs": {3.773: events}},
    }


def write_samples(events, asymmetries=None, detector=None, mc=None, signals=(SIGNAL,), seed=0):
    """Write into the working directory. `mc` has the MC's own `asymmetries` and `detector`."""
    rng, mc = np.random.default_rng(seed), mc or {}
    in_mc = mc.get("detector", {})
    write(
        Path("data.root"), trees(rng, decays(rng, events, asymmetries), signals, **detector or {})
    )
    write(
        Path("inclusive.root"),
        trees(rng, decays(rng, events, mc.get("asymmetries")), signals, **in_mc),
    )
    for signal in signals:
        write(
            Path(f"signal{signal}.root"),
            trees(rng, forced_decays(rng, events, signal), [signal], **in_mc),
        )


def configure(**analyses):
    """Lay out the working directory as `charmtag init` does, and return its pipeline."""
    Path("config").mkdir(exist_ok=True)
    Path("config/config.yaml").write_text(yaml.safe_dump({"analyses": analyses}, sort_keys=False))
    shutil.copy(ROOT / "resources/templates/Snakefile.in", "Snakefile")
    shutil.copytree(ROOT / "profiles/default", "profiles/default", dirs_exist_ok=True)
    return Pipeline(load_project(Path.cwd()))


def import_ntuples(signal):
    for sample in signal.ntuple_jobs:
        execute(ImportNtuples(signal, sample, 0).job())


def run_stages(signal):
    import_ntuples(signal)
    for stage in varied_stages(signal):
        execute(stage.job())
