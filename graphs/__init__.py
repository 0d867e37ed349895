"""Agent designs, as LangGraph state machines that each answer one turn."""

from collections.abc import Mapping

from .agent import Agent
from .code import Code
from .cot import ChainOfThought
from .design import Design, State
from .direct import Direct
from .one_shot import OneShot
from .open_book import OpenBook
from .pipeline import Pipeline
from .react import React

DESIGNS: Mapping[str, type[Design]] = {
    design.name: design for design in (Direct, ChainOfThought, OneShot, OpenBook, Code, React, Pipeline)
}

__all__ = [
    "DESIGNS",
    "Agent",
    "ChainOfThought",
    "Code",
    "Design",
    "Direct",
    "OneShot",
    "OpenBook",
    "Pipeline",
    "React",
    "State",
]
