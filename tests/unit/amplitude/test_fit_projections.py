"""Projections, moments, Dalitz pulls and efficiency maps, against analytic cases."""

import re

import numpy as np
import pytest
import yaml
from matplotlib.figure import Figure

from charmtag import InputError, fit, generate, load_model, save_model
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.plot_settings import (
    AmplitudePlots,
    EfficiencyPlane,
    ProjectionSettings,
    Variable,
)
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.samples.variables import ordered, symmetrised
from charmtag.amplitude.settings import Goodness
from charmtag.amplitude.summary.dalitz_plot import dalitz_plot
from charmtag.amplitude.summary.efficiency_maps import efficiency_maps
from charmtag.amplitude.summary.histograms import Agreement, Entries
from charmtag.amplitude.summary.plot_variables import DecayVariables, axis_label, ordering_note
from charmtag.amplitude.summary.projections import MOMENTS, Comparison, component_members
from charmtag.amplitude.summary.record import amplitude_results
from charmtag.physics.angles import plane_angle
from charmtag.physics.kinematics import on_shell, to_rest_frame
from charmtag.results.blinding import Blinding
from helpers import ROOT

# Waves with one lineshape, so that their relative size and phase hardly change across the peak.
PEAK = {"mass": 1.0, "width": 0.02}


def model_of(waves, decay="D0 -> K- pi+ pi0", **more):
    """`waves` gives the fraction and the phase of the resonances S, V and T in K− π+."""
    parent, _, *daughters = decay.split()
    chain = parent + "{%s{K-,pi+}," + daughters[2] + "}"
    size = "fraction" if len(waves) > 1 else "magnitude"  # which needs no integral
    spins = {"S": "0+", "V": "1-", "T": "2+"}
    return load_model(
        {
            "decay": decay,
            "resonances": {name: {"jp": spins[name], **PEAK} for name in waves},
            "reference": next(iter(waves)),
            "amplitudes": {
                name: {"chain": chain % name, size: fraction, "phase": phase}
                for name, (fraction, phase) in waves.items()
            },
            **more,
        }
    )


MIXED = model_of({"V": (0.5, 0.0), "S": (0.5, 0.0)})


@pytest.fixture(scope="module")
def flat():
    return generate(MIXED, 100_000, flat=True)


def compared(model, data, mc, mc_weights=1.0, **options):
    sample = Sample.pure(data, np.ones(len(data)), mc, mc_weights * np.ones(len(mc)))
    return Comparison(model, amplitude_model(model), [sample], **options)


def mean_moments(model, flat):
    """Return <P_L> of the data and of the model, within a width of the peak."""
    settings = ProjectionSettings(variable="m12", range=(0.98, 1.02), bins=2, moments=MOMENTS)
    plots = compared(model, generate(model, 10_000, 1), flat).project(settings)
    sums = np.array([[plot.counts.sum(), plot.total.sum()] for plot in plots])
    return (sums / sums[0]).T


@pytest.mark.parametrize(
    ("waves", "expected"),
    [
        ({"V": (1.0, 0.0)}, [1, 0, 2 / 5, 0, 0]),
        ({"T": (1.0, 0.0)}, [1, 0, 2 / 7, 0, 2 / 7]),
        # |S + √3 P cos θ|² has <P1> = 2 |S| |P| cos(phase) / √3.
        ({"V": (0.5, 0.0), "S": (0.5, 0.0)}, [1, 1 / np.sqrt(3), 1 / 5, 0, 0]),
        ({"V": (0.5, 0.0), "S": (0.5, np.pi / 2)}, [1, 0, 1 / 5, 0, 0]),
    ],
)
def test_the_moments_of_partial_waves_are_the_textbook_ones(waves, expected, flat):
    for found in mean_moments(model_of(waves), flat):  # each has an error of about 0.01
        found[1] = abs(found[1])  # its sign is a convention of the spin factors
        assert found == pytest.approx(expected, abs=0.035)


