"""Each lineshape against another program, a closed formula or unitarity."""

import numpy as np
import pytest
from scipy import integrate, interpolate, special

import charmtag
from charmtag.amplitude.lineshapes.barriers import breakup, breakup_squared, damping
from charmtag.amplitude.lineshapes.base import Vertex, parse_lineshape
from charmtag.core.errors import InputError
from helpers import TWO_PEAKS, amplitudes
from wider_models import coupling, model_of

PION, KAON = 0.13957018, 0.493677
MASSES = {"pi": PION, "K": KAON, "K0": 0.497614, "eta": 0.547862, "eta'": 0.95778}
ONE = coupling(1, 0)


def evaluated(s, a=PION, b=PION, masses=MASSES, **keys):
    """Return each term of an S-wave shape at the squared masses `s`."""
    vertex = Vertex(
        *(np.array(s), a**2, b**2, 0, 3.0),
        lambda name: masses[name.rstrip("+-")],
        lambda mass: breakup_squared(mass**2, a**2, b**2),
    )
    terms = parse_lineshape({"jp": "0+", **keys}).amplitudes(vertex)
    return terms.get("", terms)


def rho(s, a, b):
    return np.sqrt((1 - (a + b) ** 2 / s) * (1 - (a - b) ** 2 / s) + 0j)


def test_the_pipi_k_matrix_is_that_of_ampgen():
    """AmpGen 2.5 takes 0.96778 GeV for the η′."""
    expected = {
        0.183948960172: [1.121305 + 0.6049525j, 0.1045715 + 0.05641755j, 0.3713447 + 0.2003405j],
        1.10799945262: [-0.6672483 - 0.0068893j, -0.0251976 + 0.003833973j, -0.11605 + 0.2236704j],
        1.77518947798: [-0.2069319 + 0.0634363j, -0.0205112 - 0.0880732j, -0.1542881 + 0.0192706j],
        2.84384616448: [-0.1059744 + 0.0212058j, -0.06537 + 0.5679486j, -0.0539877 - 0.0191178j],
    }
    keys = {"shape": "pipi_k_matrix", "terms": {"pole1": ONE}, "production_pole": -0.17}

    terms = evaluated([*expected], masses=MASSES | {"eta'": 0.96778}, **keys)

    found = np.transpose([terms[name] for name in ("pole1", "pole3", "production2")])
    np.testing.assert_allclose(found, [*expected.values()], rtol=2e-5)


def test_focus_has_ampgens_ratio_of_its_two_isospins():
    """Here, AmpGen 2.5 takes 0.95766 GeV for the η′."""
    s = [0.425654247272, 0.562446370206, 0.660159488189, 1.03441660746]
    expected = [0.5562638 + 0.07741146j, 0.7184492 + 0.3870577j, 0.7123777 + 0.5950873j]

    terms = evaluated(
        s, KAON, masses=MASSES | {"eta'": 0.95766}, shape="focus", terms={"pole": ONE}
    )

    found = terms["elastic"] / terms["isospin32_0"]
    np.testing.assert_allclose(found, [*expected, 0.4063398 + 1.0293j], rtol=1e-6)


def test_the_generalised_lass_is_half_of_ampgens():
    s = [0.508902849471, 1.19531301662, 1.63430418907, 2.86506064057]
    expected = [0.08725583 - 0.2645678j, -0.1259886 - 0.7620723j, 0.3671522 - 1.543044j]
    keys = {"mass": 1.42, "width": 0.27, "scattering_length": 0.113, "effective_range": -33.8}
    keys |= {"background_magnitude": 0.96, "background_phase": 0.1, "resonance_phase": 0}

    found = evaluated(
        s, MASSES["K0"], shape="lass", production_phase=-109.7, over_phase_space=True, **keys
    )

    np.testing.assert_allclose(2 * found, [*expected, -0.5930932 - 0.3662663j], rtol=1e-6)


TWO_CHANNELS = [{"daughters": ["pi+", "pi-"]}, {"daughters": ["K+", "K-"]}]


