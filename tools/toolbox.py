"""The tools as a model sees them: a name, a description, a schema, and JSON in and out."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError, create_model

from ..calculators import Calculator, WorkupError, catalogue
from .formulas import FormulaIndex, formula_index
from .quotes import find_quote


class ToolError(WorkupError, ValueError):
    """A tool was called wrongly. The message goes back to the model."""


class Tool:
    """Derived from a function's signature and docstring. A parameter named `note` is filled for the model."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = function.__name__
        self.description = " ".join((function.__doc__ or "").split())
        self._parameters = inspect.signature(function).parameters

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in self._parameters.items()
            if name != "note"
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        return create_model(self.name, __config__=config, **fields)

    @cached_property
    def schema(self) -> dict[str, Any]:
        schema = self._arguments.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            part.pop("title", None)
        return schema

    async def run(self, arguments: Mapping[str, object], note: str = "") -> JsonValue:
        try:
            given = dict(self._arguments.model_validate(arguments))
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
            raise ToolError("; ".join(problems)) from None
        result = self.function(**given, note=note) if "note" in self._parameters else self.function(**given)
        return await result if inspect.isawaitable(result) else result


class Toolbox:
    """Every tool, over the built-in calculators and any that are added."""

    def __init__(self, added: Iterable[Calculator] = ()) -> None:
        own = {calculator.name: calculator for calculator in added}
        self.calculators = {**catalogue(), **own}
        self.index = FormulaIndex(self.calculators.values()) if own else formula_index()
        functions = [self.search_formulas, self.calculate, check_quote]
        self.tools = {tool.name: tool for tool in map(Tool, functions)}

    def search_formulas(self, query: str) -> JsonValue:
        """Find clinical calculators by name or purpose. Gives each one's name, inputs and steps."""
        # A query that names its calculator needs no embedder, which takes seconds to load.
        named = self.index.named(query)
        found = [named] if named else [hit.calculator for hit in self.index.search(query)]
        return [{"calculator": each.name, "named": bool(named), "card": each.card} for each in found]

    def calculate(self, calculator: str, inputs: dict[str, Any]) -> JsonValue:
        """Run a calculator that search_formulas found. Give each measurement as the note does, with its
        unit, such as "88 µmol/L". Leave out what the note does not mention."""
        if calculator not in self.calculators:
            raise ToolError(
                f"There is no calculator named {calculator!r}. Find its name with search_formulas."
            )
        result = self.calculators[calculator](**inputs)
        return {"answer": str(result), "work": result.explain(), "assumed": list(result.assumed)}


def check_quote(quote: str, note: str) -> JsonValue:
    """Check that a quotation is in the patient note. Gives the note's own words and their position."""
    span = find_quote(quote, note)
    if span is None:
        return {"found": False}
    return {"found": True, "text": note[span.start : span.end], "start": span.start, "end": span.end}
