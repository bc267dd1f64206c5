"""Any text gives a model or our own error, and too large a one gives that quickly."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import charmtag
from ampgen_tables import write_tables
from charmtag.core.errors import InputError
from helpers import REFERENCE
from serialized_models import serialized

EXAMPLES = 60
CONFIGS = REFERENCE / "tfpwa/configs"
SHAPES = """
D0{K(1)(1270)+[GSpline.EFF]{rhoOmega00,K+},K-} 0 1 0.1 0 0 1
K(1)(1270)+::Spline 2 0.6 3
K(1)(1270)+::Spline::Gamma::0 2 0.1 0
K(1)(1270)+::Spline::Gamma::1 = 2 * K(1)(1270)+::Spline::Gamma::0
rhoOmega00{rho(770)0[GounarisSakurai]{pi+,pi-}} 0 1 0.1 0 2 0 1 0.1 -9 9
D0{KPi00[FOCUS.Kpi]{K+,pi-},K(0)*(1430)bar0[LASS]{K-,pi+}} 0 1 0.1 2 3 0
"""
POINT = {"name": "p", "parameters": [{"name": "m", "value": 1.6}, {"name": "cos", "value": 0.3}]}
CHECK = {"amplitude_model_checksums": [{"point": "p", "distribution": "model", "value": 1}]}
SOURCES = {
    "mesons.opt": (REFERENCE / "ampgen/kkpipi.opt").read_text() + SHAPES,
    "baryon.opt": (REFERENCE / "ampgen/pkpi.opt").read_text(),
    "four.yml": (CONFIGS / "four_bodies.yml").read_text(),
    "baryon.yml": (CONFIGS / "baryon.yml").read_text(),
    "plain.json": json.dumps(serialized((0.5, 0.5, 0, 0))),
    "checked.json": json.dumps(
        serialized((1, 0, 0, 0)) | {"parameter_points": [POINT], "misc": CHECK}
    ),
}
ODD = [
    *("", "0", "-1", "2", "7", "0.5", "1e300", "1e-300", "nan", "inf", "9" * 400, "1/2", "=", "x"),
    *(
        "null",
        "true",
        "[]",
        "{}",
        "[[]]",
        '""',
        '"x"',
        '"1/2"',
        '"9"',
        "{",
        "}",
        "\n",
        "\0",
        "`",
        "²",
    ),
]
_WORD = r'("[^"]*"|[^\s{}\[\],:;]+)'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        root = write_tables(tmp_path_factory.mktemp("sources"))
        patch.setenv("AMPGENROOT", str(root))
        yield root


def outcome(folder, name, text):
    (folder / name).write_text(text, errors="replace")
    try:
        charmtag.convert(folder / name, folder / "out.yaml")
    except InputError as error:
        return str(error)
    return charmtag.load_model(folder / "out.yaml")


def is_model_or_names_its_file(found, name):
    return name in found if isinstance(found, str) else bool(found.amplitudes)


@pytest.mark.slow
@pytest.mark.parametrize("name", SOURCES)
@settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_an_edited_file_gives_a_model_or_our_error(folder, name, data):
    parts = re.split(_WORD, SOURCES[name])
    places, words = st.sampled_from(range(1, len(parts), 2)), sorted({*parts[1::2]})
    for _ in range(data.draw(st.integers(1, 2))):
        parts[data.draw(places)] = data.draw(st.sampled_from(ODD) | st.sampled_from(words))

    assert is_model_or_names_its_file(outcome(folder, name, "".join(parts)), name)


@pytest.mark.slow
@settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(SOURCES)), st.integers(0, 800), st.text(max_size=40))
def test_a_cut_file_with_any_ending_gives_a_model_or_our_error(folder, name, length, ending):
    assert is_model_or_names_its_file(outcome(folder, name, SOURCES[name][:length] + ending), name)


EVENT, ONE = "EventType D0 pi+ pi- pi0\n", " 2 1 0 2 0 0\n"
MANY = "".join(f"rho(770)0[P{n};BW.{k}]{{pi+,pi-}}{ONE}" for n in range(9) for k in range(9))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("long.opt", "#" * 1_000_001, "longer than 1000000 characters"),
        ("deep.opt", EVENT + "D0{" * 30 + "pi0" + "}" * 30 + ONE, "at most .* 20 vertices"),
        ("loop.opt", f"{EVENT}D0{{eta0,pi0}}{ONE}eta0{{D0,pi0}}{ONE}", "decays into itself"),
        ("wide.opt", f"{EVENT}D0{{rho(770)0,rho(770)0}}{ONE}{MANY}", "more than 1000 chains"),
        ("ties.opt", f"{EVENT}a = b\nb = a", "goes in a loop"),
        ("deep.json", "[" * 100_000, "not valid JSON"),
        (
            "loop.yml",
            "decay: {A: [R, c], R: [A, b]}\nparticle: {$top: A, $finals: [b, c]}",
            "into itself",
        ),
    ],
    ids=lambda value: value[:12],
)
def test_the_limits_are_named(folder, name, text, message):
    assert re.search(message, outcome(folder, name, text))
