"""A traced program as C++98, which needs only <algorithm> and <cmath>."""

from charmtag.compute import operations
from charmtag.compute.program import Program

_FUNCTIONS = {
    operations.SQRT: "sqrt",
    operations.ABSOLUTE: "fabs",
    operations.LOG: "log",
    operations.EXP: "exp",
    operations.ARCTAN: "atan",
    operations.SIN: "sin",
    operations.COS: "cos",
    operations.TAN: "tan",
}
_EXPRESSIONS = {
    operations.LOAD: "in[{column}]",
    operations.FILL: "{k}",
    operations.SHIFT: "{ka} + {m}",
    operations.SUM: "{ka} + {mb}",
    operations.PRODUCT: "{a} * {b}",
    operations.PRODUCT_SUM: "{ka} * {b} + {mc}",
    operations.QUOTIENT: "{a} / {b}",
    operations.INVERSE: "1 / {a}",
    operations.MAXIMUM: "std::max({ka}, {m})",
    operations.SELECT: "{c} != 0 ? {ka} : {mb}",
    operations.LOOK_UP: "lookUp(tables + {start}, {ka})",
    operations.POSITIVE: "{ka} > 0",
    operations.NOT_NEGATIVE: "{ka} >= 0",
} | {operation: f"std::{name}({{ka}})" for operation, name in _FUNCTIONS.items()}

_LOOK_UP = """
// A table is its length, its points and its values. It is constant beyond its ends.
double lookUp(const double* table, double x) {
    const int n = static_cast<int>(table[0]);
    const double *points = table + 1, *values = points + n;
    const int k = static_cast<int>(std::upper_bound(points, points + n, x) - points);
    if (k == 0 || k == n) return values[k == 0 ? 0 : n - 1];
    const double share = (x - points[k - 1]) / (points[k] - points[k - 1]);
    return values[k - 1] + share * (values[k] - values[k - 1]);
}

"""


def cpp_numbers(numbers: list[float], per_line: int = 4) -> str:
    """Return the content of an array's braces."""
    rows = (numbers[first : first + per_line] for first in range(0, len(numbers), per_line))
    return ",\n".join("    " + ", ".join(map(repr, row)) for row in rows)


def cpp_function(program: Program, name: str) -> str:
    """Return `void name(const double* in, double* out)`, for one event, after what it needs."""

    def times(factor: float, register: str) -> str:
        return register if factor == 1 else f"{factor!r} * {register}"

    lines = []
    for code, (k, m) in zip(program.code.tolist(), program.numbers.tolist(), strict=True):
        result, a, b, c = (f"r[{register}]" for register in code[1:])
        if code[0] == operations.STORE:
            lines.append(f"    out[{int(m)}] = {times(k, a)};\n")
            continue
        scaled = {"ka": times(k, a), "mb": times(m, b), "mc": times(m, c)}
        numbers = {"k": repr(k), "m": repr(m), "column": int(k), "start": int(m)}
        text = _EXPRESSIONS[code[0]].format(a=a, b=b, c=c, **scaled, **numbers)
        lines.append(f"    {result} = {text};\n")
    tables = f"const double tables[] = {{\n{cpp_numbers(program.tables.tolist())}}};\n{_LOOK_UP}"
    return (
        tables * bool((program.code[:, 0] == operations.LOOK_UP).any())
        + f"void {name}(const double* in, double* out) {{\n    double r[{program.registers}];\n"
        + "".join(lines)
        + "}\n"
    )