def test_the_helicity_angle_is_linear_in_the_other_squared_mass(flat):
    # Section 49.4.3 of the PDG's review of kinematics. Daughter 1 flies away from 3 at cos = 1.
    moving = to_rest_frame(flat[:500], on_shell(np.array([0.3, -0.5, 0.9]), 1.0))
    of = DecayVariables(MIXED, moving)
    parent, (a, b, c) = MIXED.parent.mass, (daughter.mass for daughter in MIXED.daughters)
    s = of("s12")
    first, third = (s + a**2 - b**2) / (2 * np.sqrt(s)), (parent**2 - s - c**2) / (2 * np.sqrt(s))
    momenta = np.sqrt((first**2 - a**2) * (third**2 - c**2))
    expected = (of("m13**2") - a**2 - c**2 - 2 * first * third) / (2 * momenta)

    for text in ("cos12", "-cos21", "legendre(1, cos_helicity(p1, p1 + p2, parent))"):
        assert of(text) == pytest.approx(expected, abs=1e-6)
    assert of("energy(p3)") == pytest.approx((parent**2 + c**2 - s) / (2 * parent))


def test_the_angle_between_two_planes_turns_about_the_first_pair():
    x, y = 0.2 * np.cos(0.7), 0.2 * np.sin(0.7)
    momenta = np.array([[0.1, 0, 0.3], [-0.1, 0, 0.2], [x, y, -0.1], [-x, -y, -0.4]])
    moving = to_rest_frame(on_shell(momenta, 0.14), on_shell(np.array([0.3, -0.5, 0.9]), 1.0))

    assert plane_angle(*moving) == pytest.approx(0.7)
    assert plane_angle(*on_shell(-momenta, 0.14)) == pytest.approx(-0.7)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("lowest_weight", [1.0, 0.2, -0.5])
def test_the_chi2_has_its_mean_with_weights_and_with_little_mc(order, lowest_weight, rng):
    edges, tests = np.linspace(0, 1, 11), []

    def entries(count):
        x, cosine = rng.random((1, count)), rng.uniform(-1, 1, (1, count))
        return Entries(x, cosine**order, edges)

    for _ in range(200):
        weights = rng.uniform(lowest_weight, 1, rng.poisson(2000))
        expected = np.full(count := rng.poisson(2000), (lowest_weight + 1) / 2)
        tests.append(Agreement.of(entries(len(weights)), weights, entries(count), expected).chi2())

    assert np.mean([test.chi2 for test in tests]) == pytest.approx(10, abs=1)  # ± 0.32


def test_two_entries_of_an_event_in_one_bin_fluctuate_together():
    entries = Entries(
        np.array([[0.1, 0.1], [0.2, 0.9]]), np.full((2, 2), 0.5), np.array([0, 0.5, 1])
    )

    assert entries.sums(np.ones(2)).tolist() == [1.5, 0.5]
    assert entries.sums(np.ones(2), 2).tolist() == [1.25, 0.25]


def test_the_curves_carry_the_fractions_of_orthogonal_waves(flat):
    waves = {"V": (0.5, 0.0), "S": (0.3, 1.0), "T": (0.2, 2.0)}
    model = model_of(waves, groups={"even": ["S", "T"]})
    [plot] = compared(model, flat[:1000], flat).project(ProjectionSettings(variable="cos12"))

    shares = {name: curve.sum() / 1000 for name, curve in plot.components.items()}
    assert shares == pytest.approx({"V": 0.5, "even": 0.5}, abs=0.03)
    assert list(component_members(model, "amplitudes")) == ["V", "S", "T"]


def test_an_efficiency_map_finds_the_efficiency_that_weighted_mc_was_given(flat, rng):
    of = DecayVariables(MIXED, flat)
    is_seen = rng.random(len(flat)) < (2 + of("cos12")) / 3
    density = np.where(of("m12") < 1, 0.3, 1)  # of the generator
    kept = is_seen & (rng.random(len(flat)) < density)
    plane = EfficiencyPlane(
        x=Variable(variable="cos12", bins=4), y=Variable(variable="m12", bins=3)
    )

    found = efficiency_maps(compared(MIXED, flat[:9], flat[kept], 1 / density[kept]), {"": plane})[
        ""
    ]

    expected = (2 + np.array([[-0.75], [-0.25], [0.25], [0.75]])) / 2
    assert found.errors.max() < 0.04
    assert np.abs((found.efficiency - expected) / found.errors).max() < 3.5


