"""D → V l ν with an S-wave: the intensity against textbook formulas, and the fit."""

import numpy as np
import pytest

import charmtag
from charmtag.core.errors import InputError
from charmtag.physics.kinematics import mirror, to_rest_frame
from charmtag.settings.documents import overlay
from semileptonic_rates import Point, breakup, events_at, rate_with_s_wave, traced_rate, vector_rate
from wider_models import coupling, model_of

FORM = {"r_V": 1.6, "r_2": 0.7, "m_V": 2.0, "m_A": 2.4, "m_P": 1.9}
VECTOR, SCALAR = (0.895, 0.05), (0.8, 0.5)
S_COUPLING = 2.0 * np.exp(0.7j)


def tree_of(decay, with_s_wave=True):
    parent, _, a, b, lepton, neutrino = decay.split()
    shapes = {"V": ("1-", *VECTOR, 1, 0), "S": ("0+", *SCALAR, 2.0, 0.7)}
    tree = {"decay": decay, "formalism": "semileptonic", "form_factors": FORM, "reference": "V"}
    tree |= {"barrier": {"radius": 0}, "resonances": {}, "amplitudes": {}}
    for name, (jp, mass, width, *value) in list(shapes.items())[: 1 + with_s_wave]:
        shape = {"jp": jp, "shape": "constant_width", "mass": mass, "width": width}
        chain = f"{parent}{{{name}{{{a},{b}}},{lepton},{neutrino}}}"
        tree["resonances"][name], tree["amplitudes"][name] = shape, coupling(*value, chain=chain)
    return tree


ELECTRON, MUON = tree_of("D+ -> K- pi+ e+ nu_e"), tree_of("D+ -> K- pi+ mu+ nu_mu")


def points_of(model, count=40):
    """Return random points with their events, and the two waves' amplitudes at their masses."""
    rng, masses = np.random.default_rng(1), [one.mass for one in model.daughters]
    mass = rng.uniform(0.7, 1.2, count)
    q2 = rng.uniform(0.05, (model.parent.mass - mass) ** 2)
    point = Point(mass, q2, *rng.uniform(-1, 1, (2, count)), rng.uniform(-np.pi, np.pi, count))
    s_wave, p_wave = (1 / (m0**2 - mass**2 - 1j * m0 * width) for m0, width in (SCALAR, VECTOR))
    p_wave *= 2 * breakup(mass, *masses[:2])
    return point, events_at(point, model.parent.mass, masses), S_COUPLING * s_wave, p_wave


@pytest.mark.parametrize(
    ("decay", "eta"),
    [
        ("D+ -> K- pi+ e+ nu_e", -1),
        ("anti-D0 -> pi+ pi0 e- anti-nu_e", -1),
        ("B- -> pi+ pi- e- anti-nu_e", 1),
        ("B+ -> pi+ pi- e+ nu_e", 1),
    ],
)
def test_a_vector_follows_the_five_fold_helicity_formula(decay, eta):
    form = FORM | ({"m_V": 5.3, "m_A": 5.7, "m_P": 5.28} if eta > 0 else {})
    model = model_of(tree_of(decay, with_s_wave=False), form_factors=form)
    point, events, _, p_wave = points_of(model)

    expected = abs(p_wave) ** 2 * vector_rate(point, model.parent.mass, form, eta) / 4

    assert charmtag.intensity(model, events) == pytest.approx(expected, rel=5e-4)


def test_an_s_wave_interferes_as_in_the_nine_angular_terms():
    model = model_of(ELECTRON)
    point, events, *waves = points_of(model)

    expected = 2 * rate_with_s_wave(point, model.parent.mass, FORM, *waves)

    assert charmtag.intensity(model, events) == pytest.approx(expected, rel=5e-4)


def test_a_muon_follows_the_dirac_trace_in_any_frame():
    model = model_of(MUON)
    _, events, *waves = points_of(model)
    moving = to_rest_frame(events, np.array([2.0, 0.3, -0.8, 0.5]))

    expected = [
        traced_rate(event, FORM, s, p) / 4 for event, s, p in zip(events, *waves, strict=True)
    ]

    assert charmtag.intensity(model, events) == pytest.approx(expected, rel=1e-9)
    assert charmtag.intensity(model, moving) == pytest.approx(expected, rel=1e-9)


def test_the_conjugate_decay_is_the_mirror_image():
    model, conjugate = model_of(MUON), model_of(tree_of("D- -> K+ pi- mu- anti-nu_mu"))
    events = points_of(model)[1]
    mirrored, values = mirror(events, -np.ones(len(events))), charmtag.intensity(model, events)

    assert charmtag.intensity(conjugate, mirrored) == pytest.approx(values)
    assert charmtag.intensity(conjugate, events) != pytest.approx(values, rel=0.01)


def test_the_order_of_the_daughters_does_not_matter():
    chains = {name: {"chain": f"D+{{nu_mu,{name}{{K-,pi+}},mu+}}"} for name in "VS"}
    reordered = model_of(MUON, decay="D+ -> mu+ pi+ nu_mu K-", amplitudes=chains)
    events = points_of(model := model_of(MUON))[1]

    found = charmtag.intensity(reordered, events[:, [2, 1, 3, 0]])

    assert found == pytest.approx(charmtag.intensity(model, events))


