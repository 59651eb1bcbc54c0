"""Arithmetic and rules on layers. A formula is read as data, and never run as Python."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from rangecast.arrays import Columns, Floats
from rangecast.errors import InputError

MAX_LENGTH = 500
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive, ast.Not: np.logical_not,
    ast.And: np.logical_and, ast.Or: np.logical_or,
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
    ast.Eq: np.equal, ast.NotEq: np.not_equal,
}  # fmt: skip
# With the number of arguments.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "abs": (np.abs, 1), "sqrt": (np.sqrt, 1), "exp": (np.exp, 1), "log": (np.log, 1),
    "log10": (np.log10, 1), "round": (np.round, 1), "min": (np.minimum, 2), "max": (np.maximum, 2),
    "sin": (lambda degrees: np.sin(np.radians(degrees)), 1),
    "cos": (lambda degrees: np.cos(np.radians(degrees)), 1),
    "where": (np.where, 3),
}  # fmt: skip
# As R and spreadsheets write them.
_SPELLINGS = {
    "^": "**",
    "&&": " and ",
    "&": " and ",
    "||": " or ",
    "|": " or ",
    "=": "==",
    "<>": "!=",
}
_TOKEN = re.compile(r"""("[^"]*"|'[^']*')|[<>!=]=|<>|&&|\|\||[\^&|=]""")


@dataclass(frozen=True)
class Formula:
    """Such as `bio5 - bio6` or `"open water" < 50`. A comparison gives 1 or 0."""

    text: str

    @cached_property
    def _tree(self) -> ast.expr:
        spelt = _TOKEN.sub(lambda found: _SPELLINGS.get(found[0], found[0]), self.text.strip())
        try:
            if len(self.text) <= MAX_LENGTH:
                return ast.parse(spelt, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass
        raise self._unreadable()

    @cached_property
    def names(self) -> list[str]:
        found: dict[str, None] = {}
        with np.errstate(all="ignore"):
            self._value(self._tree, lambda name: found.setdefault(name) or np.ones(1, np.float32))
        if not found:
            raise InputError(f"“{self.text[:80]}” names no layer. Write one such as bio5 - bio6.")
        return list(found)

    def evaluate(self, layers: Columns) -> Floats:
        """NaN where a layer has no data, or the result is no number."""
        with np.errstate(all="ignore"):
            values = np.array(self._value(self._tree, layers.__getitem__), np.float32)
        values[
            reduce(np.logical_or, (np.isnan(layers[n]) for n in self.names), np.isinf(values))
        ] = np.nan
        return values

    def _value(self, node: ast.expr, layer: Callable[[str], Floats]) -> Any:
        def apply(function: Callable[..., Any], *operands: ast.expr) -> Any:
            return np.asarray(function(*(self._value(one, layer) for one in operands)), np.float32)

        match node:
            case ast.Name(name) | ast.Constant(str(name)):
                return layer(name)
            case ast.Constant(int(number) | float(number)) if abs(number) < 1e38:
                return np.float32(number)
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return apply(_OPERATORS[type(operator)], operand)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return apply(_OPERATORS[type(operator)], left, right)
            case ast.BoolOp(operator, operands):
                return apply(lambda *all_: reduce(_OPERATORS[type(operator)], all_), *operands)
            case ast.Compare(left, tests, rights) if all(type(t) in _OPERATORS for t in tests):
                sides = zip(tests, [left, *rights], rights, strict=False)
                return reduce(np.multiply, (apply(_OPERATORS[type(t)], a, b) for t, a, b in sides))
            case ast.Call(ast.Name(name), operands, []) if name.lower() in FUNCTIONS:
                function, count = FUNCTIONS[name.lower()]
                if len(operands) == count:
                    return apply(function, *operands)
        raise self._unreadable()

    def _unreadable(self) -> InputError:
        return InputError(
            f"The formula “{self.text[:80]}” cannot be read. It may have {MAX_LENGTH} characters: "
            'layers (in "quotes" if their names have spaces or dots), numbers, + - * / ^, '
            f"comparisons, and, or, not, and {', '.join(FUNCTIONS)}."
        )
