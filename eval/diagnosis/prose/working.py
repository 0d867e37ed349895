"""A reply's arithmetic as a graph: each line of working, the lines that it draws on, and where it slips."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .equations import Equation, Number, Side

ROUNDING = 0.005
"""A line of working that is this close, relatively, counts as rounded and not as wrong."""
_SECOND_THOUGHTS = re.compile(r"(?i)\b(?:wait|actually|however|instead|alternatively|correction|recalc)")
_REACH = 600
"""How far, in characters, a line may stand from the one that carries it on."""


@dataclass(frozen=True)
class Slip:
    text: str
    right: float
    written: float


@dataclass(eq=False)
class Line:
    side: Side
    """The calculation as first written out in numbers."""
    end: int
    exact: float
    """What it comes to with no slip and no rounding, in it or in the lines that it draws on."""
    sources: list["Line"]
    leaves: list[Number]
    """Its numbers that no earlier line produced."""
    last: Side
    slips: list[Slip] = field(default_factory=list[Slip])
    label: str = ""
    """The name that it is given, if any."""

    @property
    def result(self) -> Number | None:
        return self.last.bare

    def trace(self) -> list["Line"]:
        """This line and all that it draws on, in the order written."""
        seen, waiting = set[Line]([self]), list[Line]([self])
        while waiting:
            new = set(waiting.pop().sources) - seen
            seen |= new
            waiting.extend(new)
        return sorted(seen, key=lambda line: line.end)


class Working:
    def __init__(self, text: str, equations: Sequence[Equation], *, exact: bool = False) -> None:
        """With `exact`, as in a sum of points, nothing passes for rounding."""
        self.lines: list[Line] = []
        self._exact = exact
        self._results: dict[float, Line] = {}
        unfinished: dict[str, Line] = {}
        for equation in equations:
            sides = [side for side in equation.sides if not side.names and math.isfinite(side.value())]
            if not sides:
                continue
            # Working is often set out a line at a time, with the same name before each.
            label = equation.label.lower().rpartition(" ")[2]
            line = unfinished.pop(label, None)
            if line and (
                equation.start - line.end > _REACH or _SECOND_THOUGHTS.search(text, line.end, equation.start)
            ):
                line = None
            if line and not sides[0].bare and len(sides[0].numbers) >= len(line.last.numbers):
                line = line if self._agrees(line.last, sides[0]) else None
            if line is None and self.lines and (before := self.lines[-1]).result is None:
                line = (
                    before
                    if equation.start - before.end < 80 and self._agrees(before.last, sides[0])
                    else None
                )
            for side in sides:
                line = self._extend(line, side, equation.end)
            if line:
                line.label = equation.label or line.label
            if line and line.result:
                self._register(line)
            elif line and label:
                unfinished[label] = line

    def _extend(self, line: Line | None, side: Side, end: int) -> Line | None:
        if line is None:
            return None if side.bare else self._open(side, end)
        before, after = line.last.value(), side.value()
        if not self._agrees(line.last, side):
            if scale := _rescaling(line.last, side):
                line.exact *= scale
            elif _moves_on(line.last, side):
                line.last = line.last if line.result else Side(tuple(side.numbers[:1]), "")
                self._register(line)
                return self._extend(None, side, end)
            else:
                line.slips.append(Slip(line.last.text, before, after))
        line.last, line.end = side, end
        return line

    def _open(self, side: Side, end: int) -> Line:
        sources = {n: line for n in side.numbers if (line := self._results.get(abs(n.value)))}

        def unrounded(number: Number | str) -> float:
            assert isinstance(number, Number)
            if (line := sources.get(number)) is None or line.result is None:
                return number.value
            return line.exact * (-1 if number.value * line.result.value < 0 else 1)

        leaves = [number for number in side.numbers if number not in sources]
        line = Line(side, end, side.value(unrounded), [*sources.values()], leaves, side)
        self.lines.append(line)
        return line

    def _register(self, line: Line) -> None:
        """A later line may take the result up as written, or rounded to three figures or more."""
        assert line.result
        value = abs(line.result.value)
        if self._exact or (line.slips and value in _COMMON):
            return
        for digits in range(5):
            if (rounded := round(value, digits)) * 10**digits >= 100:
                self._results[rounded] = line
        self._results[value] = line

    def _agrees(self, left: Side, right: Side) -> bool:
        before, after = left.value(), right.value()
        if self._exact:
            return math.isclose(before, after, abs_tol=1e-9)
        return any(
            abs(value - after) <= ROUNDING * abs(value) or abs(value - after) <= _leeway(left, right)
            for value in _readings(left, self._results)
        )


_COMMON = (1, 2)
"""These stand in most formulas as constants, so meeting one again does not show that a slip was carried."""


def _readings(side: Side, results: dict[float, Line]) -> Iterator[float]:
    """Its value as written; with earlier results unrounded; and with "1.7 m^2" taken for a square."""

    def carried(number: Number | str) -> float:
        assert isinstance(number, Number)
        line = results.get(abs(number.value))
        return math.copysign(line.exact, number.value) if line and not line.slips else number.value

    def squared(number: Number | str) -> float:
        assert isinstance(number, Number)
        return number.value ** (2 if number.unit == "m^2" else 1)

    yield side.value()
    yield side.value(carried)
    yield side.value(squared)


def _leeway(left: Side, right: Side) -> float:
    """How far the right side could be off because the numbers new in it were rounded or cut short."""
    known, value = {number.value for number in left.numbers}, right.value()
    new = [number for number in right.numbers if right.bare or number.value not in known][:12]
    return sum(abs(_nudged(right, number) - value) for number in new)


def _nudged(side: Side, number: Number) -> float:
    step = number.place * (0.5001 if number.place >= 1 else 0.9)
    return side.value(lambda n: n.value + step * (n is number) if isinstance(n, Number) else math.nan)


def _rescaling(left: Side, right: Side) -> float | None:
    """The factor in "= 0.46 s = 460 ms" or "1/50 = 2%"."""
    new, old = right.bare, left.bare
    if new and (new.unit.startswith("%") or (old and old.unit != new.unit)):
        for scale in (100, 1000, 0.01, 0.001):
            if new.rounds(left.value() * scale) or math.isclose(
                left.value() * scale, new.value, rel_tol=0.01
            ):
                return scale
    return None


def _moves_on(left: Side, right: Side) -> bool:
    """Whether the sign means "and then", as in "50 / 2 = 25 + 70" or "= 63 in = 160 cm"."""
    if right.bare:
        return bool(left.bare and right.bare.unit and left.bare.unit != right.bare.unit)
    return right.numbers[0].rounds(left.value()) and right.numbers[0].value != left.numbers[0].value
