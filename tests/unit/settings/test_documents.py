"""YAML as people save it, and YAML that would take for ever."""

import pytest

import charmtag
from charmtag.core.errors import InputError
from charmtag.formats.events.layout import Layout
from charmtag.settings.documents import load_settings, load_yaml
from helpers import REFERENCE

MODEL = (REFERENCE / "dp_kskspi.yaml").read_text()


@pytest.mark.parametrize(
    "saved",
    [
        ("\ufeff" + MODEL).replace("\n", "\r\n").encode(),
        MODEL.encode("utf-16"),
        MODEL.replace(": ", ":\t").replace("\n", "\t\n\t\n").encode(),
        MODEL.replace(" ", "\u00a0").encode(),
        MODEL.replace("plain", "Plain").encode(),
    ],
    ids=["Windows", "UTF-16", "tabs", "pasted from a page", "letter case"],
)
def test_a_model_is_the_same_however_it_is_saved(tmp_path, saved):
    (tmp_path / "a.yaml").write_bytes(saved)

    assert saved != MODEL.encode()
    assert (
        charmtag.load_model(tmp_path / "a.yaml").model_dump()
        == charmtag.load_model(REFERENCE / "dp_kskspi.yaml").model_dump()
    )


def test_numbers_are_read_as_people_mean_them(tmp_path):
    (tmp_path / "a.yaml").write_text("a: [0401, -.5, 1_000, 2., 1:30, 2025-13-45, 0x]")

    assert load_yaml(tmp_path / "a.yaml")["a"] == [401, -0.5, 1000, 2, "1:30", "2025-13-45", "0x"]


def levels(line, count):
    return "a0: &a0 {x: 1}\n" + "".join(line.format(k=k + 1, j=k) + "\n" for k in range(count))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("columns:\n\tx: 1\n", "a.yaml:2: YAML cannot be indented with tabs"),
        ("cut: ! is_bad\n", "a.yaml:1: YAML takes a leading ! for a tag"),
        ("cut: !!python/object/apply:print [1]\n", "for a tag"),
        ("cut: `pi#` > 1\n", "put expressions and chains in quotes"),
        ("{cut: min(a, b) > 1}\n", "put a value with commas in quotes"),
        ("unit: keV\n", "'GeV' or 'MeV', not 'keV'"),
        ("a: &a [1, *a]\n", r"the alias \*a holds itself"),
        (levels("a{k}: &a{k} [*a{j}, *a{j}, *a{j}]", 40), "more than 200000 values"),
        (levels("a{k}: &a{k} {{<<: [*a{j}, *a{j}]}}", 40), "more than 200000 values"),
        (levels("a{k}: &a{k} [*a{j}]", 300), "50 levels"),
        ("a: " + "[" * 100_000, "nested more than 50 deep"),
        ("a: 1\n" + "#" * 1_000_000, "longer than 1000000 characters"),
        ("from: " + "x" * 5000, "no file 'xxx"),
    ],
    ids=range(13),
)
def test_a_refusal_names_its_cause(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)

    with pytest.raises(InputError, match=message):
        load_settings(Layout, tmp_path / "a.yaml")


@pytest.mark.parametrize("line", ["a: {{from: {0}.yaml}}\nb: {{from: {0}.yaml}}", "from: {0}.yaml"])
def test_includes_cannot_multiply_or_nest_without_end(tmp_path, line):
    files = 20 if "b:" in line else 60
    for number in range(files):
        (tmp_path / f"{number}.yaml").write_text(line.format(number + 1))
    (tmp_path / f"{files}.yaml").write_text("x: 1")

    with pytest.raises(InputError, match=r"0.yaml: with its aliases and includes it has more"):
        load_yaml(tmp_path / "0.yaml")
