"""`evaluate`: the function behind `workup run`."""

import asyncio
import contextvars
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from ...calculators import WorkupError
from ..analysis.results import Run, StrPath
from . import runner
from .folder import RunFolder
from .plan import AnyDesign, make_plan


def evaluate(
    benchmark: str,
    *,
    models: str | BaseChatModel | Sequence[str | BaseChatModel],
    designs: AnyDesign | Sequence[AnyDesign],
    out: StrPath,
    data: StrPath | None = None,
    labels: StrPath | None = None,
    base_url: str | None = None,
    limit: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    concurrency: int = 16,
    progress: bool = True,
    **sampling: Any,
) -> Run:
    """Run every model with every design on the same cases, into the folder `out`. Calling it again resumes.

    A model is `PROVIDER/NAME` or any LangChain chat model. `sampling` is `temperature`, `max_tokens`,
    `reasoning_effort` and `constrained`, and applies to models given by name. If a provider fails, what
    finished is saved and `UnfinishedError` is raised.
    """
    if concurrency < 1:
        raise WorkupError("concurrency must be at least 1.")
    plan = make_plan(
        benchmark,
        models=models,
        designs=designs,
        data=data,
        labels=labels,
        base_url=base_url,
        limit=limit,
        repeats=repeats,
        seed=seed,
        **sampling,
    )
    block_on(runner.run(plan, RunFolder(Path(out)), concurrency, progress))
    return Run(out)


def block_on(work: Coroutine[Any, Any, None]) -> None:
    """Run to the end, in another thread if this one already has an event loop, as a notebook's does."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        loop = asyncio.new_event_loop()
        task = loop.create_task(work, context=contextvars.copy_context())
        try:
            with ThreadPoolExecutor(1) as thread:
                try:
                    return thread.submit(loop.run_until_complete, task).result()
                finally:  # An interrupt reaches only this thread.
                    with suppress(RuntimeError):
                        loop.call_soon_threadsafe(task.cancel)
        finally:
            loop.close()
    return asyncio.run(work)
