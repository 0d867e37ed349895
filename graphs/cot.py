"""`cot`: the model alone, working step by step. Other designs end with the same two nodes."""

from collections.abc import Callable
from typing import Any, NotRequired

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langgraph.constants import END

from ..agents.answers import states_answer
from ..agents.prompts import about, conclude, request_working
from ..agents.recorder import finish_of
from .design import Design, Graph, State, Update, new_graph, unless_over


class ReasoningState(State):
    unconcluded: NotRequired[list[BaseMessage]]


class ChainOfThought(Design):
    """Free working, and then the answer. A model that leaves out its answer line is asked for it."""

    name = "cot"

    def build(self, model: BaseChatModel) -> Graph:
        def prompt(state: State) -> list[BaseMessage]:
            return about(state["turn"], request_working(state["turn"].form))

        return add_reasoning(new_graph(ReasoningState), model, prompt).set_entry_point("reason").compile()


def add_reasoning(graph: Any, model: BaseChatModel, prompt: Callable[[Any], list[BaseMessage]]) -> Any:
    """Add the nodes `reason` and `conclude`. `prompt` makes the messages from the graph's state."""

    async def reason(state: Any) -> Update:
        messages = prompt(state)
        reply = await model.ainvoke(messages)
        if finish_of(reply) != "stop" or states_answer(reply.text, state["turn"].form):
            return {"reply": reply.text}
        return {"unconcluded": [*messages, reply]}

    async def ask_again(state: Any) -> Update:
        return {"reply": await conclude(model, state["unconcluded"], state["turn"].form)}

    graph.add_node(reason).add_node("conclude", ask_again)
    return graph.add_conditional_edges("reason", unless_over("conclude"), ["conclude", END])
