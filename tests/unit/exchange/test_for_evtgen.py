"""The C++ model, compiled alone. With EVTGEN set to EvtGen's prefix, also inside EvtGen."""

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import charmtag
from charmtag.core.errors import InputError
from charmtag.physics.kinematics import mirror, wrap
from helpers import ROOT
from wider_models import CP_VIOLATING, P_K_PI, coupling, model_of, three_pions

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="it needs g++")
EVERY_OPERATION = {
    "decay": "D0 -> pi+ pi- pi0 eta",
    "formalism": "helicity",
    "resonances": {
        "S": {"jp": "0+", "shape": "pipi_k_matrix", "terms": {"pole1": coupling(1, 0)}},
        "a0": {"jp": "0+", "shape": "dispersive_flatte", "mass": 0.99}
        | {"channels": [{"daughters": ["eta", "pi0"], "coupling": 0.3}]},
        "f": {"jp": "0+", "shape": "formula"}
        | {"formula": "where(s >= 1, sin(s), tan(s)) + i * atan(cos(m)) * log(abs(q - 0.3))"},
    },
    "reference": "a",
    "amplitudes": {
        "a": coupling(1, 0, chain="D0{S{pi+,pi-},a0{eta,pi0}}"),
        "b": coupling(1, 1, chain="D0{rho(770)+{pi+,pi0},f{eta,pi-}}"),
    },
}
MODELS = {
    "ds_kkpipi0": lambda: charmtag.load_model(ROOT / "config/models/ds_kkpipi0.yaml"),
    "dp_kskspi": lambda: charmtag.load_model(ROOT / "config/models/dp_kskspi.yaml"),
    "cp": lambda: model_of(CP_VIOLATING),
    "spline": lambda: model_of(three_pions(6)),
    "operations": lambda: model_of(EVERY_OPERATION),
}
CALLER = """
#include "Mine.hh"
extern "C" double intensity(const double p[][4], int charge) {
    return norm(EvtMineModel::amplitude(p, charge));
}
extern "C" double maximum(int charge) { return EvtMineModel::maximum(charge); }
extern "C" double self_test() { return EvtMineModel::selfTest(); }
"""
GENERATOR = """
#include <cstdio>
#include <list>
#include "EvtGen/EvtGen.hh"
#include "EvtGenBase/EvtMTRandomEngine.hh"
#include "EvtGenBase/EvtPDL.hh"
#include "EvtGenBase/EvtParticle.hh"
#include "EvtGenBase/EvtParticleFactory.hh"
#include "Mine.hh"
int main(int, char** words) {
    EvtMTRandomEngine engine(1);
    std::list<EvtDecayBase*> models{new EvtMine};
    EvtGen generator("Mine.dec", words[1], &engine, nullptr, &models);
    std::FILE* file = std::fopen("events.dat", "w");
    for (int event = 0; event < 2 * 3000; ++event) {
        EvtId id = EvtPDL::getId(words[2]);
        id = event < 3000 ? id : EvtPDL::chargeConj(id);
        EvtVector4R at_rest(EvtPDL::getMeanMass(id), 0, 0, 0);
        EvtParticle* parent = EvtParticleFactory::particleFactory(id, at_rest);
        generator.generateDecay(parent);
        for (size_t n = 0; n < parent->getNDaug(); ++n)
            for (int k = 0; k < 4; ++k)
                std::fprintf(file, "%.12g\\n", parent->getDaug(n)->getP4().get(k));
        parent->deleteTree();
    }
    return std::fclose(file);
}
"""


def exported(folder, model):
    charmtag.save_model(model, folder / "model.yaml")
    charmtag.convert(folder / "model.yaml", folder / "Mine.cpp")


def compile_in(folder, *words, compiler="g++"):
    subprocess.run([compiler, "Mine.cpp", *map(str, words)], cwd=folder, check=True)


@pytest.mark.slow
@needs_compiler
@pytest.mark.parametrize("name", MODELS)
def test_the_compiled_amplitude_is_the_models_and_stays_below_its_maximum(tmp_path, name):
    model = MODELS[name]()
    exported(tmp_path, model)
    (tmp_path / "caller.cpp").write_text(CALLER)
    strict = ["-std=c++98", "-Wall", "-Werror", "-DAMPLITUDE_ONLY"]
    compile_in(tmp_path, "caller.cpp", *strict, "-shared", "-fPIC", "-o", "mine.so")
    library = ctypes.CDLL(str(tmp_path / "mine.so"))
    for function in (library.intensity, library.maximum, library.self_test):
        function.restype = ctypes.c_double

    assert library.self_test() < 1e-9
    for charge in (1, -1):
        events = charmtag.generate(model, 2000, charge=charge)
        expected = charmtag.intensity(model, charmtag.Events(events, charge=charge))
        seen = np.ascontiguousarray(mirror(events, np.full(len(events), charge)))
        found = [library.intensity(event.ctypes, charge) for event in seen]
        assert found == pytest.approx(expected, rel=1e-7)
        assert library.maximum(charge) / 20 < expected.max() < library.maximum(charge)


@pytest.mark.slow
@needs_compiler
def test_the_self_test_notices_a_changed_model(tmp_path):
    exported(tmp_path, MODELS["cp"]())
    source, statuses = tmp_path / "Mine.cpp", []

    for text in (source.read_text(), source.read_text().replace("in[1];", "1.001 * in[1];")):
        source.write_text(text)
        compile_in(tmp_path, "-DAMPLITUDE_ONLY", "-DSELF_TEST")
        statuses.append(subprocess.run([tmp_path / "a.out"], check=False).returncode)

    assert statuses == [0, 1]
    card = (tmp_path / "Mine.dec").read_text()
    assert card.endswith("Decay D+\n1.0 K+ K- pi+ CHARMTAG_MINE;\nEnddecay\nCDecay D-\nEnd\n")


def test_a_baryon_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"spin of Lambda_c\+ cannot be converted"):
        exported(tmp_path, model_of(P_K_PI))
    assert not list(tmp_path.glob("Mine*"))


@pytest.mark.skipif("EVTGEN" not in os.environ, reason="set EVTGEN to the prefix of an EvtGen")
@pytest.mark.parametrize("name", ["ds_kkpipi0", "dp_kskspi"])
def test_a_fit_of_evtgens_events_recovers_the_couplings_of_both_charges(tmp_path, name):
    model, prefix = MODELS[name](), Path(os.environ["EVTGEN"])
    exported(tmp_path, model)
    (tmp_path / "main.cpp").write_text(GENERATOR)
    paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    compiler = shutil.which("g++", path=prefix / "bin") or "g++"
    compile_in(tmp_path, "main.cpp", "-O2", *paths, "-lEvtGen", compiler=compiler)
    command = [tmp_path / "a.out", next(prefix.glob("share/**/evt.pdl")), model.parent.name]
    done = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    both = np.loadtxt(tmp_path / "events.dat").reshape(2, 3000, -1, 4)
    flat, true = charmtag.generate(model, 2_000_000, flat=True), charmtag.fractions(model)

    assert "exceeds" not in done.stderr
    for charge, events in zip((1, -1), both, strict=True):
        fitted = charmtag.fit(model, mirror(events, np.full(3000, charge)), flat, starts=0).summary
        for key in model.amplitudes.keys() - {model.reference}:
            fraction, phase = fitted["fractions"][key], fitted["phases"][key]
            assert abs(fraction["value"] - true["fractions"][key]["value"]) < 4 * fraction["stat"]
            assert abs(wrap(phase["value"] - model.amplitudes[key].phase)) < 4 * phase["stat"]
