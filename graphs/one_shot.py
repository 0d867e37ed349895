"""`one-shot`: the model sees one worked example of the same calculator, and does the rest by itself."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from pydantic import BaseModel, Field

from ..agents.prompts import about, request_working
from ..agents.turn import Document, Turn
from ..calculators import Calculator
from ..calculators.examples import worked_example
from .cot import ReasoningState, add_reasoning
from .design import Graph, ToolDesign, new_graph
from .selection import SelectionState, add_selection


class Example(BaseModel, frozen=True):
    note: str
    question: str | None = None
    """None where the case's own question fits it."""
    working: str
    answer: str


class OneShotState(SelectionState, ReasoningState):
    pass


class OneShot(ToolDesign):
    """Reason after a worked example. Search finds the calculator, since the row's ID is gold."""

    name = "one-shot"
    examples: Path | None = None
    """The benchmark's official examples. Without them, each calculator derives its own."""
    read_examples: Mapping[str, Example] = Field(default={}, exclude=True, repr=False)
    """Those examples by calculator, which the benchmark fills in because only it knows their format."""

    @property
    def files(self) -> Sequence[Path]:
        return [*super().files, *filter(None, [self.examples])]

    def build(self, model: BaseChatModel) -> Graph:
        def prompt(state: OneShotState) -> list[BaseMessage]:
            turn, task = state["turn"], request_working(state["turn"].form)
            if "calculator" not in state:
                return about(turn, task)
            example = self._example(state["calculator"], turn)
            note = Document(name="note", text=example.note)
            shown = Turn(prompt=example.question or turn.prompt, form=turn.form, documents=(note,))
            worked = AIMessage(f"{example.working}\n\nAnswer: {example.answer}")
            return [*about(shown, task), worked, about(turn, task)[-1]]

        graph = add_selection(new_graph(OneShotState), model, self.toolbox(), "reason")
        return add_reasoning(graph, model, prompt).compile()

    def _example(self, calculator: Calculator, turn: Turn) -> Example:
        official = self.read_examples.get(calculator.name)
        # An example that is the case itself would give the answer away.
        if official and official.note.split() != turn.text.split():
            return official
        result = worked_example(calculator)
        stated = [item for item in calculator.inputs if item.name not in result.assumed]
        return Example(
            note="\n".join(f"{item.label}: {item.show(result.values[item.name])}" for item in stated),
            question=f"What is the patient's result? Use: {calculator.title}.",
            working="\n".join(["Steps:", *calculator.rules, "For this patient:", result.explain()]),
            answer=str(result),
        )
