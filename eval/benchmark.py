"""What a benchmark is. It alone knows the gold answers, and it calls the agent."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from pydantic import BaseModel, JsonValue

from ..agents.trajectory import NOT_THE_MODELS, Exchange, Trajectory
from ..agents.turn import Oracle, Turn
from ..calculators import WorkupError
from .diagnosis.findings import Finding, unusable

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from ..graphs import Design

Ask = Callable[[Turn], Awaitable[Exchange]]


class Case(BaseModel, frozen=True):
    """A benchmark's own kind of case adds the inputs and the gold."""

    id: str
    cluster: str
    """Cases of one cluster are alike, so samples spread over clusters and intervals allow for them."""
    groups: Mapping[str, str] = {}
    """For breakdowns, such as {"category": "lab"}."""


CaseT = TypeVar("CaseT", bound=Case)


@dataclass(frozen=True)
class Dataset(Generic[CaseT]):
    version: str
    cases: Sequence[CaseT]


@dataclass(frozen=True)
class Score:
    correct: bool
    answer: str | None
    """The answer as it was read."""
    expected: str
    values: Mapping[str, float] = field(default_factory=dict[str, float])
    """Further measures of this attempt. One that does not apply is left out."""
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Imported:
    case_id: str
    trajectory: Trajectory
    recorded: bool | None
    """The other harness's verdict."""


@dataclass(frozen=True)
class Panel:
    """A table, a text or both, for the report. All of it is shown as plain text."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    labels: int = 1
    """How many columns at the left hold words. The rest hold figures."""
    flagged: Sequence[int] = ()
    """The rows to draw the eye to."""
    text: str = ""
    note: str = ""


class Panels(Generic[CaseT]):
    """What a benchmark adds to the report. Each run gets its own."""

    def overview(self, arms: Mapping[str, Sequence[tuple[CaseT, Score]]]) -> Sequence[Panel]:
        """`arms` has each arm's finished attempts, under its name."""
        return ()

    def case(self, case: CaseT) -> Sequence[Panel]:
        return ()

    def attempt(self, case: CaseT, trajectory: Trajectory, score: Score) -> Sequence[Panel]:
        return ()


class Benchmark(ABC, Generic[CaseT]):
    name: ClassVar[str]
    cluster_unit: ClassVar[str]
    """What a cluster is, such as "calculator" or "patient"."""
    case_type: type[CaseT]

    @abstractmethod
    def load(self, data: Path | None, labels: Path | None) -> Dataset[CaseT]: ...

    @abstractmethod
    async def examine(self, case: CaseT, ask: Ask) -> None:
        """Put the case to the agent, in as many turns as it takes. The runner keeps each exchange."""

    @abstractmethod
    def score(self, case: CaseT, trajectory: Trajectory) -> Score: ...

    def summarize(self, score: Score) -> Mapping[str, float]:
        """An attempt's part in each metric. The first is the headline, and an arm's figure is the mean."""
        return {"accuracy": float(score.correct), **score.values}

    def diagnose(self, case: CaseT, trajectory: Trajectory, transcript: JsonValue) -> Sequence[Finding]:
        """Every slip that can be shown, with no model call. `transcript` is from `transcribe`, if it ran."""
        usable = trajectory.outcome in ("answered", "abstained", *NOT_THE_MODELS)
        return [] if usable else [unusable(trajectory.outcome)]

    async def transcribe(self, judge: "BaseChatModel", case: CaseT, trajectory: Trajectory) -> JsonValue:
        raise WorkupError(f"{self.name} takes no judge.")

    def can_audit(self, case: CaseT) -> bool:
        """Whether `doubt` can check this case's label."""
        return False

    def doubt(self, case: CaseT) -> str | None:
        """Why the case's label is suspect, if it is."""
        return None

    def panels(self) -> Panels[CaseT]:
        return Panels()

    def read_outputs(self, path: Path, cases: Mapping[str, CaseT], partial: bool) -> Sequence[Imported]:
        """Another harness's outputs. If `partial`, the cases are a subset, and other rows are passed over."""
        raise WorkupError(f"{self.name} cannot import outputs.")

    def clusters_in(self, path: Path) -> frozenset[str]:
        """The clusters that a training file covers."""
        return frozenset(case.cluster for case in self.load(path, None).cases)

    def oracle(self, case: CaseT) -> Oracle:
        """All that an oracle arm may be handed."""
        raise WorkupError(f"{self.name} has no oracle options.")

    def equip(self, design: "Design") -> "Design":
        """The design, with whatever its options name that only this benchmark can read."""
        return design

    def follow_up(self, finished: Sequence[tuple[CaseT, Trajectory]], seed: int) -> Sequence[CaseT]:
        """The cases of a second phase, if there is one, drawn from one arm's finished first phase."""
        return ()
