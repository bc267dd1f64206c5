"""From ROOT's spelling, or Python's, to a Python syntax tree."""

import ast
import keyword
import re
import warnings

MAX_LENGTH = 20_000
MAX_DEPTH = 100
ENTRY = "Entry$"

# Calls that only the translation writes. No user's function starts with an underscore.
BRANCH, THEN = "_branch", "_then"
OF_A_LIBRARY = "_library_"  # starts TMath::Sqrt, which unlike ROOT's sqrt has no special cases

QUOTED = r""""[^"]*"|'[^']*'|`[^`]*`"""
_TOKENS = re.compile(
    rf"""{QUOTED}
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fFuUlL]*(?!\w)
    |(?P<defined>(?:TMath::|std::|(?:np|numpy|math)\.)(?=(?i:sqrt|log|log10|acos|asin|sign)\s*\())
    |(?:(?:TMath|std|ROOT::Math|ROOT::VecOps)::|(?:np|numpy|math)\.)(?=\w+\s*\()
    |(?:np|numpy|math)\.pi\b
    |\(\s*(?:double|float|Double_t|Float_t)\s*\)(?=\s*[\w(])
    |\w+\$?|&&|\|\||->|[<>=!]=|\s|.""",
    re.VERBOSE,
)
_TRANSLATED = {
    "&&": " and ",
    "||": " or ",
    "!": "~",  # it binds as tightly as Python's ~, not as loosely as its `not`
    "~": "~+",  # see is_tilde
    **{f"{name}$": f"_{name.lower()}" for name in ("Max", "Min")},
    "^": "**",
    "->": ".",
    "@": "",  # @tracks.size()
    "−": "-",
    "?": f" if {THEN}(",  # c ? a : b becomes c if _then(a) else b, which binds alike
    ":": ") else ",
    ENTRY: f"{BRANCH}({ENTRY!r})",
    **dict.fromkeys(("true", "kTRUE"), "True"),
    **dict.fromkeys(("false", "kFALSE"), "False"),
}
_REFUSED = {
    "#": "put a name that holds '#' between `backticks`",
    "=": "write == to compare",
    ";": "remove the semicolon",
    **dict.fromkeys("“”‘’", "write plain quotes instead of curly ones"),
}
_OUR_KEYWORDS = ("and", "or", "not", "if", "else", "in", "True", "False")


def _translated(match: re.Match[str]) -> str:
    token = match.group()
    if token in _REFUSED:
        raise ValueError(_REFUSED[token])
    if token in _TRANSLATED or token.isspace():
        return _TRANSLATED.get(token, " ")
    if match["defined"]:
        return f" {OF_A_LIBRARY}"
    if match["number"]:
        return match["number"]
    if token[0] in "\"'`" and len(token) > 1:
        return f"{BRANCH}({token[1:-1]!r})" if token[0] == "`" else repr(token[1:-1])
    if keyword.iskeyword(token) and token not in _OUR_KEYWORDS:
        return f"{BRANCH}({token!r})"  # branches are called lambda or pass
    if token.endswith(".pi"):
        return "pi()"
    is_namespace_or_cast = len(token) > 1 and token.endswith(("::", ".", ")"))
    return " " if is_namespace_or_cast else token.removesuffix("$") or token


def is_tilde(node: ast.UnaryOp) -> bool:
    """Tell ~x, which is translated to ~+x, from !x, which is translated to ~x."""
    inner = node.operand
    is_marked = isinstance(inner, ast.UnaryOp) and isinstance(inner.op, ast.UAdd)
    return isinstance(node.op, ast.Invert) and is_marked


def _check_nesting(tree: ast.expr) -> None:
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise RecursionError


def _check_bit_operators(tree: ast.expr, source: bytes) -> None:
    """Python reads `x > 1 & y < 2` as `x > (1 & y) < 2`, and C does not."""
    for node in ast.walk(tree):
        for side in [node.left, *node.comparators] if isinstance(node, ast.Compare) else []:
            if isinstance(side, ast.BinOp) and isinstance(side.op, ast.BitAnd | ast.BitOr):
                before, after = source[: side.col_offset], source[side.end_col_offset :]
                if not (before.rstrip().endswith(b"(") and after.lstrip().startswith(b")")):
                    raise ValueError(
                        "& and | bind too tightly for cuts; write && and ||, or add brackets"
                    )


def syntax_tree(text: str) -> ast.expr:
    """Parse `text`, or raise ValueError with the remedy."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH} characters; split it")
    source = _TOKENS.sub(_translated, text).strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
        _check_nesting(tree)
    except (SyntaxError, RecursionError, MemoryError) as error:  # the parser's stack overflows
        if isinstance(error, SyntaxError) and "too many nested" not in error.msg:
            raise ValueError(
                "check its operators and brackets, and put odd names between `backticks`"
            ) from None
        raise ValueError(f"it nests more than {MAX_DEPTH} operations; split it") from None
    _check_bit_operators(tree, source.encode())
    return tree
