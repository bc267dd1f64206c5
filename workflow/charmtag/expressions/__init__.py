"""Cuts and formulas over table columns, in Python's or ROOT's spelling.

An expression is parsed and then interpreted from an allow-list; it is never executed.
"""

from charmtag.expressions.aliases import ExpressionText, using_aliases
from charmtag.expressions.differences import warning_of_differences
from charmtag.expressions.interpreter import Expression, parse

__all__ = ["Expression", "ExpressionText", "parse", "using_aliases", "warning_of_differences"]