def test_a_k_matrix_with_one_pole_is_a_flatte_even_at_that_pole():
    s, g = np.array([0.3, 0.9, 0.96**2, 1.0, 1.5]), [0.4, 0.8]
    channels = [one | {"coupling": x**2} for one, x in zip(TWO_CHANNELS, g, strict=True)]
    keys = {"channels": TWO_CHANNELS, "poles": [{"mass": 0.96, "couplings": g}]}

    found = evaluated(s, shape="k_matrix", terms={"pole1": ONE}, **keys)["pole1"]

    np.testing.assert_allclose(
        found, g[0] * evaluated(s, shape="flatte", mass=0.96, channels=channels), 1e-12
    )


def test_a_general_k_matrix_is_its_matrix_formula():
    s, background = np.linspace(0.2, 3, 30), np.array([[0.3, -0.2], [-0.2, 0.5]])
    poles = {0.9: np.array([0.5, -0.3]), 1.4: np.array([0.2, 0.7])}
    k = background + sum(np.outer(g, g) / (m**2 - s[:, None, None]) for m, g in poles.items())
    space = np.stack([rho(s, PION, PION), rho(s, KAON, KAON)], axis=1)
    row = np.linalg.inv(np.eye(2) - 1j * k * space[:, None, :])[:, 1]
    keys = {"poles": [{"mass": m, "couplings": g.tolist()} for m, g in poles.items()]}
    keys |= {"channels": TWO_CHANNELS, "background": background.tolist(), "observed": 2}

    terms = evaluated(s, shape="k_matrix", terms={"pole1": ONE}, **keys)

    np.testing.assert_allclose(terms["pole2"], row @ poles[1.4] / (1.4**2 - s), 1e-10)
    np.testing.assert_allclose(terms["production1"], row[:, 0], 1e-10)


def test_the_dispersive_flatte_has_the_chew_mandelstam_function():
    s, mass = np.array([0.3, 0.9, 0.97, 0.98, 1.2, 3.0]), 0.96

    def loop(s):
        r = rho(s, KAON, KAON)
        return r / np.pi * np.log((r - 1) / (r + 1) + 1e-300j)

    channels = [{"daughters": ["K+", "K-"], "coupling": 0.6}]
    found = evaluated(s, shape="dispersive_flatte", mass=mass, channels=channels)

    np.testing.assert_allclose(1 / found, mass**2 - s - 0.6 * (loop(s) - loop(mass**2)), atol=1e-5)


def test_an_unsubtracted_self_energy_is_its_dispersion_integral():
    def imaginary(s):
        return rho(s, PION, KAON).real * np.exp(-2 * breakup_squared(s, PION**2, KAON**2))

    channels, low = [{"daughters": ["pi+", "K-"], "coupling": 1.0}], (PION + KAON) ** 2
    real = integrate.quad(imaginary, low, 80, weight="cauchy", wvar=1.1, limit=200)[0] / np.pi
    keys = {"mass": 1.4, "channels": channels, "form_factor": 2, "subtracted": False}

    (found,) = evaluated([1.1], shape="dispersive_flatte", **keys)

    assert 1 / found == pytest.approx(1.4**2 - 1.1 - real - 1j * imaginary(1.1), abs=1e-5)


@pytest.mark.parametrize("wave", range(9))
def test_barriers_follow_from_the_spherical_hankel_functions(wave):
    z = np.array([0.3, 1.0, 4.0])
    squared = special.spherical_jn(wave, z) ** 2 + special.spherical_yn(wave, z) ** 2

    np.testing.assert_allclose(damping(z**2, wave), z ** (2 * wave + 2) * squared, 1e-12)


def test_a_flatte_in_a_p_wave_is_a_breit_wigner():
    events = charmtag.generate(model_of(TWO_PEAKS), 20, flat=True)
    q0 = breakup(1.6**2, 0.2**2, 0.4**2)
    g = 1.6 * 0.15 / (2 * q0 / 1.6 * (3 * q0) ** 2 / (1 + (3 * q0) ** 2))
    channels = [{"daughters": ["A", "C"], "coupling": float(g), "wave": 1}]
    flatte = {"V": {"shape": "flatte", "width": None, "channels": channels}}

    np.testing.assert_allclose(
        amplitudes(model_of(TWO_PEAKS, resonances=flatte), events),
        amplitudes(model_of(TWO_PEAKS), events),
        1e-10,
    )


