"""AmpGen's option files, against AmpGen's own values and against its formulas written out."""

import json

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import charmtag
from ampgen_tables import write_tables
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.core.errors import InputError
from dirac_spinors import METRIC, spin_factors
from helpers import REFERENCE, run_in

ONE, PION, KAON = "2 1 0 2 0 0", 0.13957018, 0.493677
THREE_PIONS = "EventType D0 pi+ pi- pi0\n"
RHO = f"D0{{rho(770)0{{pi+,pi-}},pi0}} {ONE}\n"
PLUS, MINUS = "D0{rho(770)+{pi+,pi0},pi-}", "D0{rho(770)-{pi-,pi0},pi+}"


@pytest.fixture
def converted(tmp_path, monkeypatch):
    monkeypatch.setenv("AMPGENROOT", str(write_tables(tmp_path)))

    def convert(text):
        (tmp_path / "in.opt").write_text(text)
        charmtag.convert(tmp_path / "in.opt", tmp_path / "out.yaml")
        return charmtag.load_model(tmp_path / "out.yaml")

    return convert


def squared(*momenta):
    return np.einsum("em,mn,en->e", sum(momenta), METRIC, sum(momenta))


def q2(s, a, b):
    return (s - (a + b) ** 2) * (s - (a - b) ** 2) / (4 * s)


def k_factor(mass, width):
    gamma = mass * np.sqrt(mass**2 + width**2)
    return np.sqrt(8**0.5 * mass * width * gamma / (np.pi * np.sqrt(mass**2 + gamma)))


def breit_wigner(s, mass, width, masses, radius=1.5):
    """In a P wave, without its barrier."""
    here, pole = q2(s, *masses), q2(mass**2, *masses)
    damped = (1 + pole * radius**2) / (1 + here * radius**2)
    running = width * (here / pole) ** 1.5 * mass / np.sqrt(s) * damped
    return k_factor(mass, width) / (mass**2 - s - 1j * mass * running)


@pytest.mark.parametrize("name", ["kkpipi", "pkpi"])
def test_intensities_are_ampgens(converted, name):
    stored = json.loads((REFERENCE / f"ampgen/{name}.json").read_text())

    model = converted((REFERENCE / f"ampgen/{name}.opt").read_text())

    found = charmtag.intensity(model, np.array(stored["events"]))
    assert found == pytest.approx(stored["intensity"], rel=1e-8)


def test_dirac_spinors_become_helicity_amplitudes(converted, capsys):
    couplings = {"S": 1, "P1": 0.3 - 0.4j, "P3": -0.2 + 0.7j, "D": 0.5 + 0.6j}
    lines = [
        f"Lambda(c)+[{wave}]{{p+,K*(892)bar0{{pi+,K-}}}} 0 {c.real} 1 0 {c.imag} 1"
        for wave, c in couplings.items()
    ]
    model = converted("\n".join(["EventType Lambda(c)+ p+ K- pi+", "Pz 2 0.1 0", *lines]))
    events = charmtag.generate(model, 10, flat=True)

    s, expected = squared(events[:, 1], events[:, 2]), []
    for event in events:
        z = 25 * np.sum(event[0, 1:] ** 2)
        barriers = {"S": 1, "P": 1 / (1 + z), "D": 9 / (9 + 3 * z + z**2)}
        waves = spin_factors(*event).items()
        total = sum(couplings[w] * barriers[w[0]] ** 0.5 * matrix for w, matrix in waves)
        expected.append(np.sum(np.abs(total) ** 2))
    shape = np.abs(breit_wigner(s, 0.896, 0.0503, (KAON, PION))) ** 2
    shape /= 1 + 1.5**2 * q2(s, KAON, PION)

    assert charmtag.intensity(model, events) == pytest.approx(expected * shape, rel=1e-8)
    assert len(amplitude_model(model).parameters.free) == 6
    assert "in.opt:2: Pz: the parent is unpolarised" in capsys.readouterr().err


def rho(s, mass):
    return np.emath.sqrt(1 - 4 * mass**2 / s)


def flatte(s):
    kaons = (rho(s, 0.497614) + rho(s, KAON)) / 2
    return 0.165 * ((rho(s, 0.1349766) + 2 * rho(s, PION)) / 3 + 4.21 * kaons)


