"""Run model-written Python with no network, no user files, and limits on what it may use.

`client` and `execution` run in the caller's process. `server`, `confine` and `program` run in a fresh
interpreter, which imports nothing else of this project.
"""

from .client import Sandbox, ensure_available, run_python
from .execution import Execution, Limits, SandboxError

__all__ = ["Execution", "Limits", "Sandbox", "SandboxError", "ensure_available", "run_python"]
