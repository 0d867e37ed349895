"""The fork server. It forks, kills and reaps, and never reads a program, so no child inherits another's."""

import gc
import importlib
import json
import os
import selectors
import signal
import site
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, NoReturn

from . import confine, program

LIBRARIES = ("dateutil", "mpmath", "numpy", "pandas", "pytz", "scipy", "six", "sympy", "tzdata")
"""All that a program may import besides the standard library, where installed."""
_PRELOAD = (
    *("_strptime", "calendar", "dataclasses", "datetime", "decimal", "fractions", "math", "statistics"),
    *("dateutil.parser", "dateutil.relativedelta"),
)


class _Libraries:
    """Finds the allowed packages without listing the folders that hold them, which stay unreadable."""

    def __init__(self, path: list[str]) -> None:
        found = {name: PathFinder.find_spec(name, path) for name in LIBRARIES}
        self.specs = {name: spec for name, spec in found.items() if spec and spec.origin}

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return self.specs.get(name)


def main(settings: str) -> NoReturn:
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        run = _prepare(json.loads(settings))
    except Exception as error:
        _say(control, f"{type(error).__name__}: {error}")
        os._exit(0)
    _say(control, None)
    children: dict[int, socket.socket] = {}
    with suppress(ConnectionError):
        _serve(control, children, run)
    for pid in children:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    os._exit(0)


def _prepare(settings: dict[str, Any]) -> Callable[[int, int], NoReturn]:
    standard = list(sys.path)
    libraries = _Libraries(settings["path"])
    sys.path += settings["path"]
    confinement = confine.prepare(standard, libraries.specs.values())
    sys.path[:] = standard
    sys.meta_path.append(libraries)
    for name in (*_PRELOAD, *settings["preload"]):
        with suppress(ImportError):  # A program that needs it gets the same error for itself.
            importlib.import_module(name)
    for name in ("LD_LIBRARY_PATH", "PYTHONHOME"):
        os.environ.pop(name, None)
    site.setquit()
    sys.argv[:] = [program.FILENAME]
    # A collection in a child would touch, and so copy, every page of the server's objects.
    gc.collect()
    gc.freeze()
    limits = confine.limits(settings["seconds"], settings["memory_mb"])
    confinement.server()
    return partial(program.run, (limits, confinement.child))


def _serve(
    control: socket.socket, children: dict[int, socket.socket], run: Callable[[int, int], NoReturn]
) -> None:
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno())
    signal.signal(signal.SIGCHLD, lambda _signal, _frame: None)
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    selector.register(woken, selectors.EVENT_READ)
    while True:
        # One event at a time, since handling it may close a socket that is also ready.
        key, _ = selector.select()[-1]
        if key.fileobj is control:
            _, ends, _, _ = socket.recv_fds(control, 1, 3)
            if len(ends) < 3:
                return
            stdout, channel, lease = ends
            if (pid := os.fork()) == 0:
                signal.set_wakeup_fd(-1)
                run(stdout, channel)
            os.close(stdout)
            os.close(channel)
            children[pid] = socket.socket(fileno=lease)
            selector.register(children[pid], selectors.EVENT_READ, pid)
            _say(control, pid)
        elif key.fileobj is woken:
            woken.recv(4096)
            while children and (ended := os.wait4(-1, os.WNOHANG))[0]:
                pid, status, usage = ended
                with children.pop(pid) as held, suppress(KeyError, OSError):
                    selector.unregister(held)
                    _say(held, [os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime])
        else:
            selector.unregister(key.fileobj)
            os.kill(key.data, signal.SIGKILL)


def _say(to: socket.socket, message: object) -> None:
    to.sendall(json.dumps(message).encode() + b"\n")
