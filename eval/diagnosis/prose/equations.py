"""Finds the equations in running text, and evaluates them without running any of it.

`calculators.expressions` reads Python's notation and compiles it, which takes milliseconds an expression.
Working is set among words and units and is evaluated once, so it has this small parser instead.
"""

import math
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....calculators.expressions import FUNCTIONS


class Number(NamedTuple):
    value: float
    place: float
    """The worth of its last digit: 0.01 for 1.25."""
    unit: str = ""

    def rounds(self, value: float) -> bool:
        """Whether `value` could have been written as this number."""
        return abs(value - self.value) <= self.place * 0.5001


class Operation(NamedTuple):
    function: Callable[..., Any]
    arity: int


@dataclass(frozen=True, slots=True)
class Side:
    """What stands on one side of an equals sign."""

    items: tuple[Number | str | Operation, ...]
    """In postfix order. A string is a name."""
    text: str

    @property
    def numbers(self) -> list[Number]:
        return [item for item in self.items if isinstance(item, Number)]

    @property
    def names(self) -> list[str]:
        return [item for item in self.items if isinstance(item, str)]

    @property
    def bare(self) -> Number | None:
        """The number, if that is all that it is."""
        return self.items[0] if len(self.items) == 1 and isinstance(self.items[0], Number) else None

    def value(self, read: Callable[[Number | str], float] | None = None) -> float:
        """NaN where it is undefined. `read` gives what each number or name stands for."""
        stack: list[float] = []
        try:
            for item in self.items:
                if isinstance(item, Operation):
                    stack[-item.arity :] = [float(item.function(*stack[-item.arity :]))]
                elif read:
                    stack.append(read(item))
                else:
                    stack.append(item.value if isinstance(item, Number) else math.nan)
        except (ArithmeticError, ValueError, TypeError):
            return math.nan
        return stack[0] if math.isfinite(stack[0]) else math.nan


class Equation(NamedTuple):
    label: str
    """The name that it opens with, if any."""
    sides: tuple[Side, ...]
    start: int
    end: int


_SYMBOLS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": float.__truediv__,
    "^": math.pow,
}
_OPERATIONS = {symbol: Operation(function, 2) for symbol, function in _SYMBOLS.items()}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: function for name, function in FUNCTIONS.items() if name != "given"},
    **dict.fromkeys(("cbrt", "∛"), math.cbrt),
    "√": math.sqrt,
    "log": math.log,
    "log10": math.log10,
}
_CALL = r"(?:sqrt|cbrt|ln|log10|log|exp|min|max|abs|round) ?(?=[(\[])|[√∛]"
_YIELDS = r"(?:is equal to|is|equals|gives(?: us)?|yields|results in)\b"
_PROSE = rf"(?:{_YIELDS}|(?:and|or|so|to|as|by|of|for|with|which|where|then|but|if|we|get|are|from|when)\b)"
_LETTER = r"[^\W\d_]"
_WORD = rf"(?!{_PROSE}|{_CALL}){_LETTER}(?:[\w']|-(?={_LETTER}))*+(?:[+-](?=[ )\]]))?"
_UNIT_WORD = rf"(?!{_PROSE}|{_CALL})(?:{_LETTER}|[%°])++(?:\^?[23](?!\.?\d))?"
_PER = rf"/(?:1\.73 ?)?{_UNIT_WORD}"
# "weight (kg)" and "2 (age 65-74)" carry remarks, but "0.8 (normal - measured)" is a product.
_REMARK = rf"(?: [(\[](?!{_CALL}){_LETTER}(?:(?! - )[^()\[\]\n+*=]){{0,60}}[)\]])?"
FIGURES = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(?:\.\d{1,17})?|\.\d{1,17}"
_TOKEN = re.compile(
    rf"""(?P<date>\d\d?/\d\d?/\d{{4}}|\d{{4}}-\d\d-\d\d)
    |(?P<number>(?P<figures>{FIGURES})(?:e(?P<power>[-+]?\d\d?)\b)?
        (?P<unit>(?-x:(?:/(?:min|[µum]?L|mm\^?3|day|hr?)\b)?(?: ?{_UNIT_WORD}(?:{_PER}){{0,3}}){{0,3}}))
        (?-x:{_REMARK}))
    |(?P<call>(?-x:{_CALL}))
    |(?P<yields>(?-x:{_YIELDS})|→|->)
    |(?P<name>(?-x:(?P<words>{_WORD}(?: (?!in ){_WORD}){{0,7}})(?: in {_UNIT_WORD}(?:{_PER})?)?{_REMARK}))
    |(?P<symbol>[<>]=|[-+*/^=,()\[\]])
    |(?P<other>\w+|\S|\n)""",
    re.VERBOSE,
)
_DEEPEST = 24


