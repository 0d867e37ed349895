"""One row of MedCalc-Bench."""

from datetime import date
from functools import cached_property

from ....agents.answers import AnswerForm
from ....agents.turn import Document, Turn
from ....calculators import Calculator, get_calculator
from ...benchmark import Case
from ...diagnosis.reference import Reference
from .entities import EntityError, gold_inputs
from .ids import CALCULATORS

TOLERANCE = 0.05


class MedCalcCase(Case, frozen=True):
    note: Document
    question: str
    form: AnswerForm

    calculator_id: int
    entities: str
    label: float | date | None
    """Weeks and days are held as days. None means that abstaining is right."""
    limits: tuple[float, float] | None = None
    """The range of right answers. Without one, the answer must equal the label."""
    relabelled: bool = False
    """The label was corrected, and the entities were not."""

    @property
    def turn(self) -> Turn:
        """All that an agent is shown."""
        return Turn(prompt=self.question, form=self.form, documents=(self.note,))

    @property
    def calculator(self) -> Calculator:
        return get_calculator(CALCULATORS[self.calculator_id])

    @property
    def has_entities(self) -> bool:
        return self.entities.strip() not in ("", "{}")

    def accepts(self, value: object) -> bool:
        if self.limits and isinstance(value, float):
            return self.limits[0] <= value <= self.limits[1]
        return value == self.label

    @cached_property
    def reference(self) -> Reference:
        """Scoring, diagnosis and the audit all need it, for every arm."""
        try:
            given = gold_inputs(self.calculator_id, self.entities)
        except EntityError:
            given = None
        tolerance = TOLERANCE if self.calculator.output == "decimal" else 0
        return Reference(
            self.calculator,
            given,
            self.label,
            self.accepts,
            tolerance,
            self.note.text,
            self.question,
            self.relabelled,
        )
