"""Toys, splines, goodness of fit and model building, for models that none of the examples is."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import charmtag
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.summary.closure import generated_values
from charmtag.amplitude.summary.unbinned import unbinned_goodness
from charmtag.core.errors import InputError
from charmtag.toys.ideal import IdealToys
from wider_models import CHANNELS, CP_VIOLATING, P_K_PI, model_of, three_pions

TOYS = 100
STUDIES = {
    "spline": {"": three_pions(8)},
    "two channels": CHANNELS,
    "CP violation": {"": CP_VIOLATING},
    "baryon": {"": P_K_PI},
}
RHO, F2, F0 = (f"D_s+{{{name}{{pi+,pi-}},pi+}}" for name in ("rho(770)0", "f2(1270)", "f0"))
THREE_PIONS = {
    "decay": "D_s+ -> pi+ pi- pi+",
    "resonances": {"f0": {"jp": "0+", "shape": "constant_width", "mass": 1.1, "width": 0.4}},
    "reference": "f2",
    "amplitudes": {
        "f2": {"chain": F2, "fraction": 0.25, "phase": 0},
        "S": {"chain": F0, "fraction": 0.6, "phase": 1},
        "rho": {"chain": RHO, "fraction": 0.15, "phase": 2},
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_toys_have_unit_pulls(name):
    # With 3000 events the outer knots are known to 50%, and then no phase has a Gaussian error.
    count = 30_000 if name == "spline" else 3000
    study = IdealToys({k: model_of(tree) for k, tree in STUDIES[name].items()}, count, seed=0)

    found = study.summarise(study.pulls(TOYS))

    means, widths = np.transpose([(one["mean"], one["width"]) for one in found["pulls"].values()])
    assert found["failed"] == 0
    assert np.abs(means).max() < 4 / np.sqrt(TOYS)
    assert np.abs(widths - 1).max() < 4 / np.sqrt(2 * TOYS)


@pytest.fixture(scope="module")
def events():
    model = model_of(THREE_PIONS)
    return charmtag.generate(model, 5000, seed=1), charmtag.generate(model, 200_000, flat=True)


@pytest.mark.slow
def test_a_spline_finds_a_resonance_that_it_was_not_told_of(events):
    knots = np.linspace(0.28, 1.83, 12)
    spline = {"jp": "0+", "shape": "spline", "knots": knots.tolist()}
    model = charmtag.load_model(THREE_PIONS | {"resonances": {"f0": spline}})

    result = charmtag.fit(model, *events, starts=10)

    phases = [result.summary["phases"][f"f0.knot{n}"] for n in range(1, 13)]
    (anchor,) = (n for n, one in enumerate(phases) if "stat" not in one)
    wave = 1 / (1.1**2 - knots**2 - 1.1 * 0.4j)
    for phase, true in zip(phases, np.angle(wave / wave[anchor]), strict=True):
        assert abs(phase["value"] - true) <= 3.5 * phase.get("stat", 1e-9)
    generated = generated_values(result._result, model_of(THREE_PIONS), seed=0).by_key()
    assert {"phases.rho", "fractions.S"} < generated.keys()
    assert "phases.S" not in generated  # it depends on the fixed knot
    axes = Figure().subplots()
    result.plot_argand("f0", axes)
    assert len(axes.lines) > len(knots)
    with pytest.raises(InputError, match="no spline"):
        result.plot_argand("f2(1270)", axes)


@pytest.mark.slow
def test_the_unbinned_test_is_uniform_after_a_right_fit_and_sees_a_wrong_one(events):
    model, mc = model_of(THREE_PIONS), events[1]
    data = charmtag.generate(model, 40 * 1000, seed=2).reshape(40, 1000, 3, 4)
    true = amplitude_model(model)  # the test takes out what a fit would change

    def probability(amplitudes, toy):
        sample = Sample.pure(toy, np.ones(len(toy)), mc[:30_000], np.ones(30_000))
        kinds = model.daughter_kinds
        return unbinned_goodness(amplitudes, [sample], kinds, [(0, 1), (1, 2)]).probability

    assert stats.kstest([probability(true, toy) for toy in data], "uniform").pvalue > 0.01
    wrong = model_of(THREE_PIONS, resonances={"f0": {"width": 0.3}})
    assert charmtag.fit(wrong, *events, starts=2).goodness()["probability"] < 1e-4


def test_every_allowed_chain_is_listed_once():
    tree = {
        "decay": "D0 -> K- pi+ pi+ pi-",
        "reference": "VV",
        "amplitudes": {
            "VV": {
                "chain": "D0[S]{K*(892)~0{K-,pi+},rho(770)0{pi+,pi-}}",
                "fraction": 1,
                "phase": 0,
            }
        },
    }
    names = ["K*(892)~0", "rho(770)0", "a2(1320)+", "K1(1270)-", "omega(782)"]

    found = charmtag.list_chains(model_of(tree), {"every_chain_of": names})

    # G parity keeps the ω from two pions. The S wave of K*ρ is in the model already.
    assert sorted(found) == sorted(
        [
            *(f"D0[{wave}]{{K*(892)~0{{K-,pi+}},rho(770)0{{pi+,pi-}}}}" for wave in "PD"),
            "D0{a2(1320)+{rho(770)0{pi+,pi-},pi+},K-}",
            *(f"D0{{K1(1270)-[{wave}]{{K*(892)~0{{K-,pi+}},pi-}},pi+}}" for wave in "SD"),
            *(f"D0{{K1(1270)-[{wave}]{{rho(770)0{{pi+,pi-}},K-}},pi+}}" for wave in "SD"),
        ]
    )


def test_the_lasso_takes_up_what_is_there_and_nothing_else(events):
    start = model_of(THREE_PIONS, amplitudes={"rho": None})
    names = ["rho(770)0", "rho(1450)0", "f0(1500)", "rho3(1690)0"]

    selected, points = charmtag.fit(start, *events, starts=2).lasso({"every_chain_of": names})

    assert list(selected.amplitudes) == ["f2", "S", RHO]
    assert min(point["delta_bic"] for point in points) < -100
