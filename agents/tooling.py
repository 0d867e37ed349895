"""Calling a tool from inside a graph, on the record."""

import asyncio
import json
from collections.abc import Iterable
from time import perf_counter
from typing import TYPE_CHECKING, Any, cast

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from pydantic import JsonValue

from ..calculators import WorkupError
from ..tools.toolbox import Tool, Toolbox, ToolError
from .models.base import ChatModel
from .recorder import OWN_TOOL, current_node, current_recorder
from .trajectory import ToolCall

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


async def use_tool(tool: Tool, arguments: dict[str, JsonValue]) -> ToolCall:
    """A wrong call is the agent's mistake and comes back as `error`. A broken tool raises."""
    recorder, started = current_recorder.get(), perf_counter()
    result = error = None
    try:
        result = await tool.run(arguments, recorder.turn.text)
    except ToolError as mistake:
        error = str(mistake)
    except Exception as fault:
        recorder.broken_tool = fault
        raise
    seconds = round(perf_counter() - started, 4)
    call = ToolCall(
        node=current_node(), name=tool.name, arguments=arguments, result=result, error=error, seconds=seconds
    )
    recorder.events.append(call)
    return call


def refuse_call(name: str, arguments: dict[str, JsonValue] | str, reason: str) -> ToolCall:
    """Record a call that reached no tool."""
    call = ToolCall(node=current_node(), name=name, arguments=arguments, error=reason)
    current_recorder.get().events.append(call)
    return call


def observation(call: ToolCall) -> str:
    """What the model is told."""
    if call.error is not None:
        return f"Error: {call.error}"
    return call.result if isinstance(call.result, str) else json.dumps(call.result, ensure_ascii=False)


def offer(
    model: BaseChatModel, tools: Iterable[Tool], **options: Any
) -> Runnable[LanguageModelInput, AIMessage]:
    """The model, able to call these tools."""
    if options and not isinstance(model, ChatModel):
        raise WorkupError("protocol=json needs a model that is given by name.")
    try:
        return cast(Any, model).bind_tools([tool.definition for tool in tools], **options)
    except NotImplementedError:
        raise WorkupError(f"{type(model).__name__} cannot call tools.") from None


def langchain_tools(*names: str, toolbox: Toolbox | None = None) -> "list[BaseTool]":
    """Our tools for a graph of your own: those named, or all of them."""
    from langchain_core.tools import StructuredTool

    def wrapped(tool: Tool) -> "BaseTool":
        async def call(**arguments: Any) -> str:
            return observation(await use_tool(tool, arguments))

        def call_from_thread(**arguments: Any) -> str:
            return asyncio.run(call(**arguments))

        return StructuredTool(
            name=tool.name,
            description=tool.description,
            args_schema=tool.schema,
            coroutine=call,
            func=call_from_thread,
            tags=[OWN_TOOL],
        )

    toolbox = toolbox or Toolbox()
    return [wrapped(tool) for tool in toolbox.select(names or toolbox.tools)]
