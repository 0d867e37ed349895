"""Arms side by side: metrics with intervals, paired differences, and whatever makes them less comparable."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import get_args

from pydantic import BaseModel

from ...agents.trajectory import NOT_THE_MODELS, Outcome
from ...calculators import WorkupError
from ..benchmark import Case
from ..run.manifest import Arm
from .results import Run, Scored, StrPath, opened
from .statistics import Clustered, Estimate, holm

OUTCOMES: tuple[str, ...] = get_args(Outcome)[1:]
_COSTS = ("input_tokens", "output_tokens", "seconds")
AMOUNTS = ("model_calls", "tool_calls", *_COSTS)
"""The metrics that are not rates."""


@dataclass(frozen=True)
class Group(Estimate):
    n: int


class ArmSummary(BaseModel):
    name: str
    model: str
    design: str
    n: int
    """Finished attempts."""
    planned: int
    metrics: dict[str, Estimate]
    groups: dict[str, dict[str, Group]]
    """The headline metric, broken down."""


class Pair(BaseModel):
    a: str
    b: str
    metric: str
    n: int
    """Cases that both finished."""
    difference: float
    low: float
    high: float
    p: float
    p_holm: float = 1


class Comparison(BaseModel):
    benchmark: str
    data: str
    metric: str
    resampled: str
    arms: list[ArmSummary]
    pairs: list[Pair]
    warnings: list[str]

    def __str__(self) -> str:
        from .tables import comparison_text

        return comparison_text(self)


@dataclass(eq=False)
class ArmResults:
    name: str
    run: Run
    arm: Arm

    @cached_property
    def scored(self) -> list[Scored]:
        return [each for each in self.run.scored if (each.model, each.design) == self.arm.key]

    @cached_property
    def by_case(self) -> Mapping[str, Mapping[str, float]]:
        """Each metric's value on each case, as the mean over its repeats. The headline comes first."""
        values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for each in self.scored:
            for metric, value in self._measures(each).items():
                values[metric][each.case.id].append(value)
        return {metric: {id_: fmean(v) for id_, v in cases.items()} for metric, cases in values.items()}

    def _measures(self, each: Scored) -> Mapping[str, float]:
        measures = dict(self.run.benchmark.summarize(each.score))
        headline, value = next(iter(measures.items()))
        if self._has_upper_bound:
            measures[f"{headline}_upper_bound"] = 1 if each.outcome in NOT_THE_MODELS else value
        amounts = (each.usage.input_tokens, each.usage.output_tokens, each.seconds)
        outcomes = {outcome: float(each.outcome == outcome) for outcome in OUTCOMES}
        return measures | outcomes | dict(zip(_COSTS, amounts, strict=True))

    @cached_property
    def _has_upper_bound(self) -> bool:
        return any(each.outcome in NOT_THE_MODELS for each in self.scored)

    @property
    def planned(self) -> int:
        return max(self.run.manifest.cases * self.run.manifest.repeats, len(self.scored))

    def clustered(self, values: Mapping[str, float]) -> Clustered:
        return Clustered(list(values.values()), [self.run.cases[id_].cluster for id_ in values])

    def summary(self) -> ArmSummary:
        metrics = {
            metric: self.clustered(values).amount() if metric in AMOUNTS else self.clustered(values).rate()
            for metric, values in self.by_case.items()
        }
        parts: defaultdict[str, defaultdict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
        for id_, value in next(iter(self.by_case.values()), {}).items():
            for kind, group in self.run.cases[id_].groups.items():
                parts[kind][group][id_] = value
        groups = {
            kind: {
                name: Group(**vars(self.clustered(v).rate()), n=len(v)) for name, v in sorted(part.items())
            }
            for kind, part in parts.items()
        }
        model, design = self.arm.key
        return ArmSummary(
            name=self.name,
            model=model,
            design=design,
            n=len(self.scored),
            planned=self.planned,
            metrics=metrics,
            groups=groups,
        )


def arms_of(runs: Sequence[Run]) -> list[ArmResults]:
    if not runs:
        raise WorkupError("Give at least one run folder.")
    if len(names := {run.benchmark.name for run in runs}) > 1:
        raise WorkupError(f"These runs are of different benchmarks: {', '.join(sorted(names))}.")
    distinct = {run.path.resolve(): run for run in runs}.values()
    found = [(run, arm) for run in distinct for arm in run.manifest.arms]
    counts = Counter(arm.key for _, arm in found)
    return [
        ArmResults(f"{arm.model} {arm.design}" + f" ({run.path})" * (counts[arm.key] > 1), run, arm)
        for run, arm in found
    ]


def compare(*runs: Run | StrPath) -> Comparison:
    """Score the runs, and compare all their arms. Print the result, or read its fields."""
    folders = [opened(run) for run in runs]
    arms = arms_of(folders)
    metric = next((next(iter(arm.by_case)) for arm in arms if arm.scored), "accuracy")
    pairs = [pair for a, b in combinations(arms, 2) if (pair := _pair(a, b, metric))]
    for pair, corrected in zip(pairs, holm([pair.p for pair in pairs]), strict=True):
        pair.p_holm = corrected
    return Comparison(
        benchmark=folders[0].benchmark.name,
        data="; ".join(dict.fromkeys(run.manifest.data.version for run in folders)),
        metric=metric,
        resampled=folders[0].benchmark.cluster_unit,
        arms=[arm.summary() for arm in arms],
        pairs=pairs,
        warnings=list(dict.fromkeys(_warnings(arms))),
    )


def shared_cases(a: Run, b: Run) -> list[str]:
    """An id in two runs is the same case only if nothing in it differs."""
    return [id_ for id_, case in a.cases.items() if a is b or b.cases.get(id_) == case]


def _pair(a: ArmResults, b: ArmResults, metric: str) -> Pair | None:
    first, second = a.by_case.get(metric, {}), b.by_case.get(metric, {})
    changes = {i: second[i] - first[i] for i in shared_cases(a.run, b.run) if i in first and i in second}
    if not changes:
        return None
    clustered = a.clustered(changes)
    found = clustered.difference()
    return Pair(
        a=a.name,
        b=b.name,
        metric=metric,
        n=len(changes),
        difference=found.value,
        low=found.low,
        high=found.high,
        p=clustered.p_value(),
    )


def _warnings(arms: Sequence[ArmResults]) -> Iterator[str]:
    for arm in arms:
        if len(arm.scored) < arm.planned:
            yield f"{arm.name} is unfinished: {len(arm.scored)} of {arm.planned} attempts."
        for outcome, what in zip(NOT_THE_MODELS, ["prompts were too long", "replies were lost"], strict=True):
            if apart := [each for each in arm.scored if each.outcome == outcome]:
                yield f"{arm.name}: {len(apart)} {what}, and count only in the upper bound. {apart[0].detail}"
        if (used := arm.by_case.get("used_tool")) and not any(used.values()):
            yield f"{arm.name} never called a tool, so it measures the model alone."
    for a, b in combinations(dict.fromkeys(arm.run for arm in arms), 2):
        yield from _data_differences(a, b)
    settings = {arm.name: arm.run.manifest.effective.get(arm.arm.model) for arm in arms}
    known = {name: each for name, each in settings.items() if each is not None}
    for key in sorted({key for each in known.values() for key in each}):
        values = {name: each.get(key, "unset") for name, each in known.items()}
        if len(set(map(str, values.values()))) > 1:
            yield (
                f"The arms differ in {key}: "
                + "; ".join(f"{v} for {name}" for name, v in values.items())
                + "."
            )


def _data_differences(a: Run, b: Run) -> Iterator[str]:
    both = f"{a.path} and {b.path}"
    if a.manifest.data != b.manifest.data:
        yield f"{both} have different data ({a.manifest.data.version}; {b.manifest.data.version})."
    if differing := [id_ for id_, case in a.cases.items() if b.cases.get(id_, case) != case]:
        named = [f"{id_} ({_changed(a.cases[id_], b.cases[id_])})" for id_ in differing[:5]]
        more = f" and {len(differing) - 5} more" * (len(differing) > 5)
        yield f"{both} disagree on case {', '.join(named)}{more}. Paired differences leave such cases out."
    if apart := len(a.cases.keys() ^ b.cases.keys()):
        yield f"{apart} cases are in only one of {both}. Paired differences leave them out."


def _changed(a: Case, b: Case) -> str:
    return ", ".join(name for name, value in a if value != getattr(b, name))
