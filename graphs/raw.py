"""The model alone: `direct` and `cot`."""

from typing import NotRequired

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langgraph.constants import END

from ..agents.prompts import about, ask_answer, describe_answer, ends_with_answer, request_answer
from ..agents.recorder import finish_of
from .design import Design, Graph, State, Update, new_graph


class Direct(Design):
    """The answer, with no working."""

    name = "direct"

    def build(self, model: BaseChatModel) -> Graph:
        async def answer(state: State) -> Update:
            turn = state["turn"]
            reply = await ask_answer(model, about(turn, request_answer(turn.form)), turn.form)
            return {"reply": reply.text}

        return new_graph(State).add_node(answer).set_entry_point("answer").compile()


class ReasoningState(State):
    unconcluded: NotRequired[list[BaseMessage]]


class ChainOfThought(Design):
    """Free working, and then the answer. A model that leaves out its answer line is asked for it."""

    name = "cot"

    def build(self, model: BaseChatModel) -> Graph:
        async def reason(state: ReasoningState) -> Update:
            turn = state["turn"]
            task = (
                "Work step by step: state the formula or criteria, take the values from the note, and "
                f'calculate. End with "Answer:" and {describe_answer(turn.form)}.'
            )
            messages = about(turn, task)
            reply = await model.ainvoke(messages)
            if finish_of(reply) != "stop" or ends_with_answer(reply.text, turn.form):
                return {"reply": reply.text}
            return {"unconcluded": [*messages, reply]}

        async def conclude(state: ReasoningState) -> Update:
            form = state["turn"].form
            messages = [*state.get("unconcluded", []), HumanMessage(request_answer(form))]
            return {"reply": (await ask_answer(model, messages, form)).text}

        async def route(state: ReasoningState) -> str:
            return END if "reply" in state else "conclude"

        graph = new_graph(ReasoningState).add_node(reason).add_node(conclude).set_entry_point("reason")
        return graph.add_conditional_edges("reason", route, ["conclude", END]).compile()
