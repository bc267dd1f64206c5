"""Ntuples of D0 → K−π+ against K+π− and K+π−π0, from coin flips and without our simulation.

Each meson decays to K−π+, or to K−π+π0, and is found by chance. So the truth is known exactly.
"""

import shutil
from pathlib import Path

import numpy as np
import uproot
import yaml

from charmtag.pipeline.execution import execute
from charmtag.pipeline.loading import load_project
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.variation_plan import varied_stages
from charmtag.steps.export import Export
from charmtag.steps.import_ntuples import ImportNtuples
from helpers import ROOT, read_json

K_PI, K_PI_PI0, OTHER = 100, 101, 0
FRACTIONS = {K_PI: 0.3, K_PI_PI0: 0.3, OTHER: 0.4}
EFFICIENCIES = {K_PI: 0.7, K_PI_PI0: 0.4, OTHER: 0.0}
PEAK, RANGE = 1.865, [1.84, 1.88]
SIGNAL_MC = {"k_pi": 20_000, "k_pi_pi0": 20_000}  # events


def candidates(rng, modes, tag_losses=(0, 0), look_alikes=0.0):
    """`modes` is (events, 2): the decays of the tag of charge +1, and of that of charge −1.

    A share `look_alikes` of all tags has a false signal that peaks like the true one.
    """
    is_found = rng.random(modes.shape) < np.vectorize(EFFICIENCIES.get)(modes)
    mbc = rng.normal(PEAK, 0.0015, modes.shape)
    event, side = np.nonzero(is_found & (rng.random(modes.shape) >= tag_losses))
    tags = {
        "evt": event,
        "mode": modes[event, side],
        "charm": 1 - 2 * side,
        "mBC": mbc[event, side],
    }
    is_true = is_found[event, 1 - side] & (modes[event, 1 - side] == K_PI)
    is_false = ~is_found[event, 1 - side] & (rng.random(len(event)) < look_alikes)
    pairs = tags | {
        "sigMBC": mbc[event, 1 - side],
        "sigMatch": is_true,
        "rank": rng.random(len(event)),
    }
    return {"ST": tags, "DT": {key: values[is_true | is_false] for key, values in pairs.items()}}


def write(path, trees):
    path.parent.mkdir(exist_ok=True)
    with uproot.recreate(path) as file:
        for name, columns in trees.items():
            file.mktree(
                name,
                {
                    key: np.dtype((values.dtype, values.shape[1:]))
                    for key, values in columns.items()
                },
            ).extend(columns)


def pairs_of_mesons(rng, events):
    return rng.choice([*FRACTIONS], (events, 2), p=[*FRACTIONS.values()])


def write_data(path, seed, events=40_000, **detector):
    rng = np.random.default_rng(seed)
    write(path, candidates(rng, pairs_of_mesons(rng, events), **detector))


def layouts():
    columns = {"run": 1, "event": "evt", "energy": 3.773, "mode": "mode", "tag_mbc": "mBC"}
    more = {"sig_mbc": "sigMBC", "sig_matched": "sigMatch", "rank": "rank"}
    return {
        "single_tags": {"tree": "ST", "charge": "charm", "columns": columns},
        "double_tags": {"tree": "DT", "charge": "charm", "columns": columns | more},
    }


def analysis(inclusive_counts):
    fit = {"range": RANGE, "bins": 40, "gaussians": 0, "polynomial": 0}
    return {
        "signal": "D0 -> K- pi+",
        "tag_modes": {"from": "resources/tags/d0.yaml"},
        "tags": ["k_pi", "k_pi_pi0"],
        "energy_groups": {"all": [3.773]},
        "ntuples": {
            "data": layouts() | {"files": "ntuples/data*.root"},
            "inclusive_mc": layouts()
            | {"files": "ntuples/inclusive.root", "generated_counts": {3.773: inclusive_counts}},
            "signal_mc": layouts()
            | {"files": "ntuples/signal.root", "generated_counts": {3.773: SIGNAL_MC}}
            | {"generated_per": "event"},
        },
        "cuts": {"best": {"best": "rank"}},
        "selections": {
            "single_tags": {"table": "single_tags"},
            "double_tags": {"table": "double_tags", "cuts": ["best"]},
        },
        "yields": {
            "single_tags": fit
            | {"selection": "single_tags", "variable": "tag_mbc"}
            | {"signal": {"sample": "inclusive_mc", "keep": "true"}},
            "double_tags": fit
            | {"selection": "double_tags", "variable": "sig_mbc"}
            | {"signal": {"sample": "signal_mc", "keep": "sig_matched"}},
        },
        "branching": {"subdecays": 1},
    }


def new_folder(folder, events=40_000, **detector):
    """Write an analysis `mine`, as `charmtag init` lays it out. The data have the `detector`."""
    rng = np.random.default_rng(0)
    folder.mkdir(exist_ok=True)
    write_data(folder / "ntuples/data.root", 1, events, **detector)
    modes = pairs_of_mesons(rng, events)
    look_alikes = detector.get("look_alikes", 0)
    write(folder / "ntuples/inclusive.root", candidates(rng, modes, look_alikes=look_alikes))
    forced = np.c_[np.repeat([K_PI, K_PI_PI0], [*SIGNAL_MC.values()]), np.full(40_000, K_PI)]
    write(folder / "ntuples/signal.root", candidates(rng, rng.permuted(forced, axis=1)))
    counts = {"k_pi": int(np.sum(modes == K_PI)), "k_pi_pi0": int(np.sum(modes == K_PI_PI0))}
    (folder / "config").mkdir()
    (folder / "config/config.yaml").write_text(
        yaml.safe_dump({"analyses": {"mine": analysis(counts)}})
    )
    shutil.copy(ROOT / "resources/templates/Snakefile.in", folder / "Snakefile")
    shutil.copytree(ROOT / "profiles/default", folder / "profiles/default")
    return folder


def export_without_figures(pipeline):
    stage = Export(pipeline)
    execute(stage.job(inputs=stage.inputs() | {"plots": [], "diagnoses": []}))


def run_stages(**changes):
    """Run the steps from import to branching fraction in this process, in the working directory."""
    signal = Pipeline(load_project(Path.cwd(), (), {"analyses": {"mine": changes}})).signals["mine"]
    for sample, jobs in signal.ntuple_jobs.items():
        for chunk in range(len(jobs)):
            execute(ImportNtuples(signal, sample, chunk).job())
    for stage in varied_stages(signal):
        execute(stage.job())


def measured(**changes):
    run_stages(**changes)
    return read_json(Path("results/mine/branching.json"))
