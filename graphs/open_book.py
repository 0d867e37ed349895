"""`open-book`: the model is handed the formula, and does the rest by itself."""

from typing import NotRequired

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from ..agents.prompts import about, request_working
from ..agents.tooling import use_tool
from .cot import ReasoningState, add_reasoning
from .design import Graph, ToolDesign, Update, new_graph
from .selection import SelectionState, add_selection


class OpenBookState(SelectionState, ReasoningState):
    card: NotRequired[str]


class OpenBook(ToolDesign):
    """Retrieve the formula card, and reason with it. Nothing is executed."""

    name = "open-book"
    retrieval: bool = True
    """Without it, the model chooses from the whole list of calculators."""

    def build(self, model: BaseChatModel) -> Graph:
        toolbox = self.toolbox()

        async def look_up(state: OpenBookState) -> Update:
            if "calculator" not in state:
                return {}
            call = await use_tool(toolbox.tools["formula_card"], {"calculator": state["calculator"].name})
            return {"card": call.result}

        def prompt(state: OpenBookState) -> list[BaseMessage]:
            return about(state["turn"], request_working(state["turn"].form), card=state.get("card"))

        graph = add_selection(new_graph(OpenBookState), model, toolbox, "look_up", self.retrieval)
        return add_reasoning(graph.add_node(look_up), model, prompt).add_edge("look_up", "reason").compile()
