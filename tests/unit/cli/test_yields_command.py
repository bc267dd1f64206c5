"""charmtag yields, and the Python interface behind it."""

from pathlib import Path

import numpy as np
import pytest
import uproot
from matplotlib.figure import Figure
from scipy import stats

import charmtag as package
from charmtag.formats.columns import with_sweights
from helpers import two_peaks
from spectra import RANGE, falling, fixed, quantiles

PEAK = stats.norm(1.968, 0.005)
MASSES = np.append(quantiles(PEAK, 1000), falling(2000))
FIT = ["yields", "m.csv", "--variable", "m", "--range", *RANGE, "--background", "exponential"]


@pytest.fixture(autouse=True)
def files(charmtag):
    np.savetxt("m.csv", MASSES, header="m", comments="")
    np.savetxt("mc.csv", quantiles(stats.norm(1.968, 0.004), 20_000), header="m", comments="")
    with uproot.recreate("two.root") as file:
        branches = {"mev": 1000 * MASSES, "w": np.full(3000, 0.5), "good": np.arange(3000) >= 500}
        branches["hits"] = np.ones((3000, 2))
        file.mktree(
            "tags", {k: np.dtype((v.dtype, v.shape[1:])) for k, v in branches.items()}
        ).extend(branches)
        file.mktree("other", {"x": float})


def test_a_peak_without_mc_is_found_and_drawn(charmtag):
    options = ["--minos", "signal.yield", "--significance", "--limit", "bayesian"]
    result, _ = charmtag(*FIT, *options, "--plot", "fit.png", "--json")
    signal, row = result["yields"]["signal"], result["parameters"]["signal.yield"]

    assert result["valid"]
    assert signal["value"] == pytest.approx(1000, abs=signal["stat"])
    assert signal["value"] + result["yields"]["background"]["value"] == pytest.approx(3000, abs=1)
    assert (-row["lower"], row["upper"]) == pytest.approx([signal["stat"]] * 2, rel=0.05)
    assert result["limit"]["value"] == pytest.approx(signal["value"] + 1.28 * signal["stat"], abs=3)
    assert result["significance"] > 20
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    assert f"{signal['value']:.0f}" in charmtag(*FIT)[0]


def test_a_tree_with_a_cut_and_weights_gives_sweights_for_each_of_its_rows(charmtag):
    words = ["two.root", "--tree", "tags", "--variable", "mev / 1000", *FIT[4:], "--cut", "good"]
    result, _ = charmtag("yields", *words, "--weight", "w", "--sweights", "sw.root", "--json")
    columns, signal = (
        uproot.open("sw.root")["sweights"].arrays(library="np"),
        result["yields"]["signal"],
    )

    assert signal["value"] == pytest.approx(250, abs=signal["stat"])
    assert columns["sweight"].sum() == pytest.approx(signal["value"], rel=1e-3)
    assert columns["sweight"] + columns["sweight_background"] == pytest.approx(
        0.5 * (np.arange(3000) >= 500), abs=1e-3
    )


def test_parameters_are_fixed_constrained_or_taken_from_mc(charmtag):
    stated = ["--fix", "signal.mean=1.9685", "--fix", "signal.sigma=0.006+-0.00001"]
    rows = charmtag(*FIT, *stated, "--json")[0]["parameters"]
    template = ["--signal", "template", "--mc", "mc.csv", "--gaussians", 1, "--json"]
    smeared = charmtag(*FIT, *template)[0]["parameters"]

    assert rows["signal.mean"] == {"value": 1.9685, "stat": 0, "status": "fixed"}
    assert rows["signal.sigma"]["value"] == pytest.approx(0.006, abs=1e-5)
    assert smeared["signal.width"]["value"] == pytest.approx(0.003, abs=0.0005)


