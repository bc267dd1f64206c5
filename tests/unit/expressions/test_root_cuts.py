"""Cuts on a file that ROOT wrote, against what ROOT makes of them."""

import numpy as np
import pytest

from charmtag.expressions import parse, warning_of_differences
from charmtag.formats.trees import open_root
from helpers import REFERENCE

NAN = np.nan


def evaluated(text, as_cut=False, size=5):
    expression = parse(text)
    with open_root(REFERENCE / "root_objects.root") as file, warning_of_differences("here"):
        tree = file.tree("t")
        columns = expression.columns([*tree.branches, *tree.short_names])
        evaluate = expression.passes if as_cut else expression
        chunks = (
            {"": np.zeros(count)} | chunk for count, chunk in tree.read_in_chunks(columns, size)
        )
        return np.concatenate([evaluate(chunk) for chunk in chunks]).tolist()


@pytest.mark.parametrize(
    ("text", "roots"),
    [
        ("Max$(v)", [0, -1.4, -0.3, 0.8, 0]),
        ("Min$(v)", [0, -1.4, -1.3, -1.2, 0]),
        ("MaxIf$(v, v < 0)", [0, -1.4, -0.3, -0.2, 0]),
        ("MinIf$(v, v > 0)", [0, 0, 0, 0.8, 0]),
        ("Alt$(v[1], 7)", [7, 7, -0.3, -0.2, 7]),
        ("generic.Rho()", [5] * 5),
        ("(generic + generic).Rho()", [10] * 5),
        ("generic.R() + lorentz.Rho()", [26] * 5),
        ("TMath::Prob(x, 2)", [1, 0, 0.2865048, 0.17377394, 0]),
        ("TMath::Prob(y, i)", [0, 0, 0, 1, 0.39162518]),
        ("TMath::Sign(x, y)", [0, 2.5, -2.5, 3.5, 0.2]),
        ("TMath::Nint(x)", [0, -2, 2, 4, 0]),
        ("fmod(x, y)", [NAN, -0.5, 0.5, NAN, -0.2]),
        ("TMath::Sqrt(x)", [0, NAN, 1.58113883, 1.87082869, NAN]),
        ("!i", [0, 1, 0, 0, 0]),
        # These are C++, as in RDataFrame.
        ("~i", [0, -1, -2, -3, -4]),
        ("(i + 4) & ~1", [2, 4, 4, 6, 6]),
        # Conditions stay conditions, as in NumPy.
        ("~flag + ~((x > 0) & flag)", [2, 1, 2, 0, 2]),
        ("Sum$(id[mother] == 100)", [0, 0, 1, 1, 0]),
        ("Sum$(id[mother[mother]] == 100)", [0, 0, 0, 1, 0]),
    ],
)
def test_values_are_roots(text, roots, capsys):
    assert evaluated(text) == pytest.approx(roots, nan_ok=True)
    assert not capsys.readouterr().err


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("branch", ["split", "unsplit"])
def test_a_clones_array_is_a_list_of_objects(branch, size):
    assert evaluated(f"{branch}.size()", size=size) == [0, 1, 2, 3, 0]
    assert evaluated(f"{branch}[0].Py() + {branch}[-1].E()", size=size) == pytest.approx(
        [NAN, 11, 13, 15, NAN], nan_ok=True
    )


@pytest.mark.parametrize(
    ("cut", "roots", "reason"),
    [
        ("x / y < 2", [1, 1, 1, 1, 1], "x/0 is not 0"),
        ("sqrt(x) < 1.6", [1, 1, 1, 0, 1], "the root of a negative is NaN"),
        ("log(x) > -1", [1, 1, 1, 1, 1], "log(x) is not 0"),
        ("acos(x) < 1", [0, 1, 1, 1, 0], "acos is NaN beyond 1"),
        ("x % 2 == 0", [1, 1, 1, 0, 1], "% does not round"),
        ("sign(x) > 0", [1, 0, 1, 1, 0], "sign(0) is 0"),
        ("!(v[1] > 0)", [0, 0, 1, 1, 0], "an index past the end"),
        ("flag || v[1] > 0", [0, 0, 0, 1, 0], "an index past the end"),
    ],
)
def test_rows_that_root_has_otherwise_are_counted(cut, roots, reason, capsys):
    differing = np.count_nonzero(np.not_equal(evaluated(cut, as_cut=True, size=2), roots))
    (warning,) = capsys.readouterr().err.splitlines()

    assert f"here: '{cut}': in {differing} rows the result differs from ROOT's" in warning
    assert reason in warning


@pytest.mark.parametrize("cut", ["v[1] > -1", "y != 0 && x / y < 2", "Alt$(v[2], 0) < 1"])
def test_a_guarded_cut_gets_no_warning(cut, capsys):
    assert any(evaluated(cut, as_cut=True))
    assert not capsys.readouterr().err


def test_a_tilde_on_a_flag_of_whole_numbers_is_pointed_out(capsys):
    assert all(evaluated("~(flag * 1)", as_cut=True))
    assert "for not, write !" in capsys.readouterr().err
