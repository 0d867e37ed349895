"""Works through a plan's attempts, keeping each as it finishes."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from typing import Any

from langchain_core.language_models import BaseChatModel
from langsmith import tracing_context  # pyright: ignore[reportUnknownVariableType]
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ...agents.models.base import ChatModel
from ...agents.models.errors import FatalError, ProviderError
from ...agents.trajectory import Exchange, Trajectory
from ...agents.turn import Oracle, Turn
from ...calculators import WorkupError
from ...graphs import Agent
from ..benchmark import Benchmark, Case
from .folder import Attempt, AttemptId, RunFolder
from .plan import Plan

_GIVE_UP_AFTER = 20
"""Attempts in a row that a provider failed, each after its own retries."""

Work = tuple[AttemptId, Case]


class UnfinishedError(WorkupError):
    """A provider failed on some attempts. What finished is saved."""


async def attempt(benchmark: Benchmark[Any], agent: Agent, unit: AttemptId, case: Case, seed: int) -> Attempt:
    exchanges: list[Exchange] = []
    handed = agent.design.oracle

    async def ask(turn: Turn) -> Exchange:
        if handed != "none":
            gold = benchmark.oracle(case)
            oracle = gold if handed == "both" else Oracle(**{handed: getattr(gold, handed)})
            turn = turn.model_copy(update={"oracle": oracle})
        exchanges.append(await agent.answer(turn, draw=f"{seed}/{unit.repeat}"))
        return exchanges[-1]

    await benchmark.examine(case, ask)
    return Attempt(**dict(unit), trajectory=Trajectory(exchanges=tuple(exchanges)))


async def run(plan: Plan, folder: RunFolder, concurrency: int, progress: bool) -> None:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), disable=not progress, refresh_per_second=2)
    # Hosted tracing would send the notes elsewhere, so an inherited LANGSMITH_TRACING does not switch it on.
    with folder.writing() as append, tracing_context(enabled=False):
        runner = _Runner(plan, folder, append, bar, concurrency)
        with bar:
            await runner.run()


class _Runner:
    def __init__(
        self,
        plan: Plan,
        folder: RunFolder,
        append: Callable[[Attempt], None],
        bar: Progress,
        concurrency: int,
    ) -> None:
        self.plan, self.folder, self.append, self.bar, self.concurrency = (
            plan,
            folder,
            append,
            bar,
            concurrency,
        )
        self.done = folder.finished()
        # A folder with no results has nothing to protect, so a mistyped first command can simply be mended.
        self.manifest = folder.manifest().resumed_as(plan.manifest) if self.done else plan.manifest
        self.agents = {a.key: Agent(plan.designs[a.design], plan.models[a.model]) for a in plan.manifest.arms}
        self.task = bar.add_task(plan.benchmark.name, total=0)
        self.total = self.left = self.failures_in_a_row = 0
        self.fault: ProviderError | None = None

    async def run(self) -> None:
        plan = self.plan
        cases = {case.id: case for case in (self.folder.cases(plan.benchmark.case_type) if self.done else [])}
        cases |= {case.id: case for case in plan.cases}
        self.folder.write_manifest(self.manifest)
        self.folder.write_cases(cases.values())
        # All arms of a case run together: a stopped run is still paired, and a server reads the note once.
        first = [
            (AttemptId(model=arm.model, design=arm.design, case_id=case.id, repeat=repeat), case)
            for case in plan.cases
            for arm in plan.manifest.arms
            for repeat in range(plan.manifest.repeats)
        ]
        await self.phase(first)
        if type(plan.benchmark).follow_up is not Benchmark[Any].follow_up:
            second = self.follow_up()
            self.folder.write_cases((cases | {case.id: case for _, case in second}).values())
            await self.phase(second)

    def follow_up(self) -> list[Work]:
        plan, work = self.plan, list[Work]()
        trajectories = {each.key: each.trajectory for each in self.folder.attempts()}
        for arm in plan.manifest.arms:
            for repeat in range(plan.manifest.repeats):
                finished = [(case, trajectories[*arm.key, case.id, repeat]) for case in plan.cases]
                for case in plan.benchmark.follow_up(finished, plan.manifest.seed):
                    work.append(
                        (AttemptId(model=arm.model, design=arm.design, case_id=case.id, repeat=repeat), case)
                    )
        return work

    async def phase(self, work: Sequence[Work]) -> None:
        pending = [item for item in work if item[0].key not in self.done]
        self.total, self.left = self.total + len(work), len(pending)
        self.bar.update(self.task, total=self.total, completed=self.total - self.left)
        # One model at a time, since local ones would not fit in memory together.
        for name, model in self.plan.models.items():
            queue = iter([item for item in pending if item[0].model == name])
            async with AsyncExitStack() as stack:
                if isinstance(model, ChatModel):
                    await stack.enter_async_context(model)
                try:
                    async with asyncio.TaskGroup() as group:
                        for _ in range(min(self.concurrency, len(pending))):
                            group.create_task(self.work(queue))
                except ExceptionGroup as errors:
                    if not isinstance(errors.exceptions[0], ProviderError):
                        raise errors.exceptions[0] from None
                    break
        if self.left:
            raise UnfinishedError(
                f"{self.fault}\n{self.total - self.left} of {self.total} attempts are finished and saved in "
                f"{self.folder.path}. Run the same command again to take up the rest."
            )

    async def work(self, queue: Iterable[Work]) -> None:
        plan = self.plan
        for unit, case in queue:
            agent = self.agents[unit.model, unit.design]
            try:
                finished = await attempt(plan.benchmark, agent, unit, case, plan.manifest.seed)
            except ProviderError as error:
                self.fault = error
                self.failures_in_a_row += 1
                if isinstance(error, FatalError) or self.failures_in_a_row >= _GIVE_UP_AFTER:
                    raise
                continue
            self.note_settings(unit.model, plan.models[unit.model])
            self.append(finished)
            self.left, self.failures_in_a_row = self.left - 1, 0
            self.bar.advance(self.task)
            if not self.bar.console.is_terminal and not self.bar.disable:
                self.log_progress()

    def log_progress(self) -> None:
        """A log file gets a line at each tenth, in place of the bar."""
        done = self.total - self.left
        if self.left and done * 10 // self.total > (done - 1) * 10 // self.total:
            self.bar.console.print(f"{done} of {self.total} attempts", highlight=False)

    def note_settings(self, name: str, model: BaseChatModel) -> None:
        if isinstance(model, ChatModel):
            settings = model.effective_settings()
        else:
            settings = {key: getattr(model, key, None) for key in ("temperature", "max_tokens")}
        if self.manifest.effective.get(name) != settings:
            self.manifest = self.manifest.model_copy(
                update={"effective": self.manifest.effective | {name: settings}}
            )
            self.folder.write_manifest(self.manifest)
