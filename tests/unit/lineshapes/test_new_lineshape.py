"""The open list of lineshapes, and all amplitudes against an independent evaluator."""

import numpy as np
import pytest
import yaml

import charmtag
import plain_amplitudes
from charmtag.amplitude.lineshapes.base import Lineshape
from charmtag.core.errors import InputError
from charmtag.physics import kinematics
from helpers import REFERENCE, TWO_PEAKS, amplitudes, read_json, reference_events, two_peaks

MODELS = ["ds_kkpipi0", "ds_kskpipi", "dp_kskspi", "tensor"]


def as_written(name):
    return yaml.safe_load((REFERENCE / f"{name}.yaml").read_text())


@pytest.mark.parametrize("name", MODELS)
def test_the_plain_evaluator_gives_the_reference_values(name):
    model, stored = as_written(name), read_json(REFERENCE / f"{name}.json")["amplitudes"]
    expected = np.transpose([np.array(stored[key]) @ [1, 1j] for key in model["amplitudes"]])

    np.testing.assert_allclose(
        plain_amplitudes.amplitudes(model, reference_events(name)), expected, rtol=5e-9
    )


@pytest.mark.parametrize("form", ["plain", "threshold"])
@pytest.mark.parametrize("name", MODELS)
def test_amplitudes_are_the_plain_evaluators_all_over_phase_space(name, form):
    written = as_written(name) | {"barrier": {"form": form, "parent_radius": 4.0, "radius": 1.5}}
    model = charmtag.load_model(written)
    events = charmtag.generate(model, 500, flat=True)
    expected = plain_amplitudes.amplitudes(written, events)
    sizes = np.abs(expected).mean(axis=0)  # a spin factor passes through 0

    np.testing.assert_allclose(
        amplitudes(model, events) / sizes, expected / sizes, rtol=1e-8, atol=1e-9
    )


@pytest.fixture
def only_here(monkeypatch):
    monkeypatch.setattr(Lineshape, "ALL", dict(Lineshape.ALL))


def test_one_class_is_a_whole_lineshape(only_here, tmp_path):
    class Pole(Lineshape):
        NAME = "pole"
        mass: float
        half_width: float

        def amplitude(self, vertex):
            return 1 / ((self.mass - 1j * self.half_width) ** 2 - vertex.s)

    pole = {"shape": "pole", "width": None, "half_width": 0.1}
    model = two_peaks(resonances={"R": pole})
    data, flat = (charmtag.generate(model, 20_000, flat=is_flat) for is_flat in (False, True))
    start = two_peaks(resonances={"R": pole | {"half_width": 0.12}})
    result = charmtag.fit(start, data[:2000], flat, floating=["R.half_width"], starts=0)
    fitted = result.summary["parameters"]["R.half_width"]
    charmtag.save_model(result.model, tmp_path / "fitted.yaml")
    s = kinematics.mass(data[:, 0] + data[:, 1]) ** 2

    np.testing.assert_allclose(amplitudes(model, data)[:, 0], 1 / ((1.2 - 0.1j) ** 2 - s))
    assert abs(fitted["value"] - 0.1) < 3 * fitted["stat"] < 0.03
    assert charmtag.load_model(tmp_path / "fitted.yaml").resonances == result.model.resonances


def test_a_lineshape_without_a_formula_is_no_breit_wigner(only_here):
    with pytest.raises(TypeError, match="the lineshape forgotten has no method amplitude"):

        class Forgotten(Lineshape):
            NAME = "forgotten"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shape": "flate"}, "R.shape: unknown shape 'flate'; did you mean 'flatte'"),
        ({"shape": "flat"}, "R.mass: the shape flat does not use this"),
        ({"shape": "lass"}, "R.background_magnitude: this is required"),
        ({"widht": 1}, "R.widht: unknown key 'widht'; did you mean 'width'"),
        ({"floating": ["radius"]}, "R.floating: unknown parameter 'radius'"),
    ],
)
def test_each_shape_checks_its_own_keys(keys, message):
    assert TWO_PEAKS["resonances"]["R"]["shape"] == "constant_width"
    with pytest.raises(InputError, match=message):
        two_peaks(resonances={"R": keys})
