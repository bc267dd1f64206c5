import re

import awkward as ak
import numpy as np
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from charmtag.core.errors import InputError
from charmtag.expressions import Expression, ExpressionText, using_aliases
from charmtag.physics.descriptors import parse_chain, parse_decay
from charmtag.physics.kinematics import as_columns

TABLE = {
    "x": np.array([-2.0, 0.0, 3.0]),
    "n": np.array([0, 100, 200], dtype=np.uint8),
    "pi#": np.array([1, 2, 3]),
    "m": np.arange(12.0).reshape(3, 2, 2),
    "i": np.array([1, -1, 0]),
    "lambda": np.array([1.0, np.nan, 3.0]),
    "kind": np.array(["GT", "TT", "GG"]),
    "hits": ak.Array([[1.0, 2.0], [], [3.0, 4.0, 5.0]]),
    "nested": ak.Array([[[1.0], []], [[2.0, 3.0]], []]),
    "track.p": np.arange(6.0).reshape(3, 2),
    "Entry$": np.arange(3),
    **as_columns("a", np.tile([5.0, 0, 0, 3], (3, 1))),
    **as_columns("b", np.tile([5.0, 0, 0, -3], (3, 1))),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TMath::Abs(x) > 1 && x < 0 || n == 100", [1, 1, 0]),
        ("-1 < x <= 3 and not x == 0", [0, 0, 1]),
        ("!x == 1", [0, 1, 0]),  # as in C, (!x) == 1
        ("2 * x^2", [8, 0, 18]),
        ("n + n - 300", [-300, -100, 100]),
        ("`pi#` * 1e-1", [0.1, 0.2, 0.3]),
        ("m[1][0]", [2, 6, 10]),
        ("mass(a, b) + mass(a) + momentum(a + b)", [14] * 3),
        ("energy(with_mass(a, 0))", [3] * 3),
        ('pdg_mass("pi0")', [0.1349768] * 3),
        ("x > 0 ? 1 : x < 0 ? n == 0 ? 2 : 3 : 4", [2, 4, 1]),
        ("1 if x > 0 else 2", [2, 2, 1]),
        ("(x > -1) & (n < 150) | (n == 0)", [1, 1, 0]),
        ("(n & 1 << 2) != 0", [0, 1, 0]),
        ("(x >= 0) + (n > 0) - kTRUE", [-1, 1, 1]),
        ("n in (0, 200) and n not in [200]", [1, 0, 0]),
        ("TMath::ATan2(1.f, 0) / TMath::Pi() + np.abs((double) x) + Entry$", [2.5, 1.5, 5.5]),
        ('kind == "GT" || kind in ("GG",)', [1, 0, 1]),
        ("lambda != 1", [0, 0, 1]),
        ("lambda && 1", [1, 0, 1]),
        ("hits[-1]", [2, np.nan, 5]),
        ("m[-1][-2]", [2, 6, 10]),
        ("m[i][0]", [2, np.nan, 8]),  # in a branch, -1 means none
        ("hits[i + 1]", [np.nan, np.nan, 4]),
        ("nested[-1][-1]", [np.nan, 3, np.nan]),
        ("track[1].p + track.p[0]", [1, 5, 9]),
        ("Alt$(hits[2], -1)", [-1, -1, 5]),
        ("Length$(m) + @hits.size() + len(nested)", [8, 5, 7]),
        ("Sum$(hits > x)", [2, 0, 2]),
        ("Sum$(m[0] * x)", [-2, 0, 51]),
        ("Sum$(x < 0 ? 1 : hits)", [2, 0, 12]),
        ("Max$(hits)", [2, 0, 5]),
        ("max(hits)", [2, np.nan, 5]),
        ("any(hits == 2) + all(hits > 2)", [1, 1, 1]),
        ("(a + b).M() + a->Pz() + b.CosTheta()", [12] * 3),
        ("mass(vector(0, 0, x, 5))", [21**0.5, 5, 4]),
        ("pz(x > 0 ? a : b)", [-3, -3, 3]),
        ("energy(in_frame(b, a))", [8.5] * 3),  # a·b / m
        ("mass(beams(13, 0) - a)", [55**0.5] * 3),
        ("px(beams(4)) + mass(beams(4))", [4 + 4 * np.tan(0.011)] * 3),
    ],
)
def test_values(text, expected):
    assert Expression(text)(TABLE).tolist() == pytest.approx(expected, nan_ok=True)