def read_number(figures: str, unit: str = "") -> Number:
    return Number(float(figures.replace(",", "")), 10.0 ** -len(figures.partition(".")[2]), unit)


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = list(_TOKEN.finditer(text))
        brackets = {"[": "(", "]": ")"}
        self.kinds = [
            brackets.get(token[0], token[0]) if token.lastgroup == "symbol" else token.lastgroup
            for token in self.tokens
        ] + ["end"]
        self.at = 0
        self.items: list[Number | str | Operation] = []

    def side(self, start: int) -> bool:
        """Read the longest expression from this token. `at` is left after it."""
        self.at, self.items = start, []
        return self.joined(0, "+-")

    def joined(self, depth: int, symbols: str) -> bool:
        """A sum or a product. An operator with no operand after it is left unread."""
        if not self.part(depth, symbols):
            return False
        while True:
            at, count, kind = self.at, len(self.items), self.kinds[self.at]
            if kind in (symbols[0], symbols[1]):
                self.at += 1
            elif symbols == "*/" and self.implies_product():
                kind = "*"
            else:
                return True
            if not self.part(depth, symbols):
                self.at, self.items[count:] = at, []
                return True
            self.items.append(_OPERATIONS[kind or ""])

    def part(self, depth: int, symbols: str) -> bool:
        return self.joined(depth, "*/") if symbols == "+-" else self.power(depth)

    def implies_product(self) -> bool:
        before, kind = self.kinds[self.at - 1], self.kinds[self.at]
        if kind not in ("(", "call") or before not in ("number", ")"):
            return False
        touching = self.tokens[self.at - 1].end() == self.tokens[self.at].start()
        return touching or kind == "call" or (before == "number" and self.kinds[self.at - 2] in _OPERATIONS)

    def power(self, depth: int) -> bool:
        if depth > _DEEPEST:
            return False
        if (sign := self.kinds[self.at]) in ("+", "-"):
            self.at += 1
            if not self.power(depth + 1):
                return False
            if sign == "-" and isinstance(last := self.items[-1], Number):
                self.items[-1] = last._replace(value=-last.value)
            elif sign == "-":
                self.items.append(Operation(operator.neg, 1))
            return True
        if not self.atom(depth):
            return False
        if self.kinds[self.at] == "^":
            self.at += 1
            if not self.power(depth + 1):
                return False
            self.items.append(_OPERATIONS["^"])
        return True

    def atom(self, depth: int) -> bool:
        kind = self.kinds[self.at]
        if kind not in ("number", "name", "call", "(") or depth > _DEEPEST:
            return False
        token = self.tokens[self.at]
        self.at += 1
        if kind == "number":
            number = read_number(token["figures"], token["unit"].strip())
            scale = 10.0 ** int(token["power"] or 0)
            # "60% * 70" takes a share, but "* 100%" makes a percentage.
            factor = "*" in (self.kinds[self.at], self.kinds[self.at - 2])
            if factor and number.unit.startswith("%") and number.value != 100:
                scale /= 100
            self.items.append(Number(number.value * scale, number.place * scale, number.unit))
        elif kind == "name":
            self.items.append(Number(math.e, 0) if token["words"] == "e" else token["words"])
        elif kind == "(":
            return self.bracketed(depth) == 1
        else:
            opens = self.kinds[self.at] == "("
            self.at += opens
            arity = self.bracketed(depth) if opens else int(self.atom(depth + 1))
            self.items.append(Operation(_FUNCTIONS[token[0].strip()], arity))
            return arity > 0
        return True

    def bracketed(self, depth: int) -> int:
        """How many expressions stand before the closing bracket; 0 if it is not reached."""
        count = 0
        while self.joined(depth + 1, "+-") and (kind := self.kinds[self.at]) in (",", ")"):
            self.at, count = self.at + 1, count + 1
            if kind == ")":
                return count
        return 0


def equations_in(text: str) -> Iterator[Equation]:
    """Each run of expressions joined by equals signs, and each expression that stands alone.

    The text is in the notation that `readable` gives. A piece of something that cannot be read in full is
    passed over, since its value would mean nothing.
    """
    parser = _Parser(text)
    kinds, tokens = parser.kinds, parser.tokens
    sides: list[Side] = []
    at = opened = closed = 0
    while at < len(tokens):
        if kinds[at] not in ("number", "name", "call", "(", "-", "+") or not parser.side(at):
            at += 1
            continue
        first, at = at, parser.at
        start, end = tokens[first].start(), tokens[at - 1].end()
        unopened = kinds[at] == ")" and kinds[at + 1] in _OPERATIONS
        attached = kinds[first - 1] == ")" and tokens[first - 1].end() == start
        if kinds[first - 1] in _OPERATIONS or attached or kinds[at] in ("*", "/", "^", "+") or unopened:
            continue
        side = Side(tuple(parser.items), text[start:end])
        if not (sides and first == closed + 1 and _joins(sides[-1], kinds[closed], side)):
            yield from _equation(sides, opened, tokens[closed - 1].end())
            sides, opened = [], start
        sides.append(side)
        closed = at
    yield from _equation(sides, opened, tokens[closed - 1].end() if sides else 0)


def _joins(left: Side, sign: str | None, right: Side) -> bool:
    return sign == "=" or (sign == "yields" and len(left.items) > 1 and not left.names and bool(right.bare))


def _equation(sides: list[Side], start: int, end: int) -> Iterator[Equation]:
    if len(sides) > 1 or (sides and len(sides[0].items) > 1):
        label = sides[0].items[0] if len(sides[0].items) == 1 else None
        named = isinstance(label, str)
        yield Equation(label if named else "", tuple(sides[named:]), start, end)


def sole_expression(text: str) -> Side | None:
    """The text as one expression, if it is that and no more."""
    parser = _Parser(text := text.strip())
    return Side(tuple(parser.items), text) if parser.side(0) and parser.at == len(parser.tokens) else None
