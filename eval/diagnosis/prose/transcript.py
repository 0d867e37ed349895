"""What a reply claims, as another model wrote it down. Each claim was checked against its quotation."""

from pydantic import BaseModel


class ValueClaim(BaseModel, frozen=True):
    input: str
    value: str
    """As the reply gives it, with any unit."""
    quote: str


class PointsClaim(BaseModel, frozen=True):
    criterion: str | None
    """The name of the calculator's step. None if the rule has no such criterion."""
    points: float
    quote: str


class EquationClaim(BaseModel, frozen=True):
    expression: str
    """The calculation in numbers alone, without its result."""
    quote: str


class Transcript(BaseModel, frozen=True):
    values: tuple[ValueClaim, ...] = ()
    points: tuple[PointsClaim, ...] = ()
    equation: EquationClaim | None = None
    dropped: int = 0
    """How many claims the reply did not bear out."""
