"""Reading and writing amplitude-serialization files, against the format's own formulas."""

import json

import numpy as np
import pytest

import charmtag
from charmtag.core.errors import InputError
from dalitz_decomposition import intensity, lineshape
from helpers import REFERENCE, ROOT
from serialized_models import FUNCTIONS, serialized
from wider_models import CP_VIOLATING, LAMBDA_PI_PI, P_K_PI, coupling, model_of, three_pions

SPINS = [
    (0.5, 0.5, 0, 0),
    (0.5, 0, 0.5, 0),
    (1.5, 1, 0, 0.5),
    (1, 0, 0.5, 0.5),
    (0.5, 0.5, 0.5, 0.5),
]


def read(folder, content):
    (folder / "in.json").write_text(json.dumps(content))
    done = charmtag.convert(folder / "in.json", folder / "read.yaml")
    return charmtag.load_model(folder / "read.yaml"), done


def written(folder, model):
    charmtag.save_model(model, folder / "model.yaml")
    charmtag.convert(folder / "model.yaml", folder / "out.json")
    return json.loads((folder / "out.json").read_text())


def with_check(content, name, point, value):
    parameters = [{"name": key, "value": x} for key, x in point.items()]
    check = {"point": "p", "distribution": name, "value": str(value).strip("()").replace("j", "i")}
    points = [{"name": "p", "parameters": parameters}]
    return content | {"parameter_points": points, "misc": {"amplitude_model_checksums": [check]}}


@pytest.mark.parametrize("spins", SPINS)
def test_a_file_is_read_as_the_format_defines_it(tmp_path, spins):
    model, done = read(tmp_path, serialized(spins))
    events = charmtag.generate(model, 3, flat=True)

    expected = [intensity(serialized(spins), event) for event in events]

    assert charmtag.intensity(model, events) == pytest.approx(expected, rel=1e-9)
    assert list(model.groups) == ["R1", "R2", "R3"]
    assert "nothing confirms" in done["notes"][0]


PHOTON = {
    "decay": "D*0 -> gamma pi0 eta",
    "formalism": "helicity",
    "resonances": {"V": {"jp": "1-", "mass": 0.8, "width": 0.2}},
    "reference": "a",
    "amplitudes": {
        "a": coupling(1, 0, chain="D*0[P]{V{gamma,pi0},eta}"),
        "b": coupling(1, 1, chain="D*0[+1,0]{gamma,a0(1450)0{eta,pi0}}"),
    },
}
MODELS = {
    "an example": lambda: charmtag.load_model(ROOT / "config/models/dp_kskspi.yaml"),
    "zemach": lambda: charmtag.load_model(REFERENCE / "generators/dp_kpipi.yaml"),
    "a Flatte and a rho": lambda: charmtag.load_model(REFERENCE / "generators/ds_kpipi.yaml"),
    "a spline": lambda: model_of(
        three_pions(2), contraction="recoil", barrier={"form": "threshold"}
    ),
    "a baryon": lambda: model_of(P_K_PI, polarisation=None),
    "a photon": lambda: model_of(PHOTON),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_a_written_file_has_the_models_intensity_and_reads_back(tmp_path, name):
    content = written(tmp_path, MODELS[name]())
    model, (again, done) = charmtag.load_model(tmp_path / "model.yaml"), read(tmp_path, content)
    events = charmtag.generate(model, 3, flat=True)

    expected = charmtag.intensity(model, events)

    assert [intensity(content, event) for event in events] == pytest.approx(expected, rel=1e-7)
    assert charmtag.intensity(again, events) == pytest.approx(expected, rel=1e-7)
    assert done["check_values"] > 3
    assert again.daughter_names == model.daughter_names


def test_a_check_value_is_verified_and_a_wrong_one_stops_the_import(tmp_path):
    content = serialized(SPINS[0])
    event = charmtag.generate(read(tmp_path, content)[0], 1, flat=True)[0]
    s2, s3 = (np.square(event[0] + event[n]) @ [1, -1, -1, -1] for n in (2, 1))
    # The energies of the daughters 1 and 2 in the frame of 3 and 1.
    e1, e2 = (s2 + 0.9**2 - 0.5**2) / (2 * s2**0.5), (2.5**2 - s2 - 0.3**2) / (2 * s2**0.5)
    cosine = (0.9**2 + 0.3**2 + 2 * e1 * e2 - s3) / (2 * ((e1**2 - 0.81) * (e2**2 - 0.09)) ** 0.5)
    point, value = {"m": s2**0.5, "cos": cosine}, intensity(content, event)

    assert read(tmp_path, with_check(content, "model", point, value))[1]["check_values"] == 1
    with pytest.raises(InputError, match=r"check value of model at p is .* but its model gives"):
        read(tmp_path, with_check(content, "model", point, value * 1.000001))


@pytest.mark.parametrize("factor", [1.5, 1.0])
def test_the_check_values_tell_the_two_meanings_of_gsq_apart(tmp_path, factor):
    channels = [one | {"gsq": 0.2 * factor / 1.5} for one in FUNCTIONS[1]["channels"]]
    value = lineshape(FUNCTIONS[1] | {"channels": channels}, 2.4)

    model, _ = read(tmp_path, with_check(serialized(SPINS[0]), "coupled", {"s": 2.4}, value))

    assert model.resonances["coupled"].parameters["g1"] == pytest.approx(0.2 * factor)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"type": "KMatrix"}, "function own: the type KMatrix cannot be converted"),
        ({"expression": "a * σ"}, "only one of a, σ can be s"),
        ({"expression": "__import__('os')"}, "function own"),
    ],
)
def test_an_unknown_function_is_refused_by_name(tmp_path, change, message):
    functions = [one | change if one["name"] == "own" else one for one in FUNCTIONS]

    with pytest.raises(InputError, match=message):
        read(tmp_path, serialized(SPINS[0]) | {"functions": functions})


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (LAMBDA_PI_PI, "without three daughters"),
        (P_K_PI, "polarised"),
        (CP_VIOLATING, "CP violation"),
    ],
)
def test_what_the_format_lacks_is_not_written(tmp_path, tree, message):
    with pytest.raises(InputError, match=message):
        written(tmp_path, model_of(tree))
    assert not (tmp_path / "out.json").exists()
