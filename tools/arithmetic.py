"""The expression evaluator that a model may call."""

import ast
import math

from ..calculators.expressions import Expression, ExpressionError
from ..calculators.numbers import settle

_LONGEST = 1000
_CONSTANTS = {"e": math.e, "pi": math.pi}
_SIGNS = str.maketrans({"^": "**", "×": "*", "·": "*", "÷": "/", "−": "-", "\n": " "})


def evaluate(expression: str) -> float:
    """Work out arithmetic on numbers, such as "(140 - 67) * 82 / (72 * 1.3)". It knows + - * / **, sqrt,
    exp, ln, log10, abs, min, max and round."""
    if len(expression) > _LONGEST:
        raise ExpressionError(f"an expression may have up to {_LONGEST} characters")
    parsed = Expression(expression.translate(_SIGNS).replace("math.", "").replace("log(", "ln("))
    if unknown := [name for name in parsed.names if name not in _CONSTANTS]:
        raise ExpressionError(f"{unknown[0]!r} is neither a number nor a known function")
    # SymPy can take exponential time over nested conditions.
    if any(
        isinstance(node, ast.IfExp | ast.Compare | ast.BoolOp | ast.Not) for node in ast.walk(parsed.tree)
    ):
        raise ExpressionError("conditions are not arithmetic; decide them first")
    try:
        value = parsed(_CONSTANTS)
    except (ArithmeticError, RecursionError, SyntaxError) as error:
        raise ExpressionError(f"it has no value: {error}") from None
    if not math.isfinite(value):
        raise ExpressionError("it has no finite value")
    return settle(value)
