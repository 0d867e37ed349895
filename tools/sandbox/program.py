"""The life of one child: confine it, then read the program, run it and report its error."""

import io
import linecache
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import ModuleType
from typing import NoReturn

FILENAME = "<program>"
CONFINED = b"\0"
OUT_OF_MEMORY = b"\1"
_CHANNEL = 3
_MAX_DESCRIPTOR = 1 << 12
_MAX_ERROR = 4000


def run(restrictions: Iterable[Callable[[], None]], stdout: int, channel: int) -> NoReturn:
    try:
        os.dup2(stdout, 1)
        channel = os.dup2(channel, _CHANNEL)
        for restrict in restrictions:
            restrict()
        os.closerange(_CHANNEL + 1, _MAX_DESCRIPTOR)
        source = io.FileIO(_CHANNEL, closefd=False).readall().decode(errors="surrogatepass")
    except BaseException as error:
        with suppress(OSError):
            os.write(channel, f"could not confine a child: {error!r}".encode())
        os._exit(1)
    try:
        os.write(_CHANNEL, CONFINED)
        if report := _execute(source):
            os.write(_CHANNEL, report)
        os._exit(0)
    finally:
        os._exit(1)


def _execute(source: str) -> bytes:
    # By line, so that what was printed survives a limit.
    stdout = io.TextIOWrapper(io.FileIO(1, "w", closefd=False), "utf-8", "replace", line_buffering=True)
    sys.stdout = stdout
    module = sys.modules["__main__"] = ModuleType("__main__")
    linecache.cache[FILENAME] = (len(source), None, io.StringIO(source, None).readlines(), FILENAME)
    try:
        exec(compile(source, FILENAME, "exec", dont_inherit=True), module.__dict__)
        if threading.active_count() > 1:
            vars(threading)["_shutdown"]()  # Waits for threads and pools as a normal exit does.
    except MemoryError:
        return OUT_OF_MEMORY
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            return _traceback(error).encode(errors="replace")
    finally:
        with suppress(OSError, ValueError):
            stdout.flush()
    return b""


def _traceback(error: BaseException) -> str:
    summary = traceback.TracebackException.from_exception(error, lookup_lines=False, compact=True)
    pending = [summary]
    while pending:
        each = pending.pop()
        each.stack[:] = [frame for frame in each.stack if frame.filename == FILENAME]
        pending += filter(None, [each.__cause__, each.__context__, *(each.exceptions or ())])
    text = "".join(summary.format()).rstrip()
    half = _MAX_ERROR // 2
    return text if len(text) <= _MAX_ERROR else f"{text[:half]}\n[...]\n{text[-half:]}"