def test_the_variables_are_those_that_built_the_events():
    point, events, *_ = points_of(model := model_of(MUON))

    found = charmtag.decay_variables(model, to_rest_frame(events, np.array([2.0, 0.3, -0.8, 0.5])))

    assert list(found) == list(point._fields)
    assert np.array([*found.values()]) == pytest.approx(np.array(point))


def test_a_missing_neutrino_keeps_its_momentum_and_loses_its_mass():
    events = points_of(model := model_of(ELECTRON))[1]
    missing = events.copy()
    missing[:, 3, 0] += np.linspace(-0.04, 0.04, len(events))

    assert charmtag.intensity(model, missing) == pytest.approx(charmtag.intensity(model, events))


def test_an_omega_is_polarised_along_the_normal_of_its_three_pions():
    omega = {"V": {"jp": "1-", "shape": "narrow", "mass": 0.783}}
    chain = {"V": coupling(1, 0, chain="D+{V{pi+,pi-,pi0},e+,nu_e}")}
    tree = {"decay": "D+ -> pi+ pi- pi0 e+ nu_e", "resonances": omega, "amplitudes": chain}
    model = model_of(ELECTRON | tree)
    events = charmtag.generate(model, 50, flat=True)
    point = Point(**charmtag.decay_variables(model, events))
    pions = to_rest_frame(events[:, :2], events[:, :3].sum(axis=1, keepdims=True))[..., 1:]

    normals = np.sum(np.cross(pions[:, 0], pions[:, 1]) ** 2, axis=1)
    ratios = charmtag.intensity(model, events) / vector_rate(point, model.parent.mass, FORM, -1)

    assert ratios / normals == pytest.approx(np.median(ratios / normals), rel=2e-3)


def pull(quantity, truth):
    return (quantity["value"] - truth) / np.hypot(quantity["stat"], quantity["mc_stat"])


@pytest.fixture(scope="module")
def muons():
    model = model_of(MUON)
    return charmtag.generate(model, 4000, seed=1), charmtag.generate(model, 100_000, 2, flat=True)


@pytest.mark.slow
def test_a_muon_mode_with_an_s_wave_closes(muons, tmp_path):
    start = model_of(MUON, form_factors={"r_V": 0.5, "r_2": 1.5, "m_A": 2.2, "floating": ["m_A"]})
    true = charmtag.fractions(model_of(MUON), 200_000)["fractions"]

    result = charmtag.fit(start, *muons, starts=3)
    found = result.summary
    charmtag.save_model(result.model, tmp_path / "fitted.yaml")
    saved = charmtag.load_model(tmp_path / "fitted.yaml").form_factors

    assert list(found["fractions"]) == ["V", "S"]
    assert abs(pull(found["fractions"]["S"], true["S"]["value"])) < 3.3
    assert abs(pull(found["phases"]["S"], 0.7)) < 3.3
    assert abs(pull(pole := found["parameters"]["form_factors.m_A"], FORM["m_A"])) < 3.3
    assert saved.m_A == pole["value"]
    for name in ("r_V", "r_2"):
        assert abs(pull(ratio := found["form_factors"][name], FORM[name])) < 3.3
        assert ratio["stat"] < 0.15
        assert getattr(saved, name) == pytest.approx(ratio["value"])
        assert f"form_factors.{name}" in result.correlations["names"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formalism": "covariant"}, "it has a neutrino; use formalism: semileptonic"),
        ({"formalism": "helicity"}, "form_factors: only formalism: semileptonic"),
        ({"form_factors": None}, "form_factors: this is required"),
        ({"form_factors": {"m_V": 1.0}}, "m_V: the pole lies inside the range of q²"),
        ({"form_factors": {"m_A": 2400}}, "m_A: 2400 looks like MeV"),
        ({"form_factors": {"floating": ["r_V"]}}, "'m_V', 'm_A' or 'm_P'"),
        ({"decay": "D+ -> K- pi+ e+ nu_mu"}, "one charged lepton and its neutrino"),
        ({"decay": "D+ -> K- pi+ e+ anti-nu_e"}, "lepton number is not conserved"),
        ({"decay": "D+ -> omega e+ nu_e"}, "list a vector meson's daughters"),
        ({"resonances": {"S": {"jp": "2+"}}}, r"S needs jp: 0\+ or 1-"),
        ({"amplitudes": {"S": {"chain": "D+{K-,pi+,e+,nu_e}"}}}, "shape: flat"),
        ({"amplitudes": {"S": {"chain": "D+{S{K-,e+},pi+,nu_e}"}}}, "and the two leptons"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(InputError, match=message):
        charmtag.load_model(overlay(ELECTRON, change))


def test_what_needs_hadrons_alone_is_refused(tmp_path):
    charmtag.save_model(model := model_of(ELECTRON), tmp_path / "model.yaml")

    for target in ("model.json", "model.cpp"):
        with pytest.raises(InputError, match="a semileptonic model cannot be converted"):
            charmtag.convert(tmp_path / "model.yaml", tmp_path / target)
    with pytest.raises(InputError, match="list it under amplitudes"):
        charmtag.list_chains(model, {"every_chain_of": ["K*(1410)~0"]})
