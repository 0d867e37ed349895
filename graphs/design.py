"""What a design is, and how one of its graphs answers a turn."""

from abc import ABC, abstractmethod
from time import perf_counter
from typing import Any, ClassVar, NotRequired, TypedDict

from langchain_core.language_models import BaseChatModel
from langgraph.errors import GraphRecursionError
from langgraph.pregel import Pregel
from pydantic import BaseModel, ConfigDict

from ..agents.models.errors import PromptTooLongError, ProviderError
from ..agents.recorder import Recorder, current_recorder
from ..agents.trajectory import Ending, Event, Exchange, ModelCall
from ..agents.turn import Turn
from ..calculators import WorkupError

Graph = Pregel[Any, Any, Any, Any]
Update = dict[str, Any]

MOST_GRAPH_STEPS = 200


class State(TypedDict):
    """A graph is given `turn` and leaves `reply`. It adds whatever keys it needs."""

    turn: Turn
    reply: NotRequired[str]
    ending: NotRequired[Ending]
    """Set only where the graph gives up."""


class Design(BaseModel, ABC):
    """Options, as pydantic fields, and the graph that they build."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    name: ClassVar[str]

    @abstractmethod
    def build(self, model: BaseChatModel) -> Graph:
        """Called once for each arm. The graph then answers many turns at once."""

    @property
    def label(self) -> str:
        """The name and each option that is not at its default, as `--design` takes them."""
        options = self.model_dump(mode="json", exclude_defaults=True)
        return ",".join([self.name, *(f"{key}={_written(value)}" for key, value in options.items())])


def _written(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "+".join(map(str, value)) if isinstance(value, list) else str(value)  # pyright: ignore


async def answer(graph: Graph, turn: Turn, sample: str = "") -> Exchange:
    """Run a graph on one turn. Raises `ProviderError` where the model's server failed."""
    recorder, started = Recorder(turn), perf_counter()
    token = current_recorder.set(recorder)
    config: Any = {
        "callbacks": [recorder],
        "recursion_limit": MOST_GRAPH_STEPS,
        "metadata": {"sample": sample},
    }
    state: Update = {}
    try:
        state = await graph.ainvoke({"turn": turn}, config)
    except GraphRecursionError:
        state = {"ending": "step_limit"}
    except Exception:
        if recorder.fault is None:
            raise
    finally:
        current_recorder.reset(token)

    detail = ""
    match recorder.fault:
        case None:
            pass
        case PromptTooLongError() as fault:
            if not state.get("reply"):
                state, detail = {"ending": "prompt_too_long"}, str(fault)
        case ProviderError() as fault:
            raise fault
        case fault:  # From another library's model, whose errors we cannot tell apart.
            raise ProviderError(f"{type(fault).__name__}: {fault}") from fault
    if "reply" not in state and "ending" not in state:
        raise WorkupError("The design's graph ended with no `reply` in its state.")
    reply = str(state.get("reply", ""))
    return Exchange(
        turn=turn,
        events=tuple(recorder.events),
        reply=reply,
        ending=state.get("ending") or _ending(reply, recorder.events),
        detail=detail,
        seconds=round(perf_counter() - started, 4),
    )


def _ending(reply: str, events: list[Event]) -> Ending:
    """A reply that is the model's own last words ended as they did."""
    last = next((event for event in reversed(events) if isinstance(event, ModelCall)), None)
    if last is None or last.reply.strip() != reply.strip():
        return "finished"
    return ending_of(last.finish)


def ending_of(finish: str) -> Ending:
    return "cut_off" if finish == "length" else "refused" if finish == "refusal" else "finished"


def new_graph(state: type[Any]) -> Any:
    """A `StateGraph`. LangGraph's generics do not resolve under strict type checking."""
    from langgraph.graph import StateGraph

    return StateGraph(state)
