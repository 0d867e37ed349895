"""The words that every design shares, so that arms differ by design and not by wording."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from .answers import AnswerForm, read_answer, strip_reasoning
from .models.base import ChatModel, Json
from .turn import Turn

ABSTAIN = "N/A"
# The permission to abstain is here, once for every arm. Beside the question, small models take it nearly always.
ROLE = (
    "You are an expert clinician who does medical calculations from patient notes. A finding that the note "
    f"does not mention is absent. Only if a required measurement is missing may the answer be {ABSTAIN}."
)

_NUMBER = ("the number", r"-?[0-9]{1,7}(\.[0-9]{1,6})?")
_FORMS = {
    "number": _NUMBER,
    "score": _NUMBER,
    "date": ("the date, as MM/DD/YYYY", "[01][0-9]/[0-3][0-9]/[0-9]{4}"),
    "weeks": ("the age, as W weeks, D days", "[0-9]{1,2} weeks, [0-6] days"),
}


def about(turn: Turn, task: str) -> list[BaseMessage]:
    """The note comes first, so that a server's prefix cache reads it once for all arms."""
    text = f"Patient note:\n{turn.text}\n\nQuestion: {turn.prompt.strip()}\n\n{task}"
    return [SystemMessage(ROLE), HumanMessage(text)]


def describe_answer(form: AnswerForm) -> str:
    return _FORMS[form.kind][0]


def request_answer(form: AnswerForm) -> str:
    return f'Reply in JSON with one key, "answer": {describe_answer(form)}.'


def ends_with_answer(reply: str, form: AnswerForm) -> bool:
    """Whether the last lines say "Answer:" and something that reads as one."""
    _, marker, tail = strip_reasoning(reply).replace("*", "").lower().rpartition("answer:")
    return bool(marker) and len(tail) < 200 and read_answer(marker + tail, form).status != "unparsed"


async def ask_answer(model: BaseChatModel, messages: Sequence[BaseMessage], form: AnswerForm) -> AIMessage:
    answer = {"type": "string", "pattern": f"^({_FORMS[form.kind][1]}|{ABSTAIN})$"}
    return await ask_json(model, messages, object_schema(answer=answer))


def object_schema(**properties: Json) -> Json:
    """An object with all of these keys and no others, as strict decoding requires."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


async def ask_json(model: BaseChatModel, messages: Sequence[BaseMessage], schema: Json) -> AIMessage:
    """Decoding is held to the schema where the model allows it. The prompt must describe it as well."""
    options: dict[str, Any] = {}
    if isinstance(model, ChatModel) and model.sampling.constrained:
        described = {"name": "reply", "schema": schema, "strict": True}
        options["response_format"] = {"type": "json_schema", "json_schema": described}
    return await model.ainvoke(messages, **options)


def json_in(reply: str) -> Json | None:
    """The last whole JSON object in a reply, which may also hold prose, fences or reasoning."""
    text, found, at = strip_reasoning(reply), None, 0
    decoder = json.JSONDecoder(strict=False)
    for _ in range(50):
        if (start := text.find("{", at)) < 0:
            break
        try:
            found, at = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            at = max(error.pos, start + 1)
        except (RecursionError, ValueError):
            break
    return found
