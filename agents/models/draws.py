"""Which draw a request is. Repeats and votes send the same request, and must not get the same reply."""

from collections import Counter
from contextvars import ContextVar


class Draw:
    """One run of a graph on a turn."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._sent = Counter[str]()

    def of(self, request: str) -> str:
        """A graph that sends one request twice gets two draws, the same two each time that it runs."""
        self._sent[request] += 1
        return f"{self._name}/{self._sent[request]}"


current_draw: ContextVar[Draw | None] = ContextVar("current_draw", default=None)
