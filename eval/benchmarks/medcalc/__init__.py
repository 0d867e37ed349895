"""MedCalc-Bench (Khandekar et al., NeurIPS 2024): one value from a note, by one of 55 calculators."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....agents.answers import AnswerForm
from ....agents.trajectory import Trajectory
from ....agents.turn import Oracle
from ...benchmark import Ask, Benchmark, Dataset, Score
from . import data as files
from .case import MedCalcCase
from .measures import measures

if TYPE_CHECKING:
    from ....graphs import Design


class MedCalc(Benchmark[MedCalcCase]):
    name = "medcalc"
    cluster_unit = "calculator"
    case_type = MedCalcCase

    def load(self, data: Path | None, labels: Path | None) -> Dataset[MedCalcCase]:
        return files.load(data or files.download(), labels)

    async def examine(self, case: MedCalcCase, ask: Ask) -> None:
        await ask(case.turn)

    def score(self, case: MedCalcCase, trajectory: Trajectory) -> Score:
        (exchange,) = trajectory.exchanges
        reading = exchange.reading
        answered = exchange.outcome == "answered"
        correct = exchange.outcome == "abstained" if case.label is None else case.accepts(reading.value)
        expected = _written(case.label, case.form)
        if case.limits:
            expected += " ({:.10g} to {:.10g})".format(*case.limits)
        return Score(
            correct=correct,
            answer=_written(reading.value, case.form) if answered else None,
            expected=expected,
            values={"converted": float(reading.converted), **measures(case.reference(), exchange)},
        )

    def oracle(self, case: MedCalcCase) -> Oracle:
        inputs = {name: _as_text(value) for name, value in (case.reference().given or {}).items()}
        return Oracle(calculator=case.calculator.name, inputs=inputs)

    def equip(self, design: "Design") -> "Design":
        from ....graphs import OneShot
        from .examples import read_examples

        if isinstance(design, OneShot) and design.examples:
            return design.model_copy(update={"read_examples": read_examples(design.examples)})
        return design


def _as_text(value: Any) -> Any:
    return "{} {}".format(*value).strip() if type(value) is tuple else value


def _written(value: float | date | str | None, form: AnswerForm) -> str:
    match value:
        case date():
            return f"{value:%m/%d/%Y}"
        case float() if form.kind == "weeks":
            return "{:g} weeks, {:g} days".format(*divmod(value, 7))
        case float():
            return f"{value:.10g}"
        case _:
            return "N/A"
