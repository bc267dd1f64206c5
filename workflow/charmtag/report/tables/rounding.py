"""Numbers as text, rounded by the rule in section 5.3 of the PDG's introduction."""

import math
from decimal import ROUND_CEILING, ROUND_HALF_UP, Context, Decimal

_NOT_FINITE = "n/a"
_DIGITS_WITHOUT_ERROR = 3
NOISE = 1e-12  # relative; what arithmetic leaves of an error that is zero
_ANY_FLOAT = Context(prec=700)


def _decimal(number: float) -> Decimal:
    """Twelve digits, so that 100 * 0.07 is 7, and does not round up to 7.1."""
    return Decimal(f"{number:.12g}")


def _text(number: Decimal, place: int, rounding: str = ROUND_HALF_UP) -> str:
    """Return `number` with its last digit at 10**place."""
    kept = number.quantize(Decimal(1).scaleb(place), rounding, _ANY_FLOAT)
    return f"{kept if kept else abs(kept):f}"


def _last_place(error: Decimal) -> int:
    """Two digits for 100 to 354, and one above: 950 to 999 become 1000, which shows two."""
    leading = int(abs(error).scaleb(2 - error.adjusted()))
    return error.adjusted() - (1 if leading <= 354 else 0)


def fixed(number: float | None, decimals: int) -> str:
    """For numbers that have no error to go by, such as χ²."""
    if number is None:
        return ""
    return _text(_decimal(number), -decimals) if math.isfinite(number) else _NOT_FINITE


def significant(number: float | None, digits: int = _DIGITS_WITHOUT_ERROR) -> str:
    """Keep `digits` digits, and all before the decimal point."""
    if not number or not math.isfinite(number):
        return fixed(number, 0)
    return fixed(number, max(digits - 1 - Decimal(f"{number:.{digits}g}").adjusted(), 0))


def _sizes(numbers: tuple[float | None, ...]) -> list[float]:
    return [abs(number) for number in numbers if number and math.isfinite(number)]


def rounded(value: float | None, *errors: float | None) -> list[str]:
    """Return the value and each error, to the last digit that the largest error keeps.

    An error that would vanish there keeps its first digit. The two sides of an interval are two
    errors, and keep their signs. None gives "", and what is not finite "n/a". A value without any
    error keeps three digits.

    >>> rounded(0.827, 0.119), rounded(0.827, 0.367, None), rounded(12345, 960)
    (['0.83', '0.12'], ['0.8', '0.4', ''], ['12300', '1000'])
    """
    noise = NOISE * max(_sizes((value, *errors)), default=0)
    errors = tuple(0 if number and abs(number) < noise else number for number in errors)
    if not (sizes := _sizes(errors)):
        return [significant(number) for number in (value, *errors)]
    place = _last_place(_decimal(max(sizes)))

    def shown(number: float | None, is_error: bool) -> str:
        if number is None or not math.isfinite(number):
            return fixed(number, 0)
        exact = _decimal(number)
        if is_error and exact and not Decimal(_text(exact, place)):
            return _text(exact, Decimal(f"{number:.1g}").adjusted())
        return _text(exact, place)

    return [shown(value, False), *(shown(error, True) for error in errors)]


def rounded_limit(limit: float | None) -> str:
    """Round an upper limit up, to two digits, so that it never claims more than was found."""
    if not limit or not math.isfinite(limit):
        return fixed(limit, 0)
    exact = _decimal(limit)
    raised = Decimal(_text(exact, exact.adjusted() - 1, ROUND_CEILING))
    return _text(raised, raised.adjusted() - 1)


def as_printed(*numbers: float, decimals: int = 0) -> list[str]:
    """Return a paper's value and errors with all their digits, and at least so many `decimals`."""
    exact = [_decimal(number) for number in numbers]
    place = min([-decimals, *(int(number.normalize().as_tuple().exponent) for number in exact)])
    return [_text(number, place) for number in exact]
