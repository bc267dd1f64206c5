"""TF-PWA's configurations, against the values that TF-PWA computed from them."""

import json
import shutil

import numpy as np
import pytest

import charmtag
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.core.errors import InputError
from helpers import REFERENCE, run_in

CONFIGS = REFERENCE / "tfpwa/configs"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(CONFIGS, tmp_path / "analysis")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def converted(folder, name):
    charmtag.convert(
        folder / f"{name}.yml", folder / "model.yaml", parameters=folder / f"{name}.json"
    )
    return charmtag.load_model(folder / "model.yaml")


@pytest.mark.parametrize("name", ["three_bodies", "four_bodies", "baryon", "photon"])
def test_the_intensities_and_the_free_parameters_are_tfpwas(folder, name):
    stored = json.loads((folder / f"{name}.json").read_text())

    model = converted(folder, name)

    ratios = charmtag.intensity(model, np.array(stored["events"])) / stored["intensity"]
    assert ratios == pytest.approx(ratios[0], rel=1e-7)
    assert len(amplitude_model(model).parameters.free) == len(stored["free"])


@pytest.mark.slow
def test_the_samples_become_layouts_that_the_shell_fits(folder, tmp_path):
    model = converted(folder, "baryon")
    data = charmtag.generate(model, 1000)
    np.savetxt(folder / "data.dat", data.reshape(-1, 4))
    np.savetxt(folder / "weights.dat", np.arange(1000) % 2)
    np.savetxt(folder / "phsp.dat", charmtag.generate(model, 20_000, flat=True).reshape(-1, 4))
    edit(folder / "baryon.yml", "  phsp:", "  data_weight: [weights.dat]\n  phsp:")
    source = ["analysis/baryon.yml", "m.yaml", "--parameters", "analysis/baryon.json"]

    written = json.loads(run_in(tmp_path, "charmtag", "convert", *source, "--json"))["files"]

    assert written == ["m.yaml", "m_data.yaml", "m_phsp.yaml"]
    events, flat = (charmtag.read_events(model, tmp_path / name) for name in written[1:])
    assert events.momenta == pytest.approx(data)
    assert (events.weights.sum(), len(flat.momenta)) == (500, 20_000)


def test_without_fitted_values_the_couplings_start_at_one(folder):
    done = charmtag.convert(folder / "baryon.yml", folder / "model.yaml")

    assert done["notes"] == ["no fitted values were given, so the couplings start at 1"]
    assert done["notes"][0] in (folder / "model.yaml").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("yml", "GS_rho", "KMatrixSingleChannel", r"yml:23: the model KMatrixSingleChannel of rho"),
        ("yml", "[pip, pi0]", "[pip, pi0, model: helicity_full]", "yml:11: model: .*'default'"),
        ("yml", "[pip, pi0]", "[pip, pi0, force_min_l: True]", "yml:11: force_min_l"),
        ("yml", "J: 1/2", "J: __import__('os')", "yml:16: J: write a spin"),
        ("yml", ", mass: 1.115683", "", "yml:18: L: TF-PWA would take its mass from the data"),
        ("yml", "float: m}", "coef_head: rho}", "yml:24: coef_head: .*cannot be converted"),
        ("yml", "  var_equal:", "  pre_trans: {a: 1}\n  var_equal:", "pre_trans: .*cannot be"),
        ("yml", "S1385z_mass]", "S1385z_mas]", "did you mean 'S1385z_mass'"),
        ("json", "Lc->L.rho_g_ls_1r", "other", "Lc->L.rho_g_ls_1r has no value"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(folder, file, old, new, message):
    edit(folder / f"baryon.{file}", old, new)

    with pytest.raises(InputError, match=message):
        converted(folder, "baryon")
    assert not list(folder.glob("model*"))


def test_an_input_is_never_replaced(folder):
    before = (folder / "baryon.json").read_text()

    with pytest.raises(InputError, match="would replace an input"):
        charmtag.convert(
            folder / "baryon.yml", folder / "baryon.json", parameters=folder / "baryon.json"
        )
    assert (folder / "baryon.json").read_text() == before
