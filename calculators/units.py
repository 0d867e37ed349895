"""Units as clinicians write them, converted by Pint."""

from dataclasses import dataclass

from .errors import WorkupError


class UnitError(WorkupError, ValueError):
    """A quantity cannot be read, or cannot be put in the unit that is needed."""


@dataclass(frozen=True)
class Analyte:
    name: str
    molar_mass: float | None = None
    """g/mol"""
    valence: int | None = None


def convert(value: float, unit: str, to: str, analyte: Analyte | None = None) -> float:
    if unit != to:
        raise UnitError(f"needs {to}, got {unit}")
    return value


def read_quantity(given: object, to: str, analyte: Analyte | None = None) -> float:
    if isinstance(given, int | float):
        return float(given)
    raise UnitError(f"cannot read {given!r}")