@pytest.mark.parametrize("interpolation", ["cubic", "linear"])
def test_a_spline_is_scipys(interpolation, rng):
    knots, values = np.sort(rng.uniform(0.3, 1.8, 9)), rng.normal(size=9)
    m = np.linspace(0.28, 1.9, 100)
    inside = m.clip(knots[0], knots[-1])
    expected = np.interp(m, knots, values)
    if interpolation == "cubic":
        expected = interpolate.CubicSpline(knots, values, bc_type="natural")(inside)

    terms = evaluated(m**2, shape="spline", knots=knots.tolist(), interpolation=interpolation)

    np.testing.assert_allclose(values @ np.array([*terms.values()]), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("formula", "same"),
    [
        ("1 / (mass**2 - s - i * mass * running_width)", {}),
        ("1 / ((mass - i * width / 2)**2 - m**2)", {"shape": "pole"}),
    ],
)
def test_a_formula_gives_the_built_in_shape(formula, same):
    events = charmtag.generate(model_of(TWO_PEAKS), 20, flat=True)
    own = {"shape": "formula", "formula": formula}

    np.testing.assert_allclose(
        *(amplitudes(model_of(TWO_PEAKS, resonances={"V": keys}), events) for keys in (own, same))
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shape": "formula", "formula": "1 / (mas - s)"}, "did you mean 'mass'"),
        ({"shape": "formula", "formula": "__import__('os')"}, "resonances.V.formula"),
        ({"shape": "spline", "mass": None, "width": None, "knots": [1, 0.9]}, "sort them"),
        ({"shape": "spline", "mass": None, "width": None, "knots": [700, 900]}, "GeV"),
        ({"shape": "pipi_k_matrix", "mass": None, "width": None}, "give some of pole1"),
        ({"width_table": {"masses": [0.5, 1], "widths": [0, 1]}}, "no width at the pole"),
    ],
)
def test_a_faulty_shape_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        model_of(TWO_PEAKS, resonances={"V": keys})


A1 = {
    "decay": "D0 -> pi+ pi- pi0 K_S0",
    "resonances": {"R": {"jp": "0-", "mass": 1.1, "width": 0.3, "running": "sub_decays"}},
    "reference": "r",
    "amplitudes": {"r": coupling(1, 0, chain="D0{R{f0(980){pi+,pi-},pi0},K_S0}")},
}


def test_a_width_runs_as_the_integral_over_its_dalitz_plot():
    f0 = {"jp": "0+", "shape": "constant_width", "mass": 0.7, "width": 0.1}
    model = model_of(A1, resonances={"f0(980)": f0})
    table, (a, b, c, _) = model.resonances["R"].width_table, (d.mass for d in model.daughters)

    def rate(m):
        def integrand(s):
            space = breakup(m**2, s, c**2) / m * breakup(s, a**2, b**2) / np.sqrt(s)
            return space / ((0.49 - s) ** 2 + 0.07**2)

        return integrate.quad(integrand, (a + b) ** 2, (m - c) ** 2, limit=200)[0]

    for mass, width in list(zip(table.masses, table.widths, strict=True))[5::9]:
        assert width == pytest.approx(rate(mass) / rate(1.1), rel=0.02)


def test_a_pdg_name_brings_its_properties_and_the_saved_model_keeps_them(tmp_path):
    chain = {"r": {"chain": "D0{a2(1320)0{rho(770)+{pi+,pi0},pi-},K_S0}"}}
    charmtag.save_model(model_of(A1, amplitudes=chain), tmp_path / "saved.yaml")

    a2 = charmtag.load_model(tmp_path / "saved.yaml").resonances["a2(1320)0"]

    assert (a2.jp, a2.mass, a2.width) == (
        "2+",
        pytest.approx(1.318, 1e-3),
        pytest.approx(0.107, 0.05),
    )
    assert f"mass: {a2.mass}" in (tmp_path / "saved.yaml").read_text()
