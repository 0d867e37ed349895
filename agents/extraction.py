"""Asking a model for a calculator's inputs, each with its value, unit and quotation."""

from collections.abc import Mapping, Sequence

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from ..calculators import Calculator, Choice, Day, Finding, Input, Measure
from .models.wire import Json, as_object
from .prompts import about, ask_json, json_in, object_schema
from .trajectory import Claim
from .turn import Turn

_QUOTE: Json = {"type": "string", "maxLength": 120}
_UNSTATED = {"", "null", "none", "n/a", "na", "unknown", "not given", "not mentioned", "not stated"}


def _schema(item: Input) -> Json:
    match item:
        case Finding():
            return object_schema(value={"type": "boolean"}, quote=_QUOTE)
        case Choice():
            stated = object_schema(value={"type": "string", "enum": list(item.options)}, quote=_QUOTE)
        case Measure() if item.unit:
            unit = {"type": "string", "maxLength": 24}
            stated = object_schema(value={"type": ["number", "string"]}, unit=unit, quote=_QUOTE)
        case Measure():
            stated = object_schema(value={"type": "number"}, quote=_QUOTE)
        case _:
            stated = object_schema(value={"type": "string", "maxLength": 40}, quote=_QUOTE)
    return {"anyOf": [stated, {"type": "null"}]}


def _describe(item: Input) -> str:
    match item:
        case Finding():
            return f"{item.label} (true or false)"
        case Choice():
            return f"{item.label} (one of: {', '.join(item.options)})"
        case Day():
            return f"{item.label} (a date)"
        case _:
            return item.label


async def extract(
    model: BaseChatModel,
    turn: Turn,
    calculator: Calculator,
    inputs: Sequence[Input],
    problems: Mapping[str, str] | None = None,
) -> AIMessage:
    """Ask for these inputs. `problems` says what was wrong with each the first time."""
    lines = [f"- {item.name}: {_describe(item)}" for item in inputs]
    if problems:
        lines += ["", "An earlier try had these faults. Look at the note again."]
        lines += [f"- {name}: {problem}" for name, problem in problems.items()]
    task = "\n".join(
        [
            "Do not calculate. Find these inputs in the note:",
            *lines,
            "",
            'Reply in JSON. For each input give its "value" and "unit" as written, and a short exact "quote" '
            "from the note. Give null for an input that the note does not state.",
        ]
    )
    return await ask_json(model, about(turn, task), object_schema(**{i.name: _schema(i) for i in inputs}))


def claims_in(reply: str, inputs: Sequence[Input]) -> dict[str, Claim] | None:
    """A claim for each input, with no value where none was given. None if the reply is not an extraction."""
    found = json_in(reply) or {}
    if len(found) == 1 and (inner := as_object(*found.values())) and inputs[0].name in inner:
        found = inner  # Wrapped, as in {"inputs": {...}}.
    entries = {name.lower(): entry for name, entry in found.items()}
    if not any(item.name in entries for item in inputs):
        return None
    return {item.name: _claim(item, entries.get(item.name)) for item in inputs}


def _claim(item: Input, entry: object) -> Claim:
    parts: Json = as_object(entry) or {"value": entry}
    value = parts.get("value")
    is_option = isinstance(item, Choice) and str(value).lower() in item.options and value is not None
    if not is_option and str(value).strip().lower() in _UNSTATED:
        return Claim(field=item.name, value=None)
    if not isinstance(value, bool | float | str):
        value = float(value) if isinstance(value, int) and abs(value) < 1e15 else str(value)
    unit = str(parts.get("unit") or "").strip() if isinstance(item, Measure) else ""
    unit = "" if unit.lower() in _UNSTATED else unit
    return Claim(field=item.name, value=value, unit=unit, quote=str(parts.get("quote") or ""))
