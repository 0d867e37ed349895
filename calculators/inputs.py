"""The four kinds of calculator input. Each reads what a person or a model wrote, at the door."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import date
from typing import Any

from .dates import DateError, parse_date
from .errors import InputError
from .numbers import show_number
from .units import Analyte, UnitError, read_quantity

Value = float | bool | str | date


@dataclass(frozen=True)
class Input(ABC):
    name: str
    label: str
    """What to look for in a note, with the criterion's own definition where it has one."""
    _: KW_ONLY
    terms: tuple[str, ...] = ()
    """Words and abbreviations that notes use for it."""

    @property
    @abstractmethod
    def fallback(self) -> Value | None:
        """What stands in when it is not given, or None if it is required."""

    @abstractmethod
    def read(self, given: object) -> Value:
        """The value as the steps use it. Raises `InputError`."""

    @abstractmethod
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of what `read` takes."""

    @property
    @abstractmethod
    def form(self) -> str:
        """The unit, options or format, in a few words."""

    def show(self, value: Value) -> str:
        return str(value)

    @property
    def required(self) -> bool:
        return self.fallback is None


@dataclass(frozen=True)
class Measure(Input):
    """A number, converted to the formula's published unit. A bare number is taken to be in that unit."""

    unit: str
    low: float
    high: float
    """With `low`, the range that a living patient could have: wider than any reference range."""
    _: KW_ONLY
    analyte: Analyte | None = None
    typical: float | None = None
    """A value for worked examples."""
    default: float | None = None
    optional: bool = False
    """May be left out with no default. It then meets no threshold, and so counts as normal."""
    whole: bool = False

    @property
    def fallback(self) -> float | None:
        return math.nan if self.optional else self.default

    def read(self, given: object) -> float:
        try:
            value = read_quantity(given, self.unit, self.analyte)
        except UnitError as error:
            raise InputError(self.name, "unit", str(error)) from None
        if not self.low <= value <= self.high:
            limits = f"{show_number(self.low)} to {self.show(self.high)}"
            raise InputError(self.name, "range", f"{self.show(value)} is not plausible; expected {limits}")
        if self.whole and not value.is_integer():
            raise InputError(self.name, "range", f"{self.show(value)} is not a whole number")
        return value

    def schema(self) -> dict[str, Any]:
        how = f"; a number in {self.unit}, or text with any unit" if self.unit else ""
        return {"type": ["number", "string"], "description": self.label + how}

    @property
    def form(self) -> str:
        return self.unit or "number"

    def show(self, value: Value) -> str:
        assert isinstance(value, float | int)
        return "not given" if math.isnan(value) else f"{show_number(value)} {self.unit}".rstrip()


_YES_NO = dict.fromkeys(["yes", "y", "true", "present", "1"], True) | dict.fromkeys(
    ["no", "n", "false", "absent", "0"], False
)


@dataclass(frozen=True)
class Finding(Input):
    """Present or absent. One that is not given is assumed absent, and the result says so."""

    @property
    def fallback(self) -> bool:
        return False

    def read(self, given: object) -> bool:
        present = _YES_NO.get(str(given).strip().lower())
        if present is None:
            raise InputError(self.name, "invalid", f"expected yes or no, got {given!r}")
        return present

    def schema(self) -> dict[str, Any]:
        return {"type": "boolean", "description": self.label}

    @property
    def form(self) -> str:
        return "yes or no"

    def show(self, value: Value) -> str:
        return "yes" if value else "no"


def _plain(text: object) -> str:
    return re.sub(r"[\s_-]+", " ", str(text)).strip().lower()


@dataclass(frozen=True)
class Choice(Input):
    options: tuple[str, ...]
    _: KW_ONLY
    default: str | None = None
    synonyms: Mapping[str, str] | None = None
    """Other spellings, each with the option that it means."""
    convention: bool = False
    """Set by whoever asks, and not a fact about the patient."""

    @property
    def fallback(self) -> str | None:
        return self.default

    def read(self, given: object) -> str:
        if given in self.options:
            return str(given)
        spellings = {option: option for option in self.options} | dict(self.synonyms or {})
        for spelling, option in spellings.items():
            if _plain(spelling) == _plain(given):
                return option
        raise InputError(self.name, "invalid", f"expected one of {self.form}; got {given!r}")

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.options), "description": self.label}

    @property
    def form(self) -> str:
        return " | ".join(self.options)


@dataclass(frozen=True)
class Day(Input):
    """A calendar date. Where the order is in doubt, the month comes first."""

    @property
    def fallback(self) -> None:
        return None

    def read(self, given: object) -> date:
        try:
            return parse_date(given)
        except DateError as error:
            raise InputError(self.name, "invalid", str(error)) from None

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "description": f"{self.label}; {self.form}"}

    @property
    def form(self) -> str:
        return "MM/DD/YYYY"

    def show(self, value: Value) -> str:
        return f"{value:%m/%d/%Y}"
