"""Ties the numbers in a reply's working to the calculator's inputs."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, islice, product

from ....calculators import Finding as Sign
from ....calculators import Input, Measure, Value
from .. import evidence
from ..reference import Reference
from ..values import number_of, plausible, show, value_of
from .equations import Number
from .stated import OTHER_UNITS, constants, number, rivals, shows, steps_with, unconverted
from .working import Line

Change = dict[str, object]
"""Inputs that differ from the gold ones."""
EXACT = 0.002
"""Two routes to one value agree this closely, though their conversion factors have few figures."""


def measured(reference: Reference, values: Mapping[str, Value]) -> list[Measure]:
    """The measurements that this patient's result depends on."""
    calculator, result = reference.calculator, values[reference.calculator.steps[-1].name]
    return [
        item
        for item in calculator.inputs
        if isinstance(item, Measure)
        and math.isfinite(value := number(values[item.name]))
        and steps_with(calculator, values, **{item.name: value * 1.3})[calculator.steps[-1].name] != result
    ]


class Binding:
    """One line of working, with all that it draws on, held against the published formula."""

    def __init__(self, reference: Reference, text: str, line: Line, known: Change) -> None:
        """`known` holds inputs that the reply is already known to have taken."""
        assert reference.result
        self.reference, self.text, self.line = reference, text, line
        self.calculator, self.lines = reference.calculator, line.trace()
        self.leaves = list(dict.fromkeys(leaf for each in self.lines for leaf in each.leaves))[:40]
        self._numbers = [n for each in self.lines for n in each.side.numbers]
        self.constants = constants(*(step.rule for step in self.calculator.steps))
        self.used: Change = {}
        self.values = reference.result.values
        self.adopt(known)

    def adopt(self, change: Change) -> None:
        self.used |= change
        self.values = self._with(change)

    def _with(self, change: Change) -> dict[str, Value]:
        read = {name: value_of(self.calculator.fields[name], given) for name, given in change.items()}
        changes = {name: math.nan if value is None else value for name, value in read.items()}
        return steps_with(self.calculator, self.values, **changes)

    @property
    def published(self) -> float:
        """The published formula on the values used."""
        return number(self.values[self.calculator.steps[-1].name])

    def gives(self, value: Value | None, tolerance: float = EXACT) -> bool:
        """Whether the working, properly evaluated, comes to this value."""
        # A formula that rounds on the way may be followed with or without that rounding.
        slack = 1 if "round(" in self.calculator.steps[-1].rule else 1e-9
        return math.isclose(self.line.exact, number(value), rel_tol=tolerance, abs_tol=slack)

    def reproduces(self, change: Change, tolerance: float = EXACT) -> bool:
        return self.gives(self._with(change)[self.calculator.steps[-1].name], tolerance)

    def form_of(self, item: Measure, value: float) -> object | None:
        """A value as the working has it, perhaps rounded or in another unit."""
        units = {item.unit: 1, **OTHER_UNITS.get(item.unit, {})}
        for tolerance, (unit, size), found in product((0.001, 0.03), units.items(), self._numbers):
            if abs(found.value * size - value) <= tolerance * value and (
                tolerance < 0.01 or (found.rounds(value / size) and found.value not in self.constants)
            ):
                return found.value, unit
        return None

    def _holds(self, value: float | None) -> bool:
        return any(found.value == value for found in self._numbers)

    def has(self, item: Measure) -> bool:
        given = {**(self.reference.given or {}), **self.used}.get(item.name)
        if self._holds(number_of(given)):
            return True
        value = number(self.values[item.name])
        sizes = (1, *OTHER_UNITS.get(item.unit, {}).values())
        # A conversion that is not written out is often a little off.
        tolerance = 0.001 if unconverted(self.reference, item) is None else 0.03
        near = any(abs(n.value * size - value) <= tolerance * value for n in self._numbers for size in sizes)
        return near or self.form_of(item, value) is not None

    def rounded(self) -> Change:
        """Each measurement as the working rounds it."""
        items = [item for item in self.calculator.inputs if isinstance(item, Measure)]
        forms = {item.name: self.form_of(item, number(self.values[item.name])) for item in items}
        return {name: form for name, form in forms.items() if form}

    def stated(self) -> Iterator[tuple[Input, object]]:
        """What the reply says of an input in place of the gold. A measurement must be in the working too."""
        for item in self.calculator.inputs:
            if item.name in self.used:
                continue
            if isinstance(item, Sign):
                said = {seen.given for seen in evidence.statements(self.text, item)}
                yield from ((item, each) for each in said if each != self.values[item.name])
            elif not isinstance(item, Measure):
                yield from ((item, given) for given in rivals(self.reference, self.text, item))
            elif not self._holds(number_of((self.reference.given or {}).get(item.name))):
                taken = [each for each in rivals(self.reference, self.text, item) if self._takes(item, each)]
                yield from ((item, given) for given in taken[:1])

    def _takes(self, item: Measure, given: object) -> bool:
        written = self._holds(number_of(given)) or self.form_of(item, number(value_of(item, given)))
        return bool(written) or self.reproduces({item.name: given})

    def readings(self, item: Measure) -> Iterator[object]:
        """Each number in the working that could be this measurement."""
        right = (self.reference.given or {}).get(item.name)
        units = [item.unit, *OTHER_UNITS.get(item.unit, {})]
        if right is not None:
            units.append(show(item, right).partition(" ")[2])  # The note's own.
        for leaf, unit in product(self.leaves, dict.fromkeys(units)):
            given = (leaf.value, unit)
            if plausible(item, given) and (leaf.value not in self.constants or self._in_note(item, given)):
                yield given

    def _in_note(self, item: Measure, given: object) -> bool:
        return shows(self.reference.note, item, given) and bool(
            evidence.locate(self.reference.note, item, given)
        )

    def misread(self) -> Change | None:
        """The one or two inputs that, taken otherwise, make the published formula agree with the working."""
        options: dict[str, list[object]] = {}
        for item in measured(self.reference, self.values):
            found = options[item.name] = []
            if not shows(self.text, item, (self.reference.given or {}).get(item.name)):
                found += [*self.readings(item), *[None] * item.optional]
            elif not self.has(item):
                # Having stated the right value, it has misread nothing unless the other is in the note too.
                found += [given for given in self.readings(item) if self._in_note(item, given)]
        for name, found in options.items():
            for given in found:
                if self.reproduces({name: given}):
                    return {name: given}
        for one, other in islice(combinations([name for name in options if options[name]], 2), 3):
            for pair in product(options[one][:8], options[other][:8]):
                if self.reproduces(change := dict(zip((one, other), pair, strict=True))):
                    return change
        return None

    def left_unconverted(self, tolerance: float) -> Change:
        """The measurements that go into the working in the note's unit, if taking them so accounts for it."""
        change: Change = {
            item.name: written
            for item in self.calculator.inputs
            if (written := unconverted(self.reference, item)) is not None
            and any(leaf.value == written for leaf in self.leaves)
        }
        if self.gives(self.published, tolerance):
            return {}
        tried: list[Change] = [change, *({name: given} for name, given in change.items())]
        return next((each for each in tried if each and self.reproduces(each, tolerance)), Change())

    def asserted(self) -> tuple[str, Number] | None:
        """The step whose result the working takes as a bare number, if that accounts for the difference."""
        last = self.calculator.steps[-1].name
        known = self.constants | {number(self.values[name]) for name in self.calculator.fields}
        bare = [leaf for leaf in self.leaves if leaf.value not in known]
        for step, leaf in product(reversed(self.calculator.steps[:-1]), bare):
            if self.gives(steps_with(self.calculator, self.values, **{step.name: leaf.value})[last]):
                return step.name, leaf
        return None

    def miscopied(self) -> tuple[Measure, object] | None:
        """An input that the reply states rightly, and then converts or copies wrongly."""
        for item in measured(self.reference, self.values):
            found = [] if self.has(item) else list(self.readings(item))
            if (written := unconverted(self.reference, item)) is not None:
                own = [line for line in self.lines[:-1] if any(n.value == written for n in line.leaves)]
                units = (item.unit, *OTHER_UNITS.get(item.unit, {}))
                found += [(line.exact, unit) for line in own if len(line.side.numbers) < 4 for unit in units]
            for given in found:
                if self.reproduces({item.name: given}):
                    return item, given
        return None
