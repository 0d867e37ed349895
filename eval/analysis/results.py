"""A stored run, scored. Nothing here calls a model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from ...agents.trajectory import Outcome, Usage
from ...calculators import WorkupError
from ..benchmark import Case, Score
from ..conduct import conduct
from ..names import find_benchmark
from ..run.folder import Attempt, RunFolder

StrPath = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Scored:
    """An attempt's results without its text, so that a large run fits in memory."""

    model: str
    design: str
    case: Case
    repeat: int
    outcome: Outcome
    score: Score
    usage: Usage
    seconds: float
    detail: str


class Run:
    """A run folder, opened for reading."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self._folder = RunFolder(self.path)
        self.manifest = self._folder.manifest()
        self.benchmark = find_benchmark(self.manifest.benchmark)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def __fspath__(self) -> str:
        return str(self.path)

    @cached_property
    def cases(self) -> Mapping[str, Case]:
        return {case.id: case for case in self._folder.cases(self.benchmark.case_type)}

    def attempts(self, case_id: str | None = None) -> Iterator[Attempt]:
        """Each finished attempt with its trajectory, in the order in which they finished."""
        seen = set[object]()
        for attempt in self._folder.attempts():
            if attempt.key in seen or attempt.case_id not in self.cases:
                raise WorkupError(f"The log of {self.path} has a stray attempt at case {attempt.case_id}.")
            seen.add(attempt.key)
            if case_id in (None, attempt.case_id):
                yield attempt

    def score(self, attempt: Attempt) -> Scored:
        case, trajectory = self.cases[attempt.case_id], attempt.trajectory
        score = self.benchmark.score(case, trajectory)
        score = replace(score, values={**score.values, **conduct(trajectory)})
        return Scored(
            attempt.model,
            attempt.design,
            case,
            attempt.repeat,
            trajectory.outcome,
            score,
            trajectory.usage,
            trajectory.seconds,
            " ".join(exchange.detail for exchange in trajectory.exchanges if exchange.detail),
        )

    @cached_property
    def scored(self) -> list[Scored]:
        """By arm, case and repeat."""
        arms = {arm.key: place for place, arm in enumerate(self.manifest.arms)}
        cases = {case_id: place for place, case_id in enumerate(self.cases)}
        return sorted(
            map(self.score, self.attempts()),
            key=lambda each: (arms[each.model, each.design], cases[each.case.id], each.repeat),
        )


def opened(run: Run | StrPath) -> Run:
    return run if isinstance(run, Run) else Run(run)
