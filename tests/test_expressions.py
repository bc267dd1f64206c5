import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from charmtag.expressions import Expression
from charmtag.kinematics import as_columns

TABLE = {
    "x": np.array([-2.0, 0.0, 3.0]),
    "n": np.array([0, 100, 200], dtype=np.uint8),
    "pi#": np.array([1, 2, 3]),
    "m": np.arange(12.0).reshape(3, 2, 2),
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
    ],
)
def test_values(text, expected):
    assert Expression(text)(TABLE).tolist() == pytest.approx(expected)


def test_nothing_passes_past_the_end_of_a_row():
    assert not Expression("m[2][0] > -1").passes(TABLE).any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os')", "unknown function"),
        ("x.real", "not allowed"),
        ("[y for y in x]", "not allowed"),
        ("x > 1 & n < 2", "write && and ||"),
        ("sqr(x)", "did you mean 'sqrt'"),
        ("x >", "check its operators"),
        ("pi# > 1", "backticks"),
        ('pdg_mass("Ds+")', "did you mean 'D_s+'"),
    ],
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
