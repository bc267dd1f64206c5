"""Fixed, bounded, tied and shared couplings, and CP violation, through the public interface."""

import json
from itertools import product

import numpy as np
import pytest
import yaml

import charmtag
from charmtag.core.errors import FitError, InputError
from charmtag.settings.documents import overlay
from helpers import run_in
from wider_models import CHANNELS, CP_VIOLATING, coupling, model_of

KST, PHI, K0 = (amplitude["chain"] for amplitude in CP_VIOLATING["amplitudes"].values())
KK_PI = {
    "decay": "D+ -> K+ K- pi+",
    "formalism": "zemach",
    "reference": "Kst",
    "amplitudes": {
        "Kst": coupling(1, 0, chain=KST),
        "phi": coupling(1, 2, chain=PHI),
        "K0": coupling(3, 1, chain=K0),
    },
}


def with_k0(**keys):
    """The model with other keys for the coupling of K0, in place of all that it has."""
    others = {name: KK_PI["amplitudes"][name] for name in ("Kst", "phi")}
    return charmtag.load_model(KK_PI | {"amplitudes": others | {"K0": {"chain": K0, **keys}}})


@pytest.fixture(scope="module")
def events():
    model = model_of(KK_PI)
    return charmtag.generate(model, 2000, seed=1), charmtag.generate(model, 100_000, flat=True)


@pytest.fixture(scope="module")
def free(events):
    return charmtag.fit(model_of(KK_PI), *events, starts=2)


@pytest.mark.parametrize("part", ["magnitude", "phase"])
def test_a_part_fixed_at_its_minos_error_costs_half_a_unit(events, free, part):
    fitted = {key: free.summary[f"{key}s"]["K0"]["value"] for key in ("magnitude", "phase")}
    fitted[part] += free.interval(f"{part}s.K0")["upper"]

    result = charmtag.fit(with_k0(**fitted, fixed=part), *events, starts=2)

    assert result.summary["nll"] - free.summary["nll"] == pytest.approx(0.5, abs=0.02)
    assert result.summary[f"{part}s"]["K0"] == {"value": pytest.approx(fitted[part])}


@pytest.mark.slow
def test_a_bound_matters_only_if_it_excludes_the_best_value(events, free, capsys):
    wide, tight = (
        charmtag.fit(with_k0(magnitude=2, phase=1, bounds={"magnitude": [0, high]}), *events)
        for high in (10, 2.5)
    )
    fixed = charmtag.fit(with_k0(magnitude=2.5, phase=1, fixed="magnitude"), *events, starts=2)

    assert wide.summary["nll"] == pytest.approx(free.summary["nll"], abs=1e-3)
    assert wide.summary["phases"]["K0"] == pytest.approx(free.summary["phases"]["K0"], rel=0.01)
    assert tight.summary["nll"] == pytest.approx(fixed.summary["nll"], abs=1e-2)
    assert capsys.readouterr().err.count("magnitude(K0) is at a bound") == 1


def test_a_tie_is_one_amplitude_with_two_chains(events):
    both = coupling(1, 2, chains={PHI: 1, K0: "3 * exp(-i)"})
    merged = KK_PI | {"amplitudes": {"Kst": KK_PI["amplitudes"]["Kst"], "phi": both}}

    tied, one = (
        charmtag.fit(model, *events, starts=2).summary
        for model in (with_k0(equals="3 * exp(-i) * phi"), model_of(merged))
    )

    assert tied["nll"] == pytest.approx(one["nll"], abs=1e-3)
    assert tied["fractions"]["K0"] == pytest.approx(one["parts"]["phi.2"], rel=0.01)
    assert tied["phases"]["K0"]["value"] == pytest.approx(tied["phases"]["phi"]["value"] - 1)


def test_the_waves_of_a_resonance_multiply_its_production():
    tree = CHANNELS["d0"]
    production, wave = 2 * np.exp(0.4j), 1.5 * np.exp(-1j)
    chain = tree["amplitudes"]["a1"]["chain"]
    other = coupling(1, 1, chain=tree["amplitudes"]["other"]["chain"])
    cascade = tree | {"amplitudes": {"a1": coupling(2, 0.4, chain=chain), "other": other}}
    spelled_out = {
        name: coupling(abs(value), np.angle(value), chain=chain.replace("a1{", f"a1[{label}]{{"))
        for name, label, value in (("a1", "S", production), ("a1_D", "D", production * wave))
    }
    flat = tree | {"amplitudes": spelled_out | {"other": other}}
    points = charmtag.generate(model_of(tree), 50, flat=True)

    assert charmtag.intensity(model_of(cascade), points) == pytest.approx(
        charmtag.intensity(model_of(flat, resonances={"a1": {"waves": None}}), points)
    )


