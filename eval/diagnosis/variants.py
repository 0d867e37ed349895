"""What other rules give for the same inputs."""

from collections.abc import Iterator
from itertools import product

from ...calculators import Calculator, Finding, Input, catalogue
from . import evidence
from .reference import Answer, Reference
from .values import Given, replay


def alternatives(reference: Reference, given: Given) -> Iterator[tuple[str, str, Answer]]:
    """The kind, description and result of each known variant, then of each other equation that fits."""
    calculator = reference.calculator
    for variant in calculator.variants:
        unknown = [item for item in variant.inputs if item.name not in given]
        for extra in product(*(_guesses(reference, item) for item in unknown)):
            filled = {**given, **{item.name: each for item, each in zip(unknown, extra, strict=True)}}
            if (result := replay(calculator.varied(variant), filled)) is not None:
                yield "known variant", variant.description, result
    for other in catalogue().values():
        if _could_stand_in(other, calculator, given) and (result := replay(other, given)) is not None:
            yield "wrong calculator", f"another calculator, {other.title}", result


def _guesses(reference: Reference, item: Input) -> list[object]:
    """The values that an agent may have given to an input that only a variant reads."""
    if isinstance(item, Finding):
        return [False, True]
    return [*(seen.given for seen in evidence.statements(reference.note, item)[:3]), None]


def _could_stand_in(other: Calculator, calculator: Calculator, given: Given) -> bool:
    alike = other is not calculator and other.output == calculator.output != "score"
    required = [item.name for item in other.inputs if item.required]
    return alike and bool(required) and all(given.get(name) is not None for name in required)