def test_nothing_passes_past_the_end_of_a_row():
    assert not Expression("m[2][0] > -1").passes(TABLE).any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os')", "unknown function"),
        ("x.__class__", "not allowed"),
        ("x.tofile('a')", "unknown function"),
        ("[x, n]", "not allowed"),
        ("x = 1", "write =="),
        ("(a + b).M", "a method needs brackets"),
        ("1" + "0" * 30, "too large"),
        ("x+" * 10_000 + "x", "longer than 20000 characters"),
        ("x+" * 9000 + "x", "nests more than 100"),
        ("-" * 9000 + "x", "nests more than 100"),
        ("(" * 9000 + "x" + ")" * 9000, "nests more than 100"),
        ("abs(" * 101 + "x" + ")" * 101, "nests more than 100"),
        ("x > 1 & n < 2", "write && and ||"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("x >", "check its operators"),
        ("pi# > 1", "backticks"),
        ('pdg_mass("Ds+")', "did you mean 'D_s+'"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(ValueError, match="cannot read") as refusal:
        Expression(text)

    assert message in str(refusal.value)


def test_columns_expand_vectors_and_suggest_names():
    assert Expression("mass(a) > x").columns(TABLE) == {"x", "a_e", "a_px", "a_py", "a_pz"}
    with pytest.raises(ValueError, match="did you mean 'tag_mass'"):
        Expression("tag_mas > 1").columns(["tag_mass"])


@given(st.lists(st.booleans(), min_size=3, max_size=3))
def test_both_spellings_have_pythons_precedence(flags):
    a, b, c = flags
    table = {name: np.array([flag]) for name, flag in zip("abc", flags, strict=True)}

    assert Expression("a || !b && c").passes(table)[0] == (a or (not b and c))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mass(track.p)", r"build one with vector\(px, py, pz, e\)"),
        ("a > 1", "takes a four-vector for a number"),
        ("hits > 1", "several numbers a row"),
        ("x[0]", "indexes a plain number"),
        ("kind", "gives a text"),
        ("sum(hits + m[0])", "arrays of different lengths"),
    ],
)
def test_a_value_of_the_wrong_kind_is_named(text, message):
    with pytest.raises(InputError, match=message):
        Expression(text)(TABLE)


def written_out(text, **aliases):
    with using_aliases(aliases):
        return pydantic.TypeAdapter(ExpressionText).validate_python(text)


def test_aliases_stand_for_odd_names_and_for_expressions():
    text = written_out("big?pion:mass(v)", pion="`pi#`", big="pion > 2", v="a + b", mass="0")

    assert Expression(text)(TABLE).tolist() == [10, 10, 3]


@pytest.mark.parametrize(
    ("aliases", "message"),
    [
        ({"a0": "a1", "a1": "a0"}, "uses itself"),
        ({f"a{k}": f"a{k + 1} + a{k + 1}" for k in range(25)}, "longer than 20000"),
        ({f"a{k}": f"a{k + 1}" for k in range(2000)}, "more than 30 deep"),
    ],
)
def test_aliases_cannot_grow_without_end(aliases, message):
    with pytest.raises(ValueError, match=message):
        written_out("a0", **aliases)


def texts_of(words):
    return st.text() | st.lists(st.sampled_from(words.split()), max_size=12).map("".join)


def _compounds(inner):
    operators = ["+", "-", "*", "/", "%", "^", "<", "==", "!=", "&&", "||", "&", "<<", "in", ","]
    names = [
        "abs",
        "sum",
        "max",
        "size",
        "mass",
        "pt",
        "with_mass",
        "in_frame",
        "beams",
        "vector",
        "where",
        "alt",
        "at",
        "int",
    ]
    return st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(operators), inner),
        st.builds("{}[{}]".format, inner, inner),
        st.builds("({} ? {} : -{})".format, inner, inner, inner),
        st.builds(
            "{}({})".format, st.sampled_from(names), st.lists(inner, max_size=4).map(",".join)
        ),
    )


ATOMS = st.sampled_from(["x", "n", "m", "i", "a", "hits", "nested", "kind", "0", "-1", "1e308"])
SOUP = "x a m hits 1 0.5 ( ) [ ] , . ? : :: ! && - ** ` ' \" $ \\ \0 é mass pdg_mass decay if in"


@pytest.mark.slow
@settings(max_examples=500)
@given(texts_of(SOUP) | st.recursive(ATOMS, _compounds, max_leaves=6))
def test_any_expression_gives_numbers_or_our_own_error(text):
    try:
        values = Expression(text)(TABLE)
    except (ValueError, InputError) as error:
        assert str(error).startswith(("cannot read", "cannot evaluate"))
        assert "\n" not in str(error)
    else:
        assert (values.shape, values.dtype.kind in "biuf") == ((3,), True)


@settings(max_examples=200)
@given(texts_of("D+ K- pi+ { { } } , , [ ] [P] [x] -> ->"))
def test_any_descriptor_gives_a_decay_or_our_own_error(text):
    for parser in (parse_chain, parse_decay):
        try:
            assert len(parser(text).daughters) >= 2
        except ValueError as error:
            assert "write it like" in str(error)


def _vertices(inner):
    return st.builds("R{}{{{}, {}}}".format, st.sampled_from(["", "[S]", "[p]"]), inner, inner)


@given(_vertices(st.recursive(st.sampled_from(["K-", "pi+"]), _vertices, max_leaves=8)))
def test_a_chain_keeps_its_final_state_in_order(text):
    assert parse_chain(text).final_state() == re.findall(r"K-|pi\+", text)


@pytest.mark.parametrize(("depth", "message"), [(21, "20 vertices"), (5000, "1000 characters")])
def test_a_huge_chain_is_refused(depth, message):
    with pytest.raises(ValueError, match=message):
        parse_chain("R{a," * depth + "a" + "}" * depth)
