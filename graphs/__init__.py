"""Agent designs, as LangGraph state machines that each answer one turn."""

from collections.abc import Mapping

from .design import Design, State, answer
from .pipeline import Pipeline
from .raw import ChainOfThought, Direct

DESIGNS: Mapping[str, type[Design]] = {design.name: design for design in (Direct, ChainOfThought, Pipeline)}

__all__ = ["DESIGNS", "ChainOfThought", "Design", "Direct", "Pipeline", "State", "answer"]
