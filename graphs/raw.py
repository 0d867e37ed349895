"""The model alone, in one call: `direct` and `cot`."""

from langchain_core.language_models import BaseChatModel

from ..agents.prompts import about, answer_schema, ask_json, describe_answer, object_schema
from .design import Design, Graph, State, Update, new_graph


class Direct(Design):
    """The answer, with no working."""

    name = "direct"

    def build(self, model: BaseChatModel) -> Graph:
        async def answer(state: State) -> Update:
            turn = state["turn"]
            task = f'Reply in JSON with one key, "answer": {describe_answer(turn.form)}.'
            reply = await ask_json(model, about(turn, task), object_schema(answer=answer_schema(turn.form)))
            return {"reply": reply.text}

        return new_graph(State).add_node(answer).set_entry_point("answer").compile()


class ChainOfThought(Design):
    """Working, and then the answer."""

    name = "cot"

    def build(self, model: BaseChatModel) -> Graph:
        async def reason(state: State) -> Update:
            turn = state["turn"]
            task = (
                'Reply in JSON. In "reasoning", work step by step: state the formula or criteria, take each '
                f'value from the note, then calculate. In "answer", give {describe_answer(turn.form)}.'
            )
            schema = object_schema(reasoning={"type": "string"}, answer=answer_schema(turn.form))
            return {"reply": (await ask_json(model, about(turn, task), schema)).text}

        return new_graph(State).add_node(reason).set_entry_point("reason").compile()
