"""The PDG's rounding rule, and its edges."""

from math import inf, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from charmtag.report.tables.rounding import as_printed, rounded, rounded_limit


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ((0.827, 0.119), ["0.83", "0.12"]),
        ((0.827, 0.367), ["0.8", "0.4"]),
        ((1.2345, 0.1), ["1.23", "0.10"]),
        ((1.2345, 0.3549), ["1.23", "0.35"]),
        ((1.2345, 0.355), ["1.2", "0.4"]),
        ((1.2345, 0.0949), ["1.23", "0.09"]),
        ((1.2345, 0.095), ["1.23", "0.10"]),
        ((1.2345, 0.999), ["1.2", "1.0"]),
        ((2164074, 1571), ["2164100", "1600"]),
        ((1.234e30, 4e28), ["123" + "0" * 28, "4" + "0" * 28]),
        ((1.17e-5, 2.2e-6), ["0.0000117", "0.0000022"]),
        ((-0.001, 0.5), ["0.0", "0.5"]),
        ((38.2, -6.8, 7.8), ["38", "-7", "8"]),
        ((98.23, 0.55, 0.11, 0.004), ["98.2", "0.6", "0.1", "0.004"]),
        ((1.2345,), ["1.23"]),
        ((0.9999,), ["1.00"]),
        ((12345.6, 0), ["12346", "0"]),
        ((1.0, 1e-16), ["1.00", "0"]),
        ((0, None), ["0", ""]),
        ((None, 0.123), ["", "0.12"]),
        ((1.2345, nan, 0.5), ["1.2", "n/a", "0.5"]),
        ((nan, inf), ["n/a", "n/a"]),
    ],
)
def test_values_and_errors(numbers, expected):
    assert rounded(*numbers) == expected


@given(st.floats(-1e3, 1e3), st.floats(1e-6, 1e6))
def test_rounding_moves_a_value_by_little_of_its_error(value, error):
    shown, size = map(float, rounded(value, error))

    assert abs(shown - value) <= error / 7
    assert abs(size - error) <= error / 7


@pytest.mark.parametrize(
    ("limit", "expected"),
    [(4.01, "4.1"), (100 * 0.07, "7.0"), (9.91, "10"), (0.991, "1.0"), (131, "140"), (None, "")],
)
def test_limits_round_up(limit, expected):
    assert rounded_limit(limit) == expected


def test_published_numbers_keep_their_digits():
    assert as_printed(100 * 0.3868, 100 * 0.0142) == ["38.68", "1.42"]
    assert as_printed(100 * 0.0542, 100 * 0.0010) == ["5.42", "0.10"]
    assert as_printed(6730, 460) == ["6730", "460"]
