"""Short forms that the equations' declarations share."""

from collections.abc import Mapping

from ..calculator import Variant
from ..expressions import Expression
from ..inputs import Input
from ..steps import Formula, Step, Values


class Guarded(Formula):
    """A step that reads optional inputs. Without them it is 0, and its worked form says why."""

    def __init__(self, step: Formula, condition: str, otherwise: str) -> None:
        super().__init__(step.name, f"{step.rule} if {condition} else 0", step.unit)
        self.step, self.condition, self.otherwise = step, Expression(condition), otherwise

    def work(self, values: Values) -> str:
        return self.step.work(values) if self.condition(values) else self.otherwise


def instead(step: Step, versions: Mapping[str, str], *inputs: Input) -> tuple[Variant, ...]:
    """A variant for each description, with its expression in place of `step`."""
    return tuple(
        Variant(description, (Formula(step.name, text, step.unit),), inputs)
        for description, text in versions.items()
    )