def area(outline):
    (x, y), (next_x, next_y) = outline.T, np.roll(outline, -1, axis=0).T
    return abs(np.sum(x * next_y - y * next_x)) / 2


@pytest.mark.parametrize(("decay", "share"), [("D0 -> K- pi+ pi0", 1), ("D+ -> K- pi+ pi+", 0.5)])
def test_the_dalitz_pulls_tile_the_plot_and_find_an_excess(decay, share):
    model = model_of({"S": (1.0, 0.0)}, decay)
    data, mc = generate(model, 1500, 1), generate(model, 30_000, flat=True)
    plot = dalitz_plot(compared(model, np.concatenate([data, *[mc[:1]] * 60]), mc))

    parent, a, b, c = plot.masses
    x, y = plot.boundary()
    third = parent**2 + a**2 + b**2 + c**2 - x - y
    assert (y.min(), y.max()) == pytest.approx(((b + c) ** 2, (parent - a) ** 2), rel=1e-3)
    assert (third.min(), third.max()) == pytest.approx(((a + c) ** 2, (parent - b) ** 2), rel=1e-3)
    covered = sum(map(area, plot.cell_outlines()))
    assert covered == pytest.approx(share * area(plot.boundary().T), rel=0.005)
    of = DecayVariables(model, mc[:1])
    place = np.sort([of("s12"), of("s13")], axis=0) if share < 1 else [of("s13"), of("s23")]
    worst = plot.cells[plot.pulls.argmax()]
    assert plot.pulls.max() > 8
    assert ((worst[:, :1] <= place) & (place < worst[:, 1:])).all()


@pytest.mark.parametrize(
    "names", ["pi+ pi+ pi- pi-", "pi+ pi- pi+ pi- pi0", "pi+ pi+ pi+ pi- pi-", "pi0 pi0 pi0"]
)
def test_the_order_of_identical_daughters_does_not_depend_on_the_input(names, rng):
    names = names.split()
    events = on_shell(rng.normal(size=(50, len(names), 3)), 0.14)

    first, *others = (ordered(swapped, names) for swapped in symmetrised(events, names))

    assert all(np.array_equal(first, other) for other in others)
    assert np.array_equal(np.sort(first, axis=1), np.sort(events, axis=1))


def test_the_dalitz_pulls_of_three_identical_daughters_fill_a_sixth():
    amplitudes = {"f": {"chain": "D0{f{pi0,pi0},pi0}", "magnitude": 1, "phase": 0}}
    keys = {"decay": "D0 -> pi0 pi0 pi0", "resonances": {"f": {"jp": "0+", "shape": "flat"}}}
    model = load_model(keys | {"reference": "f", "amplitudes": amplitudes})
    data, mc = generate(model, 1000, 1, flat=True), generate(model, 20_000, flat=True)
    by_momentum = np.take_along_axis(data, np.argsort(data[:, :, 3:], axis=1)[:, ::-1], axis=1)
    by_energy = np.take_along_axis(data, np.argsort(-data[:, :, :1], axis=1), axis=1)

    plot, other = (dalitz_plot(compared(model, events, mc)) for events in (by_energy, by_momentum))

    areas = np.array([*map(area, plot.cell_outlines())])
    assert areas == pytest.approx(area(plot.boundary().T) / 6 / len(areas), rel=0.25)
    assert areas.sum() == pytest.approx(area(plot.boundary().T) / 6, rel=0.005)
    assert plot.pulls == pytest.approx(other.pulls)
    assert np.std(plot.pulls) < 1.3
    assert "energy in the parent's frame" in ordering_note(model)


def test_identical_daughters_are_low_and_high_and_never_numbered():
    model = model_of({"S": (1.0, 0.0)}, "D+ -> K- pi+ pi+")
    events = generate(model, 200, flat=True)
    of = DecayVariables(model, compared(model, events, events).data)
    low, high, both = (axis_label(model, Variable(variable=m))[0] for m in ("m12", "m13", "m23"))

    assert (of("m12") <= of("m13")).all()
    assert "low" in low and "high" in high and both == r"$M(\pi^{+} \pi^{+})$ (GeV)"
    assert ordering_note(model).endswith(r"identical $\pi^{+}$ by their mass with $K^{-}$.")


