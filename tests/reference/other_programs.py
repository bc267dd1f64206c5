"""Writes other_programs.json. It needs the packages sweights and pyhf, which the tests do not.

PYTHONPATH=tests:tests/unit/yields python tests/reference/other_programs.py
"""

import json
from pathlib import Path

import numpy as np
from scipy import optimize, stats


def from_sweights():
    import sweights
    import test_sweights as ours

    masses, (low, high) = ours.masses_for_the_sweights_package(), ours.RANGE
    peak = stats.truncnorm(*(np.array(ours.RANGE) - ours.MEAN) / ours.SIGMA, ours.MEAN, ours.SIGMA)
    falling = stats.truncexpon(10 * (high - low), low, 0.1)
    share = optimize.minimize_scalar(
        lambda z: -np.log(z * peak.pdf(masses) + (1 - z) * falling.pdf(masses)).sum(),
        bounds=(0, 1),
        options={"xatol": 1e-9},
    ).x
    yields = [len(masses) * share, len(masses) * (1 - share)]
    found = sweights.SWeight(masses, [peak.pdf, falling.pdf], yields, [ours.RANGE], checks=False)
    return {
        name: found.get_weight(position, masses[::50]).tolist()
        for position, name in enumerate(("signal", "background"))
    }


def from_pyhf(counts, systematic):
    import pyhf
    import test_cls as ours

    shares = np.diff(stats.norm.cdf(ours.EDGES, ours.MEAN, ours.SIGMA))
    modifiers = [{"name": "mu", "type": "normfactor", "data": None}]
    if systematic:  # lumi is pyhf's factor with a Gaussian constraint
        modifiers.append({"name": "lumi", "type": "lumi", "data": None})
    flat = {"name": "b", "data": [20.0] * ours.BINS}
    samples = [
        {"name": "s", "data": (10 * shares).tolist(), "modifiers": modifiers},
        flat | {"modifiers": [{"name": "nb", "type": "normfactor", "data": None}]},
    ]
    lumi = {
        "name": "lumi",
        "auxdata": [1],
        "sigmas": [systematic],
        "bounds": [[0, 3]],
        "inits": [1],
    }
    spec = {
        "channels": [{"name": "c", "samples": samples}],
        "parameters": [lumi] * bool(systematic),
    }
    model = pyhf.Model(spec, poi_name="mu", validate=False)
    data = [*counts, *model.config.auxdata]
    return 10 * optimize.brentq(lambda mu: pyhf.infer.hypotest(mu, data, model) - 0.1, 0.1, 9)


if __name__ == "__main__":
    from test_cls import COUNTS, SYSTEMATICS

    limits = {f"{k} {s}": from_pyhf(counts, s) for k, counts in COUNTS.items() for s in SYSTEMATICS}
    content = {"sweights": from_sweights(), "pyhf": limits}
    Path(__file__).with_suffix(".json").write_text(json.dumps(content) + "\n")
