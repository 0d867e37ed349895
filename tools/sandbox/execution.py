"""One run as its caller sees it: hand over the code, watch the limits, and read what came of it."""

import json
import selectors
import signal
import socket
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Protocol

from ...calculators import WorkupError
from .program import CONFINED, OUT_OF_MEMORY

_TICK = 0.1
_MAX_THREADS = 64
_MAX_REPORT = 1 << 16


class SandboxError(WorkupError):
    """Nothing can confine the code, or the sandbox itself failed. Never the model's error."""


@dataclass(frozen=True)
class Execution:
    output: str
    """What the program printed, up to the limit."""
    error: str | None = None
    """A traceback through the program's own lines, or a sentence about the limit that stopped it."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    seconds: float = 5
    """Of computing, and as many again of sleeping. Time spent waiting for a core is not counted."""
    memory_mb: int = 512
    """Beyond what the interpreter and its libraries hold at the start."""
    output_bytes: int = 16_000


class Forker(Protocol):
    def fork(self, ends: list[socket.socket]) -> int: ...


def execute(server: Forker, code: str, limits: Limits, cancelled: threading.Event) -> Execution:
    """Raises OSError if the server or its child is lost."""
    with ExitStack() as stack:
        pairs = [[stack.enter_context(end) for end in socket.socketpair()] for _ in range(3)]
        # The server kills the child when the lease is closed, and writes there how it ended.
        (stdout, channel, lease), far = zip(*pairs, strict=True)
        watch = _Watch(server.fork(list(far)), limits)
        for end in far:
            end.close()
        with suppress(BrokenPipeError, ConnectionResetError):  # The report then says why it did not read.
            channel.sendall(code.encode(errors="surrogatepass"))
            channel.shutdown(socket.SHUT_WR)

        output, report, ending = bytearray(), bytearray(), bytearray()
        selector = stack.enter_context(selectors.PollSelector())
        for end, received in (stdout, output), (channel, report), (lease, ending):
            selector.register(end, selectors.EVENT_READ, received)
        stopped = None
        while selector.get_map() and not stopped:
            for key, _ in selector.select(_TICK):
                chunk = _receive(key.fileobj)
                key.data.extend(chunk)
                if not chunk:
                    selector.unregister(key.fileobj)
                    if key.fileobj is lease and not ending:
                        raise ConnectionError("the fork server died")
            if cancelled.is_set():
                stopped = "The run was cancelled."
            elif len(output) > limits.output_bytes or len(report) > _MAX_REPORT:
                stopped = f"The program was stopped: it printed more than {limits.output_bytes:,} bytes."
            elif report and not ending:
                stopped = watch.broken_limit()
    text = output[: limits.output_bytes].decode(errors="replace")
    return Execution(text, stopped or _error(bytes(report), *json.loads(ending), limits=limits))


def _receive(end: object) -> bytes:
    assert isinstance(end, socket.socket)
    try:
        return end.recv(1 << 16)
    except ConnectionResetError:
        return b""


def _error(report: bytes, status: int, cpu: float, *, limits: Limits) -> str | None:
    # The first byte is written before the program starts, so no program can pass for a sandbox fault.
    if not report.startswith(CONFINED):
        raise ChildProcessError(report.decode(errors="replace") or f"a child ended with status {status}")
    if -status in (signal.SIGPROF, signal.SIGXCPU) or (-status == signal.SIGKILL and cpu >= limits.seconds):
        return _too_slow(limits)
    if -status in (signal.SIGKILL, signal.SIGTERM):
        raise ChildProcessError("something outside the sandbox killed the program")
    if status < 0:
        return f"The program crashed: {signal.strsignal(-status)}."
    if report[1:] == OUT_OF_MEMORY:
        return _too_large(limits)
    if report[1:]:
        return report[1:].decode(errors="replace")
    return f"The program exited with status {status}." if status else None


def _too_slow(limits: Limits) -> str:
    return f"The program was stopped: it ran for more than {limits.seconds:g} seconds."


def _too_large(limits: Limits) -> str:
    return f"The program was stopped: it needed more than {limits.memory_mb} MB of memory."


class _Watch:
    """The limits that the kernel does not keep: time asleep, threads and, on macOS, memory."""

    def __init__(self, pid: int, limits: Limits) -> None:
        self._pid, self._limits = pid, limits
        self._next = time.monotonic() + _TICK
        self._asleep = 0.0

    def broken_limit(self) -> str | None:
        if time.monotonic() < self._next:
            return None
        import psutil

        self._next = time.monotonic() + _TICK
        with suppress(psutil.NoSuchProcess):
            child = psutil.Process(self._pid)
            # Sampled, not read off the clock, so that a busy machine cannot fail a sound program.
            if child.status() not in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
                self._asleep += _TICK
            # macOS calls a sleeping process running, which leaves only the clock.
            if psutil.MACOS:
                self._asleep = (time.time() - child.create_time()) / 4
                if child.memory_info().rss >> 20 > self._limits.memory_mb:
                    return _too_large(self._limits)
            if self._asleep > self._limits.seconds:
                return _too_slow(self._limits)
            if child.num_threads() > _MAX_THREADS:
                return f"The program was stopped: it started more than {_MAX_THREADS} threads."
        return None
