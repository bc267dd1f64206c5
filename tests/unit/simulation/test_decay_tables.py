"""EvtGen tables as people write them."""

import warnings

import pytest
from decaylanguage import DecFileParser, data

from charmtag.core.errors import InputError
from charmtag.simulation.generator.decay_table import build_table
from charmtag.simulation.generator.evtgen import read_decay_table
from charmtag.simulation.settings import Process

K_PI = "Decay D0\n1.0 K- pi+ PHSP;\nEnddecay\n"
K_K = "Decay D0\n1.0 K- K+ PHSP;\nEnddecay\n"
BAR = "Decay anti-D0\n1.0 pi+ pi- PHSP;\nEnddecay\n"


@pytest.fixture
def read(tmp_path):
    def call(text, *names):
        (tmp_path / "t.dec").write_text(text)
        return read_decay_table(str(tmp_path / "t.dec"), names or ["D0", "anti-D0"])

    return call


@pytest.mark.slow
def test_the_stock_table_reads_as_decaylanguage_reads_it(particles):
    parser = DecFileParser(str(data.basepath / "DECAY_BELLE2.DEC"))
    with warnings.catch_warnings(action="ignore"):
        parser.parse()

    assert len(particles) > 50
    for name, entry in particles.items():
        if entry["channels"]:
            stable = {daughter for mode in parser.list_decay_modes(name) for daughter in mode}
            modes = parser.build_decay_chains(name, stable_particles=stable)[name]
            assert entry["channels"] == [
                (mode["bf"], mode["fs"]) for mode in modes if mode["bf"] > 0
            ]


@pytest.mark.parametrize(
    ("text", "decay", "conjugate"),
    [
        (f"{K_PI}CDecay anti-D0\n", "K- pi+", "K+ pi-"),
        (f"{K_PI}CDecay anti-D0\nEnd\n{K_K}End\n", "K- K+", "K+ K-"),
        (f"{K_PI}{BAR}", "K- pi+", "pi+ pi-"),
        (f"{K_PI}{BAR}{K_K}", "K- K+", "K+ K-"),
        (f"{K_PI}CDecay anti-D0\n{BAR}", "pi- pi+", "pi+ pi-"),
        (f"{K_PI}CDecay anti-D0\n{K_K}{BAR}", "K- K+", "pi+ pi-"),
    ],
)
def test_the_last_definition_wins_for_both_charges(read, text, decay, conjugate):
    found = read(text)

    assert [" ".join(found[name]["channels"][0][1]) for name in ("D0", "anti-D0")] == [
        decay,
        conjugate,
    ]


@pytest.mark.parametrize(
    "model",
    ["P2GC1", "PHOTOS ConExc 74110", "DIY", "Mine", "OpenCharm dm 1.5", "HELAMP 1 0,\n 1 0"],
)
def test_any_model_may_be_named(read, model):
    head = "\ufeffnoPhotos\r\nDefine dm 0.5\nDefine gamma 1\n"
    head += "ModelAlias Mine VUBHYBRID 4.8 1\n0 0\n1;\n"
    text = f"{head}LSNONRELBW rho0\nDecay D0  # ours\n1.0 K- pi+ gamma {model};\nEnddecay\nEnd"

    assert read(text, "D0")["D0"]["channels"] == [(1.0, ["K-", "pi+", "gamma"])]


def test_aliases_are_conjugated_and_a_particle_line_moves_a_resonance(read):
    found = read(
        "Alias My+ rho+\nAlias My- rho-\nChargeConj My+ My-\nParticle My+ 0.9 0.05\n"
        "Particle pi+ 0.13957\nDecay D0\n1 K- My+ SVS;\nEnddecay\nCDecay anti-D0\n"
        "Decay My+\n1 pi+ gamma PHSP;\nEnddecay\nCDecay My-\n"
    )
    process = Process(final_states={"D0 anti-D0": 1}, cross_section=1)
    row = build_table(found, process, []).species[list(found).index("My-")]

    assert found["My-"]["channels"] == [(1, ["pi-", "gamma"])]
    assert (row["mass"], row["width"], row["charge"]) == (0.9, 0.05, -1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            f"Particle D0 1.9 0\n{K_PI}",
            "t.dec:1: the reconstruction takes .*D0 from the PDG",
        ),
        (f"Particle K- 493.677\n{K_PI}", "t.dec:1: 493.677 looks like MeV"),
        (K_PI.replace("PHSP", ""), "t.dec:2: this decay has no model"),
        (K_PI.replace(";", ""), "t.dec:3: a ; or an Enddecay is missing"),
        (K_PI.replace(";", "\n0.5 K- K+ PHSP;"), "t.dec:3: a ; is missing above"),
        (K_PI.replace("Enddecay", ""), "t.dec:1: this Decay has no Enddecay"),
        (K_PI.replace("pi+", "pi+ Pi0"), "unknown particle 'Pi0'"),
        (f"{K_PI}RemoveDecay D0\n", "t.dec:4: 'RemoveDecay' starts nothing that we read"),
        ("CDecay D0\nCDecay anti-D0\n", "refer to themselves"),
    ],
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
