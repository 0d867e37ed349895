"""Calling a tool from inside a graph, on the record."""

from time import perf_counter

from pydantic import JsonValue

from ..calculators import WorkupError
from ..tools.toolbox import Tool
from .recorder import current_node, current_recorder
from .trajectory import ToolCall


async def use_tool(tool: Tool, arguments: dict[str, JsonValue]) -> ToolCall:
    """A wrong call is the agent's mistake and comes back as `error`. A broken tool raises."""
    recorder, started = current_recorder.get(), perf_counter()
    result = error = None
    try:
        result = await tool.run(arguments, recorder.turn.text)
    except ValueError as mistake:
        if not isinstance(mistake, WorkupError):
            raise
        error = str(mistake)
    seconds = round(perf_counter() - started, 4)
    call = ToolCall(
        node=current_node(), name=tool.name, arguments=arguments, result=result, error=error, seconds=seconds
    )
    recorder.events.append(call)
    return call
