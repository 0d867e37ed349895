"""Binds a program's constants to a calculator's inputs, in whatever unit and spelling it holds them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from ....calculators import Choice, Day, Finding, Input, Measure
from ....calculators.units import UnitError, convert
from .. import evidence
from ..reference import Reference
from ..values import number_of, plausible, same, value_of
from .naming import denies, is_part_of_rule, is_plain, named, strength
from .source import Constant, Literal, Program, words_of

UNITS = (
    *("mmol/L", "µmol/L", "mg/dL", "g/L", "g/dL", "pmol/L", "/µL", "/L", "kPa", "°F"),
    *("lb", "g", "m", "in", "ft", "s", "months", "mg", ""),
)
"""What a program may hold a measurement in without saying so."""
_DATE_FORMATS = ("%m/%d/%Y", "%Y-%m-%d", "%m-%d-%Y", "%d/%m/%Y", "%m/%d/%y", "%B %d, %Y")


@dataclass(frozen=True)
class Binding:
    """One way to read constants as an input."""

    item: Input
    constants: tuple[Constant, ...]
    """Several only for a finding that any of them shows, as `stroke` and `tia` do."""
    unit: str = ""
    scale: float = 1
    """The program's own conversion, by which the constant is multiplied before it is in `unit`."""

    def read(self, changes: dict[Constant, Literal] | None = None) -> object:
        """The input as a calculator takes it. None if the program has no value for it."""
        values = [(changes or {}).get(constant, constant.value) for constant in self.constants]
        if isinstance(self.item, Finding):
            return any(_present(self.item, c, value) for c, value in zip(self.constants, values, strict=True))
        value = values[0]
        if isinstance(self.item, Choice):
            return _option(self.item, self.constants[0], value)
        if isinstance(value, int | float):
            return (value * self.scale, self.unit) if self.unit else value * self.scale
        return value

    def write(self, given: object, program: Program) -> dict[Constant, Literal] | None:
        """The changes that give the program another value of the input, if it has a way to hold it."""
        item, first = self.item, self.constants[0]
        value = value_of(item, given)
        if isinstance(item, Measure):
            if not isinstance(value, float) or value != value:
                return None
            return {first: convert(value, item.unit, self.unit or item.unit, item.analyte) / self.scale}
        if isinstance(value, date):
            old = value_of(item, first.value)
            forms = (f for f in _DATE_FORMATS if isinstance(old, date) and f"{old:{f}}" == first.value)
            written = value if isinstance(first.value, date) else next((f"{value:{f}}" for f in forms), None)
            return None if written is None else {first: written}
        changes: dict[Constant, Literal] = {}
        for constant in self.constants:
            kind = type(constant.value)
            spellings = (
                sorted(program.texts, key=len) if kind is str else [False, True] if kind is bool else [0, 1]
            )
            alone = replace(self, constants=(constant,))
            fitting = [
                new
                for new in spellings
                if _fits(item, constant, new) and alone.read({constant: new}) == value
            ]
            if not fitting:
                return None
            changes[constant] = fitting[0]
        return changes


def _present(item: Finding, constant: Constant, value: Literal) -> bool:
    if not isinstance(value, str):
        return bool(value) != denies(constant.words)
    if (stated := value_of(item, value)) is not None:
        return bool(stated) != denies(constant.words)
    words = words_of(value)
    return strength(words, item) > 0 and not denies(words)


def _option(item: Choice, constant: Constant, value: Literal) -> str | None:
    if isinstance(value, str):
        if isinstance(option := value_of(item, value), str):
            return option
        words = set(words_of(value))
        near = [option for option in item.options if words and words <= set(words_of(option))]
        near = near or [option for option in item.options if set(words_of(option)) <= words]
        return near[0] if len(near) == 1 else None
    # A flag such as `is_female` picks one of two options.
    flagged = [option for option in item.options if option in constant.words]
    if len(item.options) == 2 and len(flagged) == 1 and value in (0, 1):
        return next(option for option in item.options if (option in flagged) == bool(value))
    return None


def _fits(item: Input, constant: Constant, value: Literal) -> bool:
    """Whether a value is of the kind that the input takes."""
    match item:
        case Measure():
            return value is None or (isinstance(value, int | float) and not isinstance(value, bool))
        case Finding():
            if isinstance(value, str):
                return plausible(item, value) or (item.name == "black" and len(value) < 30)
            return value in (0, 1)
        case Choice():
            return value is None or _option(item, constant, value) is not None
        case _:
            return value is None or (isinstance(value, str | date) and plausible(item, value))


def _converts(item: Measure, unit: str) -> bool:
    with suppress(UnitError):
        convert(1, unit, item.unit, item.analyte)
        return True
    return False


def _stated_unit(item: Measure, name: str, comment: str = "") -> str | None:
    """The unit that ends a name, as in `creatinine_umol_l`, or the only one in the comment."""
    words = [word for word in words_of(name) if word != "per"]
    for start in range(max(1, len(words) - 3), len(words)):
        for unit in ("/".join(words[start:]), "/" + "/".join(words[start:])):
            if _converts(item, unit):
                return unit
    tokens = [token.rstrip(".") for token in re.findall(r"[^\s,;()]+", comment)[:12]]
    units = {
        t for t in tokens if t not in ("in", "a", "s") and not t[:1].isdigit() and t and _converts(item, t)
    }
    return units.pop() if len(units) == 1 else None


def _gold(reference: Reference, item: Input) -> object:
    return (reference.given or {}).get(item.name)