@pytest.mark.parametrize("suffix", ["csv", "npy", "root"])
def test_an_amplitude_fit_takes_the_sweights(charmtag, suffix):
    model = two_peaks()
    events = [package.generate(model, 1000), package.generate(model, 2000, 1, flat=True)]
    np.save("data.npy", np.vstack(events))
    np.save("flat.npy", package.generate(model, 30_000, flat=True))
    charmtag(*FIT, "--sweights", f"sw.{suffix}")
    fit = ["fit", "peaks.yaml", "--norm", "flat.npy", "--starts", 2, "--sweights", f"sw.{suffix}"]
    sweights = package.fit_yields(MASSES, RANGE, background="exponential").sweights()

    assert "has 3000 rows, but flat.npy" in charmtag(*fit, "--data", "flat.npy", status=2)[1]
    read = with_sweights(package.Events(np.vstack(events)), Path(f"sw.{suffix}")).sweights
    assert read.modes == pytest.approx(sweights.modes, abs=1e-9)
    if suffix == "root":
        fractions = charmtag(*fit, "--data", "data.npy", "--json")[0]["fractions"]
        for name, true in package.fractions(model, 100_000)["fractions"].items():
            found = fractions[name]
            assert abs(found["value"] - true["value"]) < 3.5 * found["stat"] < 0.15


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--variable", "mass"], "m.csv: --variable: the branch 'mass'"),
        (["--variable", "m +"], "--variable:"),
        (["--range", 1900, 2030], "no row lies in --range, since m is from 1.9"),
        (["--range", 2.03, 1.9], "lower edge first"),
        (["--cut", "m > 5"], "none of its 3000 rows passes --cut"),
        (
            ["--signal", "gausian"],
            "signal: shape: unknown shape 'gausian'; did you mean 'gaussian'",
        ),
        (["--signal", "template"], "signal: a template needs MC"),
        (["--fix", "signal.width=1"], "signal: parameters.width: unknown gaussian parameter"),
        (["--fix", "signal.sigma=-1"], "signal: parameters.sigma: it must be positive"),
        (["--fix", "sigma=1"], "write COMPONENT.PARAMETER"),
        (["--start", "signal.mean=high"], "'high' is no number"),
        (["--component", "signal=gaussian"], "that name is taken"),
        (["--minos", "signal.yeld"], "did you mean 'signal.yield'"),
        (["--plot", "fit.docx"], "unknown kind of picture"),
        (["--sweights", "m.csv"], "that is an input"),
    ],
)
def test_bad_input_is_named(charmtag, words, message):
    assert message in charmtag(*FIT, *words, status=2)[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [([], "has the trees tags, other; "), (["--tree", "tags", "--variable", "hits"], "hits")],
)
def test_a_tree_must_be_named_and_a_variable_must_be_one_number(charmtag, words, message):
    assert message in charmtag("yields", "two.root", *FIT[2:], *words, status=2)[1]


def test_a_failed_fit_is_drawn_but_writes_no_sweights(charmtag):
    words = ["--component", "twin=same_as:signal", "--plot", "a.pdf", "--sweights", "a.csv"]
    result, message = charmtag(*FIT, *words, "--json", status=1)

    assert not result["valid"]
    assert "signal.yield" in message and "twin.yield" in message
    assert (Path("a.pdf").exists(), Path("a.csv").exists()) == (True, False)


def test_python_takes_a_function_and_draws_into_the_users_axes():
    def peak(x, centre=1.97, width=0.01):
        return np.exp(-(((x - centre) / width) ** 2) / 2)

    mine, built_in = (package.fit_yields(MASSES, RANGE, signal=s) for s in (peak, "gaussian"))
    axes, pull_axes = Figure().subplots(2)
    mine.plot(axes, pull_axes, bins=26)
    x, y = next(line for line in axes.lines if line.get_label() == "fit").get_data()

    assert mine.yields["signal"] == pytest.approx(built_in.yields["signal"], rel=0.003)
    assert np.trapezoid(y, x) / 0.005 == pytest.approx(3000, rel=0.005)


def test_python_fits_categories_with_a_shared_branching_fraction():
    def category(signal, tags):
        peak = fixed("gaussian", mean={"shared": "mass"}) | {
            "size": {"shared": "B", "factor": tags}
        }
        return package.spectrum(
            np.append(quantiles(PEAK, signal), falling(500)), RANGE, signal=peak
        )

    result = package.fit_simultaneously({"a": category(600, 12_000), "b": category(200, 4000)})
    branching = result.parameters["B"]

    assert branching["value"] == pytest.approx(0.05, abs=branching["stat"])
    assert result.yields["b.signal"]["value"] == pytest.approx(4000 * branching["value"])
    assert len(result.sweights(category="b")) == 700
