"""A short way to declare the variants that differ in one step."""

from collections.abc import Mapping

from ..calculator import Variant
from ..inputs import Input
from ..steps import Formula, Step


def instead(step: Step, versions: Mapping[str, str], *inputs: Input) -> tuple[Variant, ...]:
    """A variant for each description, with its expression in place of `step`."""
    return tuple(
        Variant(description, (Formula(step.name, text, step.unit),), inputs)
        for description, text in versions.items()
    )
