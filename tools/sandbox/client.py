"""Start fork servers, and share them among callers."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Self

from .execution import Execution, Limits, SandboxError, execute

# Loads this folder under another name, so that the server never imports the project around it.
_BOOT = """import sys
package = sys.modules["_sandbox"] = type(sys)("_sandbox")
package.__path__ = [sys.argv[1]]
from _sandbox.server import main
main(sys.argv[2])"""
_NEEDED_TO_START = ("LD_LIBRARY_PATH", "PYTHONHOME")
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # A set prints in the same order on replay.
    "MALLOC_ARENA_MAX": "1",  # Each arena would take 64 MB of the memory limit.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
}
_HEAVY = {
    "numpy": ("numpy",),
    "sympy": ("sympy",),
    "scipy": ("numpy", "scipy.optimize", "scipy.stats"),
    "pandas": ("numpy", "pandas"),
}
"""A large process is slow to fork, so programs that name these get a server that has imported them."""
_PATIENCE = 300


class _Server:
    def __init__(self, limits: Limits, preload: frozenset[str]) -> None:
        self._lock = threading.Lock()
        self._control, far = socket.socketpair()
        path = [str(Path(entry).absolute()) for entry in sys.path]
        settings = json.dumps({"path": path, "preload": sorted(preload), **asdict(limits)})
        with far:
            self.process = subprocess.Popen(
                [sys.executable, "-SP", "-Xutf8", "-c", _BOOT, str(Path(__file__).parent), settings],
                stdin=far.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=_ENVIRONMENT
                | {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ},
                start_new_session=True,
            )
        self._control.settimeout(_PATIENCE)
        self._started = False

    def fork(self, ends: list[socket.socket]) -> int:
        with self._lock:
            if not self._started:
                if (problem := self._reply()) is not None:
                    raise SandboxError(
                        f"Model-written code cannot be confined here, so it is not run: {problem}"
                    )
                self._started = True
            socket.send_fds(self._control, [b"."], [end.fileno() for end in ends])
            return int(self._reply() or 0)

    def _reply(self) -> str | int | None:
        line = b""
        while not line.endswith(b"\n"):
            if not (chunk := self._control.recv(4096)):
                raise ConnectionError("the fork server died")
            line += chunk
        return json.loads(line)

    def close(self) -> None:
        """Kill the server and its children."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        with self._lock:
            self._control.close()
            if self.process.returncode is None:
                # Given a moment, it kills and reaps its children itself.
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(1)
            if self.process.returncode != 0:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, signal.SIGKILL)
                self.process.wait()


class Sandbox:
    """Fork servers of its own, started on first use. Safe to share among threads."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self._servers: dict[frozenset[str], _Server] = {}
        self._lock = threading.Lock()

    def run(self, code: str, cancelled: threading.Event | None = None) -> Execution:
        """Run a program in a fresh process, and wait for it or until `cancelled` is set."""
        if sys.platform not in ("linux", "darwin"):
            raise SandboxError(
                "Model-written code is run only where it can be confined: Linux, WSL 2 or macOS."
            )
        preload = frozenset(module for name, modules in _HEAVY.items() if name in code for module in modules)
        # A program leaves no trace, so it is safe to run again if its server is lost.
        try:
            try:
                return self._attempt(code, preload, cancelled or threading.Event())
            except OSError:
                return self._attempt(code, preload, cancelled or threading.Event())
        except OSError as error:
            raise SandboxError(f"The sandbox failed twice, through no fault of the code: {error}") from error

    def _attempt(self, code: str, preload: frozenset[str], cancelled: threading.Event) -> Execution:
        with self._lock:
            if preload not in self._servers:
                self._servers[preload] = _Server(self.limits, preload)
            server = self._servers[preload]
        try:
            return execute(server, code, self.limits, cancelled)
        except (ConnectionError, TimeoutError, SandboxError):
            with self._lock:
                if self._servers.get(preload) is server:
                    self._servers.pop(preload).close()
            raise

    def close(self) -> None:
        with self._lock:
            while self._servers:
                self._servers.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_sharing = threading.Lock()


@cache
def _made_for(pid: int) -> tuple[Sandbox, ThreadPoolExecutor]:
    """Keyed by process, because a forked copy of the caller has none of the pool's threads."""
    children = min(max(os.cpu_count() or 1, 4), 16)
    return Sandbox(), ThreadPoolExecutor(children, thread_name_prefix=f"sandbox-{pid}")


def _shared() -> tuple[Sandbox, ThreadPoolExecutor]:
    with _sharing:
        return _made_for(os.getpid())


async def run_python(code: str) -> Execution:
    """Run a program on the shared servers, which exit with this process. Cancelling kills the program."""
    sandbox, pool = _shared()
    cancelled = threading.Event()
    try:
        return await asyncio.get_running_loop().run_in_executor(pool, sandbox.run, code, cancelled)
    finally:
        cancelled.set()


def ensure_available() -> None:
    """Raise `SandboxError` unless a program can be confined and run here."""
    trial = _shared()[0].run("print(6 * 7)")
    if trial != Execution("42\n"):
        raise SandboxError(f"The sandbox cannot run a trivial program: {trial.error or trial.output}")
