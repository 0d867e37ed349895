"""Quantities as clinicians write them, converted by Pint."""

import math
import re
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from numbers import Real
from reprlib import Repr
from typing import Any, cast

from .errors import WorkupError
from .numbers import settle
from .unit_spellings import DEFINITIONS, MAX_LENGTH, Factors, Unit, parse_unit, tidy


class UnitError(WorkupError, ValueError):
    """A quantity cannot be read, or cannot be put in the unit that is needed."""


@dataclass(frozen=True)
class Analyte:
    name: str
    molar_mass: float | None = None
    """g/mol"""
    valence: int | None = None
    _: KW_ONLY
    moles_per_unit: float | None = None
    """For a hormone that is assayed in international units."""
    counted: bool = False
    """Counted per volume, as blood cells are."""
    weighed_as: tuple[tuple[str, float], ...] = ()
    """Substances that a unit may name, as in `mg/dL urea`, each with its molar mass."""


def is_unit(text: str) -> bool:
    """Whether the whole text spells a unit. Blank text does not."""
    return bool(text.strip() and (parse_unit(text) or parse_unit(text, cells=True)))


def convert(value: float, unit: str, to: str, analyte: Analyte | None = None) -> float:
    """The value in another unit. The empty unit is a pure number, so 0.4 of it is 40%."""
    value = _finite(value, to)
    if unit != to:
        zero, scale = _conversion(unit, to, analyte)
        value = _finite((value - zero) * scale, to)
    return settle(value)


def read_quantity(given: object, to: str, analyte: Analyte | None = None) -> float:
    """Read a number, text such as `88 µmol/L` or `5 ft 7 in`, or a (number, unit) pair, in the unit `to`.

    A number without a unit is taken to be in `to` already.
    """
    if isinstance(given, str):
        return _read_text(given, to, analyte)
    match given:
        case [str(text), str() | None as unit]:
            return _read_text(text, to, analyte, (unit or "").strip())
        case [number, str() | None as unit]:  # pyright: ignore[reportUnknownVariableType]
            return convert(_finite(cast(object, number), to), (unit or "").strip() or to, to, analyte)
        case _:
            return settle(_finite(given, to))


def _refusal(to: str, given: object, reason: str = "") -> UnitError:
    brief = Repr()
    brief.maxstring = 60
    needed = f"a number in {to[:MAX_LENGTH]}" if to else "a number without a unit"
    return UnitError(f"needs {needed}, got {brief.repr(given)}" + (f": {reason}" if reason else ""))


def _finite(given: object, to: str) -> float:
    if isinstance(given, bool) or not isinstance(given, float | int | Real | Decimal):
        raise _refusal(to, given)
    try:
        value = float(given)
    except (OverflowError, ValueError):
        value = math.inf
    if not math.isfinite(value):
        raise _refusal(to, value, "it is not finite")
    return value


_ABOUT = r"(?i)^(?:[~≈]|about |around |approx(?:imately |\. ?| )) ?"
_BOUND = r"(?i)[<>≤≥⩽⩾]|\d ?\+$|\b(?:less|more|greater|over|under|above|below|least|most|up to)\b"
# After a space, 103 and 109 may be powers of ten that lost their superscript, so they are no group of digits.
_SPACED = r"[1-9][0-9]{0,2}(?: (?!10[3-9])[0-9]{3})+(?![0-9])"
_NUMBER = rf"[-+]?(?:{_SPACED}|\.?[0-9]+)(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?"
_PART = r"""(?i)(?<![0-9.])([0-9]+(?:\.[0-9]+)?)[ -]?([a-z]+|['"]|$)(?:\.(?![0-9]))?(?:,? and |[ ,-]*)"""


@lru_cache(maxsize=4096)
def _read_text(given: str, to: str, analyte: Analyte | None, unit: str = "") -> float:
    if len(given) > MAX_LENGTH:
        raise _refusal(to, given, "it is too long for one quantity")
    text = re.sub(_ABOUT, "", tidy(given))
    if re.search(_BOUND, text):
        raise _refusal(to, given, "a bound is not a value")
    found = re.match(_NUMBER, text)
    if found is None:
        raise _refusal(to, given, "it does not start with a number")
    number, rest = _read_number(found[0]), text[found.end() :].removesuffix(".").strip()
    if number is None:
        raise _refusal(to, given, "its commas and points are ambiguous; write it like 1250.5")
    if not rest or rest == tidy(unit):
        return convert(number, unit or to, to, analyte)
    if unit:
        return _read_text(f"{given} {unit}", to, analyte)
    if re.match(r"(?:-|~|to |±|\+/?-) ?-?\.?[0-9]", rest):
        raise _refusal(to, given, "a range is not a value")
    rest = rest.removeprefix("-")  # 53-year-old
    if rest == tidy(to):
        return convert(number, to, to)
    if (total := _read_compound(text, to)) is not None:
        return total
    if re.match(r"[^0-9]|10 ?[\^*eE]", rest) and is_unit(rest):
        return convert(number, rest, to, analyte)
    if re.match(r"[/:,]? ?[0-9]", rest):
        raise _refusal(to, given, "it holds more than one number")
    raise _refusal(to, given, f"{rest!r} is not a known unit")


def _read_number(text: str) -> float | None:
    """A comma groups digits (1,250; 1,50,000) or else is a decimal mark (1,39; 0,125)."""
    digits, _, exponent = text.lower().replace(" ", "").partition("e")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(?:(?:,\d{3})*|(?:,\d\d)+),\d{3}(?:\.\d+)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"[-+]?(?:0,\d+|\d+,\d\d?)", digits):
        digits = digits.replace(",", ".")
    return None if "," in digits or digits.count(".") > 1 else float(f"{digits}e{exponent or 0}")


