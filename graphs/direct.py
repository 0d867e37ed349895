"""`direct`: the model alone, with no working."""

from langchain_core.language_models import BaseChatModel

from ..agents.prompts import about, ask_answer, request_answer
from .design import Design, Graph, State, Update, new_graph


class Direct(Design):
    """Ask for the answer and nothing else."""

    name = "direct"
    usual_reply_tokens = 10

    def build(self, model: BaseChatModel) -> Graph:
        async def answer(state: State) -> Update:
            turn = state["turn"]
            reply = await ask_answer(model, about(turn, request_answer(turn.form)), turn.form)
            return {"reply": reply.text}

        return new_graph(State).add_node(answer).set_entry_point("answer").compile()