def _gold_unit(reference: Reference, item: Measure) -> str:
    match _gold(reference, item):
        case [int() | float() | str(), str(unit)]:
            return unit
        case _:
            return item.unit


def readings(reference: Reference, binding: Binding, *, every: bool = False) -> list[Binding]:
    """The units that the program may be treating a constant as, with the one it seems to mean first."""
    item, constant = binding.item, binding.constants[0]
    if not isinstance(item, Measure) or not (number := constant.number):
        return [binding]
    gold, stated = _gold(reference, item), _stated_unit(item, constant.name, constant.comment)
    likely = [unit for unit in (stated, _gold_unit(reference, item), item.unit) if unit is not None]
    usual = [unit for unit in UNITS if _converts(item, unit) and unit]
    right = [unit for unit in likely + usual if gold is not None and same(item, (number, unit), gold)]
    if stated in right and number != number_of(gold):
        # It was converted on purpose, and rightly: a formula that needs another unit is the formula's fault.
        return [replace(binding, unit=right[0])]
    sound = [unit for unit in likely + usual if plausible(item, (number, unit))]
    found = [replace(binding, unit=unit) for unit in right[:1] + sound[:1] + likely]
    for name, value in constant.rescaled:
        if value and strength(words_of(name), item):
            found.append(replace(binding, unit=_stated_unit(item, name) or item.unit, scale=value / number))
    # An absurd value could only be meant as a height in metres; else it fits by reaching a cap.
    found += [replace(binding, unit=unit) for unit in usual if every and (unit in sound or unit == "m")]
    distinct: dict[str, Binding] = {}
    for each in found:
        if isinstance(value := value_of(item, each.read()), float):
            distinct.setdefault(f"{value:.3g}", each)
    return list(distinct.values()) or [binding]


def _is_gold(reference: Reference, binding: Binding) -> bool:
    gold = _gold(reference, binding.item)
    return gold is not None and same(binding.item, readings(reference, binding)[0].read(), gold)


def is_firm(reference: Reference, binding: Binding) -> bool:
    """Whether a binding can stand without the formula bearing it out."""
    item, constant = binding.item, binding.constants[0]
    if constant.number is None or not isinstance(item, Measure) or _is_gold(reference, binding):
        return True
    return is_plain(constant, item) or evidence.locate(reference.note, item, binding.read()) is not None


def bind(reference: Reference, constants: Iterable[Constant]) -> list[Binding]:
    """By name, then by value for the required inputs that are left. Each is in its likeliest unit."""
    constants = [constant for constant in constants if not constant.provisional]
    ranked = sorted(_by_name(reference, constants), key=lambda pair: -pair[0])
    bound: dict[str, Binding] = {}
    taken: set[Constant] = set()
    for _, binding in ranked:
        item, (constant,) = binding.item, binding.constants
        if constant in taken:
            continue
        if item.name not in bound:
            bound[item.name] = binding
        elif isinstance(item, Finding) and not constant.default:
            bound[item.name] = Binding(item, (*bound[item.name].constants, constant))
        else:
            continue
        taken.add(constant)
    for item in reference.calculator.inputs:
        if item.name not in bound and (item.required or not isinstance(item, Finding)):
            free = [c for c in constants if c not in taken]
            if binding := _by_value(reference, item, free):
                bound[item.name] = binding
                taken.update(binding.constants)
    return [readings(reference, binding)[0] for binding in bound.values()]


def _by_name(reference: Reference, constants: Sequence[Constant]) -> Iterator[tuple[float, Binding]]:
    inputs = reference.calculator.inputs
    for constant in constants:
        fitting = [item for item in inputs if constant.name and _fits(item, constant, constant.value)]
        words = constant.words
        if not any(strength(words, item) for item in inputs):
            words = words_of(constant.comment) if len(constant.name) < 4 or constant.is_flag else ()
        for item in named(words, fitting):
            if is_part_of_rule(constant, item):
                continue
            binding = Binding(item, (constant,))
            # A name that is just the input's beats a longer one, such as `weight_loss`.
            rank = strength(words, item) - 0.1 * len(words) - 5 * constant.default
            if not isinstance(item, Finding):
                rank += 2 * _is_gold(reference, binding) - 3 * (constant.value is None)
            yield rank, binding


def _by_value(reference: Reference, item: Input, free: Sequence[Constant]) -> Binding | None:
    """A constant with the gold value, or a well-marked one that the note gives for the input."""
    gold = _gold(reference, item)
    if (
        gold is None
        or isinstance(item, Finding)
        or (isinstance(item, Choice) and not evidence.checkable(item))
    ):
        return None
    fitting = [
        c for c in free if c.value is not None and _fits(item, c, c.value) and not is_part_of_rule(c, item)
    ]
    if reference.calculator.output == "score":  # A bare number there is more likely a threshold, or points.
        fitting = [c for c in fitting if c.name and (c.number is None or c.number > 10 or c.number % 0.5)]
    fitting.sort(key=lambda constant: not constant.name)
    for constant in fitting:
        binding = Binding(item, (constant,))
        # A short bare number is more often the formula's own than the input in some other unit.
        marked = constant.number not in (0, 1) if constant.name else len(f"{constant.number}".strip("0")) > 3
        if isinstance(item, Day | Choice) or (marked and (constant.name or (constant.number or 0) % 1)):
            if _is_gold(reference, binding):
                return binding
        elif constant.number == number_of(gold):
            return binding
    if isinstance(item, Measure):
        stated = {number_of(seen.given) for seen in evidence.statements(reference.note, item)}
        return next((Binding(item, (c,)) for c in fitting if c.name and c.number in stated), None)
    return None