def _read_compound(text: str, to: str) -> float | None:
    """The sum of `5 ft 7 in` or `3 years 2 months`. Each part must be less than one of the unit before."""
    text = re.sub(r"(?i)[ -](?:old|of age)\.?$", "", text)
    parts: list[tuple[str, str]] = re.findall(_PART, text)
    if len(parts) < 2 or re.sub(_PART, "", text) or any("." in digits for digits, _ in parts[:-1]):
        return None
    total, larger = float(parts[0][0]), parts[0][1]
    for digits, unit in parts[1:]:
        for before, written, meant in (("ft", "", "in"), ("years", "m", "months")):
            if unit.lower() == written and parse_unit(larger) == parse_unit(before):
                unit = meant
        zero, within = _between(larger, unit, None) or (0, 0)
        if zero or not unit or within <= max(1, float(digits)):
            return None
        total, larger = total * within + float(digits), unit
    return convert(total, larger, to)


def _conversion(unit: str, to: str, analyte: Analyte | None) -> tuple[float, float]:
    if max(len(unit), len(to)) <= MAX_LENGTH and (found := _between(unit, to, analyte)):
        return found
    for text in (unit, to):
        if text.strip() and not is_unit(text):
            raise _refusal(to, unit, f"{text[:MAX_LENGTH]!r} is not a known unit")
    raise _refusal(to, unit, "the units do not convert" + (f" for {analyte.name}" if analyte else ""))


@lru_cache(maxsize=2048)
def _between(unit: str, to: str, analyte: Analyte | None) -> tuple[float, float] | None:
    """The zero and the scale of `(value - zero) * scale`, or None if the units measure different things."""
    cells = analyte is not None and analyte.counted
    source, target = parse_unit(unit, cells), parse_unit(to, cells)
    if source is None or target is None:
        return None
    if source == target:
        return 0.0, 1.0
    registry = _registry()
    sides = {source.above, target.above}
    if not source.below and not target.below and all(map(_is_temperature, sides)):
        if source.power_of_ten or target.power_of_ten or source.weighed_as or target.weighed_as:
            return None
        zero, one = (
            registry.Quantity(Fraction(mark), target.above[0][0]).to(source.above[0][0]).magnitude
            for mark in (0, 1)
        )
        return float(zero), float(1 / (one - zero))
    scale = _scale(registry, source, target, analyte)
    if scale is None:
        return None
    return 0.0, float(scale * Fraction(10) ** (source.power_of_ten - target.power_of_ten))


def _is_temperature(factors: Factors) -> bool:
    return len(factors) == 1 and factors[0] in (("celsius", 1), ("fahrenheit", 1), ("kelvin", 1))


def _scale(registry: Any, source: Unit, target: Unit, analyte: Analyte | None) -> Fraction | None:
    if any(_is_temperature(unit.above) for unit in (source, target)):
        return None
    (above, kind), (to_above, to_kind) = _size(registry, source.above), _size(registry, target.above)
    (below, per), (to_below, to_per) = _size(registry, source.below), _size(registry, target.below)
    kinds = {kind, to_kind}
    if "osmole" in kinds and kinds <= {"osmole", "mole"} and analyte is None:
        # Osmolality is reported as one number, per kilogram or per litre of water, in mOsm or in mmol.
        kind = to_kind
        if {per, to_per} == {"gram", "meter ** 3"}:
            below, per = below * (Fraction(1, 10**6) if per == "gram" else 10**6), to_per
    if per != to_per:
        return None
    if not per and kinds in ({"", "fraction"}, {"", "count"}):
        kind = to_kind
    if kind != to_kind or source.weighed_as != target.weighed_as:
        moles, to_moles = _moles(kind, source, analyte), _moles(to_kind, target, analyte)
        if moles is None or to_moles is None:
            return None
        above *= moles / to_moles
    return above / below / (to_above / to_below)


@lru_cache(maxsize=1024)
def _size(registry: Any, factors: Factors) -> tuple[Fraction, str]:
    """The product of the factors in base units, and the name of those units."""
    product = registry.Quantity(Fraction(1))
    for name, power in factors:
        product = product * registry.Quantity(Fraction(1), name) ** power
    base = product.to_root_units()
    names = (name if power == 1 else f"{name} ** {power}" for name, power in sorted(base.unit_items()))
    return Fraction(base.magnitude), " * ".join(names)


def _moles(kind: str, unit: Unit, analyte: Analyte | None) -> Fraction | None:
    """Moles of the analyte in one gram, mole, equivalent or international unit."""
    if analyte is None:
        return None
    molar_mass = dict(analyte.weighed_as).get(unit.weighed_as) if unit.weighed_as else analyte.molar_mass
    if unit.weighed_as and molar_mass is None:
        return None
    in_a_mole = {
        "mole": 1,
        "gram": molar_mass,
        "equivalent": analyte.valence,
        "unit": analyte.moles_per_unit and 1 / analyte.moles_per_unit,
    }.get(kind)
    return 1 / Fraction(in_a_mole) if in_a_mole else None


@cache
def _registry() -> Any:
    """Built on first use. Exact fractions keep 32 °F at zero."""
    import pint

    # Pint's annotations admit neither a list of lines nor Fraction, though it takes both.
    return cast(Any, pint).UnitRegistry(DEFINITIONS.splitlines(), non_int_type=Fraction)