def test_the_manuals_settings_suit_the_example():
    model = load_model(ROOT / "config/models/ds_kkpipi0.yaml")
    text = (ROOT / "docs/amplitude-plots.md").read_text("utf-8")
    own, maps = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", text, re.S))
    plots = AmplitudePlots(**own["amplitude"]["plots"], **maps["amplitude"]["plots"])

    plots.check(model)
    with pytest.raises(ValueError, match="unknown amplitude or group 'phi_rho'"):
        plots.check(MIXED)


@pytest.fixture(scope="module")
def data():
    return generate(MIXED, 600, 2)


@pytest.fixture(scope="module")
def result(data, flat):
    return fit(MIXED, data, flat[:30_000], starts=0)


@pytest.mark.slow
def test_a_result_draws_into_the_users_axes_and_displays_as_tables(result, data):
    axes, pull_axes, *maps = Figure().subplots(5)
    options = {"keep": "m12 < 1", "bins": 10}
    result.plot(axes, pull_axes, variable="cos12", **options)
    numbers = result.projection("cos12", **options)

    assert numbers["counts"].sum() == np.sum(DecayVariables(MIXED, data)("m12") < 1)
    assert axes.lines[0].get_ydata() == pytest.approx(numbers["counts"][numbers["counts"] > 0])
    assert pull_axes.patches[0].get_data().values == pytest.approx(numbers["pulls"])
    assert r"$(K^{-} \pi^{+})_{V} \pi^{0}$" in axes.get_legend_handles_labels()[1]
    assert result.plot_dalitz(maps[0], "data").get_array().sum() == pytest.approx(600, abs=10)
    assert np.std(result.plot_dalitz(maps[1]).get_array()) == pytest.approx(1, abs=0.35)
    assert result.plot_efficiency(maps[2]).get_array().mean() == pytest.approx(1, abs=0.05)
    assert f"{100 * result.summary['fractions']['S']['value']:.1f} ± " in result._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variable": "m14"}, "variable: 'm14' is missing"),
        ({"variable": "m12", "keep": "p1"}, "keep: .* a four-vector for a number"),
        ({"variable": "cos12", "moment": 1}, "moments need the mass of two daughters"),
        ({"variable": "m12", "components": ["W"]}, "unknown amplitude or group 'W'"),
        ({"variable": "m12", "components": "V"}, "give a list of names"),
        ({"variable": "m12", "bin": 3}, "unknown key 'bin'"),
        ({"variable": "px(p1)", "keep": "m12 > 9"}, "has a value in no event"),
    ],
)
def test_a_bad_projection_is_refused(result, options, message):
    with pytest.raises(InputError, match=message):
        result.projection(**options)


def test_a_blind_record_holds_no_plot(result):
    def record(blinding):
        return amplitude_results(
            result._result,
            result._samples,
            result._result.quoted(),
            generated=None,
            goodness=Goodness(masses=[[1, 2]]),
            zooms=[],
            plots=AmplitudePlots(projections={"own": {"variable": "s13"}}),
            blinding=blinding,
            data="toy",
        )

    shown = record(None).further_projections
    assert list(shown) == ["angles", "moments_m12", "custom_projections"]
    blind = record(Blinding("until the review", "signal", is_search=False))
    assert blind.model_fields_set == {
        "data",
        "results",
        "fit",
        "closure",
        "correlations",
        "blinded",
    }


@pytest.mark.slow
def test_the_shell_draws_the_fit_and_refuses_a_bad_plot_before_it(data, flat, charmtag, tmp_path):
    save_model(MIXED, "model.yaml")
    np.save("data.npy", data)
    np.save("mc.npy", flat[:20_000])
    command = "fit", "model.yaml", "--data=data.npy", "--norm=mc.npy", "--starts=0"

    assert charmtag(*command, "--plot=fit.svg", "--project=cos12", "--json")[0]["valid"]
    assert "Candidates / 0.05" in (tmp_path / "fit.svg").read_text()
    for options in (["--plot=fit.txt"], ["--moments=m12"], ["--plot=a.png", "--moments=cos12"]):
        assert not charmtag(*command, *options, status=2)[0]
