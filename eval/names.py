"""From a name to the thing: a built-in name, or `file.py:object`."""

import importlib.util
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from ..calculators import Calculator, WorkupError, get_calculator

if TYPE_CHECKING:
    from ..graphs import Design
    from .benchmark import Benchmark


def load_object(name: str) -> object:
    file, _, attribute = name.rpartition(":")
    path = Path(file).expanduser().resolve()
    module_name = f"workup_user_{zlib.crc32(bytes(path)):08x}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    if not (path.is_file() and spec and spec.loader):
        raise WorkupError(f"There is no Python file {file}.")
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, attribute):
        raise WorkupError(f"{file} defines no {attribute!r}.")
    return getattr(module, attribute)


def _find(name: str, kind: str, built_in: Mapping[str, object]) -> object:
    if ".py:" in name:
        return load_object(name)
    if name not in built_in:
        raise WorkupError(f"There is no {kind} named {name!r}. Use {', '.join(built_in)}, or file.py:object.")
    return built_in[name]


def find_calculator(name: str) -> Calculator:
    found = load_object(name) if ".py:" in name else get_calculator(name)
    if not isinstance(found, Calculator):
        raise WorkupError(f"{name} is not a Calculator.")
    return found


def find_benchmark(name: str) -> "Benchmark[Any]":
    from .benchmark import Benchmark
    from .benchmarks.medcalc import MedCalc

    found: Any = _find(name, "benchmark", {MedCalc.name: MedCalc})
    benchmark: Any = found() if isinstance(found, type) else found
    if Benchmark not in type(benchmark).__mro__:
        raise WorkupError(f"{name} is not a Benchmark.")
    return benchmark


def find_design(label: str) -> "Design":
    """`NAME` or `NAME,option=value,...`."""
    from ..graphs import DESIGNS, Design

    name, *settings = (part.strip() for part in label.split(","))
    options = {key.replace("-", "_"): value for key, _, value in (s.partition("=") for s in settings)}
    found = _find(name, "design", DESIGNS)
    if isinstance(found, Design):
        found, options = type(found), found.model_dump(exclude_defaults=True) | options
    if not (isinstance(found, type) and issubclass(found, Design)):
        raise WorkupError(f"{name} is not a Design.")
    try:
        return found.model_validate(options)
    except ValidationError as error:
        known = ", ".join(found.model_fields) or "none"
        raise WorkupError(f"Design {name}: {explain(error)}. Its options: {known}.") from None


def explain(error: ValidationError) -> str:
    return "; ".join(
        ": ".join([*map(str, each["loc"]), each["msg"].removeprefix("Value error, ")])
        for each in error.errors()
    )