def test_a_coupling_that_the_data_cannot_tell_is_named(events):
    model = model_of(
        KK_PI,
        couplings={"g": coupling(1, 0)},
        amplitudes={"K0": {"chain": None, "chains": {K0: "g"}}},
    )

    with pytest.raises(FitError, match=r"\(g\)"):
        charmtag.fit(model, *events, starts=0)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"equals": "2 * fi"}, "K0.equals.*unknown name 'fi'"),
        ({"equals": "K0 * phi"}, "K0.equals"),
        ({"equals": "phi", "phase": 0}, "K0.phase.*remove this"),
        ({"equals": "max(abs(phi), 1)"}, "must be smooth"),
        (coupling(3, 1, bounds={"phase": [2, 3]}), "bounds.phase.*exclude the stated 1"),
        (coupling(3, 1, fixed="size"), "K0.fixed"),
    ],
)
def test_a_coupling_that_contradicts_itself_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        with_k0(**keys)


def test_cp_asymmetries_compare_two_models_without_cp_violation():
    violating = model_of(
        KK_PI, amplitudes={"phi": {"cp_violation": {"magnitude": 0.1, "phase": -0.2}}}
    )
    plus, minus = (
        model_of(KK_PI, amplitudes={"phi": coupling(1 + 0.1 * q, 2 - 0.2 * q)}) for q in (1, -1)
    )
    points = charmtag.generate(violating, 50, flat=True)

    found = charmtag.fractions(violating, 100_000)["cp_asymmetries"]

    shares = [charmtag.fractions(model, 100_000)["fractions"] for model in (plus, minus)]
    for name in KK_PI["amplitudes"]:
        a, b = (share[name]["value"] for share in shares)
        assert found[name]["value"] == pytest.approx((a - b) / (a + b), abs=1e-3)
    conjugates = charmtag.Events(points, charge=-1)
    assert charmtag.intensity(violating, conjugates) == pytest.approx(
        charmtag.intensity(minus, points)
    )


def test_a_cp_fit_needs_both_charges(events):
    with pytest.raises(InputError, match="charge"):
        charmtag.fit(model_of(CP_VIOLATING), *events)


def test_two_halves_that_share_every_coupling_are_the_whole_sample(events, free):
    named = {name: KK_PI["amplitudes"][name] for name in ("phi", "K0")}
    shared = KK_PI | {
        "couplings": {
            f"g_{k}": coupling(one["magnitude"], one["phase"]) for k, one in named.items()
        },
        "amplitudes": KK_PI["amplitudes"]
        | {name: {"chain": one["chain"], "equals": f"g_{name}"} for name, one in named.items()},
    }
    data, mc = events
    halves = {str(k): charmtag.channel(model_of(shared), data[k::2], mc) for k in range(2)}

    for result in charmtag.fit_channels(halves, starts=2).values():
        assert result.summary["nll"] == pytest.approx(free.summary["nll"], abs=1e-3)
        for kind, key in product(("phases", "fractions"), ("value", "stat")):
            whole = free.summary[kind]["K0"][key]
            assert result.summary[kind]["K0"][key] == pytest.approx(whole, rel=0.02)


@pytest.mark.slow
def test_the_shell_fits_one_resonance_in_two_decays(tmp_path):
    words = ["d0.yaml", "dp.yaml", "--starts", "1", "--goodness", "--minos", "dp/phases.a1.D"]
    for seed, (name, tree) in enumerate(CHANNELS.items()):
        np.save(tmp_path / f"{name}.npy", charmtag.generate(model_of(tree), 1500, seed))
        np.save(tmp_path / f"{name}_mc.npy", charmtag.generate(model_of(tree), 100_000, flat=True))
        moved = overlay(tree, {"resonances": {"a1": {"mass": 1.25}}})
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(moved, sort_keys=False))
        words += ["--data", f"{name}.npy", "--norm", f"{name}_mc.npy"]

    words += ["--save", "-", "--save", "fitted.yaml", "--json"]
    d0, dp = json.loads(run_in(tmp_path, "charmtag", "fit", *words))["channels"].values()

    mass, phase = dp["parameters"]["a1.mass"], dp["phases"]["a1.D"]
    assert d0["parameters"]["a1.mass"] == mass
    assert abs(mass["value"] - 1.2) < 3.5 * mass["stat"]
    assert abs(phase["value"] + 1.0) < 3.5 * phase["stat"]
    assert phase["upper"] == pytest.approx(phase["stat"], rel=0.2)
    assert min(one["goodness"]["unbinned"]["probability"] for one in (d0, dp)) > 1e-3
    saved = charmtag.load_model(tmp_path / "fitted.yaml")
    assert saved.resonances["a1"].mass == pytest.approx(mass["value"])
