"""LangChain messages to and from the chat-completions format, with the oddities of real servers."""

import json
import re
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, InvalidToolCall, ToolMessage
from langchain_core.messages.tool import ToolCall, invalid_tool_call, tool_call

from ..answers import strip_reasoning

Json = dict[str, Any]

_ROLES = {"human": "user", "ai": "assistant"}
_CALL_TAGS = re.compile(r"</?tool_call>|```(?:json)?")


def role_of(message: BaseMessage) -> str:
    return message.role if isinstance(message, ChatMessage) else _ROLES.get(message.type, message.type)


def write_message(message: BaseMessage) -> Json:
    written: Json = {"role": role_of(message), "content": cast(Any, message).content}
    if isinstance(message, ToolMessage):
        written["tool_call_id"] = message.tool_call_id
    elif isinstance(message, AIMessage):
        extras: Json = message.additional_kwargs
        # Broken arguments go back as {}, because Ollama and llama.cpp refuse a history that holds them.
        calls = [(call["id"], call["name"], call["args"]) for call in message.tool_calls]
        calls += [(call["id"], call["name"], Json()) for call in message.invalid_tool_calls]
        if calls:
            written["tool_calls"] = [
                {
                    "id": id_,
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                | extras.get("call_extras", {}).get(id_, {})
                for id_, name, arguments in calls
            ]
        if "reasoning_details" in extras:
            written["reasoning_details"] = extras["reasoning_details"]
    return written


def read_message(message: Json, finish: str | None, usage: Json, request: Json) -> AIMessage:
    content: str | list[Json] = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    extras: Json = {}
    if reasoning := message.get("reasoning") or message.get("reasoning_content"):
        extras["reasoning_content"] = reasoning
    if message.get("reasoning_details"):
        extras["reasoning_details"] = message["reasoning_details"]

    calls: list[Json] = message.get("tool_calls") or []
    if not calls and request.get("tools") and (calls := _calls_in_text(content)):
        extras["calls_from_text"], content = content, ""
    valid: list[ToolCall] = []
    broken: list[InvalidToolCall] = []
    for number, call in enumerate(calls):
        # Nine letters and digits, which the strictest chat template (Mistral's) demands.
        id_ = call.get("id") or f"c{len(request['messages']):04}n{number:03}"
        name, arguments = call["function"].get("name") or "", call["function"].get("arguments")
        if (parsed := as_object(arguments)) is not None:
            valid.append(tool_call(name=name, args=parsed, id=id_))
        else:
            raw = arguments if isinstance(arguments, str) else json.dumps(arguments)
            broken.append(invalid_tool_call(name=name, args=raw, id=id_, error="not a JSON object"))
        if "extra_content" in call:
            extras.setdefault("call_extras", {})[id_] = {"extra_content": call["extra_content"]}

    read = usage.get("prompt_tokens") or 0
    # Some gateways leave thinking out of the completion count, but not out of the total.
    total = max(usage.get("total_tokens") or 0, read + (usage.get("completion_tokens") or 0))
    return AIMessage(
        content,
        additional_kwargs=extras,
        tool_calls=valid,
        invalid_tool_calls=broken,
        response_metadata={"finish_reason": "refusal" if message.get("refusal") else finish},
        usage_metadata={"input_tokens": read, "output_tokens": total - read, "total_tokens": total},
    )


def as_object(value: object) -> Json | None:
    """A JSON object, given as one or as its text."""
    try:
        value = json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None
    return cast(Json, value) if isinstance(value, dict) else None


def _calls_in_text(content: str) -> list[Json]:
    """Tool calls that the server failed to parse: bare JSON, fenced, or in <tool_call> tags."""
    calls: list[Json] = []
    for block in _CALL_TAGS.split(strip_reasoning(content)):
        block = block.strip()
        wrapped = as_object(f'{{"calls": {block}}}') if block.startswith("[") else None
        for candidate in map(as_object, wrapped["calls"] if wrapped else [block]):
            call = as_object((candidate or {}).get("function")) or candidate or {}
            if isinstance(call.get("name"), str) and (given := call.keys() & {"arguments", "parameters"}):
                calls.append({"function": {"name": call["name"], "arguments": call[min(given)]}})
    return calls


def object_schema(**properties: Json) -> Json:
    """An object with all of these keys and no others, as strict decoding requires."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