def spline_width(s):
    widths = CubicSpline([0.5, 1.25, 2], [0.1, 0.7, 0.9], bc_type="natural")
    width = 0.07 * np.where((s < 0.5) | (s > 2), 0.9, widths(s)) / widths(0.98**2)
    damping = np.exp(-q2(s, PION, PION) * 1.5**2 / 2)
    return k_factor(0.98, 0.07) * damping / (0.98**2 - s - 0.98j * width)


def lass_background(s):
    q = np.sqrt(q2(s, PION, PION))
    return 2 * 2.07 * np.sqrt(s) / (2 + 2.07 * 3.32 * q**2 - 2j * 2.07 * q)


def coupled(s):
    width = (3 * rho(s, PION) + 5 * rho(s, KAON)) / (16 * np.pi)
    return k_factor(0.98, 0.07) / (0.98**2 - s - 0.98j * width)


KNOTS = "".join(f"f(0)(980)0::Spline::Gamma::{n} 2 {x} 0\n" for n, x in enumerate([0.1, 0.7, 0.9]))
CHANNELS = (
    "f(0)(980)0_channels {\n f(0)(980)0{pi+,pi-} a\n f(0)(980)0{K+,K-} b\n}\na 2 3 0\nb 0 5 1"
)
SHAPES = {
    "Flatte": ("", lambda s: 1 / (0.98**2 - s - 0.98j * flatte(s))),
    "Flatte.kFactor": ("", lambda s: k_factor(0.98, flatte(s)) / (0.98**2 - s - 0.98j * flatte(s))),
    "GSpline.EFF": (f"f(0)(980)0::Spline 3 0.5 2\n{KNOTS}", spline_width),
    "LASS.NR": ("", lass_background),
    "CoupledChannel": (CHANNELS, coupled),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_lineshape_interferes_as_its_formula_does(converted, name):
    options, shape = SHAPES[name]
    lines = f"D0{{f(0)(980)0[{name}]{{pi+,pi-}},pi0}} {ONE}\nD0{{pi+,pi-,pi0}} 0 0.3 1 0 0.5 1\n"
    model = converted(THREE_PIONS + lines + options)
    events = charmtag.generate(model, 50, flat=True)

    expected = np.abs(shape(squared(events[:, 0], events[:, 1])) + 0.3 + 0.5j) ** 2

    assert charmtag.intensity(model, events) == pytest.approx(expected, rel=1e-6)


def test_the_lines_of_a_k_matrix_become_its_terms(converted, tmp_path):
    channels = ["pipi", "KK", "4pi", "EtaEta", "EtapEta"]
    values = {f"f_scatt{n}": 0 for n in range(5)} | {f"IS_p{n}_mass": n for n in range(1, 6)}
    values |= {f"IS_p{n}_{c}": 1e-9 for n in range(1, 6) for c in channels} | {"IS_p1_pipi": 0.6}
    (tmp_path / "options/k.opt").write_text("".join(f"{k} 3 {x} 0\n" for k, x in values.items()))
    lines = f"D0{{pi0,PiPi00}} {ONE}\nPiPi00[kMatrix.pole.0]{{pi+,pi-}} {ONE}\n"
    lines += "PiPi00[kMatrix.prod.0]{pi+,pi-} 0 0.2 1 0 -0.4 1\nPiPi00_s0_prod 0 -0.3 0.1"
    model = converted(f"{THREE_PIONS}Import $AMPGENROOT/options/k.opt\n{lines}")
    events = charmtag.generate(model, 50, flat=True)

    s = squared(events[:, 0], events[:, 1])
    pole, adler = 0.6 / (1 + 1e-6j - s), 1.15 * (s - 0.13957**2 / 2) / (s + 0.15)
    wave = (pole + (0.2 - 0.4j) * 1.3 / (s + 0.3)) / (1 - 0.6j * pole * adler * rho(s, 0.13957))

    assert charmtag.intensity(model, events) == pytest.approx(np.abs(wave) ** 2, rel=1e-8)
    assert list(model.resonances) == ["PiPi00"]
    assert list(model.free_parameters) == ["PiPi00.production_pole"]


def test_identical_daughters_have_ampgens_norm_and_any_written_order(converted):
    model = converted(f"EventType D+ K- pi+ pi+\nD+{{pi+,KPi0bar0[None]{{pi+,K-}}}} {ONE}")

    assert charmtag.intensity(model, charmtag.generate(model, 3)) == pytest.approx(2)


TIES = {
    "a multiple": (
        "{minus}_Re = {plus}_Re\n{minus}_Im = {plus}_Im - PI",
        2,
        lambda r, a: (r, a - np.pi),
    ),
    "a conjugate": (
        "{minus}_Re = 2 * {plus}_Re\n{minus}_Im = - {plus}_Im",
        2,
        lambda r, a: (2 * r, -a),
    ),
    "a free phase": ("{minus}_Re = {plus}_Re\n{minus}_Im 0 0.4 0.1", 3, lambda r, a: (r, 0.4)),
}


@pytest.mark.parametrize("name", TIES)
def test_a_tie_follows_its_coupling_through_a_fit(converted, name):
    text, free, tied = TIES[name]
    lines = f"CouplingConstant::Coordinates polar\n{RHO}{PLUS} 0 -0.7 0.1 0 3 0.1\n"
    model = converted(THREE_PIONS + lines + text.format(plus=PLUS, minus=MINUS))
    plus, amplitudes = list(model.amplitudes)[1], amplitude_model(model)

    moved = -0.9 * np.exp(3.3j)
    found = amplitudes.at({f"re({plus})": moved.real, f"im({plus})": moved.imag}).couplings

    size, angle = tied(-0.9, 3.3)
    assert found == pytest.approx([1, moved, size * np.exp(1j * angle)])
    assert len(amplitudes.parameters.free) == free


@pytest.mark.slow
def test_a_mass_that_two_resonances_share_is_fitted_once(converted):
    lines = f"{PLUS} {ONE}\nD0{{rho(770)0[GounarisSakurai]{{pi+,pi-}},pi0}} 0 0.5 1 0 0.5 1\n"
    truth, start = (
        converted(f"{THREE_PIONS}{lines}rho(770)-_mass 0 {m} 0.1\nrho(770)0_mass = rho(770)-_mass")
        for m in (0.8, 0.77)
    )
    data, flat = charmtag.generate(truth, 3000), charmtag.generate(truth, 100_000, flat=True)

    result = charmtag.fit(start, data, flat, starts=2)

    (mass,) = result.summary["parameters"].values()
    assert abs(mass["value"] - 0.8) < 3.5 * mass["stat"] < 0.01
    assert {shape.mass for shape in result.model.resonances.values()} == {mass["value"]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"D0{{rho(770)0[ObelixRho]{{pi+,pi-}},pi0}} {ONE}", "lineshape ObelixRho of rho"),
        (f"D0[vertex=rp]{{rho(770)0{{pi+,pi-}},pi0}} {ONE}", r"vertex=rp\] cannot be converted"),
        (f"D0[D]{{rho(770)0{{pi+,pi-}},pi0}} {ONE}", r"covariant vertex 0 -> 1 0 \[D\]"),
        (f"D0{{rho(707)0{{pi+,pi-}},pi0}} {ONE}", r"did you mean 'rho\(770\)0'"),
        (f"D0{{PiPi00[kMatrix.pole.0]{{pi+,pi-}},pi0}} {ONE}", "f_scatt0 is missing"),
        (f"{PLUS} 0 1 0.1", "a flag, a value and a step, twice"),
        ("rho(770)0_mass 0.77", "write a flag, a value and a step"),
        ("rho(770)0_mass = __import__('os')", "unknown function"),
        ("Import in.opt", "a loop"),
        ("AddCPConjugate true", "AddCPConjugate true cannot be converted"),
        ("ParticleProperties::Alias x mass=1", "ParticleProperties::Alias cannot be converted"),
    ],
)
def test_what_cannot_be_converted_is_refused_at_its_line(converted, tmp_path, line, message):
    with pytest.raises(InputError, match=f"in.opt:3: .*{message}"):
        converted(THREE_PIONS + RHO + line)
    assert not (tmp_path / "out.yaml").exists()


@pytest.mark.slow
def test_the_shell_asks_for_ampgens_tables(tmp_path):
    (tmp_path / "in.opt").write_text(THREE_PIONS + RHO)

    printed = run_in(tmp_path, "charmtag", "convert", "in.opt", "out.yaml", status=2, env={})

    assert "set AMPGENROOT" in printed


def test_an_ampgen_modifier_in_a_model_file_points_to_convert():
    amplitude = {"chain": "D0{rho(770)0[GSpline.EFF]{pi+,pi-},pi0}", "magnitude": 1, "phase": 0}

    with pytest.raises(InputError, match="use charmtag convert"):
        charmtag.load_model(
            {"decay": "D0 -> pi+ pi- pi0", "reference": "a", "amplitudes": {"a": amplitude}}
        )
