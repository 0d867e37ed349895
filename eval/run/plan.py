"""From what the user asked for to what will run: the cases, the arms and the manifest."""

import hashlib
import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from langchain_core.language_models import BaseChatModel
from pydantic import ValidationError

from ...agents.models.base import ChatModel
from ...agents.models.providers import load_model
from ...agents.models.sampling import Sampling
from ...calculators import WorkupError
from ...graphs import Design
from ..analysis.results import StrPath
from ..benchmark import Benchmark, Case, CaseT
from ..names import explain, find_benchmark, find_design
from .folder import Digests
from .manifest import Arm, Data, Manifest

_T = TypeVar("_T")
AnyDesign = str | Design | Callable[[BaseChatModel], Any]


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    benchmark: Benchmark[Any]
    cases: Sequence[Case]
    models: dict[str, BaseChatModel]
    designs: dict[str, Design]


def sample(cases: Sequence[CaseT], limit: int | None, seed: int) -> list[CaseT]:
    """One case from each cluster in turn, in seeded order. A larger limit extends a smaller one's sample."""
    if limit is None or limit >= len(cases):
        return list(cases)

    def luck(name: str) -> bytes:
        return hashlib.sha256(f"{seed}:{name}".encode()).digest()

    drawn = Counter[str]()
    places: dict[str, tuple[int, bytes]] = {}
    for case in sorted(cases, key=lambda case: luck(case.id)):
        places[case.id] = drawn[case.cluster], luck(case.cluster)
        drawn[case.cluster] += 1
    return sorted(cases, key=lambda case: places[case.id])[:limit]


def fingerprint(cases: Sequence[Case]) -> str:
    lines = sorted(case.model_dump_json(context=Digests()) for case in cases)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def make_plan(
    benchmark: str,
    *,
    models: str | BaseChatModel | Sequence[str | BaseChatModel],
    designs: AnyDesign | Sequence[AnyDesign],
    data: StrPath | None = None,
    labels: StrPath | None = None,
    base_url: str | None = None,
    limit: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    **sampling_settings: Any,
) -> Plan:
    for name, number in (("limit", limit), ("repeats", repeats)):
        if number is not None and number < 1:
            raise WorkupError(f"{name} must be at least 1.")
    try:
        sampling = Sampling(**sampling_settings)
    except ValidationError as error:
        raise WorkupError(explain(error)) from None
    found = find_benchmark(benchmark)
    chosen = [found.equip(find_design(each)) for each in _several(designs, "design")]
    named_designs = _unique([(design.label, design) for design in chosen], "design")
    named_models = _unique([_model(each, sampling, base_url) for each in _several(models, "model")], "model")
    for model in named_models.values():
        temperature = (
            model.sampling.temperature
            if isinstance(model, ChatModel)
            else getattr(model, "temperature", None)
        )
        if temperature == 0 and any(design.votes > 1 for design in chosen):
            raise WorkupError("Votes at temperature 0 would all be the same. Set a temperature, such as 0.7.")
    dataset = found.load(Path(data) if data else None, Path(labels) if labels else None)
    cases = sample(dataset.cases, limit, seed)
    file, colon, name = benchmark.rpartition(":")
    manifest = Manifest(
        workup=version("workup"),
        benchmark=f"{Path(file).resolve()}:{name}" if colon else name,
        data=Data(version=dataset.version, sha256=fingerprint(dataset.cases), rows=len(dataset.cases)),
        seed=seed,
        cases=len(cases),
        repeats=repeats,
        sampling=sampling,
        arms=tuple(
            Arm(
                model=name,
                design=label,
                base_url=getattr(model, "base_url", None) if isinstance(model, ChatModel) else None,
                options=design.model_dump(mode="json"),
                source=_source(design),
            )
            for name, model in named_models.items()
            for label, design in named_designs.items()
        ),
    )
    return Plan(manifest, found, cases, named_models, named_designs)


def _several(given: Any, kind: str) -> list[Any]:
    items = [given] if isinstance(given, str | BaseChatModel | Design) or callable(given) else list(given)
    if not items:
        raise WorkupError(f"Give at least one {kind}.")
    return items


def _unique(named: Sequence[tuple[str, _T]], kind: str) -> dict[str, _T]:
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            raise WorkupError(f"The {kind} {name} is given twice. Two {kind}s need two names.")
    return dict(named)


def _model(given: str | BaseChatModel, sampling: Sampling, base_url: str | None) -> tuple[str, BaseChatModel]:
    if isinstance(given, str):
        return given, load_model(given, sampling, base_url)
    own = getattr(given, "model_name", None) or getattr(given, "model", None)
    return given.name or (own if isinstance(own, str) else type(given).__name__), given


def _source(design: Design) -> str | None:
    module = inspect.getmodule(type(design))
    own = [Path(inspect.getfile(module))] if module and module.__name__.startswith("workup_user_") else []
    contents = [path.read_bytes() for path in (*own, *design.files) if path.is_file()]
    return hashlib.sha256(b"".join(contents)).hexdigest() if contents else None
