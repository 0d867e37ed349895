"""One row of MedCalc-Bench."""

from datetime import date
from functools import lru_cache, partial

from ....agents.answers import AnswerForm
from ....agents.turn import Document, Turn
from ....calculators import Calculator, get_calculator
from ...benchmark import Case
from ...diagnosis.reference import Reference
from .entities import EntityError, gold_inputs
from .ids import CALCULATORS

TOLERANCE = 0.05

Label = float | date | None
Limits = tuple[float, float] | None


class MedCalcCase(Case, frozen=True):
    note: Document
    question: str
    form: AnswerForm

    calculator_id: int
    entities: str
    label: Label
    """Weeks and days are held as days. None means that abstaining is right."""
    limits: Limits = None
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
        return _accepts(self.label, self.limits, value)

    @property
    def reference(self) -> Reference:
        gold = self.calculator_id, self.entities, self.label, self.limits, self.relabelled
        return _reference(*gold, self.note.text, self.question)


def _accepts(label: Label, limits: Limits, value: object) -> bool:
    return limits[0] <= value <= limits[1] if limits and isinstance(value, float) else value == label


@lru_cache(maxsize=2048)
def _reference(
    id_: int, entities: str, label: Label, limits: Limits, relabelled: bool, note: str, question: str
) -> Reference:
    """Kept, because scoring, diagnosis and the audit all need it, for every arm."""
    calculator = get_calculator(CALCULATORS[id_])
    try:
        given = gold_inputs(id_, entities)
    except EntityError:
        given = None
    tolerance = TOLERANCE if calculator.output == "decimal" else 0
    accepts = partial(_accepts, label, limits)
    return Reference(calculator, given, label, accepts, tolerance, note, question, relabelled)
